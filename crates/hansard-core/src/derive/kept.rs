//! What a process keeps between requests because it is costly to open, until a pause.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::locked;

/// A value with the time of its last use.
pub struct Kept<T>(Mutex<Option<(T, Instant)>>);

impl<T: Clone> Kept<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Keeps and returns what `open` makes of the value so far.
    pub fn renew(&self, open: impl FnOnce(Option<T>) -> Result<T>) -> Result<T> {
        let mut kept = locked(&self.0);
        let value = open(kept.take().map(|(value, _)| value))?;
        *kept = Some((value.clone(), Instant::now()));
        Ok(value)
    }

    pub fn release_if_idle_for(&self, idle: Duration) {
        locked(&self.0).take_if(|(_, used)| used.elapsed() >= idle);
    }
}
