//! The running changes to the tables' checksums, which triggers add to and a commit stores.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

/// What the open transaction has added to each table's checksum.
#[derive(Clone, Default)]
pub struct Tally(Arc<Mutex<BTreeMap<String, i64>>>);

impl Tally {
    pub fn add(&self, table: String, amount: i64) {
        let mut sums = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let sum = sums.entry(table).or_default();
        *sum = sum.wrapping_add(amount);
    }

    /// Returns the amounts by table, and leaves the tally empty.
    pub fn take(&self) -> BTreeMap<String, i64> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
