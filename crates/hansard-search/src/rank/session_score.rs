//! BM25 of a whole session as one document, from the counts that were summed while its passages were matched.

use hansard_model::SessionId;

use crate::matches::{Matches, rarity};
use crate::query::Query;
use crate::tuning::{KIND, SESSION_BM25};

pub struct SessionScorer<'a> {
    matches: &'a Matches,
    /// Each term's share of the query, half by its rarity among sessions and half by that among passages.
    shares: Vec<f32>,
    tool_weight: f32,
}

impl<'a> SessionScorer<'a> {
    pub fn new(query: &Query, matches: &'a Matches, session_count: u64) -> Self {
        let mut rarities = Vec::with_capacity(matches.terms.len());
        for (number, term) in matches.terms.iter().enumerate() {
            let having = matches.sessions.values().filter(|counts| counts[number].total() != 0.0).count() as u64;
            rarities.push(term.weight * rarity(having.max(1), session_count));
        }
        let total = rarities.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        let shares = rarities.iter().zip(&matches.terms).map(|(rarity, term)| (rarity / total + term.share) / 2.0);
        Self { matches, shares: shares.collect(), tool_weight: KIND.tool_in_session.at(query.literalness) }
    }

    /// None if the session has none of the terms. `relative_size` is 1 for a session of the mean size.
    pub fn score(&self, session: SessionId, relative_size: f32) -> Option<f32> {
        let counts = self.matches.sessions.get(&session)?;
        let half_count = SESSION_BM25.half_count(relative_size, 1.0);
        let term_scores = counts.iter().zip(&self.shares).map(|(counts, share)| {
            let count = counts.prose + self.tool_weight * counts.tool;
            share * (count / (count + half_count))
        });
        Some(term_scores.sum())
    }
}
