//! Vectors travel with the text, so that nobody embeds it twice. One that does not arrive is made locally, as ever.

use std::collections::HashSet;
use std::fs::File;

use anyhow::Result;
use hansard_derive::{event_entry, note_entry, vectors};
use hansard_home::config::Config;
use hansard_home::{Home, Lock, Writer};
use hansard_model::{Kind, Uid};
use hansard_projects::Share;
use hansard_search::{Code, Entry, PassageKey, Vectors, passages};
use hansard_store::Record;

use crate::bundle::Vector;
use crate::projects::Outlet;
use crate::screen::Screen;
use crate::space::is_shareable;

/// How many keys a mark keeps.
const TAIL: usize = 16;
/// About 25 MB of them.
const MOST_WAITING: usize = 50_000;

fn check(config: &Config, text: &str) -> Uid {
    Uid::of(&["vector", &config.semantic.model, text])
}

/// None if there are none, or they are being rebuilt.
pub fn open(home: &Home, config: &Config, record: &Record) -> Option<Vectors> {
    config.semantic.enabled.then(|| vectors::open(home, record, &config.semantic.model).ok()).flatten()
}

/// The event or note that a vector was made from, with its author, if its text is still the same.
pub fn subject(record: &Record, config: &Config, vector: &Vector) -> Result<Option<(Entry, Option<String>)>> {
    let found = match record.event_by_uid(vector.id)? {
        Some(stored) => record.session(stored.row.session)?.map(|session| (event_entry(stored), session.author)),
        None => record.note(vector.id)?.map(|stored| (note_entry(stored.clone()), stored.note.author)),
    };
    Ok(found.filter(|(entry, _)| check(config, &entry.text) == vector.check))
}

/// A shared project, whose vectors are to go.
pub struct Source<'a> {
    pub record: &'a Record,
    pub space: &'a str,
    pub outlet: &'a Outlet,
}

impl Source<'_> {
    /// Visits the vectors that were made since `mark`, and returns the next mark.
    pub fn each_new(
        &self,
        made: &Vectors,
        config: &Config,
        screen: &mut Screen,
        mark: &(usize, Vec<u64>),
        mut visit: impl FnMut(Vector) -> Result<()>,
    ) -> Result<(usize, Vec<u64>)> {
        let key_at = |at: usize| made.rows(at).next().map(|(place, _)| place.key.0);
        let is_known = |at: &usize| key_at(*at).is_some_and(|key| mark.1.contains(&key));
        let start = (0..mark.0.min(made.count())).rev().find(is_known).map_or(0, |at| at + 1);
        // These rows are of a text that has changed since, and are about to be made again.
        let changes = self.record.changes_between(made.coverage().mark.seq, i64::MAX)?;
        let stale: HashSet<_> = changes.into_iter().map(|change| change.target).collect();
        for (place, code) in made.rows(start).filter(|(place, _)| !stale.contains(&place.key.seq())) {
            if let Ok(part) = u8::try_from(place.key.part())
                && let Some((id, text)) = self.shared(place.key, place.kind, screen)?
            {
                visit(Vector {
                    id,
                    part,
                    check: check(config, &text),
                    scale: code.scale,
                    nibbles: hex::encode(code.nibbles),
                })?;
            }
        }
        Ok((made.count(), (made.count().saturating_sub(TAIL)..made.count()).filter_map(key_at).collect()))
    }

    fn shared(&self, key: PassageKey, kind: Kind, screen: &mut Screen) -> Result<Option<(Uid, String)>> {
        if self.record.was_pulled(self.space, key.seq())? {
            return Ok(None);
        } else if kind == Kind::Note {
            let own = self
                .record
                .note_at(key.seq())?
                .filter(|stored| stored.note.project.as_deref() == self.outlet.key() && stored.note.author.is_none());
            return Ok(own.map(|stored| (stored.note.id, stored.note.text())));
        }
        let Some(row) = self.record.event_row(key.seq())? else { return Ok(None) };
        let session = self.record.session(row.session)?.filter(|session| {
            Some(&session.address) == self.outlet.address.as_ref()
                && is_shareable(session)
                && (self.outlet.share == Share::Sessions || row.uid == Uid::summary_of(session.uid))
        });
        let Some(session) = session else { return Ok(None) };
        let Some(stored) = self.record.event(row.seq)? else { return Ok(None) };
        Ok(if screen.holds_back(&session, &stored)? { None } else { Some((row.uid, stored.event.text)) })
    }
}

/// Vectors that wait for their text to be committed. The embedder is held off meanwhile.
pub struct Arrivals {
    lock: Option<File>,
    waiting: Vec<(Vector, Option<String>)>,
}

impl Arrivals {
    pub fn new(home: &Home, config: &Config) -> Result<Self> {
        Ok(Self { lock: config.semantic.enabled.then(|| home.lock(Lock::Vectors)).transpose()?, waiting: Vec::new() })
    }

    pub fn add(&mut self, vector: Vector, author: &Option<String>) {
        self.waiting.extend(self.lock.is_some().then(|| (vector, author.clone())));
    }

    pub fn is_full(&self) -> bool {
        self.waiting.len() >= MOST_WAITING
    }

    /// Returns how many were new.
    pub fn store(self, writer: &Writer) -> Result<u64> {
        let Writer { home, config, record, .. } = writer;
        let mut rows = Vec::new();
        for (vector, sender) in &self.waiting {
            if let Some((entry, author)) = subject(record, config, vector)?
                && author == *sender
                && passages(&entry.text, entry.kind).nth(vector.part.into()).is_some()
                && let Ok(nibbles) = hex::decode(&vector.nibbles)
            {
                rows.push((entry.place(vector.part.into()), Code { scale: vector.scale, nibbles }));
            }
        }
        let Some((_, first)) = rows.first() else { return Ok(0) };
        let mut vectors = vectors::refreshed(record, &vectors::folder(home, &config.semantic.model))?;
        let width = vectors.rows(0).next().map_or(first.nibbles.len(), |(_, code)| code.nibbles.len());
        let mut missing: HashSet<PassageKey> = rows.iter().map(|(place, _)| place.key).collect();
        for key in vectors.keys() {
            missing.remove(&key);
        }
        rows.retain(|(place, code)| {
            code.nibbles.len() == width && width > 0 && width.is_multiple_of(32) && missing.remove(&place.key)
        });
        vectors.append(&rows, vectors.coverage().clone())?;
        Ok(rows.len() as u64)
    }
}
