//! Walks the postings of one segment. This is the innermost loop of a search by word.

use foldhash::HashMap;
use hansard_model::SessionId;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, SegmentReader, Term};

use crate::Result;
use crate::filter::Filter;
use crate::matches::{Match, Matches, SessionCounts, TermSet};
use crate::passage::PackedSession;
use crate::schema::{Columns, Owners, PerClass, TextClass};
use crate::tuning::PASSAGE_BM25;

/// BM25's half count for each of the 256 lengths to which Tantivy rounds a passage's.
pub type HalfCounts = [f32; 256];

/// What is the same for every segment of one search.
pub struct Scoring<'a> {
    pub filter: &'a Filter,
    pub half_counts: PerClass<HalfCounts>,
    /// This many terms bring passages in. The others only add to the scores of those.
    pub leading_terms: usize,
}

impl Scoring<'_> {
    pub fn score_segment(&self, segment: &SegmentReader, matches: &mut Matches) -> Result<()> {
        let owners = Owners::of(segment)?;
        let segment_number = matches.columns.len() as u32;
        matches.columns.push(Columns::of(segment)?);
        let scan = SegmentScan { scoring: self, segment, segment_number, owners };
        let mut slots = vec![Slot::UNSEEN.0; segment.max_doc() as usize];
        for term_number in 0..matches.terms.len() {
            for class in TextClass::ALL {
                scan.score_term(term_number, class, &mut slots, matches)?;
            }
        }
        Ok(())
    }
}

/// What has become of a document: it is unseen, refused, or has a place in [`Matches::passages`].
///
/// There is one for every document of a segment. They are kept as plain numbers with zero for unseen, because the
/// system hands out zeroed memory without touching it, and an enum would be twice the size.
#[derive(Clone, Copy, PartialEq)]
struct Slot(u32);

impl Slot {
    const UNSEEN: Self = Self(0);
    const REFUSED: Self = Self(u32::MAX);

    fn matched(index: usize) -> Self {
        Self(index as u32 + 1)
    }

    fn match_index(self) -> Option<usize> {
        if self == Self::UNSEEN || self == Self::REFUSED { None } else { Some(self.0 as usize - 1) }
    }
}

struct SegmentScan<'a> {
    scoring: &'a Scoring<'a>,
    segment: &'a SegmentReader,
    segment_number: u32,
    owners: Owners,
}

impl SegmentScan<'_> {
    /// Adds one term in one class of text to the scores of the passages and to the counts of the sessions.
    fn score_term(&self, term_number: usize, class: TextClass, slots: &mut [u32], matches: &mut Matches) -> Result<()> {
        let Matches { terms, passages, sessions, columns, .. } = matches;
        let term = &terms[term_number];
        let index = self.segment.inverted_index(class.field())?;
        let indexed_term = Term::from_field_text(class.field(), &term.term);
        let Some(mut postings) = index.read_block_postings(&indexed_term, IndexRecordOption::WithFreqs)? else {
            return Ok(());
        };
        let lengths = self.segment.get_fieldnorms_reader(class.field())?;
        let half_counts = &self.scoring.half_counts[class];
        let is_leading = term_number < self.scoring.leading_terms;
        let full_score = term.share * (1.0 + PASSAGE_BM25.k1);
        let mut tally = SessionTally { sessions, term_number, class, session: PackedSession::NONE, count: 0.0 };

        while !postings.docs().is_empty() {
            for (&doc, &count) in postings.docs().iter().zip(postings.freqs()) {
                let Some(slot) = slots.get_mut(doc as usize) else { continue };
                if Slot(*slot) == Slot::UNSEEN && is_leading {
                    *slot = self.admit(doc, columns, passages).0;
                }
                let Some(match_index) = Slot(*slot).match_index() else { continue };
                let found = &mut passages[match_index];
                let count = count as f32;
                let half_count = half_counts[usize::from(lengths.fieldnorm_id(doc))];
                found.score += full_score * count / (count + half_count);
                found.terms |= TermSet::only(term_number);
                tally.add(found.session, count);
            }
            postings.advance();
        }
        tally.flush();
        Ok(())
    }

    /// Adds a document to the passages, unless it is deleted or the filter refuses it.
    #[inline]
    fn admit(&self, doc: DocId, columns: &[Columns], passages: &mut Vec<Match>) -> Slot {
        let Some((session, kind)) = self.owners.session_and_kind(doc) else { return Slot::REFUSED };
        if self.segment.is_deleted(doc) {
            return Slot::REFUSED;
        }
        let found = Match { session, kind, segment: self.segment_number, doc, score: 0.0, terms: TermSet::EMPTY };
        let filter = self.scoring.filter;
        let is_allowed = if filter.needs_place() {
            filter.allows(&found.place(columns))
        } else {
            filter.allows_owner(session.id(), kind)
        };
        if !is_allowed {
            return Slot::REFUSED;
        }
        passages.push(found);
        Slot::matched(passages.len() - 1)
    }
}

/// Sums one term's counts by session. A session's passages are mostly adjacent, so it is looked up once for each run.
struct SessionTally<'a> {
    sessions: &'a mut HashMap<SessionId, SessionCounts>,
    term_number: usize,
    class: TextClass,
    /// The session of the current run, and its count so far.
    session: PackedSession,
    count: f32,
}

impl SessionTally<'_> {
    #[inline]
    fn add(&mut self, session: PackedSession, count: f32) {
        if session != self.session {
            self.flush();
            self.session = session;
        }
        self.count += count;
    }

    fn flush(&mut self) {
        if let Some(session) = self.session.id() {
            self.sessions.entry(session).or_default()[self.term_number][self.class] += self.count;
        }
        self.count = 0.0;
    }
}
