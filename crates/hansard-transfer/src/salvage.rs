//! Saving what can be read of a damaged record.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use hansard_engine::{Imported, Line, Loader, erase};
use hansard_home::config::Config;
use hansard_home::{Home, Writer, platform};
use hansard_model::SessionInfo;
use hansard_request::{Progress, Refusal};
use hansard_store::{Record, StoredEvent};
use schemars::JsonSchema;
use serde::Serialize;

use crate::export::{self, Emit};

/// Salvage gives up on finding further events after this many numbers in a row have none.
const LONGEST_HOLE: i64 = 2_000_000;

type Part = fn(&Record, Emit) -> Result<()>;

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
    let damaged = Record::open_damaged(&home.record()).context(
        "nothing of the record can be read; restore a backup, or move the store away and run `hansard ingest`",
    )?;
    let (config, mut incomplete) = (Config::default(), Vec::new());
    let writer = Writer::acquire(&new_home, &config, progress)?;
    let saved = Loader::run(&writer, |loader| {
        let parts: [(_, Part); 6] = [
            ("folders", export::folders),
            ("events", salvage_events),
            ("notes", salvage_notes),
            ("facts", export::facts),
            ("projects", export::projects),
            ("tombstones", export::forgotten),
        ];
        for (name, part) in parts {
            let mut unwritten = None;
            let read = part(&damaged, &mut |line| {
                loader.push(line).map_err(|error| anyhow::anyhow!("{}", unwritten.insert(error)))
            });
            unwritten.map_or(Ok(()), Err)?;
            incomplete.extend(read.is_err().then_some(name));
        }
        Ok(())
    })?;
    if erase::carry_over_ledger(home, &writer.record).is_err() {
        incomplete.push("forgotten.db");
    }
    copy_settings(home, &new_home)?;
    let events_lost = damaged.totals().ok().map(|totals| (totals.events as u64).saturating_sub(saved.events));
    Ok(Salvaged { store: new_home.folder.display().to_string(), saved, events_lost, incomplete })
}

/// What is the user's and not in the record: the settings, the tokens, and the keys to spaces.
fn copy_settings(home: &Home, into: &Home) -> Result<()> {
    let mut files = vec![(home.config.clone(), into.config.clone()), (home.token_file(), into.token_file())];
    for entry in home.spaces_folder().read_dir().into_iter().flatten() {
        let entry = entry?;
        platform::create_private_folder(&into.spaces_folder())?;
        files.push((entry.path(), into.spaces_folder().join(entry.file_name())));
    }
    files.into_iter().filter(|(from, _)| from.exists()).try_for_each(|(from, to)| {
        fs::copy(&from, to).map(drop).with_context(|| format!("cannot copy {}", from.display()))
    })
}

/// Reads each item by its number, so that a bad page costs only what is on it. `read` says whether it found one.
fn each_number(damaged: &Record, mut read: impl FnMut(i64) -> Result<bool>) -> Result<()> {
    let (last, mut found, mut seq) = (damaged.totals().map_or(i64::MAX, |totals| totals.seq), 0, 1);
    while seq <= last && seq - found <= LONGEST_HOLE {
        found = if read(seq)? { seq } else { found };
        seq += 1;
    }
    Ok(())
}

fn salvage_events(damaged: &Record, emit: Emit) -> Result<()> {
    let mut open = None;
    each_number(damaged, |seq| {
        let Ok(Some(StoredEvent { row, event })) = damaged.event(seq) else { return Ok(false) };
        let forks = damaged.forks_holding(seq).unwrap_or_default();
        for (thread, session) in [(row.thread, row.session)].into_iter().chain(forks) {
            if open.replace(thread) != Some(thread) {
                let info =
                    SessionInfo { agent: "salvaged".to_owned(), id: session.to_string(), ..SessionInfo::default() };
                let nameless = Line::Session { project: info.agent.clone(), root: None, info };
                emit(export::thread_line(damaged, session, thread).ok().flatten().unwrap_or(nameless))?;
            }
            emit(Line::Event(event.clone()))?;
        }
        Ok(true)
    })
}

/// One bad revision fails its whole page, so then each note's current revision is read alone.
fn salvage_notes(damaged: &Record, emit: Emit) -> Result<()> {
    export::notes(damaged, emit).or_else(|error| {
        each_number(damaged, |seq| match damaged.note_at(seq) {
            Ok(Some(stored)) => emit(Line::Note(stored.note)).map(|()| true),
            _ => Ok(damaged.event_row(seq).is_ok_and(|row| row.is_some())),
        })?;
        Err(error)
    })
}
