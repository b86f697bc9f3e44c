//! Picks the password out of a command's words.

use std::ops::Range;

use super::shell::ShellWord;
use crate::lines::{self, is_word_byte, span_of};
use crate::list::WordList;
use crate::shape::{Shape, is_ordinary, is_password};
use crate::spelling::is_number;

/// Where a command has its password.
pub enum PasswordPosition {
    /// After one of these options, as in `-p secret`, `-p=secret` or `-psecret`.
    After(&'static [&'static str]),
    /// Only in the same word as this option, since `-p name` asks for the password and names a database.
    Joined(&'static str),
    /// After the character in the value of one of these options, as in `-u name:secret`.
    Pair(&'static [&'static str], char),
    /// In any word that starts so, as in `pass:secret`.
    Prefixed(&'static str),
    /// In the first word that is no option.
    First,
    /// This many words after the needed word, not counting options.
    Positional(usize),
    /// In the last word, if it follows at least this many that are no options.
    Last(usize),
    /// In the first word that looks random.
    Token,
    /// In `name/secret@database`.
    Oracle,
    /// After the share of `net use`, or the name of `net user`.
    Windows,
}

impl PasswordPosition {
    /// Adds the passwords among the `words` of a command. `needed` is the place of the word that it had to have.
    pub fn find(&self, text: &str, words: &[ShellWord], needed: Option<usize>, found: &mut Vec<Range<usize>>) {
        let whole = |word: &ShellWord| word.secret_from(text, 0, is_argument_secret);
        let after_needed = &words[needed.map_or(0, |needed| needed + 1)..];
        let mut operands = after_needed.iter().filter(|word| !is_option(word));
        match *self {
            Self::After(options) => found.extend(options.iter().filter_map(|option| after_option(text, words, option))),
            Self::Joined(option) | Self::Prefixed(option) => {
                let is_secret = |value: &str| is_password(value) && !is_port_mapping(value) && !is_longer_option(value);
                for word in words.iter().filter(|word| word.text.starts_with(option)) {
                    found.extend(word.secret_from(text, option.len(), is_secret));
                }
            }
            Self::Pair(options, joint) => {
                for value in options.iter().flat_map(|option| values(words, option)) {
                    found.extend(second_of_pair(text, value, joint));
                }
            }
            Self::First => found.extend(words.iter().find(|word| !is_option(word)).and_then(whole)),
            Self::Positional(place) => {
                let operand = operands.nth(place - 1).filter(|word| !is_setting(word));
                found.extend(operand.and_then(whole));
            }
            Self::Last(least) => {
                let operands = operands.take_while(|word| word.is_quoted || !matches!(word.text, ">" | ">>"));
                found.extend(operands.skip(least).last().and_then(whole));
            }
            Self::Token => {
                let token = operands.find(|word| Shape::of(word.text) == Shape::Random && !is_setting(word));
                found.extend(token.and_then(whole));
            }
            Self::Oracle => found.extend(words.iter().find_map(|word| oracle_password(text, *word))),
            Self::Windows => {
                if needed == Some(0) {
                    found.extend(net_password(after_needed).and_then(whole));
                }
            }
        }
    }
}

/// The option's first value only, since a later one belongs to the command that this one runs, as `ssh -p 22`
/// after `sshpass`.
fn after_option(text: &str, words: &[ShellWord], option: &str) -> Option<Range<usize>> {
    let OptionValue { word, offset } = values(words, option).next()?;
    if offset == 0 && is_option(&word) {
        return None;
    }
    word.secret_from(text, offset, is_argument_secret)
}

/// The word that holds an option's value, and where in it the value starts.
struct OptionValue<'a> {
    word: ShellWord<'a>,
    offset: usize,
}

/// Each value that the option is given.
fn values<'a>(words: &'a [ShellWord<'a>], option: &'a str) -> impl Iterator<Item = OptionValue<'a>> {
    (0..words.len()).filter_map(move |at| value_at(words, at, option))
}

