//! A throwaway home folder, and ways to time what runs in it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub const NO_VECTORS: &str = "[semantic]\nenabled = false\n";
const AGENTS: &[&str] =
    &[".claude/projects", ".codex/sessions", ".gemini/tmp", ".pi/agent/sessions", ".copilot/session-state"];

pub struct Rig {
    pub root: tempfile::TempDir,
    pub home: PathBuf,
    pub store: PathBuf,
    /// A copy, so that the worker ends when the rig is removed.
    binary: PathBuf,
}

impl Rig {
    pub fn new(binary: &Path) -> Result<Self> {
        let root = tempfile::tempdir()?;
        let [home, store, copy] = ["home", "store", "hansard"].map(|name| root.path().join(name));
        [&home, &store].into_iter().try_for_each(fs::create_dir)?;
        fs::copy(binary, &copy).with_context(|| format!("no {}: run `cargo build --release`", binary.display()))?;
        fs::write(store.join("config.toml"), NO_VECTORS)?;
        Ok(Self { root, home, store, binary: copy })
    }

    /// Another machine, with the same binary and nothing else.
    pub fn another(&self) -> Result<Self> {
        Self::new(&self.binary)
    }

    pub fn link_history(&self, history: &Path) -> Result<()> {
        for file in AGENTS.iter().flat_map(|agent| files(&history.join(agent))) {
            let link = self.home.join(file.strip_prefix(history)?);
            fs::create_dir_all(link.parent().unwrap_or(&link))?;
            fs::hard_link(&file, &link).or_else(|_| fs::copy(&file, &link).map(drop))?;
        }
        Ok(())
    }

    pub fn program(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        let passed_on = std::env::vars().filter(|(name, _)| name.starts_with("SSL_CERT_") || name.starts_with("HF_"));
        command.args(arguments).env_clear().envs(passed_on).envs([("PATH", "/usr/bin:/bin"), ("TZ", "UTC")]);
        command.env("HOME", &self.home).env("HANSARD_HOME", &self.store).current_dir(&self.home);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.program(&self.binary, arguments)
    }

    pub fn json(&self, arguments: &[&str]) -> Result<Value> {
        Ok(serde_json::from_slice(&run(self.command(&[&["--json"], arguments].concat()), "")?)?)
    }
}

pub fn run(mut command: Command, input: &str) -> Result<Vec<u8>> {
    let mut child = command.spawn()?;
    child.stdin.take().context("no stdin")?.write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{:?} failed", command.get_args().collect::<Vec<_>>());
    Ok(output.stdout)
}

pub fn milliseconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    work().map(|_| start.elapsed().as_secs_f64() * 1e3)
}

pub fn percentile(mut times: Vec<f64>, share: f64) -> f64 {
    times.sort_by(f64::total_cmp);
    times.get((times.len() as f64 * share) as usize).copied().unwrap_or(f64::NAN)
}

/// The median milliseconds of doing `work` on each item.
pub fn median<I, T>(items: impl IntoIterator<Item = I>, mut work: impl FnMut(I) -> Result<T>) -> Result<f64> {
    Ok(percentile(items.into_iter().map(|item| milliseconds(|| work(item))).collect::<Result<_>>()?, 0.5))
}

/// A line of `/proc/ID/status` in megabytes, so on Linux only.
pub fn memory(process: u32, line: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(status.split_once(line)?.1.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
}

/// Runs a long command, and returns its seconds and its peak megabytes.
pub fn long(mut command: Command) -> Result<(f64, f64)> {
    let (start, mut child, mut peak) = (Instant::now(), command.stdout(Stdio::null()).spawn()?, f64::NAN);
    while child.try_wait()?.is_none() {
        peak = memory(child.id(), "VmHWM:").unwrap_or(peak);
        thread::sleep(Duration::from_millis(10));
    }
    ensure!(child.wait()?.success(), "{:?} failed", command.get_args().collect::<Vec<_>>());
    Ok((start.elapsed().as_secs_f64(), peak))
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

pub fn megabytes(folder: &Path) -> f64 {
    files(folder).iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>() as f64 / 1e6
}

pub fn row(what: &str, figure: String, beside: String) {
    println!("| {what} | {figure} | {beside} |");
}
