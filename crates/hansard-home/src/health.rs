//! What the small files of a store show of whether hooks fire and capture keeps up.

use std::path::PathBuf;
use std::time::Duration;

use hansard_model::Time;

use crate::config::Config;
use crate::home::{Flag, Home};

/// A hint that has waited this long shows that no worker gets anywhere.
const STALLED_AFTER: Duration = Duration::from_secs(300);

impl Home {
    fn fired_file(&self, agent: &str) -> PathBuf {
        self.folder.join(format!("fired-{agent}.flag"))
    }

    pub fn note_fired(&self, agent: &str) {
        let file = std::fs::File::options().create(true).append(true).open(self.fired_file(agent));
        let _ = file.and_then(|file| file.set_modified(std::time::SystemTime::now()));
    }

    pub fn last_fired(&self, agent: &str) -> Option<Time> {
        Some(self.fired_file(agent).metadata().ok()?.modified().ok()?.into())
    }

    /// Why capture is not getting anywhere, if it is not.
    pub fn stall(&self) -> Option<String> {
        let waited = self.oldest_hint().filter(|waited| *waited > STALLED_AFTER);
        let waiting = waited.map(|waited| {
            self.flag(Flag::Activity)
                .unwrap_or_else(|| format!("a turn has waited {} minutes to be read", waited.as_secs() / 60))
        });
        Config::load(&self.config)
            .err()
            .map(|error| format!("{error:#}"))
            .or_else(|| self.flag(Flag::Trouble))
            .or(waiting)
    }
}
