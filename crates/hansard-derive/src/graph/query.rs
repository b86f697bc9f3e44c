//! Lists over the graph. Each has a cursor and reads through an index.

use std::io::Write;

use anyhow::Result;
use hansard_model::text::one_line;
use hansard_model::{Ref, Time};
use hansard_projects::Projects;
use hansard_request::{Page, Paging, Refusal};
use hansard_store::Project;
use schemars::JsonSchema;
use serde::Serialize;

use super::LiveGraph;
use super::store::{EDGE, Edge, Graph, NODE, Node, NodeKind, Relation, term};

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

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Format {
    Dot,
    Jsonl,
}

/// The condition that a node is in one of the projects, as a session or a note is by an edge. None stands for all.
fn within(projects: Option<Vec<Project>>) -> String {
    let Some(projects) = projects else { return "1".to_owned() };
    let (ids, relation) =
        (projects.iter().map(|project| project.id.to_string()).collect::<Vec<_>>().join(","), Relation::In as u8);
    format!(
        "(+n.project IN ({ids}) OR (+n.project = 0 AND EXISTS (SELECT 1 FROM edges e CROSS JOIN nodes p ON p.id = e.dst
          WHERE e.src = n.id AND e.relation = {relation} AND p.project IN ({ids}))))"
    )
}

/// Where a list of a node's edges stands: direction, relation, other end and owner.
pub(super) type EdgeCursor = [i64; 4];

pub(super) fn cursor_of(node: i64, edge: &Edge) -> EdgeCursor {
    let is_incoming = edge.src != node;
    [is_incoming.into(), edge.relation as i64, if is_incoming { edge.src } else { edge.dst }, edge.owner]
}

impl Graph {
    /// A node's edges with their other ends: those that leave it, then those that reach it.
    pub fn around(&self, node: i64, after: Option<EdgeCursor>, limit: usize) -> Result<Vec<(Edge, Node)>> {
        let ([from_direction, relation, other, owner], mut found) = (after.unwrap_or([0, -1, 0, 0]), Vec::new());
        for (direction, (near, far)) in
            (0..).zip([("src", "dst"), ("dst", "src")]).filter(|(direction, _)| *direction >= from_direction)
        {
            let sql = format!(
                "SELECT {EDGE}, {NODE} FROM edges e CROSS JOIN nodes n ON n.id = e.{far}
                 WHERE e.{near} = ? AND (e.relation, e.{far}, e.owner) > (?, ?, ?) ORDER BY e.relation, e.{far}, e.owner LIMIT ?"
            );
            let relation = if direction == from_direction { relation } else { -1 };
            found.extend(self.all(&sql, (node, relation, other, owner, limit - found.len()), Edge::with_node)?);
        }
        Ok(found)
    }

