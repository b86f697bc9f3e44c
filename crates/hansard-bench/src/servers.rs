//! What is timed through MCP and HTTP.

use std::io::{BufRead, BufReader, Write};
use std::process::Child;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};

use crate::generate;
use crate::rig::{Rig, median, memory, milliseconds, percentile, row};
use crate::suite::Sample;

const CLIENTS: usize = 2;
/// Set it to 100000 to see whether memory stays flat.
const REQUESTS_VARIABLE: &str = "HANSARD_BENCH_REQUESTS";

struct Server(Child);

impl Server {
    fn memory(&self) -> f64 {
        memory(self.0.id(), "VmRSS:").unwrap_or(f64::NAN)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn mcp(rig: &Rig, samples: &[Sample], how: &str) -> Result<()> {
    let mut server = Server(rig.command(&["mcp"]).spawn()?);
    let (mut input, mut output) =
        server.0.stdin.take().zip(server.0.stdout.take().map(|out| BufReader::new(out).lines())).context("no pipes")?;
    let mut ask = |method: &str, parameters: Value| -> Result<Value> {
        input.write_all(
            format!(
                "{}\n",
                json!({ "jsonrpc": "2.0", "id": fastrand::u32(..), "method": method, "params": parameters })
            )
            .as_bytes(),
        )?;
        let reply: Value = serde_json::from_str(&output.next().context("the server ended")??)?;
        ensure!(reply["result"].is_object() && reply["result"]["isError"] != true, "{reply}");
        Ok(reply)
    };
    ask(
        "initialize",
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "bench", "version": "1" } }),
    )?;
    let (list, idle) = (ask("tools/list", json!({}))?["result"]["tools"].to_string().len(), server.memory());
    let search = median(samples, |sample| {
        ask("tools/call", json!({ "name": "search", "arguments": { "query": sample.query, "project": "all" } }))
    })?;
    let show =
        median(samples, |sample| ask("tools/call", json!({ "name": "show", "arguments": { "ref": sample.session } })))?;
    row(
        &format!("MCP `search` {how}, warm"),
        format!("{search:.1} ms (`show` {show:.1} ms)"),
        format!("{idle:.0} MB idle, {list} bytes of tool list"),
    );
    Ok(())
}

pub fn http(rig: &Rig, samples: &[Sample]) -> Result<()> {
    let mut server = Server(rig.command(&["serve", "--port", "0"]).spawn()?);
    let mut output = BufReader::new(server.0.stdout.take().context("no stdout")?).lines();
    let url = output.next().context("the server ended")??;
    let (base, token) = url.split_once("/?token=").context("the URL has no token")?;
    // Each client searches until it has made its share of the requests.
    let load = |requests: usize| -> Result<Vec<f64>> {
        let client = || -> Result<Vec<f64>> {
            let agent = ureq::Agent::new_with_defaults();
            let search = |sample: &Sample| {
                let request =
                    agent.get(format!("{base}/api/search")).query("query", &sample.query).query("lexical", "true");
                Ok(request.header("authorization", format!("Bearer {token}")).call()?.body_mut().read_to_vec()?)
            };
            samples.iter().cycle().take(requests / CLIENTS).map(|sample| milliseconds(|| search(sample))).collect()
        };
        let times = std::thread::scope(|scope| {
            [(); CLIENTS]
                .map(|()| scope.spawn(client))
                .map(|client| client.join().map_err(|_| anyhow!("a client crashed"))?)
        });
        Ok(times.into_iter().collect::<Result<Vec<_>>>()?.concat())
    };
    let requests = std::env::var(REQUESTS_VARIABLE).map_or(Ok(3000), |count| count.parse())?;
    let (_, early, start) = (load(1000)?, server.memory(), Instant::now());
    let calm = percentile(load(requests)?, 0.99);
    let rate = requests as f64 / start.elapsed().as_secs_f64();
    row(
        "HTTP search by word",
        format!("{rate:.0} a second, p99 {calm:.1} ms"),
        format!("{early:.0} MB before and {:.0} MB after {requests} requests", server.memory()),
    );

    generate::history(&rig.home, 200, 2)?;
    let (mut ingest, mut busy) = (rig.command(&["ingest"]).spawn()?, Vec::new());
    while ingest.try_wait()?.is_none() {
        busy.extend(load(50)?);
    }
    let busy = percentile(busy, 0.99);
    row("The same during an ingest", format!("p99 {busy:.1} ms"), format!("{:.1}x the p99 without", busy / calm));
    Ok(())
}
