//! The one writer of a store's events, which is whoever holds the capture lock.

use std::fs::File;
use std::time::Duration;

use anyhow::Result;
use hansard_request::{Progress, Step};
use hansard_store::Record;

use crate::config::Config;
use crate::flags::Flag;
use crate::home::Home;
use crate::locks::Lock;

/// When the record's write-ahead log is larger than this, bulk writes wait for the reader that keeps it from being
/// emptied. The transcripts can wait, and notes still get in.
const LOG_LIMIT: u64 = 56 << 20;
/// One attempt to empty that log waits this long for its readers.
const LOG_PATIENCE: Duration = Duration::from_millis(200);
/// The pause between two attempts to take the capture lock.
const LOCK_POLL: Duration = Duration::from_millis(5);

/// The right to write events, the word index and the graph.
pub struct Writer<'a> {
    pub home: &'a Home,
    pub config: &'a Config,
    pub record: Record,
    pub progress: Progress<'a>,
    _lock: File,
}

impl<'a> Writer<'a> {
    /// Waits for whoever is writing, and reports what they are doing meanwhile.
    pub fn acquire(home: &'a Home, config: &'a Config, progress: Progress<'a>) -> Result<Self> {
        home.create()?;
        let lock = loop {
            if let Some(lock) = home.try_lock(Lock::Capture)? {
                break lock;
            }
            progress(Step::Waiting(&home.flag(Flag::Activity).unwrap_or_default()));
            std::thread::sleep(LOCK_POLL);
        };
        home.lower(Flag::Activity);
        Ok(Self { home, config, record: home.write_record()?, progress, _lock: lock })
    }

    /// Waits while a reader keeps the write-ahead log from being emptied. Call it before each bulk transaction.
    pub fn wait_for_log(&self) -> Result<()> {
        const WHY: &str =
            "paused: another program is holding a read transaction on hansard.db, so its log cannot be emptied";
        if self.record.log_bytes() > LOG_LIMIT {
            while !self.record.empty_log(LOG_PATIENCE)? {
                self.home.raise(Flag::Activity, WHY);
                (self.progress)(Step::Waiting(WHY));
            }
            self.home.lower(Flag::Activity);
        }
        Ok(())
    }
}