/// The option's value, if the word at `at` is that option.
fn value_at<'a>(words: &[ShellWord<'a>], at: usize, option: &str) -> Option<OptionValue<'a>> {
    let word = words[at];
    if word.text == option || (option == "-u" && is_group_ending_in_user(word.text)) {
        return words.get(at + 1).map(|next| OptionValue { word: *next, offset: 0 });
    }
    let rest = word.text.strip_prefix(option)?;
    if rest.starts_with('=') {
        return Some(OptionValue { word, offset: option.len() + 1 });
    }
    let is_joined = option.len() == 2 && !is_longer_option(rest);
    is_joined.then_some(OptionValue { word, offset: option.len() })
}

/// Short options can be run together, as in `curl -sSLu`.
fn is_group_ending_in_user(word: &str) -> bool {
    let letters = word.strip_prefix('-').and_then(|rest| rest.strip_suffix('u'));
    letters.is_some_and(|letters| letters.len() <= 5 && letters.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// What follows the joint, or the whole name if a key stands in its place.
fn second_of_pair(text: &str, value: OptionValue, joint: char) -> Option<Range<usize>> {
    let OptionValue { word, offset } = value;
    let mut pair = ShellWord { text: &word.text[offset..], ..word };
    // The quotes of `--user='name:secret'` are inside the word.
    if offset > 0 && pair.text.starts_with(lines::QUOTES) {
        pair = ShellWord { text: &text[word.secret_from(text, offset, |_| true)?], is_quoted: true };
    }
    let (name, password) = pair.text.split_once(joint)?;
    if password.is_empty() && name.len() >= 16 && Shape::of(name) == Shape::Random {
        return Some(span_of(text, name));
    }
    let is_user_and_group = is_number(name) && is_number(password);
    pair.secret_from(text, name.len() + 1, |password| is_password(password) && !is_user_and_group)
}

/// The word after the share or the name. Only a switch or a share tells the command from the words `net use` in prose.
fn net_password<'a>(words: &'a [ShellWord<'a>]) -> Option<&'a ShellWord<'a>> {
    const SWITCHES: WordList = WordList::words("/user /u /persistent /p /add /domain /delete /savecred /active /y");
    let is_switch = |word: &ShellWord| SWITCHES.has(word.text.split(':').next().unwrap_or_default());
    if !words.iter().any(|word| is_switch(word) || word.text.starts_with("\\\\")) {
        return None;
    }
    let is_drive = |word: &ShellWord| word.text.len() == 2 && word.text.ends_with(':');
    words.iter().filter(|word| !is_switch(word) && !is_drive(word)).nth(1)
}

fn oracle_password(text: &str, word: ShellWord) -> Option<Range<usize>> {
    let (name, rest) = word.text.split_once('/')?;
    let password = rest.rsplit_once('@').map_or(rest, |(password, _)| password);
    let is_login = !name.is_empty() && name.bytes().all(|byte| is_word_byte(byte) || b"#=".contains(&byte));
    (is_login && is_password(password)).then(|| span_of(text, password.trim_matches('"')))
}

fn is_option(word: &ShellWord) -> bool {
    let name = word.text.split('=').next().unwrap_or(word.text);
    !word.is_quoted
        && name.starts_with('-')
        && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-')
        && Shape::of(name) != Shape::Random
}

/// Whether the word is a `name=value`.
fn is_setting(word: &ShellWord) -> bool {
    word.text
        .split_once('=')
        .is_some_and(|(name, _)| name.len() >= 4 && name.bytes().all(|byte| byte.is_ascii_lowercase()))
}

/// Whether the letters after `-p` make another program's option, as in `find mysql -print`.
fn is_longer_option(rest: &str) -> bool {
    const OPTIONS: WordList = WordList::words("print print0 prune perm path password port project profile provider");
    OPTIONS.has(&format!("p{rest}"))
}

fn is_port_mapping(value: &str) -> bool {
    value.contains(':')
        && value.trim_end_matches("/tcp").bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte))
}

/// The same option gives a port to other programs, and prose says `-p flag`.
fn is_argument_secret(value: &str) -> bool {
    let is_port = ["22", "2222", "27017", "8080", "3000", "5432", "443"].contains(&value);
    let is_prose = Shape::of(value) == Shape::Words && is_ordinary(value);
    is_password(value) && !is_port && !is_port_mapping(value) && !is_prose
}
