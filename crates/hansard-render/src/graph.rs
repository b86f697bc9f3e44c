//! Nodes, edges and facts.

use hansard_core::derive::graph::{EdgeView, GraphStats, NodeView, Subgraph};
use hansard_core::notes::FactView;
use hansard_model::text::{count, one_line};

use super::{BOLD, DIM, PLAIN, REF, Render, Text, by};

fn name(node: &NodeView, text: &mut Text) {
    text.put(REF, format_args!("#{}", node.id))
        .put(DIM, format_args!(" {} ", node.kind))
        .put(PLAIN, one_line(&node.name, 100));
}

impl Render for NodeView {
    fn render(&self, text: &mut Text) {
        name(self, text);
        text.put(DIM, format_args!("  {} ({})", self.project.as_deref().unwrap_or_default(), self.weight)).line("");
    }
}

impl Render for EdgeView {
    fn render(&self, text: &mut Text) {
        name(&self.from, text);
        name(&self.to, text.put(BOLD, format_args!(" —{}→ ", self.relation)));
        text.put(DIM, self.evidence.map(|evidence| format!("  {evidence}")).unwrap_or_default()).line("");
    }
}

impl Render for Subgraph {
    fn render(&self, text: &mut Text) {
        if self.edges.is_empty() {
            text.line("No connection found.");
        }
        self.edges.iter().for_each(|edge| edge.render(text));
        text.put(DIM, self.cut.map(|limit| format!("Cut short by the limit on {limit}.\n")).unwrap_or_default());
    }
}

impl Render for GraphStats {
    fn render(&self, text: &mut Text) {
        text.line(format_args!(
            "{}, {}, {}",
            count(self.nodes, "node"),
            count(self.edges, "edge"),
            count(self.facts, "fact")
        ))
        .field("note", self.notice.as_ref());
    }
}

impl Render for FactView {
    const NONE: &str = "No facts.";

    fn render(&self, text: &mut Text) {
        let fact = &self.fact;
        let window = fact.valid_until.map_or_else(
            || format!("since {}", fact.valid_from.day()),
            |end| format!("{} to {}", fact.valid_from.day(), end.day()),
        );
        let source = fact
            .source
            .map(|event| hansard_model::Ref::new(hansard_model::RefKind::Event, event).to_string())
            .unwrap_or_default();
        text.heading(self.reference, &[&window, &fact.origin.to_string(), &by(fact.author.as_deref()), &source]);
        text.put(PLAIN, format_args!("  {} ", fact.subject))
            .put(BOLD, &fact.predicate)
            .line(format_args!(" {}", fact.object));
    }
}
