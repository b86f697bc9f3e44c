//! Looks at the text around a place, always within a bound. Agents print files with a line number or a file name
//! before each line, and often inside a JSON string, where a line break is `\n`.

use std::ops::Range;

use hansard_model::text::{head, tail};

pub const BLANKS: [char; 2] = [' ', '\t'];
pub const QUOTES: [char; 3] = ['"', '\'', '`'];
/// How many bytes of a line are looked at, so that a very long line costs no more than a usual one.
const LOOK_BACK: usize = 200;

/// Where `part`, a slice of `text`, lies in it.
pub fn span_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// The longest start of `text` whose bytes are all ASCII and accepted.
pub fn run(text: &str, accepts: impl Fn(u8) -> bool) -> &str {
    &text[..text.bytes().take_while(|byte| byte.is_ascii() && accepts(*byte)).count()]
}

/// The longest end of `text` whose bytes are all ASCII and accepted.
pub fn run_back(text: &str, accepts: impl Fn(u8) -> bool) -> &str {
    &text[text.len() - text.bytes().rev().take_while(|byte| byte.is_ascii() && accepts(*byte)).count()..]
}

/// The text before its first ASCII white space.
pub fn up_to_whitespace(text: &str) -> &str {
    let length = text.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(text.len());
    &text[..length]
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn is_base64_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// Takes `prefix` off in any letter case.
pub fn strip_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

pub fn strip_end_any_case<'a>(text: &'a str, suffix: &str) -> Option<&'a str> {
    let (rest, end) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(rest)
}

/// Whether `at` is in the middle of a word, as the `sk-` of `task-` is. An escape before it, such as `\n`, `%20`,
/// `\u003d` or a terminal's colour, does not count as a word.
pub fn is_inside_word(text: &str, at: usize) -> bool {
    let before = &text.as_bytes()[..at];
    before.last().is_some_and(u8::is_ascii_alphanumeric)
        && !matches!(
            before,
            [.., b'\\', _] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _] | [.., b'[' | b';', b'0'..=b'9', b'm']
        )
        && !matches!(before, [.., b'[' | b';', b'0'..=b'9', b'0'..=b'9', b'm'])
}

/// The line up to `at`.
pub fn before(text: &str, at: usize) -> &str {
    let window = tail(&text[..at], LOOK_BACK);
    window.rfind('\n').map_or(window, |end| &window[end + 1..])
}

/// Whether only a line's number, indentation or a list's dash comes before `at`.
pub fn starts_line(text: &str, at: usize) -> bool {
    let line = before(text, at);
    let line = line.rsplit("\\n").next().unwrap_or(line);
    content(line).trim_matches([' ', '\t', '-', '+', '#']).is_empty()
}

/// Whether only blanks or a comment come after `at` on its line.
pub fn ends_line(text: &str, at: usize) -> bool {
    let rest = head(&text[at..], 80).trim_start_matches(BLANKS);
    rest.is_empty() || rest.starts_with('#') || after_break(rest).is_some()
}

/// The text after the line break that it starts with, whether real or escaped.
pub fn after_break(text: &str) -> Option<&str> {
    ["\n", "\r\n", "\\n", "\\r\\n", "\\\\n"].iter().find_map(|line_break| text.strip_prefix(line_break))
}

/// The text from the first word of the next line on, if nothing else is left on this one.
pub fn next_line(text: &str) -> Option<&str> {
    after_break(skip_blanks(text)).map(content).map(skip_blanks)
}

pub fn skip_blanks(text: &str) -> &str {
    &text[run(head(text, LOOK_BACK), |byte| matches!(byte, b' ' | b'\t')).len()..]
}

/// The text without a leading `     3→`, `3\t`, `3:`, `3|`, `file:3:` or `file-3-`.
pub fn content(line: &str) -> &str {
    fn after_number<'a>(text: &'a str, ends: &[char]) -> Option<&'a str> {
        let number = run(head(text, 8), |byte| byte.is_ascii_digit());
        if number.is_empty() {
            return None;
        }
        text[number.len()..].strip_prefix(ends)
    }
    if let Some(content) = after_number(skip_blanks(line), &['→', '\t', ':', '|', '-']) {
        return content;
    }
    let path = run(head(line, LOOK_BACK), |byte| is_word_byte(byte) || b"./-~".contains(&byte));
    if let Some(content) = line[path.len()..].strip_prefix(':').and_then(|rest| after_number(rest, &[':'])) {
        return content;
    }
    let is_file = |end: &usize| path[..*end].contains(['.', '/']);
    let mut dashes = path.match_indices('-').map(|(at, _)| at).filter(is_file);
    dashes.find_map(|at| after_number(&line[at + 1..], &['-'])).unwrap_or(line)
}

/// The quote that is open at `at`, as far as its line shows.
pub fn open_quote(text: &str, at: usize) -> Option<u8> {
    let line = before(text, at).as_bytes();
    let mut open = None;
    for (place, byte) in line.iter().copied().enumerate().filter(|(_, byte)| QUOTES.contains(&char::from(*byte))) {
        let earlier = &line[..place];
        // A quote that follows a word is an apostrophe, but one that follows a lone letter can open `f"…"`.
        let follows_word = match earlier {
            [.., b' ' | b'(' | b'=', b'f' | b'r' | b'b'] => false,
            [.., last] => last.is_ascii_alphanumeric(),
            [] => false,
        };
        match open {
            _ if earlier.ends_with(b"\\") => {}
            Some(quote) if quote == byte => open = None,
            None if !follows_word => open = Some(byte),
            _ => {}
        }
    }
    open
}
