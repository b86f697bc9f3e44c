//! What was injected into which session, and whether the agent then opened it.
//!
//! Hooks write this and must never wait, so it is kept apart from the record: one small file per live session, of refs
//! and times only.

use std::collections::HashSet;
use std::fs::{self, DirEntry, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use hansard_home::{Home, platform};
use hansard_model::{Ref, Time, Uid};
use hansard_request::{Page, Paging};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::moment::Moment;
use crate::recaller::Recaller;

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// A file that has grown beyond this is deleted, however new it is.
const MOST_FILE_BYTES: u64 = 1 << 20;
/// The file, beside those of the sessions, that lists the refs that were read and when.
const OPENED: &str = "opened";
/// A file's time can be coarser than the times in it.
const FILE_TIME_SLACK: Duration = Duration::from_secs(1);
const DEFAULT_LIMIT: usize = 30;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Recall {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub time: Time,
    pub moment: Moment,
    /// The agent and session that received it.
    pub agent: String,
    pub session: String,
    /// Whether it was read afterwards.
    #[serde(default)]
    pub opened: bool,
}

impl Recall {
    /// Sorts the latest first, and those of one instant by a hash.
    fn order(&self) -> [i64; 2] {
        let id = Uid::of(&[&self.agent, &self.session, &self.reference.to_string(), &self.moment.to_string()]);
        [-self.time.0, id.number() >> 32]
    }
}

/// The lines of a file that parse. A missing file has none.
fn read_lines<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    let text = fs::read_to_string(path).unwrap_or_default();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

fn append_lines(path: &Path, items: &[impl Serialize]) -> Result<()> {
    let mut text = String::new();
    for item in items {
        text.push_str(&serde_json::to_string(item)?);
        text.push('\n');
    }
    let mut file = File::options().create(true).append(true).open(path)?;
    Ok(file.write_all(text.as_bytes())?)
}

fn recalls_folder(home: &Home) -> PathBuf {
    home.folder.join("recalls")
}

fn session_file(home: &Home, agent: &str, session: &str) -> PathBuf {
    recalls_folder(home).join(Uid::session(agent, session).to_string())
}

fn opened_file(home: &Home) -> PathBuf {
    recalls_folder(home).join(OPENED)
}

fn modified(entry: &DirEntry) -> Option<Time> {
    Some(entry.metadata().ok()?.modified().ok()?.into())
}

/// Each file with the time of its last entry, latest first.
fn files_by_time(home: &Home) -> Vec<(Time, PathBuf)> {
    let Ok(entries) = fs::read_dir(recalls_folder(home)) else { return Vec::new() };
    let mut files: Vec<_> = entries.flatten().filter_map(|entry| Some((modified(&entry)?, entry.path()))).collect();
    files.sort_by(|a, b| b.cmp(a));
    files
}

/// What a session is not given again: all that it has received, except the openings from before its last compaction.
pub(crate) fn still_visible(home: &Home, agent: &str, session: &str) -> HashSet<Ref> {
    let given: Vec<Recall> = read_lines(&session_file(home, agent, session));
    let last_compaction = given.iter().rfind(|recall| recall.moment == Moment::Compaction);
    let compacted = last_compaction.map_or(Time::MIN, |recall| recall.time);
    given
        .into_iter()
        .filter(|recall| recall.time >= compacted || !recall.moment.is_opening())
        .map(|recall| recall.reference)
        .collect()
}

pub fn has_injected(home: &Home, agent: &str, session: &str) -> bool {
    session_file(home, agent, session).exists()
}

/// Writes down that a session was given these refs.
pub fn record_injection(home: &Home, agent: &str, session: &str, moment: Moment, refs: &[Ref]) -> Result<()> {
    let time = Time::now();
    let recall = |reference: &Ref| Recall {
        reference: *reference,
        time,
        moment,
        agent: agent.to_owned(),
        session: session.to_owned(),
        opened: false,
    };
    platform::create_private_folder(&recalls_folder(home))?;
    let recalls: Vec<Recall> = refs.iter().map(recall).collect();
    append_lines(&session_file(home, agent, session), &recalls)
}

/// Writes down that a ref was read. Any other name is ignored.
pub(crate) fn note_opened(home: &Home, name: &str) {
    let Ok(reference) = name.parse::<Ref>() else { return };
    // A sandbox may forbid this, which is no reason for a read to fail.
    let _ = append_lines(&opened_file(home), &[(reference, Time::now())]);
}

/// Deletes the files that are too old or too big.
pub fn prune_recalls(home: &Home, now: Time) {
    for (last_entry, path) in files_by_time(home) {
        if last_entry < now - KEPT_FOR || path.metadata().is_ok_and(|file| file.len() > MOST_FILE_BYTES) {
            let _ = fs::remove_file(path);
        }
    }
}

/// The first `count` recalls after a cursor. Files that are too old to hold any of them are not read.
fn recalls_after(home: &Home, after: Option<[i64; 2]>, count: usize) -> Vec<Recall> {
    let mut recalls: Vec<Recall> = Vec::new();
    for (last_entry, path) in files_by_time(home) {
        if recalls.get(count - 1).is_some_and(|oldest| oldest.time > last_entry + FILE_TIME_SLACK) {
            break;
        }
        let in_file: Vec<Recall> = read_lines(&path);
        recalls.extend(in_file.into_iter().filter(|recall| after.is_none_or(|after| recall.order() > after)));
        recalls.sort_by_cached_key(Recall::order);
        recalls.truncate(count);
    }
    recalls
}

impl Recaller<'_> {
    /// What was injected in the last 30 days, latest first.
    pub fn recalls(&self, paging: &Paging) -> Result<Page<Recall>> {
        let home = &self.store.home;
        let reads: Vec<(Ref, Time)> = read_lines(&opened_file(home));
        let page = paging.by_key(DEFAULT_LIMIT, |after, count| Ok(recalls_after(home, after, count)), Recall::order)?;
        page.try_map(|recall| {
            let opened = reads.iter().any(|(reference, time)| *reference == recall.reference && *time >= recall.time);
            Ok(Recall { opened, ..recall })
        })
    }
}
