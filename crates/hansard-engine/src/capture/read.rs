//! The parallel half of capture: parse a file, leave out what is excluded, redact, and compress.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::Result;
use hansard_agents::{Error, Found, SOURCES, Source, Stamp};
use hansard_gate::{Gate, Sieve};
use hansard_home::off_record::{self, Mark};
use hansard_home::redact::Redactor;
use hansard_home::{Home, Writer};
use hansard_model::{Batch, Cursor, Kind, Run, SessionInfo, Uid, Unread};
use hansard_projects::Location;
use hansard_store::{FileState, Record};

use super::ready::ReadyRun;
use super::task::{Task, stored_path};

/// What a batch counts for besides its events, so that batches without any fill a transaction too.
const BATCH_OVERHEAD_BYTES: usize = 1024;

/// A batch that is ready to commit.
pub(super) struct Prepared {
    pub(super) path: String,
    pub(super) state: FileState,
    /// Its runs have been moved to `runs`.
    pub(super) batch: Batch,
    pub(super) runs: Vec<ReadyRun>,
    pub(super) left_out: u64,
    pub(super) bytes_read: u64,
    /// Why the file could not be read any further.
    pub(super) failure: Option<String>,
}

impl Prepared {
    pub(super) fn bytes_to_store(&self) -> usize {
        BATCH_OVERHEAD_BYTES + self.runs.iter().map(ReadyRun::bytes).sum::<usize>()
    }
}

/// Turns files into batches. All the threads of a capture share one.
pub(super) struct Reader<'a> {
    home: &'a Home,
    redactor: Redactor,
    gate: Gate,
    /// The sessions that a rule kept off the record when the capture began.
    off_the_record: HashSet<Uid>,
    /// A hash of the settings that exclude things.
    exclusions: u32,
}

/// How far the read of one file has come.
struct Reading {
    cursor: Cursor,
    bytes_left: u64,
    sieve: Sieve,
}

impl Reading {
    /// Counts a batch as read, and returns the number of the file's bytes that it stands for.
    fn count_bytes(&mut self, batch: &Batch) -> u64 {
        let advanced = batch.cursor.offset.saturating_sub(self.cursor.offset);
        let bytes_read = if batch.last { self.bytes_left } else { advanced.min(self.bytes_left) };
        self.bytes_left -= bytes_read;
        bytes_read
    }
}

impl<'a> Reader<'a> {
    pub(super) fn new(writer: &Writer<'a>) -> Result<Self> {
        let rules = writer.record.erasures()?;
        Ok(Self {
            home: writer.home,
            redactor: Redactor::of(&writer.record)?,
            gate: Gate::new(writer.config, writer.home)?,
            off_the_record: rules.iter().filter_map(|(_, rule)| rule.session_off_the_record()).collect(),
            exclusions: writer.config.capture.fingerprint(),
        })
    }

    /// The transcripts that are named after a session that is off the record, as those are that a fork copies.
    pub(super) fn off_the_record_files(&self) -> impl Iterator<Item = Found> {
        // Usually no session is off the record, and then no folder is scanned.
        let sources = if self.off_the_record.is_empty() { &[] } else { SOURCES };
        let files = sources.iter().flat_map(|source| hansard_agents::scan(source, &self.home.environment).flatten());
        files.filter(|found| self.off_the_record.contains(&found.named_session()))
    }

    /// The task of reading a file. None if the file is gone, excluded, or as it was.
    pub(super) fn task(&self, record: &Record, found: Found) -> Result<Option<Task>> {
        let path = found.path.to_string_lossy();
        let stamp = match Stamp::of(&found.path) {
            Ok(stamp) => stamp,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            // The read will meet the same error, and report it.
            Err(_) => Stamp::default(),
        };
        let stored_path = stored_path(found.source.name, &path, &self.redactor);
        let is_read_alike =
            |before: &FileState| before.source == found.source.name && before.version == self.version_of(found.source);
        let before = record.file(&stored_path)?.filter(is_read_alike);
        let is_unchanged = before.as_ref().is_some_and(|before| {
            before.size == stamp.size && before.modified == stamp.modified && stamp.modified != 0
        });
        if is_unchanged || self.gate.bars_path(&path) {
            return Ok(None);
        }
        let is_off_the_record = self.off_the_record.contains(&found.named_session());
        Ok(Some(Task { found, stamp, is_off_the_record, stored_path, before }))
    }

    /// The exclusions are mixed into each source's version, so that a change to them has the files read again.
    fn version_of(&self, source: &Source) -> u32 {
        source.version ^ self.exclusions
    }

