//! What a transcript shows of the repository that it ran in, which is all there is to go by once its folder is gone.
//!
//! Agents also work in other repositories, so only what was run or read at the session's own folder counts.

use std::collections::HashMap;
use std::sync::LazyLock;

use hansard_model::text::head;
use hansard_model::{Event, Kind, Uid};
use hansard_shell::path::join;
use hansard_shell::{Command, Script};
use hansard_store::{Clue, name_of};
use regex::Regex;

use crate::address::is_path;
use crate::git;
use crate::marks::{name_mark, remote_mark};
use crate::working_folders::working_folders;

/// Git says which repository it is dealing with near the start of its output.
const LOOKED_AT_BYTES: usize = 16 << 10;
/// A log starts with the latest commits, which are those that another checkout is likely to show too.
const COMMITS_PER_RESULT: usize = 20;
/// The files at a repository's top in which it gives its own address.
const OWN_FILES: &[&str] = &["readme", "contributing", "go.mod", "package.json", "cargo.toml", "pyproject.toml"];
/// Programs that run a command on another machine or file system.
const ELSEWHERE: &[&str] = &["ssh", "docker", "podman", "kubectl"];

/// What a call's result can be trusted to show of the session's own repository.
#[derive(Clone, Copy, Default)]
struct Shows {
    commits: bool,
    origin: bool,
    /// The address of a pull request that it has opened.
    pull_request: bool,
    /// All of the result is one of the repository's own files.
    own_file: bool,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// The clues in consecutive events of a session that started in `cwd`.
pub fn clues_in<'a>(events: impl IntoIterator<Item = &'a Event>, cwd: &str) -> Vec<Clue> {
    let top = join("", cwd);
    let mut calls: HashMap<Uid, Shows> = HashMap::new();
    let mut clues = Vec::new();
    for event in events {
        if event.kind == Kind::ToolCall {
            calls.extend(what_it_shows(event, &top).map(|shows| (event.uid, shows)));
        } else if let Some(shows) = event.details.call.and_then(|call| calls.remove(&call)) {
            read_result(head(&event.text, LOOKED_AT_BYTES), shows, &top, &mut clues);
        }
    }
    clues
}

