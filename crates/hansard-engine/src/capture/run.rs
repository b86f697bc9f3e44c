//! The steps of a capture, in their order.

use std::collections::HashSet;

use anyhow::Result;
use hansard_agents::{Found, SOURCES};
use hansard_derive::words::{Follower, Signal};
use hansard_home::{Flag, Writer};

use super::documents::{revisit_all_documents, revisit_named_folder};
use super::ingested::Ingested;
use super::read::Reader;
use super::state::{BusyFiles, Capture};
use super::targets::Targets;
use super::task::Task;
use crate::{erase, indexing};

/// Reads what is new in the targets, and returns once it is searchable. The files that hooks named are added to
/// `hinted`.
pub fn capture(writer: &Writer, targets: Targets, hinted: &mut Vec<Found>) -> Result<Ingested> {
    erase::enforce(writer)?;
    let outcome = indexing::write_and_derive(writer, |index| {
        let reader = Reader::new(writer)?;
        let mut capture = Capture { writer, reader: &reader, hinted, ingested: Ingested::default() };
        capture.run(targets, index)?;
        Ok(capture.ingested)
    });
    match &outcome {
        Ok(_) => {
            for flag in [Flag::Trouble, Flag::Crashes, Flag::BadConfig] {
                writer.home.lower(flag);
            }
        }
        Err(error) => writer.home.report(Flag::Trouble, error),
    }
    outcome
}

impl Capture<'_> {
    fn run(&mut self, mut targets: Targets, index: &Follower) -> Result<()> {
        let is_scan_hinted = self.obey_hints(&BusyFiles::default())?;
        targets.scan |= is_scan_hinted;
        let files = self.list_files(targets)?;
        let mut tasks = self.tasks_for(files)?;
        // The oldest go first, so that a parent comes before its fork and the sequence roughly follows time.
        tasks.sort_by_cached_key(|task| (task.began(), task.stamp.size));
        let off_the_record: Vec<Task> = tasks.extract_if(.., |task| task.is_off_the_record).collect();
        self.read_in_turn(&off_the_record)?;
        // What has been stored so far should not wait for the backfill to become searchable.
        if self.ingested.events > 0 && !tasks.is_empty() {
            index.send(Signal::Commit);
        }
        self.backfill(tasks, index)
    }

    /// All the files that the targets stand for. Documents that have been deleted leave the record on the way.
    fn list_files(&mut self, mut targets: Targets) -> Result<Vec<Found>> {
        let Writer { home, config, record, .. } = self.writer;
        let is_scanning = targets.scan && config.capture.enabled;
        if is_scanning {
            home.raise(Flag::Scanned, "scanned");
            for source in SOURCES {
                targets.add(hansard_agents::scan(source, &home.environment));
            }
        }
        for folder in &targets.folders {
            revisit_named_folder(record, folder, &targets.files)?;
        }
        if is_scanning {
            revisit_all_documents(record, &mut targets.files)?;
        }
        self.ingested.failures.append(&mut targets.failures);
        Ok(targets.files)
    }

    /// One task for each of the files that has changed.
    fn tasks_for(&self, files: Vec<Found>) -> Result<Vec<Task>> {
        if !self.writer.config.capture.enabled {
            return Ok(Vec::new());
        }
        let mut seen = HashSet::new();
        let mut tasks = Vec::new();
        for found in files {
            if seen.insert(found.path.clone())
                && let Some(task) = self.reader.task(&self.writer.record, found)?
            {
                tasks.push(task);
            }
        }
        Ok(tasks)
    }
}
