//! Runs a model's program so that it cannot outlive its deadline or the worker.
//!
//! A child survives a killed parent, so a second copy of this binary stands between them. It holds the model lock, and
//! ends the program's whole process group when the deadline passes or its pipe from the worker closes.

use std::io::{BufRead, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use hansard_home::{Home, Lock, platform};
use serde::{Deserialize, Serialize};

const MAX_OUTPUT_BYTES: u64 = 4 << 20;
const POLL: Duration = Duration::from_millis(10);

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub words: Vec<String>,
    /// The whole environment.
    pub variables: Vec<(String, String)>,
    pub folder: PathBuf,
    pub input: String,
    pub deadline: Duration,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    /// Why it did not succeed.
    pub failure: Option<String>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(home: &Home, order: &Order) -> Result<Report> {
    let program = home.program.as_ref().context("this process may not start others")?;
    let mut minder = Command::new(&program.path);
    minder
        .args(program.supervisor)
        .env("HANSARD_HOME", &home.folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut minder = platform::detach(&mut minder).spawn()?;
    let mut pipe = minder.stdin.take().context("no pipe to the minder")?;
    pipe.write_all(format!("{}\n", serde_json::to_string(order)?).as_bytes())?;
    serde_json::from_slice(&minder.wait_with_output()?.stdout).context("the process that minds the model was killed")
}

/// The process in between. It reads an order on stdin and returns the report, as JSON.
pub fn mind(home: &Home) -> Result<String> {
    let mut line = String::new();
    std::io::stdin().lock().read_line(&mut line)?;
    let order: Order = serde_json::from_str(&line)?;
    let orphaned = std::thread::spawn(|| std::io::stdin().read(&mut [0]));
    let _lock = home.lock(Lock::Model)?;
    let report = supervise(&order, &|| orphaned.is_finished());
    let not_started = |error| Report {
        failure: Some(format!("cannot run {}: {error}", order.words.first().map_or("", String::as_str))),
        ..Report::default()
    };
    Ok(serde_json::to_string(&report.unwrap_or_else(not_started))?)
}

fn supervise(order: &Order, is_orphaned: &dyn Fn() -> bool) -> Result<Report> {
    // Unnamed files, unlike pipes, cannot fill up or be held open by a grandchild.
    let [mut input, stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    input.write_all(order.input.as_bytes())?;
    input.rewind()?;
    let (program, arguments) = order.words.split_first().context("the command is empty")?;
    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(order.variables.iter().cloned()).current_dir(&order.folder);
    command.stdin(input).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let (mut child, started) = (platform::tie(platform::detach(&mut command)).spawn()?, Instant::now());
    let failure = loop {
        if let Some(status) = child.try_wait()? {
            break (!status.success()).then(|| format!("{program} ended with {status}"));
        } else if is_orphaned() || started.elapsed() > order.deadline {
            break Some(format!("{program} gave no answer within {} s", order.deadline.as_secs()));
        } else if stdout.metadata()?.len() + stderr.metadata()?.len() > MAX_OUTPUT_BYTES {
            break Some(format!("{program} wrote more than {} MB", MAX_OUTPUT_BYTES >> 20));
        }
        std::thread::sleep(POLL);
    };
    platform::kill_group(child.id());
    child.wait()?;
    let text = |mut file: std::fs::File| -> Result<String> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok(Report { failure, stdout: text(stdout)?, stderr: text(stderr)? })
}
