//! Flags: small files in which a store's processes leave their state for each other.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use crate::home::Home;

/// A file system can round a time up by this much.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

/// One line of state in a file of its own, for when the record cannot be opened, or a hook cannot afford to.
#[derive(Clone, Copy, Debug, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Flag {
    /// What the holder of the capture lock is doing.
    Activity,
    /// Why the last capture failed.
    Trouble,
    /// Why there is no embedding model.
    ModelTrouble,
    /// How many workers in a row have ended badly.
    Crashes,
    /// The last worker that ended badly could not use `config.toml`.
    BadConfig,
    /// Its time is that of the last scan of the agents' folders.
    Scanned,
    /// Its time is that of the last check of the indexes' checksums.
    Verified,
}

impl Home {
    fn flag_path(&self, flag: Flag) -> PathBuf {
        self.folder.join(format!("{flag}.flag"))
    }

    /// The flag's text, or None if it is not raised.
    pub fn flag(&self, flag: Flag) -> Option<String> {
        fs::read_to_string(self.flag_path(flag)).ok()
    }

    /// None if it is not raised. One that was raised before the clock was set back counts as ancient, or whatever waits
    /// for it to age would wait until the clock had caught up.
    pub fn flag_age(&self, flag: Flag) -> Option<Duration> {
        let raised = self.flag_path(flag).metadata().ok()?.modified().ok()?;
        Some(match raised.elapsed() {
            Ok(age) => age,
            Err(ahead) if ahead.duration() < CLOCK_SLACK => Duration::ZERO,
            Err(_) => Duration::MAX,
        })
    }

    /// Flags are advisory, so a failure to write one is not an error.
    pub fn raise(&self, flag: Flag, text: &str) {
        let _ = fs::write(self.flag_path(flag), text);
    }

    pub fn lower(&self, flag: Flag) {
        let _ = fs::remove_file(self.flag_path(flag));
    }
}
