//! The graph's file, its types, and the reads that digests and questions make.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hansard_model::text::head;
use hansard_model::{ProjectId, Seq, SessionId, Time, Uid, Watermark};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Params, Row};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::commands;

/// Raise this with any change to what is derived: graphs are then rebuilt.
const VERSION: u32 = 1;
const TERM_BYTES: usize = 20;

pub(super) const EDGE: &str =
    "e.src, e.relation, e.dst, e.owner, e.count, e.failures, e.last, e.passed, e.failed, e.time";
pub(super) const NODE: &str = "n.id, n.kind, n.project, n.name, n.degree";

macro_rules! stored_enum {
    ($name:ident { $($variants:tt)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[derive(strum::Display, strum::VariantArray, strum::FromRepr)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        #[repr(u8)]
        pub enum $name { $($variants)* }

        hansard_model::read_as_word!($name);
    };
}

stored_enum!(NodeKind { Project, Session, File, Command, Error, Commit, Branch, PullRequest, Note });
stored_enum!(Relation { In, Edited, Read, Ran, FailedWith, FixedBy, Committed, Opened, On, ForkedFrom, Cites });

#[derive(Clone, Debug)]
pub struct Node {
    pub id: i64,
    pub kind: NodeKind,
    /// Zero for a node that projects can share.
    pub project: ProjectId,
    pub name: String,
    pub degree: i64,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub src: i64,
    pub relation: Relation,
    pub dst: i64,
    pub owner: i64,
    pub count: u32,
    pub failures: u32,
    pub last: Seq,
    pub passed: Seq,
    pub failed: Seq,
    pub time: Time,
}

impl Node {
    pub fn read(row: &Row, at: usize) -> Result<Self> {
        let kind = NodeKind::from_repr(row.get(at + 1)?).context("a node of the graph has an unknown kind")?;
        Ok(Self { id: row.get(at)?, kind, project: row.get(at + 2)?, name: row.get(at + 3)?, degree: row.get(at + 4)? })
    }
}

impl Edge {
    pub fn read(row: &Row) -> Result<Self> {
        let relation = Relation::from_repr(row.get(1)?).context("an edge of the graph has an unknown kind")?;
        let (src, dst, owner, count, failures) = (row.get(0)?, row.get(2)?, row.get(3)?, row.get(4)?, row.get(5)?);
        Ok(Self {
            src,
            relation,
            dst,
            owner,
            count,
            failures,
            last: row.get(6)?,
            passed: row.get(7)?,
            failed: row.get(8)?,
            time: Time(row.get(9)?),
        })
    }

    pub(super) fn with_node(row: &Row) -> Result<(Self, Node)> {
        Ok((Self::read(row)?, Node::read(row, 10)?))
    }
}

pub(super) fn term(name: &str, is_file: bool) -> String {
    head(if is_file { name.rsplit(['/', '\\']).next().unwrap_or(name) } else { name }, TERM_BYTES).to_lowercase()
}

/// A node's identity. `key` is its whole name, of which only the start may be stored.
pub fn identity(kind: NodeKind, project: ProjectId, key: &str) -> i64 {
    Uid::of(&[&(u64::from(project.0) << 8 | kind as u64).to_string(), key]).number()
}

#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    pub mark: Watermark,
    pub since: Seq,
    pub nodes: i64,
    pub edges: i64,
}

pub struct Graph {
    pub(super) connection: Connection,
    pub state: State,
}

impl Graph {
    pub fn open(folder: &Path, writable: bool) -> Result<Self> {
        let flags = if writable { OpenFlags::SQLITE_OPEN_READ_WRITE } else { OpenFlags::SQLITE_OPEN_READ_ONLY };
        Self::over(
            Connection::open_with_flags(folder.join("graph.db"), flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?,
            writable,
        )
    }

    pub fn create(folder: &Path, since: Watermark) -> Result<Self> {
        std::fs::create_dir_all(folder)?;
        Self::filled(Connection::open(folder.join("graph.db"))?, since)
    }

    pub fn empty() -> Result<Self> {
        Self::filled(Connection::open_in_memory()?, Watermark::default())
    }

    fn filled(connection: Connection, since: Watermark) -> Result<Self> {
        let (schema, Watermark { seq, commit }) = (include_str!("schema.sql"), since);
        connection.execute_batch(&format!(
            "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
             BEGIN; {schema}; INSERT INTO state VALUES ({seq}, {commit}, {seq}, 0, 0, {VERSION}); COMMIT"
        ))?;
        Self::over(connection, true)
    }

    fn over(connection: Connection, writable: bool) -> Result<Self> {
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.set_prepared_statement_cache_capacity(32);
        if writable {
            // A commit lost to a power cut is derived again, so it need not be synced.
            connection.execute_batch(
                "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA cache_size = -32000;
                 PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 8000000",
            )?;
        }
        let (state, version) =
            connection.query_row("SELECT seq, token, since, nodes, edges, version FROM state", [], |row| {
                let mark = Watermark { seq: row.get(0)?, commit: row.get(1)? };
                Ok((State { mark, since: row.get(2)?, nodes: row.get(3)?, edges: row.get(4)? }, row.get::<_, u32>(5)?))
            })?;
        ensure!(version == VERSION, "it was made by another version");
        Ok(Self { connection, state })
    }

    pub fn run(&self, sql: &str, parameters: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(parameters)?)
    }

    pub fn all<T>(&self, sql: &str, parameters: impl Params, read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        self.connection.prepare_cached(sql)?.query_and_then(parameters, read)?.collect()
    }

    pub fn number(&self, sql: &str, parameters: impl Params) -> Result<Option<i64>> {
        Ok(self.all(sql, parameters, |row| Ok(row.get(0)?))?.pop().flatten())
    }

    /// Empties the log. False if a reader still needs it after `patience`.
    pub fn empty_log(&self, patience: Duration) -> Result<bool> {
        self.all(&format!("PRAGMA busy_timeout = {}", patience.as_millis()), [], |_| Ok(()))?;
        Ok(self.number("PRAGMA wal_checkpoint(TRUNCATE)", [])? == Some(0))
    }

    pub fn shrink(&self, patience: Duration) -> Result<bool> {
        self.all("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        self.empty_log(patience)
    }

    pub fn verify(&self) -> Result<()> {
        ensure!(
            self.all("PRAGMA integrity_check(1)", [], |row| Ok(row.get::<_, String>(0)?))? == ["ok"],
            "its file is damaged"
        );
        let agrees = "SELECT nodes = (SELECT count(*) FROM nodes) AND edges = (SELECT count(*) FROM edges) FROM state";
        ensure!(self.number(agrees, [])? == Some(1), "its counts are wrong");
        Ok(())
    }

    pub fn notice(&self) -> Option<String> {
        (self.state.since > 0).then(|| {
            "the graph was reset, so it covers only what came after; `hansard graph rebuild` restores the rest"
                .to_owned()
        })
    }

    pub(super) fn nodes_where(&self, condition: &str, parameters: impl Params) -> Result<Vec<Node>> {
        self.all(&format!("SELECT {NODE} FROM nodes n WHERE {condition}"), parameters, |row| Node::read(row, 0))
    }

    /// Files whose last part starts like that of `path`.
    pub fn files_named(&self, path: &str) -> Result<Vec<Node>> {
        self.nodes_where("term = ? AND +kind = ?", (term(path, true), NodeKind::File as u8))
    }

    pub fn edges_into(&self, node: i64, relations: &[Relation]) -> Result<Vec<Edge>> {
        let sql = format!("SELECT {EDGE} FROM edges e WHERE dst = ? AND relation = ? ORDER BY src DESC");
        let edges = relations.iter().map(|relation| self.all(&sql, (node, *relation as u8), Edge::read));
        Ok(edges.collect::<Result<Vec<_>>>()?.concat())
    }

    /// How a command went in each session that ran it.
    pub fn runs(&self, project: ProjectId, command: &str) -> Result<Vec<Edge>> {
        let key = (term(&commands::command_name(command), false), identity(NodeKind::Command, project, command));
        self.number("SELECT id FROM nodes WHERE term = ? AND hash = ?", key)?
            .map_or(Ok(Vec::new()), |node| self.edges_into(node, &[Relation::Ran]))
    }

    /// A session's edges of one kind with the nodes they lead to, latest first.
    pub fn latest_of_session(&self, session: SessionId, relation: Relation, limit: usize) -> Result<Vec<(Edge, Node)>> {
        let sql = format!(
            "SELECT {EDGE}, {NODE} FROM (
               SELECT * FROM edges WHERE src = (SELECT node FROM owners WHERE id = ?) AND relation = ? ORDER BY last DESC, dst LIMIT ?
             ) e CROSS JOIN nodes n ON n.id = e.dst"
        );
        self.all(&sql, (session, relation as u8, limit), Edge::with_node)
    }

    pub fn latest_plan(&self, session: SessionId) -> Result<Option<Seq>> {
        self.number("SELECT plan FROM owners WHERE id = ?", [session])
    }

    /// The builds and tests whose last run in a session failed, latest first.
    pub fn still_failing(&self, session: SessionId) -> Result<Vec<String>> {
        let sql = "SELECT name, max(seq) FROM failures JOIN nodes ON id = command
                   WHERE owner = (SELECT node FROM owners WHERE id = ?) AND fixed IS NULL GROUP BY task ORDER BY 2 DESC";
        Ok(self
            .all(sql, [session], |row| Ok(row.get::<_, String>(0)?))?
            .into_iter()
            .filter(|command| commands::is_check(command))
            .collect())
    }

    /// What the failure in this result was fixed by. Each edge's `last` is the result that passed.
    pub fn remedies(&self, session: SessionId, failure: Seq) -> Result<Vec<(Edge, Node)>> {
        let sql = format!(
            "SELECT {EDGE}, {NODE} FROM failures f
             CROSS JOIN edges e ON e.src = f.error AND e.relation = ? AND e.owner = f.owner CROSS JOIN nodes n ON n.id = e.dst
             WHERE f.owner = (SELECT node FROM owners WHERE id = ?) AND f.seq = ? AND f.fixed IS NOT NULL ORDER BY n.kind, n.name"
        );
        self.all(&sql, (Relation::FixedBy as u8, session, failure), Edge::with_node)
    }

    /// The names of a project's commands that the most sessions ran, with those sessions' latest passing results.
    pub fn recurring_commands(&self, project: ProjectId, limit: usize) -> Result<Vec<(Node, Vec<Seq>)>> {
        let nodes = self.nodes_where(
            "degree > 2 AND +kind = ? AND +project = ? ORDER BY degree DESC LIMIT ?",
            (NodeKind::Command as u8, project, limit),
        )?;
        let passes = |node: &Node| {
            Ok::<_, anyhow::Error>(
                self.edges_into(node.id, &[Relation::Ran])?
                    .iter()
                    .map(|edge| edge.passed)
                    .filter(|seq| *seq > 0)
                    .collect(),
            )
        };
        nodes.into_iter().map(|node| passes(&node).map(|passes| (node, passes))).collect()
    }
}
