//! Joins what the two indexes have put forward into groups, each of which can give one hit.

use foldhash::HashMap;
use hansard_model::Kind;

use super::{Candidate, Found, Group, LEAST_MEANING, Wanted, kind_weight, session_score, session_tool_weight};
use crate::matching::{Match, Matches};
use crate::{Near, PassageKey, Position, Query};

/// What the two indexes have put forward, by group. A session's group has its id, and any other the negative of its
/// event's or note's number.
pub(super) struct Finds<'a> {
    query: &'a Query,
    matches: &'a Matches,
    near: &'a [Near],
    wanted: Wanted,
    /// One bit for each term that a passage must have.
    required: u32,
    kind_weights: Vec<f32>,
}

impl<'a> Finds<'a> {
    pub fn new(query: &'a Query, matches: &'a Matches, near: &'a [Near], wanted: Wanted) -> Self {
        let mut required = 0;
        for (at, term) in matches.terms.iter().enumerate() {
            required |= u32::from(term.required && !query.phrases.is_empty()) << at;
        }
        let kind_weights = (0..).map_while(Kind::from_repr).map(|kind| kind_weight(kind, query)).collect();
        Self { query, matches, near: if required == 0 { near } else { &[] }, wanted, required, kind_weights }
    }

    fn is_alone(&self, kind: Kind) -> bool {
        self.wanted.per_event || kind == Kind::Note
    }

    fn group_of(&self, place: &Position) -> i64 {
        if self.is_alone(place.kind) { -place.key.seq() } else { i64::from(place.session) }
    }

    /// An edit gives a note a new number, so notes always count.
    fn is_in_time(&self, kind: Kind, key: impl FnOnce() -> PassageKey) -> bool {
        self.wanted.as_of.is_none_or(|as_of| kind == Kind::Note || key().seq() <= as_of)
    }

    fn words(&self, found: &Match) -> f32 {
        found.score * self.kind_weights[found.kind as usize]
    }

    /// A session's passages are mostly adjacent, so its group is looked up once for each run of them.
    fn by_words(&self) -> impl Iterator<Item = (i64, impl Iterator<Item = &'a Match> + Clone)> {
        let columns = &self.matches.columns;
        let are_together =
            |a: &Match, b: &Match| !self.is_alone(a.kind) && !self.is_alone(b.kind) && a.session == b.session;
        let counts = |found: &&Match| {
            found.terms & self.required == self.required && self.is_in_time(found.kind, || found.key(columns))
        };
        self.matches.passages.chunk_by(are_together).map(move |run| {
            let group = if self.is_alone(run[0].kind) { -run[0].key(columns).seq() } else { i64::from(run[0].session) };
            (group, run.iter().filter(counts))
        })
    }

    fn by_meaning(&self) -> impl Iterator<Item = (i64, &'a Near)> {
        let in_time = self.near.iter().filter(|found| self.is_in_time(found.place.kind, || found.place.key));
        in_time.map(|found| (self.group_of(&found.place), found))
    }

    /// The groups that can give a hit, from those that look best without reading the record.
    pub fn rough_order(&self, shares: &[f32]) -> Vec<i64> {
        #[derive(Default)]
        struct Best {
            words: f32,
            meaning: f32,
            is_enough: bool,
        }
        let mut groups: HashMap<i64, Best> = HashMap::default();
        for (group, mut run) in self.by_words() {
            if let Some(most) = run.clone().map(|found| self.words(found)).reduce(f32::max) {
                let best = groups.entry(group).or_default();
                best.words = best.words.max(most);
                best.is_enough = best.is_enough || run.any(|found| self.matches.are_enough(found.terms));
            }
        }
        for (group, found) in self.by_meaning() {
            let best = groups.entry(group).or_default();
            best.meaning = best.meaning.max(found.cosine);
            best.is_enough |= found.cosine >= LEAST_MEANING;
        }
        let tool_weight = session_tool_weight(self.query);
        let mut order = Vec::new();
        for (group, best) in groups.into_iter().filter(|(_, best)| best.is_enough) {
            let counts = u32::try_from(group).ok().and_then(|session| self.matches.sessions.get(&session));
            let whole = counts.map_or(best.words, |counts| session_score(counts, shares, tool_weight, 1.0));
            order.push((best.words + 2.0 * best.meaning + whole, group));
        }
        order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
        order.into_iter().map(|(_, group)| group).collect()
    }

    /// These groups with their candidates.
    pub fn groups(&self, ids: &[i64]) -> Vec<Group<'a>> {
        if ids.is_empty() {
            return Vec::new();
        }
        let mut groups: HashMap<i64, Group> = ids.iter().map(|group| (*group, Group::default())).collect();
        for (group, run) in self.by_words() {
            if let Some(Group { candidates, .. }) = groups.get_mut(&group) {
                candidates.extend(run.map(|found| {
                    let words = self.words(found);
                    let key = found.key(&self.matches.columns);
                    Candidate {
                        found: Found::ByWord(found),
                        key,
                        kind: found.kind,
                        words,
                        terms: found.terms,
                        meaning: 0.0,
                        context: words,
                    }
                }));
            }
        }
        for (group, near) in self.by_meaning() {
            if let Some(Group { candidates, .. }) = groups.get_mut(&group) {
                let Position { key, kind, .. } = near.place;
                let found = Found::ByMeaning(near);
                candidates.push(Candidate {
                    found,
                    key,
                    kind,
                    words: 0.0,
                    terms: 0,
                    meaning: near.cosine,
                    context: 0.0,
                });
            }
        }
        ids.iter().filter_map(|group| groups.remove(group)).collect()
    }
}