    /// Delivers the file's new batches. A fault in the file is delivered as a report about it, and only a fault in the
    /// store is an error.
    pub(super) fn read(
        &self,
        record: &Record,
        task: &Task,
        deliver: &mut dyn FnMut(Prepared) -> Result<()>,
    ) -> Result<()> {
        let Found { path, source } = &task.found;
        let start = task.start(record)?;
        let sieve = Sieve::after(start.omissions.clone());
        let mut reading = Reading { cursor: start.clone(), bytes_left: task.bytes(), sieve };
        // The parser can only be told to stop, so the error that is the reason waits here.
        let mut store_error = None;
        let mut take_batch = |batch| {
            let delivered = self.prepare(record, task, batch, &mut reading).and_then(&mut *deliver);
            store_error = delivered.err();
            if store_error.is_some() { Err(Error::Stopped) } else { Ok(()) }
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            hansard_agents::check_is_regular(path)?;
            (source.read)(path, start, &mut take_batch)
        }));
        if let Some(error) = store_error {
            return Err(error);
        }
        let reason = match outcome {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(Error::Io(error))) if error.kind() == ErrorKind::NotFound => return Ok(()),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "the parser crashed on this file; please report it".to_owned(),
        };
        let failure = Some(format!("{}: {reason}", path.display()));
        let unread = vec![Unread { line: 0, reason }];
        let report = Batch { cursor: reading.cursor.clone(), unread, ..Batch::default() };
        deliver(Prepared { failure, ..self.prepare(record, task, report, &mut reading)? })
    }

    fn prepare(&self, record: &Record, task: &Task, mut batch: Batch, reading: &mut Reading) -> Result<Prepared> {
        let state = self.state_after(task, &batch);
        let bytes_read = reading.count_bytes(&batch);
        self.redactor.clean_all(batch.unread.iter_mut().map(|unread| &mut unread.reason));
        // The marks are listed after the batch was read, so one that was left before any of it was written is seen.
        let marks = self.home.off_marks()?;
        let mut runs = Vec::new();
        let mut left_out = 0;
        for mut run in std::mem::take(&mut batch.runs) {
            if self.has_hidden_past(record, &run)? {
                reading.sieve.note_omission(run.session.uid());
            }
            let off_the_record = self.take_off_the_record(record, &marks, &mut run)?;
            let excluded = reading.sieve.filter(&self.gate, record, &mut run)?;
            left_out += off_the_record.len() as u64 + excluded;
            if reading.sieve.has_barred(run.session.uid()) && off_the_record.is_empty() {
                continue;
            }
            let location = self.location_of(&run.session);
            let mut ready = ReadyRun::new(run, location, &self.redactor)?;
            ready.off_the_record = off_the_record;
            runs.push(ready);
        }
        batch.cursor.omissions.clone_from(&reading.sieve.omissions);
        reading.cursor.clone_from(&batch.cursor);
        Ok(Prepared { path: task.stored_path.clone(), state, batch, runs, left_out, bytes_read, failure: None })
    }

    /// Only the last batch has the file's stamp, so that a file whose read was cut short still counts as changed.
    fn state_after(&self, task: &Task, batch: &Batch) -> FileState {
        let source = task.found.source;
        let stamp = if batch.last { task.stamp } else { Stamp::default() };
        FileState {
            source: source.name.to_owned(),
            version: self.version_of(source),
            size: stamp.size,
            modified: stamp.modified,
        }
    }

    fn location_of(&self, info: &SessionInfo) -> Location {
        match &info.cwd {
            Some(cwd) => Location::of(cwd, info.remote.as_deref(), info.branch.is_some(), &self.home.environment.home),
            None => Location::keyed(&info.agent, None),
        }
    }

    /// Whether the run is of a fork of a session that is off the record, or has a prompt that was forgotten. Its titles
    /// and summaries would retell that.
    fn has_hidden_past(&self, record: &Record, run: &Run) -> Result<bool> {
        if let Some(parent) = &run.session.forked_from
            && self.off_the_record.contains(&Uid::session(&run.session.agent, parent))
        {
            return Ok(true);
        }
        for event in &run.events {
            if event.kind == Kind::Prompt && record.is_forgotten(event.uid)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Removes from the run what was said off the record, and returns the ids of those events.
    fn take_off_the_record(&self, record: &Record, marks: &[Mark], run: &mut Run) -> Result<Vec<Uid>> {
        let Some(bytes) = self.recorded_bytes(record, marks, run.session.uid())? else { return Ok(Vec::new()) };
        let is_main_thread = run.session.thread.is_empty();
        let recorded =
            if is_main_thread { run.offsets.iter().take_while(|offset| **offset < bytes).count() } else { 0 };
        run.session.title = None;
        run.session.branch = None;
        Ok(run.events.drain(recorded..).map(|event| event.uid).collect())
    }

    /// How many bytes of a session's transcript may be recorded. None if all of it may.
    fn recorded_bytes(&self, record: &Record, marks: &[Mark], session: Uid) -> Result<Option<u64>> {
        if self.off_the_record.contains(&session) {
            let bytes = off_record::recorded_bytes(record, session)?.unwrap_or(0);
            return Ok(Some(bytes));
        }
        Ok(marks.iter().find(|mark| mark.session == session).map(|mark| mark.start.recorded_bytes()))
    }
}
