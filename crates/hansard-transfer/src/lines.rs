//! Reads the record out as [`Line`]s, for an export or a salvage, in an order that an import reproduces.

use anyhow::Result;
use hansard_engine::Line;
use hansard_model::{SessionId, ThreadId};
use hansard_store::{Decision, Folder, Project, Record, Session, SessionFilter, StoredEvent, Tombstone};

use crate::selection::Selection;

const PROJECTS_PER_PAGE: usize = 500;

/// Where the lines go.
pub(crate) type Emit<'a> = &'a mut dyn FnMut(Line) -> Result<()>;

/// All of the record. What was forgotten goes last, so that it keeps out nothing that this record holds.
pub(crate) fn everything(record: &Record, emit: Emit) -> Result<()> {
    folders(record, emit)?;
    events(record, emit)?;
    forks(record, emit)?;
    notes(record, emit)?;
    facts(record, emit)?;
    projects(record, emit)?;
    forgotten(record, emit)
}

/// The selected sessions, notes and facts. What was forgotten and where projects lie concern the whole store, and are
/// left out.
pub(crate) fn selected(record: &Record, selection: &Selection, emit: Emit) -> Result<()> {
    record.each_session(&SessionFilter::default(), |session| {
        if !selection.reaches(&session) {
            return Ok(());
        }
        session_events(record, &session, |_, stored| selection.has_time(stored.event.time), emit)
    })?;
    let mut emit_selected = |line: Line| match &line {
        Line::Note(note) if !selection.has_item(note.project.as_deref(), note.time) => Ok(()),
        Line::Fact(fact) if !selection.has_item(fact.project.as_deref(), fact.valid_from) => Ok(()),
        _ => emit(line),
    };
    notes(record, &mut emit_selected)?;
    facts(record, &mut emit_selected)
}

pub(crate) fn folders(record: &Record, emit: Emit) -> Result<()> {
    for folder in record.folders() {
        let Folder { path, address, versioned, certain } = folder?;
        emit(Line::Folder { path, project: address.key, versioned, certain })?;
    }
    Ok(())
}

/// Every event in the record's order, under the thread that held it first. Session by session, a fork that took over
/// the middle of its parent could be imported before it, and the parent's events would change places.
fn events(record: &Record, emit: Emit) -> Result<()> {
    let mut open_thread = None;
    for stored in record.events() {
        let StoredEvent { row, event } = stored?;
        if open_thread != Some(row.thread) {
            // A thread that is gone has just been forgotten.
            let Some(line) = thread_line(record, row.session, row.thread)? else { continue };
            emit(line)?;
            open_thread = Some(row.thread);
        }
        emit(Line::Event(event))?;
    }
    Ok(())
}

/// The line that goes before a thread's events. None if the record has no such thread.
pub(crate) fn thread_line(record: &Record, session: SessionId, thread: ThreadId) -> Result<Option<Line>> {
    let thread = record.threads(session)?.into_iter().find(|own| own.id == thread);
    let session = record.session(session)?;
    Ok(session.zip(thread).map(|(session, thread)| Line::of_thread(&session, &thread)))
}

/// The events that forks hold too, once more under each.
fn forks(record: &Record, emit: Emit) -> Result<()> {
    record.each_session(&SessionFilter::default(), |session| {
        if record.inherited(session.id)?.is_empty() {
            return Ok(());
        }
        session_events(record, &session, |thread, stored| stored.row.thread != thread, emit)
    })
}

/// Those of a session's events that are wanted, thread by thread. A thread without any gets no line.
fn session_events(
    record: &Record,
    session: &Session,
    is_wanted: impl Fn(ThreadId, &StoredEvent) -> bool,
    emit: Emit,
) -> Result<()> {
    for thread in record.threads(session.id)? {
        let mut heading = Some(Line::of_thread(session, &thread));
        for stored in record.events_of(thread.id, 0, &[]) {
            let stored = stored?;
            if !is_wanted(thread.id, &stored) {
                continue;
            }
            if let Some(heading) = heading.take() {
                emit(heading)?;
            }
            emit(Line::Event(stored.event))?;
        }
    }
    Ok(())
}

/// Every revision of every note.
pub(crate) fn notes(record: &Record, emit: Emit) -> Result<()> {
    for stored in record.revisions_after(0) {
        emit(Line::Note(stored?.note))?;
    }
    Ok(())
}

pub(crate) fn facts(record: &Record, emit: Emit) -> Result<()> {
    for stored in record.facts_after(0) {
        let (_, fact) = stored?;
        emit(Line::Fact(fact))?;
    }
    Ok(())
}

/// The projects that have several addresses, or that the user has renamed or split off.
pub(crate) fn projects(record: &Record, emit: Emit) -> Result<()> {
    let decisions: Vec<Decision> = record.decisions()?.into_iter().map(|(_, decision)| decision).collect();
    let mut after = None;
    loop {
        let page = record.projects(after.as_deref(), PROJECTS_PER_PAGE)?;
        let Some((last, _)) = page.last() else { return Ok(()) };
        after = Some(last.key.clone());
        for (project, _) in &page {
            if let Some(line) = project_line(record, project, &decisions)? {
                emit(line)?;
            }
        }
    }
}

/// None for a project that follows from its one address.
fn project_line(record: &Record, project: &Project, decisions: &[Decision]) -> Result<Option<Line>> {
    let addresses = record.addresses_of(project)?;
    let is_renamed = addresses
        .iter()
        .any(|own| decisions.contains(&Decision::Rename { address: own.id, name: project.name.clone() }));
    let is_split = addresses.first().is_some_and(|first| decisions.contains(&Decision::Split { address: first.id }));
    if addresses.len() <= 1 && !is_renamed && !is_split {
        return Ok(None);
    }
    let name = is_renamed.then(|| project.name.clone());
    let addresses = addresses.into_iter().map(|address| address.key).collect();
    Ok(Some(Line::Project { name, addresses, is_split }))
}

/// The rules and tombstones, which say what must not come back.
pub(crate) fn forgotten(record: &Record, emit: Emit) -> Result<()> {
    for (_, rule) in record.erasures()? {
        emit(Line::Erasure(rule))?;
    }
    for tombstone in record.tombstones(0) {
        let Tombstone { uid: id, project, local, .. } = tombstone?;
        emit(Line::Tombstone { id, project, local })?;
    }
    Ok(())
}
