//! `hansard ingest`, which reads transcripts, exports and documents in the foreground.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use hansard_core::home::Home;

use crate::progress::Bar;
use crate::stderr::tell;
use crate::terminal::Terminal;

/// Fails if a path that the user named could not be read. A scan reports such files and goes on.
pub fn run(home: &Home, paths: &[PathBuf], embed: bool, terminal: Terminal) -> Result<ExitCode> {
    let summary = hansard_core::ingest(home, paths, embed, &Bar::new().reporter())?;
    for failure in &summary.failures {
        tell(&format!("cannot read {failure}"));
    }
    terminal.print(&summary)?;
    let is_scan = paths.is_empty();
    let was_read = summary.failures.is_empty() && (summary.unread == 0 || summary.events > 0);
    Ok(if is_scan || was_read { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
