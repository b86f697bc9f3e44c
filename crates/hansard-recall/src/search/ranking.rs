//! Finds a query's passages in the word index and the vectors, has them ranked, and says what limited the result.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow};
use hansard_derive::{note_entry, vectors, words};
use hansard_home::Flag;
use hansard_model::{Seq, Time};
use hansard_request::Refusal;
use hansard_search::{Effort, Entry, Filter, Matches, Near, Query, Ranked, Ranking, Searcher, Snippet, Wanted, rank};

use super::corpus::RecordCorpus;
use super::hits::Found;
use super::request::{Results, SearchRequest};
use crate::recaller::Recaller;
use crate::thresholds::SEARCH;

/// Passages that the vectors put forward.
const NEAREST: usize = 1000;
/// Notes above the index's watermark are searched from memory, up to this many.
const PENDING_NOTES: usize = 2000;
/// Fewer events than this above the watermark are the turn in progress, and not worth a notice.
const BEHIND: Seq = 200;
/// The model's tokenizer marks the start and the end of a text with a token each.
const MARKER_TOKENS: usize = 2;

/// The time from which ages are counted. Age breaks ties, and must break them in the same way for the next page.
fn next_full_hour() -> Time {
    const HOUR_MS: i64 = 3_600_000;
    Time((Time::now().0 / HOUR_MS + 1) * HOUR_MS)
}

impl Recaller<'_> {
    /// The best passages, best first. Its notices, and whether meaning took part, go into `results`.
    pub(super) fn rank_passages(
        &self,
        mut query: Query,
        request: &SearchRequest,
        filter: &Filter,
        wanted: Wanted,
        corpus: &mut RecordCorpus,
        results: &mut Results,
    ) -> Result<Vec<Found>> {
        let searcher = self.using_index(|| self.searcher(&mut results.notices))?;
        let matches = self.using_index(|| Ok(searcher.matches(&query, filter, self.effort(request))?))?;
        for (typed, meant) in &matches.corrections {
            results.notices.push(format!("`{typed}` occurs nowhere, so `{meant}` was used"));
        }
        let now = next_full_hour();
        let mut rank_with = |query: &Query, near: &[Near]| {
            self.store.record.snapshot(|| rank(query, &matches, near, wanted, now, corpus))
        };
        let is_lexical = request.lexical || !self.store.config.semantic.enabled;
        let mut ranking = Ranking::default();
        if is_lexical || query.is_literal() {
            ranking = rank_with(&query, &[])?;
            if ranking.hits.is_empty() && query.has_doubtful_phrases() {
                query = query.without_phrases();
                ranking = rank_with(&query, &[])?;
            }
        }
        if !is_lexical && !query.is_settled_by(ranking.hits.first()) {
            let near = self.nearest_in_meaning(&query, filter, &matches).unwrap_or_else(|error| {
                results.notices.push(format!("searched by word only: {error:#}"));
                Vec::new()
            });
            results.semantic = !near.is_empty();
            ranking = rank_with(&query, &near)?;
        }
        results.notices.extend(self.limits_met(&query, &matches, &ranking, wanted).into_iter().map(str::to_owned));
        let with_snippet = |ranked: Ranked| Found { snippet: Snippet::of(&ranked.passage, &matches), ranked };
        Ok(ranking.hits.into_iter().map(with_snippet).collect())
    }

    fn effort(&self, request: &SearchRequest) -> Effort {
        Effort {
            // A correction is a word from anywhere in the store, which a confined reader must not learn of.
            forgiving: !request.strict && !self.store.home.reach.is_confined(),
            lenient: !request.strict,
            brief: request.brief,
        }
    }

    /// Tantivy can panic on a damaged file. That, like any failure of the index, has the worker verify and rebuild it.
    fn using_index<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let error = match catch_unwind(AssertUnwindSafe(read)) {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) if error.is::<hansard_store::Error>() => return Err(error),
            Ok(Err(error)) => error,
            Err(_) => anyhow!("a file of the word index is damaged"),
        };
        self.store.home.lower(Flag::Verified);
        let message = format!(
            "search is catching up: the word index is being rebuilt ({error}). \
             Try again shortly, or run `hansard reindex`"
        );
        Err(Refusal::NotYet(message).into())
    }

    /// The word index, with the notes that it does not have yet.
    fn searcher(&self, notices: &mut Vec<String>) -> Result<Searcher> {
        let mut searcher = words::searcher(&self.store.home, &self.store.record)?;
        let indexed = searcher.mark.seq;
        let totals = self.store.record.totals()?;
        let pending = self.store.record.notes_between(indexed, Seq::MAX, PENDING_NOTES)?;
        let unindexed = totals.seq - indexed - pending.len() as Seq;
        let has_unindexed_events = totals.events > 0 && (indexed == 0 || unindexed > BEHIND);
        if has_unindexed_events || pending.len() == PENDING_NOTES {
            notices.push(format!("search is catching up: {}% of the record is indexed", 100 * indexed / totals.seq));
        }
        let pending: Vec<Entry> = pending.into_iter().map(note_entry).collect();
        searcher.include(&pending)?;
        Ok(searcher)
    }

    /// What kept passages out of a ranking, where the asker could not know.
    fn limits_met(&self, query: &Query, matches: &Matches, ranking: &Ranking, wanted: Wanted) -> Vec<&'static str> {
        let mut notices = Vec::new();
        if query.is_cut() || matches.dropped_terms {
            notices.push("the query is too long, so only a part of it was used");
        }
        let has_ended = ranking.hits.len() < wanted.count;
        if has_ended && ranking.gave_up {
            notices.push("the phrase's words are too common to look at every passage; add a rarer word");
        }
        if has_ended && matches.skipped_common {
            notices.push("passages with only the commonest of the words were left out");
        }
        // Which words occur nowhere says something of the whole store, so a confined reader is not told.
        let lacks_most_words = SEARCH.is_mostly_unknown(matches.known_share())
            && !matches.is_empty()
            && !self.store.home.reach.is_confined();
        if lacks_most_words && !ranking.hits.is_empty() {
            notices.push("the rarest of the words occur nowhere, so the hits have only the others");
        }
        if ranking.hits.is_empty() && !matches.is_empty() && !query.is_literal() {
            notices.push("some of the words occur, but no passage has enough of them; try fewer");
        }
        notices
    }

    fn nearest_in_meaning(&self, query: &Query, filter: &Filter, matches: &Matches) -> Result<Vec<Near>> {
        let model = vectors::live_model(&self.store.home, &self.store.config, &self.store.record)?;
        let vectors = vectors::open(&self.store.home, &self.store.record, &model)?;
        if vectors.count() == 0 {
            return Ok(Vec::new());
        }
        let mut text = query.text.clone();
        for (typed, meant) in &matches.corrections {
            text = text.replace(typed, meant);
        }
        let embedding = vectors::embedder(&self.store.home, &model)?.embed(&text)?;
        let word_bytes = text.split_whitespace().map(str::len).sum();
        if matches.knows_no_word() && SEARCH.is_gibberish(word_bytes, embedding.tokens.saturating_sub(MARKER_TOKENS)) {
            return Ok(Vec::new());
        }
        Ok(vectors.nearest(&embedding.vector, filter, NEAREST)?)
    }
}
