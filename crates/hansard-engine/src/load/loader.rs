//! Takes lines one by one, passes them through the gate and the redactor, and gathers them into transactions.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hansard_derive::words::{Follower, Signal};
use hansard_gate::{Gate, Sieve};
use hansard_home::Writer;
use hansard_home::redact::Redactor;
use hansard_model::{Event, Fact, Kind, Note, Run, SessionInfo};
use hansard_projects::{Location, regroup};
use hansard_store::Tx;

use super::imported::Imported;
use super::store::store_line;
use crate::capture::{ReadyRun, store_run};
use crate::line::Line;
use crate::{erase, indexing};

const RUN_BYTES: usize = 1 << 20;
const TRANSACTION_BYTES: usize = 3 << 20;
/// What an event counts for besides its text.
const EVENT_OVERHEAD_BYTES: usize = 128;
/// What an imported rule or tombstone counts for.
const TOMBSTONE_BYTES: usize = 128;
/// What any other line counts for, besides a note's body.
const LINE_OVERHEAD_BYTES: usize = 512;

type Work = Box<dyn FnOnce(&Tx, &mut Imported) -> Result<()>>;

/// Something that waits for the next transaction.
enum Queued {
    Work(Work),
    Run(Box<ReadyRun>),
    Line(Box<Line>),
}

impl Queued {
    fn store(self, tx: &Tx, imported: &mut Imported) -> Result<()> {
        match self {
            Self::Work(work) => work(tx, imported),
            Self::Line(line) => store_line(tx, *line, imported),
            Self::Run(run) => {
                if let Some((_, gained)) = store_run(tx, *run)? {
                    imported.events += gained.new;
                }
                Ok(())
            }
        }
    }
}

/// The thread that events go to.
struct OpenThread {
    /// It has the events that have gathered since the last run was queued.
    run: Run,
    location: Location,
}

/// Stores lines in the order in which they come, many to a transaction.
pub struct Loader<'a> {
    pub writer: &'a Writer<'a>,
    index: &'a Follower<'a>,
    redactor: Redactor,
    pub gate: Arc<Gate>,
    sieve: Sieve,
    open: Option<OpenThread>,
    run_bytes: usize,
    queue: Vec<Queued>,
    queued_bytes: usize,
    imported: Imported,
}

