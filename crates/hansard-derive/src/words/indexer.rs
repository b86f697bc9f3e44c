//! The loop that adds the record's changes to the word index, and decides when to commit them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::Receiver;
use hansard_home::{cores, half_the_cores};
use hansard_model::{Seq, Watermark};
use hansard_request::{Progress, Step};
use hansard_search::{Index, IndexWriter};
use hansard_store::{Delta, Record};

use crate::entries::{entries, entry_at};

/// A long backfill becomes searchable this often, and a kill costs no more than this.
const COMMIT_EVERY: Duration = Duration::from_secs(15);
/// Work below this is not worth a second thread's memory.
const BULK_BYTES: u64 = 16 << 20;
/// An index that is further behind the record than this catches up on up to `BACKLOG_THREADS`.
const LONG_BACKLOG: Seq = 10_000;
const BACKLOG_THREADS: usize = 4;

/// What the writer of the record tells the thread that follows it.
pub enum Signal {
    /// The record has more.
    Wrote,
    /// Someone is waiting to find what was just written.
    Commit,
    /// Nothing more will be written.
    Finish,
}

/// Indexes the record at this path until it has caught up, and has been told to finish or has no sender left.
pub fn follow(
    record: &Path,
    index: &Index,
    signals: &Receiver<Signal>,
    expected_bytes: &AtomicU64,
    progress: Progress,
) -> Result<()> {
    let record = Record::open_to_read(record)?;
    let mut indexer = Indexer::new(&record, index)?;
    loop {
        let delta = record.delta(indexer.mark.seq)?;
        let is_idle = delta.is_none();
        if let Some(delta) = delta {
            let total = record.totals()?.seq;
            indexer.add(delta, thread_count(expected_bytes.load(Ordering::Relaxed), total - indexer.mark.seq))?;
            progress(Step::Indexing { done: indexer.mark.seq as u64, total: total as u64 });
        }
        if is_idle && indexer.is_finishing {
            return indexer.finish();
        }
        if indexer.is_commit_due() {
            indexer.commit()?;
        }
        if is_idle {
            indexer.receive(signals.recv().unwrap_or(Signal::Finish))?;
        }
        for signal in signals.try_iter() {
            indexer.receive(signal)?;
        }
    }
}

fn thread_count(expected_bytes: u64, backlog: Seq) -> usize {
    if expected_bytes >= BULK_BYTES {
        half_the_cores()
    } else if backlog > LONG_BACKLOG {
        cores().min(BACKLOG_THREADS)
    } else {
        1
    }
}

struct Indexer<'a> {
    record: &'a Record,
    index: &'a Index,
    /// Opened only when there is something to write.
    writer: Option<IndexWriter>,
    /// How far the record has been handed to the writer.
    mark: Watermark,
    committed: Watermark,
    committed_at: Instant,
    /// Someone is waiting for a commit that reaches this far.
    awaited: Option<Seq>,
    is_finishing: bool,
}

impl<'a> Indexer<'a> {
    fn new(record: &'a Record, index: &'a Index) -> Result<Self> {
        let mark = index.mark()?;
        Ok(Self {
            record,
            index,
            writer: None,
            mark,
            committed: mark,
            committed_at: Instant::now(),
            awaited: None,
            is_finishing: false,
        })
    }

    /// Indexes one page of the record. `threads` counts only for the first, which opens the writer.
    fn add(&mut self, delta: Delta, threads: usize) -> Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => self.writer.insert(self.index.writer(threads)?),
        };
        let changed: BTreeSet<Seq> = delta.changes.iter().filter_map(|change| change.item()).collect();
        writer.remove(&changed)?;
        // What was edited is indexed again as it now stands. Above the mark, it comes with the new entries.
        for seq in self.record.existing_seqs(changed.range(..=self.mark.seq).copied())? {
            writer.add(entry_at(self.record, seq)?)?;
        }
        writer.add(entries(delta.events, delta.notes))?;
        self.mark = delta.reached;
        Ok(())
    }

    fn receive(&mut self, signal: Signal) -> Result<()> {
        match signal {
            Signal::Wrote => {}
            Signal::Commit => {
                let head = self.record.totals()?.seq;
                self.awaited.get_or_insert(head);
            }
            Signal::Finish => self.is_finishing = true,
        }
        Ok(())
    }

    fn is_commit_due(&self) -> bool {
        self.awaited.is_some_and(|seq| seq <= self.mark.seq) || self.committed_at.elapsed() > COMMIT_EVERY
    }

    /// Does nothing if nothing was added since the last commit.
    fn commit(&mut self) -> Result<()> {
        if let Some(writer) = &mut self.writer
            && self.mark != self.committed
        {
            writer.commit(self.mark)?;
            self.committed = self.mark;
            self.committed_at = Instant::now();
        }
        // A wait that was left standing would take the place of the next one.
        self.awaited = None;
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        self.commit()?;
        if let Some(writer) = self.writer {
            writer.finish()?;
        }
        Ok(())
    }
}
