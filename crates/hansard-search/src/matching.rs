//! Scores passages by BM25 straight from the postings, and sums term frequencies by session on the way. (A session
//! cannot be a document of its own: each turn would then index all of it again.)

use std::sync::Arc;

use foldhash::HashMap;
use hansard_model::{Kind, Time};
use tantivy::columnar::ColumnValues;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{SegmentReader, Term};

use crate::index::{CLASS, PROSE, TOOL};
use crate::query::QueryTerm;
use crate::rank::LEAST_COVERAGE;
use crate::words::stem;
use crate::{Filter, PassageKey, Position, Query, Result, Searcher};

/// Of a longer query, the rarest terms are used.
pub(crate) const MAX_TERMS: usize = 32;
/// Once this many passages match, commoner terms only add to those. It bounds a search on a large store.
const ENOUGH_PASSAGES: u64 = 40_000;
/// A term is rare if no more than one passage in this many has it, or in a small store no more than a few.
const RARE_ONE_IN: u64 = 500;
const RARE_AT_MOST: u64 = 3;

/// BM25's constants. Passages are of similar length, so length counts for less than is usual.
const K1: f32 = 0.9;
const B: f32 = 0.4;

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

/// A segment's keys and times.
type Columns = [Arc<dyn ColumnValues<u64>>; 2];

pub(crate) struct Match {
    pub session: u32,
    pub kind: Kind,
    segment: u32,
    doc: u32,
    /// BM25, as a share of the query's total weight.
    pub score: f32,
    /// One bit for each of the query's terms that it has.
    pub terms: u32,
}

impl Match {
    /// Reading a column costs more than scoring, so this is left until a passage is a candidate.
    pub fn key(&self, columns: &[Columns]) -> PassageKey {
        PassageKey(columns[self.segment as usize][0].get_val(self.doc))
    }

    pub fn place(&self, columns: &[Columns]) -> Position {
        let time = Time(columns[self.segment as usize][1].get_val(self.doc) as i64);
        Position { key: self.key(columns), session: self.session, kind: self.kind, time }
    }
}

pub(crate) struct WeighedTerm {
    pub term: String,
    pub weight: f32,
    /// `weight` times the term's rarity, as a share of the sum over the query.
    pub share: f32,
    pub required: bool,
    passages: u64,
}

/// Every passage that has a term of the query.
#[derive(Default)]
pub struct Matches {
    pub(crate) terms: Vec<WeighedTerm>,
    /// The sum of the terms' weighted rarities.
    pub(crate) weight: f32,
    pub(crate) passages: Vec<Match>,
    pub(crate) columns: Vec<Columns>,
    /// For each session, how often it has each term in prose and in tool text.
    pub(crate) sessions: HashMap<u32, [[f32; 2]; MAX_TERMS]>,
    /// Words that occur nowhere, each with the word that was searched for instead.
    pub corrections: Vec<(String, String)>,
    /// One bit for each term that is rare enough to make a hit among words that occur nowhere.
    telling: u32,
    /// Passages that have only the commonest terms were not looked at, though some could have been hits.
    pub skipped_common: bool,
    /// The query has more terms than are used.
    pub dropped_terms: bool,
}

impl Matches {
    /// Whether none of the query's words occurs anywhere.
    pub fn knows_no_word(&self) -> bool {
        self.terms.iter().all(|term| term.passages == 0)
    }

    pub fn is_empty(&self) -> bool {
        self.passages.is_empty()
    }

    /// The share of the query's weight that lies in words which occur somewhere.
    pub fn known_share(&self) -> f32 {
        self.terms.iter().filter(|term| term.passages > 0).map(|term| term.share).sum()
    }

    /// Whether a passage with these terms has enough of the query to be a hit.
    pub(crate) fn are_enough(&self, terms: u32) -> bool {
        let share = self.share_of(terms);
        share >= LEAST_COVERAGE || (terms & self.telling != 0 && share >= self.known_share() / 2.0)
    }
}

pub(crate) fn rarity(having: u64, total: u64) -> f32 {
    (1.0 + (total.saturating_sub(having) as f32 + 0.5) / (having as f32 + 0.5)).ln()
}

impl Searcher {
    fn count(&self, term: &Term) -> Result<u64> {
        self.segments.iter().map(|segment| Ok(u64::from(segment.inverted_index(term.field())?.doc_freq(term)?))).sum()
    }