    /// Nodes whose name starts with `name`, or files whose last part does, from after the node `after`.
    fn find(&self, name: &str, kind: Option<NodeKind>, within: &str, after: i64, limit: usize) -> Result<Vec<Node>> {
        let is_path =
            name.contains('/') && !name.contains([' ', ':']) && kind.is_none_or(|kind| kind == NodeKind::File);
        let condition = format!("{within} AND (term, hash) > (coalesce((SELECT term FROM nodes WHERE id = ?1), ?2), coalesce((SELECT hash FROM nodes WHERE id = ?1), -1))
                         AND term < ?2 || char(0x10ffff) AND (?3 IS NULL OR +kind = ?3) AND instr(lower(name), lower(?4)) ORDER BY term, hash LIMIT ?5");
        let find = |is_file| {
            self.nodes_where(&condition, (after, term(name, is_file), kind.map(|kind| kind as u8), name, limit))
        };
        let found = find(is_path)?;
        if found.is_empty() && is_path { find(false) } else { Ok(found) }
    }
}

impl LiveGraph<'_> {
    pub(super) fn node_view(&self, node: Node) -> Result<NodeView> {
        let project = self.store.record.project(node.project)?.map(|project| project.name);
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

    /// The node written `#id`, or the best one with this name: exact before partial, this project's, the most connected.
    pub(super) fn node_called(&self, graph: &Graph, name: &str) -> Result<Node> {
        let name = if name.starts_with("s-") && name.parse::<Ref>().is_ok() {
            self.store.session_called(name)?.native
        } else {
            name.trim().to_owned()
        };
        let candidates = match name.strip_prefix('#').and_then(|id| id.parse::<i64>().ok()) {
            Some(id) => graph.nodes_where("id = ?", [id])?,
            None if name.is_empty() => Vec::new(),
            None => graph.find(&name, None, &within(None), 0, u32::MAX as usize)?,
        };
        let current = if candidates.len() > 1 {
            Projects::of(self.store).current_project()?.map(|project| project.id)
        } else {
            None
        };
        let best = candidates
            .into_iter()
            .max_by_key(|node| (node.name.eq_ignore_ascii_case(&name), Some(node.project) == current, node.degree));
        best.ok_or_else(|| {
            let advice =
                graph.notice().unwrap_or_else(|| "`hansard graph find` matches the start of a name".to_owned());
            Refusal::not_found(format!("no node is called `{name}`; {advice}"))
        })
    }

    pub fn find_nodes(
        &self,
        name: &str,
        kind: Option<NodeKind>,
        project: Option<&str>,
        paging: &Paging,
    ) -> Result<Page<NodeView>> {
        let within = within(project.map(|name| Projects::of(self.store).projects_called(name)).transpose()?);
        let fetch = |after: Option<[i64; 1]>, count| {
            self.graph()?.find(name.trim(), kind, &within, after.map_or(0, |[id]| id), count)
        };
        self.node_page(paging.by_key(20, fetch, |last| [last.id])?)
    }

    fn node_page(&self, page: Page<Node>) -> Result<Page<NodeView>> {
        page.with_notice(self.graph_notice()?).try_map(|node| self.node_view(node))
    }

    pub fn neighbours(&self, name: &str, paging: &Paging) -> Result<Page<EdgeView>> {
        let graph = self.graph()?;
        let node = self.node_called(&graph, name)?;
        let page = paging.by_key(
            30,
            |after, count| graph.around(node.id, after, count),
            |(edge, _)| cursor_of(node.id, edge),
        )?;
        page.with_notice(self.graph_notice()?).try_map(|(edge, other)| self.edge_view(&edge, node.clone(), other))
    }

    /// The most connected nodes, down to those with three edges.
    pub fn top_nodes(&self, kind: Option<NodeKind>, project: Option<&str>, paging: &Paging) -> Result<Page<NodeView>> {
        let within = within(project.map(|name| Projects::of(self.store).projects_called(name)).transpose()?);
        let condition = format!(
            "{within} AND degree > 2 AND (degree, id) < (?, ?) AND (?3 IS NULL OR +kind = ?3) ORDER BY degree DESC, id DESC LIMIT ?4"
        );
        let fetch = |before: Option<[i64; 2]>, count| {
            let [degree, id] = before.unwrap_or([i64::MAX, 0]);
            self.graph()?.nodes_where(&condition, (degree, id, kind.map(|kind| kind as u8), count))
        };
        self.node_page(paging.by_key(20, fetch, |last| [last.degree, last.id])?)
    }

    /// The files that were changed in the same sessions as this one, most often first.
    pub fn changed_together(&self, file: &str, paging: &Paging) -> Result<Page<NodeView>> {
        let graph = self.graph()?;
        let file = self.node_called(&graph, file)?;
        let sql = format!(
            "SELECT n.id, n.kind, n.project, n.name, count(*) FROM edges own
             CROSS JOIN edges e ON e.src = own.src AND e.relation = own.relation CROSS JOIN nodes n ON n.id = e.dst
             WHERE own.dst = ?1 AND own.relation = {} AND e.dst != ?1 AND e.count > e.failures
             GROUP BY n.id HAVING (-count(*), n.id) > (?2, ?3) ORDER BY 5 DESC, 1 LIMIT ?4",
            Relation::Edited as u8
        );
        let fetch = |after: Option<[i64; 2]>, count| {
            let [sessions, id] = after.unwrap_or([i64::MIN, 0]);
            graph.all(&sql, (file.id, sessions, id, count), |row| Node::read(row, 0))
        };
        self.node_page(paging.by_key(20, fetch, |last| [-last.degree, last.id])?)
    }

    /// Writes every node, each followed by the edges that leave it.
    pub fn export_graph(&self, format: Format, out: &mut dyn Write) -> Result<()> {
        let (graph, mut after) = (self.graph()?, 0);
        let is_dot = matches!(format, Format::Dot);
        out.write_all(if is_dot { b"digraph hansard {\n" } else { b"" })?;
        while let nodes @ [.., last] = &graph.nodes_where("id > ? ORDER BY id LIMIT 1000", [after])?[..] {
            after = last.id;
            for node in nodes {
                match is_dot {
                    true => writeln!(
                        out,
                        "  {} [label=\"{}: {}\"];",
                        node.id,
                        node.kind,
                        one_line(&node.name, 200).replace('\\', "\\\\").replace('"', "\\\"")
                    )?,
                    false => writeln!(out, "{}", serde_json::json!({ "node": self.node_view(node.clone())? }))?,
                }
                let (sql, mut from) = (
                    format!(
                        "SELECT {EDGE} FROM edges e WHERE src = ? AND (relation, dst, owner) > (?, ?, ?) LIMIT 1000"
                    ),
                    [0, -1, 0, 0],
                );
                while let edges @ [.., last] = &graph.all(&sql, (node.id, from[1], from[2], from[3]), Edge::read)?[..] {
                    from = cursor_of(node.id, last);
                    for Edge { src, relation, dst, count, failures, time, last, .. } in edges {
                        if is_dot {
                            writeln!(out, "  {src} -> {dst} [label=\"{relation}\"];")?;
                        } else {
                            let evidence = self.store.record.event_row(*last)?.map(|row| row.reference());
                            let edge = serde_json::json!({ "from": src, "relation": relation, "to": dst, "count": count, "failures": failures, "time": time, "evidence": evidence });
                            writeln!(out, "{}", serde_json::json!({ "edge": edge }))?;
                        }
                    }
                }
            }
        }
        Ok(out.write_all(if is_dot { b"}\n" } else { b"" })?)
    }
}
