//! Housekeeping in the worker's slow lane: finishing what was forgotten, retention, and mending derived data.

use std::time::Duration;

use anyhow::Result;
use hansard_model::Time;
use hansard_store::Record;

use crate::capture::Writer;
use crate::config::Config;
use crate::derive::words;
use crate::home::{Flag, Home, Lock};
use crate::worker::Due;
use crate::{Progress, forget, graph};

const DAILY: Duration = Duration::from_secs(24 * 3600);

pub fn chore(home: &Home, config: &Config, progress: Progress) -> Result<Due> {
    let record = Record::open_to_read(&home.record())?;
    let config_age = home.config.metadata().ok().and_then(|file| file.modified().ok()?.elapsed().ok());
    let is_due = home
        .flag_age(Flag::Verified)
        .is_none_or(|age| age > DAILY || config_age.is_some_and(|config_age| config_age < age));
    if is_due {
        home.raise(Flag::Verified, "verified");
        home.prune_recalls(Time::now());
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
            writer.catch_up()?;
        }
    }
    tidy(home, config, is_due, progress).map(|()| Due::Never)
}

/// Finishes whatever was being forgotten, and with `retain` applies the retention rules.
pub fn tidy(home: &Home, config: &Config, retain: bool, progress: Progress) -> Result<()> {
    let retain = retain && !config.retention.is_empty();
    if (retain || forget::is_unfinished(home, &Record::open_to_read(&home.record())?)?)
        && let Some(_rebuild) = home.try_lock(Lock::Rebuild)?
    {
        let writer = Writer::acquire(home, config, progress)?;
        forget::enforce(&writer)?;
        let retained = retain.then(|| forget::apply_retention(&writer, Time::now())).transpose();
        forget::purge(&writer)?;
        retained?;
    }
    Ok(())
}
