//! The graph's nodes, edges and owners, and the numbers by which its tables hold them.

use anyhow::{Context, Result};
use hansard_model::text::head;
use hansard_model::{ProjectId, Seq, SessionId, Time, Uid};
use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much of the start of a name is indexed.
const TERM_BYTES: usize = 20;
/// What the table of nodes has in place of a project for a node that has none.
pub const NO_PROJECT: ProjectId = ProjectId(0);
/// What the table of edges has as the owner of an edge that leaves its owner's own node, as most do.
pub const OWNED_BY_SOURCE: NodeId = 0;

/// The columns that [`Edge::read`] takes, of a table called `e`.
pub const EDGE: &str = "e.src, e.relation, e.dst, e.owner, e.count, e.failures, e.last, e.passed, e.failed, e.time";
const EDGE_COLUMNS: usize = 10;
/// The columns that [`Node::read`] takes, of a table called `n`.
pub const NODE: &str = "n.id, n.kind, n.project, n.name, n.degree";

/// A node's number in one generation of the graph.
pub type NodeId = i64;

/// Defines an enum that is stored by the position of its variants, so new ones go at the end.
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
    pub id: NodeId,
    pub kind: NodeKind,
    /// None for a session or a note, which is in its project by an edge.
    pub project: Option<ProjectId>,
    pub name: String,
    /// Its number of edges.
    pub degree: i64,
}

impl Node {
    pub(super) fn read(row: &Row) -> Result<Self> {
        Self::read_from(row, 0)
    }

    fn read_from(row: &Row, column: usize) -> Result<Self> {
        let kind = NodeKind::from_repr(row.get(column + 1)?).context("a node of the graph has an unknown kind")?;
        let id = row.get(column)?;
        let project: ProjectId = row.get(column + 2)?;
        Ok(Self {
            id,
            kind,
            project: (project != NO_PROJECT).then_some(project),
            name: row.get(column + 3)?,
            degree: row.get(column + 4)?,
        })
    }
}

/// All the times that one owner related two nodes in one way.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub src: NodeId,
    pub relation: Relation,
    pub dst: NodeId,
    /// The owner's node, or `OWNED_BY_SOURCE`. It is kept as stored, since it is part of the edge's key and cursor.
    pub(super) owner: NodeId,
    pub count: u32,
    pub failures: u32,
    /// The latest event or note that shows it.
    pub last: Seq,
    /// The latest result that passed, and the latest that failed. Each is 0, before all events, if there was none.
    pub passed: Seq,
    pub failed: Seq,
    pub time: Time,
}

impl Edge {
    /// Whether a command has a result that passed.
    pub fn has_passed(&self) -> bool {
        self.passed > 0
    }

    /// Whether at least one of the calls did not fail.
    pub fn has_succeeded(&self) -> bool {
        self.count > self.failures
    }

    pub(super) fn read(row: &Row) -> Result<Self> {
        let relation = Relation::from_repr(row.get(1)?).context("an edge of the graph has an unknown kind")?;
        Ok(Self {
            src: row.get(0)?,
            relation,
            dst: row.get(2)?,
            owner: row.get(3)?,
            count: row.get(4)?,
            failures: row.get(5)?,
            last: row.get(6)?,
            passed: row.get(7)?,
            failed: row.get(8)?,
            time: Time(row.get(9)?),
        })
    }

    /// Reads the columns [`EDGE`] and then [`NODE`].
    pub(super) fn read_with_node(row: &Row) -> Result<(Self, Node)> {
        Ok((Self::read(row)?, Node::read_from(row, EDGE_COLUMNS)?))
    }
}

/// What edges are derived from, and are dropped with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Session(SessionId),
    /// A note, by the number of its revision.
    Note(Seq),
}

impl Owner {
    /// Its id in the table of owners, where the sign keeps notes apart from sessions.
    pub fn stored_id(self) -> i64 {
        match self {
            Self::Session(session) => session.into(),
            Self::Note(seq) => -seq,
        }
    }
}

/// What a node is indexed by: the start of its name in lower case.
pub fn term(name: &str) -> String {
    head(name, TERM_BYTES).to_lowercase()
}

/// A file is indexed by the last part of its path, so that it is found from any folder.
pub fn file_term(path: &str) -> String {
    term(path.rsplit(['/', '\\']).next().unwrap_or(path))
}

/// A node's identity. `key` is its whole name, of which only the start may be stored.
pub fn identity(kind: NodeKind, project: Option<ProjectId>, key: &str) -> i64 {
    let project = project.unwrap_or(NO_PROJECT);
    let project_and_kind = u64::from(project.0) << 8 | kind as u64;
    Uid::of(&[&project_and_kind.to_string(), key]).number()
}
