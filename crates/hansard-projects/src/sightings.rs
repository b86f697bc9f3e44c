//! What a transcript shows of the repository that it ran in, which is all there is to go by once its folder is gone.
//!
//! Agents also work in other repositories, so only what was run or read at the session's own folder counts.

mod calls;
mod results;

use std::collections::HashMap;

use hansard_model::{Event, Kind, Uid};
use hansard_shell::path::join;
use hansard_store::Clue;

use self::calls::{Shows, what_it_shows};
use self::results::read_result;

/// The clues in consecutive events of a session that started in `cwd`.
pub fn clues_in<'a>(events: impl IntoIterator<Item = &'a Event>, cwd: &str) -> Vec<Clue> {
    let top = join("", cwd);
    let mut calls: HashMap<Uid, Shows> = HashMap::new();
    let mut clues = Vec::new();
    for event in events {
        if event.kind == Kind::ToolCall {
            if let Some(shows) = what_it_shows(event, &top) {
                calls.insert(event.uid, shows);
            }
        } else if let Some(shows) = event.details.call.and_then(|call| calls.remove(&call)) {
            read_result(&event.text, shows, &top, &mut clues);
        }
    }
    clues
}

#[cfg(test)]
mod tests {
    use hansard_model::{Details, Time};

    use super::*;
    use crate::marks::remote_mark;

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
