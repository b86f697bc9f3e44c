//! Backups, which are copies of the record's file, and salvage from a record that is damaged.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hansard_model::{SessionInfo, Time};
use hansard_store::{Error, Record, StoredEvent};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Imported, Line, Loader, export};
use crate::capture::Writer;
use crate::config::Config;
use crate::home::Lock;
use crate::{Hansard, Home, Progress, Refusal, forget};

/// Salvage gives up on finding further events after this many numbers in a row have none.
const LONGEST_HOLE: i64 = 2_000_000;

type Part = fn(&Record, export::Emit) -> Result<()>;

/// What a copy of the record holds.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Copied {
    pub path: String,
    pub sessions: i64,
    pub events: i64,
    pub notes: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Salvaged {
    pub store: String,
    pub saved: Imported,
    /// None if the count of events could not be read either.
    pub events_lost: Option<u64>,
    /// The parts other than events that could not be read to their end.
    pub incomplete: Vec<&'static str>,
}

impl Copied {
    pub(super) fn of(record: &Record, path: &Path) -> Result<Self> {
        let totals = record.totals()?;
        Ok(Self {
            path: path.display().to_string(),
            sessions: totals.sessions,
            events: totals.events,
            notes: record.note_count()?,
        })
    }
}

fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

fn verified(record: &Record) -> Result<()> {
    let faults = record.faults()?;
    ensure!(faults.is_empty(), "it is damaged: {}", faults.join("; "));
    Ok(())
}

impl Hansard {
    /// An absolute path for a copy, which must not overwrite a part of the store.
    pub(super) fn outside_store(&self, path: &Path) -> Result<PathBuf> {
        let path = std::path::absolute(path)?;
        let is_inside = path
            .parent()
            .and_then(|folder| dunce::canonicalize(folder).ok())
            .zip(dunce::canonicalize(&self.home.folder).ok());
        if is_inside.is_some_and(|(folder, store)| folder.starts_with(store)) || path.is_dir() {
            return Err(Refusal::invalid("name a file outside the store's folder"));
        }
        Ok(path)
    }

    /// Takes a consistent copy while everything runs, and verifies it before it replaces an earlier one.
    pub fn backup(&self, path: &Path) -> Result<Copied> {
        let path = self.outside_store(path)?;
        let copied = self.record.copy_to(&path, verified);
        copied.with_context(|| format!("cannot back up to {}", path.display()))?;
        Copied::of(&Record::open_to_read(&path)?, &path)
    }
}

impl Home {
    /// Replaces the record with a backup, in one step. What was forgotten since stays forgotten, and the record that
    /// is replaced is kept beside it.
    pub fn restore(&self, backup: &Path, progress: Progress) -> Result<Copied> {
        let config = Config::load(&self.config)?;
        let _rebuild = self.lock(Lock::Rebuild)?;
        let lock = self.lock(Lock::Capture)?;
        self.sweep("restore", &[])?;
        let folder = tempfile::Builder::new().prefix("restore-").tempdir_in(&self.folder)?;
        let draft = folder.path().join("hansard.db");
        let prepare = || -> Result<Record> {
            // Not `fs::copy`, which would bring the backup's permissions along.
            std::io::copy(&mut File::open(backup)?, &mut File::create(&draft)?)?;
            if let Ok(mut log) = File::open(with_ending(backup, "-wal")) {
                std::io::copy(&mut log, &mut File::create(with_ending(&draft, "-wal"))?)?;
            }
            let record = Record::open_to_write(&draft).map_err(|error| match error {
                Error::Damaged(_) => Refusal::invalid("it is damaged, or no backup; `hansard import` reads exports"),
                error => error.into(),
            })?;
            verified(&record).map(|()| record)
        };
        let restored = prepare().with_context(|| format!("cannot restore {}", backup.display()))?;
        let kept = self.folder.join(format!("hansard.replaced-{}.backup", Time::now().0));
        let is_sound = |record: &Record| record.faults().is_ok_and(|faults| faults.is_empty());
        let carry_over =
            |current: &Record| restored.write(|tx| export::forgotten(current, &mut |line| forget::reapply(tx, line)));
        // What was forgotten leaves the draft, so that it is never in the live record again.
        let finish_draft = || {
            forget::enforce(&Writer::acquire(&Self::sealed(folder.path(), &self.places.home), &config, progress)?)?;
            restored.write(forget::spare_copies)
        };
        match Some(self.record()).filter(|path| path.exists()).map(|path| Record::open_to_write(&path)) {
            Some(Ok(mut current)) if is_sound(&current) => {
                carry_over(&current)?;
                finish_draft()?;
                current.copy_to(&kept, |_| anyhow::Ok(()))?;
                current.replace_with(&restored)?;
            }
            Some(Err(error @ (Error::Newer(_) | Error::Io(_) | Error::Full))) => return Err(error.into()),
            unusable => {
                drop(unusable);
                if let Ok(current) = Record::open_damaged(&self.record()) {
                    let _ = carry_over(&current);
                }
                finish_draft()?;
                let whole = folder.path().join("whole.db");
                restored.copy_to(&whole, |_| anyhow::Ok(()))?;
                for ending in ["", "-wal", "-shm"] {
                    let part = with_ending(&self.record(), ending);
                    part.exists().then(|| fs::rename(&part, with_ending(&kept, ending))).transpose()?;
                }
                fs::rename(whole, self.record())?;
            }
        }
        drop((lock, restored, folder));
        let writer = Writer::acquire(self, &config, progress)?;
        forget::purge(&writer)?;
        Copied::of(&writer.record, &self.record())
    }

