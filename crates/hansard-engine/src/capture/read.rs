//! The parallel half of capture: parse a file, leave out what is excluded, redact, and compress.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::SystemTime;

use anyhow::Result;
use hansard_agents::{DOCUMENTS, Error, Found, SOURCES, Stamp};
use hansard_gate::{Gate, Sieve};
use hansard_home::off_record::{self, Mark};
use hansard_home::redact::Redactor;
use hansard_home::{Home, Writer};
use hansard_model::{Batch, Cursor, Kind, Run, Uid, Unread};
use hansard_projects::Location;
use hansard_store::{FileState, Record};

use super::commit::ReadyRun;

/// The name under which the record knows a file. A document's must lead back to it, since no scan finds it again.
pub fn stored_path(source: &str, path: &str, redactor: &Redactor) -> String {
    if source == DOCUMENTS.name { path.to_owned() } else { redactor.masked(path) }
}

/// A file that has changed since it was last read.
pub struct Task {
    pub found: Found,
    /// Taken before the read, so that whatever is written during it counts as a change.
    pub stamp: Stamp,
    /// It is read before any fork of it, so that its events are barred by the time that their copies come.
    pub is_off_the_record: bool,
    stored_path: String,
    before: Option<FileState>,
}

impl Task {
    pub fn is_new(&self) -> bool {
        self.before.is_none()
    }

    /// When the file was made. A copy is made later than it was last changed, and then that time says more.
    pub fn began(&self) -> Option<SystemTime> {
        let file = self.found.path.metadata().ok()?;
        [file.created(), file.modified()].into_iter().flatten().min()
    }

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
    pub left_out: u64,
    pub bytes_read: u64,
    pub failure: Option<String>,
}

impl Prepared {
    pub fn weight(&self) -> usize {
        1024 + self.runs.iter().map(ReadyRun::bytes).sum::<usize>()
    }
}

pub struct Reader<'a> {
    home: &'a Home,
    redactor: Redactor,
    gate: Gate,
    /// The sessions that a rule kept off the record when the capture began.
    off_the_record: HashSet<Uid>,
    /// Mixed into each source's version, so that a change to the exclusions has files read again.
    salt: u32,
}

/// How far the read of one file has come.
struct Reading {
    cursor: Cursor,
    bytes_left: u64,
    sieve: Sieve,
}

impl<'a> Reader<'a> {
    pub fn new(writer: &Writer<'a>) -> Result<Self> {
        let rules = writer.record.erasures()?;
        Ok(Self {
            home: writer.home,
            redactor: Redactor::of(&writer.record)?,
            gate: Gate::new(writer.config, writer.home)?,
            off_the_record: rules.iter().filter_map(|(_, rule)| rule.session_off_the_record()).collect(),
            salt: writer.config.capture.fingerprint(),
        })
    }

    /// The transcripts that are named after a session that is off the record, as those are that a fork copies.
    pub fn off_the_record_files(&self) -> impl Iterator<Item = Found> {
        let sources = SOURCES.iter().filter(|_| !self.off_the_record.is_empty());
        let files = sources.flat_map(|source| hansard_agents::scan(source, &self.home.environment).flatten());
        files.filter(|found| self.off_the_record.contains(&found.named_session()))
    }

    /// None if the file is gone, excluded, or as it was.
    pub fn task(&self, record: &Record, found: Found) -> Result<Option<Task>> {
        let path = found.path.to_string_lossy();
        let stamp = match Stamp::of(&found.path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            stamp => stamp.unwrap_or_default(),
        };
        let stored_path = stored_path(found.source.name, &path, &self.redactor);
        let before = record
            .file(&stored_path)?
            .filter(|before| before.source == found.source.name && before.version == found.source.version ^ self.salt);
        let is_same = before.as_ref().is_some_and(|before| {
            (before.size, before.modified) == (stamp.size, stamp.modified) && stamp.modified != 0
        });
        if is_same || self.gate.bars_path(&path) {
            return Ok(None);
        }
        let is_off_the_record = self.off_the_record.contains(&found.named_session());
        Ok(Some(Task { found, stamp, is_off_the_record, stored_path, before }))
    }

