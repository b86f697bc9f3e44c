//! The record as lines, in an order that an import reproduces.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use hansard_engine::Line;
use hansard_home::platform;
use hansard_model::{SessionId, ThreadId};
use hansard_store::{Decision, Folder, Record, SessionFilter, StoredEvent, Tombstone};

use crate::backup::Copied;
use crate::import::FORMAT;
use crate::selection::{ExportRequest, Selection};
use crate::transfer::Transfer;

pub(crate) type Emit<'a> = &'a mut dyn FnMut(Line) -> Result<()>;

/// What must not come back. It goes last, so that it keeps out nothing that this record holds.
pub(crate) fn forgotten(record: &Record, emit: Emit) -> Result<()> {
    record.erasures()?.into_iter().try_for_each(|(_, rule)| emit(Line::Erasure(rule)))?;
    record.tombstones(0).try_for_each(|stone| {
        let Tombstone { uid: id, project, local, .. } = stone?;
        emit(Line::Tombstone { id, project, local })
    })
}

pub(crate) fn folders(record: &Record, emit: Emit) -> Result<()> {
    record.folders().try_for_each(|folder| {
        let Folder { path, address, versioned, certain } = folder?;
        emit(Line::Folder { path, project: address.key, versioned, certain })
    })
}

/// The projects that are more than their one address says.
pub(crate) fn projects(record: &Record, emit: Emit) -> Result<()> {
    let decisions = record.decisions()?;
    let mut after = None;
    while let page @ [.., (last, _)] = &record.projects(after.as_deref(), 500)?[..] {
        after = Some(last.key.clone());
        for (project, _) in page {
            let addresses = record.addresses_of(project)?;
            let was_decided = |wanted: Decision| decisions.iter().any(|(_, decision)| *decision == wanted);
            let is_renamed = addresses
                .iter()
                .any(|own| was_decided(Decision::Rename { address: own.id, name: project.name.clone() }));
            let is_split = addresses.first().is_some_and(|first| was_decided(Decision::Split { address: first.id }));
            if addresses.len() > 1 || is_renamed || is_split {
                let addresses = addresses.into_iter().map(|address| address.key).collect();
                emit(Line::Project { name: is_renamed.then(|| project.name.clone()), addresses, is_split })?;
            }
        }
    }
    Ok(())
}

/// Every event in the record's order, under the thread that held it first. Session by session, a fork that took over
/// the middle of its parent could be imported before it, and the parent's events would change places.
fn events(record: &Record, emit: Emit) -> Result<()> {
    let mut open = None;
    for stored in record.events() {
        let StoredEvent { row, event } = stored?;
        if open != Some(row.thread) {
            // If there is none, it has just been forgotten.
            let Some(line) = thread_line(record, row.session, row.thread)? else { continue };
            emit(line)?;
            open = Some(row.thread);
        }
        emit(Line::Event(event))?;
    }
    Ok(())
}

pub(crate) fn thread_line(record: &Record, session: SessionId, thread: ThreadId) -> Result<Option<Line>> {
    let thread = record.threads(session)?.into_iter().find(|own| own.id == thread);
    Ok(record.session(session)?.zip(thread).map(|(session, thread)| Line::of_thread(&session, &thread)))
}

/// The events that forks hold too, once more under each.
fn forks(record: &Record, emit: Emit) -> Result<()> {
    record.each_session(&SessionFilter::default(), |session| {
        if record.inherited(session.id)?.is_empty() {
            return Ok(());
        }
        record.threads(session.id)?.iter().try_for_each(|thread| {
            let mut heading = Some(Line::of_thread(&session, thread));
            record.events_of(thread.id, 0, &[]).try_for_each(|stored| match stored? {
                stored if stored.row.thread == thread.id => Ok(()),
                stored => heading.take().into_iter().chain([Line::Event(stored.event)]).try_for_each(&mut *emit),
            })
        })
    })
}

pub(crate) fn notes(record: &Record, emit: Emit) -> Result<()> {
    record.revisions_after(0).try_for_each(|stored| emit(Line::Note(stored?.note)))
}

pub(crate) fn facts(record: &Record, emit: Emit) -> Result<()> {
    record.facts_after(0).try_for_each(|stored| emit(Line::Fact(stored?.1)))
}

/// The selected sessions, notes and facts. What was forgotten and where projects lie concern the whole store, and stay.
fn selected(record: &Record, selection: &Selection, emit: Emit) -> Result<()> {
    record.each_session(&SessionFilter::default(), |session| {
        let threads = if selection.reaches(&session) { record.threads(session.id)? } else { Vec::new() };
        for thread in threads {
            let mut heading = Some(Line::of_thread(&session, &thread));
            for stored in record.events_of(thread.id, 0, &[]) {
                let event = stored?.event;
                if selection.has_time(event.time) {
                    heading.take().map_or(Ok(()), &mut *emit)?;
                    emit(Line::Event(event))?;
                }
            }
        }
        anyhow::Ok(())
    })?;
    let mut emit_selected = |line: Line| match &line {
        Line::Note(note) if !selection.has_item(note.project.as_deref(), note.time) => Ok(()),
        Line::Fact(fact) if !selection.has_item(fact.project.as_deref(), fact.valid_from) => Ok(()),
        _ => emit(line),
    };
    notes(record, &mut emit_selected)?;
    facts(record, &mut emit_selected)
}

impl Transfer<'_> {
    /// Returns what was written, without a path.
    pub fn export_to(&self, request: &ExportRequest, out: impl Write) -> Result<Copied> {
        let selection = self.selection(request)?;
        let mut out = BufWriter::with_capacity(256 << 10, out);
        let mut sessions = HashSet::new();
        let mut note_ids = HashSet::new();
        let mut event_count = 0;
        let mut emit = |line: Line| {
            match &line {
                Line::Session { info, .. } => drop(sessions.insert(info.uid())),
                Line::Note(note) => drop(note_ids.insert(note.id)),
                Line::Event(_) => event_count += 1,
                _ => {}
            }
            serde_json::to_writer(&mut out, &line).map_err(std::io::Error::from)?;
            Ok(out.write_all(b"\n")?)
        };
        emit(Line::Hansard { format: FORMAT })?;
        if selection.is_everything() {
            for part in [folders, events, forks, notes, facts, projects, forgotten] {
                part(&self.store.record, &mut emit)?;
            }
        } else {
            selected(&self.store.record, &selection, &mut emit)?;
        }
        emit(Line::End {})?;
        out.flush()?;
        if selection.is_everything() {
            return Copied::of(&self.store.record, Path::new(""));
        }
        Ok(Copied {
            path: String::new(),
            sessions: sessions.len() as i64,
            events: event_count,
            notes: note_ids.len() as u64,
        })
    }

    /// Writes the file whole or not at all.
    pub fn export(&self, request: &ExportRequest, path: &Path) -> Result<Copied> {
        self.check_is_a_destination(path)?;
        let path = self.place_for_copy(path, is_export)?;
        let mut written = Copied::default();
        platform::write_durably(&path, |file| self.export_to(request, file).map(|copied| written = copied))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Copied { path: path.display().to_string(), ..written })
    }
}

fn is_export(path: &Path) -> Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(64).read_to_end(&mut start)?;
    Ok(String::from_utf8_lossy(&start).trim_start_matches('\u{feff}').starts_with(r#"{"hansard":{"format":"#))
}
