//! Runs the chosen parts of the benchmark, one after another on the same store.

mod baseline;
mod commands;
mod data;
pub mod graph;
mod servers;

use std::path::Path;

use anyhow::Result;

use self::baseline::Baseline;
use crate::measure::{Cost, cost};
use crate::rig::{NO_VECTORS, Rig};
use crate::sample::{self, Sample};
use crate::table::row;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Part {
    Cli,
    Hook,
    Mcp,
    Http,
    /// Downloads the model, and embeds all the prose
    Meaning,
    Sync,
    Data,
}

pub fn run_all(rig: &Rig, parts: &[Part], peer: Option<&Path>) -> Result<()> {
    let ingest_seconds = baseline::first_ingest(rig, peer)?;
    let samples = sample::pick(rig)?;
    let baseline = Baseline::measure(rig, &samples, peer)?;
    for part in parts {
        match part {
            Part::Cli => commands::cli(rig, &samples, &baseline)?,
            Part::Hook => commands::hook(rig, &samples, &baseline)?,
            Part::Mcp => servers::mcp(rig, &samples, "by word")?,
            Part::Http => servers::http(rig, &samples)?,
            Part::Meaning => meaning(rig, &samples, &baseline)?,
            Part::Sync => data::sync(rig, ingest_seconds)?,
            Part::Data => data::transfer_and_upkeep(rig, &samples, ingest_seconds)?,
        }
    }
    Ok(())
}

/// Turns search by meaning on, times it, and turns it off again for the parts that follow.
fn meaning(rig: &Rig, samples: &[Sample], baseline: &Baseline) -> Result<()> {
    rig.configure("")?;
    let Cost { seconds, peak_megabytes } = cost(rig.command(&["ingest", "--embed"]))?;
    let vectors = rig.json(&["status"])?["disk"]["vectors"].as_f64().unwrap_or(0.0) / 1e6;
    row("`ingest --embed`", &format!("{seconds:.0} s, {peak_megabytes:.0} MB peak, {vectors:.1} MB of vectors"), "");
    commands::search(rig, samples, baseline, "by word and meaning")?;
    servers::mcp(rig, samples, "by word and meaning")?;
    rig.configure(NO_VECTORS)
}
