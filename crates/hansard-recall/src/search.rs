//! Search: the one path that every interface takes.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use anyhow::Result;
use hansard_derive::graph::LiveGraph;
use hansard_derive::{note_entry, vectors, words};
use hansard_home::Flag;
use hansard_model::text::{harmless, one_line};
use hansard_model::{Kind, NoteState, Seq, Time};
use hansard_notes::Notes;
use hansard_projects::Projects;
use hansard_request::{Paging, Refusal};
use hansard_search::{
    Effort, Evidence, Filter, Matches, Near, Query, Ranked, Ranking, Searcher, Snippet, Wanted, rank,
};
use hansard_store::Direction;

use crate::corpus::RecordCorpus;
use crate::recaller::Recaller;
use crate::request::{Hit, Results, SearchRequest};
use crate::scope::Scope;

/// Passages that the vectors put forward.
const NEAREST: usize = 1000;
/// Sessions whose best passages are read and compared with the query, whatever the limit.
const FIRST_BATCH: usize = 14;
/// A hit with less of the query's weight than this is weak, and one with the second is strong.
const WEAK_COVERAGE: f32 = 0.6;
const STRONG_COVERAGE: f32 = 0.8;
/// A search asks for a scan of the agents' folders if the last one is older than this.
const NUDGE_AFTER: Duration = Duration::from_secs(5);
/// Notes above the index's watermark are searched from memory, up to this many.
const PENDING_NOTES: usize = 2000;
/// Fewer events than this above the watermark are the turn in progress, and not worth a notice.
const BEHIND: Seq = 200;
/// A query without a single word is looked for in this much of the latest text.
const LITERAL_SCAN_BYTES: usize = 48 << 20;
const HOUR_MS: i64 = 3_600_000;
/// Real words make pieces of about five bytes for the model's tokenizer, and random letters pieces of about two.
const LEAST_BYTES_PER_TOKEN: f32 = 2.8;

