//! What the word index finds for a query: the query's terms with their weights, and the passages that have them.

use std::ops::{BitOr, BitOrAssign};

use foldhash::HashMap;
use hansard_model::{Kind, SessionId};

use crate::passage::{PackedSession, PassageKey, Position};
use crate::schema::{Columns, PerClass};
use crate::tuning::HIT;

/// As many terms as a [`TermSet`] can hold. Of a longer query, the rarest are used.
pub(crate) const MAX_TERMS: usize = u32::BITS as usize;

/// Some of the query's terms, as one bit for each place in [`Matches::terms`].
#[derive(Clone, Copy, Default)]
pub(crate) struct TermSet(u32);

impl TermSet {
    pub const EMPTY: Self = Self(0);

    pub fn only(number: usize) -> Self {
        Self(1 << number)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn contains_all(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn contains_any(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The terms' numbers, from the lowest.
    fn numbers(self) -> impl Iterator<Item = usize> {
        let mut bits = self.0;
        std::iter::from_fn(move || {
            if bits == 0 {
                return None;
            }
            let lowest = bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(lowest)
        })
    }
}

impl BitOr for TermSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for TermSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// A passage that has a term of the query.
pub(crate) struct Match {
    pub session: PackedSession,
    pub kind: Kind,
    /// Its segment's place in [`Matches::columns`].
    pub segment: u32,
    /// Its number within that segment.
    pub doc: u32,
    /// BM25, as a share of the query's total weight.
    pub score: f32,
    pub terms: TermSet,
}

impl Match {
    /// Reading a column costs more than scoring, so this is left until a passage is a candidate.
    pub fn key(&self, columns: &[Columns]) -> PassageKey {
        columns[self.segment as usize].key(self.doc)
    }

    pub fn place(&self, columns: &[Columns]) -> Position {
        let time = columns[self.segment as usize].time(self.doc);
        Position { key: self.key(columns), session: self.session.id(), kind: self.kind, time }
    }
}

/// A term of the query, with what the index says of it.
pub(crate) struct WeighedTerm {
    pub term: String,
    pub weight: f32,
    /// `weight` times the term's rarity, as a share of the sum over the query.
    pub share: f32,
    /// Part of a phrase.
    pub required: bool,
    /// How many passages have it.
    pub passages: u64,
}

impl WeighedTerm {
    pub fn occurs(&self) -> bool {
        self.passages > 0
    }
}

/// How often a session has each term, in prose and in tool text.
pub(crate) type SessionCounts = [PerClass<f32>; MAX_TERMS];

/// Every passage that has a term of the query.
#[derive(Default)]
pub struct Matches {
    /// Those of phrases first, then from the rarest to the commonest, and last those that occur nowhere.
    pub(crate) terms: Vec<WeighedTerm>,
    /// The sum of the terms' weighted rarities.
    pub(crate) weight: f32,
    pub(crate) passages: Vec<Match>,
    /// One for each segment that was searched.
    pub(crate) columns: Vec<Columns>,
    pub(crate) sessions: HashMap<SessionId, SessionCounts>,
    /// Words that occur nowhere, each with the word that was searched for instead.
    pub corrections: Vec<(String, String)>,
    /// The terms that are rare enough to make a hit among words that occur nowhere.
    pub(crate) rare_terms: TermSet,
    /// Passages that have only the commonest terms were not looked at, though some could have been hits.
    pub skipped_common: bool,
    /// The query has more terms than are used.
    pub dropped_terms: bool,
}

impl Matches {
    /// Whether none of the query's words occurs anywhere.
    pub fn knows_no_word(&self) -> bool {
        !self.terms.iter().any(WeighedTerm::occurs)
    }

    pub fn is_empty(&self) -> bool {
        self.passages.is_empty()
    }

    /// The share of the query's weight that lies in words which occur somewhere.
    pub fn known_share(&self) -> f32 {
        self.known_share_from(0)
    }

    /// The same, of the terms from the one numbered `first` on.
    pub(crate) fn known_share_from(&self, first: usize) -> f32 {
        self.terms.iter().skip(first).filter(|term| term.occurs()).map(|term| term.share).sum()
    }

    /// The share of the query's weight that these terms make up.
    pub(crate) fn share_of(&self, terms: TermSet) -> f32 {
        terms.numbers().map(|number| self.terms[number].share).sum()
    }

    /// Whether a passage with these terms has enough of the query to be a hit.
    pub(crate) fn are_enough(&self, terms: TermSet) -> bool {
        let share = self.share_of(terms);
        share >= HIT.coverage
            || (terms.contains_any(self.rare_terms) && share >= self.known_share() * HIT.known_coverage)
    }

    /// The set of this one term, which is empty if the term is not searched for.
    pub(crate) fn set_of(&self, term: &str) -> TermSet {
        self.terms.iter().position(|own| own.term == term).map_or(TermSet::EMPTY, TermSet::only)
    }

    pub(crate) fn terms_that(&self, is_wanted: impl Fn(&WeighedTerm) -> bool) -> TermSet {
        let mut set = TermSet::EMPTY;
        for (number, term) in self.terms.iter().enumerate() {
            if is_wanted(term) {
                set |= TermSet::only(number);
            }
        }
        set
    }
}

/// BM25's inverse document frequency, of a term that `having` texts of `total` have.
pub(crate) fn rarity(having: u64, total: u64) -> f32 {
    (1.0 + (total.saturating_sub(having) as f32 + 0.5) / (having as f32 + 0.5)).ln()
}
