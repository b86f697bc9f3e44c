//! From transcripts to the record, and on to what is derived from it.
//!
//! Readers parse, redact and compress on every core; one thread commits; the word index follows the record on threads
//! of its own. Whoever holds the capture lock runs this, be it the worker or a command in the foreground.

mod commit;
mod read;
mod targets;

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use hansard_agents::{DOCUMENTS, Found, SOURCES, Source};
use hansard_derive::words::{Follower, Signal};
use hansard_home::off_record::{self, Start};
use hansard_home::{Flag, Hint, Writer};
use hansard_model::Time;
use hansard_request::Step;
use hansard_store::Record;
use schemars::JsonSchema;
use serde::Serialize;

use self::read::{Prepared, Reader, Task};
use crate::indexing::with_index;
use crate::{erase, jobs};

pub use self::commit::ReadyRun;
pub use self::commit::store_run;
pub use self::read::stored_path;
pub use self::targets::Targets;

const TRANSACTION_BYTES: usize = 6 << 20;
const SPOOL_POLL: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Ingested {
    /// Files that had changed.
    pub files: u64,
    /// Events that are new to the record.
    pub events: u64,
    /// Events that are excluded, or off the record.
    pub left_out: u64,
    /// Records that could not be read. `status` lists them.
    pub unread: u64,
    /// Files and folders that could not be read at all.
    pub failures: Vec<String>,
    /// What happens next, or why nothing was read.
    pub notice: Option<String>,
}

/// Reads what is new in the targets, and returns once it is searchable. The files that hooks named are added to `hinted`.
pub fn capture(writer: &Writer, targets: Targets, hinted: &mut Vec<Found>) -> Result<Ingested> {
    Capture { writer }.run(targets, hinted)
}

struct Capture<'a> {
    writer: &'a Writer<'a>,
}

