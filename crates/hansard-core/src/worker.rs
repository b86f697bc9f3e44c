//! The one background process of a store.
//!
//! Its main thread captures. A second does the slow work (vectors, curation, upkeep) a slice at a time. It exits when
//! nothing is due soon, or at once when its binary is replaced.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::Receiver;
use hansard_agents::{Found, Stamp};
use hansard_derive::vectors;
use hansard_engine::capture::{self, Targets};
use hansard_home::config::Config;
use hansard_home::{Due, Flag, Home, Lock, Writer, locked};
use hansard_model::Time;
use hansard_request::{Progress, Step};
use hansard_store::Record;

use crate::upkeep;

const POLL: Duration = Duration::from_millis(25);
/// How long it stays after its last work, and keeps watching a transcript after a hook: the answer can be written late.
const LINGER: Duration = Duration::from_secs(8);
/// It stays for slow work that is due within this. Later work waits for the next hook or search.
const SOON: Duration = Duration::from_secs(150);
const SCAN_EVERY: Duration = Duration::from_secs(30);
/// Capture that makes no progress for this long is wedged, on a dead mount perhaps.
const WEDGED: Duration = Duration::from_secs(600);
const MODEL_RETRY: Duration = Duration::from_secs(3600);

/// Each does one slice. They take turns, and one's failure does not touch the others.
type Chore = fn(&Home, &Config, Progress) -> Result<Due>;
const CHORES: &[Chore] = &[hansard_curate::chore, embed, hansard_sync::chore, upkeep::chore];

/// Why the worker has to stop in the middle of its work. Every step of that is safe to kill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abort {
    /// Its program has been upgraded or removed.
    Replaced,
    /// Capture has stood still for too long.
    Wedged,
}

/// Runs until there is nothing to do. Returns at once if the store has a worker already.
///
/// Work cannot be interrupted from within, so the caller says how to end the process when it has to stop at once.
pub fn run(home: &Home, end_process: fn(Abort) -> !) -> Result<()> {
    home.create()?;
    let binary = || home.program.as_ref().and_then(|program| Stamp::of(&program.path).ok());
    let original = binary();
    while let Some(lock) = home.try_lock(Lock::Worker)? {
        home.raise(Flag::Crashes, &(home.crashes() + 1).to_string());
        serve(home, &|| binary() != original, end_process).inspect_err(|error| home.report(Flag::Trouble, error))?;
        drop(lock);
        // A hook that found the lock held left its hint for us.
        if !home.has_hints() {
            break;
        }
    }
    Ok(())
}

fn serve(home: &Home, is_replaced: &(dyn Fn() -> bool + Sync), end_process: fn(Abort) -> !) -> Result<()> {
    let (capturing_since, is_slow_busy) = (Mutex::new(None::<Instant>), AtomicBool::new(true));
    let (wake_slow, slow_woken) = crossbeam_channel::bounded(1);
    let (_stay, left) = crossbeam_channel::bounded::<()>(0);
    std::thread::scope(|scope| {
        let (_stay, wake_slow) = (_stay, wake_slow);
        scope.spawn(|| slow_lane(home, &slow_woken, &is_slow_busy));
        scope.spawn(|| {
            while left.recv_timeout(4 * POLL).is_err_and(|error| error.is_timeout()) {
                // Every step is safe to kill, so there is no need to wait for one to end.
                if is_replaced() {
                    home.log("the binary was replaced; the next hook starts the new one");
                    end_process(Abort::Replaced);
                } else if is_wedged(*locked(&capturing_since), Instant::now()) {
                    home.report(
                        Flag::Trouble,
                        &anyhow::anyhow!("capture made no progress for {} minutes", WEDGED.as_secs() / 60),
                    );
                    end_process(Abort::Wedged);
                }
            }
        });
        let progress = |step: Step| {
            if !matches!(step, Step::Waiting(_)) {
                *locked(&capturing_since) = Some(Instant::now());
            }
        };
        let (mut watched, mut worked, mut is_first) = (HashMap::<PathBuf, Watched>::new(), Instant::now(), true);
        loop {
            watched.retain(|_, file| file.hinted.elapsed() < LINGER);
            let files: Vec<Found> = watched.values_mut().filter_map(Watched::changed).collect();
            let is_done = worked.elapsed() > LINGER && !is_slow_busy.load(Ordering::SeqCst) && wake_slow.is_empty();
            if is_first || !files.is_empty() || home.has_hints() {
                *locked(&capturing_since) = Some(Instant::now());
                let config = Config::load(&home.config).inspect_err(|_| home.raise(Flag::BadConfig, ""))?;
                let mut hinted = Vec::new();
                let scan = home.flag_age(Flag::Scanned).is_none_or(|age| age > SCAN_EVERY);
                let summary = capture::capture(
                    &Writer::acquire(home, &config, &progress)?,
                    Targets { scan, files, ..Targets::default() },
                    &mut hinted,
                )?;
                summary.failures.iter().for_each(|failure| drop(home.log(failure)));
                watched.extend(
                    hinted
                        .into_iter()
                        .map(|found| (found.path.clone(), Watched { found, stamp: None, hinted: Instant::now() })),
                );
                *locked(&capturing_since) = None;
                (worked, is_first) = (Instant::now(), false);
                let _ = wake_slow.try_send(());
            } else if is_done {
                return Ok(());
            }
            std::thread::sleep(POLL);
        }
    })
}

