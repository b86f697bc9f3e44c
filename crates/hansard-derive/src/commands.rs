//! What commands and their output say: which kind of task, which files, which error, which commit.

use hansard_model::shell::steps;
use hansard_model::text::{head, one_line, tail};

/// Programs that show files. Errors in their output are someone else's.
const VIEWERS: &[&str] = &["cat", "sed", "nl", "head", "tail", "bat", "less"];
/// Other programs that are taken only to look around.
const INSPECTORS: &[&str] = &[
    "ls", "rg", "grep", "find", "echo", "wc", "pwd", "which", "jq", "git", "gh", "printf", "tree", "diff", "sleep",
    "awk",
];
/// A task with one of these in its name builds, tests or lints.
const CHECK_WORDS: &[&str] = &["test", "build", "lint", "check", "clippy", "vet", "make", "tsc", "mypy"];
/// A line with one of these names the cause of a failure.
const CAUSE_MARKS: &[&str] = &[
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
];
/// A line with one of these says that something failed, and less about why.
const FAILURE_MARKS: &[&str] =
    &["--- FAIL", "FAILED", "FAIL ", "FAIL\t", "(fail)", "ERR!", "ERROR ", "cannot ", "failed"];
/// A line that starts with one of these shows a failure, whatever the exit status.
const FAILURE_STARTS: &[&str] =
    &["FAIL", "--- FAIL", "error[", "error:", "panic:", "Traceback (", "npm ERR!", "test result: FAILED"];
/// Only this much of each end of an output is looked at.
const END_BYTES: usize = 6000;
/// Some agents write the exit status into the output, within this much of its end.
const TRAILER_BYTES: usize = 200;
/// A shorter line says too little to name an error.
const LEAST_ERROR_BYTES: usize = 12;
const MOST_ERROR_BYTES: usize = 400;
const SIGNATURE_WORDS: usize = 40;
const SIGNATURE_BYTES: usize = 160;
/// The most of a command or a commit that names it.
const NAME_BYTES: usize = 120;
const MOST_FILES_SHOWN: usize = 8;
/// The length of git's shortest abbreviated hashes.
const LEAST_HASH_DIGITS: usize = 7;

fn only_looks(program: &str) -> bool {
    VIEWERS.contains(&program) || INSPECTORS.contains(&program)
}

/// The kind of command, such as `cargo test`: a failure counts as fixed when one of its kind passes.
pub fn task(command: &str) -> String {
    let main_step = steps(command).find(|words| !only_looks(words[0])).or_else(|| steps(command).next());
    let mut words = main_step.unwrap_or_default();
    let runs_another = words.get(1).is_some_and(|word| matches!(*word, "run" | "exec" | "-m"));
    words.truncate(if runs_another { 3 } else { 2 });
    words.join(" ")
}

/// Whether any step of it does more than look.
pub fn changes_things(command: &str) -> bool {
    steps(command).any(|words| !only_looks(words[0]))
}

/// Whether it builds, tests or lints.
pub fn is_check(command: &str) -> bool {
    let task = task(command);
    changes_things(&task) && CHECK_WORDS.iter().any(|word| task.contains(word))
}

/// The name of a command's node in the graph.
pub(crate) fn command_name(command: &str) -> String {
    one_line(command, NAME_BYTES)
}

/// The files that a command shows, which is how some agents read.
pub(crate) fn files_shown(command: &str) -> Vec<&str> {
    let words = steps(command).filter(|step| shows_files(step)).flatten();
    let unquoted = words.map(|word| word.trim_matches(['"', '\'']));
    unquoted.filter(|word| is_file_name(word)).take(MOST_FILES_SHOWN).collect()
}

/// Whether a step runs a viewer that is not redirected, and does not edit in place.
fn shows_files(step: &[&str]) -> bool {
    VIEWERS.contains(&step[0]) && !step.iter().any(|word| word.starts_with(['>', '<']) || word.starts_with("-i"))
}

