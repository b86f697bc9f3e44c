//! The parallel half of capture: parse a file, leave out what is excluded, redact, and compress.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use anyhow::Result;
use hansard_model::{Batch, Cursor, Event, Kind, Run, Uid, Unread};
use hansard_sources::{Error, Found, Stamp};
use hansard_store::{FileState, Record};

use super::exclude::Exclusions;
use super::{ReadyRun, Writer};
use crate::project::{Place, relative};
use crate::redact::Redactor;

/// A file that has changed since it was last read.
pub struct Task {
    pub found: Found,
    /// Taken before the read, so that whatever is written during it counts as a change.
    pub stamp: Stamp,
    before: Option<FileState>,
}

impl Task {
    pub fn bytes(&self) -> u64 {
        self.before.as_ref().and_then(|before| self.stamp.size.checked_sub(before.size)).unwrap_or(self.stamp.size)
    }
}

/// A batch that is ready to commit.
pub struct Prepared {
    pub path: String,
    pub state: FileState,
    /// With its runs moved to `runs`.
    pub batch: Batch,
    pub runs: Vec<ReadyRun>,
    pub bytes_read: u64,
    pub failure: Option<String>,
}

impl Prepared {
    pub fn weight(&self) -> usize {
        1024 + self.runs.iter().map(ReadyRun::bytes).sum::<usize>()
    }
}

pub struct Reader {
    redactor: Redactor,
    exclusions: Exclusions,
    /// Mixed into each source's version, so that a change to the exclusions has files read again.
    salt: u32,
    user: PathBuf,
    /// Our own model calls run here, and must not be recorded if the agent writes a transcript all the same.
    store: PathBuf,
}

impl Reader {
    pub fn new(writer: &Writer) -> Result<Self> {
        let patterns: Vec<&str> = writer.config.capture.exclude.iter().map(String::as_str).collect();
        Ok(Self {
            redactor: Redactor::of(&writer.record)?,
            exclusions: Exclusions::new(writer.config, writer.home)?,
            salt: if patterns.is_empty() { 0 } else { Uid::of(&patterns).number() as u32 },
            user: writer.home.places.home.clone(),
            store: writer.home.folder.clone(),
        })
    }

    /// None if the file is gone, excluded, or as it was.
    pub fn task(&self, record: &Record, found: Found) -> Result<Option<Task>> {
        let path = found.path.to_string_lossy();
        let stamp = match Stamp::of(&found.path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            _ if self.exclusions.covers(&path) || found.path.starts_with(&self.store) => return Ok(None),
            stamp => stamp.unwrap_or_default(),
        };
        let before = record
            .file(&path)?
            .filter(|before| before.source == found.source.name && before.version == found.source.version ^ self.salt);
        let is_same = before.as_ref().is_some_and(|before| {
            (before.size, before.modified) == (stamp.size, stamp.modified) && stamp.modified != 0
        });
        Ok((!is_same).then_some(Task { found, stamp, before }))
    }

    /// A fault in the file is delivered as a report about it. Only a fault in the store is an error.
    pub fn read(&self, record: &Record, task: &Task, deliver: &mut dyn FnMut(Prepared) -> Result<()>) -> Result<()> {
        let (Found { path, source }, name) = (&task.found, task.found.path.to_string_lossy());
        let stored = task.before.as_ref().map(|_| record.cursor(&name)).transpose()?;
        // A file that changed without growing was edited in place.
        let mut cursor = stored.filter(|cursor| cursor.offset != task.stamp.size).unwrap_or_default();
        let (mut left, mut calls, mut stopped) = (task.bytes(), Calls::default(), None);
        let mut prepare = |mut batch: Batch, cursor: &mut Cursor, failure: Option<String>| -> Result<()> {
            let stamp = if batch.last { task.stamp } else { Stamp::default() };
            let state = FileState {
                source: source.name.to_owned(),
                version: source.version ^ self.salt,
                size: stamp.size,
                modified: stamp.modified,
            };
            let bytes_read =
                if batch.last { left } else { batch.cursor.offset.saturating_sub(cursor.offset).min(left) };
            left -= bytes_read;
            cursor.clone_from(&batch.cursor);
            self.redactor.clean_all(batch.unread.iter_mut().map(|unread| &mut unread.reason));
            if self.redactor.clean(&mut batch.cursor.state) {
                batch.cursor = Cursor::default();
            }
            let runs = std::mem::take(&mut batch.runs)
                .into_iter()
                .filter_map(|run| self.ready(record, run, &mut calls).transpose());
            deliver(Prepared {
                path: name.to_string(),
                state,
                runs: runs.collect::<Result<_>>()?,
                batch,
                bytes_read,
                failure,
            })
        };
        let start = cursor.clone();
        let mut each = |batch| {
            prepare(batch, &mut cursor, None).map_err(|error| stopped.replace(error)).map_err(|_| Error::Stopped)
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| (source.read)(path, start, &mut each)));
        let reason = match (stopped, outcome) {
            (Some(error), _) => return Err(error),
            (None, Ok(Ok(()))) => return Ok(()),
            (None, Ok(Err(Error::Io(error)))) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
            (None, Ok(Err(error))) => error.to_string(),
            (None, Err(_)) => "the parser crashed on this file; please report it".to_owned(),
        };
        let failure = Some(format!("{name}: {reason}"));
        prepare(
            Batch { cursor: cursor.clone(), unread: vec![Unread { line: 0, reason }], ..Batch::default() },
            &mut cursor,
            failure,
        )
    }

    fn ready(&self, record: &Record, mut run: Run, calls: &mut Calls) -> Result<Option<ReadyRun>> {
        let info = &run.session;
        let place = info.cwd.as_deref().map(|cwd| {
            Place::of(&self.redactor.cleaned(cwd), info.remote.as_deref(), info.branch.is_some(), &self.user)
        });
        let place = place.unwrap_or_else(|| Place::keyed(&info.agent, None));
        let is_excluded =
            |name: &str| self.exclusions.covers(name) || std::path::Path::new(name).starts_with(&self.store);
        if [info.cwd.as_deref(), Some(&place.main), place.remote.as_deref()].into_iter().flatten().any(is_excluded) {
            return Ok(None);
        }
        if !self.exclusions.is_empty() {
            let events = run
                .events
                .into_iter()
                .filter_map(|event| self.allowed(record, event, run.session.cwd.as_deref(), calls).transpose());
            run.events = events.collect::<Result<_>>()?;
        }
        Ok(Some(ReadyRun::new(run, place, &self.redactor)?))
    }

    /// Leaves out a call that reads or writes an excluded file, and its result.
    fn allowed(&self, record: &Record, event: Event, cwd: Option<&str>, calls: &mut Calls) -> Result<Option<Event>> {
        let named = event
            .details
            .command
            .iter()
            .flat_map(|command| command.split_whitespace())
            .map(|word| word.trim_matches(['"', '\'', ';']));
        let mut files = event.details.reads.iter().chain(&event.details.writes).map(String::as_str).chain(named);
        let is_allowed = match event.details.call {
            Some(call) => calls.contains(&call) || record.event_row_by_uid(call)?.is_some(),
            None => !files.any(|file| self.exclusions.covers(&relative(file, cwd, None))),
        };
        if is_allowed && event.kind == Kind::ToolCall {
            calls.insert(event.uid);
        }
        Ok(is_allowed.then_some(event))
    }
}

/// The allowed calls of one read, which may not be in the record yet.
type Calls = HashSet<Uid>;
