//! The one ranker. It adds normalised scores rather than fusing ranks, which would forget how sure an exact match is.
//! `docs/search.md` gives the reasons for each part, and what it measures.

mod finds;

use std::collections::BinaryHeap;

use hansard_model::{Kind, Seq, Time};
use serde::Serialize;

use self::finds::Finds;
use crate::matching::{MAX_TERMS, Match, Matches, rarity};
use crate::snippet::{Order, has_phrases};
use crate::{Near, PassageKey, Position, Query, passages};

/// Below both of these, a passage is the nearest noise and not an answer.
pub(crate) const LEAST_COVERAGE: f32 = 0.2;
const LEAST_MEANING: f32 = 0.3;
const CONTENDERS: usize = 8;
/// A phrase of common words can be missing from any number of passages that have them all.
const MOST_PHRASE_READS: usize = 20_000;

/// What the ranker asks of the record.
pub trait Corpus {
    type Error;

    /// The text of the event or note, or None if it is gone or not wanted.
    fn text(&mut self, place: &Position) -> Result<Option<&str>, Self::Error>;
    fn session(&mut self, id: u32) -> Result<Option<SessionFacts>, Self::Error>;
    /// The number of sessions, and their mean size in bytes.
    fn size(&self) -> (u64, f32);
    /// A note's importance, from 1 to 5. None if it no longer holds.
    fn importance(&mut self, place: &Position) -> Result<Option<u8>, Self::Error>;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SessionFacts {
    pub prose_bytes: u64,
    pub tool_bytes: u64,
    pub automated: bool,
    pub in_current_project: bool,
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
    pub literalness: f32,
}

impl Evidence {
    fn score(&self) -> f32 {
        let literal = self.literalness;
        0.4 * self.words
            + 0.5 * self.neighbours
            + 0.8 * self.session
            + (1.0 - 0.5 * literal) * (0.8 * self.meaning + 0.7 * self.theme)
            + 0.4 * self.both
            + (0.3 + 0.6 * literal) * self.adjacent
            + 0.5 * self.close
            + 0.7 * self.date
            + self.prior
    }
}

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

/// The index that put a passage forward.
#[derive(Clone, Copy)]
enum Found<'a> {
    ByWord(&'a Match),
    ByMeaning(&'a Near),
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    found: Found<'a>,
    key: PassageKey,
    kind: Kind,
    words: f32,
    terms: u32,
    meaning: f32,
    /// `words` with its neighbours' help.
    context: f32,
}

impl Candidate<'_> {
    fn place(&self, matches: &Matches) -> Position {
        match self.found {
            Found::ByWord(found) => found.place(&matches.columns),
            Found::ByMeaning(found) => found.place,
        }
    }

    fn both(&self, query: &Query) -> f32 {
        self.context + (2.0 - 1.5 * query.literalness) * self.meaning
    }

    /// How well it would do as the passage that is shown.
    fn fitness(&self, order: Order, query: &Query) -> f32 {
        self.both(query) + query.literalness * order.adjacent + 0.3 * order.close
    }

    /// The greater, the better. Scores are not negative, so their bits are in their order.
    fn merit(&self, query: &Query) -> (u32, PassageKey) {
        (self.both(query).to_bits(), self.key)
    }
}

/// A session, a note, or one event when the search is within a session.
#[derive(Default)]
struct Group<'a> {
    candidates: Vec<Candidate<'a>>,
    evidence: Evidence,
}

fn kind_weight(kind: Kind, query: &Query) -> f32 {
    let tool = |described: f32| described + (1.0 - described) * query.literalness;
    match kind {
        Kind::Prompt | Kind::Answer | Kind::Note | Kind::Passage => 1.0,
        Kind::Summary | Kind::Thought => 0.9,
        Kind::ToolCall => tool(0.7),
        Kind::ToolResult => 0.95 * tool(0.55),
    }
}

/// How much of the ranking to work out.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    pub count: usize,
    /// How many hits are read and compared for the top places. The order depends on this, and never on `count`.
    pub first_batch: usize,
    /// A hit for each event, not for each session.
    pub per_event: bool,
    /// Events numbered above this are left out.
    pub as_of: Option<Seq>,
}

#[derive(Default)]
pub struct Ranking {
    pub hits: Vec<Ranked>,
    /// The search for a phrase gave up before it had read every passage that has its words.
    pub gave_up: bool,
}

