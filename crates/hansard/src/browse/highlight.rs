//! Picks out the parts of a line that match the query.

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

/// The byte ranges must be in order. One that overlaps the one before it is skipped.
pub fn highlight_ranges(text: &str, ranges: &[[usize; 2]]) -> Line<'static> {
    let mut line = Line::default();
    let mut done = 0;
    for &[start, end] in ranges {
        if start >= done {
            line.push_span(Span::raw(text[done..start].to_owned()));
            line.push_span(text[start..end].to_owned().yellow().bold());
            done = end;
        }
    }
    line.push_span(text[done..].to_owned());
    line
}

/// Picks out the words, which must be in lower case, wherever they occur in any ASCII case.
pub fn highlight_words(text: &str, words: &[String]) -> Line<'static> {
    let lower = text.to_ascii_lowercase();
    let mut ranges = Vec::new();
    for word in words {
        ranges.extend(lower.match_indices(word.as_str()).map(|(at, _)| [at, at + word.len()]));
    }
    ranges.sort_unstable();
    highlight_ranges(text, &ranges)
}
