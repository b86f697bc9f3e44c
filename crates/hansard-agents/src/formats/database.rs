//! Reading an agent's live SQLite store without holding it up.

use std::path::Path;
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params};
use serde_json::Value;

use crate::Result;

/// Rows per query. Each query is its own short transaction, so the agent's log can always be checkpointed.
pub const PAGE: usize = 200;

pub struct Database(Connection);

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.busy_timeout(Duration::from_secs(2))?;
        Ok(Self(connection))
    }

    /// As `open`, but leaves no `-wal` and `-shm` files beside a store in WAL mode that nothing has open.
    pub fn open_untouched(path: &Path) -> Result<Self> {
        const WAL_VERSION: u8 = 2;
        let (mut header, mut log) = ([0; 19], path.as_os_str().to_owned());
        std::io::Read::read_exact(&mut std::fs::File::open(path)?, &mut header)?;
        log.push("-wal");
        if header[18] != WAL_VERSION || Path::new(&log).exists() {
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
        let cell = |value: ValueRef| match value {
            ValueRef::Integer(number) => number.into(),
            ValueRef::Real(number) => number.into(),
            ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
            ValueRef::Null | ValueRef::Blob(_) => Value::Null,
        };
        let rows = statement.query_map(parameters, |row| {
            names.iter().enumerate().map(|(at, name)| Ok((name.clone(), cell(row.get_ref(at)?)))).collect()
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
        let mut line = vec![self.row(&format!("SELECT * FROM {table} WHERE id = ?"), [id])?];
        while let Some(parent) =
            line.last().and_then(|row| row[parent_column].as_str()).filter(|_| line.len() < DEEPEST)
        {
            line.push(self.row(&format!("SELECT * FROM {table} WHERE id = ?"), [parent])?);
        }
        line.retain(Value::is_object);
        Ok(line)
    }
}

/// Whether a file's start is that of a SQLite database whose schema names all of `words`.
pub fn has_schema(start: &str, words: &[&str]) -> bool {
    start.starts_with("SQLite format 3") && words.iter().all(|word| start.contains(word))
}
