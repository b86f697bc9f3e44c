//! The `hansard` binary: the command line, the hook and the servers, all thin layers over `hansard-core`.

mod browse;
mod cli;
mod demo;
mod hook;
mod program;
mod progress;
mod stderr;
mod terminal;

use std::ffi::OsString;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    hansard_core::home::platform::keep_files_private();
    let arguments: Vec<OsString> = std::env::args_os().collect();
    // A hook bypasses the argument parser, which exits with 2 on a mistake. That would make the agent drop the user's
    // prompt.
    if let Some(agent) = hook_agent(&arguments) {
        hook::run(agent);
        return ExitCode::SUCCESS;
    }
    cli::run(arguments).unwrap_or_else(|error| {
        stderr::tell(&format!("error: {error:#}"));
        ExitCode::FAILURE
    })
}

/// The agent in `hansard hook AGENT`, which is empty if it is missing. None for any other command, and for its help.
fn hook_agent(arguments: &[OsString]) -> Option<&str> {
    if arguments.get(1)? != "hook" {
        return None;
    }
    let agent = arguments.get(2).and_then(|agent| agent.to_str()).unwrap_or_default();
    if agent == "--help" || agent == "-h" { None } else { Some(agent) }
}
