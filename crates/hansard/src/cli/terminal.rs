//! Printing results, and asking.

use std::io::{BufWriter, ErrorKind, IsTerminal, Read, Write};
use std::process::{Command, Stdio};

use anyhow::{Result, bail, ensure};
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
        let text = if self.json { serde_json::to_string(value)? + "\n" } else { Text::of(value).styled() };
        let colour = if self.json { anstream::ColorChoice::AlwaysAnsi } else { anstream::ColorChoice::Auto };
        Ok(unless_closed(anstream::AutoStream::new(std::io::stdout().lock(), colour).write_all(text.as_bytes()))?)
    }

    /// As `print`, but on a terminal through `$PAGER`, or `less` if there is one.
    pub fn page<T: Render + Serialize>(self, value: &T) -> Result<()> {
        let words = shlex::split(&std::env::var("PAGER").unwrap_or_else(|_| "less".to_owned())).unwrap_or_default();
        let start = |(program, arguments): (&String, &[String])| {
            Command::new(program)
                .args(arguments)
                .env("LESS", std::env::var_os("LESS").unwrap_or_else(|| "FRX".into()))
                .stdin(Stdio::piped())
                .spawn()
                .ok()
        };
        let Some(mut pager) =
            words.split_first().filter(|_| !self.json && std::io::stdout().is_terminal()).and_then(start)
        else {
            return self.print(value);
        };
        let text = Text::of(value);
        let is_plain = anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never;
        // The pager closes its input when the user quits.
        let _ = pager
            .stdin
            .take()
            .map(|mut input| input.write_all(if is_plain { text.plain() } else { text.styled() }.as_bytes()));
        Ok(pager.wait().map(drop)?)
    }

    /// One line, or as JSON an object with that one key.
    pub fn say(self, key: &str, line: &str) -> Result<()> {
        let line = if self.json {
            serde_json::json!({ key: line }).to_string()
        } else {
            hansard_model::text::harmless(line).into_owned()
        };
        Ok(unless_closed(writeln!(std::io::stdout(), "{line}"))?)
    }

    /// Fails unless the user agrees, or has passed `--yes`.
    pub fn confirm(self, question: &str, yes: bool) -> Result<()> {
        if yes {
            return Ok(());
        } else if !std::io::stdin().is_terminal() {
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

/// A reader that has seen enough, such as `head`, is no failure.
pub fn unless_closed(written: std::io::Result<()>) -> std::io::Result<()> {
    written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Has `write` fill stdout, until it is done or the reader is.
pub fn stream(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    let written = write(&mut out).and_then(|()| Ok(out.flush()?));
    written.or_else(|error| Ok(unless_closed(Err(error.downcast()?))?))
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
