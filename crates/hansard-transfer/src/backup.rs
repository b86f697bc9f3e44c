//! Backups, which are copies of the record's file.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hansard_engine::erase;
use hansard_home::config::Config;
use hansard_home::{Home, Lock, Writer};
use hansard_model::{Time, Uid};
use hansard_request::{Actor, Progress, Refusal};
use hansard_store::{Error, Record};
use schemars::JsonSchema;
use serde::Serialize;

use crate::transfer::Transfer;

/// What a copy of the record holds.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Copied {
    pub path: String,
    pub sessions: i64,
    pub events: i64,
    pub notes: u64,
}

impl Copied {
    pub fn of(record: &Record, path: &Path) -> Result<Self> {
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

fn pinned_revisions(record: &Record) -> Result<BTreeSet<Uid>> {
    let mut pinned = BTreeSet::new();
    for stored in record.notes_after(0) {
        let note = stored?.note;
        if note.pinned {
            pinned.insert(note.revision);
        }
    }
    Ok(pinned)
}

impl Transfer<'_> {
    /// An absolute path for a copy. It replaces no part of the store, and no file but an earlier copy of its kind.
    pub(crate) fn place_for_copy(&self, path: &Path, is_same_kind: fn(&Path) -> Result<bool>) -> Result<PathBuf> {
        let path = std::path::absolute(path)?;
        if self.store.home.contains(&path) || path.is_dir() {
            return Err(Refusal::invalid("name a file outside the store's folder"));
        }
        let has_contents = path.metadata().is_ok_and(|file| !file.is_file() || file.len() > 0);
        if has_contents && !(path.is_file() && is_same_kind(&path)?) {
            return Err(Refusal::invalid(format!(
                "{} holds something else; remove it, or name another file",
                path.display()
            )));
        }
        Ok(path)
    }

    /// Takes a consistent copy while everything runs, and verifies it before it replaces an earlier one.
    pub fn backup(&self, path: &Path) -> Result<Copied> {
        let path = self.place_for_copy(path, |path| Ok(Record::is_copy(path)?))?;
        let copied = self.store.record.copy_to(&path, verified);
        copied.with_context(|| format!("cannot back up to {}", path.display()))?;
        Copied::of(&Record::open_to_read(&path)?, &path)
    }
}

/// Replaces the record with a backup, in one step. What was forgotten since stays forgotten, and the record that
/// is replaced is kept beside it. A note that is saved meanwhile waits, and goes into the restored record.
pub fn restore(home: &Home, backup: &Path, actor: Actor, progress: Progress) -> Result<Copied> {
    let config = Config::load(&home.config)?;
    let no_writes = home.lock(Lock::Restore)?;
    let _rebuild = home.lock(Lock::Rebuild)?;
    let lock = home.lock(Lock::Capture)?;
    home.sweep("restore", &[])?;
    let folder = tempfile::Builder::new().prefix("restore-").tempdir_in(&home.folder)?;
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
    let kept = home.folder.join(format!("hansard.replaced-{}.backup", Time::now().0));
    let is_sound = |record: &Record| record.faults().is_ok_and(|faults| faults.is_empty());
    let carry_over = |current: &Record| restored.write(|tx| erase::carry_over(current, tx));
    // What was forgotten leaves the draft, so that it is never in the live record again.
    let finish_draft = || {
        restored.write(erase::take_back_again)?;
        erase::enforce(&Writer::acquire(&Home::sealed(folder.path(), &home.environment.home), &config, progress)?)?;
        restored.write(erase::spare_copies)
    };
    match Some(home.record()).filter(|path| path.exists()).map(|path| Record::open_to_write(&path)) {
        Some(Ok(mut current)) if is_sound(&current) => {
            if actor == Actor::Agent && pinned_revisions(&current)? != pinned_revisions(&restored)? {
                actor.check_may_change_rules()?;
            }
            carry_over(&current)?;
            finish_draft()?;
            current.copy_to(&kept, |_| anyhow::Ok(()))?;
            current.replace_with(&restored)?;
        }
        Some(Err(error @ (Error::Newer(_) | Error::Io(_) | Error::Full))) => return Err(error.into()),
        unusable => {
            drop(unusable);
            if let Ok(current) = Record::open_damaged(&home.record()) {
                let _ = carry_over(&current);
            }
            erase::carry_over_ledger(home, &restored)
                .context("cannot read forgotten.db; without that file, what was forgotten since the backup returns")?;
            finish_draft()?;
            let whole = folder.path().join("whole.db");
            restored.copy_to(&whole, |_| anyhow::Ok(()))?;
            for ending in ["", "-wal", "-shm"] {
                let part = with_ending(&home.record(), ending);
                part.exists().then(|| fs::rename(&part, with_ending(&kept, ending))).transpose()?;
            }
            fs::rename(whole, home.record())?;
        }
    }
    drop((lock, restored, folder, no_writes));
    let writer = Writer::acquire(home, &config, progress)?;
    erase::purge(&writer)?;
    Copied::of(&writer.record, &home.record())
}
