//! Lists over the graph. Each has a cursor and reads through an index.

use anyhow::Result;
use hansard_model::{Ref, Time};
use hansard_projects::Projects;
use hansard_request::{Page, Paging, Refusal};
use schemars::JsonSchema;
use serde::Serialize;

use super::live::LiveGraph;
use super::rows::{EDGE, Edge, NO_PROJECT, NODE, Node, NodeId, NodeKind, Relation, file_term, term};
use super::store::Graph;

const DEFAULT_NODES: usize = 20;
const DEFAULT_EDGES: usize = 30;
const NO_LIMIT: usize = u32::MAX as usize;
/// The SQL condition that every node meets.
const IN_ANY_PROJECT: &str = "1";

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NodeView {
    /// Written `#id`, it names the node until the next rebuild.
    pub id: i64,
    pub kind: NodeKind,
    pub name: String,
    pub project: Option<String>,
    /// Its number of edges. Among files that change together, the number of sessions that changed both.
    pub weight: i64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct EdgeView {
    pub from: NodeView,
    pub relation: Relation,
    pub to: NodeView,
    pub count: u32,
    pub time: Time,
    /// The latest event or note that shows it.
    pub evidence: Option<Ref>,
}

/// Where a list of a node's edges stands. The fields are in the order by which the list is sorted.
#[derive(Clone, Copy)]
pub struct EdgeCursor {
    direction: i64,
    pub relation: i64,
    pub other_end: NodeId,
    pub owner: NodeId,
}

impl EdgeCursor {
    const OUTGOING: i64 = 0;
    const INCOMING: i64 = 1;
    /// Before every edge, since relations are numbered from zero.
    pub const START: Self = Self { direction: Self::OUTGOING, relation: -1, other_end: 0, owner: 0 };

    /// Just after an edge of a node.
    pub fn after(node: NodeId, edge: &Edge) -> Self {
        let is_outgoing = edge.src == node;
        Self {
            direction: if is_outgoing { Self::OUTGOING } else { Self::INCOMING },
            relation: edge.relation as i64,
            other_end: if is_outgoing { edge.dst } else { edge.src },
            owner: edge.owner,
        }
    }

    fn from_key([direction, relation, other_end, owner]: [i64; 4]) -> Self {
        Self { direction, relation, other_end, owner }
    }

    fn key(self) -> [i64; 4] {
        [self.direction, self.relation, self.other_end, self.owner]
    }
}

impl Graph {
    /// A node's edges with their other ends: those that leave it, then those that reach it.
    pub(super) fn edges_around(&self, node: NodeId, after: EdgeCursor, limit: usize) -> Result<Vec<(Edge, Node)>> {
        let mut found = Vec::new();
        for (direction, near, far) in [(EdgeCursor::OUTGOING, "src", "dst"), (EdgeCursor::INCOMING, "dst", "src")] {
            if direction < after.direction {
                continue;
            }
            let from = if direction == after.direction { after } else { EdgeCursor::START };
            let sql = format!(
                "SELECT {EDGE}, {NODE} FROM edges e CROSS JOIN nodes n ON n.id = e.{far}
                 WHERE e.{near} = ? AND (e.relation, e.{far}, e.owner) > (?, ?, ?)
                 ORDER BY e.relation, e.{far}, e.owner LIMIT ?"
            );
            let values = (node, from.relation, from.other_end, from.owner, limit - found.len());
            found.extend(self.all(&sql, values, Edge::read_with_node)?);
        }
        Ok(found)
    }

    /// Nodes whose name starts with `name`, or files whose last part does, that meet the SQL condition `within`.
    fn find(
        &self,
        name: &str,
        kind: Option<NodeKind>,
        within: &str,
        after: Option<NodeId>,
        limit: usize,
    ) -> Result<Vec<Node>> {
        let condition = format!(
            "{within} AND (term, hash) > (
               coalesce((SELECT term FROM nodes WHERE id = ?1), ?2),
               coalesce((SELECT hash FROM nodes WHERE id = ?1), -1)
             )
             AND term < ?2 || char(0x10ffff) AND (?3 IS NULL OR +kind = ?3) AND instr(lower(name), lower(?4))
             ORDER BY term, hash LIMIT ?5"
        );
        let with_term = |term| self.nodes_where(&condition, (after, term, kind.map(|kind| kind as u8), name, limit));
        let may_be_a_path =
            name.contains('/') && !name.contains([' ', ':']) && kind.is_none_or(|kind| kind == NodeKind::File);
        if may_be_a_path {
            let files = with_term(file_term(name))?;
            if !files.is_empty() {
                return Ok(files);
            }
        }
        with_term(term(name))
    }
}