    /// A fault in the file is delivered as a report about it. Only a fault in the store is an error.
    pub fn read(&self, record: &Record, task: &Task, deliver: &mut dyn FnMut(Prepared) -> Result<()>) -> Result<()> {
        let Found { path, source } = &task.found;
        let stored = task.before.as_ref().map(|_| record.cursor(&task.stored_path)).transpose()?;
        // A file that changed without growing was edited in place.
        let start = stored.filter(|cursor| cursor.offset != task.stamp.size).unwrap_or_default();
        let mut reading =
            Reading { cursor: start.clone(), bytes_left: task.bytes(), sieve: Sieve::after(start.omissions.clone()) };
        let mut stopped = None;
        let mut each = |batch| {
            let delivered = self.prepare(record, task, batch, &mut reading).and_then(&mut *deliver);
            stopped = delivered.err();
            if stopped.is_some() { Err(Error::Stopped) } else { Ok(()) }
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            hansard_agents::check_is_regular(path)?;
            (source.read)(path, start, &mut each)
        }));
        let reason = match (stopped, outcome) {
            (Some(error), _) => return Err(error),
            (None, Ok(Ok(()))) => return Ok(()),
            (None, Ok(Err(Error::Io(error)))) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
            (None, Ok(Err(error))) => error.to_string(),
            (None, Err(_)) => "the parser crashed on this file; please report it".to_owned(),
        };
        let failure = Some(format!("{}: {reason}", path.display()));
        let report =
            Batch { cursor: reading.cursor.clone(), unread: vec![Unread { line: 0, reason }], ..Batch::default() };
        deliver(Prepared { failure, ..self.prepare(record, task, report, &mut reading)? })
    }

    fn prepare(&self, record: &Record, task: &Task, mut batch: Batch, reading: &mut Reading) -> Result<Prepared> {
        let source = task.found.source;
        let stamp = if batch.last { task.stamp } else { Stamp::default() };
        let state = FileState {
            source: source.name.to_owned(),
            version: source.version ^ self.salt,
            size: stamp.size,
            modified: stamp.modified,
        };
        let advanced = batch.cursor.offset.saturating_sub(reading.cursor.offset);
        let bytes_read = if batch.last { reading.bytes_left } else { advanced.min(reading.bytes_left) };
        reading.bytes_left -= bytes_read;
        self.redactor.clean_all(batch.unread.iter_mut().map(|unread| &mut unread.reason));
        // The marks are listed after the batch was read, so one that was left before any of it was written is seen.
        let marks = self.home.off_marks()?;
        let mut runs = Vec::new();
        let mut left_out = 0;
        for mut run in std::mem::take(&mut batch.runs) {
            let off_the_record = self.take_off_the_record(record, &marks, &mut run, &mut reading.sieve)?;
            left_out += off_the_record.len() as u64 + reading.sieve.sift(&self.gate, record, &mut run)?;
            if !reading.sieve.has_barred(run.session.uid()) || !off_the_record.is_empty() {
                let place = self.place_of(&run);
                let mut ready = ReadyRun::new(run, place, &self.redactor)?;
                ready.off_the_record = off_the_record;
                runs.push(ready);
            }
        }
        batch.cursor.omissions.clone_from(&reading.sieve.omissions);
        reading.cursor.clone_from(&batch.cursor);
        Ok(Prepared { path: task.stored_path.clone(), state, batch, runs, left_out, bytes_read, failure: None })
    }

    fn place_of(&self, run: &Run) -> Location {
        let info = &run.session;
        match &info.cwd {
            Some(cwd) => Location::of(cwd, info.remote.as_deref(), info.branch.is_some(), &self.home.environment.home),
            None => Location::keyed(&info.agent, None),
        }
    }

    /// How many bytes of a session's transcript may be recorded. None if all of it may.
    fn recorded_bytes(&self, record: &Record, marks: &[Mark], session: Uid) -> Result<Option<u64>> {
        if self.off_the_record.contains(&session) {
            return Ok(off_record::recorded_bytes(record, session)?.or(Some(0)));
        }
        Ok(marks.iter().find(|mark| mark.session == session).map(|mark| mark.start.recorded_bytes()))
    }

    /// Removes from the run what was said off the record, and returns the ids of those events.
    fn take_off_the_record(
        &self,
        record: &Record,
        marks: &[Mark],
        run: &mut Run,
        sieve: &mut Sieve,
    ) -> Result<Vec<Uid>> {
        let session = run.session.uid();
        // A fork's titles and summaries retell its parent.
        let parent = run.session.forked_from.as_ref().map(|parent| Uid::session(&run.session.agent, parent));
        let mut has_hidden_past = parent.is_some_and(|parent| self.off_the_record.contains(&parent));
        for prompt in run.events.iter().filter(|event| event.kind == Kind::Prompt) {
            has_hidden_past = has_hidden_past || record.is_forgotten(prompt.uid)?;
        }
        if has_hidden_past {
            sieve.note_omission(session);
        }
        let Some(bytes) = self.recorded_bytes(record, marks, session)? else { return Ok(Vec::new()) };
        let is_main = run.session.thread.is_empty();
        let recorded = run.offsets.iter().take_while(|offset| is_main && **offset < bytes).count();
        run.session.title = None;
        run.session.branch = None;
        Ok(run.events.drain(recorded..).map(|event| event.uid).collect())
    }
}
