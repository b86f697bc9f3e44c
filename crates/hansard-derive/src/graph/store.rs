//! The graph's file: how it is made, opened, checked and shrunk, and how statements are run on it.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use hansard_model::{Seq, Watermark};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Params, Row};

use super::rows::{NODE, Node, NodeId};

/// Raise this with any change to what is derived: graphs are then rebuilt.
const VERSION: u32 = 1;
const FILE_NAME: &str = "graph.db";
const CACHED_STATEMENTS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy, Debug)]
pub struct State {
    pub mark: Watermark,
    /// Where the record stood at the last reset. Nothing up to there is in the graph.
    pub since: Seq,
    pub nodes: i64,
    pub edges: i64,
}

impl State {
    /// Reads the stored state, and the [`VERSION`] that made the graph.
    fn read(connection: &Connection) -> rusqlite::Result<(Self, u32)> {
        connection.query_row("SELECT seq, token, since, nodes, edges, version FROM state", [], |row| {
            let mark = Watermark { seq: row.get(0)?, commit: row.get(1)? };
            let state = Self { mark, since: row.get(2)?, nodes: row.get(3)?, edges: row.get(4)? };
            Ok((state, row.get(5)?))
        })
    }
}

/// One generation of the graph, open.
pub struct Graph {
    pub(super) connection: Connection,
    pub(super) state: State,
}

impl Graph {
    pub(super) fn open(folder: &Path, access: Access) -> Result<Self> {
        let mode = match access {
            Access::Read => OpenFlags::SQLITE_OPEN_READ_ONLY,
            Access::Write => OpenFlags::SQLITE_OPEN_READ_WRITE,
        };
        let connection = Connection::open_with_flags(folder.join(FILE_NAME), mode | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        Self::from_connection(connection, access)
    }

    /// Makes an empty graph that starts after `since`.
    pub(super) fn create(folder: &Path, since: Watermark) -> Result<Self> {
        std::fs::create_dir_all(folder)?;
        Self::with_new_schema(Connection::open(folder.join(FILE_NAME))?, since)
    }

    /// A graph in memory, which stands in for one that does not exist yet.
    pub(super) fn empty() -> Result<Self> {
        Self::with_new_schema(Connection::open_in_memory()?, Watermark::default())
    }

    fn with_new_schema(connection: Connection, since: Watermark) -> Result<Self> {
        let schema = include_str!("schema.sql");
        let Watermark { seq, commit } = since;
        connection.execute_batch(&format!(
            "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
             BEGIN; {schema}; INSERT INTO state VALUES ({seq}, {commit}, {seq}, 0, 0, {VERSION}); COMMIT"
        ))?;
        Self::from_connection(connection, Access::Write)
    }

    fn from_connection(connection: Connection, access: Access) -> Result<Self> {
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        if access == Access::Write {
            // A commit lost to a power cut is derived again, so it need not be synced.
            connection.execute_batch(
                "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA cache_size = -32000;
                 PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 8000000",
            )?;
        }
        let (state, version) = State::read(&connection)?;
        ensure!(version == VERSION, "it was made by another version");
        Ok(Self { connection, state })
    }

    /// Runs a statement, and returns how many rows it changed.
    pub(super) fn run(&self, sql: &str, parameters: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(parameters)?)
    }

    pub(super) fn all<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.connection.prepare_cached(sql)?.query_and_then(parameters, read)?.collect()
    }

    /// The number that a statement gives. None if it gives no row, or null.
    pub(super) fn number(&self, sql: &str, parameters: impl Params) -> Result<Option<i64>> {
        Ok(self.all(sql, parameters, |row| Ok(row.get(0)?))?.pop().flatten())
    }

    pub(super) fn nodes_where(&self, condition: &str, parameters: impl Params) -> Result<Vec<Node>> {
        self.all(&format!("SELECT {NODE} FROM nodes n WHERE {condition}"), parameters, Node::read)
    }

    pub(super) fn node_id(&self, term: &str, identity: i64) -> Result<Option<NodeId>> {
        self.number("SELECT id FROM nodes WHERE term = ? AND hash = ?", (term, identity))
    }

    /// Runs a pragma to its end, whatever rows it gives.
    fn pragma(&self, sql: &str) -> Result<()> {
        self.all(sql, [], |_| Ok(()))?;
        Ok(())
    }

    /// Empties the log. False if a reader still needs it after `patience`.
    pub(super) fn empty_log(&self, patience: Duration) -> Result<bool> {
        self.pragma(&format!("PRAGMA busy_timeout = {}", patience.as_millis()))?;
        let is_busy = self.number("PRAGMA wal_checkpoint(TRUNCATE)", [])?;
        Ok(is_busy == Some(0))
    }

    /// Gives the free pages back to the disk, and then does as [`Self::empty_log`].
    pub(super) fn shrink(&self, patience: Duration) -> Result<bool> {
        self.pragma("PRAGMA incremental_vacuum")?;
        self.empty_log(patience)
    }

    pub(super) fn verify(&self) -> Result<()> {
        let findings: Vec<String> = self.all("PRAGMA integrity_check(1)", [], |row| Ok(row.get(0)?))?;
        ensure!(findings == ["ok"], "its file is damaged");
        let agrees = "SELECT nodes = (SELECT count(*) FROM nodes) AND edges = (SELECT count(*) FROM edges) FROM state";
        ensure!(self.number(agrees, [])? == Some(1), "its counts are wrong");
        Ok(())
    }

    /// None unless the graph was reset.
    pub(super) fn reset_notice(&self) -> Option<String> {
        let notice =
            "the graph was reset, so it covers only what came after; `hansard graph rebuild` restores the rest";
        (self.state.since > 0).then(|| notice.to_owned())
    }
}
