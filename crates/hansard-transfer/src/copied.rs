//! The counts that a backup, a restore or an export reports.

use std::path::Path;

use anyhow::Result;
use hansard_store::Record;
use schemars::JsonSchema;
use serde::Serialize;

/// What a copy of the record holds.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Copied {
    pub path: String,
    pub sessions: i64,
    pub events: i64,
    pub notes: u64,
}

impl Copied {
    pub(crate) fn of(record: &Record, path: &Path) -> Result<Self> {
        let totals = record.totals()?;
        Ok(Self {
            path: path.display().to_string(),
            sessions: totals.sessions,
            events: totals.events,
            notes: record.note_count()?,
        })
    }
}
