//! A throwaway home folder, and ways to run programs in it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::measure::files_below;

/// Settings that turn search by meaning off, so that no model is downloaded.
pub const NO_VECTORS: &str = "[semantic]\nenabled = false\n";
const TRANSCRIPT_FOLDERS: &[&str] =
    &[".claude/projects", ".codex/sessions", ".gemini/tmp", ".pi/agent/sessions", ".copilot/session-state"];

/// One machine, with its home folder and its store. All of it is removed when this is dropped.
pub struct Rig {
    root: tempfile::TempDir,
    pub home: PathBuf,
    pub store: PathBuf,
    /// A copy, so that the worker ends when the rig is removed.
    binary: PathBuf,
}

impl Rig {
    pub fn new(binary: &Path) -> Result<Self> {
        let root = tempfile::tempdir()?;
        let home = root.path().join("home");
        let store = root.path().join("store");
        let copy = root.path().join("hansard");
        fs::create_dir(&home)?;
        fs::create_dir(&store)?;
        fs::copy(binary, &copy).with_context(|| format!("no {}: run `cargo build --release`", binary.display()))?;
        let rig = Self { root, home, store, binary: copy };
        rig.configure(NO_VECTORS)?;
        Ok(rig)
    }

    /// Replaces the store's settings.
    pub fn configure(&self, settings: &str) -> Result<()> {
        Ok(fs::write(self.store.join("config.toml"), settings)?)
    }

    /// A path outside both the home folder and the store, to give to a command.
    pub fn scratch_path(&self, name: &str) -> String {
        self.root.path().join(name).display().to_string()
    }

    /// Another machine, with the same binary and nothing else.
    pub fn another(&self) -> Result<Self> {
        Self::new(&self.binary)
    }

    /// Brings in the transcripts of another home folder, as hard links where that is possible.
    pub fn link_history(&self, history: &Path) -> Result<()> {
        for file in TRANSCRIPT_FOLDERS.iter().flat_map(|folder| files_below(&history.join(folder))) {
            let link = self.home.join(file.strip_prefix(history)?);
            fs::create_dir_all(link.parent().unwrap_or(&link))?;
            if fs::hard_link(&file, &link).is_err() {
                fs::copy(&file, &link)?;
            }
        }
        Ok(())
    }

    /// Any program, in a cleared environment. Only what the model's download needs is passed on.
    pub fn program(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        let passed_on = std::env::vars().filter(|(name, _)| name.starts_with("SSL_CERT_") || name.starts_with("HF_"));
        command.args(arguments).env_clear().envs(passed_on).envs([("PATH", "/usr/bin:/bin"), ("TZ", "UTC")]);
        command.env("HOME", &self.home).env("HANSARD_HOME", &self.store).current_dir(&self.home);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        command
    }

    /// A command of Hansard's.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.program(&self.binary, arguments)
    }

    /// Runs a command of Hansard's, and returns its output.
    pub fn json(&self, arguments: &[&str]) -> Result<Value> {
        let command = self.command(&[&["--json"], arguments].concat());
        let output = run(command, "")?;
        Ok(serde_json::from_slice(&output)?)
    }
}

/// Runs a short command on this input, and returns its output.
pub fn run(mut command: Command, input: &str) -> Result<Vec<u8>> {
    let mut child = command.spawn()?;
    child.stdin.take().context("no stdin")?.write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{:?} failed", command.get_args().collect::<Vec<_>>());
    Ok(output.stdout)
}

/// A string in the binary's output, or an empty one if the value is no string.
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