    fn count_in(&self, field: Field, term: &str) -> Result<u64> {
        self.count(&Term::from_field_text(field, term))
    }

    /// The word in prose that is one slip of the fingers from `typed`. The index has only stems, so a long stem goes
    /// before a common one: `coverge` is `coverage`, and not `covere`, whose stem is `cover`.
    fn correction(&self, typed: &str) -> Result<Option<String>> {
        let mut best = (0.0, None);
        for at in 1..=typed.len() {
            let (left, right) = typed.split_at(at);
            let rest = right.get(1..).unwrap_or_default();
            let swapped = rest.get(..1).map(|second| format!("{left}{second}{}{}", &right[..1], &rest[1..]));
            let letters =
                ('a'..='z').flat_map(|letter| [format!("{left}{letter}{right}"), format!("{left}{letter}{rest}")]);
            for candidate in letters.chain(swapped).chain([format!("{left}{rest}")]) {
                let term = stem(&candidate);
                let count = self.count_in(PROSE, &term)?;
                let likelihood = 2.0 * term.len() as f32 + (count as f32).ln();
                if likelihood > best.0 {
                    best = (likelihood, Some(candidate));
                }
            }
        }
        Ok(best.1)
    }

    fn weigh(&self, query: &Query, totals: [u64; 2], forgiving: bool, matches: &mut Matches) -> Result<()> {
        const MAX_CORRECTIONS: usize = 3;
        let mut tries = 0..if forgiving { MAX_CORRECTIONS } else { 0 };
        for QueryTerm { mut term, typed, weight, required } in query.terms.iter().cloned() {
            let counts =
                |term: &str| -> Result<[u64; 2]> { Ok([self.count_in(PROSE, term)?, self.count_in(TOOL, term)?]) };
            let mut having = counts(&term)?;
            if let Some(typed) = typed.filter(|_| having == [0, 0] && tries.next().is_some())
                && let Some(corrected) = self.correction(&typed)?
            {
                term = stem(&corrected);
                having = counts(&term)?;
                matches.corrections.push((typed, corrected));
            }
            let passages = having[0] + having[1];
            let (in_prose, overall) = (rarity(having[0], totals[0]), rarity(passages, totals[0] + totals[1]));
            // A word can be common in code and still tell conversations apart.
            let blend = 0.5 * (1.0 - query.literalness);
            let share = weight * (blend * in_prose.min(overall + 2.0) + (1.0 - blend) * overall);
            matches.terms.push(WeighedTerm { term, weight, share, required, passages });
        }
        matches.terms.sort_by_key(|term| (!term.required, term.passages == 0, term.passages));
        matches.dropped_terms = matches.terms.get(MAX_TERMS).is_some_and(|term| term.passages > 0);
        matches.terms.truncate(MAX_TERMS);
        let total: f32 = matches.terms.iter().map(|term| term.share).sum();
        matches.weight = total;
        matches.terms.iter_mut().for_each(|term| term.share /= total.max(f32::MIN_POSITIVE));
        Ok(())
    }

