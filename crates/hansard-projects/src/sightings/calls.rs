//! Judges from a tool call what its result can be trusted to show of the session's own repository.

use hansard_model::Event;
use hansard_shell::path::join;
use hansard_shell::{Command, Script};

use crate::working_folders::working_folders;

/// The files at a repository's top in which it gives its own address.
const OWN_FILES: &[&str] = &["readme", "contributing", "go.mod", "package.json", "cargo.toml", "pyproject.toml"];
/// Programs that run a command on another machine or file system.
const ELSEWHERE: &[&str] = &["ssh", "docker", "podman", "kubectl"];

/// A command line with none of these shows nothing, so it is not parsed.
const TELLING_WORDS: &[&str] = &["git ", "gh ", "glab ", "grep -r"];

/// What a call's result can be trusted to show of the session's own repository.
#[derive(Clone, Copy, Default)]
pub struct Shows {
    pub commits: bool,
    pub origin: bool,
    /// The address of a pull request that it has opened.
    pub pull_request: bool,
    /// All of the result is one of the repository's own files.
    pub own_file: bool,
}

pub fn is_own_file(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    OWN_FILES.iter().any(|own| name.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
}

/// None if the call shows nothing, or may have been about another repository.
pub fn what_it_shows(call: &Event, top: &str) -> Option<Shows> {
    let folder = join(top, call.details.folder.as_deref().unwrap_or_default());
    if let [file] = &call.details.reads[..] {
        let file = join(&folder, file);
        let name = file.strip_prefix(top)?.strip_prefix('/')?;
        return is_own_file(name).then_some(Shows { own_file: true, ..Shows::default() });
    }
    let line = call.details.command.as_deref()?;
    if !TELLING_WORDS.iter().any(|word| line.contains(word)) {
        return None;
    }
    let folder = working_folders(call).iter().fold(folder, |folder, given| join(&folder, given));
    if folder != top {
        return None;
    }
    let script = Script::parse(line);
    if script.is_partial || line.contains("GIT_DIR=") || script.commands.iter().any(|command| may_leave(command, top)) {
        return None;
    }
    Some(what_commands_show(&script.commands, line, top))
}

/// Takes the commands of a `line` that stays in the repository at `top`.
fn what_commands_show(commands: &[Command], line: &str, top: &str) -> Shows {
    let mut shows = Shows::default();
    let mut meets_another_remote = false;
    for command in commands {
        let operands: Vec<&str> = arguments(command).filter(|word| !word.starts_with('-') && *word != top).collect();
        match (command.program(), &operands[..]) {
            ("git", ["log" | "show" | "commit", ..]) => shows.commits = true,
            ("git", ["push" | "fetch" | "pull"] | ["push" | "fetch" | "pull", "origin", ..]) => shows.origin = true,
            ("git", ["remote"] | ["remote", "get-url", "origin"] | ["config", "remote.origin.url"]) => {
                shows.origin = true
            }
            ("git", ["push" | "fetch" | "pull" | "ls-remote", ..]) => meets_another_remote = true,
            ("gh", ["pr", "create", ..]) | ("glab", ["mr", "create", ..]) => shows.pull_request = true,
            _ => {}
        }
    }
    if meets_another_remote || line.contains("fetch --all") {
        shows.origin = false;
    }
    shows
}

/// Whether the command goes to another folder or repository, or to one that cannot be told from the line.
fn may_leave(command: &Command, top: &str) -> bool {
    let words: Vec<&str> = arguments(command).collect();
    let is_top = |folder: Option<&&str>| folder.is_some_and(|folder| join(top, folder) == top);
    let has_word = |starts: &[&str]| words.iter().any(|word| starts.iter().any(|start| word.starts_with(start)));
    match command.program() {
        "cd" | "pushd" => !is_top(words.last()),
        "git" => {
            let given_folder = words.iter().position(|word| *word == "-C");
            given_folder.is_some_and(|at| !is_top(words.get(at + 1))) || has_word(&["--git-dir", "clone", "submodule"])
        }
        "gh" | "glab" => has_word(&["--repo", "-R"]),
        program => ELSEWHERE.contains(&program),
    }
}

fn arguments(command: &Command) -> impl Iterator<Item = &str> {
    command.unwrapped().iter().skip(1).map(|word| word.text.as_str())
}
