//! Stores lines, through the same gate, redaction and checks for duplicates as capture. It only ever adds.

use std::sync::Arc;

use anyhow::{Context, Result};
use hansard_derive::words::{Follower, Signal};
use hansard_gate::{Gate, Sieve};
use hansard_home::Writer;
use hansard_home::redact::{Redactor, stored_name};
use hansard_model::{Event, Fact, Kind, Note, Run, SessionInfo};
use hansard_projects::{Location, regroup};
use hansard_store::{Decision, Folder, Tx};
use schemars::JsonSchema;
use serde::Serialize;

use crate::capture::{ReadyRun, store_run};
use crate::line::Line;
use crate::{erase, indexing};

const RUN_BYTES: usize = 1 << 20;
const TRANSACTION_BYTES: usize = 3 << 20;

/// What was new to the record.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Imported {
    pub sessions: u64,
    pub events: u64,
    /// Revisions of notes.
    pub notes: u64,
    pub facts: u64,
    /// The other tool whose store was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<&'static str>,
    /// Items that are excluded here. Of another tool's store, also those that repeat a transcript or were forgotten.
    pub left_out: u64,
}

impl Imported {
    pub fn add(&mut self, more: &Self) {
        self.sessions += more.sessions;
        self.events += more.events;
        self.notes += more.notes;
        self.facts += more.facts;
        self.left_out += more.left_out;
    }
}

type Work = Box<dyn FnOnce(&Tx, &mut Imported) -> Result<()>>;

enum Item {
    Work(Work),
    Run(Box<ReadyRun>),
    Other(Box<Line>),
}

pub struct Loader<'a> {
    pub writer: &'a Writer<'a>,
    index: &'a Follower<'a>,
    redactor: Redactor,
    pub gate: Arc<Gate>,
    sieve: Sieve,
    /// The thread that events go to, with those that have gathered.
    open: Option<(Run, Location)>,
    run_bytes: usize,
    items: Vec<Item>,
    bytes: usize,
    imported: Imported,
}

impl Loader<'_> {
    /// Stores the lines that `fill` pushes, and returns once they are searchable.
    pub fn run(writer: &Writer, fill: impl FnOnce(&mut Loader) -> Result<()>) -> Result<Imported> {
        erase::enforce(writer)?;
        indexing::with_index(writer, |index| {
            let redactor = Redactor::of(&writer.record)?;
            let mut loader = Loader {
                writer,
                index,
                redactor,
                gate: Arc::new(Gate::new(writer.config, writer.home)?),
                sieve: Sieve::default(),
                open: None,
                run_bytes: 0,
                items: Vec::new(),
                bytes: 0,
                imported: Imported::default(),
            };
            fill(&mut loader)?;
            loader.close_run()?;
            loader.commit()?;
            Ok(loader.imported)
        })
    }

    pub fn push(&mut self, mut line: Line) -> Result<()> {
        match line {
            Line::Hansard { .. } | Line::End {} => {}
            Line::Event(event) if self.is_stale_summary(&event)? => {}
            Line::Event(event) => {
                anyhow::ensure!(event.kind != Kind::Note, "an event has the kind `note`");
                self.run_bytes += event.text.len() + 128;
                self.open.as_mut().context("an event comes before any session")?.0.events.push(event);
                if self.run_bytes >= RUN_BYTES {
                    self.close_run()?;
                }
            }
            Line::Session { project, root, info } => self.enter(info, Location::keyed(&project, root.as_deref()))?,
            Line::Note(Note { project: Some(ref key), .. }) | Line::Fact(Fact { project: Some(ref key), .. })
                if self.gate.bars_project(key) =>
            {
                self.imported.left_out += 1;
            }
            Line::Folder { ref path, ref project, .. }
                if self.gate.bars_path(path) || self.gate.bars_project(project) => {}
            _ => {
                match &mut line {
                    Line::Note(note) => {
                        hansard_notes::clean(note, &self.redactor);
                        self.bytes += note.body.len();
                    }
                    Line::Fact(fact) => drop(self.redactor.clean_all(fact.texts_mut())),
                    Line::Project { name: Some(name), .. } => *name = self.redactor.masked(name),
                    _ => {}
                }
                self.close_run()?;
                self.bytes += 512;
                self.items.push(Item::Other(Box::new(line)));
            }
        }
        self.commit_if_full()
    }

    /// As [`Loader::push`], for a line of another store.
    pub fn import(&mut self, line: Line) -> Result<()> {
        if !matches!(line, Line::Erasure(_) | Line::Tombstone { .. }) {
            return self.push(line);
        }
        self.defer(128, |tx, imported| {
            let before = tx.running_totals().seq;
            store(tx, Item::Other(Box::new(line)), imported)?;
            Ok(tx.mark_imported(before)?)
        })
    }

    /// Runs the caller's own work in turn, in one of the loader's transactions. `bytes` is about how much it stores.
    pub fn defer(&mut self, bytes: usize, work: impl FnOnce(&Tx, &mut Imported) -> Result<()> + 'static) -> Result<()> {
        self.close_run()?;
        self.bytes += bytes;
        self.items.push(Item::Work(Box::new(work)));
        self.commit_if_full()
    }

    fn commit_if_full(&mut self) -> Result<()> {
        if self.bytes >= TRANSACTION_BYTES {
            self.commit()?;
        }
        Ok(())
    }

    /// Directs the events that follow to this thread.
    pub fn enter(&mut self, session: SessionInfo, place: Location) -> Result<()> {
        self.close_run()?;
        self.open = Some((Run { session, ..Run::default() }, place));
        Ok(())
    }

    fn is_stale_summary(&self, event: &Event) -> Result<bool> {
        let Some((Run { session, .. }, _)) = &self.open else { return Ok(false) };
        erase::is_stale_summary(&self.writer.record, session, event)
    }

    fn close_run(&mut self) -> Result<()> {
        if let Some((run, place)) = self.open.as_mut().filter(|(run, _)| !run.events.is_empty()) {
            let mut full = Run { events: std::mem::take(&mut run.events), ..run.clone() };
            if place.remote.as_deref().is_some_and(|key| self.gate.bars_project(key)) {
                self.sieve.bar(full.session.uid());
            }
            self.imported.left_out += self.sieve.sift(&self.gate, &self.writer.record, &mut full)?;
            if !full.events.is_empty() {
                self.items.push(Item::Run(Box::new(ReadyRun::new(full, place.clone(), &self.redactor)?)));
            }
            self.bytes += std::mem::take(&mut self.run_bytes);
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        self.writer.wait_for_log()?;
        self.bytes = 0;
        self.writer.record.write_bulk(|tx| {
            let sessions = tx.running_totals().sessions;
            self.items.drain(..).try_for_each(|item| store(tx, item, &mut self.imported))?;
            self.imported.sessions += (tx.running_totals().sessions - sessions).max(0) as u64;
            regroup(tx)
        })?;
        self.index.send(Signal::Wrote);
        Ok(())
    }
}

