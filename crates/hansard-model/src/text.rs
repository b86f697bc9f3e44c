//! Cutting and cleaning text without splitting a character.

use std::borrow::Cow;

/// The most bytes that one character takes in UTF-8.
const LONGEST_CHARACTER: usize = 4;

/// At most `bytes` bytes from the start.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// At most `bytes` bytes from the end.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// At most `bytes` bytes, ending in an ellipsis if anything was cut.
pub fn clip(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    format!("{}…", head(text, bytes.saturating_sub('…'.len_utf8())).trim_end()).into()
}

/// The text on one line of at most `bytes` bytes, harmless to a terminal.
pub fn one_line(text: &str, bytes: usize) -> String {
    let mut line = String::new();
    for word in text.split_whitespace() {
        if line.len() > bytes {
            break;
        }
        if !line.is_empty() {
            line.push(' ');
        }
        // A word that is too long must stay over the limit, so that `clip` marks the cut.
        line.push_str(&harmless(head(word, bytes + LONGEST_CHARACTER)));
    }
    clip(&line, bytes).into_owned()
}

/// Replaces the characters that a terminal would obey, and those that reorder text, with visible ones.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if !text.contains(is_harmful) {
        return text.into();
    }
    let text = text.replace("\r\n", "\n");
    text.chars().map(|c| if is_harmful(c) { visible(c) } else { c }).collect::<String>().into()
}

fn is_harmful(c: char) -> bool {
    let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    (c.is_control() && c != '\n' && c != '\t') || reorders_text
}

/// Unicode has a picture for each control character below the space, such as ␛. The others get the replacement
/// character.
fn visible(c: char) -> char {
    const FIRST_PICTURE: u32 = 0x2400;
    match char::from_u32(FIRST_PICTURE + u32::from(c)) {
        Some(picture) if c < ' ' => picture,
        _ => char::REPLACEMENT_CHARACTER,
    }
}

/// Removes each span from `<tag>` to `</tag>`. An opening tag that is never closed stays.
pub fn without_spans(mut text: String, tag: &str) -> String {
    if !text.contains(tag) {
        return text;
    }
    let open = format!("<{tag}>");
    let close = format!("</{tag}>");
    let mut kept = String::new();
    let mut rest = text.as_str();
    while let Some((before, inside)) = rest.split_once(&open)
        && let Some((_, after)) = inside.split_once(&close)
    {
        kept.push_str(before);
        rest = after;
    }
    if rest.len() < text.len() {
        text = (kept + rest).trim().to_owned();
    }
    text
}

/// The text between the first `<tag>` and the `</tag>` after it.
pub fn span<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, after_opening) = text.split_once(&format!("<{tag}>"))?;
    let (inside, _) = after_opening.split_once(&format!("</{tag}>"))?;
    Some(inside)
}

/// A count with its noun, as in `1 event` and `2 events`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(0);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cut_splits_a_character() {
        let text = "ab😀cd😀😀 é漢";
        for bytes in 3..text.len() + 2 {
            for cut in [
                clip(text, bytes).into_owned(),
                one_line(text, bytes),
                head(text, bytes).into(),
                tail(text, bytes).into(),
            ] {
                assert!(cut.len() <= bytes && cut.chars().all(|c| c == '…' || text.contains(c)), "{cut}");
            }
        }
    }

    #[test]
    fn escapes_become_visible() {
        assert_eq!(harmless("a\x1b[31mb\u{9b}\r\n\u{202e}"), "a␛[31mb\u{fffd}\n\u{fffd}");
    }

    #[test]
    fn spans_go_and_an_unclosed_tag_stays() {
        assert_eq!(without_spans("<x>1</x> a <x>2</x>b <x>c".into(), "x"), "a b <x>c");
    }
}
