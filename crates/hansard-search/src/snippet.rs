//! What a passage's text shows that the index cannot: whether the query's words stand together, and where.

use std::ops::Range;

use hansard_model::text::harmless;

use crate::matching::Matches;
use crate::words::{each_word, split};
use crate::{Query, terms};

const SNIPPET_BYTES: usize = 360;

#[derive(Clone, Debug, Default)]
pub struct Snippet {
    /// One line, harmless to a terminal.
    pub text: String,
    /// Byte ranges of `text`.
    pub highlights: Vec<Range<usize>>,
}

impl Snippet {
    /// Around the shortest stretch of `passage` that has the most of the query, by weight. Words are never cut.
    pub fn of(passage: &str, matches: &Matches) -> Self {
        let line = harmless(passage).split_whitespace().collect::<Vec<_>>().join(" ");
        let mut found: Vec<(Range<usize>, u32)> = Vec::new();
        each_word(&line, |place, list| {
            let bits = split(list)
                .filter_map(|(term, _)| matches.terms.iter().position(|own| own.term == term))
                .fold(0, |bits, at| bits | 1 << at);
            if bits != 0 {
                found.push((place, bits));
            }
        });
        let windows = (0..found.len()).map(|first| {
            let (start, mut end, mut bits) = (found[first].0.start, found[first].0.end, 0);
            for (place, own) in
                found[first..].iter().take_while(|(place, _)| place.end - start <= SNIPPET_BYTES * 4 / 5)
            {
                end = if own & !bits != 0 { place.end } else { end };
                bits |= own;
            }
            (matches.share_of(bits), start..end)
        });
        let best = windows
            .rev()
            .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.len().cmp(&a.1.len())))
            .map_or(0..0, |(_, window)| window);
        let mut snippet = Self::around(&line, best.clone());
        let shift = |at: usize| (at + snippet.highlights[0].start).checked_sub(best.start);
        let inside = found.into_iter().filter_map(|(place, _)| Some(shift(place.start)?..shift(place.end)?));
        let same = |range: &Range<usize>| snippet.text.get(range.clone()).is_some_and(|word| !word.contains('…'));
        snippet.highlights = inside.filter(same).collect();
        snippet
    }

    /// `focus` with as much of `line` on each side as fits, and `focus` as the one highlight.
    pub fn around(line: &str, focus: Range<usize>) -> Self {
        let spare = SNIPPET_BYTES.saturating_sub(focus.len());
        let before = (spare / 3).max(spare.saturating_sub(line.len() - focus.end));
        let mut start = line.ceil_char_boundary(focus.start.saturating_sub(before));
        let mut end = line.floor_char_boundary(start + SNIPPET_BYTES).max(focus.end);
        if start > 0 {
            start += line[start..focus.start].find(' ').map_or(0, |space| space + 1);
        }
        if end < line.len() {
            end = line[focus.end..end].rfind(' ').map_or(end, |space| focus.end + space);
        }
        let (open, close) = (if start > 0 { "…" } else { "" }, if end < line.len() { "…" } else { "" });
        let at = open.len() + focus.start - start;
        Self {
            text: format!("{open}{}{close}", &line[start..end]),
            highlights: std::iter::once(at..at + focus.len()).collect(),
        }
    }
}

impl Matches {
    /// The share of the query's weight that these terms make up.
    pub(crate) fn share_of(&self, bits: u32) -> f32 {
        let left = std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
        left.take_while(|bits| *bits != 0).map(|bits| self.terms[bits.trailing_zeros() as usize].share).sum()
    }

    /// The bit of each word of the query in turn, or none for a word that is not searched for.
    fn bits_of(&self, query: &Query) -> Vec<u32> {
        let number = |word: &String| self.terms.iter().position(|own| own.term == *word);
        query.sequence.iter().map(|word| number(word).map_or(0, |number| 1 << number)).collect()
    }
}

/// How a passage stands to the order of the query's words.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Order {
    /// The share, by weight, of the query's adjacent pairs that are adjacent here too.
    pub adjacent: f32,
    /// The largest share of the query's weight within one short stretch.
    pub close: f32,
}

impl Order {
    pub fn of(passage: &str, query: &Query, matches: &Matches) -> Self {
        const STRETCH: usize = 12;
        // Each of the passage's terms as its first position in the query.
        let mut own: Vec<Option<usize>> = Vec::new();
        let position = |term: &str| query.sequence.iter().position(|asked| asked == term);
        each_word(passage, |_, list| {
            own.extend(split(list).filter(|(_, overlaps)| !overlaps).map(|(term, _)| position(term)))
        });
        let (sequence, span) = (matches.bits_of(query), STRETCH.max(query.sequence.len() + 4));
        let bits = |from: usize| own[from..].iter().take(span).flatten().fold(0, |bits, at| bits | sequence[*at]);
        let close = (0..own.len())
            .filter(|from| own[*from].is_some())
            .map(|from| matches.share_of(bits(from)))
            .fold(0.0, f32::max);
        Self::with(close, &sequence, matches, |at| {
            let pair = [position(&query.sequence[at]), position(&query.sequence[at + 1])];
            own.windows(2).any(|here| here == pair)
        })
    }

    /// The most that a passage with these of the query's terms could have.
    pub fn at_best(terms: u32, query: &Query, matches: &Matches) -> Self {
        let sequence = matches.bits_of(query);
        Self::with(matches.share_of(terms), &sequence, matches, |at| (sequence[at] | sequence[at + 1]) & !terms == 0)
    }

    /// `has_pair` is asked about the position of each pair's first word.
    fn with(close: f32, sequence: &[u32], matches: &Matches, has_pair: impl Fn(usize) -> bool) -> Self {
        let (mut kept, mut all) = (0.0, 0.0);
        for (at, pair) in sequence.windows(2).enumerate() {
            let (first, second) = (matches.share_of(pair[0]), matches.share_of(pair[1]));
            let weight = first.min(second) + 0.15 * first.max(second);
            all += weight;
            kept += if has_pair(at) { weight } else { 0.0 };
        }
        Self { adjacent: if all > 0.0 { kept / all } else { close }, close }
    }

    /// Scaled by the weight of its kind of text. The query word for word is strong evidence in any kind.
    pub fn weighed(self, weight: f32) -> Self {
        let weight = weight.max(self.adjacent);
        Self { adjacent: self.adjacent * weight, close: self.close * weight }
    }
}

pub(crate) fn has_phrases(text: &str, query: &Query) -> bool {
    let own = if query.phrases.is_empty() { Vec::new() } else { terms(text) };
    query.phrases.iter().all(|phrase| own.windows(phrase.len()).any(|here| here == phrase))
}
