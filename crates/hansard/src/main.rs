//! The `hansard` binary: the command line, the hook and the servers, all thin layers over `hansard-core`.

mod browse;
mod cli;
mod demo;
mod hook;
mod program;
mod stderr;

use std::ffi::OsString;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    hansard_core::home::platform::keep_files_private();
    let arguments: Vec<OsString> = std::env::args_os().collect();
    // The argument parser exits with 2 on a mistake, which would make the agent drop the user's prompt.
    if arguments.get(1).is_some_and(|command| command == "hook")
        && arguments.get(2).is_none_or(|agent| agent != "--help" && agent != "-h")
    {
        hook::run(arguments.get(2).and_then(|agent| agent.to_str()).unwrap_or_default());
        return ExitCode::SUCCESS;
    }
    cli::run(arguments).unwrap_or_else(|error| {
        stderr::tell(&format!("error: {error:#}"));
        ExitCode::FAILURE
    })
}
