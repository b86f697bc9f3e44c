//! Reads many files at once: reader threads send their batches to the capturing thread, which commits them.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender};
use hansard_derive::words::{Follower, Signal};
use hansard_home::{Flag, half_the_cores, locked};
use hansard_request::Step;
use hansard_store::Record;

use super::commit::fills_transaction;
use super::read::{Prepared, Reader};
use super::state::{BusyFiles, Capture};
use super::task::Task;

/// How often the spool is looked at, and so how long a transaction waits for further batches.
const SPOOL_POLL: Duration = Duration::from_millis(100);
/// How many batches the readers may be ahead of the commits.
const BATCHES_AHEAD: usize = 8;

/// The files of a backfill, which the reader threads share.
struct Backlog {
    waiting: Mutex<VecDeque<Task>>,
    busy: BusyFiles,
    total_bytes: u64,
    /// Each thread opens a connection of its own.
    record_path: PathBuf,
}

impl Backlog {
    /// The work of one reader thread. An error is sent like a batch, and ends the capture.
    fn work(&self, reader: &Reader, sender: Sender<Result<Prepared>>) {
        if let Err(error) = self.read_until_empty(reader, &sender) {
            // If nobody receives it, the capture has ended with another error already.
            let _ = sender.send(Err(error));
        }
    }

    fn read_until_empty(&self, reader: &Reader, sender: &Sender<Result<Prepared>>) -> Result<()> {
        let record = Record::open_to_read(&self.record_path)?;
        while let Some(task) = self.next_task() {
            locked(&self.busy).insert(task.found.path.clone());
            reader
                .read(&record, &task, &mut |prepared| sender.send(Ok(prepared)).ok().context("capture has stopped"))?;
            locked(&self.busy).remove(&task.found.path);
        }
        Ok(())
    }

    /// This is a function of its own so that the lock is released before the file is read.
    fn next_task(&self) -> Option<Task> {
        locked(&self.waiting).pop_front()
    }
}

impl Capture<'_> {
    /// Reads the files on half of the cores. Between transactions, live turns go ahead.
    pub(super) fn backfill(&mut self, tasks: Vec<Task>, index: &Follower) -> Result<()> {
        let total_bytes = tasks.iter().map(Task::bytes).sum();
        let threads = tasks.len().min(half_the_cores());
        index.expect(total_bytes);
        let backlog = &Backlog {
            waiting: Mutex::new(tasks.into()),
            busy: BusyFiles::default(),
            total_bytes,
            record_path: self.writer.home.record_path(),
        };
        let reader = self.reader;
        let (sender, receiver) = crossbeam_channel::bounded(BATCHES_AHEAD);
        std::thread::scope(|scope| {
            // No sender stays on this thread, so the channel closes when the last reader is done.
            for sender in std::iter::repeat_n(sender, threads) {
                scope.spawn(move || backlog.work(reader, sender));
            }
            self.commit_received(receiver, backlog, index)
        })
    }

    /// Commits until the readers are done. It owns the receiver so that an error here closes the channel, without which
    /// the readers would wait to send for ever and could not be joined.
    fn commit_received(
        &mut self,
        receiver: Receiver<Result<Prepared>>,
        backlog: &Backlog,
        index: &Follower,
    ) -> Result<()> {
        let total = backlog.total_bytes;
        let mut done = 0;
        let mut polled = Instant::now();
        while let Ok(first) = receiver.recv() {
            let batches = gather_transaction(first?, &receiver)?;
            done += batches.iter().map(|prepared| prepared.bytes_read).sum::<u64>();
            self.commit(batches)?;
            index.send(Signal::Wrote);
            (self.writer.progress)(Step::Reading { done, total });
            if polled.elapsed() >= SPOOL_POLL {
                let activity = format!("reading transcripts, {} of {} MB", done >> 20, total >> 20);
                self.writer.home.raise(Flag::Activity, &activity);
                self.capture_live_turns(&backlog.busy, index)?;
                polled = Instant::now();
            }
        }
        Ok(())
    }

    /// Reads what hooks have named meanwhile, and has it made searchable at once.
    fn capture_live_turns(&mut self, busy: &BusyFiles, index: &Follower) -> Result<()> {
        let events_before = self.ingested.events;
        self.obey_hints(busy)?;
        if self.ingested.events > events_before {
            index.send(Signal::Commit);
        }
        Ok(())
    }
}

/// Receives batches until they fill a transaction, or until it is time to look at the spool.
fn gather_transaction(first: Prepared, receiver: &Receiver<Result<Prepared>>) -> Result<Vec<Prepared>> {
    let mut batches = vec![first];
    let deadline = Instant::now() + SPOOL_POLL;
    while !fills_transaction(&batches) {
        let Ok(next) = receiver.recv_deadline(deadline) else { break };
        batches.push(next?);
    }
    Ok(batches)
}
