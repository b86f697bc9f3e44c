//! Scores passages by BM25 straight from the postings, and sums term frequencies by session on the way. (A session
//! cannot be a document of its own: each turn would then index all of it again.)

mod segment;
mod terms;

use tantivy::fieldnorm::FieldNormReader;

use self::segment::{HalfCounts, Scoring};
use self::terms::weigh_terms;
use crate::Result;
use crate::filter::Filter;
use crate::matches::Matches;
use crate::query::Query;
use crate::schema::{PerClass, TextClass};
use crate::searcher::Searcher;
use crate::tuning::{HIT, LIMIT, PASSAGE_BM25};

/// How hard to look.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    /// Take a word that occurs nowhere for a typo.
    pub forgiving: bool,
    /// Let a rare word make a hit, however many of the other words occur nowhere.
    pub lenient: bool,
    /// Only passages with about half of the query are wanted, and soon.
    pub brief: bool,
}

impl Searcher {
    /// The passages that pass the filter and have a term of the query, with their scores.
    pub fn matches(&self, query: &Query, filter: &Filter, effort: Effort) -> Result<Matches> {
        let totals = PerClass::try_from_fn(|class| self.passages_of(class))?;
        let most_corrections = if effort.forgiving { LIMIT.corrections } else { 0 };
        let mut matches = weigh_terms(self, query, totals, most_corrections)?;
        // What is copied, such as an error or a name, is not found by a part of it.
        if effort.lenient && !query.is_literal() {
            let most_passages = HIT.rare_at_most.max(totals.total() / HIT.rare_one_in);
            matches.rare_terms = matches.terms_that(|term| term.occurs() && term.passages <= most_passages);
        }
        let half_counts = PerClass::try_from_fn(|class| self.half_counts(class, totals[class]))?;
        let leading_terms = count_leading_terms(&matches, filter, effort);
        matches.skipped_common = matches.known_share_from(leading_terms) >= HIT.coverage;

        let scoring = Scoring { filter, half_counts, leading_terms };
        for segment in &self.segments {
            scoring.score_segment(segment, &mut matches)?;
        }
        Ok(matches)
    }

    fn half_counts(&self, class: TextClass, passages: u64) -> Result<HalfCounts> {
        let mean_length = (self.tokens_of(class)? as f32 / passages.max(1) as f32).max(1.0);
        Ok(std::array::from_fn(|id| {
            let length = FieldNormReader::id_to_fieldnorm(id as u8) as f32;
            PASSAGE_BM25.half_count(length, mean_length)
        }))
    }
}

/// How many of the terms, from the first, bring passages in. The others only add to the scores of those passages.
fn count_leading_terms(matches: &Matches, filter: &Filter, effort: Effort) -> usize {
    let most_passages = if effort.brief { LIMIT.brief_passages } else { LIMIT.passages };
    let least_coverage = if effort.brief { LIMIT.brief_coverage } else { HIT.coverage };
    let mut passages = 0;
    for (number, term) in matches.terms.iter().enumerate() {
        let fits = passages + term.passages / 2 < most_passages;
        // A filter may have turned away all that the rare terms found, so under one a term is left out only if it and
        // the commoner ones together could not make a hit.
        let is_needed = filter.is_narrow() && matches.known_share_from(number) >= least_coverage;
        if !fits && !is_needed {
            return number.max(1);
        }
        passages += term.passages;
    }
    matches.terms.len()
}
