//! What the small files of a store show of whether hooks fire and capture keeps up.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use hansard_model::Time;

use crate::config::Config;
use crate::flags::Flag;
use crate::home::Home;

/// A hint that has waited this long shows that no worker gets anywhere.
const STALLED_AFTER: Duration = Duration::from_secs(300);

impl Home {
    fn fired_file(&self, agent: &str) -> PathBuf {
        self.folder.join(format!("fired-{agent}.flag"))
    }

    /// Notes that one of the agent's hooks has run just now.
    pub fn note_fired(&self, agent: &str) {
        if let Ok(file) = File::options().create(true).append(true).open(self.fired_file(agent)) {
            let _ = file.set_modified(SystemTime::now());
        }
    }

    pub fn last_fired(&self, agent: &str) -> Option<Time> {
        Some(self.fired_file(agent).metadata().ok()?.modified().ok()?.into())
    }

    /// Why capture is not getting anywhere, if it is not.
    pub fn stall(&self) -> Option<String> {
        if let Err(error) = Config::load(&self.config) {
            return Some(format!("{error:#}"));
        }
        if let Some(trouble) = self.flag(Flag::Trouble) {
            return Some(trouble);
        }
        let waited = self.oldest_hint().filter(|waited| *waited > STALLED_AFTER)?;
        let minutes = waited.as_secs() / 60;
        Some(self.flag(Flag::Activity).unwrap_or_else(|| format!("a turn has waited {minutes} minutes to be read")))
    }
}
