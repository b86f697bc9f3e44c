//! The fixtures, and a small model of the record to read them into.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use hansard_agents::{Error, Found, Source, recognise, walk};
use hansard_model::text::one_line;
use hansard_model::{Cursor, Event, SessionInfo, Unread};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// Every file at or below a fixture's name that some format recognises, in the order of their paths.
pub fn found(name: &str) -> Vec<Found> {
    let mut found: Vec<Found> = walk(&fixture(name)).map(Result::unwrap).collect();
    found.sort_by(|a, b| a.path.cmp(&b.path));
    found
}

/// Writes a file, and the folders above it.
pub fn write(path: PathBuf, contents: impl AsRef<[u8]>) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, contents).unwrap();
    path
}

pub fn database(path: &Path, sql: &str) -> rusqlite::Connection {
    let connection = rusqlite::Connection::open(path).unwrap();
    connection.execute_batch(&format!("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {sql}")).unwrap();
    connection
}

/// Keeps each event once by its identity, as the store does.
#[derive(Default)]
pub struct Record {
    pub events: Vec<(SessionInfo, Event)>,
    pub unread: Vec<Unread>,
    pub cursor: Cursor,
    /// Events that were handed over, repeats included.
    pub delivered: usize,
}

impl Record {
    /// One clean read of a file, in whatever format it is recognised as.
    pub fn of(path: &Path) -> Self {
        let mut record = Self::default();
        record.follow(recognise(path).unwrap().expect("a known format"), path).unwrap();
        record
    }

    /// Reads on from the cursor.
    pub fn follow(&mut self, source: &Source, path: &Path) -> Result<(), Error> {
        (source.read)(path, self.cursor.clone(), &mut |batch| {
            if batch.restarted {
                self.unread.clear();
            }
            self.unread.extend(batch.unread);
            self.cursor = batch.cursor;
            for run in batch.runs {
                for event in run.events {
                    self.delivered += 1;
                    match self.events.iter_mut().find(|(_, known)| known.uid == event.uid) {
                        Some((_, known)) if run.revises => *known = event,
                        Some(_) => {}
                        None => self.events.push((run.session.clone(), event)),
                    }
                }
            }
            Ok(())
        })
    }

    pub fn texts(&self) -> Vec<&str> {
        self.events.iter().map(|(_, event)| event.text.as_str()).collect()
    }

    /// The events with their sessions, in an order that does not depend on how they were read.
    pub fn contents(&self) -> Vec<(&str, &str, &Event)> {
        let mut all: Vec<_> = self.events.iter().map(|(info, event)| (&*info.id, &*info.thread, event)).collect();
        all.sort_by_key(|(.., event)| event.uid.to_string());
        all
    }

    /// The events that only one of the two has.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let (own, other) = (self.contents(), other.contents());
        let unshared = own.iter().chain(&other).filter(|one| !(own.contains(one) && other.contains(one)));
        unshared.map(|one| format!("{one:?}")).collect()
    }

    /// A line for each event, under a line for each run of one session.
    pub fn listing(&self) -> String {
        let (mut listing, mut heading) = (String::new(), String::new());
        for (SessionInfo { agent, id, thread, cwd, forked_from, remote, .. }, event) in &self.events {
            let facts = [("thread", &Some(thread.clone())), ("in", cwd), ("fork of", forked_from), ("remote", remote)];
            let facts = facts.map(|(name, fact)| {
                fact.as_ref().filter(|fact| !fact.is_empty()).map(|fact| format!(", {name} {fact}"))
            });
            let own = format!("# {agent} {id}{}\n", facts.into_iter().flatten().collect::<String>());
            if own != heading {
                listing += &own;
                heading = own;
            }
            let details = &event.details;
            write!(listing, "{} {}", event.time, event.kind).unwrap();
            let marks = [
                details.tool.clone(),
                details.exit.map(|code| format!("exit {code}")),
                details.failed.then(|| "failed".to_owned()),
                details.writes.first().map(|file| format!("writes {file}")),
            ];
            marks.iter().flatten().for_each(|mark| write!(listing, " [{mark}]").unwrap());
            writeln!(listing, " | {}", one_line(details.command.as_ref().unwrap_or(&event.text), 70)).unwrap();
        }
        listing
    }
}
