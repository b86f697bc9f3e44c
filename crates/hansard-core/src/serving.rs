//! Opening the store for one request after another. A new connection would take an eighth of a search.

use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use hansard_store::Record;

use crate::config::Config;
use crate::derive::{vectors, words};
use crate::{Hansard, Home, locked, platform};

/// A connection between two requests. It holds no transaction.
struct Idle {
    record: Record,
    /// When the record's file was last written, by which one that has been replaced is noticed.
    written: SystemTime,
    since: Instant,
}

static IDLE: Mutex<Vec<Idle>> = Mutex::new(Vec::new());

impl Hansard {
    /// Does one request's work on the store and its settings as they now are. A process serves only one store.
    pub fn serving<T>(home: Home, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let written = home.record().metadata().and_then(|file| file.modified()).ok();
        let Some(written) = written.filter(|_| platform::DELETES_MAPPED_FILES && !home.reach.is_confined()) else {
            return work(&Self::open(home)?);
        };
        let idle = locked(&IDLE).pop().filter(|idle| idle.written == written);
        let store = match idle {
            Some(idle) => Self { config: Config::load(&home.config)?, record: idle.record.refreshed()?, home },
            None => Self::open(home)?,
        };
        work(&store).inspect(|_| locked(&IDLE).push(Idle { record: store.record, written, since: Instant::now() }))
    }
}

/// Gives back the memory of the model, the word index and the connections, if they have not been used for a while.
pub fn release_if_idle_for(pause: Duration) {
    vectors::MODEL.release_if_idle_for(pause);
    words::SEARCHER.release_if_idle_for(pause);
    locked(&IDLE).retain(|idle| idle.since.elapsed() < pause);
}
