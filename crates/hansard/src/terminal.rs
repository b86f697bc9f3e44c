//! Prints a command's result as text or JSON, asks the user to confirm, and reads text from stdin.

use std::io::{BufWriter, ErrorKind, IsTerminal, Read, Write};
use std::process::{Child, Command, Stdio};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Result, bail, ensure};
use hansard_model::text::harmless;
use hansard_render::{Render, Text};
use serde::Serialize;

const MAX_STDIN_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy)]
pub struct Terminal {
    pub json: bool,
}

impl Terminal {
    /// Colour is kept only on a terminal that wants it.
    pub fn print<T: Render + Serialize>(self, value: &T) -> Result<()> {
        let (text, colour) = if self.json {
            // This choice passes the bytes through untouched.
            (serde_json::to_string(value)? + "\n", ColorChoice::AlwaysAnsi)
        } else {
            (Text::of(value).styled(), ColorChoice::Auto)
        };
        let mut out = AutoStream::new(std::io::stdout().lock(), colour);
        Ok(unless_closed(out.write_all(text.as_bytes()))?)
    }

    /// As `print`, but on a terminal through `$PAGER`, or `less` if there is one.
    pub fn page<T: Render + Serialize>(self, value: &T) -> Result<()> {
        if self.json || !std::io::stdout().is_terminal() {
            return self.print(value);
        }
        let Some(mut pager) = start_pager() else { return self.print(value) };
        let text = Text::of(value);
        let is_plain = AutoStream::choice(&std::io::stdout()) == ColorChoice::Never;
        if let Some(mut input) = pager.stdin.take() {
            let text = if is_plain { text.plain() } else { text.styled() };
            // The pager closes its input when the user quits, so a failure to write is no error.
            let _ = input.write_all(text.as_bytes());
        }
        pager.wait()?;
        Ok(())
    }

    /// Prints one line, or as JSON an object with that one key.
    pub fn say(self, key: &str, line: &str) -> Result<()> {
        let line = if self.json { serde_json::json!({ key: line }).to_string() } else { harmless(line).into_owned() };
        Ok(unless_closed(writeln!(std::io::stdout(), "{line}"))?)
    }

    /// Fails unless the user agrees, or has passed `--yes`.
    pub fn confirm(self, question: &str, yes: bool) -> Result<()> {
        if yes {
            return Ok(());
        }
        if !std::io::stdin().is_terminal() {
            bail!("nothing was changed; add --yes to go ahead without being asked");
        }
        eprint!("{question} [y/N] ");
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer)?;
        if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
            bail!("nothing was changed");
        }
        Ok(())
    }
}

fn start_pager() -> Option<Child> {
    let command_line = std::env::var("PAGER").unwrap_or_else(|_| "less".to_owned());
    let words = shlex::split(&command_line)?;
    let (program, arguments) = words.split_first()?;
    // These have `less` quit if the text fits on one screen, show colour, and leave the text on the screen.
    let less_options = std::env::var_os("LESS").unwrap_or_else(|| "FRX".into());
    Command::new(program).args(arguments).env("LESS", less_options).stdin(Stdio::piped()).spawn().ok()
}

/// Ignores a closed pipe: a reader that has seen enough, such as `head`, is no failure.
pub fn unless_closed(written: std::io::Result<()>) -> std::io::Result<()> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Has `write` fill stdout, until it is done or the reader closes the pipe.
pub fn stream(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    let written = match write(&mut out) {
        Ok(()) => out.flush(),
        Err(error) => Err(error.downcast::<std::io::Error>()?),
    };
    Ok(unless_closed(written)?)
}

/// The words as one text, or stdin if they are just `-`.
pub fn text_or_stdin(words: &[String]) -> Result<String> {
    if words != ["-"] {
        return Ok(words.join(" "));
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(MAX_STDIN_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_STDIN_BYTES, "stdin has more than the limit of {} MB", MAX_STDIN_BYTES >> 20);
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}
