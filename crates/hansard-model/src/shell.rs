//! A rough reading of shell commands, which is enough to say what they run.

use crate::text::head;

/// The words of each step of a command line, without variables set in front, and without `cd`.
pub fn steps(command: &str) -> impl Iterator<Item = Vec<&str>> {
    let steps = head(command, 2000).split(['\n', ';', '&', '|']).map(|step| {
        step.split_whitespace()
            .skip_while(|word| {
                word.contains('=')
                    || matches!(*word, "env" | "time" | "sudo" | "timeout")
                    || word.starts_with(|c: char| c.is_ascii_digit())
            })
            .collect::<Vec<_>>()
    });
    steps.filter(|words| {
        words
            .first()
            .is_some_and(|program| !matches!(*program, "cd" | "export" | "set" | "source") && !program.starts_with('#'))
    })
}