/// The best sessions and notes, or the best events.
///
/// A hit's final score takes its text, so hits are read and put in order a batch at a time, each batch twice as large as
/// the last. Asking for more only adds batches, and so a longer ranking starts with the shorter one.
pub fn rank<C: Corpus>(
    query: &Query,
    matches: &Matches,
    near: &[Near],
    wanted: Wanted,
    now: Time,
    corpus: &mut C,
) -> Result<Ranking, C::Error> {
    let shares = session_shares(matches, corpus.size().0);
    let finds = Finds::new(query, matches, near, wanted);
    let mut unweighed = finds.rough_order(&shares).into_iter();
    let mut weighed: Vec<Group> = Vec::new();
    let mut ranking = Ranking::default();
    let mut reads = Reads { left: if query.phrases.is_empty() { usize::MAX } else { MOST_PHRASE_READS } };
    let mut batch_size = wanted.first_batch.max(1);
    while ranking.hits.len() < wanted.count && reads.left > 0 {
        let shortlist = if query.phrases.is_empty() { 3 * batch_size } else { usize::MAX };
        let next: Vec<i64> = unweighed.by_ref().take(shortlist - weighed.len()).collect();
        for mut group in finds.groups(&next) {
            weigh(&mut group, query, matches, &shares, now, corpus)?;
            weighed.push(group);
        }
        if weighed.is_empty() {
            break;
        }
        weighed.sort_by(|a, b| b.evidence.score().total_cmp(&a.evidence.score()));
        let mut best_first = weighed.into_iter();
        let mut batch = Vec::new();
        while batch.len() < batch_size
            && let Some(group) = best_first.next()
        {
            // Each read decompresses a block, so only the contenders for the top get several.
            let most = if ranking.hits.len() + batch.len() < CONTENDERS { 3 } else { 1 };
            batch.extend(read(group, most, query, matches, &mut reads, corpus)?);
        }
        weighed = best_first.collect();
        batch.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.place.key.cmp(&a.place.key)));
        let ceiling = ranking.hits.last().map_or(f32::MAX, |last| last.score);
        ranking.hits.extend(batch.into_iter().map(|hit| Ranked { score: hit.score.min(ceiling), ..hit }));
        batch_size *= 2;
    }
    ranking.gave_up = reads.left == 0;
    ranking.hits.truncate(wanted.count);
    Ok(ranking)
}

/// How many more passages may be read.
struct Reads {
    left: usize,
}

/// Each term's share of the query, half by its rarity among sessions and half by that among passages.
fn session_shares(matches: &Matches, sessions: u64) -> Vec<f32> {
    let having = |at: usize| matches.sessions.values().filter(|counts| counts[at] != [0.0; 2]).count() as u64;
    let rarities: Vec<f32> =
        matches.terms.iter().enumerate().map(|(at, term)| term.weight * rarity(having(at).max(1), sessions)).collect();
    let total = rarities.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    rarities.iter().zip(&matches.terms).map(|(rarity, term)| (rarity / total + term.share) / 2.0).collect()
}

/// BM25 of a session as one document, with tool text counting for less. `size` is relative to the mean.
fn session_score(counts: &[[f32; 2]; MAX_TERMS], shares: &[f32], tool_weight: f32, size: f32) -> f32 {
    // Sessions differ in length a thousandfold, and a long one mentions everything once.
    let (k1, b) = (2.5, 0.9);
    let saturated = |[prose, tool]: &[f32; 2]| {
        (prose + tool_weight * tool) / (prose + tool_weight * tool + k1 * (1.0 - b + b * size))
    };
    counts.iter().zip(shares).map(|(counts, share)| share * saturated(counts)).sum()
}

fn session_tool_weight(query: &Query) -> f32 {
    0.1 + 0.3 * query.literalness
}

