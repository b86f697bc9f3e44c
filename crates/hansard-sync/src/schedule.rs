//! The worker's chore, which syncs each space when its turn has come.

use std::time::Duration;

use anyhow::Result;
use hansard_home::config::Config;
use hansard_home::{Due, Home, Lock};
use hansard_model::Time;
use hansard_request::Progress;

use crate::space::Space;
use crate::state::SyncState;
use crate::status;
use crate::steps::{StartedBy, sync_space};

/// While there is something to send, the worker syncs this often.
const BUSY_GAP: Duration = Duration::from_secs(20);
/// Otherwise it syncs when something wakes it, such as the start of a session, and the last try is older than this.
const IDLE_GAP: Duration = Duration::from_secs(60);
/// Each further failure doubles the gap, up to this.
const LONGEST_BACK_OFF: Duration = Duration::from_secs(3600);
/// Keeps the doubling from overflowing.
const MOST_DOUBLINGS: u32 = 16;
/// How soon the worker looks again when another process has the sync lock.
const LOCKED_GAP: Duration = Duration::from_secs(2);

/// Syncs the spaces that are due, and returns when the worker should call again.
pub fn chore(home: &Home, config: &Config, progress: Progress) -> Result<Due> {
    if !config.sync.background || Space::all(home)?.is_empty() {
        return Ok(Due::Never);
    }
    let Some(_lock) = home.try_lock(Lock::Sync)? else { return Ok(Due::At(Time::now() + LOCKED_GAP)) };
    let record = home.open_record()?;
    let mut earliest = Due::Never;
    for space in Space::all(home)? {
        let state = SyncState::of(&record, &space)?;
        let has_news = record.totals()?.seq > state.synced_seq || status::unsent(&record, &space, &state)? > 0;
        let mut next = due(&state, has_news, Time::now());
        if next == Due::Now {
            let synced = sync_space(home, config, space, StartedBy::Worker, progress)?;
            // Another round gives the other chores a turn at what was pulled, or finds how long to wait after a
            // failure.
            let needs_another_round = synced.bundles_pulled > 0 || synced.trouble.is_some();
            next = if needs_another_round { Due::Now } else { Due::Never };
        }
        earliest = earliest.min(next);
    }
    Ok(earliest)
}

/// When a space is to be synced. Without anything to send, the worker does not stay up for it.
fn due(state: &SyncState, has_news: bool, now: Time) -> Due {
    let gap = if state.failures == 0 && has_news { BUSY_GAP } else { back_off(state.failures) };
    // A try that seems to lie in the future means that the clock was set back, which must not stop syncing.
    let Some(attempted) = state.attempted.filter(|attempted| *attempted <= now) else { return Due::Now };
    let next = attempted + gap;
    if next <= now {
        Due::Now
    } else if has_news {
        Due::At(next)
    } else {
        Due::Never
    }
}

fn back_off(failures: u32) -> Duration {
    let doublings = failures.saturating_sub(1).min(MOST_DOUBLINGS);
    (IDLE_GAP * (1 << doublings)).min(LONGEST_BACK_OFF)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worker_pulls_less_often_from_a_large_space() {
        let pulled = SyncState { pulled: Some(Time(0)), ..SyncState::default() };
        let now = Time(0) + IDLE_GAP;
        assert!(pulled.is_pull_due(30, now));
        assert!(SyncState::default().is_pull_due(1000, now));
        assert!(!pulled.is_pull_due(1000, now));
    }

    #[test]
    fn the_worker_waits_only_for_news_and_backs_off_after_failures() {
        let start = Time(1_000_000);
        let after = |failures, has_news, seconds| {
            let state = SyncState { attempted: Some(start), failures, ..SyncState::default() };
            due(&state, has_news, start + Duration::from_secs(seconds))
        };
        assert_eq!([after(0, true, 5), after(0, true, 20)], [Due::At(start + BUSY_GAP), Due::Now]);
        assert_eq!([after(0, false, 30), after(0, false, 60)], [Due::Never, Due::Now]);
        assert_eq!([after(3, true, 239), after(3, true, 240)], [Due::At(start + 4 * IDLE_GAP), Due::Now]);
        assert_eq!([after(99, false, 3599), after(99, false, 3600)], [Due::Never, Due::Now]);
        assert_eq!(due(&SyncState { attempted: Some(start), ..SyncState::default() }, false, Time(5)), Due::Now);
    }
}
