//! Times the `hansard` binary through each interface, in a throwaway home folder, and prints a Markdown table.
//!
//! Times depend on the machine, so each stands beside something from the same run: `cat`, the first ingest, or a peer.

mod generate;
mod measure;
mod rig;
mod sample;
mod suite;
mod table;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

use crate::rig::Rig;

#[derive(Parser)]
struct Options {
    /// A home folder with agents' transcripts in it, which is only read [default: a generated one]
    #[arg(long, value_name = "DIR")]
    history: Option<PathBuf>,
    /// The size of the generated history
    #[arg(long, default_value_t = 100, value_name = "N")]
    megabytes: usize,
    /// Instead, time the graph at about this many nodes, with three times as many edges
    #[arg(long, value_name = "N", conflicts_with_all = ["history", "megabytes"])]
    graph: Option<usize>,
    /// The parts to run after the first ingest
    #[arg(long, value_delimiter = ',', default_value = "cli,hook,mcp,data,sync,http")]
    parts: Vec<suite::Part>,
    /// A deja-vu binary to time beside Hansard
    #[arg(long, value_name = "PATH")]
    peer: Option<PathBuf>,
    /// The binary to time
    #[arg(long, default_value = "target/release/hansard", value_name = "PATH")]
    binary: PathBuf,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let rig = Rig::new(&options.binary)?;
    if let Some(nodes) = options.graph {
        generate::edits(&rig.home, nodes)?;
        table::header();
        return suite::graph::run_all(&rig);
    }
    match &options.history {
        Some(history) => rig.link_history(history)?,
        None => generate::history(&rig.home, options.megabytes, generate::FIRST_SEED)?,
    }
    table::header();
    let peer = options.peer.map(std::path::absolute).transpose()?;
    suite::run_all(&rig, &options.parts, peer.as_deref())
}
