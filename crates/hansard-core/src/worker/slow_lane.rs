//! The worker's second thread, on which the chores take turns. One's failure does not touch the others.

use std::panic::catch_unwind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, RecvTimeoutError};
use hansard_derive::vectors;
use hansard_home::config::Config;
use hansard_home::{Due, Flag, Home, Lock};
use hansard_model::Time;
use hansard_request::Progress;
use hansard_store::Record;

use super::upkeep;

/// The worker stays for work that is due within this. Later work waits for the next hook or search.
const SOON: Duration = Duration::from_secs(150);
/// How long to wait before trying again to download a model.
const MODEL_RETRY: Duration = Duration::from_secs(3600);

/// Does one slice of its work, and says when it has more.
type Chore = fn(&Home, &Config, Progress) -> Result<Due>;
const CHORES: &[Chore] = &[hansard_curate::chore, embed, hansard_sync::chore, upkeep::chore];

/// Gives every chore a turn whenever it is woken or one is due. Returns when the channel's sender has been dropped.
pub fn run(home: &Home, woken: &Receiver<()>, is_busy: &AtomicBool) {
    let mut chores = CHORES.to_vec();
    let mut due = Due::Never;
    loop {
        let wait = wait_if_soon(due);
        is_busy.store(wait.is_some(), Ordering::SeqCst);
        if woken.recv_timeout(wait.unwrap_or(Duration::MAX)) == Err(RecvTimeoutError::Disconnected) {
            return;
        }
        is_busy.store(true, Ordering::SeqCst);
        due = take_turns(home, &mut chores);
    }
}

fn wait_if_soon(due: Due) -> Option<Duration> {
    let wait = match due {
        Due::Now => Duration::ZERO,
        Due::At(time) => Duration::from_millis((time.0 - Time::now().0).max(0) as u64),
        Due::Never => return None,
    };
    (wait < SOON).then_some(wait)
}

/// Returns when the first of them is next due. One that fails is left out until the next worker, so that it cannot spin.
fn take_turns(home: &Home, chores: &mut Vec<Chore>) -> Due {
    let mut due = Due::Never;
    for chore in std::mem::take(chores) {
        match take_turn(home, chore) {
            Ok(next) => {
                due = due.min(next);
                chores.push(chore);
            }
            Err(error) => {
                home.log(&format!("{error:#}"));
            }
        }
    }
    due
}

fn take_turn(home: &Home, chore: Chore) -> Result<Due> {
    let outcome = catch_unwind(|| chore(home, &Config::load(&home.config)?, &|_| {}));
    outcome.unwrap_or_else(|_| Err(anyhow!("a background task crashed; please report it")))
}

fn embed(home: &Home, config: &Config, progress: Progress) -> Result<Due> {
    let has_just_failed = home.flag_age(Flag::ModelTrouble).is_some_and(|age| age < MODEL_RETRY);
    let is_resting = has_just_failed && home.hub().find(&config.semantic.model).is_none();
    if !config.semantic.enabled || is_resting {
        return Ok(Due::Never);
    }
    let Some(_lock) = home.try_lock(Lock::Vectors)? else { return Ok(Due::Never) };
    let record = Record::open_to_read(&home.record_path())?;
    let has_more = vectors::embed_some(home, config, &record, config.semantic.threads, progress)?;
    Ok(if has_more { Due::Now } else { Due::Never })
}
