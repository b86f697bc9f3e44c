//! Search: the one path that every interface takes.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use anyhow::Result;
use hansard_model::text::{harmless, one_line};
use hansard_model::{Kind, NoteState, Ref, Seq, Time};
use hansard_search::{Effort, Evidence, Filter, Matches, Near, Query, Ranked, Searcher, Snippet, rank};
use hansard_store::{Direction, ProjectId, SessionFilter, SessionId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::corpus::RecordCorpus;
use crate::derive::{note_entry, vectors, words};
use crate::home::Flag;
use crate::when::{self, Edge};
use crate::{Hansard, Refusal, cursor_numbers, page_size};

/// Passages that the vectors put forward.
const NEAREST: usize = 1000;
/// Sessions whose best passages are read and compared with the query, whatever the limit.
const POOL: usize = 14;
/// A search asks for a scan of the agents' folders if the last one is older than this.
const NUDGE_AFTER: Duration = Duration::from_secs(5);
/// Notes above the index's watermark are searched from memory, up to this many.
const PENDING_NOTES: usize = 2000;
/// Fewer events than this above the watermark are the turn in progress, and not worth a notice.
const BEHIND: Seq = 200;
/// A query without a single word is looked for in this much of the latest text.
const LITERAL_SCAN_BYTES: usize = 48 << 20;
/// Real words make pieces of about five bytes for the model's tokenizer, and random letters pieces of about two.
const LEAST_BYTES_PER_TOKEN: f32 = 2.8;

/// Which sessions to look in.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Scope {
    /// Only this project: a folder, a name or a remote
    #[arg(long, value_name = "DIR")]
    pub project: Option<String>,
    /// Only this agent, such as claude-code or codex
    #[arg(long)]
    pub agent: Option<String>,
    /// Only this teammate, or `me`
    #[arg(long)]
    pub author: Option<String>,
    /// From this time on: a date, 3d, "last tuesday"
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    /// Up to this time; a date includes that day
    #[arg(long, value_name = "TIME")]
    pub until: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct SearchRequest {
    /// Any text. Double quotes mark a phrase.
    #[arg(skip)]
    pub query: String,
    #[command(flatten)]
    #[serde(flatten)]
    pub scope: Scope,
    /// Only these kinds: prompt, answer, thought, tool_call, tool_result, summary, passage, note
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    pub kinds: Vec<Kind>,
    /// Only this session, with a hit for each event
    #[arg(long)]
    pub session: Option<String>,
    /// Only sessions that read or changed this file
    #[arg(long, value_name = "PATH")]
    pub file: Option<String>,
    /// How many hits [default: 10]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Where an earlier page ended
    #[arg(long)]
    pub cursor: Option<String>,
    /// By word only, without the model
    #[arg(long)]
    pub lexical: bool,
    /// Show why each hit ranks where it does
    #[arg(long)]
    pub explain: bool,
    /// A hit for each event, not for each session.
    #[arg(skip)]
    #[serde(skip)]
    pub per_event: bool,
    #[arg(skip)]
    #[serde(skip)]
    pub not_session: Option<SessionId>,
    /// No typos forgiven.
    #[arg(skip)]
    #[serde(skip)]
    pub strict: bool,
    /// Read no more of the record than the hits themselves, since a hook is waiting.
    #[arg(skip)]
    #[serde(skip)]
    pub brief: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Hit {
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// The agent's own id. None for a note.
    pub session: Option<String>,
    pub agent: Option<String>,
    /// The project's name. None for a global note.
    pub project: Option<String>,
    pub kind: Kind,
    pub time: Time,
    pub snippet: String,
    /// Byte ranges of the snippet that match.
    pub highlights: Vec<[usize; 2]>,
    /// Where the passage starts in the event's text. `show` takes it as a cursor.
    pub offset: usize,
    pub score: f32,
    pub title: Option<String>,
    /// The teammate that it came from.
    pub author: Option<String>,
    /// What has happened since, such as a note that replaced the one made from this.
    pub remark: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<HashMap<String, f32>>")]
    pub explain: Option<Evidence>,
    #[serde(skip)]
    pub(crate) seq: Seq,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Results {
    pub hits: Vec<Hit>,
    pub next: Option<String>,
    /// What limits these results, such as an index that is catching up.
    pub notices: Vec<String>,
    /// Whether meaning took part in the ranking.
    pub semantic: bool,
}

impl Hansard {
    /// None if the scope names a folder that has no history.
    pub(crate) fn session_filter(&self, scope: &Scope) -> Result<Option<SessionFilter>> {
        let projects = scope.project.as_deref().map(|name| self.projects_called(name)).transpose()?;
        let agent = scope
            .agent
            .as_deref()
            .map(|agent| agent.trim().to_lowercase())
            .map(|agent| if agent == "claude" { "claude-code".to_owned() } else { agent });
        if let Some(agent) = agent.as_ref().filter(|agent| hansard_sources::Source::named(agent).is_none()) {
            let known: Vec<String> = self.record.agents()?.into_iter().map(|(name, ..)| name).collect();
            if !known.contains(agent) {
                return Err(Refusal::not_found(format!(
                    "no agent is called `{agent}`; the record has: {}",
                    known.join(", ")
                )));
            }
        }
        let filter = SessionFilter {
            projects: projects.iter().flatten().map(|project| project.id).collect(),
            agent,
            not_agent: None,
            author: scope.author.clone().map(|author| if author == "me" { String::new() } else { author }),
            since: when::parse_optional(scope.since.as_deref(), Edge::Start)?,
            until: when::parse_optional(scope.until.as_deref(), Edge::End)?,
        };
        Ok(projects.is_none_or(|projects| !projects.is_empty()).then_some(filter))
    }

    /// The filter for passages, and the projects whose notes are wanted.
    fn filters(&self, request: &SearchRequest) -> Result<(Filter, Option<Vec<ProjectId>>, Option<String>)> {
        let Scope { project, agent, author, .. } = &request.scope;
        let (wanted, everywhere) =
            (self.session_filter(&request.scope)?, Scope { project: None, ..request.scope.clone() });
        let SessionFilter { since, until, author: by, .. } = self.session_filter(&everywhere)?.unwrap_or_default();
        let mut filter = Filter {
            since,
            until,
            kinds: request.kinds.clone(),
            not_session: request.not_session,
            ..Filter::default()
        };
        let mut narrow = |ids: Vec<SessionId>| {
            let kept = ids
                .into_iter()
                .filter(|id| filter.sessions.as_ref().is_none_or(|so_far| so_far.contains(id)))
                .collect();
            filter.sessions = Some(kept);
        };
        if project.is_some() || agent.is_some() || author.is_some() || self.home.reach.is_confined() {
            narrow(wanted.as_ref().map_or(Ok(Vec::new()), |wanted| self.record.session_ids(wanted))?);
        }
        if let Some(file) = &request.file {
            narrow(self.sessions_touching(file)?);
        }
        if let Some(session) = &request.session {
            let id = self.session_called(session)?.id;
            narrow(vec![id]);
            filter.inherited = self.record.inherited(id)?.into_iter().collect();
        }
        if filter.kinds.is_empty() && (agent.is_some() || request.file.is_some() || request.session.is_some()) {
            filter.kinds = (0..).map_while(Kind::from_repr).filter(|kind| *kind != Kind::Note).collect();
        }
        Ok((filter, project.as_ref().map(|_| wanted.map(|wanted| wanted.projects).unwrap_or_default()), by))
    }

    /// Whether nothing has ever been captured, so that a search had better ingest first.
    pub fn is_unscanned(&self) -> Result<bool> {
        Ok(self.record.totals()?.events == 0 && self.home.flag_age(Flag::Scanned).is_none_or(|age| age > NUDGE_AFTER))
    }

    /// Searches, and has the worker look for what is new.
    pub fn search(&self, request: &SearchRequest) -> Result<Results> {
        let results = self.search_quietly(request);
        let is_stale =
            self.home.flag_age(Flag::Scanned).is_none_or(|age| age > NUDGE_AFTER) && self.config.capture.enabled;
        if is_stale || !results.as_ref().is_ok_and(|results| results.notices.is_empty()) {
            self.home.nudge();
        }
        results
    }

    pub(crate) fn search_quietly(&self, request: &SearchRequest) -> Result<Results> {
        let (filter, projects, author) = self.filters(request)?;
        let (skip, limit) = (
            cursor_numbers(request.cursor.as_deref())?.map_or(0, |[skip]| skip.clamp(0, 2000) as usize),
            page_size(request.limit, 10),
        );
        let totals = self.record.totals()?;
        let mut corpus = RecordCorpus {
            record: &self.record,
            projects: projects.as_deref(),
            author: author.as_deref(),
            current: self.current_project()?.map(|project| project.id),
            size: (totals.sessions as u64, totals.bytes as f32 / totals.sessions.max(1) as f32),
            sessions: HashMap::new(),
            last: None,
        };
        let (mut results, query) = (Results::default(), Query::new(&request.query, Time::now()));
        let found = match query.has_words() {
            true => self.ranked(query, request, &filter, skip + limit + 1, &mut corpus, &mut results)?,
            false => self.scanned(&query.text, &filter, skip + limit + 1)?,
        };
        results.next = (found.len() > skip + limit).then(|| (skip + limit).to_string());
        for (snippet, ranked) in found.into_iter().skip(skip).take(limit) {
            results.hits.extend(self.hit(ranked, snippet, request.explain, &mut corpus)?);
        }
        Ok(results)
    }

    /// Tantivy can panic on a damaged file. That, like any failure of the index, has the worker verify and rebuild it.
    fn using_index<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(anyhow::anyhow!("a file of the word index is damaged"))).map_err(|error| {
            if error.is::<hansard_store::Error>() {
                return error;
            }
            self.home.lower(Flag::Verified);
            Refusal::NotYet(format!("search is catching up: the word index is being rebuilt ({error}). Try again shortly, or run `hansard reindex`")).into()
        })
    }

    fn searcher(&self, results: &mut Results) -> Result<Searcher> {
        let mut searcher =
            words::open(&self.home, &self.record)?.map_or_else(|| Ok(Searcher::default()), |index| index.searcher())?;
        let (mark, totals) = (searcher.mark.seq, self.record.totals()?);
        let pending = self.record.notes_between(mark, Seq::MAX, PENDING_NOTES)?;
        if totals.events > 0 && (mark == 0 || totals.seq - mark - pending.len() as Seq > BEHIND) {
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
        limit: usize,
        corpus: &mut RecordCorpus,
        results: &mut Results,
    ) -> Result<Vec<(Snippet, Ranked)>> {
        let searcher = self.using_index(|| self.searcher(results))?;
        // A correction is a word from anywhere in the store.
        let effort = Effort { forgiving: !request.strict && !self.home.reach.is_confined(), brief: request.brief };
        let matches = self.using_index(|| Ok(searcher.matches(&query, filter, effort)?))?;
        results.notices.extend(
            matches.corrections.iter().map(|(typed, meant)| format!("`{typed}` occurs nowhere, so `{meant}` was used")),
        );
        let per_event = request.per_event || request.session.is_some();
        let mut rank_with = |query: &Query, near: &[Near]| {
            rank(query, &matches, near, per_event, (limit, if request.brief { 0 } else { POOL }), Time::now(), corpus)
        };
        let is_lexical = request.lexical || !self.config.semantic.enabled;
        let mut ranked = Vec::new();
        if is_lexical || query.is_literal() {
            ranked = rank_with(&query, &[])?;
            if ranked.is_empty() && query.has_doubtful_phrases() {
                query = query.without_phrases();
                ranked = rank_with(&query, &[])?;
            }
        }
        if !is_lexical && !query.is_settled_by(ranked.first()) {
            let near = self.near(&query, filter, &matches).unwrap_or_else(|error| {
                results.notices.push(format!("searched by word only: {error:#}"));
                Vec::new()
            });
            results.semantic = !near.is_empty();
            ranked = rank_with(&query, &near)?;
        }
        Ok(ranked.into_iter().map(|hit| (Snippet::of(&hit.passage, &matches), hit)).collect())
    }

    fn near(&self, query: &Query, filter: &Filter, matches: &Matches) -> Result<Vec<Near>> {
        let model = vectors::live_model(&self.home, &self.config, &self.record)?;
        let vectors = vectors::open(&self.home, &self.record, &model)?;
        if vectors.count() == 0 {
            return Ok(Vec::new());
        }
        let text =
            matches.corrections.iter().fold(query.text.clone(), |text, (typed, meant)| text.replace(typed, meant));
        let embedding = vectors::embedder(&self.home, &model)?.embed(&text)?;
        let letters = text.split_whitespace().map(str::len).sum::<usize>();
        if matches.knows_no_word()
            && (letters as f32) < LEAST_BYTES_PER_TOKEN * embedding.tokens.saturating_sub(2) as f32
        {
            return Ok(Vec::new());
        }
        Ok(vectors.nearest(&embedding.vector, filter, NEAREST)?)
    }

    /// Finds punctuation and symbols, which no index holds, in the latest events.
    fn scanned(&self, text: &str, filter: &Filter, limit: usize) -> Result<Vec<(Snippet, Ranked)>> {
        let (mut found, mut until, mut bytes) = (Vec::<(Snippet, Ranked)>::new(), Seq::MAX, 0);
        while !text.is_empty() && found.len() < limit && bytes < LITERAL_SCAN_BYTES {
            let page = self.record.events_between(0, until, Direction::Backward, &filter.kinds)?;
            let Some(last) = page.last() else { break };
            until = last.row.seq - 1;
            for entry in page.into_iter().map(crate::derive::event_entry) {
                bytes += entry.text.len() + 100;
                let place = entry.place(0);
                let is_wanted =
                    filter.allows(&place) && !found.iter().any(|(_, hit)| hit.place.session == place.session);
                if let Some(at) = entry.text.find(text).filter(|_| is_wanted) {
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
                            evidence: Evidence::default(),
                        },
                    ));
                }
            }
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
        };
        if place.kind == Kind::Note {
            let Some(stored) = self.record.note_at(seq)? else { return Ok(None) };
            let project =
                stored.project.map(|id| self.record.project(id)).transpose()?.flatten().map(|project| project.name);
            let (title, remark) = (Some(harmless(&stored.note.title).into_owned()), self.fate(&stored.note)?);
            return Ok(Some(Hit {
                project,
                title,
                remark,
                author: stored.note.author.clone(),
                ..hit(stored.note.reference())
            }));
        }
        let Some(row) = self.record.event_row(seq)? else { return Ok(None) };
        let Some(session) = corpus.session_row(row.session)?.cloned() else { return Ok(None) };
        let mut remark = None;
        for id in self.record.citing(row.uid)? {
            if let Some(stored) = self.record.note(id)?.filter(|stored| stored.note.state != NoteState::Active) {
                remark = self.fate(&stored.note)?.map(|fate| format!("the note made from this was {fate}"));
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
