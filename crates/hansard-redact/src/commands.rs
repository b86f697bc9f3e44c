//! Finds passwords on the command lines of well-known programs.

pub mod piped;
mod positions;
mod programs;
mod shell;

use std::ops::Range;

use hansard_model::text::head;

use self::positions::PasswordPosition;
pub use self::programs::{CommandRule, RULES};
use crate::lines::{self, is_inside_word, is_word_byte, run, span_of};

/// These names start a family of programs, such as `mysqldump` and `mongosh`.
const FAMILIES: [&str; 3] = ["mysql", "mariadb", "mongo"];

/// Adds the passwords of the command whose program's name starts with `anchor`.
pub fn passwords(rule: &CommandRule, text: &str, anchor: Range<usize>, found: &mut Vec<Range<usize>>) {
    let anchor = span_of(text, text[anchor].trim_end());
    let ending = run(head(&text[anchor.end..], 16), |byte| is_word_byte(byte) || b"-.".contains(&byte));
    let end = anchor.end + ending.len();
    let is_family = FAMILIES.contains(&&text[anchor.clone()]) && !ending.contains('.');
    let is_program = (is_family || matches!(ending, "" | ".exe")) && !is_inside_word(text, anchor.start);
    if !is_program || !text[end..].starts_with([' ', '"', '\'']) || !can_follow(rule, &text[end..]) {
        return;
    }
    // In `docker run --name mysql -p3306`, the name is an option's value and the options are Docker's.
    if lines::before(text, anchor.start).ends_with("--name ") {
        return;
    }
    let words = shell::arguments(text, end, &text[anchor.start..end]);
    let needed = words.iter().position(|word| rule.needs.contains(&word.text));
    if needed.is_none() && !rule.needs.is_empty() {
        return;
    }
    for position in rule.positions {
        position.find(text, &words, needed, found);
    }
}

/// A quick test that spares most mentions of a program in prose the reading of a command.
fn can_follow(rule: &CommandRule, rest: &str) -> bool {
    let line = head(rest, 512).split('\n').next().unwrap_or(rest);
    let is_continued = line.len() >= 500 || line.trim_end().ends_with(['\\', '`', '^', ',']);
    is_continued
        || line.contains(['-', '/'])
        || rule.needs.iter().any(|word| line.contains(word))
        || matches!(rule.positions, [PasswordPosition::Last(_) | PasswordPosition::Token])
}
