//! What the store holds, and whether capture is keeping up.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use crossbeam_channel::Receiver;
use hansard_agents::{DOCUMENTS, SOURCES, Stamp};
use hansard_derive::{vectors, words};
use hansard_engine::capture::stored_path;
use hansard_gate::Gate;
use hansard_home::redact::Redactor;
use hansard_home::{Flag, Home, Lock, Store};
use hansard_model::{Seq, Time};
use hansard_store::UnreadRecord;
use hansard_sync::SpaceStatus;
use schemars::JsonSchema;
use serde::Serialize;

use crate::facade::Hansard;

const LISTED_UNREAD: usize = 20;
/// What the store's files are for, by the start of their names. The first that fits counts.
const PURPOSES: &[(&str, &str)] = &[
    ("hansard.db-", "log"),
    ("hansard.db", "record"),
    ("words-", "words"),
    ("vectors-", "vectors"),
    ("graph-", "graph"),
];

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

/// A transcript as it now is on the disk.
struct Transcript {
    agent: &'static str,
    path: String,
    stamp: Option<Stamp>,
}

/// An agent's name, its number of sessions, and the time of its latest event.
type AgentCount = (String, u64, Time);

impl Hansard {
    /// `wired` says of an agent whether its hooks are installed.
    pub fn status(&self, wired: &dyn Fn(&str) -> Option<bool>) -> Result<Status> {
        let store = &self.store;
        let Store { home, config, record } = store;
        let transcripts = list_transcripts_in_background(store)?;
        // The number of documents is taken from that of sessions, so both must be of the same moment.
        let (totals, counts) = record.snapshot(|| anyhow::Ok((record.totals()?, record.agents()?)))?;
        let documents = count_of(&counts, DOCUMENTS.name).map_or(0, |(_, sessions, _)| *sessions);
        let (unread_records, unread) = record.unread(LISTED_UNREAD)?;
        let disk = disk_by_purpose(home);
        let worker_running = home.is_locked(Lock::Worker);
        // Testing the lock holds it for a moment, and a hook that came just then has left its hint to a worker.
        if !worker_running && home.has_hints() {
            let _ = home.wake();
        }
        let to_be_rebuilt = |error| format!("to be rebuilt: {error}");
        Ok(Status {
            sessions: totals.sessions as u64 - documents,
            events: totals.events as u64,
            notes: record.note_count()?,
            documents,
            facts: record.fact_count()?,
            store: home.folder.display().to_string(),
            text_bytes: totals.bytes as u64,
            disk,
            worker_running,
            activity: activity(home),
            trouble: home.stall(),
            capture_enabled: config.capture.enabled,
            word_search: word_search(store, totals.seq).unwrap_or_else(to_be_rebuilt),
            meaning_search: meaning_search(store).unwrap_or_else(to_be_rebuilt),
            agents: record.snapshot(|| agents(store, &counts, transcripts, wired))?,
            spaces: self.sharing().spaces(None)?,
            unread_records,
            unread: unread.into_iter().map(unread_view).collect(),
        })
    }
}

fn count_of<'a>(counts: &'a [AgentCount], agent: &str) -> Option<&'a AgentCount> {
    counts.iter().find(|(name, ..)| name == agent)
}

fn unread_view(found: UnreadRecord) -> UnreadView {
    let line = (found.unread.line > 0).then_some(found.unread.line);
    UnreadView { file: found.path, line, reason: found.unread.reason }
}

/// A writer that was killed leaves its flag behind, so that counts only while the lock is held.
fn activity(home: &Home) -> Option<String> {
    let activity = home.flag(Flag::Activity)?;
    home.is_locked(Lock::Capture).then_some(activity)
}

fn disk_by_purpose(home: &Home) -> BTreeMap<String, u64> {
    let mut disk = BTreeMap::new();
    for entry in home.folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let known = PURPOSES.iter().find(|(start, _)| name.starts_with(start));
        let purpose = known.map_or("other", |(_, purpose)| purpose);
        *disk.entry(purpose.to_owned()).or_default() += size(&entry.path());
    }
    disk
}

fn size(path: &Path) -> u64 {
    match path.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0, |file| file.len()),
    }
}

fn word_search(store: &Store, head: Seq) -> Result<String> {
    let indexed = match words::open(&store.home, &store.record)? {
        Some(index) => index.mark()?.seq,
        None => 0,
    };
    if indexed >= head {
        return Ok("up to date".to_owned());
    }
    Ok(format!("catching up, {}% indexed", 100 * indexed / head))
}

fn meaning_search(store: &Store) -> Result<String> {
    let Store { home, config, record } = store;
    let model = &config.semantic.model;
    if !config.semantic.enabled {
        return Ok("switched off in config.toml".to_owned());
    }
    if let Some(trouble) = home.flag(Flag::ModelTrouble) {
        return Ok(format!("unavailable: {trouble}"));
    }
    if home.hub().find(model).is_none() {
        return Ok(format!("waiting for {model}, which the worker downloads once there is text"));
    }
    let vectors = vectors::open(home, record, model)?;
    let percent = (100.0 * vectors::share_done(&vectors, record)?).floor();
    Ok(format!("{percent:.0}% embedded with {model}, {} passages", vectors.count()))
}

/// Looking at every transcript is half of the work, so it goes on beside the rest.
fn list_transcripts_in_background(store: &Store) -> Result<Receiver<Transcript>> {
    let gate = Gate::new(&store.config, &store.home)?;
    let environment = store.home.environment.clone();
    let (sender, receiver) = crossbeam_channel::unbounded();
    std::thread::spawn(move || {
        for found in SOURCES.iter().flat_map(|source| hansard_agents::scan(source, &environment).flatten()) {
            let path = found.path.to_string_lossy().into_owned();
            if gate.bars_path(&path) {
                continue;
            }
            let transcript = Transcript { agent: found.source.name, path, stamp: Stamp::of(&found.path).ok() };
            if sender.send(transcript).is_err() {
                return;
            }
        }
    });
    Ok(receiver)
}

/// The agents that have sessions or transcripts here, or that are installed.
fn agents(
    store: &Store,
    counts: &[AgentCount],
    transcripts: Receiver<Transcript>,
    wired: &dyn Fn(&str) -> Option<bool>,
) -> Result<Vec<AgentStatus>> {
    let recorded = counts.iter().map(|(agent, ..)| agent.as_str());
    let known = SOURCES.iter().map(|source| source.name);
    let mut behind: BTreeMap<&str, u64> = recorded.chain(known).map(|agent| (agent, 0)).collect();
    let redactor = Redactor::of(&store.record)?;
    for Transcript { agent, path, stamp } in transcripts {
        let file = store.record.file(&stored_path(agent, &path, &redactor))?;
        let when_read = file.map(|file| Stamp { size: file.size, modified: file.modified });
        if stamp != when_read {
            *behind.entry(agent).or_default() += 1;
        }
    }
    let mut agents = Vec::new();
    for (agent, behind) in behind {
        let count = count_of(counts, agent);
        let status = AgentStatus {
            agent: agent.to_owned(),
            sessions: count.map_or(0, |(_, sessions, _)| *sessions),
            latest_event: count.map(|(.., latest)| *latest),
            last_hook: store.home.last_fired(agent),
            behind,
            wired: wired(agent),
        };
        if status.sessions > 0 || status.behind > 0 || status.wired.is_some() {
            agents.push(status);
        }
    }
    Ok(agents)
}
