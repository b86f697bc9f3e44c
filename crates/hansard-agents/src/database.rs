//! Reading an agent's live SQLite store without holding it up.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params};
use serde_json::Value;

use crate::error::Result;

/// Rows per query. Each query is its own short transaction, so the agent's log can always be checkpointed.
pub const PAGE: usize = 200;

/// A connection that can only read.
pub struct Database(Connection);

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.busy_timeout(Duration::from_secs(2))?;
        Ok(Self(connection))
    }

    /// As `open`, but leaves no `-wal` and `-shm` files beside a store in WAL mode that nothing has open.
    pub fn open_untouched(path: &Path) -> Result<Self> {
        let mut log = path.as_os_str().to_owned();
        log.push("-wal");
        if !is_in_wal_mode(path)? || Path::new(&log).exists() {
            return Self::open(path);
        }
        let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        Ok(Self(Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)?))
    }

    /// Each row as an object keyed by column, so that a column which another version lacks reads as null.
    pub fn rows(&self, sql: &str, parameters: impl Params) -> Result<Vec<Value>> {
        let mut statement = self.0.prepare_cached(sql)?;
        let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let rows = statement.query_map(parameters, |row| {
            names.iter().enumerate().map(|(at, name)| Ok((name.clone(), json_of(row.get_ref(at)?)))).collect()
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// The first row, or null.
    pub fn row(&self, sql: &str, parameters: impl Params) -> Result<Value> {
        Ok(self.rows(sql, parameters)?.into_iter().next().unwrap_or_default())
    }

    /// A session's row in `table`, then its parent's, and so on.
    pub fn ancestry(&self, table: &str, parent_column: &str, id: &str) -> Result<Vec<Value>> {
        const DEEPEST: usize = 1000;
        let by_id = format!("SELECT * FROM {table} WHERE id = ?");
        let mut ancestry = vec![self.row(&by_id, [id])?];
        while ancestry.len() < DEEPEST {
            let Some(parent) = ancestry.last().and_then(|row| row[parent_column].as_str()) else { break };
            ancestry.push(self.row(&by_id, [parent])?);
        }
        ancestry.retain(Value::is_object);
        Ok(ancestry)
    }
}

fn is_in_wal_mode(path: &Path) -> Result<bool> {
    // This byte of a database's header is the version of the file format for writing.
    const WRITE_VERSION_AT: usize = 18;
    const WAL_VERSION: u8 = 2;
    let mut header = [0; WRITE_VERSION_AT + 1];
    File::open(path)?.read_exact(&mut header)?;
    Ok(header[WRITE_VERSION_AT] == WAL_VERSION)
}

fn json_of(cell: ValueRef) -> Value {
    match cell {
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Null | ValueRef::Blob(_) => Value::Null,
    }
}

/// Whether a file's start is that of a SQLite database whose schema names all of `words`.
pub fn has_schema(start: &str, words: &[&str]) -> bool {
    start.starts_with("SQLite format 3") && words.iter().all(|word| start.contains(word))
}
