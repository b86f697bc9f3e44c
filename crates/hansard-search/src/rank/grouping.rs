//! Joins what the two indexes have put forward into groups, each of which can give one hit.

use std::cmp::Reverse;

use foldhash::HashMap;
use hansard_model::{Kind, Seq, SessionId};

use super::candidate::{Candidate, Group};
use super::session_score::SessionScorer;
use crate::matches::{Match, Matches, TermSet};
use crate::passage::PassageKey;
use crate::query::Query;
use crate::tuning::{CHOICE, HIT, KIND};
use crate::vectors::Near;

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

/// Names a group. Of groups that look equally good the greater goes first: sessions from the newest, and then events
/// and notes from the oldest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GroupId {
    /// A note, or an event that is a hit of its own.
    Single(Reverse<Seq>),
    Session(SessionId),
}

/// The best that a group's passages offer before anything is read from the record.
#[derive(Default)]
struct Prospect {
    words: f32,
    meaning: f32,
    can_be_hit: bool,
}

/// What the two indexes have put forward, by group.
pub struct Grouping<'a> {
    matches: &'a Matches,
    near: &'a [Near],
    wanted: Wanted,
    /// The terms that a passage must have.
    required: TermSet,
    /// Indexed by the kind's number, so that no weight is worked out for each passage.
    kind_weights: Vec<f32>,
}

impl<'a> Grouping<'a> {
    pub fn new(query: &Query, matches: &'a Matches, near: &'a [Near], wanted: Wanted) -> Self {
        let required = if query.phrases.is_empty() { TermSet::EMPTY } else { matches.terms_that(|term| term.required) };
        // A phrase is wanted word for word, which meaning cannot tell.
        let near = if required.is_empty() { near } else { &[] };
        let kind_weights = (0..).map_while(Kind::from_repr).map(|kind| KIND.of(kind, query.literalness)).collect();
        Self { matches, near, wanted, required, kind_weights }
    }

    /// The groups that can give a hit, from those that look best without reading the record.
    pub fn rough_order(&self, sessions: &SessionScorer) -> Vec<GroupId> {
        let mut scored = Vec::new();
        for (id, prospect) in self.prospects() {
            if !prospect.can_be_hit {
                continue;
            }
            let whole = match id {
                // Only the record knows the session's size, so for now it is taken to be the mean.
                GroupId::Session(session) => sessions.score(session, 1.0).unwrap_or(prospect.words),
                GroupId::Single(_) => prospect.words,
            };
            scored.push((prospect.words + CHOICE.rough_meaning * prospect.meaning + whole, id));
        }
        scored.sort_unstable_by(|(a, a_id), (b, b_id)| b.total_cmp(a).then_with(|| b_id.cmp(a_id)));
        scored.into_iter().map(|(_, id)| id).collect()
    }

    /// These groups with their candidates, in the same order.
    pub fn groups(&self, ids: &[GroupId]) -> Vec<Group<'a>> {
        if ids.is_empty() {
            return Vec::new();
        }
        let columns = &self.matches.columns;
        let mut groups: HashMap<GroupId, Group> = ids.iter().map(|id| (*id, Group::default())).collect();
        for (id, run) in self.by_word() {
            if let Some(Group { candidates, .. }) = groups.get_mut(&id) {
                candidates.extend(run.map(|found| Candidate::by_word(found, found.key(columns), self.words(found))));
            }
        }
        for (id, near) in self.by_meaning() {
            if let Some(Group { candidates, .. }) = groups.get_mut(&id) {
                candidates.push(Candidate::by_meaning(near));
            }
        }
        ids.iter().filter_map(|id| groups.remove(id)).collect()
    }

    fn prospects(&self) -> HashMap<GroupId, Prospect> {
        let mut prospects: HashMap<GroupId, Prospect> = HashMap::default();
        for (id, mut run) in self.by_word() {
            let Some(words) = run.clone().map(|found| self.words(found)).reduce(f32::max) else { continue };
            let prospect = prospects.entry(id).or_default();
            prospect.words = prospect.words.max(words);
            if !prospect.can_be_hit {
                prospect.can_be_hit = run.any(|found| self.matches.are_enough(found.terms));
            }
        }
        for (id, near) in self.by_meaning() {
            let prospect = prospects.entry(id).or_default();
            prospect.meaning = prospect.meaning.max(near.cosine);
            prospect.can_be_hit |= near.cosine >= HIT.meaning;
        }
        prospects
    }

    /// The matches in runs of one group. A session's passages are mostly adjacent, so this saves most look-ups.
    fn by_word(&self) -> impl Iterator<Item = (GroupId, impl Iterator<Item = &'a Match> + Clone)> {
        let columns = &self.matches.columns;
        let are_together =
            |a: &Match, b: &Match| !self.is_single(a.kind) && !self.is_single(b.kind) && a.session == b.session;
        let is_eligible = |found: &&Match| {
            found.terms.contains_all(self.required) && self.is_in_time(found.kind, || found.key(columns))
        };
        self.matches.passages.chunk_by(are_together).map(move |run| {
            let first = &run[0];
            let id = self.group_of(first.session.id(), first.kind, || first.key(columns));
            (id, run.iter().filter(is_eligible))
        })
    }

    fn by_meaning(&self) -> impl Iterator<Item = (GroupId, &'a Near)> {
        let in_time = self.near.iter().filter(|near| self.is_in_time(near.place.kind, || near.place.key));
        in_time.map(|near| (self.group_of(near.place.session, near.place.kind, || near.place.key), near))
    }

    /// `key` is called only if it is needed, since for a match it reads a column.
    fn group_of(&self, session: Option<SessionId>, kind: Kind, key: impl FnOnce() -> PassageKey) -> GroupId {
        match session {
            Some(session) if !self.is_single(kind) => GroupId::Session(session),
            _ => GroupId::Single(Reverse(key().seq())),
        }
    }

    fn is_single(&self, kind: Kind) -> bool {
        self.wanted.per_event || kind == Kind::Note
    }

    /// An edit gives a note a new number, so notes always count.
    fn is_in_time(&self, kind: Kind, key: impl FnOnce() -> PassageKey) -> bool {
        self.wanted.as_of.is_none_or(|as_of| kind == Kind::Note || key().seq() <= as_of)
    }

    fn words(&self, found: &Match) -> f32 {
        found.score * self.kind_weights[found.kind as usize]
    }
}
