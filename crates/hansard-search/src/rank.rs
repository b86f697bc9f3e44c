//! The one ranker. It adds normalised scores rather than fusing ranks, which would forget how sure an exact match is.
//! `docs/search.md` gives the reasons for each part, and what it measures.
//!
//! It works in three steps, each dearer than the last and so done for fewer groups. `grouping` joins the passages of
//! both indexes into groups and orders those roughly, `weighing` works out the evidence that needs no text, and
//! `reading` reads a group's best passages from the record and makes a hit of it.

mod candidate;
mod corpus;
mod grouping;
mod reading;
mod session_score;
#[cfg(test)]
mod tests;
mod weighing;

use hansard_model::Time;

use self::candidate::Group;
pub use self::corpus::{Corpus, SessionFacts};
pub use self::grouping::Wanted;
use self::grouping::{GroupId, Grouping};
use self::reading::Reader;
use self::session_score::SessionScorer;
use self::weighing::Weigher;
use crate::evidence::Ranked;
use crate::matches::Matches;
use crate::query::Query;
use crate::tuning::LIMIT;
use crate::vectors::Near;

#[derive(Default)]
pub struct Ranking {
    pub hits: Vec<Ranked>,
    /// The search for a phrase gave up before it had read every passage that has its words.
    pub gave_up: bool,
}

/// The best sessions and notes, or the best events.
///
/// A hit's final score takes its text, so hits are read and put in order a batch at a time, each batch twice as large
/// as the last. Asking for more only adds batches, and so a longer ranking starts with the shorter one.
pub fn rank<C: Corpus>(
    query: &Query,
    matches: &Matches,
    near: &[Near],
    wanted: Wanted,
    now: Time,
    corpus: &mut C,
) -> Result<Ranking, C::Error> {
    let (session_count, _) = corpus.size();
    let sessions = SessionScorer::new(query, matches, session_count);
    let grouping = Grouping::new(query, matches, near, wanted);
    let weigher = Weigher { query, matches, sessions: &sessions, now };
    let mut reader = Reader::new(query, matches);

    let mut unweighed = grouping.rough_order(&sessions).into_iter();
    let mut weighed: Vec<Group> = Vec::new();
    let mut hits = Vec::new();
    let mut batch_size = wanted.first_batch.max(1);
    while hits.len() < wanted.count && !reader.has_given_up() {
        // Any number of groups may turn out to lack a phrase, so for one there is no shortlist.
        let shortlist = if query.phrases.is_empty() { LIMIT.shortlist_per_hit * batch_size } else { usize::MAX };
        let next: Vec<GroupId> = unweighed.by_ref().take(shortlist - weighed.len()).collect();
        for mut group in grouping.groups(&next) {
            weigher.weigh(&mut group, corpus)?;
            weighed.push(group);
        }
        if weighed.is_empty() {
            break;
        }
        weighed.sort_by(|a, b| b.evidence.score().total_cmp(&a.evidence.score()));
        let mut best_first = weighed.into_iter();
        let batch = reader.read_batch(&mut best_first, batch_size, hits.len(), corpus)?;
        weighed = best_first.collect();
        append_batch(&mut hits, batch);
        batch_size *= 2;
    }
    hits.truncate(wanted.count);
    Ok(Ranking { hits, gave_up: reader.has_given_up() })
}

/// Adds a batch, best first. Its scores are capped at the last of the earlier batches, so that scores never rise.
fn append_batch(hits: &mut Vec<Ranked>, mut batch: Vec<Ranked>) {
    batch.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.place.key.cmp(&a.place.key)));
    let ceiling = hits.last().map_or(f32::MAX, |last| last.score);
    for hit in &mut batch {
        hit.score = hit.score.min(ceiling);
    }
    hits.extend(batch);
}