impl Loader<'_> {
    /// Stores the lines that `fill` pushes, and returns once they are searchable.
    pub fn run(writer: &Writer, fill: impl FnOnce(&mut Loader) -> Result<()>) -> Result<Imported> {
        erase::enforce(writer)?;
        indexing::write_and_derive(writer, |index| {
            let mut loader = Loader {
                writer,
                index,
                redactor: Redactor::of(&writer.record)?,
                gate: Arc::new(Gate::new(writer.config, writer.home)?),
                sieve: Sieve::default(),
                open: None,
                run_bytes: 0,
                queue: Vec::new(),
                queued_bytes: 0,
                imported: Imported::default(),
            };
            fill(&mut loader)?;
            loader.queue_run()?;
            loader.commit()?;
            Ok(loader.imported)
        })
    }

    /// Takes the next line. It is stored by a later transaction, unless the gate leaves it out.
    pub fn push(&mut self, line: Line) -> Result<()> {
        match line {
            Line::Hansard { .. } | Line::End {} => {}
            Line::Event(event) => self.push_event(event)?,
            Line::Session { project, root, info } => self.enter(info, Location::keyed(&project, root.as_deref()))?,
            Line::Note(Note { project: Some(ref key), .. }) | Line::Fact(Fact { project: Some(ref key), .. })
                if self.gate.bars_project(key) =>
            {
                self.imported.left_out += 1;
            }
            Line::Folder { ref path, ref project, .. }
                if self.gate.bars_path(path) || self.gate.bars_project(project) => {}
            _ => self.queue_line(line)?,
        }
        self.commit_if_full()
    }

    /// As [`Loader::push`], for a line of another store, whose rules and tombstones are marked as imported.
    pub fn import(&mut self, line: Line) -> Result<()> {
        if !matches!(line, Line::Erasure(_) | Line::Tombstone { .. }) {
            return self.push(line);
        }
        self.defer(TOMBSTONE_BYTES, |tx, imported| {
            let before = tx.running_totals().seq;
            store_line(tx, line, imported)?;
            Ok(tx.mark_imported(before)?)
        })
    }

    /// Runs the caller's own work in turn, in one of the loader's transactions. `bytes` is about how much it stores.
    pub fn defer(&mut self, bytes: usize, work: impl FnOnce(&Tx, &mut Imported) -> Result<()> + 'static) -> Result<()> {
        self.queue_run()?;
        self.queued_bytes += bytes;
        self.queue.push(Queued::Work(Box::new(work)));
        self.commit_if_full()
    }

    /// Directs the events that follow to this thread.
    pub fn enter(&mut self, session: SessionInfo, location: Location) -> Result<()> {
        self.queue_run()?;
        self.open = Some(OpenThread { run: Run { session, ..Run::default() }, location });
        Ok(())
    }

    fn push_event(&mut self, event: Event) -> Result<()> {
        if let Some(open) = &self.open
            && erase::is_stale_summary(&self.writer.record, &open.run.session, &event)?
        {
            return Ok(());
        }
        ensure!(event.kind != Kind::Note, "an event has the kind `note`");
        self.run_bytes += event.text.len() + EVENT_OVERHEAD_BYTES;
        let open = self.open.as_mut().context("an event comes before any session")?;
        open.run.events.push(event);
        if self.run_bytes >= RUN_BYTES {
            self.queue_run()?;
        }
        Ok(())
    }

    /// Redacts a line that is no part of a session, and queues it behind the events that came before it.
    fn queue_line(&mut self, mut line: Line) -> Result<()> {
        match &mut line {
            Line::Note(note) => {
                hansard_notes::clean(note, &self.redactor);
                self.queued_bytes += note.body.len();
            }
            Line::Fact(fact) => {
                self.redactor.clean_all(fact.texts_mut());
            }
            Line::Project { name: Some(name), .. } => *name = self.redactor.masked(name),
            _ => {}
        }
        self.queue_run()?;
        self.queued_bytes += LINE_OVERHEAD_BYTES;
        self.queue.push(Queued::Line(Box::new(line)));
        Ok(())
    }

    /// Queues those of the gathered events that pass the gate. Their thread stays open.
    fn queue_run(&mut self) -> Result<()> {
        let Some(open) = &mut self.open else { return Ok(()) };
        if open.run.events.is_empty() {
            return Ok(());
        }
        let events = std::mem::take(&mut open.run.events);
        let mut run = Run { events, ..open.run.clone() };
        if open.location.remote.as_deref().is_some_and(|key| self.gate.bars_project(key)) {
            self.sieve.bar(run.session.uid());
        }
        self.imported.left_out += self.sieve.filter(&self.gate, &self.writer.record, &mut run)?;
        if !run.events.is_empty() {
            let ready = ReadyRun::new(run, open.location.clone(), &self.redactor)?;
            self.queue.push(Queued::Run(Box::new(ready)));
        }
        self.queued_bytes += std::mem::take(&mut self.run_bytes);
        Ok(())
    }

    fn commit_if_full(&mut self) -> Result<()> {
        if self.queued_bytes >= TRANSACTION_BYTES {
            self.commit()?;
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        self.writer.wait_for_log()?;
        self.queued_bytes = 0;
        self.writer.record.write_bulk(|tx| {
            let sessions_before = tx.running_totals().sessions;
            for queued in self.queue.drain(..) {
                queued.store(tx, &mut self.imported)?;
            }
            self.imported.sessions += (tx.running_totals().sessions - sessions_before).max(0) as u64;
            regroup(tx)
        })?;
        self.index.send(Signal::Wrote);
        Ok(())
    }
}
