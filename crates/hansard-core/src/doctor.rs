//! Checks a store from end to end, and names the remedy for each fault.

use std::path::Path;

use anyhow::{Result, ensure};
use hansard_derive::{graph, vectors, words};
use hansard_home::config::Config;
use hansard_home::{Flag, Home, Writer, platform};
use hansard_request::Progress;
use hansard_store::Record;
use schemars::JsonSchema;
use serde::Serialize;

use crate::facade::Hansard;
use crate::status::AgentStatus;

const LEAST_FREE_BYTES: u64 = 100 << 20;
const LARGEST_LOG_BYTES: u64 = 100 << 20;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Check {
    pub name: &'static str,
    /// None if all is well.
    pub fault: Option<String>,
    pub remedy: Option<&'static str>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Diagnosis {
    pub sound: bool,
    pub checks: Vec<Check>,
    pub agents: Vec<AgentStatus>,
    /// What the user should know, though the store is sound.
    pub warnings: Vec<String>,
}

impl Diagnosis {
    fn check<T>(&mut self, name: &'static str, remedy: &'static str, outcome: Result<T>) -> Option<T> {
        let fault = outcome.as_ref().err().map(|error| format!("{error:#}"));
        self.checks.push(Check { name, remedy: fault.as_ref().map(|_| remedy), fault });
        outcome.ok()
    }
}

fn private(path: &Path) -> Result<()> {
    ensure!(!path.exists() || platform::is_private(path)?, "others can read {}", path.display());
    Ok(())
}

/// `wired` says of an agent whether its hooks are installed.
pub fn doctor(home: &Home, wired: &dyn Fn(&str) -> Option<bool>) -> Diagnosis {
    let mut diagnosis = Diagnosis::default();
    let config = diagnosis.check(
        "settings",
        "correct config.toml; docs/configuration.md lists its keys",
        Config::load(&home.config),
    );
    let sound = home.open_record().and_then(|record| {
        let faults = record.faults()?;
        ensure!(faults.is_empty(), "{}", faults.join("; "));
        Ok(record)
    });
    let remedy = match sound.as_ref().err().and_then(|error| error.downcast_ref()) {
        Some(hansard_store::Error::Newer(_)) => "upgrade Hansard",
        _ => {
            "`hansard restore BACKUP`, or `hansard doctor --salvage NEW_FOLDER` to copy all that can be read into a new store"
        }
    };
    if let Some(record) = diagnosis.check("record", remedy, sound).filter(|_| home.record().exists()) {
        diagnosis.check(
            "permissions",
            "chmod -R go-rwx on the store's folder",
            private(&home.folder).and_then(|()| private(&home.record())),
        );
        diagnosis.check(
            "writing",
            "make the store's folder and its files writable, or run this outside the sandbox",
            check_is_writable(home),
        );
        let network = platform::network_file_system(&home.folder);
        diagnosis.check(
            "file system",
            "move the store to a local disk, and set HANSARD_HOME to it; `hansard sync` shares it between machines",
            network.map_or(Ok(()), |kind| {
                Err(anyhow::anyhow!(
                    "the store is on a network file system ({kind}), where SQLite's locks are not safe"
                ))
            }),
        );
        let room = platform::free_bytes(&home.folder).filter(|free| *free < LEAST_FREE_BYTES);
        diagnosis.check(
            "free space",
            "free some space on this disk",
            room.map_or(Ok(()), |free| Err(anyhow::anyhow!("{} MB is free", free >> 20))),
        );
        let log = Some(record.log_bytes()).filter(|bytes| *bytes > LARGEST_LOG_BYTES);
        diagnosis.check(
            "log",
            "close the program that has hansard.db open, then run `hansard ingest`",
            log.map_or(Ok(()), |bytes| Err(anyhow::anyhow!("it has grown to {} MB", bytes >> 20))),
        );
        check_derived(home, &record, config.as_ref(), &mut diagnosis);
    }
    if let Ok(status) = Hansard::open(home.clone()).and_then(|hansard| hansard.status(wired)) {
        diagnosis.warnings.extend(
            status.trouble.map(|trouble| format!("capture has stalled: {trouble}; `hansard ingest` tries again")),
        );
        diagnosis.warnings.extend((status.unread_records > 0).then(|| {
            format!(
                "{} could not be read; `hansard status` lists them",
                hansard_model::text::count(status.unread_records, "record")
            )
        }));
        diagnosis.warnings.extend(home.flag(Flag::ModelTrouble).map(|trouble| {
            format!("search by meaning is unavailable: {trouble}; `hansard ingest --embed` tries again")
        }));
        for address in status.spaces.iter().flat_map(|space| &space.unshared_addresses) {
            diagnosis.warnings.push(format!(
                "{address} joined a shared project later, and is not sent until you run `hansard sync share` there"
            ));
        }
        diagnosis.agents = status.agents;
    }
    diagnosis.sound = diagnosis.checks.iter().all(|check| check.fault.is_none());
    diagnosis
}

fn check_is_writable(home: &Home) -> Result<()> {
    let folder = (home.folder.clone(), tempfile::tempfile_in(&home.folder).is_ok());
    let record = (home.record(), Record::is_writable(&home.record())?);
    for (path, can_write) in [folder, record] {
        // The administrator can write to anything, but the store's owner may be someone else.
        let is_writable = can_write && !path.metadata()?.permissions().readonly();
        ensure!(is_writable, "{} is read-only, so nothing new is recorded", path.display());
    }
    Ok(())
}

fn check_derived(home: &Home, record: &Record, config: Option<&Config>, diagnosis: &mut Diagnosis) {
    let words = words::verify(home, record).and_then(|()| words::compare(home, record));
    let words = diagnosis.check("word index", "the worker is rebuilding it; `hansard reindex` does so now", words);
    let graph = diagnosis.check(
        "graph",
        "the worker is rebuilding it; `hansard graph rebuild` does so now",
        graph::verify(home, record),
    );
    let vectors = config.filter(|config| config.semantic.enabled).map(|config| {
        let sound = vectors::open(home, record, &config.semantic.model).and_then(|vectors| Ok(vectors.verify()?));
        diagnosis.check("vectors", "the worker is making them again; `hansard ingest --embed` does so now", sound)
    });
    if words.is_none() || graph.is_none() || vectors == Some(None) {
        home.lower(Flag::Verified);
        home.nudge();
    }
}

/// Builds a new word index beside the live one, then swaps. Returns the number of passages.
pub fn reindex(home: &Home, progress: Progress) -> Result<u64> {
    words::rebuild(&Writer::acquire(home, &Config::load(&home.config)?, progress)?)
}
