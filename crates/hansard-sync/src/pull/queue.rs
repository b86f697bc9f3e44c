//! Hands a bundle's entries to the loader, each under its local project and with its signer as its author.

use std::collections::BTreeSet;

use anyhow::Result;
use hansard_engine::Loader;
use hansard_projects::Location;
use hansard_store::Record;

use super::apply::Origin;
use super::arrivals::ArrivedVectors;
use super::prepare::ReadyEntry;
use crate::space::Space;

/// About how much an entry stores besides its text. The loader sizes its transactions by it.
const ENTRY_BYTES: usize = 512;

/// Queues the entries in their order. The projects that they name are added to `seen`.
pub fn queue_entries(
    loader: &mut Loader,
    origin: &Origin,
    space: &Space,
    entries: Vec<ReadyEntry>,
    seen: &mut BTreeSet<String>,
    vectors: &mut ArrivedVectors,
) -> Result<()> {
    for entry in entries {
        match entry {
            ReadyEntry::Project(name) => {
                seen.insert(name);
            }
            ReadyEntry::Vector(vector) => vectors.add(vector, &origin.author),
            mut entry => {
                set_project_and_author(&mut entry, &loader.writer.record, space, &origin.author)?;
                let bytes = ENTRY_BYTES + text_bytes(&entry);
                let origin = origin.clone();
                loader.defer(bytes, move |tx, imported| origin.store(tx, entry, imported))?;
            }
        }
    }
    Ok(())
}

/// Replaces the project's name in the space with its local key, and whatever author the entry claims with the signer.
fn set_project_and_author(
    entry: &mut ReadyEntry,
    record: &Record,
    space: &Space,
    author: &Option<String>,
) -> Result<()> {
    let local_key = |name: &str| space.projects.local_key(record, name);
    match entry {
        ReadyEntry::Run { project, root, run } => {
            run.location = Location::keyed(&local_key(project)?, root.as_deref());
            run.info.author.clone_from(author);
        }
        ReadyEntry::Note(note) => {
            note.project = note.project.as_deref().map(local_key).transpose()?;
            note.author.clone_from(author);
        }
        ReadyEntry::Fact(fact) => {
            fact.project = fact.project.as_deref().map(local_key).transpose()?;
            fact.author.clone_from(author);
        }
        _ => {}
    }
    Ok(())
}

fn text_bytes(entry: &ReadyEntry) -> usize {
    match entry {
        ReadyEntry::Run { run, .. } => run.bytes(),
        ReadyEntry::Note(note) => note.body.len(),
        _ => 0,
    }
}
