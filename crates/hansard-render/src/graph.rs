//! Nodes, edges and facts.

use hansard_core::derive::graph::{EdgeView, GraphStats, NodeView, Subgraph};
use hansard_core::notes::FactView;
use hansard_model::text::{count, one_line};
use hansard_model::{Ref, RefKind};

use crate::style::{BOLD, DIM, PLAIN, REF};
use crate::text::{Render, Text};
use crate::words::by;

const NAME_BYTES: usize = 100;

fn put_node(node: &NodeView, text: &mut Text) {
    text.put(REF, format_args!("#{}", node.id))
        .put(DIM, format_args!(" {} ", node.kind))
        .put(PLAIN, one_line(&node.name, NAME_BYTES));
}

impl Render for NodeView {
    fn render(&self, text: &mut Text) {
        put_node(self, text);
        let project = self.project.as_deref().unwrap_or_default();
        text.styled_line(DIM, format_args!("  {project} ({})", self.weight));
    }
}

impl Render for EdgeView {
    fn render(&self, text: &mut Text) {
        put_node(&self.from, text);
        text.put(BOLD, format_args!(" —{}→ ", self.relation));
        put_node(&self.to, text);
        if let Some(evidence) = self.evidence {
            text.put(DIM, format_args!("  {evidence}"));
        }
        text.line("");
    }
}

impl Render for Subgraph {
    fn render(&self, text: &mut Text) {
        if self.edges.is_empty() {
            text.line("No connection found.");
        }
        text.items(&self.edges);
        if let Some(limit) = self.cut {
            text.styled_line(DIM, format_args!("Cut short by the limit on {limit}."));
        }
    }
}

impl Render for GraphStats {
    fn render(&self, text: &mut Text) {
        let sizes = [count(self.nodes, "node"), count(self.edges, "edge"), count(self.facts, "fact")];
        text.line(sizes.join(", "));
        text.optional_field("note", self.notice.as_ref());
    }
}

impl Render for FactView {
    const NONE: &str = "No facts.";

    fn render(&self, text: &mut Text) {
        let fact = &self.fact;
        let start = fact.valid_from.day();
        let window = match fact.valid_until {
            Some(end) => format!("{start} to {}", end.day()),
            None => format!("since {start}"),
        };
        let source = fact.source.map(|event| Ref::new(RefKind::Event, event).to_string()).unwrap_or_default();
        text.heading(self.reference, &[&window, &fact.origin.to_string(), &by(fact.author.as_deref()), &source]);
        text.put(PLAIN, format_args!("  {} ", fact.subject))
            .put(BOLD, &fact.predicate)
            .line(format_args!(" {}", fact.object));
    }
}
