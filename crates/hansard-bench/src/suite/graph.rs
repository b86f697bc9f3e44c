//! Times the graph's rebuild and its queries, on the history that `generate::edits` makes.

use anyhow::{Context, Result};

use crate::measure::{Cost, cost, median};
use crate::rig::Rig;
use crate::sample::SAMPLES;
use crate::table::row;

/// The files that are asked about lie this far apart, so that several sessions made them.
const FILE_STEP: usize = 37;

pub fn run_all(rig: &Rig) -> Result<()> {
    cost(rig.command(&["ingest"]))?;
    rebuild(rig)?;
    let busiest = format!("#{}", rig.json(&["graph", "top"])?["items"][0]["id"]);
    all_queries(rig, &busiest, "")?;

    let rebuilding = rig.command(&["graph", "rebuild"]).spawn()?;
    all_queries(rig, &busiest, ", during a rebuild")?;
    rebuilding.wait_with_output()?;
    Ok(())
}

fn rebuild(rig: &Rig) -> Result<()> {
    let Cost { seconds, peak_megabytes } = cost(rig.command(&["graph", "rebuild"]))?;
    let stats = rig.json(&["graph", "stats"])?;
    let per_node = seconds * 1e6 / stats["nodes"].as_f64().context("no nodes")?;
    row(
        &format!("`graph rebuild`, {} nodes and {} edges", stats["nodes"], stats["edges"]),
        &format!("{seconds:.1} s, {peak_megabytes:.0} MB peak"),
        &format!("{per_node:.1} µs per node"),
    );
    Ok(())
}

/// `moment` ends the label of each row.
fn all_queries(rig: &Rig, busiest: &str, moment: &str) -> Result<()> {
    queries_from(rig, &format!("a file{moment}"), |number| format!("file{}.rs", number * FILE_STEP))?;
    queries_from(rig, &format!("the busiest node{moment}"), |_| busiest.to_owned())
}

/// `node` names the node at which each run starts.
fn queries_from(rig: &Rig, label: &str, node: impl Fn(usize) -> String) -> Result<()> {
    for query in ["neighbours", "walk"] {
        let time = median(0..SAMPLES, |number| rig.json(&["graph", query, &node(number)]))?;
        row(&format!("`graph {query}` from {label}"), &format!("{time:.1} ms"), "");
    }
    Ok(())
}
