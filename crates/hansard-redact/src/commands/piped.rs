//! Finds passwords that a command reads from its input.

use std::ops::Range;

use hansard_model::text::{head, tail};

use super::shell::{self, ShellWord};
use crate::lines::span_of;
use crate::shape::is_password;

/// What marks a command as one that reads a password from its input.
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

/// The word after `<<<` on the line that goes on from `at`.
fn here_string(text: &str, at: usize) -> Option<ShellWord<'_>> {
    let line = head(&text[at..], 200).split('\n').next()?;
    let (before, _) = line.split_once("<<< ")?;
    shell::arguments(text, at + before.len() + "<<<".len(), "<<<").first().copied()
}

/// The last word of the `echo` or `printf` that is piped into the command at `at`.
fn echoed(text: &str, at: usize) -> Option<ShellWord<'_>> {
    let before = tail(&text[..at], 400);
    let (writer, reader) = before.rsplit_once('|')?;
    let is_one_command = |command: &str| !command.replace("\\\n", "").trim_start().contains('\n');
    let (start, program) =
        ["echo ", "printf "].iter().filter_map(|program| Some((writer.rfind(program)?, program.trim_end()))).max()?;
    if reader.contains([';', '&']) || !is_one_command(reader) || !is_one_command(&writer[start..]) {
        return None;
    }
    let writer = span_of(text, writer);
    let up_to_pipe = &text[..writer.end];
    let last = *shell::arguments(up_to_pipe, writer.start + start + program.len(), program).last()?;
    // Only a word that the pipe follows is its input.
    let after_last = &up_to_pipe[span_of(text, last.text).end..];
    after_last.trim_matches(['"', '\'', '\\', ' ', '\n']).is_empty().then_some(last)
}
