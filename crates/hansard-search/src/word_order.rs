//! What a passage's text shows that the index cannot: whether the query's words stand together.

use crate::matches::{Matches, TermSet};
use crate::query::Query;
use crate::tuning::ORDER;
use crate::words::{each_term, terms};

/// How a passage stands to the order of the query's words.
#[derive(Clone, Copy, Debug)]
pub struct WordOrder {
    /// The share, by weight, of the query's adjacent pairs that are adjacent here too.
    pub adjacent: f32,
    /// The largest share of the query's weight within one short stretch.
    pub close: f32,
}

impl WordOrder {
    pub fn of(passage: &str, query: &Query, matches: &Matches) -> Self {
        let position_in_query = |term: &str| query.sequence.iter().position(|asked| asked == term);
        // Each of the passage's terms, as the first position at which the query has it.
        let mut positions: Vec<Option<usize>> = Vec::new();
        each_term(passage, |term| positions.push(position_in_query(term)));

        let sequence = sequence_as_sets(query, matches);
        let close = closeness(&positions, &sequence, matches);
        let adjacent = adjacency(&sequence, matches, |at| {
            let pair = [position_in_query(&query.sequence[at]), position_in_query(&query.sequence[at + 1])];
            positions.windows(2).any(|here| here == pair)
        });
        Self { adjacent: adjacent.unwrap_or(close), close }
    }

    /// The most that a passage with these of the query's terms could have.
    pub fn at_best(terms: TermSet, query: &Query, matches: &Matches) -> Self {
        let sequence = sequence_as_sets(query, matches);
        let close = matches.share_of(terms);
        let adjacent = adjacency(&sequence, matches, |at| terms.contains_all(sequence[at] | sequence[at + 1]));
        Self { adjacent: adjacent.unwrap_or(close), close }
    }

    /// Scaled by the weight of its kind of text. The query word for word is strong evidence in any kind.
    pub fn scaled(self, kind_weight: f32) -> Self {
        let weight = kind_weight.max(self.adjacent);
        Self { adjacent: self.adjacent * weight, close: self.close * weight }
    }
}

/// Each word of the query in turn as the set of its term, which is empty for a word that is not searched for.
fn sequence_as_sets(query: &Query, matches: &Matches) -> Vec<TermSet> {
    query.sequence.iter().map(|term| matches.set_of(term)).collect()
}

/// The largest share of the query's weight within one stretch of the passage.
fn closeness(positions: &[Option<usize>], sequence: &[TermSet], matches: &Matches) -> f32 {
    let stretch = ORDER.stretch.max(sequence.len() + ORDER.stretch_slack);
    let mut best: f32 = 0.0;
    for (start, first) in positions.iter().enumerate() {
        if first.is_none() {
            continue;
        }
        let mut terms = TermSet::EMPTY;
        for position in positions[start..].iter().take(stretch).flatten() {
            terms |= sequence[*position];
        }
        best = best.max(matches.share_of(terms));
    }
    best
}

/// The share, by weight, of the query's pairs that the passage has, or None if the query has no pair of any weight.
/// `has_pair` is asked about the position of each pair's first word.
fn adjacency(sequence: &[TermSet], matches: &Matches, has_pair: impl Fn(usize) -> bool) -> Option<f32> {
    let mut kept = 0.0;
    let mut all = 0.0;
    for (at, pair) in sequence.windows(2).enumerate() {
        let first = matches.share_of(pair[0]);
        let second = matches.share_of(pair[1]);
        let weight = first.min(second) + ORDER.heavier_word * first.max(second);
        all += weight;
        if has_pair(at) {
            kept += weight;
        }
    }
    if all > 0.0 { Some(kept / all) } else { None }
}

/// Whether the text has every phrase of the query.
pub fn has_phrases(text: &str, query: &Query) -> bool {
    if query.phrases.is_empty() {
        return true;
    }
    let own = terms(text);
    query.phrases.iter().all(|phrase| own.windows(phrase.len()).any(|here| here == phrase))
}
