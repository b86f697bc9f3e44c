//! Checksums over whole tables, by which `doctor` notices damage that leaves SQLite's own structure intact.
//!
//! A table's checksum is the sum of the hashes of its rows, so a write changes it by only what it adds and removes.
//! Triggers on the writing connection report those rows, so no statement has to remember to.

use rusqlite::functions::FunctionFlags;
use rusqlite::types::ValueRef;

use crate::error::Result;
use crate::record::Record;
use crate::tally::Tally;

/// Events and their blocks are checked as they are unpacked, and `members` by the counts that depend on it.
const SUMMED_TABLES: &str = "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'
                             AND name NOT IN ('events', 'blocks', 'members', 'checksums')";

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

/// The statements that have every change to a table reported to the function `tally`.
fn triggers(table: &str, columns: &[String]) -> String {
    let added = format!("SELECT tally('{table}', 1, new.{});", columns.join(", new."));
    let removed = format!("SELECT tally('{table}', -1, old.{});", columns.join(", old."));
    let changed = format!("{removed}{added}");
    let mut sql = String::new();
    for (action, body) in [("INSERT", added), ("DELETE", removed), ("UPDATE", changed)] {
        sql += &format!("CREATE TEMP TRIGGER {table}_{action} AFTER {action} ON main.{table} BEGIN {body} END;");
    }
    sql
}

impl Record {
    /// Has this connection report every row that it adds or removes from now on.
    pub(crate) fn start_tally(&self) -> Result<Tally> {
        let tally = Tally::default();
        let reported = tally.clone();
        // The arguments are the table's name, 1 for a row that is added or -1 for one that is removed, and its columns.
        self.connection.create_scalar_function("tally", -1, FunctionFlags::SQLITE_UTF8, move |call| {
            let row = hash_row((2..call.len()).map(|at| call.get_raw(at)));
            reported.add(call.get(0)?, row.wrapping_mul(call.get(1)?));
            Ok(true)
        })?;
        // Without this, a row that REPLACE removes would fire no trigger.
        let mut sql = "PRAGMA recursive_triggers = ON;".to_owned();
        for table in self.column::<String>(SUMMED_TABLES, [])? {
            let columns = self.column::<String>("SELECT name FROM pragma_table_info(?)", [&table])?;
            sql += &triggers(&table, &columns);
        }
        self.connection.execute_batch(&sql)?;
        Ok(tally)
    }

    /// Adds the tally to the stored checksums. Call this last in a transaction.
    pub(crate) fn save_tally(&self, tally: &Tally) -> Result<()> {
        for (table, amount) in tally.take() {
            self.put_checksum(&table, self.stored_checksum(&table)?.wrapping_add(amount))?;
        }
        Ok(())
    }

    /// Stores the checksum of every table as it now is, which would hide any damage. Only a migration may do this.
    pub(crate) fn reset_checksums(&self) -> Result<()> {
        for table in self.column::<String>(SUMMED_TABLES, [])? {
            self.put_checksum(&table, self.checksum(&table)?)?;
        }
        Ok(())
    }

    pub(crate) fn tables_that_fail_their_checksums(&self) -> Result<Vec<String>> {
        let mut failing = Vec::new();
        for table in self.column::<String>(SUMMED_TABLES, [])? {
            let compare = || -> Result<bool> { Ok(self.checksum(&table)? == self.stored_checksum(&table)?) };
            if !self.snapshot(compare)? {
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
        self.run("INSERT OR REPLACE INTO checksums VALUES (?, ?)", (table, sum))
    }
}
