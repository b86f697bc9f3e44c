//! Splits a command line into its words. The line can be inside a string, or be a list of strings in code.

use std::ops::Range;

use hansard_model::text::head;

use crate::lines::{self, QUOTES, skip_blanks, span_of};
use crate::value::{self, Candidate, ValueContext};

const LONGEST_COMMAND: usize = 4096;
const MOST_WORDS: usize = 48;

#[derive(Clone, Copy)]
pub struct ShellWord<'a> {
    /// Without the quotes, if they enclose all of it.
    pub text: &'a str,
    pub is_quoted: bool,
}

impl ShellWord<'_> {
    /// The rest of the word from `offset` on, without its quotes, if `is_secret` holds for it.
    pub fn secret_from(self, text: &str, offset: usize, is_secret: impl Fn(&str) -> bool) -> Option<Range<usize>> {
        let rest = &self.text[offset..];
        let span = span_of(text, rest);
        if self.is_quoted {
            return is_secret(rest).then_some(span);
        }
        value::secret(text, span.start, ValueContext::Inline, |value: &Candidate| is_secret(value.text))
    }
}

/// The words after a program's name, which ends at `at`, up to the end of the command or to the next word that holds
/// `program`. That word is read as a command of its own, so no text is read over and over.
pub fn arguments<'a>(text: &'a str, at: usize, program: &str) -> Vec<ShellWord<'a>> {
    let text = head(text, at + LONGEST_COMMAND);
    let is_list = text[at..].starts_with("\",") || text[at..].starts_with("',");
    let open_quote = if is_list { None } else { lines::open_quote(text, at) };
    let mut rest = &text[at + usize::from(is_list)..];
    let mut words = Vec::new();
    while words.len() < MOST_WORDS {
        let Some(start) = next_word(rest, is_list) else { break };
        let (word, end) = word_at(text, span_of(text, start).start, open_quote);
        let is_operator = !word.is_quoted && matches!(word.text, "" | "|" | "||" | "&&" | ";" | "&" | "#");
        if is_operator || word.text == program {
            break;
        }
        words.push(word);
        if !word.is_quoted && word.text.ends_with(';') {
            break;
        }
        rest = &text[end..];
    }
    words
}

/// The text from the next word on, or None at the end of the command.
fn next_word(text: &str, is_list: bool) -> Option<&str> {
    if is_list {
        let rest = text.strip_prefix(',')?;
        return Some(lines::next_line(rest).unwrap_or_else(|| skip_blanks(rest)));
    }
    let rest = skip_blanks(text);
    // PowerShell and cmd have their own marks for a line that goes on, and JSON doubles the backslash.
    let continued = ["\\\\", "\\", "`", "^"].iter().find_map(|mark| lines::next_line(rest.strip_prefix(mark)?));
    if continued.is_some() {
        return continued;
    }
    let is_on_same_line = rest.len() < text.len() && lines::after_break(rest).is_none();
    is_on_same_line.then_some(rest)
}

/// The word at `start`, and where it ends.
fn word_at(text: &str, start: usize, open_quote: Option<u8>) -> (ShellWord<'_>, usize) {
    let mut end = start;
    while let Some(c) = text[end..].chars().next() {
        let is_escaped = text[..end].ends_with('\\');
        let is_gap = c.is_whitespace() && !(is_escaped && c == ' ');
        let closes_string = open_quote.map(char::from) == Some(c) && !is_escaped;
        let is_escaped_break = c == '\\' && open_quote.is_some() && lines::after_break(&text[end..]).is_some();
        if is_gap || closes_string || is_escaped_break {
            break;
        }
        let can_open = end - start <= 2 || text[..end].ends_with(['=', ':', '%', '/']);
        let string = if can_open && (QUOTES.contains(&c) || c == '\\') { value::quoted(text, end) } else { None };
        match string {
            Some(string) if end == start && string.end == span_of(text, string.text).end => {
                // The string is not closed on its line, as when the body of `curl -d` goes on over several.
                let inside = &text[start + 1..];
                let length = inside.find(c).map_or(string.text.len(), |length| length + 1);
                return (ShellWord { text: string.text, is_quoted: true }, start + 1 + length);
            }
            Some(string) if end == start && !text[string.end..].starts_with([':', '%']) => {
                return (ShellWord { text: string.text, is_quoted: true }, string.end);
            }
            Some(string) => end = string.end,
            None => end += c.len_utf8(),
        }
    }
    (ShellWord { text: &text[start..end], is_quoted: false }, end)
}
