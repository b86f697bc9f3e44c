//! The one background process of a store.
//!
//! Its main thread captures. A second does the slow work (vectors, curation, sync, upkeep) a slice at a time, and a third
//! watches for a reason to stop at once. It exits when nothing is due soon.

mod capture_lane;
mod host;
mod slow_lane;
mod upkeep;
mod watchdog;

use std::sync::atomic::AtomicBool;

use anyhow::Result;
use hansard_home::{Flag, Home, Lock};

use self::capture_lane::CaptureLane;
pub use self::host::{Abort, Host, lingers_as_usual};
use self::watchdog::Watchdog;

/// Runs until there is nothing to do. Returns at once if the store has a worker already.
pub fn run(home: &Home, host: Host) -> Result<()> {
    home.create()?;
    let watchdog = Watchdog::new(home, host);
    while let Some(lock) = home.try_lock(Lock::Worker)? {
        // This run counts as a crash until a capture has succeeded, so that even a kill makes the next start wait.
        home.raise(Flag::Crashes, &(home.crashes() + 1).to_string());
        if let Err(error) = run_lanes(home, host, &watchdog) {
            home.report(Flag::Trouble, &error);
            return Err(error);
        }
        drop(lock);
        // A hook that found the lock held has left its hint for this process.
        if !home.has_hints() {
            break;
        }
    }
    Ok(())
}

fn run_lanes(home: &Home, host: Host, watchdog: &Watchdog) -> Result<()> {
    let is_slow_lane_busy = AtomicBool::new(true);
    let (wake_slow_lane, slow_lane_woken) = crossbeam_channel::bounded(1);
    let (still_running, has_ended) = crossbeam_channel::bounded(0);
    std::thread::scope(|scope| {
        // Each of the other threads ends when its sender is dropped, so both must be dropped before the scope is left.
        let _still_running = still_running;
        let capture_lane = CaptureLane::new(home, host, watchdog, wake_slow_lane);
        scope.spawn(|| slow_lane::run(home, &slow_lane_woken, &is_slow_lane_busy));
        scope.spawn(|| watchdog.watch_until(&has_ended));
        capture_lane.run(&is_slow_lane_busy)
    })
}
