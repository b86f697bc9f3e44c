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
pub enum ValueContext {
    /// A line of its own, as in `.env`.
    Line,
    /// Code, a command or a log.
    Inline,
    Sentence,
    /// The query of a URL.
    Query,
    /// Something that only this character ends, such as an XML element.
    Until(char),
}

/// A value as it stands in the text, which may turn out to be a secret.
pub struct Candidate<'a> {
    /// Without its quotes.
    pub text: &'a str,
    pub is_quoted: bool,
    /// Where the text goes on after the value and its closing quote.
    pub end: usize,
}

/// The whole of the value at `at`, if `is_secret` holds for its start.
pub fn secret(
    text: &str,
    at: usize,
    context: ValueContext,
    is_secret: impl Fn(&Candidate) -> bool,
) -> Option<Range<usize>> {
    let start = read(head(text, at + JUDGED), at, context)?;
    if !is_secret(&start) {
        return None;
    }
    read(text, at, context).map(|whole| span_of(text, whole.text))
}

/// The value at `at`. There is none if a quote there closes a string, as in `"password: " + password`.
pub fn read(text: &str, at: usize, context: ValueContext) -> Option<Candidate<'_>> {
    let open_quote = lines::open_quote(text, at);
    if context != ValueContext::Until('<')
        && let Some(quoted) = quoted(text, at)
    {
        return if closes_string(text, at, open_quote, &quoted) { None } else { Some(quoted) };
    }
    let is_in_string = open_quote.is_some() || lines::before(text, at).contains("\\n");
    let value = Unquoted { text: &text[at..], context, open_quote, is_in_string }.value();
    Some(Candidate { text: value, is_quoted: false, end: at + value.len() })
}

/// Whether the quote at `at`, which seems to open `quoted`, really closes the string that the name is in.
fn closes_string(text: &str, at: usize, open_quote: Option<u8>, quoted: &Candidate) -> bool {
    let rest = &text[at..];
    let up_to_name = lines::before(text, at).trim_end_matches([' ', ':', '=', ',']);
    let before_name = up_to_name.trim_end_matches(|c: char| c.is_alphanumeric() || "_-".contains(c));
    let is_in_string =
        rest.as_bytes().first().copied() == open_quote || (rest.starts_with("\\\"") && before_name.ends_with("\\\""));
    is_in_string && !up_to_name.ends_with(QUOTES) && !quoted.text.starts_with(char::is_alphanumeric)
}

/// The string that starts at `at`. Its quotes can be escaped, and it can have a prefix such as `b` or `@`.
pub fn quoted(text: &str, at: usize) -> Option<Candidate<'_>> {
    let rest = &text[at..];
    for (open, close) in TYPOGRAPHIC_QUOTES {
        if let Some(inside) = rest.strip_prefix(open) {
            let (value, _) = head(inside, JUDGED).split_once(close)?;
            return Some(Candidate { text: value, is_quoted: true, end: span_of(text, value).end + close.len_utf8() });
        }
    }
    let rest = rest.strip_prefix(['b', 'r', 'f', 'u', 'L', 'N', '@', '$']).unwrap_or(rest);
    let escapes = run(head(rest, 8), |byte| byte == b'\\').len();
    let quote = rest[escapes..].chars().next().filter(|c| QUOTES.contains(c))?;
    let is_triple = escapes == 0 && rest.chars().take(3).eq([quote; 3]) && quote != '`';
    let (delimiter, inside) = rest.split_at(if is_triple { 3 } else { escapes + 1 });
    let is_plain = delimiter.len() == 1 && span_of(text, rest).start == at;
    let (length, closer_length) = match length_of_string(inside, delimiter) {
        Some(length) => (length, delimiter.len()),
        // A string that is cut short is still one, but a password without quotes can start with `b'`.
        None if is_plain => (inside.find(char::is_whitespace).unwrap_or(inside.len()), 0),
        None => return None,
    };
    let value = &inside[..length];
    Some(Candidate { text: value, is_quoted: true, end: span_of(text, value).end + closer_length })
}

/// Where on its line the string ends. `inside` follows the opening `delimiter`, which is a quote with any backslashes
/// that escape it.
fn length_of_string(inside: &str, delimiter: &str) -> Option<usize> {
    let escapes = delimiter.len() - delimiter.trim_start_matches('\\').len();
    let quote = &delimiter[escapes..];
    let mut fallback = None;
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
            return fallback;
        }
        // A shell writes a quote inside quotes in one of two ways, and SQL and YAML double it.
        if let Some(inner) = ["\\''", "\"'\"'", quote].iter().find(|inner| after.starts_with(**inner)) {
            if backslashes > escapes && *inner == quote {
                continue;
            }
            if escapes == 0 && place > 0 {
                fallback.get_or_insert(place);
                at += inner.len();
                continue;
            }
        }
        let is_escaped = backslashes % (2 * escapes + 2) != escapes;
        if !is_escaped && !after.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return Some(place - escapes);
        }
        // In a raw string a backslash escapes nothing, so this is the end if there is no better one.
        fallback = Some(place - escapes);
    }
    fallback
}

/// Text that starts with a value without quotes.
struct Unquoted<'a> {
    text: &'a str,
    context: ValueContext,
    /// The quote of the string that the name and the value are both in.
    open_quote: Option<u8>,
    /// A quote is open or the line has escaped line breaks, so a `\n` is one too.
    is_in_string: bool,
}

impl<'a> Unquoted<'a> {
    fn value(&self) -> &'a str {
        let ending = self.text.char_indices().find(|(at, c)| self.ends_at(*at, *c));
        let value = ending.map_or(self.text, |(at, _)| &self.text[..at]);
        match self.context {
            ValueContext::Until(_) => value.trim_end(),
            ValueContext::Line => value.trim_end_matches([',', ';']),
            _ => without_closers(value),
        }
    }

    /// Whether the character `c`, which is at `at`, is past the value.
    fn ends_at(&self, at: usize, c: char) -> bool {
        let after = &self.text[at + c.len_utf8()..];
        let is_escaped = self.text[..at].ends_with('\\');
        match c {
            _ if c.is_ascii_alphanumeric() => false,
            _ if self.context == ValueContext::Until(c) => true,
            ' ' => !is_escaped && !matches!(self.context, ValueContext::Until(_)),
            _ if c.is_whitespace() || c.is_control() || "，。、；）」”".contains(c) => true,
            _ if is_unspaced(c) => {
                self.text.starts_with(|c: char| c.is_ascii()) && self.context == ValueContext::Sentence
            }
            '&' | '#' | '"' | '<' | '>' | ')' | '\\' | '`' if self.context == ValueContext::Query => true,
            '"' | '\'' | '`' if self.open_quote == Some(c as u8) => !is_escaped,
            '\\' if after.starts_with(['n', 'r', 't']) => {
                self.is_in_string || after.len() == 1 || starts_with_field(&after[1..])
            }
            _ if self.context == ValueContext::Line => false,
            '"' => after.starts_with(",\""),
            ';' | '&' | ',' => starts_with_field(after),
            '<' => after.strip_prefix('/').is_some_and(|tag| words(head(tag, 20)).next().is_some_and(is_plausible)),
            _ => false,
        }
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
fn without_closers(mut value: &str) -> &str {
    const MOST_CLOSERS: usize = 8;
    for _ in 0..MOST_CLOSERS {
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
