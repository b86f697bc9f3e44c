//! The handle through which a store's graph is opened, rebuilt and reset.

use anyhow::Result;
use hansard_home::{Flag, Lock, Store, Writer};
use hansard_model::{Kind, Seq};
use hansard_request::{Progress, Refusal};
use hansard_store::Direction;
use schemars::JsonSchema;
use serde::Serialize;

use super::build::{self, MANY_PAGES};
use super::generations::{self, LIVE, NEXT};
use super::store::{Access, Graph};

/// Fewer events than this beyond the graph's watermark are the turn in progress.
const BEHIND: Seq = 200;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct GraphStats {
    pub nodes: i64,
    pub edges: i64,
    pub facts: u64,
    /// Why it does not cover the whole record.
    pub notice: Option<String>,
}

/// Queries a store's graph, and replaces it with another generation.
#[derive(Clone, Copy)]
pub struct LiveGraph<'a> {
    pub(super) store: &'a Store,
}

impl<'a> LiveGraph<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }

    /// The live generation, or an empty graph if there is none yet. One that does not open has the worker rebuild it.
    pub fn graph(&self) -> Result<Graph> {
        let open = || generations::open(&self.store.home, &self.store.record, LIVE, Access::Read);
        // A rebuild can swap generations between reading the name and opening the file, so it is tried twice.
        match open().or_else(|_| open()) {
            Ok(Some(graph)) => Ok(graph),
            Ok(None) => Graph::empty(),
            Err(error) => {
                self.store.home.lower(Flag::Verified);
                self.store.home.request_scan();
                let message = format!(
                    "the graph is catching up: it is being rebuilt ({error}). \
                     Try again shortly, or run `hansard graph rebuild`"
                );
                Err(Refusal::NotYet(message).into())
            }
        }
    }

    /// Why an answer from the graph may lack something, if it may.
    pub fn graph_notice(&self) -> Result<Option<String>> {
        let graph = self.graph()?;
        let is_behind = self.is_behind(&graph)?;
        let catching_up = is_behind.then(|| "the graph is catching up with the record".to_owned());
        Ok(graph.reset_notice().or(catching_up))
    }

    /// Whether the graph lacks tool calls from before the turn in progress.
    fn is_behind(&self, graph: &Graph) -> Result<bool> {
        let reached = graph.state.mark.seq;
        let head = self.store.record.totals()?.seq;
        if head - reached <= BEHIND {
            return Ok(false);
        }
        let calls = self.store.record.events_between(reached, head, Direction::Backward, &[Kind::ToolCall])?;
        Ok(!calls.is_empty())
    }

    pub fn graph_stats(&self) -> Result<GraphStats> {
        let graph = self.graph()?;
        Ok(GraphStats {
            nodes: graph.state.nodes,
            edges: graph.state.edges,
            facts: self.store.record.fact_count()?,
            notice: self.graph_notice()?,
        })
    }

    /// Fills a new generation while the old one answers and capture goes on, then swaps. A killed rebuild resumes.
    pub fn rebuild_graph(&self, progress: Progress) -> Result<GraphStats> {
        let home = &self.store.home;
        let _lock = home.lock(Lock::Rebuild)?;
        let record = self.store.writable()?;
        let mut next = match generations::open(home, &record, NEXT, Access::Write) {
            Ok(Some(unfinished)) if unfinished.verify().is_ok() => unfinished,
            _ => {
                let writer = Writer::acquire(home, &self.store.config, progress)?;
                generations::start(home, &writer.record, NEXT, 0)?
            }
        };
        build::follow(&mut next, &record, MANY_PAGES, progress)?;
        // Capture waits only for the last stretch and the swap.
        let _writer = Writer::acquire(home, &self.store.config, progress)?;
        build::follow(&mut next, &record, MANY_PAGES, progress)?;
        record.write(|tx| {
            tx.set(LIVE, &tx.setting(NEXT)?.unwrap_or_default())?;
            tx.set(NEXT, "")
        })?;
        generations::sweep(home, &record)?;
        self.stats_after_swap()
    }

    /// Drops all that was derived and returns its disk. The graph then grows from new events only. Facts stay.
    pub fn reset_graph(&self, progress: Progress) -> Result<GraphStats> {
        let _lock = self.store.home.lock(Lock::Rebuild)?;
        let writer = Writer::acquire(&self.store.home, &self.store.config, progress)?;
        writer.record.write(|tx| tx.set(NEXT, ""))?;
        generations::start_again(&writer, writer.record.totals()?.seq)?;
        self.stats_after_swap()
    }

    /// Opens the store again, which may not have had a record when it was first opened.
    fn stats_after_swap(&self) -> Result<GraphStats> {
        let store = Store::open(self.store.home.clone())?;
        LiveGraph::of(&store).graph_stats()
    }
}