fn is_own_file(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    OWN_FILES.iter().any(|own| name.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
}

/// None if the call shows nothing, or may have been about another repository.
fn what_it_shows(call: &Event, top: &str) -> Option<Shows> {
    let folder = join(top, call.details.folder.as_deref().unwrap_or_default());
    if let [file] = &call.details.reads[..] {
        let file = join(&folder, file);
        let name = file.strip_prefix(top)?.strip_prefix('/')?;
        return is_own_file(name).then_some(Shows { own_file: true, ..Shows::default() });
    }
    let line = call.details.command.as_deref()?;
    if !["git ", "gh ", "glab ", "grep -r"].iter().any(|word| line.contains(word)) {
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
    let mut shows = Shows::default();
    let mut meets_another_remote = false;
    for command in &script.commands {
        let words = command.unwrapped().iter().skip(1).map(|word| word.text.as_str());
        let operands: Vec<&str> = words.filter(|word| !word.starts_with('-') && *word != top).collect();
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
    shows.origin &= !meets_another_remote && !line.contains("fetch --all");
    Some(shows)
}

/// Whether the command goes to another folder or repository, or to one that cannot be told from the line.
fn may_leave(command: &Command, top: &str) -> bool {
    let words: Vec<&str> = command.unwrapped().iter().skip(1).map(|word| word.text.as_str()).collect();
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

fn remote_in(url: &str) -> Option<String> {
    git::remote_key(url).filter(|key| !is_path(key))
}

fn read_result(text: &str, shows: Shows, top: &str, clues: &mut Vec<Clue>) {
    static COMMIT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^(?:commit |\[[^\]\n]+ )?([0-9a-f]{7})[0-9a-f]{0,33}(?:[ \]]|$)"));
    static ORIGIN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^(?:To |From |origin[ \t]+)?((?:[a-z+]+://|[\w@.-]+:)[\w@.:/~-]+)(?: \(fetch\))?\r?$")
    });
    static MOVED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?s)This repository moved\.[^\n]*\nremote: +(\S+).*?\nTo (\S+)"));
    static PULL_REQUEST: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^(https://\S+?)/(?:pull|-/merge_requests)/[0-9]+\r?$"));
    if shows.commits {
        let hashes = COMMIT.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()));
        // Digits alone are as likely to be a count or a size.
        let hashes = hashes.filter(|hash| hash.contains(char::is_alphabetic)).take(COMMITS_PER_RESULT);
        clues.extend(hashes.filter_map(|hash| u32::from_str_radix(hash, 16).ok()).map(Clue::Commit));
    }
    if shows.origin {
        // A bare address is the origin only where it is all that was printed.
        let is_labelled = |line: &str| line.contains([' ', '\t']) || line.trim() == text.trim();
        let urls = ORIGIN.captures_iter(text).filter(|found| is_labelled(&found[0]));
        clues.extend(urls.filter_map(|found| remote_in(&found[1])).map(|key| Clue::Origin(remote_mark(&key))));
        if let Some(found) = MOVED.captures(text)
            && let Some((new, old)) = remote_in(&found[1]).zip(remote_in(&found[2]))
        {
            clues.push(Clue::Moved(remote_mark(&old).key, remote_mark(&new).key));
        }
    }
    if shows.pull_request {
        let keys = PULL_REQUEST.captures_iter(text).filter_map(|found| remote_in(&found[1]));
        clues.extend(keys.map(|key| Clue::Origin(remote_mark(&key))));
    }
    let is_from_own_file = |line: &&str| {
        shows.own_file || line.trim_start_matches("./").split_once(':').is_some_and(|(file, _)| is_own_file(file))
    };
    for line in text.lines().filter(is_from_own_file) {
        clues.extend(namesakes_in(line, name_of(top)));
    }
}

/// The repositories that a line gives the address of, and that have this name.
fn namesakes_in(line: &str, name: &str) -> impl Iterator<Item = Clue> {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:https://|git@|module )([a-z0-9-]+\.[a-z]+)[:/]([\w.-]+/[\w.-]*\w)"));
    let keys = ADDRESS.captures_iter(line).filter_map(|found| remote_in(&format!("{}:{}", &found[1], &found[2])));
    keys.filter(move |key| name_mark(key) == name_mark(name)).map(|key| Clue::NamedInFiles(remote_mark(&key)))
}

#[cfg(test)]
mod tests {
    use hansard_model::{Details, Time};

    use super::*;

    fn clues_of(command: &str, output: &str) -> Vec<Clue> {
        let event = |kind, text: &str, details| Event {
            uid: Uid::of(&[text]),
            kind,
            time: Time(0),
            text: text.to_owned(),
            details,
        };
        let call = event(Kind::ToolCall, command, Details { command: Some(command.to_owned()), ..Details::default() });
        let result = event(Kind::ToolResult, output, Details { call: Some(call.uid), ..Details::default() });
        clues_in([&call, &result], "/w/shop")
    }

    #[test]
    fn git_shows_the_origin_in_many_ways() {
        for (command, output) in [
            ("git push -u origin fix 2>&1 | tail -3", "To example.com:dev/shop.git\r\n * [new branch] fix -> fix"),
            ("cd /w/shop && git pull", "From https://example.com/dev/shop\n 1a..2b main"),
            (
                "git -C /w/shop remote -v",
                "origin\tgit@example.com:dev/shop.git (fetch)\nup\tgit@example.com:up/x.git (fetch)",
            ),
            ("git remote get-url origin", "https://example.com/dev/shop.git\n"),
            ("gh pr create --title fix", "Creating\nhttps://example.com/dev/shop/pull/12"),
        ] {
            assert_eq!(clues_of(command, output), [Clue::Origin(remote_mark("example.com/dev/shop"))], "{command}");
        }
    }

    #[test]
    fn what_may_be_about_another_repository_is_no_clue() {
        let output = "To example.com:dev/other.git\nabc1234 a commit\nhttps://example.com/dev/other/pull/3";
        for command in [
            "cd ../other && git push && git log",
            "cd \"$(mktemp -d)\" && git log",
            "git -C vendor/other log",
            "GIT_DIR=../other/.git git log",
            "git push upstream main",
            "ssh build 'git log'",
            "gh pr create --repo dev/other",
            "gh pr view 3",
            "cat git push.log",
        ] {
            assert_eq!(clues_of(command, output), [], "{command}");
        }
    }

    #[test]
    fn commits_are_read_from_logs_and_from_making_them() {
        let clues = clues_of(
            "git commit -m x && git log",
            "[main abc1234] x\ncommit def5678901\n0a1b2c3 (HEAD) y\n1234567 total",
        );
        assert_eq!(clues, [0xabc_1234, 0xdef_5678, 0x0a1_b2c3].map(Clue::Commit));
    }
}
