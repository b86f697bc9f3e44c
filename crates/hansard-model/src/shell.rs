//! A rough reading of shell commands, which is enough to say what they run.

use crate::text::head;

/// Only this much of a command line is read, since the rest of a long one is usually a script or a file's content.
const READ_BYTES: usize = 2000;

/// The words of each step of a command line, without variables set in front, and without `cd`.
pub fn steps(command: &str) -> impl Iterator<Item = Vec<&str>> {
    let steps = head(command, READ_BYTES).split(['\n', ';', '&', '|']);
    steps.map(words_from_program).filter(|words| words.first().is_some_and(|program| does_work(program)))
}

fn words_from_program(step: &str) -> Vec<&str> {
    step.split_whitespace().skip_while(|word| comes_before_program(word)).collect()
}

/// A variable that is set, a program that only runs another, or a number such as the one that `timeout` takes.
fn comes_before_program(word: &str) -> bool {
    word.contains('=')
        || matches!(word, "env" | "time" | "sudo" | "timeout")
        || word.starts_with(|c: char| c.is_ascii_digit())
}

/// False for a comment, and for a command that only sets up the shell.
fn does_work(program: &str) -> bool {
    !matches!(program, "cd" | "export" | "set" | "source") && !program.starts_with('#')
}
