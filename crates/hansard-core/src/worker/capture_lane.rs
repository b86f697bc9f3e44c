//! The worker's main thread, which captures what hooks name and goes on watching those files for a while.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::Sender;
use hansard_agents::{Found, Stamp};
use hansard_engine::capture::{self, Targets};
use hansard_home::config::Config;
use hansard_home::{Flag, Home, Writer};
use hansard_request::Step;

use super::host::Host;
use super::watchdog::Watchdog;

const POLL_EVERY: Duration = Duration::from_millis(25);
/// A capture also scans every agent's folders if the last scan is older than this, in case a hook was lost.
const SCAN_EVERY: Duration = Duration::from_secs(30);

pub struct CaptureLane<'a> {
    home: &'a Home,
    host: Host,
    watchdog: &'a Watchdog<'a>,
    wake_slow_lane: Sender<()>,
    watched: HashMap<PathBuf, WatchedFile>,
}

struct WatchedFile {
    found: Found,
    /// None until it has been looked at once more after the capture that its hook brought about.
    stamp: Option<Stamp>,
    hinted: Instant,
}

impl<'a> CaptureLane<'a> {
    pub fn new(home: &'a Home, host: Host, watchdog: &'a Watchdog<'a>, wake_slow_lane: Sender<()>) -> Self {
        Self { home, host, watchdog, wake_slow_lane, watched: HashMap::new() }
    }

    /// Returns when neither lane has had anything to do for a while.
    pub fn run(mut self, is_slow_lane_busy: &AtomicBool) -> Result<()> {
        self.capture(Vec::new())?;
        let mut last_capture = Instant::now();
        loop {
            std::thread::sleep(POLL_EVERY);
            let changed = self.changed_files();
            let has_slow_work = is_slow_lane_busy.load(Ordering::SeqCst) || !self.wake_slow_lane.is_empty();
            if !changed.is_empty() || self.home.has_hints() {
                self.capture(changed)?;
                last_capture = Instant::now();
            } else if !has_slow_work && !(self.host.lingers)(last_capture.elapsed()) {
                return Ok(());
            }
        }
    }

    fn changed_files(&mut self) -> Vec<Found> {
        self.watched.retain(|_, file| (self.host.lingers)(file.hinted.elapsed()));
        let mut changed = Vec::new();
        for file in self.watched.values_mut() {
            let Ok(stamp) = Stamp::of(&file.found.path) else { continue };
            if file.stamp != Some(stamp) {
                file.stamp = Some(stamp);
                changed.push(file.found.clone());
            }
        }
        changed
    }

    /// Captures these files, and whatever the spool names.
    fn capture(&mut self, files: Vec<Found>) -> Result<()> {
        let watchdog = self.watchdog;
        watchdog.note_progress();
        let config = Config::load(&self.home.config).inspect_err(|_| self.home.raise(Flag::BadConfig, ""))?;
        let scan = self.home.flag_age(Flag::Scanned).is_none_or(|age| age > SCAN_EVERY);
        let progress = |step: Step| {
            if !matches!(step, Step::Waiting(_)) {
                watchdog.note_progress();
            }
        };
        let mut hinted = Vec::new();
        let writer = Writer::acquire(self.home, &config, &progress)?;
        let summary = capture::capture(&writer, Targets { scan, files, ..Targets::default() }, &mut hinted)?;
        drop(writer);

        for failure in &summary.failures {
            self.home.log(failure);
        }
        for found in hinted {
            self.watched.insert(found.path.clone(), WatchedFile { found, stamp: None, hinted: Instant::now() });
        }
        watchdog.note_end_of_capture();
        // If the channel is full, the slow lane has been woken already.
        let _ = self.wake_slow_lane.try_send(());
        Ok(())
    }
}