    pub fn matches(&self, query: &Query, filter: &Filter, effort: Effort) -> Result<Matches> {
        let totals = [self.count(&Term::from_field_u64(CLASS, 0))?, self.count(&Term::from_field_u64(CLASS, 1))?];
        let mut matches = Matches::default();
        self.weigh(query, totals, effort.forgiving, &mut matches)?;
        // What is copied, such as an error or a name, is not found by a part of it.
        if effort.lenient && !query.is_literal() {
            let rare = 1..=RARE_AT_MOST.max((totals[0] + totals[1]) / RARE_ONE_IN);
            for (at, term) in matches.terms.iter().enumerate() {
                matches.telling |= u32::from(rare.contains(&term.passages)) << at;
            }
        }
        let mut norms = [[0.0; 256]; 2];
        for ((field, total), norms) in [PROSE, TOOL].into_iter().zip(totals).zip(&mut norms) {
            let tokens: u64 = self
                .segments
                .iter()
                .map(|segment| Ok(segment.inverted_index(field)?.total_num_tokens()))
                .sum::<Result<_>>()?;
            let average = (tokens as f32 / total.max(1) as f32).max(1.0);
            *norms = std::array::from_fn(|id| {
                K1 * (1.0 - B + B * FieldNormReader::id_to_fieldnorm(id as u8) as f32 / average)
            });
        }
        // A filter may have turned away all that the rare terms found, so under one a term is left out only if it and
        // the commoner ones together could not make a hit.
        let is_filtered = filter.sessions.is_some() || filter.needs_place() || filter.kinds.len() == 1;
        let (enough, least_share) =
            if effort.brief { (ENOUGH_PASSAGES / 20, 0.45) } else { (ENOUGH_PASSAGES, LEAST_COVERAGE) };
        let opens = |at: &usize| {
            let (rarer, rest) = matches.terms.split_at(*at);
            let share: f32 = rest.iter().filter(|term| term.passages > 0).map(|term| term.share).sum();
            rarer.iter().map(|term| term.passages).sum::<u64>() + rest[0].passages / 2 < enough
                || (is_filtered && share >= least_share)
        };
        let opening = (0..matches.terms.len()).take_while(opens).count().max(1);
        let unopened = matches.terms.iter().skip(opening).filter(|term| term.passages > 0);
        matches.skipped_common = unopened.map(|term| term.share).sum::<f32>() >= LEAST_COVERAGE;
        for segment in &self.segments {
            score_segment(segment, filter, &norms, opening, &mut matches)?;
        }
        Ok(matches)
    }
}

/// The first `opening` terms bring passages in; the others only add to them.
fn score_segment(
    segment: &SegmentReader,
    filter: &Filter,
    norms: &[[f32; 256]; 2],
    opening: usize,
    matches: &mut Matches,
) -> Result<()> {
    const UNSEEN: u32 = 0;
    const REFUSED: u32 = u32::MAX;
    // Every document has one value in each column, so its number is the value's.
    let column = |name: &str| segment.fast_fields().u64(name).map(|column| column.values);
    let (owners, at) = (column("owner")?, matches.columns.len() as u32);
    matches.columns.push([column("key")?, column("time")?]);
    let mut slots = vec![UNSEEN; segment.max_doc() as usize];
    let Matches { terms, passages, sessions, columns, .. } = matches;
    for (number, term) in terms.iter().enumerate() {
        for (class, field) in [PROSE, TOOL].into_iter().enumerate() {
            let postings = segment
                .inverted_index(field)?
                .read_block_postings(&Term::from_field_text(field, &term.term), IndexRecordOption::WithFreqs)?;
            let Some(mut postings) = postings else { continue };
            let lengths = segment.get_fieldnorms_reader(field)?;
            // A session's passages are mostly adjacent, so its frequency is added once per stretch.
            let mut stretch = (0, 0.0);
            let mut flush = |(session, count): (u32, f32)| {
                sessions.entry(session).or_insert([[0.0; 2]; MAX_TERMS])[number][class] += count
            };
            while !postings.docs().is_empty() {
                for (&doc, &count) in postings.docs().iter().zip(postings.freqs()) {
                    let Some(slot) = slots.get_mut(doc as usize) else { continue };
                    if *slot == UNSEEN && number < opening {
                        let owner = owners.get_val(doc);
                        let found = Kind::from_repr(owner as u8).map(|kind| Match {
                            session: (owner >> 8) as u32,
                            kind,
                            segment: at,
                            doc,
                            score: 0.0,
                            terms: 0,
                        });
                        let is_wanted = |found: &Match| match filter.needs_place() {
                            true => filter.allows(&found.place(columns)),
                            false => filter.allows_owner(found.session, found.kind),
                        };
                        *slot = found.filter(|found| !segment.is_deleted(doc) && is_wanted(found)).map_or(
                            REFUSED,
                            |found| {
                                passages.push(found);
                                passages.len() as u32
                            },
                        );
                    }
                    if *slot != UNSEEN && *slot != REFUSED {
                        let (found, count) = (&mut passages[*slot as usize - 1], count as f32);
                        found.score += term.share * (1.0 + K1) * count
                            / (count + norms[class][usize::from(lengths.fieldnorm_id(doc))]);
                        found.terms |= 1 << number;
                        if stretch.0 != found.session {
                            flush(std::mem::replace(&mut stretch, (found.session, 0.0)));
                        }
                        stretch.1 += count;
                    }
                }
                postings.advance();
            }
            flush(stretch);
        }
    }
    sessions.remove(&0);
    Ok(())
}
