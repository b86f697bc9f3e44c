//! What digests, questions and curation read from the graph.
//!
//! In the graph's SQL, `CROSS JOIN` fixes the order of the tables, and `+column` keeps that column's index unused.

use anyhow::Result;
use hansard_model::{ProjectId, Seq, SessionId};

use super::rows::{EDGE, Edge, NODE, Node, NodeId, NodeKind, Owner, Relation, file_term, identity, term};
use super::store::Graph;
use crate::commands;

impl Graph {
    /// Files whose last part starts like that of `path`.
    pub fn files_named(&self, path: &str) -> Result<Vec<Node>> {
        self.nodes_where("term = ? AND +kind = ?", (file_term(path), NodeKind::File as u8))
    }

    /// The edges that reach a node, relation by relation.
    pub fn edges_into(&self, node: NodeId, relations: &[Relation]) -> Result<Vec<Edge>> {
        let sql = format!("SELECT {EDGE} FROM edges e WHERE dst = ? AND relation = ? ORDER BY src DESC");
        let mut edges = Vec::new();
        for relation in relations {
            edges.extend(self.all(&sql, (node, *relation as u8), Edge::read)?);
        }
        Ok(edges)
    }

    /// How a command went in each session that ran it.
    pub fn runs(&self, project: ProjectId, command: &str) -> Result<Vec<Edge>> {
        let term = term(&commands::command_name(command));
        match self.node_id(&term, identity(NodeKind::Command, Some(project), command))? {
            Some(node) => self.edges_into(node, &[Relation::Ran]),
            None => Ok(Vec::new()),
        }
    }

    /// A session's edges of one kind with the nodes they lead to, latest first.
    pub fn latest_of_session(&self, session: SessionId, relation: Relation, limit: usize) -> Result<Vec<(Edge, Node)>> {
        let sql = format!(
            "SELECT {EDGE}, {NODE} FROM (
               SELECT * FROM edges WHERE src = (SELECT node FROM owners WHERE id = ?) AND relation = ?
               ORDER BY last DESC, dst LIMIT ?
             ) e CROSS JOIN nodes n ON n.id = e.dst"
        );
        self.all(&sql, (Owner::Session(session).stored_id(), relation as u8, limit), Edge::read_with_node)
    }

    /// The names of those nodes, except where every call failed.
    pub fn latest_successes(&self, session: SessionId, relation: Relation, limit: usize) -> Result<Vec<String>> {
        let latest = self.latest_of_session(session, relation, limit)?;
        Ok(latest.into_iter().filter(|(edge, _)| edge.has_succeeded()).map(|(_, node)| node.name).collect())
    }

    /// The last call in a session that set a plan.
    pub fn latest_plan(&self, session: SessionId) -> Result<Option<Seq>> {
        self.number("SELECT plan FROM owners WHERE id = ?", [Owner::Session(session).stored_id()])
    }

    /// The builds and tests whose last run in a session failed, latest first.
    pub fn still_failing(&self, session: SessionId) -> Result<Vec<String>> {
        let sql = "SELECT name, max(seq) FROM failures JOIN nodes ON id = command
                   WHERE owner = (SELECT node FROM owners WHERE id = ?) AND fixed IS NULL
                   GROUP BY task ORDER BY 2 DESC";
        let mut failing: Vec<String> = self.all(sql, [Owner::Session(session).stored_id()], |row| Ok(row.get(0)?))?;
        failing.retain(|command| commands::is_check(command));
        Ok(failing)
    }

    /// What the failure in this result was fixed by. Each edge's `last` is the result that passed.
    pub fn remedies(&self, session: SessionId, failure: Seq) -> Result<Vec<(Edge, Node)>> {
        let sql = format!(
            "SELECT {EDGE}, {NODE} FROM failures f
             CROSS JOIN edges e ON e.src = f.error AND e.relation = ? AND e.owner = f.owner
             CROSS JOIN nodes n ON n.id = e.dst
             WHERE f.owner = (SELECT node FROM owners WHERE id = ?) AND f.seq = ? AND f.fixed IS NOT NULL
             ORDER BY n.kind, n.name"
        );
        self.all(&sql, (Relation::FixedBy as u8, Owner::Session(session).stored_id(), failure), Edge::read_with_node)
    }

    /// The commands of a project that the most sessions ran, with those sessions' latest passing results.
    pub fn recurring_commands(&self, project: ProjectId, limit: usize) -> Result<Vec<(Node, Vec<Seq>)>> {
        let condition = "degree > 2 AND +kind = ? AND +project = ? ORDER BY degree DESC LIMIT ?";
        let mut recurring = Vec::new();
        for command in self.nodes_where(condition, (NodeKind::Command as u8, project, limit))? {
            let runs = self.edges_into(command.id, &[Relation::Ran])?;
            let passes = runs.iter().filter(|edge| edge.has_passed()).map(|edge| edge.passed).collect();
            recurring.push((command, passes));
        }
        Ok(recurring)
    }
}
