//! What was injected into which session, and whether the agent then opened it.
//!
//! Hooks write this and must never wait, so it is kept apart from the record: one small file per live session, of refs
//! and times only.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use hansard_home::{Home, platform};
use hansard_model::{Ref, Time, Uid};
use hansard_request::{Page, Paging};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::context::Moment;
use crate::recaller::Recaller;

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const OPENED: &str = "opened";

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

fn lines<T: serde::de::DeserializeOwned>(path: &Path) -> Vec<T> {
    fs::read_to_string(path).unwrap_or_default().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

fn append(path: &Path, items: &[impl Serialize]) -> Result<()> {
    let text = items.iter().map(|item| Ok(serde_json::to_string(item)? + "\n")).collect::<Result<String>>()?;
    Ok(File::options().create(true).append(true).open(path)?.write_all(text.as_bytes())?)
}

fn recalls_folder(home: &Home) -> PathBuf {
    home.folder.join("recalls")
}

fn recall_file(home: &Home, agent: &str, session: &str) -> PathBuf {
    recalls_folder(home).join(Uid::session(agent, session).to_string())
}

/// Each file with the time of its last entry, latest first.
fn recall_files(home: &Home) -> Vec<(Time, PathBuf)> {
    let entries = fs::read_dir(recalls_folder(home)).into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?.into(), entry.path()))).collect();
    files.sort_by(|a, b| b.cmp(a));
    files
}

/// What a session has been given since its context was last compacted.
pub(crate) fn still_visible(home: &Home, agent: &str, session: &str) -> HashSet<Ref> {
    let given: Vec<Recall> = lines(&recall_file(home, agent, session));
    let compacted =
        given.iter().rfind(|recall| recall.moment == Moment::Compaction).map_or(Time::MIN, |recall| recall.time);
    given
        .into_iter()
        .filter(|recall| recall.time >= compacted || !recall.moment.is_opening())
        .map(|recall| recall.reference)
        .collect()
}

pub fn has_injected(home: &Home, agent: &str, session: &str) -> bool {
    recall_file(home, agent, session).exists()
}

pub fn note_injected(home: &Home, agent: &str, session: &str, moment: Moment, refs: &[Ref]) -> Result<()> {
    let (time, agent, session) = (Time::now(), agent.to_owned(), session.to_owned());
    let recall = |reference: &Ref| Recall {
        reference: *reference,
        time,
        moment,
        agent: agent.clone(),
        session: session.clone(),
        opened: false,
    };
    platform::create_private_folder(&recalls_folder(home))?;
    append(&recall_file(home, &agent, &session), &refs.iter().map(recall).collect::<Vec<_>>())
}

pub fn prune_recalls(home: &Home, now: Time) {
    let is_big = |path: &Path| path.metadata().is_ok_and(|file| file.len() > 1 << 20);
    recall_files(home)
        .iter()
        .filter(|(time, path)| *time < now - KEPT_FOR || is_big(path))
        .for_each(|(_, path)| drop(fs::remove_file(path)));
}

impl Recaller<'_> {
    /// A sandbox may forbid this, which is no reason for a read to fail.
    pub(crate) fn note_opened(&self, reference: &str) {
        let _ = reference
            .parse::<Ref>()
            .map(|reference| append(&recalls_folder(&self.store.home).join(OPENED), &[(reference, Time::now())]));
    }

    /// What was injected in the last 30 days, latest first.
    pub fn recalls(&self, paging: &Paging) -> Result<Page<Recall>> {
        let key = |recall: &Recall| {
            let id =
                Uid::of(&[&recall.agent, &recall.session, &recall.reference.to_string(), &recall.moment.to_string()]);
            [-recall.time.0, id.number() >> 32]
        };
        let fetch = |after: Option<[i64; 2]>, count: usize| {
            let mut recalls: Vec<Recall> = Vec::new();
            for (last_entry, path) in recall_files(&self.store.home) {
                if recalls.get(count - 1).is_some_and(|oldest| oldest.time > last_entry + Duration::from_secs(1)) {
                    break;
                }
                recalls.extend(lines(&path).into_iter().filter(|recall| Some(key(recall)) > after));
                recalls.sort_by_cached_key(key);
                recalls.truncate(count);
            }
            Ok(recalls)
        };
        let opened: Vec<(Ref, Time)> = lines(&recalls_folder(&self.store.home).join(OPENED));
        let was_opened = |recall: &Recall| {
            opened.iter().any(|(reference, time)| *reference == recall.reference && *time >= recall.time)
        };
        paging.by_key(30, fetch, key)?.try_map(|recall| Ok(Recall { opened: was_opened(&recall), ..recall }))
    }
}