/// Whether a word has an extension, and nothing that a shell would expand.
fn is_file_name(word: &str) -> bool {
    let Some((stem, extension)) = word.rsplit_once('.') else { return false };
    !stem.is_empty()
        && extension.starts_with(char::is_alphabetic)
        && extension.chars().all(char::is_alphanumeric)
        && !word.contains(['*', '$', '(', '{'])
}

/// The trimmed lines at the start and at the end of an output.
fn lines_at_ends(output: &str) -> impl Iterator<Item = &str> {
    let start = head(output, END_BYTES);
    let end = tail(&output[start.len()..], END_BYTES);
    start.lines().chain(end.lines()).map(str::trim)
}

/// The line of an output that best names its error.
pub fn error_line(output: &str) -> Option<&str> {
    let line = line_with_mark(output, CAUSE_MARKS)
        .or_else(|| lines_at_ends(output).find(|line| starts_with_location(line)))
        .or_else(|| line_with_mark(output, FAILURE_MARKS))?;
    Some(head(line, MOST_ERROR_BYTES))
}

fn line_with_mark<'a>(output: &'a str, marks: &[&str]) -> Option<&'a str> {
    lines_at_ends(output).find(|line| line.len() >= LEAST_ERROR_BYTES && marks.iter().any(|mark| line.contains(mark)))
}

/// Compilers write `file:12:5: message`, with no mark at all.
fn starts_with_location(line: &str) -> bool {
    let Some((location, _)) = line.split_once(": ") else { return false };
    !location.contains(' ')
        && location.contains('.')
        && location.rsplit_once(':').is_some_and(|(_, number)| number.parse::<u32>().is_ok())
}

/// Whether a command failed though its status does not say so, as behind `| tail`.
pub fn looks_failed(command: &str, output: &str) -> bool {
    let mut exit_codes = lines_at_ends(tail(output, TRAILER_BYTES)).filter_map(|line| line.strip_prefix("Exit Code: "));
    if exit_codes.any(|code| code != "0") {
        return true;
    }
    let may_hide_its_status = is_check(command) || (command.contains('|') && changes_things(command));
    may_hide_its_status && lines_at_ends(output).any(|line| FAILURE_STARTS.iter().any(|start| line.starts_with(start)))
}

/// An error without what differs between sightings: folders, numbers and hashes. If no line names an error, the last
/// one stands for it, but only for a command that has an exit code.
pub(crate) fn signature(output: &str, has_exit_code: bool) -> Option<String> {
    let line = match error_line(output) {
        Some(line) => line,
        None if has_exit_code => last_message(output)?,
        None => return None,
    };
    let words: Vec<String> = line.split_whitespace().take(SIGNATURE_WORDS).map(without_particulars).collect();
    Some(one_line(&words.join(" "), SIGNATURE_BYTES))
}

fn last_message(output: &str) -> Option<&str> {
    output.lines().map(str::trim).rfind(|line| line.len() >= LEAST_ERROR_BYTES && !line.starts_with("Exit code"))
}

/// A word without its folders, and with `N` for each number or hash.
fn without_particulars(word: &str) -> String {
    let is_separator = |c: char| !c.is_alphanumeric();
    let last_part = word.rsplit('/').next().unwrap_or(word);
    let mut general = String::new();
    for piece in last_part.split_inclusive(is_separator) {
        let token = piece.trim_end_matches(is_separator);
        let separator = &piece[token.len()..];
        let varies = token.starts_with(|c: char| c.is_ascii_digit()) || is_hash(token);
        general.push_str(if varies { "N" } else { token });
        general.push_str(separator);
    }
    general
}

fn is_hash(word: &str) -> bool {
    word.len() >= LEAST_HASH_DIGITS && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The commits that a command made, each as `hash subject`.
pub(crate) fn commits(command: &str, output: &str) -> Vec<String> {
    if !command.contains("commit") {
        return Vec::new();
    }
    lines_at_ends(output).filter_map(commit_in).collect()
}

/// Reads a line such as `[main 1a2b3c4] subject`.
fn commit_in(line: &str) -> Option<String> {
    let (branch_and_hash, subject) = line.strip_prefix('[')?.split_once("] ")?;
    let (_, hash) = branch_and_hash.rsplit_once(' ')?;
    is_hash(hash).then(|| one_line(&format!("{hash} {subject}"), NAME_BYTES))
}

/// The link to the pull request that a command opened.
pub(crate) fn pull_request<'a>(command: &str, output: &'a str) -> Option<&'a str> {
    if !command.contains("pr create") && !command.contains("mr create") {
        return None;
    }
    lines_at_ends(output).flat_map(str::split_whitespace).find(|word| is_pull_request_link(word))
}

