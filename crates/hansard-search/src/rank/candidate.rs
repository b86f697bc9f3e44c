//! A passage that may become a hit, and the group in which it competes.

use hansard_model::Kind;

use crate::evidence::Evidence;
use crate::matches::{Match, Matches, TermSet};
use crate::passage::{PassageKey, Position};
use crate::query::Query;
use crate::tuning::{CHOICE, HIT, KIND};
use crate::vectors::Near;
use crate::word_order::WordOrder;

/// What gives at most one hit: a session, a note, or one event when the search is within a session.
#[derive(Default)]
pub struct Group<'a> {
    pub candidates: Vec<Candidate<'a>>,
    pub evidence: Evidence,
}

/// The index that put a passage forward.
#[derive(Clone, Copy)]
pub enum Found<'a> {
    ByWord(&'a Match),
    ByMeaning(&'a Near),
}

#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub found: Found<'a>,
    pub key: PassageKey,
    pub kind: Kind,
    /// Its BM25, weighted by its kind.
    pub words: f32,
    /// `words`, and what the neighbouring passages add.
    pub with_neighbours: f32,
    pub terms: TermSet,
    /// Its cosine, or zero if the vectors did not put it forward.
    pub meaning: f32,
}

impl<'a> Candidate<'a> {
    pub fn by_word(found: &'a Match, key: PassageKey, words: f32) -> Self {
        Self {
            found: Found::ByWord(found),
            key,
            kind: found.kind,
            words,
            with_neighbours: words,
            terms: found.terms,
            meaning: 0.0,
        }
    }

    pub fn by_meaning(near: &'a Near) -> Self {
        Self {
            found: Found::ByMeaning(near),
            key: near.place.key,
            kind: near.place.kind,
            words: 0.0,
            with_neighbours: 0.0,
            terms: TermSet::EMPTY,
            meaning: near.cosine,
        }
    }

    pub fn place(&self, matches: &Matches) -> Position {
        match self.found {
            Found::ByWord(found) => found.place(&matches.columns),
            Found::ByMeaning(near) => near.place,
        }
    }

    pub fn can_be_hit(&self, matches: &Matches) -> bool {
        self.meaning >= HIT.meaning || matches.are_enough(self.terms)
    }

    pub fn kind_weight(&self, query: &Query) -> f32 {
        KIND.of(self.kind, query.literalness)
    }

    /// Its words and its meaning in one number.
    pub fn both(&self, query: &Query) -> f32 {
        self.with_neighbours + CHOICE.meaning.at(query.literalness) * self.meaning
    }

    /// How well it would do as the passage that is shown.
    pub fn fitness(&self, order: WordOrder, query: &Query) -> f32 {
        self.both(query) + query.literalness * order.adjacent + CHOICE.close * order.close
    }

    pub fn merit(&self, query: &Query) -> Merit {
        Merit { both_bits: self.both(query).to_bits(), key: self.key }
    }
}

/// Orders the candidates of a group before their text is read. The greater is the better, and of equals the later.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Merit {
    /// Scores are not negative, so their bits are in the same order as they are.
    both_bits: u32,
    key: PassageKey,
}
