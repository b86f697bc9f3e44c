//! Works out the part of a group's evidence that needs no text.

use hansard_model::{Kind, SessionId, Time};

use super::candidate::{Candidate, Group};
use super::corpus::{Corpus, SessionFacts};
use super::session_score::SessionScorer;
use crate::evidence::Evidence;
use crate::matches::{Matches, TermSet};
use crate::query::Query;
use crate::tuning::{CONTEXT, PRIOR};

const YEAR_MS: f32 = 365.0 * 24.0 * 3600.0 * 1000.0;

pub struct Weigher<'a> {
    pub query: &'a Query,
    pub matches: &'a Matches,
    pub sessions: &'a SessionScorer<'a>,
    pub now: Time,
}

impl Weigher<'_> {
    pub fn weigh<C: Corpus>(&self, group: &mut Group, corpus: &mut C) -> Result<(), C::Error> {
        let Group { candidates, evidence } = group;
        merge_duplicates(candidates);
        self.add_neighbours(candidates);
        *evidence = self.passage_evidence(candidates);

        let Some(best) = candidates.iter().max_by_key(|candidate| candidate.merit(self.query)) else { return Ok(()) };
        let place = best.place(self.matches);
        let age_in_years = (self.now.0 - place.time.0).max(0) as f32 / YEAR_MS;
        evidence.prior = PRIOR.recency / (1.0 + age_in_years);
        if place.kind == Kind::Note {
            self.weigh_note(evidence, best.terms, corpus.importance(&place)?);
        } else if let Some(session) = place.session
            && let Some(facts) = corpus.session(session)?
        {
            let (_, mean_bytes) = corpus.size();
            self.weigh_session(evidence, session, facts, mean_bytes);
        }
        Ok(())
    }

    /// Credits each passage with the terms that it lacks and its neighbours have. Candidates must be in key order.
    fn add_neighbours(&self, candidates: &mut [Candidate]) {
        for at in 0..candidates.len() {
            let own = candidates[at];
            let mut nearby = TermSet::EMPTY;
            for other in candidates[at.saturating_sub(CONTEXT.reach)..].iter().take(2 * CONTEXT.reach + 1) {
                if are_neighbours(&own, other) {
                    nearby |= other.terms;
                }
            }
            let added = nearby.without(own.terms);
            if !added.is_empty() {
                let weight = CONTEXT.neighbour * own.kind_weight(self.query);
                candidates[at].with_neighbours += weight * self.matches.share_of(added);
            }
        }
    }

    /// The evidence that the passages give by themselves.
    fn passage_evidence(&self, candidates: &[Candidate]) -> Evidence {
        let date = match self.query.period {
            Some(period) => greatest(candidates, |candidate| period.closeness(candidate.place(self.matches).time)),
            None => 0.0,
        };
        Evidence {
            words: greatest(candidates, |candidate| candidate.words),
            neighbours: greatest(candidates, |candidate| candidate.with_neighbours),
            meaning: greatest(candidates, |candidate| candidate.meaning),
            theme: theme(candidates),
            both: greatest(candidates, |candidate| candidate.both(self.query)),
            date,
            literalness: self.query.literalness,
            ..Evidence::default()
        }
    }

    /// A note is its own whole, so it gets the score of the best session that it could be.
    fn weigh_note(&self, evidence: &mut Evidence, terms: TermSet, importance: Option<u8>) {
        evidence.session = self.matches.share_of(terms);
        evidence.theme = evidence.meaning;
        let gain = match importance {
            None => PRIOR.lapsed_note,
            Some(importance) if importance <= PRIOR.minor_importance => PRIOR.minor_note,
            Some(_) => PRIOR.note,
        };
        evidence.prior += evidence.score() * gain;
    }

    fn weigh_session(&self, evidence: &mut Evidence, session: SessionId, facts: SessionFacts, mean_bytes: f32) {
        let relative_size = (facts.prose_bytes + facts.tool_bytes) as f32 / mean_bytes.max(1.0);
        evidence.session = self.sessions.score(session, relative_size).unwrap_or(0.0);
        let gain = if facts.in_current_project { PRIOR.current_project } else { 0.0 };
        let loss = if facts.automated { PRIOR.automated_loss * evidence.score() } else { 0.0 };
        evidence.prior += gain - loss;
    }
}

/// Puts the candidates in key order, and makes one of each passage that both indexes found.
fn merge_duplicates(candidates: &mut Vec<Candidate>) {
    // The sort is stable, so the candidate by word comes first, and is the one that stays.
    candidates.sort_by_key(|candidate| candidate.key);
    candidates.dedup_by(|later, first| {
        let is_duplicate = later.key == first.key;
        if is_duplicate {
            first.meaning = later.meaning;
        }
        is_duplicate
    });
}

fn are_neighbours(one: &Candidate, other: &Candidate) -> bool {
    one.key.seq().abs_diff(other.key.seq()) <= CONTEXT.reach as u64 && one.kind.is_tool() == other.kind.is_tool()
}

fn greatest(candidates: &[Candidate], part: impl Fn(&Candidate) -> f32) -> f32 {
    candidates.iter().map(part).fold(0.0, f32::max)
}

/// The mean of the best few cosines.
fn theme(candidates: &[Candidate]) -> f32 {
    let mut cosines: Vec<f32> =
        candidates.iter().map(|candidate| candidate.meaning).filter(|cosine| *cosine > 0.0).collect();
    cosines.sort_unstable_by(|a, b| b.total_cmp(a));
    let stand_in = CONTEXT.missing_cosine * cosines.last().unwrap_or(&0.0);
    let sum: f32 = (0..CONTEXT.theme_passages).map(|at| cosines.get(at).copied().unwrap_or(stand_in)).sum();
    sum / CONTEXT.theme_passages as f32
}
