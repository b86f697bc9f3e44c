//! `hansard graph`, which explores what is derived from events, and `hansard facts`, which keeps what is asserted.

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::derive::graph::{Format, Limits, NodeKind};
use hansard_core::notes::FactRequest;
use hansard_core::request::Paging;

use super::actor::actor;
use crate::progress::Bar;
use crate::terminal::{Terminal, stream};

#[derive(clap::Subcommand)]
pub enum Graph {
    /// Count nodes, edges and facts
    Stats,
    /// Find nodes by the start of their name
    Find {
        /// For a file, the start of its last part
        name: String,
        /// project, session, file, command, error, commit, branch, pull_request or note
        #[arg(long)]
        kind: Option<NodeKind>,
        #[command(flatten)]
        paging: Paging,
    },
    /// List a node's edges, each with its evidence
    #[command(alias = "neighbors")]
    Neighbours {
        /// A name, or #id
        node: String,
        #[command(flatten)]
        paging: Paging,
    },
    /// List what is within a few steps of a node
    Walk {
        /// A name, or #id
        node: String,
        #[command(flatten)]
        limits: Limits,
    },
    /// Find a shortest path between two nodes
    Path {
        /// A name, or #id
        from: String,
        /// A name, or #id
        to: String,
        #[command(flatten)]
        limits: Limits,
    },
    /// List the files that change together with one
    Together {
        /// A path, or #id
        file: String,
        #[command(flatten)]
        paging: Paging,
    },
    /// List the most connected nodes
    Top {
        /// Only nodes of this kind
        #[arg(long)]
        kind: Option<NodeKind>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Write the whole graph to stdout
    Export {
        /// DOT for Graphviz, or JSON Lines
        #[arg(long, default_value = "jsonl")]
        format: Format,
    },
    /// Derive the graph again, while the old one still answers
    Rebuild,
    /// Empty the graph, which then grows from new events only; facts stay
    Reset {
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
}

impl Graph {
    pub fn run(self, store: &Hansard, terminal: Terminal) -> Result<()> {
        match self {
            Self::Stats => terminal.print(&store.graph().graph_stats()?),
            Self::Find { name, kind, paging } => terminal.print(&store.graph().find_nodes(&name, kind, None, &paging)?),
            Self::Neighbours { node, paging } => terminal.print(&store.graph().neighbours(&node, &paging)?),
            Self::Walk { node, limits } => terminal.print(&store.graph().walk(&node, limits)?),
            Self::Path { from, to, limits } => terminal.print(&store.graph().path(&from, &to, limits)?),
            Self::Together { file, paging } => terminal.print(&store.graph().changed_together(&file, &paging)?),
            Self::Top { kind, paging } => terminal.print(&store.graph().top_nodes(kind, None, &paging)?),
            Self::Export { format } => stream(|out| store.graph().export_graph(format, out)),
            Self::Rebuild => {
                let stats = store.graph().rebuild_graph(&Bar::new().reporter())?;
                terminal.print(&stats)
            }
            Self::Reset { yes } => {
                let question =
                    "Empty the graph? Until a rebuild, blame, fix, how and digests will know only new events.";
                terminal.confirm(question, yes)?;
                let stats = store.graph().reset_graph(&Bar::new().reporter())?;
                terminal.print(&stats)
            }
        }
    }
}

#[derive(clap::Subcommand)]
pub enum Facts {
    /// Assert a fact
    Add(FactRequest),
    /// End a fact; it stays in the timeline
    Invalidate {
        /// The fact's ref
        #[arg(value_name = "REF")]
        fact: String,
        /// When it stopped holding [default: now]
        #[arg(long, value_name = "TIME")]
        at: Option<String>,
    },
    /// List what holds of an entity
    About {
        /// Any of its names, in any letter case
        entity: String,
        /// What held at this time instead
        #[arg(long, value_name = "TIME", default_value = "now")]
        as_of: String,
        #[command(flatten)]
        paging: Paging,
    },
    /// List everything that ever held of an entity, oldest first
    Timeline {
        /// Any of its names, in any letter case
        entity: String,
        #[command(flatten)]
        paging: Paging,
    },
}

impl Facts {
    pub fn run(self, store: &Hansard, terminal: Terminal) -> Result<()> {
        match self {
            Self::Add(request) => terminal.print(&store.facts().add_fact(&request, actor(store.home()))?),
            Self::Invalidate { fact, at } => terminal.print(&store.facts().invalidate_fact(&fact, at.as_deref())?),
            Self::About { entity, as_of, paging } => {
                terminal.print(&store.facts().facts(&entity, Some(&as_of), None, &paging)?)
            }
            Self::Timeline { entity, paging } => terminal.print(&store.facts().facts(&entity, None, None, &paging)?),
        }
    }
}
