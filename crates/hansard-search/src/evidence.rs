//! A hit as the ranker gives it, with the evidence from which its score follows.

use serde::Serialize;

use crate::passage::Position;
use crate::tuning::SCORE;

/// One hit.
#[derive(Clone, Debug)]
pub struct Ranked {
    /// The passage that answers best.
    pub place: Position,
    /// Where it starts in its event.
    pub offset: usize,
    pub passage: String,
    pub score: f32,
    pub evidence: Evidence,
}

/// Why a hit ranks where it does. Each part is from 0 to about 1, before it is weighted.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Evidence {
    /// The best passage's BM25, weighted by its kind.
    pub words: f32,
    /// The same, with the query's words that the passages next to it add.
    pub neighbours: f32,
    /// BM25 of the whole session.
    pub session: f32,
    /// The best passage's cosine.
    pub meaning: f32,
    /// The mean cosine of the session's three best passages.
    pub theme: f32,
    /// The best sum of words and meaning in one passage.
    pub both: f32,
    /// The share of the query's pairs of words that stand together in a passage.
    pub adjacent: f32,
    /// The share of the query's weight within one short stretch.
    pub close: f32,
    /// The share of the query's weight that the passage shown has.
    pub coverage: f32,
    /// The same, in absolute terms: the sum of those words' rarities.
    pub bits: f32,
    /// Closeness to a date that the query names.
    pub date: f32,
    /// What is added for a note, taken off for an automated session, and what breaks ties.
    pub prior: f32,
    /// From 0 for a sentence to 1 for code, a path or a pasted error. It shifts the weights of the others.
    pub literalness: f32,
}

impl Evidence {
    pub(crate) fn score(&self) -> f32 {
        let semantic = SCORE.meaning * self.meaning + SCORE.theme * self.theme;
        SCORE.words * self.words
            + SCORE.neighbours * self.neighbours
            + SCORE.session * self.session
            + SCORE.semantic.at(self.literalness) * semantic
            + SCORE.both * self.both
            + SCORE.adjacent.at(self.literalness) * self.adjacent
            + SCORE.close * self.close
            + SCORE.date * self.date
            + self.prior
    }
}
