//! Waiting after a failure: how long to wait, and the pause that a failing provider puts on every job.

use std::time::Duration;

use anyhow::Result;
use hansard_model::Time;
use hansard_store::{Record, Tx};
use serde::{Deserialize, Serialize};

pub const MINUTE: Duration = Duration::from_secs(60);
pub const LONGEST_BACK_OFF: Duration = Duration::from_secs(30 * 60);
const SETTING: &str = "curate.pause";

/// The wait after so many failures in a row: 1, 2, 4, 8, 16, and then always 30 minutes.
pub fn back_off(failures: u32) -> Duration {
    let minutes = 2_u32.saturating_pow(failures.saturating_sub(1));
    (MINUTE * minutes).min(LONGEST_BACK_OFF)
}

/// The provider's own back-off, which holds every job.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pause {
    pub until: Time,
    /// The calls that have failed in a row, of whatever job.
    pub failures: u32,
    pub reason: String,
}

impl Pause {
    pub fn of(record: &Record) -> Result<Self> {
        let Some(json) = record.setting(SETTING)? else { return Ok(Self::default()) };
        Ok(serde_json::from_str(&json)?)
    }

    pub fn save(&self, tx: &Tx) -> Result<()> {
        Ok(tx.set(SETTING, &serde_json::to_string(self)?)?)
    }

    /// Ends the pause, and forgets the failures that led to it.
    pub fn lift(tx: &Tx) -> Result<()> {
        Self::default().save(tx)
    }
}
