//! Brings the graph up to the record, some pages at a time.
//!
//! A `batch` holds the writes of one transaction. The `builder` says which nodes and edges an event or a note makes,
//! and `redo` derives an owner's edges again after the record has changed under them.

mod batch;
mod builder;
mod redo;

use std::time::Duration;

use anyhow::Result;
use hansard_model::fault;
use hansard_request::{Progress, Step};
use hansard_store::Record;
use rusqlite::{Transaction, TransactionBehavior};

use self::builder::Builder;
use super::store::{Graph, State};

/// Pages of the record per transaction, beside a capture.
pub const FEW_PAGES: usize = 24;
/// The same for a rebuild, which has the memory to itself. Each transaction rewrites much of the index of edges.
pub const MANY_PAGES: usize = 200;
/// How long to wait for readers before leaving the log as it is.
const LOG_PATIENCE: Duration = Duration::from_millis(20);

/// Brings the graph up to the record's end. Each transaction holds its own watermark, so a kill loses only that one.
pub fn follow(graph: &mut Graph, record: &Record, pages: usize, progress: Progress) -> Result<()> {
    let before = graph.state.mark;
    while graph.state.mark.seq < record.totals()?.seq {
        graph.state = commit_pages(graph, record, pages)?;
        progress(Step::Linking { done: graph.state.mark.seq as u64, total: record.totals()?.seq as u64 });
    }
    if graph.state.mark != before {
        graph.empty_log(LOG_PATIENCE)?;
    }
    Ok(())
}

/// Derives the next pages in one transaction, and returns the state that it committed.
fn commit_pages(graph: &Graph, record: &Record, pages: usize) -> Result<State> {
    let transaction = Transaction::new_unchecked(&graph.connection, TransactionBehavior::Immediate)?;
    let mut builder = Builder::new(graph, record);
    for _ in 0..pages {
        let Some(delta) = record.delta(builder.batch.state.mark.seq)? else { break };
        record.snapshot(|| builder.redo(&delta.changes))?;
        for event in delta.events {
            builder.add_event(event)?;
        }
        for note in &delta.notes {
            builder.add_note(note)?;
        }
        builder.batch.state.mark = delta.reached;
    }
    builder.flush()?;
    let state = builder.batch.state;
    let values = (state.mark.seq, state.mark.commit, state.nodes, state.edges);
    graph.run("UPDATE state SET seq = ?, token = ?, nodes = ?, edges = ?", values)?;
    fault::point()?;
    transaction.commit()?;
    Ok(state)
}
