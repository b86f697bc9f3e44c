//! Ends a worker whose program has been replaced, or whose capture stands still.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use crossbeam_channel::{Receiver, RecvTimeoutError};
use hansard_agents::Stamp;
use hansard_home::{Flag, Home, locked};

use super::host::{Abort, Host};

const CHECK_EVERY: Duration = Duration::from_millis(100);
/// Capture that makes no progress for this long is wedged, on a dead mount perhaps.
const WEDGED_AFTER: Duration = Duration::from_secs(600);

pub struct Watchdog<'a> {
    home: &'a Home,
    host: Host,
    /// How the program's file was when the worker started.
    program: Option<Stamp>,
    /// When the running capture last got any further. None between captures.
    progressed: Mutex<Option<Instant>>,
}

impl<'a> Watchdog<'a> {
    pub fn new(home: &'a Home, host: Host) -> Self {
        Self { home, host, program: program_stamp(home), progressed: Mutex::new(None) }
    }

    pub fn note_progress(&self) {
        *locked(&self.progressed) = Some(Instant::now());
    }

    pub fn note_end_of_capture(&self) {
        *locked(&self.progressed) = None;
    }

    /// Returns when the channel's sender has been dropped.
    pub fn watch_until(&self, has_ended: &Receiver<()>) {
        while has_ended.recv_timeout(CHECK_EVERY) == Err(RecvTimeoutError::Timeout) {
            if program_stamp(self.home) != self.program {
                self.home.log("the binary was replaced; the next hook starts the new one");
                (self.host.end_process)(Abort::Replaced);
            }
            let progressed = *locked(&self.progressed);
            if is_wedged(progressed, Instant::now()) {
                let minutes = WEDGED_AFTER.as_secs() / 60;
                self.home.report(Flag::Trouble, &anyhow!("capture made no progress for {minutes} minutes"));
                (self.host.end_process)(Abort::Wedged);
            }
        }
    }
}

fn program_stamp(home: &Home) -> Option<Stamp> {
    Stamp::of(&home.program.as_ref()?.path).ok()
}

fn is_wedged(progressed: Option<Instant>, now: Instant) -> bool {
    progressed.is_some_and(|then| now.duration_since(then) > WEDGED_AFTER)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_capture_that_stands_still_is_wedged() {
        let start = Instant::now();
        assert!(is_wedged(Some(start), start + WEDGED_AFTER + CHECK_EVERY));
        assert!(!is_wedged(Some(start), start + WEDGED_AFTER / 2) && !is_wedged(None, start + 2 * WEDGED_AFTER));
    }
}
