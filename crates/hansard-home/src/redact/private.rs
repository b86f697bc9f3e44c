//! Finds what a person has put between `<private>` and `</private>`.

use std::ops::Range;

use hansard_model::text::head;

const OPEN: &str = "<private>";
const CLOSE: &str = "</private>";

/// What a `<private>` means if no `</private>` follows.
#[derive(Clone, Copy, PartialEq)]
pub enum Unclosed {
    /// It is mere text in a program's output. The logs of macOS are full of such tags.
    IsText,
    /// In what a person wrote, all the rest is private.
    HoldsToTheEnd,
}

/// Whether a person has marked a part of this text as private.
pub fn has_private_part(text: &str) -> bool {
    !private_spans(text, Unclosed::HoldsToTheEnd).is_empty()
}

/// From each `<private>` to its own `</private>`.
pub fn private_spans(text: &str, unclosed: Unclosed) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut open = Vec::new();
    for (at, _) in text.match_indices('<') {
        let is_tag = |tag: &str| head(&text[at..], tag.len()).eq_ignore_ascii_case(tag);
        if is_tag(OPEN) {
            open.push(at);
        } else if is_tag(CLOSE)
            && let Some(start) = open.pop()
        {
            spans.push(start..at + CLOSE.len());
        }
    }
    if unclosed == Unclosed::HoldsToTheEnd
        && let Some(start) = open.into_iter().find(|at| !is_quoted(text, *at))
    {
        spans.push(start..text.len());
    }
    spans
}

/// Whether the opening tag at this position stands between quotes, and so is being talked about and not used.
fn is_quoted(text: &str, at: usize) -> bool {
    ['`', '"', '\''].iter().any(|quote| text[..at].ends_with(*quote) && text[at + OPEN.len()..].starts_with(*quote))
}
