//! The record as lines, in an order that an import reproduces.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use hansard_store::{Folder, Record, Session, SessionFilter, SessionId, StoredEvent, Thread, ThreadId, Tombstone};

use super::{Copied, FORMAT, Line};
use crate::{Hansard, platform};

pub(crate) type Emit<'a> = &'a mut dyn FnMut(Line) -> Result<()>;

impl Line {
    pub(crate) fn of_thread(session: &Session, thread: &Thread) -> Self {
        Self::Session { project: session.project.key.clone(), root: session.root.clone(), info: session.info(thread) }
    }
}

/// What must not come back. It goes last, so that it keeps out nothing that this record holds.
pub(super) fn forgotten(record: &Record, emit: Emit) -> Result<()> {
    record.erasures()?.into_iter().try_for_each(|(_, rule)| emit(Line::Erasure(rule)))?;
    record.tombstones(0).try_for_each(|stone| {
        let Tombstone { uid: id, project, local, .. } = stone?;
        emit(Line::Tombstone { id, project, local })
    })
}

pub(super) fn folders(record: &Record, emit: Emit) -> Result<()> {
    record.folders().try_for_each(|folder| {
        let Folder { path, project, versioned, certain } = folder?;
        emit(Line::Folder { path, project: project.key, versioned, certain })
    })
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

pub(super) fn thread_line(record: &Record, session: SessionId, thread: ThreadId) -> Result<Option<Line>> {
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

pub(super) fn notes(record: &Record, emit: Emit) -> Result<()> {
    record.revisions_after(0).try_for_each(|stored| emit(Line::Note(stored?.note)))
}

pub(super) fn facts(record: &Record, emit: Emit) -> Result<()> {
    record.facts_after(0).try_for_each(|stored| emit(Line::Fact(stored?.1)))
}

impl Hansard {
    pub fn export_to(&self, out: impl Write) -> Result<()> {
        let mut out = BufWriter::with_capacity(256 << 10, out);
        let mut emit = |line: Line| {
            Ok(serde_json::to_writer(&mut out, &line)
                .map_err(std::io::Error::from)
                .and_then(|()| out.write_all(b"\n"))?)
        };
        emit(Line::Hansard { format: FORMAT })?;
        [folders, events, forks, notes, facts, forgotten].iter().try_for_each(|part| part(&self.record, &mut emit))?;
        emit(Line::End {})?;
        Ok(out.flush()?)
    }

    /// Writes the file whole or not at all.
    pub fn export(&self, path: &Path) -> Result<Copied> {
        let path = self.place_for_copy(path, r#"{"hansard":"#)?;
        platform::write_durably(&path, |file| self.export_to(file))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Copied::of(&self.record, &path)
    }
}
