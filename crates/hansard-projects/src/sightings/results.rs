//! Reads the commits and the remotes out of a tool's result.

use std::sync::LazyLock;

use hansard_model::text::head;
use hansard_store::{Clue, name_of};
use regex::Regex;

use super::calls::{Shows, is_own_file};
use crate::git;
use crate::marks::{name_mark, remote_mark};
use crate::paths::is_path;

/// Git says which repository it is dealing with near the start of its output.
const LOOKED_AT_BYTES: usize = 16 << 10;
/// A log starts with the latest commits, which are those that another checkout is likely to show too.
const COMMITS_PER_RESULT: usize = 20;

/// Adds the clues in the result of a call that was made in the repository at `top`.
pub fn read_result(text: &str, shows: Shows, top: &str, clues: &mut Vec<Clue>) {
    let text = head(text, LOOKED_AT_BYTES);
    if shows.commits {
        clues.extend(commits_in(text));
    }
    if shows.origin {
        clues.extend(origins_in(text));
        clues.extend(move_in(text));
    }
    if shows.pull_request {
        clues.extend(origins_of_pull_requests(text));
    }
    for line in text.lines() {
        if shows.own_file || is_found_in_own_file(line) {
            clues.extend(namesakes_in(line, name_of(top)));
        }
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

fn remote_in(url: &str) -> Option<String> {
    git::remote_key(url).filter(|key| !is_path(key))
}

fn commits_in(text: &str) -> impl Iterator<Item = Clue> {
    static COMMIT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^(?:commit |\[[^\]\n]+ )?([0-9a-f]{7})[0-9a-f]{0,33}(?:[ \]]|$)"));
    let hashes = COMMIT.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()));
    // Digits alone are as likely to be a count or a size.
    let hashes = hashes.filter(|hash| hash.contains(char::is_alphabetic)).take(COMMITS_PER_RESULT);
    hashes.filter_map(|hash| u32::from_str_radix(hash, 16).ok()).map(Clue::Commit)
}

fn origins_in(text: &str) -> impl Iterator<Item = Clue> {
    static ORIGIN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^(?:To |From |origin[ \t]+)?((?:[a-z+]+://|[\w@.-]+:)[\w@.:/~-]+)(?: \(fetch\))?\r?$")
    });
    // A bare address is the origin only where it is all that was printed.
    let is_labelled = move |line: &str| line.contains([' ', '\t']) || line.trim() == text.trim();
    let urls = ORIGIN.captures_iter(text).filter(move |found| is_labelled(&found[0]));
    urls.filter_map(|found| remote_in(&found[1])).map(|key| Clue::Origin(remote_mark(&key)))
}

/// A host's notice, in answer to a push, that the repository has another address now.
fn move_in(text: &str) -> Option<Clue> {
    static MOVED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?s)This repository moved\.[^\n]*\nremote: +(\S+).*?\nTo (\S+)"));
    let found = MOVED.captures(text)?;
    let new = remote_in(&found[1])?;
    let old = remote_in(&found[2])?;
    Some(Clue::Moved(remote_mark(&old).key, remote_mark(&new).key))
}

fn origins_of_pull_requests(text: &str) -> impl Iterator<Item = Clue> {
    static PULL_REQUEST: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^(https://\S+?)/(?:pull|-/merge_requests)/[0-9]+\r?$"));
    let keys = PULL_REQUEST.captures_iter(text).filter_map(|found| remote_in(&found[1]));
    keys.map(|key| Clue::Origin(remote_mark(&key)))
}

/// Whether this is a line of `grep -r` that starts with the name of one of the repository's own files.
fn is_found_in_own_file(line: &str) -> bool {
    line.trim_start_matches("./").split_once(':').is_some_and(|(file, _)| is_own_file(file))
}

/// The repositories that a line gives the address of, and that have this name.
fn namesakes_in(line: &str, name: &str) -> impl Iterator<Item = Clue> {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:https://|git@|module )([a-z0-9-]+\.[a-z]+)[:/]([\w.-]+/[\w.-]*\w)"));
    let keys = ADDRESS.captures_iter(line).filter_map(|found| remote_in(&format!("{}:{}", &found[1], &found[2])));
    keys.filter(move |key| name_mark(key) == name_mark(name)).map(|key| Clue::NamedInFiles(remote_mark(&key)))
}
