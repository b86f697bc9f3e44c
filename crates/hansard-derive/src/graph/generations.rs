//! Opens, starts and deletes the graph's generations, and keeps the live one up with the record.

use std::time::Duration;

use anyhow::{Result, ensure};
use crossbeam_channel::Receiver;
use hansard_home::{Home, Writer, new_generation};
use hansard_model::Seq;
use hansard_store::Record;

use super::build::{self, FEW_PAGES};
use super::store::{Access, Graph};

/// The setting that names the live generation's folder, and the start of that name.
pub(super) const LIVE: &str = "graph";
/// The setting that names the generation that a rebuild is filling. It is empty if there is none.
pub(super) const NEXT: &str = "graph.next";
/// How often the graph catches up while the record is being written.
const FOLLOW_EVERY: Duration = Duration::from_millis(500);
/// How long a purge waits for readers to let go of the graph's log.
const PURGE_PATIENCE: Duration = Duration::from_secs(5);

/// The generation that a setting names, if it opens and follows this record.
pub(super) fn open(home: &Home, record: &Record, setting: &str, access: Access) -> Result<Option<Graph>> {
    let Some(name) = record.setting(setting)?.filter(|name| !name.is_empty()) else { return Ok(None) };
    let graph = Graph::open(&home.folder.join(name), access)?;
    ensure!(record.follows(graph.state.mark)?, "it was made from another state of the record");
    Ok(Some(graph))
}

/// Makes an empty graph that starts after `since`, and has the setting name it.
pub(super) fn start(home: &Home, record: &Record, setting: &str, since: Seq) -> Result<Graph> {
    let name = new_generation(LIVE);
    let graph = Graph::create(&home.folder.join(&name), record.watermark(since)?)?;
    record.write(|tx| tx.set(setting, &name))?;
    Ok(graph)
}

/// Deletes the generations that no setting names. Call it with the capture lock.
pub fn sweep(home: &Home, record: &Record) -> Result<()> {
    let live = record.setting(LIVE)?.unwrap_or_default();
    let next = record.setting(NEXT)?.unwrap_or_default();
    Ok(home.sweep(LIVE, &[&live, &next])?)
}

/// Makes an empty graph that starts after `since` the live one.
pub fn start_again(writer: &Writer, since: Seq) -> Result<Graph> {
    let graph = start(writer.home, &writer.record, LIVE, since)?;
    sweep(writer.home, &writer.record)?;
    Ok(graph)
}

/// Starts the graph again after an error, unless the record or the disk is at fault, which that would not mend.
fn recover(writer: &Writer, error: anyhow::Error) -> Result<Graph> {
    if error.is::<hansard_store::Error>() || error.is::<std::io::Error>() {
        return Err(error);
    }
    writer.home.log(&format!("rebuilding the graph: {error:#}"));
    start_again(writer, 0)
}

fn open_or_start(writer: &Writer) -> Result<Graph> {
    match open(writer.home, &writer.record, LIVE, Access::Write)? {
        Some(graph) => Ok(graph),
        None => start_again(writer, 0),
    }
}

/// Runs `write` while a thread follows it, and returns with the graph up to date.
pub fn keep_up_during<T>(writer: &Writer, write: impl FnOnce() -> Result<T>) -> Result<T> {
    let home = writer.home;
    let mut graph = open_or_start(writer).or_else(|error| recover(writer, error))?;
    let written = std::thread::scope(|scope| {
        // Nothing is sent. The sender is dropped when `write` has returned, and that ends the thread.
        let (_still_writing, writing) = crossbeam_channel::bounded(0);
        let graph = &mut graph;
        // The thread's error is ignored, since the last catch-up below meets it again.
        scope.spawn(move || follow_until_closed(graph, home, &writing));
        write()
    })?;
    if let Err(error) = catch_up_and_close(graph, writer) {
        catch_up_and_close(recover(writer, error)?, writer)?;
    }
    Ok(written)
}

fn follow_until_closed(graph: &mut Graph, home: &Home, writing: &Receiver<()>) -> Result<()> {
    while writing.recv_timeout(FOLLOW_EVERY).is_err_and(|error| error.is_timeout()) {
        build::follow(graph, &Record::open_to_read(&home.record_path())?, FEW_PAGES, &|_| {})?;
    }
    Ok(())
}

fn catch_up_and_close(mut graph: Graph, writer: &Writer) -> Result<()> {
    build::follow(&mut graph, &writer.record, FEW_PAGES, writer.progress)
}

/// Leaves no trace of what was just forgotten. Call it with the rebuild lock, after catching up. False if a reader kept
/// the log from being emptied.
pub fn purge(writer: &Writer) -> Result<bool> {
    writer.record.write(|tx| tx.set(NEXT, ""))?;
    sweep(writer.home, &writer.record)?;
    match open(writer.home, &writer.record, LIVE, Access::Write)? {
        Some(graph) => graph.shrink(PURGE_PATIENCE),
        None => Ok(true),
    }
}

/// Checks the live generation's file and counts, if there is one.
pub fn verify(home: &Home, record: &Record) -> Result<()> {
    match open(home, record, LIVE, Access::Read)? {
        Some(graph) => graph.verify(),
        None => Ok(()),
    }
}
