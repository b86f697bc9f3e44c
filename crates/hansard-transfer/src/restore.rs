//! Puts a backup in the record's place.
//!
//! The backup is first copied into a draft, and what was forgotten since is taken out of the draft. Only then does the
//! draft become the record, so forgotten text is never in the live record again.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hansard_engine::erase;
use hansard_home::config::Config;
use hansard_home::{Home, Lock, Writer};
use hansard_model::{Time, Uid};
use hansard_request::{Actor, Progress, Refusal};
use hansard_store::{Error, Record};

use crate::backup::verify;
use crate::copied::Copied;

/// Replaces the record with a backup, in one step. What was forgotten since stays forgotten, and the record that
/// is replaced is kept beside it. A note that is saved meanwhile waits, and goes into the restored record.
pub fn restore(home: &Home, backup: &Path, actor: Actor, progress: Progress) -> Result<Copied> {
    let config = Config::load(&home.config)?;
    let restore_lock = home.lock(Lock::Restore)?;
    let _rebuild_lock = home.lock(Lock::Rebuild)?;
    let capture_lock = home.lock(Lock::Capture)?;

    home.sweep("restore", &[])?;
    let folder = tempfile::Builder::new().prefix("restore-").tempdir_in(&home.folder)?;
    let draft = open_draft(backup, folder.path()).with_context(|| format!("cannot restore {}", backup.display()))?;
    let kept = home.folder.join(format!("hansard.replaced-{}.backup", Time::now().0));
    let swap = Swap { home, config: &config, progress, folder: folder.path(), draft: &draft, kept: &kept };
    match open_if_sound(&home.record_path())? {
        Some(current) => swap.replace_sound(current, actor)?,
        None => swap.replace_unusable()?,
    }

    // The writer takes the capture lock anew. The rebuild lock stays, since the purge needs it.
    drop(capture_lock);
    drop(draft);
    drop(folder);
    drop(restore_lock);
    let writer = Writer::acquire(home, &config, progress)?;
    erase::purge(&writer)?;
    Copied::of(&writer.record, &home.record_path())
}

/// Copies the backup into `folder`, with its log if it has one, and verifies the copy.
fn open_draft(backup: &Path, folder: &Path) -> Result<Record> {
    let path = folder.join("hansard.db");
    // `fs::copy` would bring the backup's permissions along.
    io::copy(&mut File::open(backup)?, &mut File::create(&path)?)?;
    if let Ok(mut log) = File::open(with_ending(backup, "-wal")) {
        io::copy(&mut log, &mut File::create(with_ending(&path, "-wal"))?)?;
    }
    let draft = Record::open_to_write(&path).map_err(|error| match error {
        Error::Damaged(_) => Refusal::invalid("it is damaged, or no backup; `hansard import` reads exports"),
        error => error.into(),
    })?;
    verify(&draft)?;
    Ok(draft)
}

/// None if the record is missing or damaged. One that a newer release wrote, or that is on a failing or full disk, may
/// well be whole, so that is an error.
fn open_if_sound(path: &Path) -> Result<Option<Record>> {
    if !path.exists() {
        return Ok(None);
    }
    match Record::open_to_write(path) {
        Ok(record) if record.faults().is_ok_and(|faults| faults.is_empty()) => Ok(Some(record)),
        Err(error @ (Error::Newer(_) | Error::Io(_) | Error::Full)) => Err(error.into()),
        Ok(_) | Err(_) => Ok(None),
    }
}

/// The step in which a draft takes the record's place. The caller holds all the locks.
struct Swap<'a> {
    home: &'a Home,
    config: &'a Config,
    progress: Progress<'a>,
    /// The temporary folder that the draft is in.
    folder: &'a Path,
    draft: &'a Record,
    /// Where the record that is replaced goes.
    kept: &'a Path,
}

impl Swap<'_> {
    fn replace_sound(&self, mut current: Record, actor: Actor) -> Result<()> {
        if actor == Actor::Agent && standing_rules(&current)? != standing_rules(self.draft)? {
            actor.check_may_change_rules()?;
        }
        self.carry_over(&current)?;
        self.erase_from_draft()?;
        current.copy_to(self.kept, |_| anyhow::Ok(()))?;
        Ok(current.replace_with(self.draft)?)
    }

    /// A record that is damaged cannot be written to, so its files are moved aside.
    fn replace_unusable(&self) -> Result<()> {
        let record_path = self.home.record_path();
        if let Ok(damaged) = Record::open_damaged(&record_path) {
            // This may well fail, which is what the second copy is for.
            let _ = self.carry_over(&damaged);
        }
        erase::carry_over_second_copy(self.home, self.draft)
            .context("cannot read forgotten.db; without that file, what was forgotten since the backup returns")?;
        self.erase_from_draft()?;
        // A copy is one file without a log, so one rename puts it in place.
        let whole = self.folder.join("whole.db");
        self.draft.copy_to(&whole, |_| anyhow::Ok(()))?;
        for ending in ["", "-wal", "-shm"] {
            let part = with_ending(&record_path, ending);
            if part.exists() {
                fs::rename(&part, with_ending(self.kept, ending))?;
            }
        }
        Ok(fs::rename(whole, record_path)?)
    }

    fn carry_over(&self, current: &Record) -> Result<()> {
        self.draft.write(|tx| erase::carry_over(current, tx))
    }

    /// Carries out on the draft what it has been given of the rules, retractions and cuts.
    fn erase_from_draft(&self) -> Result<()> {
        self.draft.write(erase::take_back_again)?;
        let draft_home = Home::sealed(self.folder, &self.home.environment.home);
        erase::enforce(&Writer::acquire(&draft_home, self.config, self.progress)?)?;
        self.draft.write(erase::request_purge_but_keep_copies)
    }
}

/// The current revisions of the pinned notes.
fn standing_rules(record: &Record) -> Result<BTreeSet<Uid>> {
    let mut revisions = BTreeSet::new();
    for stored in record.notes_after(0) {
        let note = stored?.note;
        if note.pinned {
            revisions.insert(note.revision);
        }
    }
    Ok(revisions)
}

fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}