/// Fills in the evidence that needs no text.
fn weigh<C: Corpus>(
    group: &mut Group,
    query: &Query,
    matches: &Matches,
    shares: &[f32],
    now: Time,
    corpus: &mut C,
) -> Result<(), C::Error> {
    let Group { candidates, evidence } = group;
    candidates.sort_by_key(|candidate| candidate.key);
    // The sort is stable, so of a passage that both indexes found, the one by word comes first.
    candidates.dedup_by(|later, first| (later.key == first.key).then(|| first.meaning = later.meaning).is_some());
    // A word up to two messages away counts for a little over half.
    let (reach, help) = (2_usize, 0.6);
    for at in 0..candidates.len() {
        let own = candidates[at];
        let around = candidates[at.saturating_sub(reach)..].iter().take(2 * reach + 1);
        let beside = around.filter(|other| {
            other.key.seq().abs_diff(own.key.seq()) <= reach as u64 && other.kind.is_tool() == own.kind.is_tool()
        });
        let added = beside.fold(0, |bits, other| bits | other.terms) & !own.terms;
        if added != 0 {
            candidates[at].context += help * kind_weight(own.kind, query) * matches.share_of(added);
        }
    }
    fn most(candidates: &[Candidate], part: impl Fn(&Candidate) -> f32) -> f32 {
        candidates.iter().map(part).fold(0.0, f32::max)
    }
    let mut cosines: Vec<f32> =
        candidates.iter().map(|candidate| candidate.meaning).filter(|cosine| *cosine > 0.0).collect();
    cosines.sort_unstable_by(|a, b| b.total_cmp(a));
    *evidence = Evidence {
        words: most(candidates, |candidate| candidate.words),
        neighbours: most(candidates, |candidate| candidate.context),
        meaning: most(candidates, |candidate| candidate.meaning),
        theme: (0..3).map(|at| cosines.get(at).copied().unwrap_or(0.8 * cosines.last().unwrap_or(&0.0))).sum::<f32>()
            / 3.0,
        both: most(candidates, |candidate| candidate.both(query)),
        date: query
            .period
            .map_or(0.0, |period| most(candidates, |candidate| period.closeness(candidate.place(matches).time))),
        literalness: query.literalness,
        ..Evidence::default()
    };
    let Some(best) = candidates.iter().max_by_key(|candidate| candidate.merit(query)) else { return Ok(()) };
    let (place, terms) = (best.place(matches), best.terms);
    const YEAR_MS: f32 = 365.0 * 24.0 * 3600.0 * 1000.0;
    evidence.prior = 0.002 / (1.0 + (now.0 - place.time.0).max(0) as f32 / YEAR_MS);
    if place.kind == Kind::Note {
        // A note is its own whole, and someone chose to keep it: it gets the score of the best session it could be.
        evidence.session = matches.share_of(terms);
        evidence.theme = evidence.meaning;
        // The least important are what another tool's model observed unasked, and go below what was really said.
        let bonus = corpus.importance(&place)?.map_or(-0.3, |importance| if importance > 1 { 0.25 } else { -0.15 });
        evidence.prior += evidence.score() * bonus;
    } else if let Some(facts) = corpus.session(place.session)? {
        let size = (facts.prose_bytes + facts.tool_bytes) as f32 / corpus.size().1.max(1.0);
        evidence.session = matches
            .sessions
            .get(&place.session)
            .map_or(0.0, |counts| session_score(counts, shares, session_tool_weight(query), size));
        evidence.prior +=
            0.004 * f32::from(facts.in_current_project) - 0.1 * evidence.score() * f32::from(facts.automated);
    }
    Ok(())
}

/// Reads a group's `most` best passages from the record, and picks the one to show.
fn read<C: Corpus>(
    group: Group,
    most: usize,
    query: &Query,
    matches: &Matches,
    reads: &mut Reads,
    corpus: &mut C,
) -> Result<Option<Ranked>, C::Error> {
    let Group { candidates, mut evidence } = group;
    let (mut read, mut spared) = (Vec::<(f32, Candidate, usize, String)>::new(), 0);
    let is_enough = |candidate: &&Candidate| candidate.meaning >= LEAST_MEANING || matches.are_enough(candidate.terms);
    let mut left: BinaryHeap<_> = candidates.iter().map(|candidate| candidate.merit(query)).zip(0_usize..).collect();
    for candidate in std::iter::from_fn(|| left.pop()).map(|(_, at)| &candidates[at]).filter(is_enough) {
        if read.len() + spared == most || reads.left == 0 {
            break;
        }
        // A passage that could add nothing, whatever the order of its words, is not worth its block.
        if let Found::ByWord(_) = candidate.found
            && query.phrases.is_empty()
            && let best = Order::at_best(candidate.terms, query, matches).weighed(kind_weight(candidate.kind, query))
            && best.adjacent <= evidence.adjacent
            && best.close <= evidence.close
            && read.iter().any(|(shown, ..)| *shown >= candidate.fitness(best, query))
        {
            spared += 1;
            continue;
        }
        reads.left -= 1;
        let Some(text) = corpus.text(&candidate.place(matches))? else { continue };
        let passage = passages(text, candidate.kind).nth(candidate.key.part()).map(|range| (range.start, &text[range]));
        let Some((offset, passage)) = passage.filter(|(_, passage)| has_phrases(passage, query)) else { continue };
        let order = Order::of(passage, query, matches).weighed(kind_weight(candidate.kind, query));
        (evidence.adjacent, evidence.close) = (evidence.adjacent.max(order.adjacent), evidence.close.max(order.close));
        read.push((candidate.fitness(order, query), *candidate, offset, passage.to_owned()));
    }
    Ok(read.into_iter().rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate, offset, passage)| {
        evidence.coverage = matches.share_of(candidate.terms);
        evidence.bits = evidence.coverage * matches.weight;
        Ranked { place: candidate.place(matches), offset, passage, score: evidence.score(), evidence }
    }))
}
