//! The record as lines, in an order that an import reproduces.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use hansard_store::{Direction, Record, Session, SessionFilter, SessionId, StoredEvent, Thread, ThreadId};

use super::{Copied, FORMAT, Line};
use crate::Hansard;

pub(crate) type Emit<'a> = &'a mut dyn FnMut(Line) -> Result<()>;

impl Line {
    pub(crate) fn of_thread(session: &Session, thread: &Thread) -> Self {
        Self::Session { project: session.project.key.clone(), root: session.root.clone(), info: session.info(thread) }
    }
}

/// What must not come back. It goes last, so that it keeps out nothing that this record holds.
pub(super) fn forgotten(record: &Record, emit: Emit) -> Result<()> {
    record.erasures()?.into_iter().try_for_each(|(_, rule)| emit(Line::Erasure(rule)))?;
    let mut after = 0;
    while let page @ [.., last] = &record.tombstones(after)?[..] {
        after = last.seq;
        page.iter().try_for_each(|stone| {
            emit(Line::Tombstone { id: stone.uid, project: stone.project.clone(), local: stone.local })
        })?;
    }
    Ok(())
}

pub(super) fn folders(record: &Record, emit: Emit) -> Result<()> {
    let mut after = String::new();
    while let page @ [.., last] = &record.folders_after(&after)?[..] {
        after.clone_from(&last.path);
        for folder in page.iter().cloned() {
            emit(Line::Folder {
                path: folder.path,
                project: folder.project.key,
                versioned: folder.versioned,
                certain: folder.certain,
            })?;
        }
    }
    Ok(())
}

/// Every event in the record's order, under the thread that held it first. Session by session, a fork that took over
/// the middle of its parent could be imported before it, and the parent's events would change places.
fn events(record: &Record, emit: Emit) -> Result<()> {
    let (mut after, mut open) = (0, None);
    loop {
        let page = record.events_between(after, i64::MAX, Direction::Forward, &[])?;
        let Some(last) = page.last() else { return Ok(()) };
        after = last.row.seq;
        for StoredEvent { row, event } in page {
            if open != Some(row.thread) {
                // If there is none, it has just been forgotten.
                let Some(line) = thread_line(record, row.session, row.thread)? else { continue };
                emit(line)?;
                open = Some(row.thread);
            }
            emit(Line::Event(event))?;
        }
    }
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
            record.each_in_thread(thread.id, 0, |stored| match stored.row.thread == thread.id {
                true => Ok(()),
                false => heading.take().into_iter().chain([Line::Event(stored.event)]).try_for_each(&mut *emit),
            })
        })
    })
}

pub(super) fn notes(record: &Record, emit: Emit) -> Result<()> {
    let mut after = 0;
    while let page @ [.., last] = &record.revisions_after(after)?[..] {
        after = last.seq;
        page.iter().try_for_each(|stored| emit(Line::Note(stored.note.clone())))?;
    }
    Ok(())
}

pub(super) fn facts(record: &Record, emit: Emit) -> Result<()> {
    let mut after = 0;
    while let page @ [.., (last, _)] = &record.facts_after(after)?[..] {
        after = *last;
        page.iter().try_for_each(|(_, fact)| emit(Line::Fact(fact.clone())))?;
    }
    Ok(())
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
        let path = self.outside_store(path)?;
        let write = || -> Result<()> {
            let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
            self.export_to(draft.as_file())?;
            draft.as_file().sync_all()?;
            Ok(draft.persist(&path).map(drop)?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
        Copied::of(&self.record, &path)
    }
}
