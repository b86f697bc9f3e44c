//! What commands and their output say: which kind of task, which files, which error, which commit.

use hansard_model::shell::steps;
use hansard_model::text::{head, one_line, tail};

/// Programs that only show things. Errors in their output are someone else's.
const VIEWERS: &[&str] = &["cat", "sed", "nl", "head", "tail", "bat", "less"];
const INSPECTORS: &[&str] = &[
    "ls", "rg", "grep", "find", "echo", "wc", "pwd", "which", "jq", "git", "gh", "printf", "tree", "diff", "sleep",
    "awk",
];
/// In order of how much a line with one says about the cause.
const ERROR_MARKS: &[&[&str]] = &[
    &[
        "panic:",
        "panicked at",
        "error[",
        "error:",
        "Error:",
        "ERROR:",
        "fatal:",
        "Exception:",
        "error TS",
        "undefined:",
        "command not found",
        "No such file or directory",
        "Permission denied",
    ],
    &["--- FAIL", "FAILED", "FAIL ", "FAIL\t", "(fail)", "ERR!", "ERROR ", "cannot ", "failed"],
];
/// Only this much of each end of an output is looked at.
const LOOKED_AT: usize = 6000;

fn only_looks(program: &str) -> bool {
    VIEWERS.contains(&program) || INSPECTORS.contains(&program)
}

/// The kind of command, such as `cargo test`: a failure counts as fixed when one of its kind passes.
pub fn task(command: &str) -> String {
    let words =
        steps(command).find(|words| !only_looks(words[0])).or_else(|| steps(command).next()).unwrap_or_default();
    let length = if words.get(1).is_some_and(|word| matches!(*word, "run" | "exec" | "-m")) { 3 } else { 2 };
    words.into_iter().take(length).collect::<Vec<_>>().join(" ")
}

pub fn changes_things(command: &str) -> bool {
    steps(command).any(|words| !only_looks(words[0]))
}

/// Whether it builds, tests or lints.
pub fn is_check(command: &str) -> bool {
    let task = task(command);
    changes_things(&task)
        && ["test", "build", "lint", "check", "clippy", "vet", "make", "tsc", "mypy"]
            .iter()
            .any(|word| task.contains(word))
}

pub fn command_name(command: &str) -> String {
    one_line(command, 120)
}

/// The files that a command shows, which is how some agents read.
pub fn files_shown(command: &str) -> Vec<&str> {
    let is_file = |word: &&str| {
        word.rsplit_once('.').is_some_and(|(stem, extension)| {
            !stem.is_empty()
                && extension.starts_with(char::is_alphabetic)
                && extension.chars().all(char::is_alphanumeric)
        }) && !word.contains(['*', '$', '(', '{'])
    };
    let shows = |words: &Vec<&str>| {
        VIEWERS.contains(&words[0]) && !words.iter().any(|word| word.starts_with(['>', '<']) || word.starts_with("-i"))
    };
    steps(command).filter(shows).flatten().map(|word| word.trim_matches(['"', '\''])).filter(is_file).take(8).collect()
}

fn looked_at(output: &str) -> impl Iterator<Item = &str> + Clone {
    let start = head(output, LOOKED_AT);
    start.lines().chain(tail(&output[start.len()..], LOOKED_AT).lines()).map(str::trim)
}

/// The line of an output that best names its error.
pub fn error_line(output: &str) -> Option<&str> {
    let marked = |marks: &[&str]| {
        looked_at(output).find(|line| line.len() >= 12 && marks.iter().any(|mark| line.contains(mark)))
    };
    // Compilers write `file:12:5: message`, with no mark at all.
    let located = || {
        looked_at(output).find(|line| {
            line.split_once(": ").is_some_and(|(place, _)| {
                !place.contains(' ')
                    && place.contains('.')
                    && place.rsplit_once(':').is_some_and(|(_, number)| number.parse::<u32>().is_ok())
            })
        })
    };
    marked(ERROR_MARKS[0]).or_else(located).or_else(|| marked(ERROR_MARKS[1])).map(|line| head(line, 400))
}

/// Whether a command failed though its status does not say so, as behind `| tail`.
pub fn looks_failed(command: &str, output: &str) -> bool {
    let starts = ["FAIL", "--- FAIL", "error[", "error:", "panic:", "Traceback (", "npm ERR!", "test result: FAILED"];
    looked_at(tail(output, 200)).any(|line| line.strip_prefix("Exit Code: ").is_some_and(|code| code != "0"))
        || ((is_check(command) || (command.contains('|') && changes_things(command)))
            && looked_at(output).any(|line| starts.iter().any(|start| line.starts_with(start))))
}

/// An error without what differs between sightings: folders, numbers and hashes.
pub fn signature(output: &str, has_exit_code: bool) -> Option<String> {
    let last = || {
        output
            .lines()
            .map(str::trim)
            .rfind(|line| line.len() >= 12 && !line.starts_with("Exit code"))
            .filter(|_| has_exit_code)
    };
    let words = error_line(output).or_else(last)?.split_whitespace().take(40).map(|word| {
        let pieces = word.rsplit('/').next().unwrap_or(word).split_inclusive(|c: char| !c.is_alphanumeric());
        pieces
            .map(|piece| {
                let core = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
                let varies = core.starts_with(|c: char| c.is_ascii_digit())
                    || (core.len() >= 7 && core.bytes().all(|byte| byte.is_ascii_hexdigit()));
                if varies { piece.replacen(core, "N", 1) } else { piece.to_owned() }
            })
            .collect::<String>()
    });
    Some(one_line(&words.collect::<Vec<_>>().join(" "), 160))
}

/// `hash subject` for each line such as `[main 1a2b3c4] subject`.
pub fn commits<'a>(command: &str, output: &'a str) -> impl Iterator<Item = String> + 'a {
    looked_at(if command.contains("commit") { output } else { "" }).filter_map(|line| {
        let (place, subject) = line.strip_prefix('[')?.split_once("] ")?;
        let hash = place.rsplit_once(' ')?.1;
        (hash.len() >= 7 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| one_line(&format!("{hash} {subject}"), 120))
    })
}

pub fn pull_request<'a>(command: &str, output: &'a str) -> Option<&'a str> {
    let is_link = |word: &&str| {
        word.starts_with("https://")
            && (word.contains("/pull/") || word.contains("/merge_requests/"))
            && word.ends_with(|c: char| c.is_ascii_digit())
    };
    (command.contains("pr create") || command.contains("mr create"))
        .then(|| looked_at(output).flat_map(str::split_whitespace).find(is_link))
        .flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_sightings_of_an_error_have_one_signature() {
        let one = signature("Exit code 1\n# shop\n/tmp/a1/cart.go:12:5: undefined: total at 0xc000123", true);
        assert_eq!(one.as_deref(), Some("cart.go:N:N: undefined: total at N"));
        assert_eq!(one, signature("src/cart.go:40:1: undefined: total at 0xc999", true));
    }

    #[test]
    fn commands_are_understood() {
        assert_eq!(task("cd web && CI=1 npm run test -- --watch=false 2>&1 | tail"), "npm run test");
        assert_eq!(files_shown("sed -n '1,20p' src/a.rs | head -5 && cat > b.rs"), ["src/a.rs"]);
        assert!(looks_failed("go test ./... | tail", "ok a\nFAIL\tb") && !looks_failed("cat log.txt", "FAIL\tb"));
    }
}
