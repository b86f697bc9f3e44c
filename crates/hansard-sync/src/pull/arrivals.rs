//! Holds pulled vectors until their text has been committed, and then stores those that fit it.

use std::collections::HashSet;
use std::fs::File;

use anyhow::Result;
use hansard_derive::vectors;
use hansard_home::config::Config;
use hansard_home::{Home, Lock, Writer};
use hansard_search::{Code, PassageKey, Position, passages};

use crate::bundle::Vector;
use crate::vectors::{Subject, subject_of};

/// About 25 MB of them.
const MOST_WAITING: usize = 50_000;
/// The bytes of a stored vector are a multiple of this.
const WIDTH_STEP: usize = 32;

pub struct ArrivedVectors {
    /// Holds off the embedder, which would make the same vectors. None if search by meaning is off.
    lock: Option<File>,
    waiting: Vec<Arrival>,
}

struct Arrival {
    vector: Vector,
    /// The teammate who sent it. None for another device of the store's owner.
    sender: Option<String>,
}

impl ArrivedVectors {
    pub fn new(home: &Home, config: &Config) -> Result<Self> {
        let lock = if config.semantic.enabled { Some(home.lock(Lock::Vectors)?) } else { None };
        Ok(Self { lock, waiting: Vec::new() })
    }

    pub fn add(&mut self, vector: Vector, sender: &Option<String>) {
        if self.lock.is_some() {
            self.waiting.push(Arrival { vector, sender: sender.clone() });
        }
    }

    pub fn is_full(&self) -> bool {
        self.waiting.len() >= MOST_WAITING
    }

    /// Returns how many were new.
    pub fn store(self, writer: &Writer) -> Result<u64> {
        let mut rows = Vec::new();
        for arrival in &self.waiting {
            if let Some(row) = arrival.to_row(writer)? {
                rows.push(row);
            }
        }
        let Some((_, first)) = rows.first() else { return Ok(0) };
        let folder = vectors::folder(writer.home, &writer.config.semantic.model);
        let mut stored = vectors::refreshed(&writer.record, &folder)?;
        let width = stored.rows(0).next().map_or(first.nibbles.len(), |(_, code)| code.nibbles.len());
        let is_valid_width = width > 0 && width.is_multiple_of(WIDTH_STEP);
        let mut missing: HashSet<PassageKey> = rows.iter().map(|(place, _)| place.key).collect();
        for key in stored.keys() {
            missing.remove(&key);
        }
        // A key is taken out as its vector is kept, so one that came twice is stored once.
        rows.retain(|(place, code)| code.nibbles.len() == width && is_valid_width && missing.remove(&place.key));
        stored.append(&rows, stored.coverage().clone())?;
        Ok(rows.len() as u64)
    }
}

impl Arrival {
    /// None unless it is a vector of a passage that is here, and that its sender wrote.
    fn to_row(&self, writer: &Writer) -> Result<Option<(Position, Code)>> {
        let vector = &self.vector;
        if let Some(Subject { entry, author }) = subject_of(&writer.record, writer.config, vector)?
            && author == self.sender
            && passages(&entry.text, entry.kind).nth(vector.part.into()).is_some()
            && let Ok(nibbles) = hex::decode(&vector.nibbles)
        {
            return Ok(Some((entry.place(vector.part.into()), Code { scale: vector.scale, nibbles })));
        }
        Ok(None)
    }
}
