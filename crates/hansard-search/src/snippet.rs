//! Cuts from a passage the one line that is shown for a hit, and marks the query's words in it.

use std::ops::Range;

use hansard_model::text::harmless;

use crate::matches::{Matches, TermSet};
use crate::words::{each_word, split};

const SNIPPET_BYTES: usize = 360;
/// The query's words take up no more than this, which leaves room for some text around them.
const FOCUS_BYTES: usize = SNIPPET_BYTES * 4 / 5;
const ELLIPSIS: &str = "…";

#[derive(Clone, Debug, Default)]
pub struct Snippet {
    /// One line, harmless to a terminal.
    pub text: String,
    /// Byte ranges of `text`.
    pub highlights: Vec<Range<usize>>,
}

/// A word or a stretch of words in a line, with the terms of the query that it has.
struct Span {
    range: Range<usize>,
    terms: TermSet,
}

impl Snippet {
    /// Around the shortest stretch of `passage` that has the most of the query, by weight. Words are never cut.
    pub fn of(passage: &str, matches: &Matches) -> Self {
        let line = harmless(passage).split_whitespace().collect::<Vec<_>>().join(" ");
        let words = matching_words(&line, matches);
        let focus = best_stretch(&words, matches).unwrap_or(0..0);
        let Self { text, highlights: shown_focus } = Self::around(&line, focus.clone());

        // Every word has moved as far as the focus has.
        let moved = |at: usize| (at + shown_focus[0].start).checked_sub(focus.start);
        let mut highlights = Vec::new();
        for word in words {
            let Some(start) = moved(word.range.start) else { continue };
            let range = start..start + word.range.len();
            if text.get(range.clone()).is_some_and(|shown| !shown.contains(ELLIPSIS)) {
                highlights.push(range);
            }
        }
        Self { text, highlights }
    }

    /// `focus` with as much of `line` on each side as fits, and `focus` as the one highlight.
    pub fn around(line: &str, focus: Range<usize>) -> Self {
        let shown = widened(line, &focus);
        let opening = if shown.start > 0 { ELLIPSIS } else { "" };
        let closing = if shown.end < line.len() { ELLIPSIS } else { "" };
        let start = opening.len() + focus.start - shown.start;
        let highlight = start..start + focus.len();
        Self { text: format!("{opening}{}{closing}", &line[shown]), highlights: vec![highlight] }
    }
}

fn matching_words(line: &str, matches: &Matches) -> Vec<Span> {
    let mut words = Vec::new();
    each_word(line, |range, list| {
        let mut terms = TermSet::EMPTY;
        for term in split(list) {
            terms |= matches.set_of(term.text);
        }
        if !terms.is_empty() {
            words.push(Span { range, terms });
        }
    });
    words
}

/// The stretch that has the most of the query. Of equals it is the shortest, and of those the first.
fn best_stretch(words: &[Span], matches: &Matches) -> Option<Range<usize>> {
    let stretches = (0..words.len()).map(|first| stretch_from(&words[first..]));
    let weighed = stretches.map(|stretch| (matches.share_of(stretch.terms), stretch.range));
    let (_, best) =
        weighed.min_by(|(a_share, a), (b_share, b)| b_share.total_cmp(a_share).then(a.len().cmp(&b.len())))?;
    Some(best)
}

/// From the first of these words to the last that fits and adds a term.
fn stretch_from(words: &[Span]) -> Span {
    let mut stretch = Span { range: words[0].range.clone(), terms: TermSet::EMPTY };
    for word in words {
        if word.range.end - stretch.range.start > FOCUS_BYTES {
            break;
        }
        if !stretch.terms.contains_all(word.terms) {
            stretch.range.end = word.range.end;
            stretch.terms |= word.terms;
        }
    }
    stretch
}

/// The part of `line` to show around `focus`, cut at spaces where there are any.
fn widened(line: &str, focus: &Range<usize>) -> Range<usize> {
    let spare = SNIPPET_BYTES.saturating_sub(focus.len());
    let bytes_after = line.len() - focus.end;
    // A third of the room goes before the focus, or more if the line ends too soon to use the rest.
    let before = (spare / 3).max(spare.saturating_sub(bytes_after));
    let mut start = line.ceil_char_boundary(focus.start.saturating_sub(before));
    let mut end = line.floor_char_boundary(start + SNIPPET_BYTES).max(focus.end);
    if start > 0
        && let Some(space) = line[start..focus.start].find(' ')
    {
        start += space + 1;
    }
    if end < line.len()
        && let Some(space) = line[focus.end..end].rfind(' ')
    {
        end = focus.end + space;
    }
    start..end
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::MemoryCorpus;

    fn snippet(query: &str, passage: &str) -> Snippet {
        Snippet::of(passage, &MemoryCorpus::of_prompts(&[passage]).matches(query))
    }

    fn highlighted(snippet: &Snippet) -> Vec<&str> {
        snippet.highlights.iter().map(|range| &snippet.text[range.clone()]).collect()
    }

    #[test]
    fn a_short_passage_is_shown_whole_on_one_line_with_its_words_marked() {
        let cases: [(&str, &str, &str, &[&str]); 6] = [
            ("cache", "the\n  cache\tis cold", "the cache is cold", &["cache"]),
            ("run test", "Running the tests", "Running the tests", &["Running", "tests"]),
            ("header", "call parseHttpHeader()", "call parseHttpHeader()", &["parseHttpHeader"]),
            ("配置", "修改配置", "修改配置", &["配", "置"]),
            ("red", "\u{1b}[0m red", "␛[0m red", &["red"]),
            ("absent", "nothing here", "nothing here", &[]),
        ];
        for (query, passage, text, words) in cases {
            let snippet = snippet(query, passage);
            assert_eq!(snippet.text, text);
            assert_eq!(highlighted(&snippet), words, "{query}");
        }
    }

    #[test]
    fn a_long_passage_is_cut_between_words_around_the_most_of_the_query() {
        let filler = "padding ".repeat(60);
        let snippet = snippet("redis eviction", &format!("redis {filler} redis needs eviction {filler}"));
        assert!(snippet.text.starts_with("…padding ") && snippet.text.ends_with(" padding…"), "{}", snippet.text);
        assert!(snippet.text.len() <= SNIPPET_BYTES + 2 * ELLIPSIS.len());
        assert_eq!(highlighted(&snippet), ["redis", "eviction"]);
    }

    #[test]
    fn of_equal_stretches_the_shortest_is_shown_and_then_the_first() {
        let filler = "padding ".repeat(60);
        let passage = format!("redis far from eviction {filler} one redis eviction {filler} two redis eviction");
        assert!(snippet("redis eviction", &passage).text.contains("one redis eviction"));
    }

    #[test]
    fn a_focus_anywhere_in_unspaced_text_is_kept() {
        let line = "語".repeat(300);
        for start in (0..line.len()).step_by(3) {
            assert_eq!(highlighted(&Snippet::around(&line, start..start + 3)), ["語"]);
        }
    }
}
