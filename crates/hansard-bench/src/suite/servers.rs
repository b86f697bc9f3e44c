//! Times requests to the MCP server and to the HTTP server, each of which stays running.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdin, ChildStdout};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};

use crate::generate;
use crate::measure::{median, memory, milliseconds, percentile};
use crate::rig::Rig;
use crate::sample::Sample;
use crate::table::row;

/// How many clients search over HTTP at once.
const CLIENTS: usize = 2;
/// Set it to 100000 to see whether memory stays flat.
const REQUESTS_VARIABLE: &str = "HANSARD_BENCH_REQUESTS";
const DEFAULT_REQUESTS: usize = 3000;
const WARM_UP_REQUESTS: usize = 1000;
/// The size of the further history that is ingested while clients search.
const INGESTED_MEGABYTES: usize = 200;
/// How many requests are made between two checks of whether that ingest has ended.
const REQUESTS_PER_CHECK: usize = 50;

/// A server's process, which ends when this is dropped.
struct Server(Child);

impl Server {
    fn memory(&self) -> f64 {
        memory(self.0.id(), "VmRSS:").unwrap_or(f64::NAN)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.0.kill().is_ok() {
            let _ = self.0.wait();
        }
    }
}

struct McpClient {
    replies: Lines<BufReader<ChildStdout>>,
    requests: ChildStdin,
}

impl McpClient {
    fn connect(server: &mut Server) -> Result<Self> {
        let requests = server.0.stdin.take().context("no pipes")?;
        let replies = server.0.stdout.take().context("no pipes")?;
        let mut client = Self { replies: BufReader::new(replies).lines(), requests };
        let greeting = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": "bench", "version": "1" },
        });
        client.ask("initialize", greeting)?;
        Ok(client)
    }

    fn ask(&mut self, method: &str, parameters: Value) -> Result<Value> {
        let request = json!({ "jsonrpc": "2.0", "id": fastrand::u32(..), "method": method, "params": parameters });
        self.requests.write_all(format!("{request}\n").as_bytes())?;
        let line = self.replies.next().context("the server ended")??;
        let reply: Value = serde_json::from_str(&line)?;
        ensure!(reply["result"].is_object() && reply["result"]["isError"] != true, "{reply}");
        Ok(reply)
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<Value> {
        self.ask("tools/call", json!({ "name": tool, "arguments": arguments }))
    }
}

/// `how` only labels the row. The store's settings decide how it searches.
pub fn mcp(rig: &Rig, samples: &[Sample], how: &str) -> Result<()> {
    let mut server = Server(rig.command(&["mcp"]).spawn()?);
    let mut client = McpClient::connect(&mut server)?;
    let list_bytes = client.ask("tools/list", json!({}))?["result"]["tools"].to_string().len();
    let idle_memory = server.memory();
    let search = median(samples, |sample| client.call("search", json!({ "query": sample.query, "project": "all" })))?;
    let show = median(samples, |sample| client.call("show", json!({ "ref": sample.session })))?;
    row(
        &format!("MCP `search` {how}, warm"),
        &format!("{search:.1} ms (`show` {show:.1} ms)"),
        &format!("{idle_memory:.0} MB idle, {list_bytes} bytes of tool list"),
    );
    Ok(())
}

/// Clients that search over HTTP for the samples' queries.
struct HttpClients<'a> {
    base_url: &'a str,
    token: &'a str,
    samples: &'a [Sample],
}

impl HttpClients<'_> {
    /// Shares the requests among the clients, and returns the milliseconds of each request.
    fn search_together(&self, requests: usize) -> Result<Vec<f64>> {
        std::thread::scope(|scope| {
            let start_client = |_| scope.spawn(move || self.search_alone(requests / CLIENTS));
            let clients: Vec<_> = (0..CLIENTS).map(start_client).collect();
            // Every client is joined before any error is returned, since a crash that is not joined ends the run.
            let outcomes: Vec<_> = clients.into_iter().map(|client| client.join()).collect();
            let mut times = Vec::new();
            for outcome in outcomes {
                times.extend(outcome.map_err(|_| anyhow!("a client crashed"))??);
            }
            Ok(times)
        })
    }

    fn search_alone(&self, requests: usize) -> Result<Vec<f64>> {
        let agent = ureq::Agent::new_with_defaults();
        let samples = self.samples.iter().cycle().take(requests);
        samples.map(|sample| milliseconds(|| self.search(&agent, sample))).collect()
    }

    fn search(&self, agent: &ureq::Agent, sample: &Sample) -> Result<Vec<u8>> {
        let request = agent
            .get(format!("{}/api/search", self.base_url))
            .query("query", &sample.query)
            .query("lexical", "true")
            .header("authorization", format!("Bearer {}", self.token));
        Ok(request.call()?.body_mut().read_to_vec()?)
    }
}

pub fn http(rig: &Rig, samples: &[Sample]) -> Result<()> {
    let mut server = Server(rig.command(&["serve", "--port", "0"]).spawn()?);
    let mut output = BufReader::new(server.0.stdout.take().context("no stdout")?).lines();
    let url = output.next().context("the server ended")??;
    let (base_url, token) = url.split_once("/?token=").context("the URL has no token")?;
    let clients = HttpClients { base_url, token, samples };
    let calm_p99 = search_while_calm(&server, &clients)?;
    search_during_ingest(rig, &clients, calm_p99)
}

/// Returns the 99th percentile of the milliseconds.
fn search_while_calm(server: &Server, clients: &HttpClients) -> Result<f64> {
    let requests = match std::env::var(REQUESTS_VARIABLE) {
        Ok(count) => count.parse()?,
        Err(_) => DEFAULT_REQUESTS,
    };
    clients.search_together(WARM_UP_REQUESTS)?;
    let memory_before = server.memory();
    let start = Instant::now();
    let p99 = percentile(clients.search_together(requests)?, 0.99);
    let rate = requests as f64 / start.elapsed().as_secs_f64();
    row(
        "HTTP search by word",
        &format!("{rate:.0} a second, p99 {p99:.1} ms"),
        &format!("{memory_before:.0} MB before and {:.0} MB after {requests} requests", server.memory()),
    );
    Ok(p99)
}

fn search_during_ingest(rig: &Rig, clients: &HttpClients, calm_p99: f64) -> Result<()> {
    generate::history(&rig.home, INGESTED_MEGABYTES, generate::SECOND_SEED)?;
    let mut ingest = rig.command(&["ingest"]).spawn()?;
    let mut times = Vec::new();
    while ingest.try_wait()?.is_none() {
        times.extend(clients.search_together(REQUESTS_PER_CHECK)?);
    }
    let p99 = percentile(times, 0.99);
    row("The same during an ingest", &format!("p99 {p99:.1} ms"), &format!("{:.1}x the p99 without", p99 / calm_p99));
    Ok(())
}
