//! Housekeeping in the worker's slow lane: finishing what was forgotten, retention, and mending derived data.

use std::time::Duration;

use anyhow::Result;
use hansard_derive::{graph, words};
use hansard_engine::erase;
use hansard_home::config::Config;
use hansard_home::{Due, Flag, Home, Writer};
use hansard_model::Time;
use hansard_recall::injections;
use hansard_request::Progress;
use hansard_store::Record;

const DAILY: Duration = Duration::from_secs(24 * 3600);

pub fn chore(home: &Home, config: &Config, progress: Progress) -> Result<Due> {
    let record = Record::open_to_read(&home.record_path())?;
    let is_due = is_daily_round_due(home);
    if is_due {
        home.raise(Flag::Verified, "verified");
        injections::prune_recalls(home, Time::now());
        rebuild_what_is_damaged(home, config, &record, progress)?;
    }
    erase::finish_and_expire(home, config, is_due, progress)?;
    Ok(Due::Never)
}

/// It is also due after a change to the settings, which may have brought a new retention rule.
fn is_daily_round_due(home: &Home) -> bool {
    let Some(since_last_round) = home.flag_age(Flag::Verified) else { return true };
    let config_changed = home.config.metadata().and_then(|file| file.modified());
    let config_age = config_changed.ok().and_then(|changed| changed.elapsed().ok());
    since_last_round > DAILY || config_age.is_some_and(|age| age < since_last_round)
}

fn rebuild_what_is_damaged(home: &Home, config: &Config, record: &Record, progress: Progress) -> Result<()> {
    // Checksums are compared without the lock, so that capture does not wait for them.
    let words_checked = words::verify(home, record);
    let graph_checked = graph::verify(home, record);
    if words_checked.is_ok() && graph_checked.is_ok() {
        return Ok(());
    }
    let writer = Writer::acquire(home, config, progress)?;
    if let Err(fault) = words_checked {
        home.log(&format!("rebuilding the word index: {fault:#}"));
        words::start_again(&writer)?;
    }
    if let Err(fault) = graph_checked {
        home.log(&format!("rebuilding the graph: {fault:#}"));
        graph::start_again(&writer, 0)?;
    }
    hansard_engine::catch_up(&writer)
}