    /// Copies what can be read of the record into a new store. The damaged one is only read.
    pub fn salvage(&self, into: &Path, progress: Progress) -> Result<Salvaged> {
        let home = Self::sealed(&std::path::absolute(into)?, &self.places.home);
        if home.folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Refusal::invalid(format!("{} is not empty; name a new folder", into.display())));
        }
        let damaged = Record::open_damaged(&self.record()).context(
            "nothing of the record can be read; restore a backup, or move the store away and run `hansard ingest`",
        )?;
        let (config, mut incomplete) = (Config::default(), Vec::new());
        let writer = Writer::acquire(&home, &config, progress)?;
        let saved = Loader::run(&writer, |loader| {
            let parts: [(_, Part); 5] = [
                ("folders", export::folders),
                ("events", salvage_events),
                ("notes", salvage_notes),
                ("facts", export::facts),
                ("tombstones", export::forgotten),
            ];
            for (name, part) in parts {
                let mut unwritten = None;
                let read = part(&damaged, &mut |line| {
                    loader.push(line).map_err(|error| anyhow::anyhow!("{}", unwritten.insert(error)))
                });
                unwritten.map_or(Ok(()), Err)?;
                incomplete.extend(read.is_err().then_some(name));
            }
            Ok(())
        })?;
        let _ = fs::copy(&self.config, &home.config);
        let events_lost = damaged.totals().ok().map(|totals| (totals.events as u64).saturating_sub(saved.events));
        Ok(Salvaged { store: home.folder.display().to_string(), saved, events_lost, incomplete })
    }
}

/// Reads each item by its number, so that a bad page costs only what is on it. `read` says whether it found one.
fn each_number(damaged: &Record, mut read: impl FnMut(i64) -> Result<bool>) -> Result<()> {
    let (last, mut found, mut seq) = (damaged.totals().map_or(i64::MAX, |totals| totals.seq), 0, 1);
    while seq <= last && seq - found <= LONGEST_HOLE {
        found = if read(seq)? { seq } else { found };
        seq += 1;
    }
    Ok(())
}

fn salvage_events(damaged: &Record, emit: export::Emit) -> Result<()> {
    let mut open = None;
    each_number(damaged, |seq| {
        let Ok(Some(StoredEvent { row, event })) = damaged.event(seq) else { return Ok(false) };
        let forks = damaged.forks_holding(seq).unwrap_or_default();
        for (thread, session) in [(row.thread, row.session)].into_iter().chain(forks) {
            if open.replace(thread) != Some(thread) {
                let info =
                    SessionInfo { agent: "salvaged".to_owned(), id: session.to_string(), ..SessionInfo::default() };
                let nameless = Line::Session { project: info.agent.clone(), root: None, info };
                emit(export::thread_line(damaged, session, thread).ok().flatten().unwrap_or(nameless))?;
            }
            emit(Line::Event(event.clone()))?;
        }
        Ok(true)
    })
}

/// One bad revision fails its whole page, so then each note's current revision is read alone.
fn salvage_notes(damaged: &Record, emit: export::Emit) -> Result<()> {
    export::notes(damaged, emit).or_else(|error| {
        each_number(damaged, |seq| match damaged.note_at(seq) {
            Ok(Some(stored)) => emit(Line::Note(stored.note)).map(|()| true),
            _ => Ok(damaged.event_row(seq).is_ok_and(|row| row.is_some())),
        })?;
        Err(error)
    })
}
