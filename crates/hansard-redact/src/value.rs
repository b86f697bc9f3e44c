//! Finds where a value ends. A password can hold any character, so one ends the value only where the syntax around it
//! says so.

use std::ops::Range;

use hansard_model::text::head;

use crate::lines::{self, QUOTES, is_word_byte, run, span_of};
use crate::shape::JUDGED;
use crate::spelling::{is_plausible, is_random, is_unspaced, words};

const TYPOGRAPHIC_QUOTES: [(char, char); 6] =
    [('“', '”'), ('‘', '’'), ('«', '»'), ('„', '“'), ('「', '」'), ('『', '』')];

/// What a value without quotes stands in.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    /// A line of its own, as in `.env`.
    Line,
    /// Code, a command or a log.
    Inline,
    Sentence,
    Query,
    /// Something that only this character ends, such as an XML element.
    Until(char),
}

pub struct Value<'a> {
    /// Without its quotes.
    pub text: &'a str,
    pub is_quoted: bool,
    /// Where the text goes on after the value and its closing quote.
    pub end: usize,
}

/// The whole of the value at `at`, if `is_secret` holds for its start.
pub fn secret(text: &str, at: usize, setting: Setting, is_secret: impl Fn(&Value) -> bool) -> Option<Range<usize>> {
    let start = read(head(text, at + JUDGED), at, setting)?;
    if !is_secret(&start) {
        return None;
    }
    read(text, at, setting).map(|whole| span_of(text, whole.text))
}

/// None if the quote at `at` closes a string, as in `"password: " + password`.
pub fn read(text: &str, at: usize, setting: Setting) -> Option<Value<'_>> {
    let open_quote = lines::open_quote(text, at);
    let rest = &text[at..];
    if setting != Setting::Until('<')
        && let Some(quoted) = quoted(text, at)
    {
        let up_to_name = lines::before(text, at).trim_end_matches([' ', ':', '=', ',']);
        let before_name = up_to_name.trim_end_matches(|c: char| c.is_alphanumeric() || "_-".contains(c));
        let is_in_string = rest.as_bytes().first().copied() == open_quote
            || (rest.starts_with("\\\"") && before_name.ends_with("\\\""));
        let closes_string =
            is_in_string && !up_to_name.ends_with(QUOTES) && !quoted.text.starts_with(char::is_alphanumeric);
        return if closes_string { None } else { Some(quoted) };
    }
    let value = bare(rest, setting, open_quote, lines::before(text, at).contains("\\n"));
    Some(Value { text: value, is_quoted: false, end: at + value.len() })
}

/// The string that starts at `at`. Its quotes can be escaped, and it can have a prefix such as `b` or `@`.
pub fn quoted(text: &str, at: usize) -> Option<Value<'_>> {
    let rest = &text[at..];
    for (open, close) in TYPOGRAPHIC_QUOTES {
        if let Some(inside) = rest.strip_prefix(open) {
            let (value, _) = head(inside, JUDGED).split_once(close)?;
            return Some(Value { text: value, is_quoted: true, end: span_of(text, value).end + close.len_utf8() });
        }
    }
    let rest = rest.strip_prefix(['b', 'r', 'f', 'u', 'L', 'N', '@', '$']).unwrap_or(rest);
    let escapes = run(head(rest, 8), |byte| byte == b'\\').len();
    let quote = rest[escapes..].chars().next().filter(|c| QUOTES.contains(c))?;
    let is_triple = escapes == 0 && rest.chars().take(3).eq([quote; 3]) && quote != '`';
    let (delimiter, inside) = rest.split_at(if is_triple { 3 } else { escapes + 1 });
    let is_plain = delimiter.len() == 1 && span_of(text, rest).start == at;
    let (length, closer) = match closing(inside, delimiter) {
        Some(length) => (length, delimiter.len()),
        // A string that is cut short is still one, but a password without quotes can start with `b'`.
        None if is_plain => (inside.find(char::is_whitespace).unwrap_or(inside.len()), 0),
        None => return None,
    };
    let value = &inside[..length];
    Some(Value { text: value, is_quoted: true, end: span_of(text, value).end + closer })
}

