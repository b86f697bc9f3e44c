//! Housekeeping in the worker's slow lane: finishing what was forgotten, retention, and mending derived data.

use std::time::Duration;

use anyhow::Result;
use hansard_derive::{graph, words};
use hansard_engine::erase;
use hansard_home::config::Config;
use hansard_home::{Due, Flag, Home, Writer};
use hansard_model::Time;
use hansard_recall::ledger;
use hansard_request::Progress;
use hansard_store::Record;

const DAILY: Duration = Duration::from_secs(24 * 3600);

pub fn chore(home: &Home, config: &Config, progress: Progress) -> Result<Due> {
    let record = Record::open_to_read(&home.record())?;
    let config_age = home.config.metadata().ok().and_then(|file| file.modified().ok()?.elapsed().ok());
    let is_due = home
        .flag_age(Flag::Verified)
        .is_none_or(|age| age > DAILY || config_age.is_some_and(|config_age| config_age < age));
    if is_due {
        home.raise(Flag::Verified, "verified");
        ledger::prune_recalls(home, Time::now());
        // Checksums are compared without the lock, so that capture does not wait for them.
        let (words, graph) = (words::verify(home, &record).err(), graph::verify(home, &record).err());
        if words.is_some() || graph.is_some() {
            let writer = Writer::acquire(home, config, progress)?;
            if let Some(fault) = words {
                home.log(&format!("rebuilding the word index: {fault:#}"));
                words::start_again(&writer)?;
            }
            if let Some(fault) = graph {
                home.log(&format!("rebuilding the graph: {fault:#}"));
                graph::start_again(&writer, 0)?;
            }
            hansard_engine::catch_up(&writer)?;
        }
    }
    erase::tidy(home, config, is_due, progress).map(|()| Due::Never)
}