impl Recaller<'_> {
    /// Whether nothing has ever been captured, so that a search had better ingest first.
    pub fn is_unscanned(&self) -> Result<bool> {
        Ok(self.store.record.totals()?.events == 0
            && self.store.home.flag_age(Flag::Scanned).is_none_or(|age| age > NUDGE_AFTER))
    }

    /// Searches, and has the worker look for what is new.
    pub fn search(&self, request: &SearchRequest) -> Result<Results> {
        let mut results = self.search_quietly(request);
        if let Ok(results) = results.as_mut()
            && results.hits.is_empty()
            && self.store.config.capture.enabled
            && self.store.home.flag_age(Flag::Scanned).is_none()
        {
            results
                .notices
                .push("the agents' transcripts are being read for the first time; try again shortly".to_owned());
        }
        let is_stale = self.store.home.flag_age(Flag::Scanned).is_none_or(|age| age > NUDGE_AFTER)
            && self.store.config.capture.enabled;
        if is_stale || !results.as_ref().is_ok_and(|results| results.notices.is_empty()) {
            self.store.home.nudge();
        }
        let mut results = results?;
        results.notices.extend(self.better_elsewhere(request, results.hits.first())?);
        Ok(results)
    }

    /// For a search of one project that has found little: whether another project has what was asked for.
    fn better_elsewhere(&self, request: &SearchRequest, best: Option<&Hit>) -> Result<Option<String>> {
        let is_first_page_of_a_project =
            request.scope.project.is_some() && request.session.is_none() && request.cursor.is_none();
        if !is_first_page_of_a_project || best.is_some_and(|best| best.coverage >= WEAK_COVERAGE) {
            return Ok(None);
        }
        let everywhere = SearchRequest {
            scope: Scope { project: None, ..request.scope.clone() },
            limit: Some(1),
            lexical: true,
            brief: true,
            ..request.clone()
        };
        let hit = self.search_quietly(&everywhere)?.hits.pop();
        let strong =
            hit.filter(|hit| hit.coverage >= STRONG_COVERAGE && best.is_none_or(|best| best.project != hit.project));
        Ok(strong.and_then(|hit| hit.project).map(|project| {
            format!("the project `{}` has a strong match; search it, or all projects", one_line(&project, 100))
        }))
    }

    pub(crate) fn search_quietly(&self, request: &SearchRequest) -> Result<Results> {
        let (filter, projects, author) = self.filters(request)?;
        let totals = self.store.record.totals()?;
        let mut corpus = RecordCorpus {
            record: &self.store.record,
            projects: projects.as_deref(),
            author: author.as_deref(),
            current: Projects::of(self.store).current_project()?.map(|project| project.id),
            size: (totals.sessions as u64, totals.bytes as f32 / totals.sessions.max(1) as f32),
            sessions: HashMap::new(),
            last: None,
        };
        let mut results = Results::default();
        if request.file.is_some() {
            results.notices.extend(LiveGraph::of(self.store).graph_notice()?);
        }
        let query = Query::new(&request.query, Time::now());
        let fetch = |count, as_of| {
            let wanted = Wanted {
                count,
                first_batch: if request.brief { count } else { FIRST_BATCH },
                per_event: request.per_event || request.session.is_some(),
                as_of: Some(as_of).filter(|as_of| *as_of < totals.seq),
            };
            match query.has_words() {
                true => self.ranked(query, request, &filter, wanted, &mut corpus, &mut results),
                false => self.scanned(&query.text, &filter, wanted, &mut results),
            }
        };
        // A session is the same hit, whichever of its passages is shown.
        let id = |(_, hit): &(Snippet, Ranked)| match hit.place.session {
            Some(session) if request.session.is_none() => session.into(),
            _ => -hit.place.key.seq(),
        };
        let paging = Paging { limit: request.limit, cursor: request.cursor.clone() };
        let page = paging.by_rank(10, totals.seq, fetch, id)?;
        let page = page.try_map(|(snippet, ranked)| self.hit(ranked, snippet, request.explain, &mut corpus))?;
        results.notices.extend(page.notice);
        Ok(Results { hits: page.items.into_iter().flatten().collect(), next: page.next, ..results })
    }

    /// Tantivy can panic on a damaged file. That, like any failure of the index, has the worker verify and rebuild it.
    fn using_index<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(anyhow::anyhow!("a file of the word index is damaged"))).map_err(|error| {
            if error.is::<hansard_store::Error>() {
                return error;
            }
            self.store.home.lower(Flag::Verified);
            Refusal::NotYet(format!("search is catching up: the word index is being rebuilt ({error}). Try again shortly, or run `hansard reindex`")).into()
        })
    }

    fn searcher(&self, results: &mut Results) -> Result<Searcher> {
        let mut searcher = words::searcher(&self.store.home, &self.store.record)?;
        let (mark, totals) = (searcher.mark.seq, self.store.record.totals()?);
        let pending = self.store.record.notes_between(mark, Seq::MAX, PENDING_NOTES)?;
        let has_unindexed_events =
            totals.events > 0 && (mark == 0 || totals.seq - mark - pending.len() as Seq > BEHIND);
        if has_unindexed_events || pending.len() == PENDING_NOTES {
            results
                .notices
                .push(format!("search is catching up: {}% of the record is indexed", 100 * mark / totals.seq));
        }
        searcher.include(&pending.into_iter().map(note_entry).collect::<Vec<_>>())?;
        Ok(searcher)
    }

    fn ranked(
        &self,
        mut query: Query,
        request: &SearchRequest,
        filter: &Filter,
        wanted: Wanted,
        corpus: &mut RecordCorpus,
        results: &mut Results,
    ) -> Result<Vec<(Snippet, Ranked)>> {
        let searcher = self.using_index(|| self.searcher(results))?;
        // A correction is a word from anywhere in the store.
        let effort = Effort {
            forgiving: !request.strict && !self.store.home.reach.is_confined(),
            lenient: !request.strict,
            brief: request.brief,
        };
        let matches = self.using_index(|| Ok(searcher.matches(&query, filter, effort)?))?;
        results.notices.extend(
            matches.corrections.iter().map(|(typed, meant)| format!("`{typed}` occurs nowhere, so `{meant}` was used")),
        );
        // Age breaks ties, and must break them in the same way for the next page.
        let now = Time((Time::now().0 / HOUR_MS + 1) * HOUR_MS);
        let mut rank_with = |query: &Query, near: &[Near]| {
            self.store.record.snapshot(|| rank(query, &matches, near, wanted, now, corpus))
        };
        let is_lexical = request.lexical || !self.store.config.semantic.enabled;
        let mut ranked = Ranking::default();
        if is_lexical || query.is_literal() {
            ranked = rank_with(&query, &[])?;
            if ranked.hits.is_empty() && query.has_doubtful_phrases() {
                query = query.without_phrases();
                ranked = rank_with(&query, &[])?;
            }
        }
        if !is_lexical && !query.is_settled_by(ranked.hits.first()) {
            let near = self.near(&query, filter, &matches).unwrap_or_else(|error| {
                results.notices.push(format!("searched by word only: {error:#}"));
                Vec::new()
            });
            results.semantic = !near.is_empty();
            ranked = rank_with(&query, &near)?;
        }
        results.notices.extend(self.limits_met(&query, &matches, &ranked, wanted).into_iter().map(str::to_owned));
        Ok(ranked.hits.into_iter().map(|hit| (Snippet::of(&hit.passage, &matches), hit)).collect())
    }

    /// What kept passages out of a ranking, where the asker could not know.
    fn limits_met(&self, query: &Query, matches: &Matches, ranked: &Ranking, wanted: Wanted) -> Vec<&'static str> {
        let has_ended = ranked.hits.len() < wanted.count;
        // Which words occur nowhere says something of the whole store.
        let lacks_most_words =
            matches.known_share() < 0.5 && !matches.is_empty() && !self.store.home.reach.is_confined();
        let has_only_parts = ranked.hits.is_empty() && !matches.is_empty() && !query.is_literal();
        let limits = [
            (query.is_cut() || matches.dropped_terms, "the query is too long, so only a part of it was used"),
            (
                has_ended && ranked.gave_up,
                "the phrase's words are too common to look at every passage; add a rarer word",
            ),
            (has_ended && matches.skipped_common, "passages with only the commonest of the words were left out"),
            (
                lacks_most_words && !ranked.hits.is_empty(),
                "the rarest of the words occur nowhere, so the hits have only the others",
            ),
            (has_only_parts, "some of the words occur, but no passage has enough of them; try fewer"),
        ];
        limits.into_iter().filter(|(is_met, _)| *is_met).map(|(_, notice)| notice).collect()
    }

    fn near(&self, query: &Query, filter: &Filter, matches: &Matches) -> Result<Vec<Near>> {
        let model = vectors::live_model(&self.store.home, &self.store.config, &self.store.record)?;
        let vectors = vectors::open(&self.store.home, &self.store.record, &model)?;
        if vectors.count() == 0 {
            return Ok(Vec::new());
        }
        let text =
            matches.corrections.iter().fold(query.text.clone(), |text, (typed, meant)| text.replace(typed, meant));
        let embedding = vectors::embedder(&self.store.home, &model)?.embed(&text)?;
        let letters = text.split_whitespace().map(str::len).sum::<usize>();
        if matches.knows_no_word()
            && (letters as f32) < LEAST_BYTES_PER_TOKEN * embedding.tokens.saturating_sub(2) as f32
        {
            return Ok(Vec::new());
        }
        Ok(vectors.nearest(&embedding.vector, filter, NEAREST)?)
    }

    /// Finds punctuation and symbols, which no index holds, in the latest events.
    fn scanned(
        &self,
        text: &str,
        filter: &Filter,
        wanted: Wanted,
        results: &mut Results,
    ) -> Result<Vec<(Snippet, Ranked)>> {
        let limit = wanted.count;
        let mut found = Vec::new();
        let mut sessions = HashSet::new();
        let mut until = wanted.as_of.unwrap_or(Seq::MAX);
        let mut bytes = 0;
        while !text.is_empty() && found.len() < limit && bytes < LITERAL_SCAN_BYTES {
            let page = self.store.record.events_between(0, until, Direction::Backward, &filter.kinds)?;
            let Some(last) = page.last() else { break };
            until = last.row.seq - 1;
            for entry in page.into_iter().map(hansard_derive::event_entry) {
                bytes += entry.text.len() + 100;
                let place = entry.place(0);
                let is_wanted = filter.allows(&place) && (wanted.per_event || !sessions.contains(&place.session));
                if let Some(at) = entry.text.find(text).filter(|_| is_wanted) {
                    sessions.insert(place.session);
                    let start = entry.text.floor_char_boundary(at.saturating_sub(400));
                    let (line, wanted) =
                        (one_line(&entry.text[start..], 1000 + text.len()), one_line(text, text.len() * 3));
                    let snippet = Snippet::around(&line, line.find(&wanted).map_or(0..0, |at| at..at + wanted.len()));
                    found.push((
                        snippet,
                        Ranked {
                            place,
                            offset: start,
                            passage: String::new(),
                            score: 1.0,
                            evidence: Evidence { coverage: 1.0, ..Evidence::default() },
                        },
                    ));
                }
            }
        }
        if found.len() < limit && bytes >= LITERAL_SCAN_BYTES {
            results
                .notices
                .push(format!("with no word to go by, only the latest {} MB were searched", LITERAL_SCAN_BYTES >> 20));
        }
        Ok(found)
    }

    fn hit(&self, ranked: Ranked, snippet: Snippet, explain: bool, corpus: &mut RecordCorpus) -> Result<Option<Hit>> {
        let (place, seq) = (ranked.place, ranked.place.key.seq());
        let hit = |reference| Hit {
            reference,
            session: None,
            agent: None,
            project: None,
            kind: place.kind,
            time: place.time,
            snippet: snippet.text.clone(),
            highlights: snippet.highlights.iter().map(|range| [range.start, range.end]).collect(),
            offset: ranked.offset,
            score: ranked.score,
            title: None,
            author: None,
            remark: None,
            explain: explain.then_some(ranked.evidence),
            seq,
            coverage: ranked.evidence.coverage,
        };
        if place.kind == Kind::Note {
            let Some(stored) = self.store.record.note_at(seq)? else { return Ok(None) };
            let project = stored
                .project
                .map(|id| self.store.record.project(id))
                .transpose()?
                .flatten()
                .map(|project| project.name);
            let (title, remark) =
                (Some(harmless(&stored.note.title).into_owned()), Notes::of(self.store).fate(&stored.note)?);
            return Ok(Some(Hit {
                project,
                title,
                remark,
                author: stored.note.author.clone(),
                ..hit(stored.note.reference())
            }));
        }
        let Some(row) = self.store.record.event_row(seq)? else { return Ok(None) };
        let Some(session) = corpus.session_row(row.session)?.cloned() else { return Ok(None) };
        let mut remark = None;
        for id in self.store.record.citing(row.uid)? {
            if let Some(stored) = self.store.record.note(id)?.filter(|stored| stored.note.state != NoteState::Active) {
                remark =
                    Notes::of(self.store).fate(&stored.note)?.map(|fate| format!("the note made from this was {fate}"));
            }
        }
        let (native, agent, project) = (Some(session.native), Some(session.agent), Some(session.project.name));
        Ok(Some(Hit {
            session: native,
            agent,
            project,
            time: row.time,
            title: session.title.filter(|title| !title.is_empty()),
            author: session.author,
            remark,
            ..hit(row.reference())
        }))
    }
}
