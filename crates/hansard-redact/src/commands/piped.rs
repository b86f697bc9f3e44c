//! Passwords that a command reads from its input.

use std::ops::Range;

use hansard_model::text::{head, tail};

use super::shell::{self, Word};
use crate::lines::span_of;
use crate::shape::is_password;

/// Parts of commands that do so.
pub const READERS: &[&str] = &[
    "password-stdin",
    "pass-stdin",
    "token-stdin",
    "passwd --stdin",
    "sudo -S",
    "sudo -kS",
    "chpasswd",
    "| passwd ",
    "| sudo passwd ",
    "| smbpasswd ",
    "--with-token",
    "--passphrase-fd",
    "secret set ",
    "secret put ",
    "secret create ",
    "kinit ",
];

/// What `echo` or a here-string gives to the command that holds `anchor`.
pub fn password(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    // Letter case matters, since `sudo -s` reads no password.
    let reader = READERS.iter().find(|reader| **reader == &text[anchor.clone()])?;
    let word = here_string(text, anchor.end).or_else(|| echoed(text, anchor.end))?;
    let offset = if *reader == "chpasswd" { word.text.find(':')? + 1 } else { 0 };
    let span = word.secret_from(text, offset, is_password)?;
    Some(span_of(text, text[span].trim_end_matches("\\n")))
}

fn here_string(text: &str, at: usize) -> Option<Word<'_>> {
    let line = head(&text[at..], 200).split('\n').next()?;
    let (before, _) = line.split_once("<<< ")?;
    shell::arguments(text, at + before.len() + "<<<".len(), "<<<").first().copied()
}

fn echoed(text: &str, at: usize) -> Option<Word<'_>> {
    let before = tail(&text[..at], 400);
    let (writer, reader) = before.rsplit_once('|')?;
    let is_one_command = |command: &str| !command.replace("\\\n", "").trim_start().contains('\n');
    let (start, program) =
        ["echo ", "printf "].iter().filter_map(|program| Some((writer.rfind(program)?, program.trim_end()))).max()?;
    if reader.contains([';', '&']) || !is_one_command(reader) || !is_one_command(&writer[start..]) {
        return None;
    }
    let piped = &text[..span_of(text, writer).end];
    let last = *shell::arguments(piped, span_of(text, writer).start + start + program.len(), program).last()?;
    // Only a word that the pipe follows is its input.
    piped[span_of(text, last.text).end..].trim_matches(['"', '\'', '\\', ' ', '\n']).is_empty().then_some(last)
}
