//! Finds the secrets in a text. It says where they are, and the caller cuts them out.
//!
//! One scan looks for short strings that secrets stand near (`anchors`), and hands each place to the finder that
//! asked for it (`finders`). A finder reads only a bounded stretch of text unless it finds a secret, and the scan skips
//! what was found, so the cost is linear whatever the text.

mod anchors;
mod assignment;
mod code;
mod commands;
mod files;
mod finders;
mod format;
mod headers;
mod lines;
mod list;
mod names;
mod private_keys;
mod prose;
mod providers;
mod shape;
mod spelling;
mod urls;
mod value;
mod vocabulary;

use std::ops::Range;

/// What stands where a secret was.
pub const REDACTED: &str = "[redacted]";

/// Real text settles after the second scan. The bound keeps contrived text from costing more.
const MOST_SCANS: usize = 8;
/// An anchor inside a secret is skipped, unless it is this near the end, where it can lead to another secret beyond.
const END_MARGIN: usize = 64;

/// The byte ranges of the secrets, in order and apart from each other.
///
/// Cutting a secret changes how its neighbours read, as when it held a quote. So the text is scanned again as it
/// would be stored, until that shows nothing new.
pub fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut spans = scan(text);
    if spans.is_empty() {
        return spans;
    }
    for _ in 1..MOST_SCANS {
        let further = scan(&replaced(text, &spans, |_| REDACTED.to_owned()));
        if further.is_empty() {
            break;
        }
        let further = spans_in_original(further, &spans);
        spans.extend(further);
        spans = merged(spans);
    }
    spans
}

fn scan(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::<Range<usize>>::new();
    finders::FINDERS.each(text.as_bytes(), |anchor, finder| {
        let is_covered =
            spans.last().is_some_and(|last| last.start <= anchor.start && anchor.end + END_MARGIN < last.end);
        if !is_covered {
            finder.find(text, anchor, &mut spans);
        }
    });
    spans.retain(|span| !span.is_empty() && !text[span.clone()].starts_with(REDACTED));
    merged(spans)
}

/// The spans in order, with those that overlap or touch as one.
pub fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    let mut merged = Vec::<Range<usize>>::new();
    for span in spans {
        match merged.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => merged.push(span),
        }
    }
    merged
}

/// The text with each of the ordered spans replaced by the mark for what it held.
pub fn replaced(text: &str, cuts: &[Range<usize>], mark: impl Fn(&str) -> String) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut done = 0;
    for cut in cuts {
        clean.push_str(&text[done..cut.start]);
        clean.push_str(&mark(&text[cut.clone()]));
        done = cut.end;
    }
    clean + &text[done..]
}

/// Takes ordered spans in the text whose `cuts` were replaced, and says where they lie in the original.
fn spans_in_original(spans: Vec<Range<usize>>, cuts: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut cuts = cuts.iter().peekable();
    let mut original_end = 0;
    let mut clean_end = 0;
    let mut in_original = |at: usize| {
        while let Some(cut) = cuts.next_if(|cut| clean_end + (cut.start - original_end) < at) {
            clean_end += cut.start - original_end + REDACTED.len();
            original_end = cut.end;
        }
        original_end + at.saturating_sub(clean_end)
    };
    spans.into_iter().map(|span| in_original(span.start)..in_original(span.end)).collect()
}
