//! Saves what can be read of a damaged record into a new store.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use hansard_engine::{Imported, Line, Loader, erase};
use hansard_home::config::Config;
use hansard_home::{Home, Writer, platform};
use hansard_model::{Seq, SessionId, SessionInfo};
use hansard_request::{Progress, Refusal};
use hansard_store::{Record, StoredEvent};
use schemars::JsonSchema;
use serde::Serialize;

use crate::lines::{self, Emit};

/// Salvage gives up on finding further events after this many numbers in a row have none.
const LONGEST_HOLE: Seq = 2_000_000;
/// The agent and the project of a session whose own row cannot be read.
const UNKNOWN: &str = "salvaged";

/// A part of the record that is read by itself, so that damage to it does not cost the others.
struct Part {
    name: &'static str,
    read: fn(&Record, Emit) -> Result<()>,
}

/// The parts in the order of an export.
const PARTS: [Part; 6] = [
    Part { name: "folders", read: lines::folders },
    Part { name: "events", read: salvage_events },
    Part { name: "notes", read: salvage_notes },
    Part { name: "facts", read: lines::facts },
    Part { name: "projects", read: lines::projects },
    Part { name: "tombstones", read: lines::forgotten },
];

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Salvaged {
    pub store: String,
    pub saved: Imported,
    /// None if the count of events could not be read either.
    pub events_lost: Option<u64>,
    /// The parts other than events that could not be read to their end.
    pub incomplete: Vec<&'static str>,
}

/// Copies what can be read of the record into a new store. The damaged one is only read.
pub fn salvage(home: &Home, into: &Path, progress: Progress) -> Result<Salvaged> {
    let new_home = Home::sealed(&std::path::absolute(into)?, &home.environment.home);
    if new_home.folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Refusal::invalid(format!("{} is not empty; name a new folder", into.display())));
    }
    let damaged = Record::open_damaged(&home.record_path()).context(
        "nothing of the record can be read; restore a backup, or move the store away and run `hansard ingest`",
    )?;
    let config = Config::default();
    let writer = Writer::acquire(&new_home, &config, progress)?;
    let mut incomplete = Vec::new();
    let saved = Loader::run(&writer, |loader| {
        for part in &PARTS {
            let is_whole = load_part(part, &damaged, loader)?;
            if !is_whole {
                incomplete.push(part.name);
            }
        }
        Ok(())
    })?;
    if erase::carry_over_second_copy(home, &writer.record).is_err() {
        incomplete.push("forgotten.db");
    }
    copy_settings(home, &new_home)?;
    let events_lost = damaged.totals().ok().map(|totals| (totals.events as u64).saturating_sub(saved.events));
    Ok(Salvaged { store: new_home.folder.display().to_string(), saved, events_lost, incomplete })
}

/// Returns whether the part could be read to its end. Only a failure to write the new store is an error.
fn load_part(part: &Part, damaged: &Record, loader: &mut Loader) -> Result<bool> {
    // A failure to write stops the read too, and is kept here to tell it from damage.
    let mut write_error = None;
    let mut emit = |line| {
        let Err(error) = loader.push(line) else { return Ok(()) };
        let stop = anyhow!("{error}");
        write_error = Some(error);
        Err(stop)
    };
    let read = (part.read)(damaged, &mut emit);
    match write_error {
        Some(error) => Err(error),
        None => Ok(read.is_ok()),
    }
}

/// Copies what is the user's and not in the record: the settings, the tokens, and the keys to spaces.
fn copy_settings(home: &Home, into: &Home) -> Result<()> {
    let mut files = vec![(home.config.clone(), into.config.clone()), (home.token_file(), into.token_file())];
    for entry in home.spaces_folder().read_dir().into_iter().flatten() {
        let entry = entry?;
        platform::create_private_folder(&into.spaces_folder())?;
        files.push((entry.path(), into.spaces_folder().join(entry.file_name())));
    }
    for (from, to) in files {
        if from.exists() {
            fs::copy(&from, to).with_context(|| format!("cannot copy {}", from.display()))?;
        }
    }
    Ok(())
}

/// Reads each item by its number, so that a bad page costs only what is on it. `read` says whether it found one.
fn each_number(damaged: &Record, mut read: impl FnMut(Seq) -> Result<bool>) -> Result<()> {
    let last = damaged.totals().map_or(Seq::MAX, |totals| totals.seq);
    let mut last_found = 0;
    for seq in 1..=last {
        if seq - last_found > LONGEST_HOLE {
            break;
        }
        if read(seq)? {
            last_found = seq;
        }
    }
    Ok(())
}

/// Each event that can be read, under every thread that holds it.
fn salvage_events(damaged: &Record, emit: Emit) -> Result<()> {
    let mut open_thread = None;
    each_number(damaged, |seq| {
        let Ok(Some(StoredEvent { row, event })) = damaged.event(seq) else { return Ok(false) };
        let forks = damaged.forks_holding(seq).unwrap_or_default();
        for (thread, session) in std::iter::once((row.thread, row.session)).chain(forks) {
            if open_thread != Some(thread) {
                open_thread = Some(thread);
                let line = lines::thread_line(damaged, session, thread).ok().flatten();
                emit(line.unwrap_or_else(|| unknown_session(session)))?;
            }
            emit(Line::Event(event.clone()))?;
        }
        Ok(true)
    })
}

fn unknown_session(session: SessionId) -> Line {
    let info = SessionInfo { agent: UNKNOWN.to_owned(), id: session.to_string(), ..SessionInfo::default() };
    Line::Session { project: UNKNOWN.to_owned(), root: None, info }
}

/// One bad revision fails its whole page, so then each note's current revision is read alone.
fn salvage_notes(damaged: &Record, emit: Emit) -> Result<()> {
    let Err(error) = lines::notes(damaged, emit) else { return Ok(()) };
    each_number(damaged, |seq| {
        let Ok(Some(stored)) = damaged.note_at(seq) else {
            // Events share the sequence, and a long run of them is no hole.
            return Ok(damaged.event_row(seq).is_ok_and(|row| row.is_some()));
        };
        emit(Line::Note(stored.note))?;
        Ok(true)
    })?;
    // Older revisions are lost, so the part still counts as incomplete.
    Err(error)
}