fn store(tx: &Tx, item: Item, imported: &mut Imported) -> Result<()> {
    let line = match item {
        Item::Run(run) => {
            return store_run(tx, *run).map(|stored| imported.events += stored.map_or(0, |(_, gained)| gained.new));
        }
        Item::Work(work) => return work(tx, imported),
        Item::Other(line) => *line,
    };
    let stored = |key: Option<&str>| key.map(|key| stored_name(tx, key)).transpose();
    match line {
        Line::Note(note) => {
            let project = stored(note.project.as_deref())?;
            imported.notes += u64::from(tx.add_revision(&Note { project, ..note })?);
        }
        Line::Fact(fact) => {
            let project = stored(fact.project.as_deref())?;
            imported.facts += u64::from(tx.put_fact(&Fact { project, ..fact })?);
        }
        Line::Erasure(rule) => {
            tx.add_erasure(&rule)?;
            // A rule that comes with lines was carried out on those, and removes nothing else.
            erase::count_as_enforced(tx)?;
        }
        Line::Tombstone { id, project, local } if !tx.holds(id)? => {
            let address = stored(project.as_deref())?.map(|key| tx.ensure_address(&key)).transpose()?;
            tx.bury(id, address.map(|address| address.id), local)?;
        }
        Line::Folder { path, project, versioned, certain } => {
            let path = stored_name(tx, &path)?;
            if tx.folder(&path)?.is_none() {
                let address = tx.ensure_address(&stored_name(tx, &project)?)?;
                tx.put_folder(&Folder { path, address, versioned, certain })?;
            }
        }
        Line::Project { name, addresses, is_split } => store_project(tx, name, &addresses, is_split)?,
        _ => {}
    }
    Ok(())
}

/// Adds the decisions that it takes to have the project here as it was. Addresses without any history are passed over.
fn store_project(tx: &Tx, name: Option<String>, keys: &[String], is_split: bool) -> Result<()> {
    let mut addresses = Vec::new();
    for key in keys {
        addresses.extend(tx.address(&stored_name(tx, key)?)?.map(|address| address.id));
    }
    let Some((&first, others)) = addresses.split_first() else { return Ok(()) };
    let split = Decision::Split { address: first };
    if is_split && !tx.decisions()?.iter().any(|(_, decision)| *decision == split) {
        tx.put_decision(None, &split)?;
    }
    regroup(tx)?;
    let project = tx.project_at(first)?;
    for other in others {
        if tx.project_at(*other)? != project {
            tx.put_decision(None, &Decision::Merge { from: *other, into: first })?;
        }
    }
    if let Some(name) = name.filter(|name| project.is_some_and(|project| project.name != *name)) {
        tx.put_decision(None, &Decision::Rename { address: first, name })?;
    }
    Ok(())
}
