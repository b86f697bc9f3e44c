//! Adds to the record what an export, or another tool's store, has and the record lacks.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hansard_engine::{Imported, Line, Loader};
use hansard_home::Writer;
use hansard_model::Note;
use hansard_request::{Actor, Progress, Refusal};

use crate::foreign;
use crate::format::{NOT_IMPORTABLE, each_line};
use crate::transfer::Transfer;

impl Transfer<'_> {
    /// Adds what an export or another tool's store has and the record lacks. An export is checked to its end before
    /// anything is stored.
    pub fn import(&self, path: &Path, actor: Actor, progress: Progress) -> Result<Imported> {
        let imported =
            self.import_any(path, actor, progress).with_context(|| format!("cannot import {}", path.display()))?;
        // The worker makes the vectors of what is new.
        if self.store.config.semantic.enabled {
            self.store.home.request_scan();
        }
        Ok(imported)
    }

    fn import_any(&self, path: &Path, actor: Actor, progress: Progress) -> Result<Imported> {
        let metadata = path.metadata()?;
        ensure!(metadata.is_file() || metadata.is_dir(), "it is read twice, so it must be a file and not a pipe");
        let stores = foreign::stores_at(path)?;
        if !stores.is_empty() {
            return foreign::import(self.store, &stores, progress);
        }
        if metadata.is_dir() {
            return Err(Refusal::invalid(NOT_IMPORTABLE));
        }
        self.check_export(path, actor)?;
        let writer = Writer::acquire(&self.store.home, &self.store.config, progress)?;
        Loader::run(&writer, |loader| each_line(path, |line| loader.import(line)))
    }

    /// Refuses an export that is not valid to its end, or by which an agent would change a standing rule.
    fn check_export(&self, path: &Path, actor: Actor) -> Result<()> {
        each_line(path, |line| {
            if let Line::Note(note) = line
                && actor == Actor::Agent
                && self.would_change_rules(&note)?
            {
                actor.check_may_change_rules()?;
            }
            Ok(())
        })
    }

    /// Whether this revision is new, and is pinned or follows one that is.
    fn would_change_rules(&self, revision: &Note) -> Result<bool> {
        let record = &self.store.record;
        let is_known = record.revisions(revision.id)?.iter().any(|stored| stored.note.revision == revision.revision);
        if is_known {
            return Ok(false);
        }
        Ok(revision.pinned || record.note(revision.id)?.is_some_and(|stored| stored.note.pinned))
    }
}