impl LiveGraph<'_> {
    pub(super) fn node_view(&self, node: Node) -> Result<NodeView> {
        let project = match node.project {
            Some(id) => self.store.record.project(id)?.map(|project| project.name),
            None => None,
        };
        Ok(NodeView { id: node.id, kind: node.kind, name: node.name, project, weight: node.degree })
    }

    /// `one` and `other` are the edge's ends, in either order.
    pub(super) fn edge_view(&self, edge: &Edge, one: Node, other: Node) -> Result<EdgeView> {
        let (from, to) = if one.id == edge.src { (one, other) } else { (other, one) };
        let evidence = match self.store.record.event_row(edge.last)? {
            Some(row) => Some(row.reference()),
            None => self.store.record.note_at(edge.last)?.map(|stored| stored.note.reference()),
        };
        Ok(EdgeView {
            from: self.node_view(from)?,
            relation: edge.relation,
            to: self.node_view(to)?,
            count: edge.count,
            time: edge.time,
            evidence,
        })
    }

    /// The node written `#id`, or the best one with this name. A session can also be named by its ref.
    pub(super) fn node_called(&self, graph: &Graph, name: &str) -> Result<Node> {
        let is_session_ref = name.starts_with("s-") && name.parse::<Ref>().is_ok();
        let name = if is_session_ref { self.store.session_called(name)?.native } else { name.trim().to_owned() };
        let candidates = match name.strip_prefix('#').and_then(|id| id.parse::<NodeId>().ok()) {
            Some(id) => graph.nodes_where("id = ?", [id])?,
            None if name.is_empty() => Vec::new(),
            None => graph.find(&name, None, IN_ANY_PROJECT, None, NO_LIMIT)?,
        };
        self.best_candidate(candidates, &name)?.ok_or_else(|| {
            let advice =
                graph.reset_notice().unwrap_or_else(|| "`hansard graph find` matches the start of a name".to_owned());
            Refusal::not_found(format!("no node is called `{name}`; {advice}"))
        })
    }

    /// An exact name goes before a partial one, then this project's node, and then the most connected.
    fn best_candidate(&self, mut candidates: Vec<Node>, name: &str) -> Result<Option<Node>> {
        if candidates.len() <= 1 {
            return Ok(candidates.pop());
        }
        let current = Projects::of(self.store).current_project()?;
        let is_here = |node: &Node| current.as_ref().is_some_and(|current| node.project == Some(current.id));
        Ok(candidates.into_iter().max_by_key(|node| (node.name.eq_ignore_ascii_case(name), is_here(node), node.degree)))
    }

    /// The SQL condition that a node is in a project, as a session or a note is by an edge. None stands for all.
    fn within(&self, project: Option<&str>) -> Result<String> {
        let Some(name) = project else { return Ok(IN_ANY_PROJECT.to_owned()) };
        let projects = Projects::of(self.store).projects_called(name)?;
        let ids = projects.iter().map(|project| project.id.to_string()).collect::<Vec<_>>().join(",");
        let relation = Relation::In as u8;
        Ok(format!(
            "(+n.project IN ({ids}) OR (+n.project = {NO_PROJECT} AND EXISTS (
               SELECT 1 FROM edges e CROSS JOIN nodes p ON p.id = e.dst
               WHERE e.src = n.id AND e.relation = {relation} AND p.project IN ({ids})
             )))"
        ))
    }

    fn node_page(&self, page: Page<Node>) -> Result<Page<NodeView>> {
        page.with_notice(self.graph_notice()?).try_map(|node| self.node_view(node))
    }

    /// The nodes whose name starts with `name`.
    pub fn find_nodes(
        &self,
        name: &str,
        kind: Option<NodeKind>,
        project: Option<&str>,
        paging: &Paging,
    ) -> Result<Page<NodeView>> {
        let within = self.within(project)?;
        let fetch = |after: Option<[NodeId; 1]>, count| {
            self.graph()?.find(name.trim(), kind, &within, after.map(|[id]| id), count)
        };
        self.node_page(paging.by_key(DEFAULT_NODES, fetch, |last| [last.id])?)
    }

    /// The edges of a node.
    pub fn neighbours(&self, name: &str, paging: &Paging) -> Result<Page<EdgeView>> {
        let graph = self.graph()?;
        let node = self.node_called(&graph, name)?;
        let fetch = |after: Option<[i64; 4]>, count| {
            graph.edges_around(node.id, after.map_or(EdgeCursor::START, EdgeCursor::from_key), count)
        };
        let page = paging.by_key(DEFAULT_EDGES, fetch, |(edge, _)| EdgeCursor::after(node.id, edge).key())?;
        page.with_notice(self.graph_notice()?).try_map(|(edge, other)| self.edge_view(&edge, node.clone(), other))
    }

    /// The most connected nodes, down to those with three edges.
    pub fn top_nodes(&self, kind: Option<NodeKind>, project: Option<&str>, paging: &Paging) -> Result<Page<NodeView>> {
        let within = self.within(project)?;
        let condition = format!(
            "{within} AND degree > 2 AND (degree, id) < (?, ?) AND (?3 IS NULL OR +kind = ?3)
             ORDER BY degree DESC, id DESC LIMIT ?4"
        );
        let fetch = |before: Option<[i64; 2]>, count| {
            let [degree, id] = before.unwrap_or([i64::MAX, 0]);
            self.graph()?.nodes_where(&condition, (degree, id, kind.map(|kind| kind as u8), count))
        };
        self.node_page(paging.by_key(DEFAULT_NODES, fetch, |last| [last.degree, last.id])?)
    }

    /// The files that were changed in the same sessions as this one, most often first.
    pub fn changed_together(&self, file: &str, paging: &Paging) -> Result<Page<NodeView>> {
        let graph = self.graph()?;
        let file = self.node_called(&graph, file)?;
        // The number of sessions takes the place of each node's degree.
        let sql = format!(
            "SELECT n.id, n.kind, n.project, n.name, count(*) FROM edges own
             CROSS JOIN edges e ON e.src = own.src AND e.relation = own.relation CROSS JOIN nodes n ON n.id = e.dst
             WHERE own.dst = ?1 AND own.relation = {} AND e.dst != ?1 AND e.count > e.failures
             GROUP BY n.id HAVING (-count(*), n.id) > (?2, ?3) ORDER BY 5 DESC, 1 LIMIT ?4",
            Relation::Edited as u8
        );
        let fetch = |after: Option<[i64; 2]>, count| {
            let [negated_sessions, id] = after.unwrap_or([i64::MIN, 0]);
            graph.all(&sql, (file.id, negated_sessions, id, count), Node::read)
        };
        self.node_page(paging.by_key(DEFAULT_NODES, fetch, |last| [-last.degree, last.id])?)
    }
}
