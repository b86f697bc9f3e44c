//! What the store holds, and whether capture is keeping up.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use crossbeam_channel::Receiver;
use hansard_agents::{DOCUMENTS, Found, SOURCES, Stamp};
use hansard_derive::{vectors, words};
use hansard_engine::capture::stored_path;
use hansard_gate::Gate;
use hansard_home::redact::Redactor;
use hansard_home::{Flag, Lock};
use hansard_model::Time;
use hansard_sync::SpaceStatus;
use schemars::JsonSchema;
use serde::Serialize;

use crate::facade::Hansard;

const LISTED_UNREAD: usize = 20;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Status {
    pub sessions: u64,
    pub events: u64,
    pub notes: u64,
    pub documents: u64,
    pub facts: u64,
    pub store: String,
    /// Of event text, before compression.
    pub text_bytes: u64,
    /// Bytes by what they are for: record, log, words, vectors, graph and other.
    pub disk: BTreeMap<String, u64>,
    pub worker_running: bool,
    /// What whoever is writing is doing, or waiting for.
    pub activity: Option<String>,
    /// Why capture is not getting anywhere.
    pub trouble: Option<String>,
    pub capture_enabled: bool,
    /// The state of search by word, in words.
    pub word_search: String,
    /// The state of search by meaning, and if it is not available, why.
    pub meaning_search: String,
    pub agents: Vec<AgentStatus>,
    pub spaces: Vec<SpaceStatus>,
    pub unread_records: u64,
    /// The first few of them.
    pub unread: Vec<UnreadView>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct AgentStatus {
    pub agent: String,
    pub sessions: u64,
    pub latest_event: Option<Time>,
    pub last_hook: Option<Time>,
    /// Transcripts that are newer than the record.
    pub behind: u64,
    /// Whether its hooks are installed. None if Hansard does not wire it, or it is not on this machine.
    pub wired: Option<bool>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct UnreadView {
    pub file: String,
    /// None if it is about the whole file.
    pub line: Option<u64>,
    pub reason: String,
}

/// Its source's name, its path, and how it now is.
type Transcript = (&'static str, String, Option<Stamp>);

fn size(path: &Path) -> u64 {
    match path.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0, |file| file.len()),
    }
}

impl Hansard {
    /// `wired` says of an agent whether its hooks are installed.
    pub fn status(&self, wired: &dyn Fn(&str) -> Option<bool>) -> Result<Status> {
        let transcripts = self.transcripts()?;
        let (totals, counted) =
            self.store.record.snapshot(|| anyhow::Ok((self.store.record.totals()?, self.store.record.agents()?)))?;
        let documents = counted.iter().find(|(agent, ..)| agent == DOCUMENTS.name).map_or(0, |(_, count, _)| *count);
        let (unread_records, unread) = self.store.record.unread(LISTED_UNREAD)?;
        let mut disk = BTreeMap::new();
        for entry in self.store.home.folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let purposes = [
                ("hansard.db-", "log"),
                ("hansard.db", "record"),
                ("words-", "words"),
                ("vectors-", "vectors"),
                ("graph-", "graph"),
            ];
            let purpose =
                purposes.into_iter().find(|(start, _)| name.starts_with(start)).map_or("other", |(_, purpose)| purpose);
            *disk.entry(purpose.to_owned()).or_default() += size(&entry.path());
        }
        let worker_running = self.store.home.is_locked(Lock::Worker);
        // A hook that met our probe of the lock took it for a worker.
        if !worker_running && self.store.home.has_hints() {
            let _ = self.store.home.wake();
        }
        Ok(Status {
            sessions: totals.sessions as u64 - documents,
            events: totals.events as u64,
            notes: self.store.record.note_count()?,
            documents,
            facts: self.store.record.fact_count()?,
            store: self.store.home.folder.display().to_string(),
            text_bytes: totals.bytes as u64,
            disk,
            worker_running,
            activity: self.store.home.flag(Flag::Activity).filter(|_| self.store.home.is_locked(Lock::Capture)),
            trouble: self.store.home.stall(),
            capture_enabled: self.store.config.capture.enabled,
            word_search: self.word_search(totals.seq).unwrap_or_else(|error| format!("to be rebuilt: {error}")),
            meaning_search: self.meaning_search().unwrap_or_else(|error| format!("to be rebuilt: {error}")),
            agents: self.store.record.snapshot(|| self.agents(&counted, transcripts, wired))?,
            spaces: self.sharing().spaces(None)?,
            unread_records,
            unread: unread
                .into_iter()
                .map(|found| UnreadView {
                    file: found.path,
                    line: Some(found.unread.line).filter(|line| *line > 0),
                    reason: found.unread.reason,
                })
                .collect(),
        })
    }

    fn word_search(&self, head: i64) -> Result<String> {
        let mark = words::open(&self.store.home, &self.store.record)?
            .map(|index| index.mark())
            .transpose()?
            .unwrap_or_default();
        Ok(if mark.seq >= head {
            "up to date".to_owned()
        } else {
            format!("catching up, {}% indexed", 100 * mark.seq / head)
        })
    }

    fn meaning_search(&self) -> Result<String> {
        let model = &self.store.config.semantic.model;
        if !self.store.config.semantic.enabled {
            return Ok("switched off in config.toml".to_owned());
        } else if let Some(trouble) = self.store.home.flag(Flag::ModelTrouble) {
            return Ok(format!("unavailable: {trouble}"));
        } else if self.store.home.hub().find(model).is_none() {
            return Ok(format!("waiting for {model}, which the worker downloads once there is text"));
        }
        let vectors = vectors::open(&self.store.home, &self.store.record, model)?;
        Ok(format!(
            "{:.0}% embedded with {model}, {} passages",
            (100.0 * vectors::share_done(&vectors, &self.store.record)?).floor(),
            vectors.count()
        ))
    }

    /// Looking at every transcript is half of the work, so it goes on beside the rest.
    fn transcripts(&self) -> Result<Receiver<Transcript>> {
        let gate = Gate::new(&self.store.config, &self.store.home)?;
        let places = self.store.home.environment.clone();
        let (sender, receiver) = crossbeam_channel::unbounded();
        std::thread::spawn(move || {
            let found = SOURCES.iter().flat_map(|source| hansard_agents::scan(source, &places).flatten());
            found
                .map(|Found { path, source }| (source.name, path.to_string_lossy().into_owned(), Stamp::of(&path).ok()))
                .filter(|(_, path, _)| !gate.bars_path(path))
                .try_for_each(|transcript| sender.send(transcript))
        });
        Ok(receiver)
    }

    fn agents(
        &self,
        counted: &[(String, u64, Time)],
        transcripts: Receiver<Transcript>,
        wired: &dyn Fn(&str) -> Option<bool>,
    ) -> Result<Vec<AgentStatus>> {
        let names = counted.iter().map(|(agent, ..)| agent.as_str()).chain(SOURCES.iter().map(|source| source.name));
        let mut behind: BTreeMap<&str, u64> = names.map(|agent| (agent, 0)).collect();
        let redactor = Redactor::of(&self.store.record)?;
        for (agent, path, stamp) in transcripts {
            let read = self
                .store
                .record
                .file(&stored_path(agent, &path, &redactor))?
                .map(|file| Stamp { size: file.size, modified: file.modified });
            *behind.entry(agent).or_default() += u64::from(stamp != read);
        }
        let status = |(agent, behind): (&str, u64)| {
            let known = counted.iter().find(|(name, ..)| name == agent);
            let (sessions, latest_event) = (known.map_or(0, |(_, count, _)| *count), known.map(|(.., time)| *time));
            AgentStatus {
                agent: agent.to_owned(),
                sessions,
                latest_event,
                last_hook: self.store.home.last_fired(agent),
                behind,
                wired: wired(agent),
            }
        };
        Ok(behind
            .into_iter()
            .map(status)
            .filter(|agent| agent.sessions + agent.behind > 0 || agent.wired.is_some())
            .collect())
    }
}
