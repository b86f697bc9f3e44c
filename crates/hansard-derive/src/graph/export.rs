//! Writes the whole graph out, a few rows at a time, for Graphviz or as JSON Lines.

use std::io::Write;

use anyhow::Result;
use hansard_model::text::one_line;
use serde_json::json;

use super::live::LiveGraph;
use super::query::EdgeCursor;
use super::rows::{EDGE, Edge, Node, NodeId};
use super::store::Graph;

const ROWS_PER_READ: usize = 1000;
const LABEL_BYTES: usize = 200;

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Format {
    Dot,
    Jsonl,
}

impl LiveGraph<'_> {
    /// Writes every node, each followed by the edges that leave it.
    pub fn export_graph(&self, format: Format, out: &mut dyn Write) -> Result<()> {
        let graph = self.graph()?;
        match format {
            Format::Dot => {
                out.write_all(b"digraph hansard {\n")?;
                self.write_nodes(&graph, format, out)?;
                Ok(out.write_all(b"}\n")?)
            }
            Format::Jsonl => self.write_nodes(&graph, format, out),
        }
    }

    fn write_nodes(&self, graph: &Graph, format: Format, out: &mut dyn Write) -> Result<()> {
        let condition = format!("id > ? ORDER BY id LIMIT {ROWS_PER_READ}");
        let mut after: NodeId = 0;
        loop {
            let nodes = graph.nodes_where(&condition, [after])?;
            let Some(last) = nodes.last() else { return Ok(()) };
            after = last.id;
            for node in &nodes {
                self.write_node(node, format, out)?;
                self.write_edges_from(graph, node.id, format, out)?;
            }
        }
    }

    fn write_edges_from(&self, graph: &Graph, node: NodeId, format: Format, out: &mut dyn Write) -> Result<()> {
        let sql = format!(
            "SELECT {EDGE} FROM edges e WHERE src = ? AND (relation, dst, owner) > (?, ?, ?) LIMIT {ROWS_PER_READ}"
        );
        let mut after = EdgeCursor::START;
        loop {
            let edges = graph.all(&sql, (node, after.relation, after.other_end, after.owner), Edge::read)?;
            let Some(last) = edges.last() else { return Ok(()) };
            after = EdgeCursor::after(node, last);
            for edge in &edges {
                self.write_edge(edge, format, out)?;
            }
        }
    }

    fn write_node(&self, node: &Node, format: Format, out: &mut dyn Write) -> Result<()> {
        match format {
            Format::Dot => {
                let name = one_line(&node.name, LABEL_BYTES).replace('\\', "\\\\").replace('"', "\\\"");
                writeln!(out, "  {} [label=\"{}: {name}\"];", node.id, node.kind)?;
            }
            Format::Jsonl => writeln!(out, "{}", json!({ "node": self.node_view(node.clone())? }))?,
        }
        Ok(())
    }

    fn write_edge(&self, edge: &Edge, format: Format, out: &mut dyn Write) -> Result<()> {
        match format {
            Format::Dot => writeln!(out, "  {} -> {} [label=\"{}\"];", edge.src, edge.dst, edge.relation)?,
            Format::Jsonl => {
                let evidence = self.store.record.event_row(edge.last)?.map(|row| row.reference());
                let fields = json!({
                    "from": edge.src,
                    "relation": edge.relation,
                    "to": edge.dst,
                    "count": edge.count,
                    "failures": edge.failures,
                    "time": edge.time,
                    "evidence": evidence,
                });
                writeln!(out, "{}", json!({ "edge": fields }))?;
            }
        }
        Ok(())
    }
}
