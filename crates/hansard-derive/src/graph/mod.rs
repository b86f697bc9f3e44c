//! The knowledge graph, derived from the record with no model, in a SQLite file of its own.
//!
//! Each edge has an owner, the session or note that it came from, so when events change, that owner's edges are dropped
//! and derived again. A rebuild fills a new file beside the live one; a reset swaps in an empty one.

mod build;
mod query;
mod store;
mod walk;

use std::time::Duration;

use anyhow::Result;
use hansard_home::{Flag, Home, Lock, Store, Writer, new_generation};
use hansard_model::{Kind, Seq};
use hansard_request::{Progress, Refusal};
use hansard_store::{Direction, Record};
use schemars::JsonSchema;
use serde::Serialize;

use self::build::{FEW_PAGES, MANY_PAGES};

pub use self::query::EdgeView;
pub use self::query::Format;
pub use self::query::NodeView;
pub use self::store::Edge;
pub use self::store::Graph;
pub use self::store::Node;
pub use self::store::NodeKind;
pub use self::store::Relation;
pub use self::walk::Limits;
pub use self::walk::Subgraph;

/// The setting that names the live generation's folder, and the start of that name.
const LIVE: &str = "graph";
/// The setting that names the generation that a rebuild is filling.
const NEXT: &str = "graph.next";
/// How often the graph catches up while the record is being written.
const FOLLOW_EVERY: Duration = Duration::from_millis(500);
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

/// The generation that a setting names, if it opens and follows this record.
fn open(home: &Home, record: &Record, setting: &str, writable: bool) -> Result<Option<Graph>> {
    let Some(name) = record.setting(setting)?.filter(|name| !name.is_empty()) else { return Ok(None) };
    let graph = Graph::open(&home.folder.join(name), writable)?;
    anyhow::ensure!(record.follows(graph.state.mark)?, "it was made from another state of the record");
    Ok(Some(graph))
}

/// Makes an empty graph that starts after `since`, and has the setting name it.
fn start(home: &Home, record: &Record, setting: &str, since: i64) -> Result<Graph> {
    let name = new_generation(LIVE);
    let graph = Graph::create(&home.folder.join(&name), record.watermark(since)?)?;
    record.write(|tx| tx.set(setting, &name))?;
    Ok(graph)
}

/// Deletes the generations that no setting names. Call it with the capture lock.
pub fn sweep(home: &Home, record: &Record) -> Result<()> {
    let [live, next] = [record.setting(LIVE)?, record.setting(NEXT)?].map(Option::unwrap_or_default);
    Ok(home.sweep(LIVE, &[&live, &next])?)
}

pub fn start_again(writer: &Writer, since: i64) -> Result<Graph> {
    let graph = start(writer.home, &writer.record, LIVE, since)?;
    sweep(writer.home, &writer.record)?;
    Ok(graph)
}

/// Runs `write` while a thread follows it, and returns with the graph up to date.
pub fn keep_up_during<T>(writer: &Writer, write: impl FnOnce() -> Result<T>) -> Result<T> {
    let Writer { home, record, progress, .. } = writer;
    let start_over = |error: anyhow::Error| {
        if error.is::<hansard_store::Error>() || error.is::<std::io::Error>() {
            return Err(error);
        }
        home.log(&format!("rebuilding the graph: {error:#}"));
        start_again(writer, 0)
    };
    let mut graph =
        open(home, record, LIVE, true).transpose().unwrap_or_else(|| start_again(writer, 0)).or_else(start_over)?;
    let written = std::thread::scope(|scope| {
        let ((_writing, written), graph) = (crossbeam_channel::bounded::<()>(0), &mut graph);
        // Whatever stops this thread is met again below.
        scope.spawn(move || {
            while written.recv_timeout(FOLLOW_EVERY).is_err_and(|error| error.is_timeout()) {
                build::follow(graph, &Record::open_to_read(&home.record())?, FEW_PAGES, &|_| {})?;
            }
            anyhow::Ok(())
        });
        write()
    })?;
    let follow = |mut graph: Graph| build::follow(&mut graph, record, FEW_PAGES, *progress);
    follow(graph).or_else(|error| follow(start_over(error)?)).map(|()| written)
}

/// Leaves no trace of what was just forgotten. Call it with the rebuild lock, after catching up.
pub fn purge(writer: &Writer) -> Result<bool> {
    writer.record.write(|tx| tx.set(NEXT, ""))?;
    sweep(writer.home, &writer.record)?;
    open(writer.home, &writer.record, LIVE, true)?.map_or(Ok(true), |graph| graph.shrink(Duration::from_secs(5)))
}

pub fn verify(home: &Home, record: &Record) -> Result<()> {
    open(home, record, LIVE, false)?.map_or(Ok(()), |graph| graph.verify())
}

/// Queries a store's graph, and replaces it with another generation.
#[derive(Clone, Copy)]
pub struct LiveGraph<'a> {
    pub(crate) store: &'a Store,
}

impl<'a> LiveGraph<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }
}

impl LiveGraph<'_> {
    pub fn graph(&self) -> Result<Graph> {
        // A rebuild can swap generations between reading the name and opening the file.
        let open = || open(&self.store.home, &self.store.record, LIVE, false);
        let graph = open().or_else(|_| open()).map_err(|error| {
            self.store.home.lower(Flag::Verified);
            self.store.home.nudge();
            Refusal::NotYet(format!("the graph is catching up: it is being rebuilt ({error}). Try again shortly, or run `hansard graph rebuild`"))
        })?;
        graph.map_or_else(Graph::empty, Ok)
    }

    /// Why an answer from the graph may lack something, if it may.
    pub fn graph_notice(&self) -> Result<Option<String>> {
        let graph = self.graph()?;
        let head = self.store.record.totals()?.seq;
        let is_behind = head - graph.state.mark.seq > BEHIND
            && !self
                .store
                .record
                .events_between(graph.state.mark.seq, head, Direction::Backward, &[Kind::ToolCall])?
                .is_empty();
        Ok(graph.notice().or_else(|| is_behind.then(|| "the graph is catching up with the record".to_owned())))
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
        let _lock = self.store.home.lock(Lock::Rebuild)?;
        let writer = || Writer::acquire(&self.store.home, &self.store.config, progress);
        let record = self.store.writable()?;
        let mut next = match open(&self.store.home, &record, NEXT, true) {
            Ok(Some(unfinished)) if unfinished.verify().is_ok() => unfinished,
            _ => start(&self.store.home, &writer()?.record, NEXT, 0)?,
        };
        build::follow(&mut next, &record, MANY_PAGES, progress)?;
        let _writer = writer()?;
        build::follow(&mut next, &record, MANY_PAGES, progress)?;
        record.write(|tx| tx.set(LIVE, &tx.setting(NEXT)?.unwrap_or_default()).and_then(|()| tx.set(NEXT, "")))?;
        sweep(&self.store.home, &record)?;
        LiveGraph::of(&Store::open(self.store.home.clone())?).graph_stats()
    }

    /// Drops all that was derived and returns its disk. The graph then grows from new events only. Facts stay.
    pub fn reset_graph(&self, progress: Progress) -> Result<GraphStats> {
        let (_lock, writer) =
            (self.store.home.lock(Lock::Rebuild)?, Writer::acquire(&self.store.home, &self.store.config, progress)?);
        writer.record.write(|tx| tx.set(NEXT, ""))?;
        start_again(&writer, writer.record.totals()?.seq)?;
        LiveGraph::of(&Store::open(self.store.home.clone())?).graph_stats()
    }
}
