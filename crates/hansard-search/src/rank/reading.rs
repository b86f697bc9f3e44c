//! Reads a group's best passages from the record, completes its evidence, and picks the passage to show.

use std::collections::BinaryHeap;

use super::candidate::{Candidate, Found, Group};
use super::corpus::Corpus;
use crate::evidence::{Evidence, Ranked};
use crate::matches::Matches;
use crate::passage::passages;
use crate::query::Query;
use crate::tuning::LIMIT;
use crate::word_order::{WordOrder, has_phrases};

pub struct Reader<'a> {
    query: &'a Query,
    matches: &'a Matches,
    /// How many more passages may be read.
    reads_left: usize,
}

/// A candidate whose text has been read.
struct ReadPassage<'a> {
    candidate: &'a Candidate<'a>,
    order: WordOrder,
    fitness: f32,
    /// Where it starts in its event.
    offset: usize,
    text: String,
}

impl<'a> Reader<'a> {
    pub fn new(query: &'a Query, matches: &'a Matches) -> Self {
        let reads_left = if query.phrases.is_empty() { usize::MAX } else { LIMIT.phrase_reads };
        Self { query, matches, reads_left }
    }

    pub fn has_given_up(&self) -> bool {
        self.reads_left == 0
    }

    /// Takes groups until `size` of them have given a hit. `earlier_hits` is how many the earlier batches gave.
    pub fn read_batch<'g, C: Corpus>(
        &mut self,
        groups: &mut impl Iterator<Item = Group<'g>>,
        size: usize,
        earlier_hits: usize,
        corpus: &mut C,
    ) -> Result<Vec<Ranked>, C::Error> {
        let mut batch = Vec::new();
        while batch.len() < size
            && let Some(group) = groups.next()
        {
            let is_contender = earlier_hits + batch.len() < LIMIT.contenders;
            let most_passages = if is_contender { LIMIT.contender_reads } else { 1 };
            if let Some(hit) = self.read_group(group, most_passages, corpus)? {
                batch.push(hit);
            }
        }
        Ok(batch)
    }

    /// None if no passage of the group turns out to be a hit.
    fn read_group<C: Corpus>(
        &mut self,
        group: Group,
        most_passages: usize,
        corpus: &mut C,
    ) -> Result<Option<Ranked>, C::Error> {
        let Group { candidates, mut evidence } = group;
        let mut read = Vec::new();
        let mut skipped = 0;
        // A session can have thousands of candidates and few are wanted, so a heap is cheaper than a sort.
        let mut best_first: BinaryHeap<_> =
            candidates.iter().enumerate().map(|(at, candidate)| (candidate.merit(self.query), at)).collect();
        while read.len() + skipped < most_passages
            && !self.has_given_up()
            && let Some((_, at)) = best_first.pop()
        {
            let candidate = &candidates[at];
            if !candidate.can_be_hit(self.matches) {
                continue;
            }
            if self.could_add_nothing(candidate, &evidence, &read) {
                skipped += 1;
            } else if let Some(passage) = self.read_passage(candidate, corpus)? {
                evidence.adjacent = evidence.adjacent.max(passage.order.adjacent);
                evidence.close = evidence.close.max(passage.order.close);
                read.push(passage);
            }
        }
        // Of equals `max_by` takes the last, and the first is wanted.
        let fittest = read.into_iter().rev().max_by(|a, b| a.fitness.total_cmp(&b.fitness));
        Ok(fittest.map(|passage| self.hit(passage, evidence)))
    }

    /// Whether a passage would neither raise the evidence nor be shown, whatever the order of its words.
    fn could_add_nothing(&self, candidate: &Candidate, evidence: &Evidence, read: &[ReadPassage]) -> bool {
        if matches!(candidate.found, Found::ByMeaning(_)) || !self.query.phrases.is_empty() {
            return false;
        }
        let best_order =
            WordOrder::at_best(candidate.terms, self.query, self.matches).scaled(candidate.kind_weight(self.query));
        best_order.adjacent <= evidence.adjacent
            && best_order.close <= evidence.close
            && read.iter().any(|passage| passage.fitness >= candidate.fitness(best_order, self.query))
    }

    /// None if the passage is gone from the record, or lacks one of the query's phrases.
    fn read_passage<'c, C: Corpus>(
        &mut self,
        candidate: &'c Candidate<'c>,
        corpus: &mut C,
    ) -> Result<Option<ReadPassage<'c>>, C::Error> {
        self.reads_left -= 1;
        let Some(whole) = corpus.text(&candidate.place(self.matches))? else { return Ok(None) };
        let Some(range) = passages(whole, candidate.kind).nth(candidate.key.part()) else { return Ok(None) };
        let offset = range.start;
        let text = &whole[range];
        if !has_phrases(text, self.query) {
            return Ok(None);
        }
        let order = WordOrder::of(text, self.query, self.matches).scaled(candidate.kind_weight(self.query));
        let fitness = candidate.fitness(order, self.query);
        Ok(Some(ReadPassage { candidate, order, fitness, offset, text: text.to_owned() }))
    }

    fn hit(&self, shown: ReadPassage, mut evidence: Evidence) -> Ranked {
        evidence.coverage = self.matches.share_of(shown.candidate.terms);
        evidence.bits = evidence.coverage * self.matches.weight;
        let place = shown.candidate.place(self.matches);
        Ranked { place, offset: shown.offset, passage: shown.text, score: evidence.score(), evidence }
    }
}
