//! The writes of one transaction. Nodes are written at once, while edges and degrees are summed up in memory first.

use std::collections::BTreeMap;
use std::mem;

use anyhow::Result;
use foldhash::HashMap;
use hansard_model::{ProjectId, Seq, Time};

use crate::graph::rows::{
    Edge, NO_PROJECT, NodeId, NodeKind, OWNED_BY_SOURCE, Owner, Relation, file_term, identity, term,
};
use crate::graph::store::{Graph, State};

/// An edge's key, in the order of the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct EdgeKey {
    src: NodeId,
    relation: Relation,
    dst: NodeId,
    owner: NodeId,
}

impl EdgeKey {
    /// An edge that leaves the node of its owner.
    pub fn new(src: NodeId, relation: Relation, dst: NodeId) -> Self {
        Self { src, relation, dst, owner: OWNED_BY_SOURCE }
    }

    /// The same edge as a session saw it, when it leaves a command or an error.
    pub fn owned_by(self, session: NodeId) -> Self {
        Self { owner: session, ..self }
    }

    /// The lowest key that an edge from this node can have.
    fn first_from(src: NodeId) -> Self {
        Self::new(src, Relation::In, 0)
    }
}

/// The event or note that shows an edge.
#[derive(Clone, Copy)]
pub struct Witness {
    pub seq: Seq,
    pub time: Time,
}

pub struct Batch<'a> {
    pub graph: &'a Graph,
    /// The graph's state with what has been written so far.
    pub state: State,
    /// The nodes that have been looked up, by identity.
    nodes: HashMap<i64, NodeId>,
    degree_changes: BTreeMap<NodeId, i64>,
    /// In the order of the table, so that writing them touches each page once.
    edges: BTreeMap<EdgeKey, Edge>,
}

impl<'a> Batch<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self {
            graph,
            state: graph.state,
            nodes: HashMap::default(),
            degree_changes: BTreeMap::new(),
            edges: BTreeMap::new(),
        }
    }

    /// Finds or makes the node that `key` identifies.
    pub fn node(&mut self, kind: NodeKind, project: Option<ProjectId>, key: &str, name: &str) -> Result<NodeId> {
        let identity = identity(kind, project, key);
        if let Some(id) = self.nodes.get(&identity) {
            return Ok(*id);
        }
        let term = if kind == NodeKind::File { file_term(name) } else { term(name) };
        let id = match self.graph.node_id(&term, identity)? {
            Some(id) => id,
            None => {
                let values = (&term, identity, kind as u8, project.unwrap_or(NO_PROJECT), name);
                self.graph.run("INSERT INTO nodes VALUES (NULL, ?, ?, ?, ?, ?, 0)", values)?;
                self.state.nodes += 1;
                self.graph.connection.last_insert_rowid()
            }
        };
        self.nodes.insert(identity, id);
        Ok(id)
    }

    /// Finds or makes a node that its name identifies within its project.
    pub fn named_node(&mut self, kind: NodeKind, project: ProjectId, name: &str) -> Result<NodeId> {
        self.node(kind, Some(project), name, name)
    }

    /// `id` is the agent's own id for the session.
    pub fn session_node(&mut self, agent: &str, id: &str) -> Result<NodeId> {
        self.node(NodeKind::Session, None, &format!("{agent} {id}"), id)
    }

    /// What this batch adds to an edge, which starts as nothing.
    pub fn edge(&mut self, key: EdgeKey) -> &mut Edge {
        let EdgeKey { src, relation, dst, owner } = key;
        let empty =
            Edge { src, relation, dst, owner, count: 0, failures: 0, last: 0, passed: 0, failed: 0, time: Time::MIN };
        self.edges.entry(key).or_insert(empty)
    }

    /// Counts an edge once more.
    pub fn link(&mut self, key: EdgeKey, witness: Witness) {
        let edge = self.edge(key);
        edge.count += 1;
        edge.last = witness.seq;
        edge.time = edge.time.max(witness.time);
    }

    pub fn add_owner(&self, owner: Owner, node: NodeId) -> Result<()> {
        self.graph.run("INSERT OR IGNORE INTO owners VALUES (?, ?, NULL)", (owner.stored_id(), node))?;
        Ok(())
    }

    /// Deletes an owner with its failures and the edges of it that have been written.
    pub fn drop_owner(&mut self, owner: Owner) -> Result<()> {
        let deleted = self.graph.number("DELETE FROM owners WHERE id = ? RETURNING node", [owner.stored_id()])?;
        let Some(node) = deleted else { return Ok(()) };
        self.graph.run("DELETE FROM failures WHERE owner = ?", [node])?;
        self.delete_edges("DELETE FROM edges WHERE src = ? RETURNING src, dst", node)?;
        // The second condition lets SQLite use the partial index of owners.
        self.delete_edges("DELETE FROM edges WHERE owner = ? AND owner != 0 RETURNING src, dst", node)
    }

    fn delete_edges(&mut self, sql: &str, node: NodeId) -> Result<()> {
        for (src, dst) in self.graph.all(sql, [node], |row| Ok((row.get(0)?, row.get(1)?)))? {
            self.count_edge(src, dst, -1);
        }
        Ok(())
    }

    /// Accounts for an edge that was inserted (1) or deleted (-1).
    fn count_edge(&mut self, src: NodeId, dst: NodeId, change: i64) {
        self.state.edges += change;
        *self.degree_changes.entry(src).or_default() += change;
        *self.degree_changes.entry(dst).or_default() += change;
    }

    /// Writes the edges that leave one node, so that a query sees them.
    pub fn write_edges_from(&mut self, src: NodeId) -> Result<()> {
        let keys = EdgeKey::first_from(src)..EdgeKey::first_from(src + 1);
        let edges: Vec<Edge> = self.edges.extract_if(keys, |_, _| true).map(|(_, edge)| edge).collect();
        for edge in edges {
            self.write_edge(edge)?;
        }
        Ok(())
    }

    /// Inserts an edge, or adds it to the one that is there.
    fn write_edge(&mut self, edge: Edge) -> Result<()> {
        const INSERT: &str = "INSERT OR IGNORE INTO edges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        const ADD: &str = "UPDATE edges SET count = count + ?5, failures = failures + ?6, last = max(last, ?7),
                           passed = max(passed, ?8), failed = max(failed, ?9), time = max(time, ?10)
                           WHERE (src, relation, dst, owner) = (?1, ?2, ?3, ?4)";
        let Edge { src, relation, dst, owner, count, failures, last, passed, failed, time } = edge;
        let values = (src, relation as u8, dst, owner, count, failures, last, passed, failed, time.0);
        let is_new = self.graph.run(INSERT, values)? == 1;
        if is_new {
            self.count_edge(src, dst, 1);
        } else {
            self.graph.run(ADD, values)?;
        }
        Ok(())
    }

    /// Writes what is pending, and deletes the nodes that have lost their last edge. A node's id from before this may
    /// no longer be valid.
    pub fn flush(&mut self) -> Result<()> {
        for edge in mem::take(&mut self.edges).into_values() {
            self.write_edge(edge)?;
        }
        self.nodes = HashMap::default();
        for (node, change) in mem::take(&mut self.degree_changes) {
            self.graph.run("UPDATE nodes SET degree = degree + ? WHERE id = ?", (change, node))?;
            if change < 0 {
                let deleted = self.graph.run("DELETE FROM nodes WHERE id = ? AND degree = 0", [node])?;
                self.state.nodes -= deleted as i64;
            }
        }
        Ok(())
    }
}
