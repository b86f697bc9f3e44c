//! Runs a model's program so that it cannot outlive its deadline or the worker.
//!
//! A child survives a killed parent, so a second copy of this binary, the supervisor, stands between them. It holds the
//! model lock, and ends the program's whole process group when the deadline passes or its pipe from the worker closes.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use hansard_home::{Home, Lock, platform};
use serde::{Deserialize, Serialize};

const MAX_OUTPUT_MB: u64 = 4;
const MAX_OUTPUT_BYTES: u64 = MAX_OUTPUT_MB << 20;
const POLL: Duration = Duration::from_millis(10);

/// The program that the supervisor is to run.
#[derive(Serialize, Deserialize)]
pub struct Order {
    /// The program's name, and then its arguments.
    pub words: Vec<String>,
    /// The program's whole environment.
    pub variables: Vec<(String, String)>,
    pub folder: PathBuf,
    pub input: String,
    pub deadline: Duration,
}

impl Order {
    pub fn add_words<'a>(&mut self, words: impl IntoIterator<Item = &'a str>) {
        self.words.extend(words.into_iter().map(str::to_owned));
    }

    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.variables.push((name.to_owned(), value.to_owned()));
    }
}

/// How the program ended, and what it printed.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    /// Why it did not succeed.
    pub failure: Option<String>,
    pub stdout: String,
    pub stderr: String,
}

/// Starts a supervisor, gives it the order, and waits for its report.
pub fn run(home: &Home, order: &Order) -> Result<Report> {
    let program = home.program.as_ref().context("this process may not start others")?;
    let mut command = Command::new(&program.path);
    command.args(program.supervisor).env("HANSARD_HOME", &home.folder);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut supervisor = platform::detach(&mut command).spawn()?;
    // The pipe must stay open until the report is in, since its closing tells the supervisor that this process is gone.
    let mut pipe = supervisor.stdin.take().context("no pipe to the supervisor")?;
    pipe.write_all(format!("{}\n", serde_json::to_string(order)?).as_bytes())?;
    let output = supervisor.wait_with_output()?;
    serde_json::from_slice(&output.stdout).context("the model's supervisor was killed")
}

/// Does the supervisor's work: reads an order from `input`, runs it, and returns the report as JSON.
///
/// Pass the process's standard input, which is the pipe from the worker, and print what is returned. A thread goes on
/// waiting for `input` to end, which shows that the worker has gone.
pub fn supervise(home: &Home, input: impl Read + Send + 'static) -> Result<String> {
    let mut input = BufReader::new(input);
    let mut line = String::new();
    input.read_line(&mut line)?;
    let order: Order = serde_json::from_str(&line)?;
    let end_of_input = std::thread::spawn(move || input.read(&mut [0]));
    let _lock = home.lock(Lock::Model)?;
    let report = run_program(&order, &|| end_of_input.is_finished()).unwrap_or_else(|error| {
        let program = order.words.first().map_or("", String::as_str);
        Report { failure: Some(format!("cannot run {program}: {error}")), ..Report::default() }
    });
    Ok(serde_json::to_string(&report)?)
}

fn run_program(order: &Order, is_orphaned: &dyn Fn() -> bool) -> Result<Report> {
    // Unnamed files, unlike pipes, cannot fill up or be held open by a grandchild.
    let mut input = tempfile::tempfile()?;
    let stdout = tempfile::tempfile()?;
    let stderr = tempfile::tempfile()?;
    input.write_all(order.input.as_bytes())?;
    input.rewind()?;

    let (program, arguments) = order.words.split_first().context("the command is empty")?;
    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(order.variables.iter().cloned()).current_dir(&order.folder);
    command.stdin(input).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = platform::end_with_parent(platform::detach(&mut command)).spawn()?;

    let started = Instant::now();
    let failure = loop {
        if let Some(status) = child.try_wait()? {
            break (!status.success()).then(|| format!("{program} ended with {status}"));
        }
        if is_orphaned() || started.elapsed() > order.deadline {
            break Some(format!("{program} gave no answer within {} s", order.deadline.as_secs()));
        }
        if stdout.metadata()?.len() + stderr.metadata()?.len() > MAX_OUTPUT_BYTES {
            break Some(format!("{program} wrote more than {MAX_OUTPUT_MB} MB"));
        }
        std::thread::sleep(POLL);
    };
    platform::kill_group(child.id());
    child.wait()?;
    Ok(Report { failure, stdout: read_output(stdout)?, stderr: read_output(stderr)? })
}

fn read_output(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
