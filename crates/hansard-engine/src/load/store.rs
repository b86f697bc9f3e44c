//! Writes the lines that are no part of a session into the record: notes, facts, tombstones, folders and projects.

use anyhow::Result;
use hansard_home::redact::stored_name;
use hansard_model::{Fact, Note, Uid};
use hansard_projects::regroup;
use hansard_store::{Decision, Folder, Tx};

use super::imported::Imported;
use crate::erase;
use crate::line::Line;

pub(super) fn store_line(tx: &Tx, line: Line, imported: &mut Imported) -> Result<()> {
    match line {
        Line::Note(note) => {
            let project = stored_key(tx, note.project.as_deref())?;
            let is_new = tx.add_revision(&Note { project, ..note })?;
            imported.notes += u64::from(is_new);
        }
        Line::Fact(fact) => {
            let project = stored_key(tx, fact.project.as_deref())?;
            let is_new = tx.put_fact(&Fact { project, ..fact })?;
            imported.facts += u64::from(is_new);
        }
        Line::Erasure(rule) => {
            tx.add_erasure(&rule)?;
            // A rule that comes with lines was carried out on those, and removes nothing else.
            erase::mark_enforced(tx)?;
        }
        Line::Tombstone { id, project, local } => store_tombstone(tx, id, project.as_deref(), local)?,
        Line::Folder { path, project, versioned, certain } => {
            let path = stored_name(tx, &path)?;
            if tx.folder(&path)?.is_none() {
                let address = tx.ensure_address(&stored_name(tx, &project)?)?;
                tx.put_folder(&Folder { path, address, versioned, certain })?;
            }
        }
        Line::Project { name, addresses, is_split } => store_project(tx, name, &addresses, is_split)?,
        // The loader queues none of these as a line.
        Line::Hansard { .. } | Line::Session { .. } | Line::Event(_) | Line::End {} => {}
    }
    Ok(())
}

/// A project's key as this record has it, with forgotten strings masked.
fn stored_key(tx: &Tx, key: Option<&str>) -> Result<Option<String>> {
    Ok(key.map(|key| stored_name(tx, key)).transpose()?)
}

/// Loading only adds, so the tombstone of an item that the record holds is passed over.
fn store_tombstone(tx: &Tx, id: Uid, project: Option<&str>, is_local: bool) -> Result<()> {
    if tx.holds(id)? {
        return Ok(());
    }
    let address = match stored_key(tx, project)? {
        Some(key) => Some(tx.ensure_address(&key)?.id),
        None => None,
    };
    Ok(tx.add_tombstone(id, address, is_local)?)
}

/// Adds the decisions that it takes to have the project here as it was. Addresses without any history are passed over.
fn store_project(tx: &Tx, name: Option<String>, keys: &[String], is_split: bool) -> Result<()> {
    let mut addresses = Vec::new();
    for key in keys {
        if let Some(address) = tx.address(&stored_name(tx, key)?)? {
            addresses.push(address.id);
        }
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
    if let Some(name) = name
        && project.is_some_and(|project| project.name != name)
    {
        tx.put_decision(None, &Decision::Rename { address: first, name })?;
    }
    Ok(())
}