impl Capture<'_> {
    fn run(&self, mut targets: Targets, hinted: &mut Vec<Found>) -> Result<Ingested> {
        let mut summary = Ingested::default();
        erase::enforce(self.writer)?;
        let outcome = with_index(self.writer, |index| {
            let reader = Reader::new(self.writer)?;
            targets.scan |= self.obey_hints(&reader, &Mutex::default(), hinted, &mut summary)?;
            if targets.scan && self.writer.config.capture.enabled {
                self.writer.home.raise(Flag::Scanned, "scanned");
                SOURCES
                    .iter()
                    .for_each(|source| targets.add(hansard_agents::scan(source, &self.writer.home.environment)));
                targets.folders.push(PathBuf::new());
            }
            targets.folders.iter().try_for_each(|folder| self.revisit_documents(folder, &mut targets.files))?;
            summary.failures.append(&mut targets.failures);
            let mut seen = HashSet::new();
            let files = targets
                .files
                .into_iter()
                .filter(|found| self.writer.config.capture.enabled && seen.insert(found.path.clone()));
            let mut tasks = files
                .filter_map(|found| reader.task(&self.writer.record, found).transpose())
                .collect::<Result<Vec<_>>>()?;
            // Oldest first, so that a parent comes before its fork and the sequence roughly follows time.
            tasks.sort_by_cached_key(|task| (task.began(), task.stamp.size));
            let off_the_record: Vec<Task> = tasks.extract_if(.., |task| task.is_off_the_record).collect();
            self.read_in_turn(&reader, &off_the_record, &mut summary)?;
            if summary.events > 0 && !tasks.is_empty() {
                index.send(Signal::Commit);
            }
            self.backfill(&reader, tasks.into(), index, hinted, &mut summary)
        });
        match &outcome {
            Ok(()) => [Flag::Trouble, Flag::Crashes, Flag::BadConfig]
                .into_iter()
                .for_each(|flag| self.writer.home.lower(flag)),
            Err(error) => self.writer.home.report(Flag::Trouble, error),
        }
        outcome.map(|()| summary)
    }

    /// Reads the transcripts that hooks named, unless a reader is at them. True if a scan was asked for.
    fn obey_hints(
        &self,
        reader: &Reader,
        busy: &Mutex<HashSet<PathBuf>>,
        hinted: &mut Vec<Found>,
        summary: &mut Ingested,
    ) -> Result<bool> {
        let claim = self.writer.home.claim()?;
        for hint in &claim.hints {
            if let Hint::Private(session) = hint {
                self.writer.home.mark_off_the_record(*session, Start::Resumed(0))?;
            }
        }
        let mut tasks = Vec::new();
        let mut seen = HashSet::new();
        for hint in claim.hints.iter().filter(|_| self.writer.config.capture.enabled) {
            let Hint::Changed { source, path, .. } = hint else { continue };
            let Some(source) = Source::named(source).filter(|_| seen.insert(path)) else { continue };
            let found = Found { path: path.clone(), source };
            hinted.push(found.clone());
            tasks.extend(
                reader.task(&self.writer.record, found)?.filter(|_| !hansard_home::locked(busy).contains(path)),
            );
        }
        let (mut off_the_record, others): (Vec<_>, Vec<_>) = tasks.into_iter().partition(|task| task.is_off_the_record);
        // A new file may be a fork of one whose last hook was lost.
        if others.iter().any(Task::is_new) {
            for found in reader.off_the_record_files().filter(|found| !seen.contains(&found.path)) {
                off_the_record.extend(reader.task(&self.writer.record, found)?);
            }
        }
        self.read_in_turn(reader, &off_the_record, summary)?;
        self.read_in_turn(reader, &others, summary)?;
        for hint in &claim.hints {
            match hint {
                Hint::Ended(session) => {
                    jobs::session_ended(&self.writer.record, self.writer.config, *session, Time::now())?
                }
                Hint::Changed { session: Some(session), .. } => off_record::vouch_for(&self.writer.record, *session)?,
                _ => {}
            }
        }
        let scan = claim.hints.iter().any(|hint| matches!(hint, Hint::Scan));
        claim.finish();
        Ok(scan)
    }

    /// Reads the files on this thread, and returns once all of them are committed.
    fn read_in_turn(&self, reader: &Reader, tasks: &[Task], summary: &mut Ingested) -> Result<()> {
        let mut ready = Vec::new();
        for task in tasks {
            reader.read(&self.writer.record, task, &mut |prepared| {
                ready.push(prepared);
                if weight(&ready) >= TRANSACTION_BYTES {
                    self.commit(std::mem::take(&mut ready), summary)?;
                }
                Ok(())
            })?;
        }
        self.commit(ready, summary)
    }

    /// Reads the files on every core. Between transactions, live turns go ahead.
    fn backfill(
        &self,
        reader: &Reader,
        tasks: VecDeque<Task>,
        index: &Follower,
        hinted: &mut Vec<Found>,
        summary: &mut Ingested,
    ) -> Result<()> {
        let (total, readers) = (tasks.iter().map(Task::bytes).sum(), tasks.len().min(hansard_home::half_the_cores()));
        index.expect(total);
        let (tasks, busy) = (Mutex::new(tasks), Mutex::new(HashSet::new()));
        let (sender, receiver) = crossbeam_channel::bounded(8);
        let path = self.writer.home.record();
        std::thread::scope(|scope| {
            let read = |sender: crossbeam_channel::Sender<Result<Prepared>>| -> Result<()> {
                let record = Record::open_to_read(&path)?;
                while let Some(task) = { hansard_home::locked(&tasks).pop_front() } {
                    hansard_home::locked(&busy).insert(task.found.path.clone());
                    reader.read(&record, &task, &mut |prepared| {
                        sender.send(Ok(prepared)).ok().context("capture has stopped")
                    })?;
                    hansard_home::locked(&busy).remove(&task.found.path);
                }
                Ok(())
            };
            for sender in std::iter::repeat_n(sender, readers) {
                scope.spawn(move || read(sender.clone()).map_err(|error| sender.send(Err(error)).is_ok()));
            }
            let (receiver, mut done, mut polled) = (receiver, 0, Instant::now());
            while let Ok(first) = receiver.recv() {
                let (mut ready, deadline) = (vec![first?], Instant::now() + SPOOL_POLL);
                while weight(&ready) < TRANSACTION_BYTES
                    && let Ok(next) = receiver.recv_deadline(deadline)
                {
                    ready.push(next?);
                }
                done += ready.iter().map(|prepared| prepared.bytes_read).sum::<u64>();
                self.commit(ready, summary)?;
                index.send(Signal::Wrote);
                (self.writer.progress)(Step::Reading { done, total });
                if polled.elapsed() >= SPOOL_POLL {
                    self.writer
                        .home
                        .raise(Flag::Activity, &format!("reading transcripts, {} of {} MB", done >> 20, total >> 20));
                    let before = summary.events;
                    self.obey_hints(reader, &busy, hinted, summary)?;
                    if summary.events > before {
                        index.send(Signal::Commit);
                    }
                    polled = Instant::now();
                }
            }
            Ok(())
        })
    }

    /// Adds the known documents below `folder` to `files`, and removes those that are gone.
    fn revisit_documents(&self, folder: &Path, files: &mut Vec<Found>) -> Result<()> {
        let (is_named, listed): (_, HashSet<PathBuf>) =
            (folder != Path::new(""), files.iter().map(|found| found.path.clone()).collect());
        for path in self.writer.record.files_of(DOCUMENTS.name) {
            let path = PathBuf::from(path?);
            if !path.starts_with(folder) || listed.contains(&path) {
                continue;
            }
            // A missing folder may be an unmounted disk, so only the user's naming it again removes its documents.
            if is_named || (matches!(path.try_exists(), Ok(false)) && path.parent().is_some_and(Path::exists)) {
                self.remove_document(&path)?;
            } else {
                files.push(Found { path, source: &DOCUMENTS });
            }
        }
        Ok(())
    }
}

fn weight(ready: &[Prepared]) -> usize {
    ready.iter().map(Prepared::weight).sum()
}