fn is_wedged(progressed: Option<Instant>, now: Instant) -> bool {
    progressed.is_some_and(|then| now.duration_since(then) > WEDGED)
}

struct Watched {
    found: Found,
    stamp: Option<Stamp>,
    hinted: Instant,
}

impl Watched {
    fn changed(&mut self) -> Option<Found> {
        let stamp = Stamp::of(&self.found.path).ok()?;
        (self.stamp.replace(stamp) != Some(stamp)).then(|| self.found.clone())
    }
}

fn slow_lane(home: &Home, woken: &Receiver<()>, is_busy: &AtomicBool) {
    let mut failed = [false; CHORES.len()];
    let mut due = Due::Never;
    loop {
        let wait = match due {
            Due::Now => Some(Duration::ZERO),
            Due::At(time) => {
                Some(Duration::from_millis((time.0 - Time::now().0).max(0) as u64)).filter(|wait| *wait < SOON)
            }
            Due::Never => None,
        };
        is_busy.store(wait.is_some(), Ordering::SeqCst);
        if woken.recv_timeout(wait.unwrap_or(Duration::MAX)).is_err_and(|error| error.is_disconnected()) {
            return;
        }
        is_busy.store(true, Ordering::SeqCst);
        due = Due::Never;
        // A chore that fails rests until the next worker, so it cannot spin.
        for (chore, failed) in CHORES.iter().zip(&mut failed).filter(|(_, failed)| !**failed) {
            let outcome = std::panic::catch_unwind(|| chore(home, &Config::load(&home.config)?, &|_| {}));
            match outcome.unwrap_or_else(|_| Err(anyhow::anyhow!("a background task crashed; please report it"))) {
                Ok(next) => due = due.min(next),
                Err(error) => {
                    home.log(&format!("{error:#}"));
                    *failed = true;
                }
            }
        }
    }
}

fn embed(home: &Home, config: &Config, progress: Progress) -> Result<Due> {
    let is_resting = home.flag_age(Flag::ModelTrouble).is_some_and(|age| age < MODEL_RETRY)
        && home.hub().find(&config.semantic.model).is_none();
    if !config.semantic.enabled || is_resting {
        return Ok(Due::Never);
    }
    let Some(_lock) = home.try_lock(Lock::Vectors)? else { return Ok(Due::Never) };
    let has_more =
        vectors::embed_some(home, config, &Record::open_to_read(&home.record())?, config.semantic.threads, progress)?;
    Ok(if has_more { Due::Now } else { Due::Never })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_capture_that_stands_still_is_wedged() {
        let start = Instant::now();
        assert!(is_wedged(Some(start), start + WEDGED + POLL));
        assert!(!is_wedged(Some(start), start + WEDGED / 2) && !is_wedged(None, start + 2 * WEDGED));
    }
}