/// Where on its line the string ends.
fn closing(inside: &str, delimiter: &str) -> Option<usize> {
    let escapes = delimiter.len() - delimiter.trim_start_matches('\\').len();
    let quote = &delimiter[escapes..];
    let mut doubtful = None;
    let mut at = 0;
    while let Some(offset) = inside[at..].find([char::from(quote.as_bytes()[0]), '\n']) {
        let place = at + offset;
        at = place + 1;
        if inside[place..].starts_with('\n') {
            if inside[..place].ends_with('\\') {
                continue;
            }
            break;
        }
        let Some(after) = inside[place..].strip_prefix(quote) else { continue };
        let backslashes = lines::run_back(&inside[..place], |byte| byte == b'\\').len();
        if backslashes < escapes {
            return doubtful;
        }
        // A shell writes a quote inside quotes in one of two ways, and SQL and YAML double it.
        if let Some(inner) = ["\\''", "\"'\"'", quote].iter().find(|inner| after.starts_with(**inner)) {
            if backslashes > escapes && *inner == quote {
                continue;
            }
            if escapes == 0 && place > 0 {
                doubtful.get_or_insert(place);
                at += inner.len();
                continue;
            }
        }
        let is_escaped = backslashes % (2 * escapes + 2) != escapes;
        if !is_escaped && !after.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return Some(place - escapes);
        }
        // In a raw string a backslash escapes nothing, so this is the end if there is no better one.
        doubtful = Some(place - escapes);
    }
    doubtful
}

fn bare(text: &str, setting: Setting, open_quote: Option<u8>, has_escaped_breaks: bool) -> &str {
    let is_in_string = open_quote.is_some() || has_escaped_breaks;
    let starts_ascii = text.starts_with(|c: char| c.is_ascii());
    let ends_at = |at: usize, c: char| {
        let after = &text[at + c.len_utf8()..];
        let is_escaped = text[..at].ends_with('\\');
        match c {
            _ if c.is_ascii_alphanumeric() => false,
            _ if setting == Setting::Until(c) => true,
            ' ' => !is_escaped && !matches!(setting, Setting::Until(_)),
            _ if c.is_whitespace() || c.is_control() || "，。、；）」”".contains(c) => true,
            _ if is_unspaced(c) => starts_ascii && setting == Setting::Sentence,
            '&' | '#' | '"' | '<' | '>' | ')' | '\\' | '`' if setting == Setting::Query => true,
            '"' | '\'' | '`' if open_quote == Some(c as u8) => !is_escaped,
            '\\' if after.starts_with(['n', 'r', 't']) => {
                is_in_string || after.len() == 1 || starts_with_field(&after[1..])
            }
            _ if setting == Setting::Line => false,
            '"' => after.starts_with(",\""),
            ';' | '&' | ',' => starts_with_field(after),
            '<' => after.strip_prefix('/').is_some_and(|tag| words(head(tag, 20)).next().is_some_and(is_plausible)),
            _ => false,
        }
    };
    let end = text.char_indices().find(|(at, c)| ends_at(*at, *c)).map_or(text.len(), |(at, _)| at);
    match setting {
        Setting::Until(_) => text[..end].trim_end(),
        Setting::Line => text[..end].trim_end_matches([',', ';']),
        _ => without_closers(&text[..end]),
    }
}

/// Whether the text starts with the next `name=` of a list.
pub fn starts_with_field(text: &str) -> bool {
    let name = run(head(text, 40), |byte| is_word_byte(byte) || byte == b' ');
    let signs: &[char] = if name.contains(' ') { &['='] } else { &['=', ':'] };
    text[name.len()..].starts_with(signs)
        && !name.starts_with(' ')
        && !is_random(name)
        && words(name)
            .any(|word| is_plausible(word) || ["db", "id", "ssl"].iter().any(|own| own.eq_ignore_ascii_case(word)))
}

/// Takes off the punctuation of the code or the sentence around the value.
fn without_closers(value: &str) -> &str {
    let mut value = value;
    for _ in 0..8 {
        let is_closer = match value.bytes().last() {
            Some(b')') => !value.contains('('),
            Some(b']') => !value.contains('['),
            Some(b'}') => !value.contains('{'),
            Some(b'.') => !value.ends_with("..."),
            Some(last) => b",;\"'`\\".contains(&last),
            None => false,
        };
        if !is_closer {
            break;
        }
        value = &value[..value.len() - 1];
    }
    value
}
