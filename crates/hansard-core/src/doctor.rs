//! Checks a store from end to end, and names the remedy for each fault.

use anyhow::{Result, bail, ensure};
use hansard_derive::{graph, vectors, words};
use hansard_home::config::Config;
use hansard_home::{Flag, Home, Writer, platform};
use hansard_model::text::count;
use hansard_request::Progress;
use hansard_store::Record;
use schemars::JsonSchema;
use serde::Serialize;

use crate::facade::Hansard;
use crate::status::{AgentStatus, Status};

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
    /// Enters a check, with its remedy if it has failed. Returns what it found if it has passed.
    fn check<T>(&mut self, name: &'static str, remedy: &'static str, outcome: Result<T>) -> Option<T> {
        match outcome {
            Ok(found) => {
                self.checks.push(Check { name, fault: None, remedy: None });
                Some(found)
            }
            Err(error) => {
                self.checks.push(Check { name, fault: Some(format!("{error:#}")), remedy: Some(remedy) });
                None
            }
        }
    }
}

/// `wired` says of an agent whether its hooks are installed.
pub fn doctor(home: &Home, wired: &dyn Fn(&str) -> Option<bool>) -> Diagnosis {
    let mut diagnosis = Diagnosis::default();
    let remedy = "correct config.toml; docs/configuration.md lists its keys";
    let config = diagnosis.check("settings", remedy, Config::load(&home.config));
    if let Some(record) = check_record(home, &mut diagnosis)
        && home.record_path().exists()
    {
        check_files(home, &record, &mut diagnosis);
        check_derived(home, &record, config.as_ref(), &mut diagnosis);
    }
    // Whatever keeps the status from being read has been reported by one of the checks.
    if let Ok(status) = Hansard::open(home.clone()).and_then(|hansard| hansard.status(wired)) {
        diagnosis.warnings = warnings(home, &status);
        diagnosis.agents = status.agents;
    }
    diagnosis.sound = diagnosis.checks.iter().all(|check| check.fault.is_none());
    diagnosis
}

fn check_record(home: &Home, diagnosis: &mut Diagnosis) -> Option<Record> {
    let opened = open_if_sound(home);
    let error = opened.as_ref().err().and_then(|error| error.downcast_ref());
    let remedy = if let Some(hansard_store::Error::Newer(_)) = error {
        "upgrade Hansard"
    } else {
        "`hansard restore BACKUP`, or `hansard doctor --salvage NEW_FOLDER` to copy all that can be read into a new store"
    };
    diagnosis.check("record", remedy, opened)
}

fn open_if_sound(home: &Home) -> Result<Record> {
    let record = home.open_record()?;
    let faults = record.faults()?;
    ensure!(faults.is_empty(), "{}", faults.join("; "));
    Ok(record)
}

fn check_files(home: &Home, record: &Record, diagnosis: &mut Diagnosis) {
    diagnosis.check("permissions", "chmod -R go-rwx on the store's folder", ensure_private(home));
    diagnosis.check(
        "writing",
        "make the store's folder and its files writable, or run this outside the sandbox",
        ensure_writable(home),
    );
    diagnosis.check(
        "file system",
        "move the store to a local disk, and set HANSARD_HOME to it; `hansard sync` shares it between machines",
        ensure_local(home),
    );
    diagnosis.check("free space", "free some space on this disk", ensure_room(home));
    diagnosis.check(
        "log",
        "close the program that has hansard.db open, then run `hansard ingest`",
        ensure_small_log(record),
    );
}

fn ensure_private(home: &Home) -> Result<()> {
    for path in [&home.folder, &home.record_path()] {
        ensure!(!path.exists() || platform::is_private(path)?, "others can read {}", path.display());
    }
    Ok(())
}

fn ensure_writable(home: &Home) -> Result<()> {
    let folder = (home.folder.clone(), tempfile::tempfile_in(&home.folder).is_ok());
    let record = (home.record_path(), Record::is_writable(&home.record_path())?);
    for (path, can_write) in [folder, record] {
        // The administrator can write to anything, but the store's owner may be someone else.
        let is_writable = can_write && !path.metadata()?.permissions().readonly();
        ensure!(is_writable, "{} is read-only, so nothing new is recorded", path.display());
    }
    Ok(())
}

fn ensure_local(home: &Home) -> Result<()> {
    if let Some(kind) = platform::network_file_system(&home.folder) {
        bail!("the store is on a network file system ({kind}), where SQLite's locks are not safe");
    }
    Ok(())
}

fn ensure_room(home: &Home) -> Result<()> {
    if let Some(free) = platform::free_bytes(&home.folder) {
        ensure!(free >= LEAST_FREE_BYTES, "{} MB is free", free >> 20);
    }
    Ok(())
}

fn ensure_small_log(record: &Record) -> Result<()> {
    let bytes = record.log_bytes();
    ensure!(bytes <= LARGEST_LOG_BYTES, "it has grown to {} MB", bytes >> 20);
    Ok(())
}

/// Also has the worker rebuild what is damaged, as the remedies say.
fn check_derived(home: &Home, record: &Record, config: Option<&Config>, diagnosis: &mut Diagnosis) {
    let first = diagnosis.checks.len();
    diagnosis.check(
        "word index",
        "the worker is rebuilding it; `hansard reindex` does so now",
        words::verify(home, record).and_then(|()| words::compare(home, record)),
    );
    diagnosis.check(
        "graph",
        "the worker is rebuilding it; `hansard graph rebuild` does so now",
        graph::verify(home, record),
    );
    if let Some(config) = config
        && config.semantic.enabled
    {
        diagnosis.check(
            "vectors",
            "the worker is making them again; `hansard ingest --embed` does so now",
            vectors::open(home, record, &config.semantic.model).and_then(|vectors| Ok(vectors.verify()?)),
        );
    }
    if diagnosis.checks[first..].iter().any(|check| check.fault.is_some()) {
        home.lower(Flag::Verified);
        home.request_scan();
    }
}

fn warnings(home: &Home, status: &Status) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(trouble) = &status.trouble {
        warnings.push(format!("capture has stalled: {trouble}; `hansard ingest` tries again"));
    }
    if status.unread_records > 0 {
        let records = count(status.unread_records, "record");
        warnings.push(format!("{records} could not be read; `hansard status` lists them"));
    }
    if let Some(trouble) = home.flag(Flag::ModelTrouble) {
        warnings.push(format!("search by meaning is unavailable: {trouble}; `hansard ingest --embed` tries again"));
    }
    for address in status.spaces.iter().flat_map(|space| &space.unshared_addresses) {
        warnings.push(format!(
            "{address} joined a shared project later, and is not sent until you run `hansard sync share` there"
        ));
    }
    warnings
}

/// Builds a new word index beside the live one, then swaps. Returns the number of passages.
pub fn reindex(home: &Home, progress: Progress) -> Result<u64> {
    let config = Config::load(&home.config)?;
    words::rebuild(&Writer::acquire(home, &config, progress)?)
}
