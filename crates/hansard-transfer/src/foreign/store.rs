//! Another tool's store, opened to be read as rows of JSON.

use std::path::PathBuf;

use anyhow::Result;
use hansard_agents::Database;
use serde_json::Value;

const ROWS_PER_PAGE: usize = 200;

pub(super) struct ForeignStore {
    pub(super) path: PathBuf,
    pub(super) contents: Contents,
}

pub(super) enum Contents {
    Sqlite(Database),
    Json(Value),
}

impl ForeignStore {
    /// Visits a table's rows in the order in which they were added, a page at a time. A table that is missing has no
    /// rows, since older versions of a tool lack some.
    pub(super) fn each_row(&self, table: &str, mut visit: impl FnMut(&Value) -> Result<()>) -> Result<()> {
        let Contents::Sqlite(database) = &self.contents else { return Ok(()) };
        if !has_table(database, table)? {
            return Ok(());
        }
        let sql =
            format!("SELECT rowid AS row_id, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {ROWS_PER_PAGE}");
        let mut after = i64::MIN;
        loop {
            let page = database.rows(&sql, [after])?;
            for row in &page {
                visit(row)?;
            }
            let Some(last) = page.last().and_then(|row| row["row_id"].as_i64()) else { return Ok(()) };
            after = last;
        }
    }

    /// The rows of a query. A store in JSON has none.
    pub(super) fn rows(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<Vec<Value>> {
        let Contents::Sqlite(database) = &self.contents else { return Ok(Vec::new()) };
        Ok(database.rows(sql, parameters)?)
    }
}

pub(super) fn has_table(database: &Database, table: &str) -> Result<bool> {
    Ok(database.row("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?", [table])?.is_object())
}
