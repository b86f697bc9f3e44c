//! The upkeep that finishes a forgetting which was cut short, and lets old history expire.

use anyhow::Result;
use hansard_home::config::Config;
use hansard_home::{Home, Lock, Writer};
use hansard_model::Time;
use hansard_request::Progress;
use hansard_store::Record;

use super::enforce::{Pending, enforce};
use super::purge::{is_purge_due, purge};
use super::retention::apply_retention;

/// Whether [`enforce`] or [`purge`] has work to do.
pub fn is_unfinished(home: &Home, record: &Record) -> Result<bool> {
    Ok(!Pending::of(record)?.is_empty() || is_purge_due(record)? || !home.off_marks()?.is_empty())
}

/// Finishes whatever was being forgotten, and with `retain` applies the retention rules. It does nothing while someone
/// else holds the rebuild lock.
pub fn finish_and_expire(home: &Home, config: &Config, retain: bool, progress: Progress) -> Result<()> {
    let retain = retain && !config.retention.is_empty();
    let has_work = retain || is_unfinished(home, &Record::open_to_read(&home.record_path())?)?;
    if !has_work {
        return Ok(());
    }
    let Some(_rebuild) = home.try_lock(Lock::Rebuild)? else { return Ok(()) };
    let writer = Writer::acquire(home, config, progress)?;
    enforce(&writer)?;
    // A failure of retention is reported only after the purge, which it must not hold up.
    let retained = if retain { apply_retention(&writer, Time::now()) } else { Ok(()) };
    purge(&writer)?;
    retained
}
