//! Checksums over whole tables, by which `doctor` notices damage that leaves SQLite's own structure sound.
//!
//! A table's checksum is the sum of the hashes of its rows, so a write changes it by only what it adds and removes.
//! Triggers on the writing connection report those rows, and so no statement can forget to.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::functions::FunctionFlags;
use rusqlite::types::ValueRef;

use crate::{Record, Result};

/// Events and their blocks are checked as they are unpacked, and `members` by the counts that depend on it.
const SUMMED_TABLES: &str = "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'
                             AND name NOT IN ('events', 'blocks', 'members', 'checksums')";

/// What the open transaction has added to each table's checksum.
#[derive(Clone, Default)]
pub(crate) struct Tally(Arc<Mutex<BTreeMap<String, i64>>>);

impl Tally {
    fn add(&self, table: String, amount: i64) {
        let mut sums = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let sum = sums.entry(table).or_default();
        *sum = sum.wrapping_add(amount);
    }

    pub fn take(&self) -> BTreeMap<String, i64> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

fn hash_row<'a>(values: impl Iterator<Item = ValueRef<'a>>) -> i64 {
    let mut hasher = blake3::Hasher::new();
    for value in values {
        match value {
            ValueRef::Null => hasher.update(b"n"),
            ValueRef::Integer(number) => hasher.update(b"i").update(&number.to_le_bytes()),
            ValueRef::Real(number) => hasher.update(b"r").update(&number.to_le_bytes()),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                hasher.update(b"t").update(&(bytes.len() as u64).to_le_bytes()).update(bytes)
            }
        };
    }
    let mut start = [0; 8];
    hasher.finalize_xof().fill(&mut start);
    i64::from_le_bytes(start)
}

impl Record {
    /// Has this connection report every row that it adds or removes from now on.
    pub(crate) fn start_tally(&self) -> Result<Tally> {
        let tally = Tally::default();
        let reported = tally.clone();
        self.connection.create_scalar_function("tally", -1, FunctionFlags::SQLITE_UTF8, move |call| {
            let row = hash_row((2..call.len()).map(|at| call.get_raw(at)));
            reported.add(call.get(0)?, row.wrapping_mul(call.get(1)?));
            Ok(true)
        })?;
        // Without this, a row that REPLACE removes would fire no trigger.
        let mut sql = "PRAGMA recursive_triggers = ON;".to_owned();
        for table in self.column::<String>(SUMMED_TABLES, [])? {
            let columns = self.column::<String>("SELECT name FROM pragma_table_info(?)", [&table])?;
            let added = format!("SELECT tally('{table}', 1, new.{});", columns.join(", new."));
            let removed = format!("SELECT tally('{table}', -1, old.{});", columns.join(", old."));
            let changed = format!("{removed}{added}");
            for (action, body) in [("INSERT", added), ("DELETE", removed), ("UPDATE", changed)] {
                sql +=
                    &format!("CREATE TEMP TRIGGER {table}_{action} AFTER {action} ON main.{table} BEGIN {body} END;");
            }
        }
        self.connection.execute_batch(&sql)?;
        Ok(tally)
    }

    /// Call this last in a transaction.
    pub(crate) fn save_tally(&self, tally: &Tally) -> Result<()> {
        for (table, amount) in tally.take() {
            self.put_checksum(&table, self.stored_checksum(&table)?.wrapping_add(amount))?;
        }
        Ok(())
    }

    /// Takes every table as it now is for sound. Only a migration may do this.
    pub(crate) fn reset_checksums(&self) -> Result<()> {
        for table in self.column::<String>(SUMMED_TABLES, [])? {
            self.put_checksum(&table, self.checksum(&table)?)?;
        }
        Ok(())
    }

    pub(crate) fn tables_that_fail_their_checksums(&self) -> Result<Vec<String>> {
        let mut failing = Vec::new();
        for table in self.column::<String>(SUMMED_TABLES, [])? {
            if !self.snapshot(|| Result::<_>::Ok(self.checksum(&table)? == self.stored_checksum(&table)?))? {
                failing.push(table);
            }
        }
        Ok(failing)
    }

    fn checksum(&self, table: &str) -> Result<i64> {
        let mut statement = self.connection.prepare(&format!("SELECT * FROM main.{table}"))?;
        let columns = statement.column_count();
        let mut rows = statement.query([])?;
        let mut sum: i64 = 0;
        while let Some(row) = rows.next()? {
            sum = sum.wrapping_add(hash_row((0..columns).map(|at| row.get_ref_unwrap(at))));
        }
        Ok(sum)
    }

    fn stored_checksum(&self, table: &str) -> Result<i64> {
        Ok(self.value("SELECT sum FROM checksums WHERE name = ?", [table])?.unwrap_or(0))
    }

    fn put_checksum(&self, table: &str, sum: i64) -> Result<()> {
        self.run("INSERT OR REPLACE INTO checksums VALUES (?, ?)", (table, sum)).map(drop)
    }
}