fn is_pull_request_link(word: &str) -> bool {
    word.starts_with("https://")
        && (word.contains("/pull/") || word.contains("/merge_requests/"))
        && word.ends_with(|c: char| c.is_ascii_digit())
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

    #[test]
    fn a_command_is_known_by_its_first_step_that_does_more_than_look() {
        // The command, its task, whether it changes things, and whether it is a check.
        let cases = [
            ("cargo test --workspace", "cargo test", true, true),
            ("ls && python -m pytest -q", "python -m pytest", true, true),
            ("RUST_LOG=debug timeout 60 make all", "make all", true, true),
            ("npm install left-pad", "npm install", true, false),
            ("cat test.log | grep FAIL", "cat test.log", false, false),
            ("cd web", "", false, false),
        ];
        for (command, its_task, changes, checks) in cases {
            assert_eq!(task(command), its_task, "{command}");
            assert_eq!(changes_things(command), changes, "{command}");
            assert_eq!(is_check(command), checks, "{command}");
        }
    }

    #[test]
    fn only_files_that_are_named_and_shown_count_as_read() {
        let cases: [(&str, &[&str]); 4] = [
            ("cat 'a.rs' docs/b.md", &["a.rs", "docs/b.md"]),
            ("sed -i s/a/b/ a.rs", &[]),
            ("cat src/*.rs $HOME/a.txt", &[]),
            ("grep main a.rs", &[]),
        ];
        for (command, files) in cases {
            assert_eq!(files_shown(command), files, "{command}");
        }
    }

    #[test]
    fn a_cause_names_an_error_before_a_location_and_that_before_a_bare_failure() {
        let cases = [
            ("2 tests FAILED\na.go:3:1: missing return\nfatal: no such ref", Some("fatal: no such ref")),
            ("2 tests FAILED\na.go:3:1: missing return", Some("a.go:3:1: missing return")),
            ("  2 tests FAILED  ", Some("2 tests FAILED")),
            ("error: no", None),
            ("all 12 tests passed", None),
        ];
        for (output, line) in cases {
            assert_eq!(error_line(output), line, "{output}");
        }
    }

    #[test]
    fn a_failure_is_read_from_the_output_only_where_a_status_can_be_hidden() {
        let cases = [
            ("./deploy.sh", "Exit Code: 2", true),
            ("./deploy.sh", "Exit Code: 0", false),
            ("./deploy.sh", "error: no route", false),
            ("./deploy.sh | tail", "error: no route", true),
            ("cargo build", "error[E0425]: cannot find value", true),
            ("cat build.log | tail", "error: no route", false),
        ];
        for (command, output, failed) in cases {
            assert_eq!(looks_failed(command, output), failed, "{command}: {output}");
        }
    }

    #[test]
    fn the_last_line_is_a_signature_only_with_an_exit_code() {
        let output = "starting\nport 8080 is taken by deadbeef1\nExit code 127";
        assert_eq!(signature(output, true).as_deref(), Some("port N is taken by N"));
        assert_eq!(signature(output, false), None);
    }

    #[test]
    fn commits_and_pull_requests_count_only_from_the_commands_that_make_them() {
        let committed = "[main 1a2b3c4] Add a cart\n[INFO done] 1 file changed";
        assert_eq!(commits("git commit -m 'Add a cart'", committed), ["1a2b3c4 Add a cart"]);
        assert!(commits("cat notes.txt", committed).is_empty());
        let link = "https://example.com/shop/pull/12";
        assert_eq!(pull_request("gh pr create --fill", link), Some(link));
        assert_eq!(pull_request("gh pr view", link), None);
    }
}
