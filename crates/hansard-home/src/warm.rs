//! What is costly to open, and so is kept between the requests that share a [`Home`](crate::Home), until a pause.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use hansard_embed::Embedder;
use hansard_search::Searcher;
use hansard_store::Record;

use crate::threads::locked;

/// What earlier requests have left open for the next.
#[derive(Default)]
pub struct Warm {
    /// The model that was last loaded, with its name.
    pub model: Cached<(String, Arc<Embedder>)>,
    /// The segments that the last search had open. Mapping them again would take a fifth of a search.
    pub searcher: Cached<Searcher>,
    /// Connections to the record. Opening a new one would take an eighth of a search.
    connections: Mutex<Vec<IdleConnection>>,
}

/// A connection between two requests. It holds no transaction.
struct IdleConnection {
    record: Record,
    /// When the record's file was last written, by which one that has been replaced is noticed.
    written: SystemTime,
    since: Instant,
}

impl Warm {
    /// A connection to the record, unless its file has been `written` since that was put back.
    pub fn take_connection(&self, written: SystemTime) -> Option<Record> {
        let idle = locked(&self.connections).pop()?;
        (idle.written == written).then_some(idle.record)
    }

    /// Keeps a connection for a later request. `written` is when the record's file was last written.
    pub fn put_back(&self, record: Record, written: SystemTime) {
        locked(&self.connections).push(IdleConnection { record, written, since: Instant::now() });
    }

    /// Gives back the memory of whatever has not been used for this long.
    pub fn release_if_idle_for(&self, pause: Duration) {
        self.model.release_if_idle_for(pause);
        self.searcher.release_if_idle_for(pause);
        locked(&self.connections).retain(|idle| idle.since.elapsed() < pause);
    }
}

impl std::fmt::Debug for Warm {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Warm").finish_non_exhaustive()
    }
}

/// A value with the time of its last use.
pub struct Cached<T>(Mutex<Option<(T, Instant)>>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> Cached<T> {
    /// Passes the cached value, if there is one, to `open`. Caches and returns the result.
    pub fn renew(&self, open: impl FnOnce(Option<T>) -> Result<T>) -> Result<T> {
        let mut cached = locked(&self.0);
        let value = open(cached.take().map(|(value, _)| value))?;
        *cached = Some((value.clone(), Instant::now()));
        Ok(value)
    }

    fn release_if_idle_for(&self, pause: Duration) {
        locked(&self.0).take_if(|(_, used)| used.elapsed() >= pause);
    }
}
