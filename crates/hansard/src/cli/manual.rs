//! What is generated from the definitions of the commands: help, completion scripts and man pages.

use std::path::Path;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::commands::Cli;
use crate::terminal::{stream, unless_closed};

pub fn print_help() -> Result<()> {
    Ok(unless_closed(Cli::command().print_help())?)
}

pub fn print_completions(shell: Shell) -> Result<()> {
    // The generator panics if it cannot write, so it is not given stdout, which the reader may close.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "hansard", &mut script);
    stream(|out| Ok(out.write_all(&script)?))
}

pub fn write_man_pages(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    clap_mangen::generate_to(Cli::command(), folder)?;
    Ok(())
}
