//! How the library is to start this binary again for its background work, and how that work ends the process.

use anyhow::Result;
use hansard_core::home::{Home, Program, platform};
use hansard_core::worker::{self, Abort};

/// The user's store, with this binary as its worker.
pub fn home() -> Result<Home> {
    let path = std::env::current_exe().ok();
    Home::from_environment(path.map(|path| Program { path, worker: &["worker"], supervisor: &["supervise"] }))
}

pub fn run_worker(home: &Home) -> Result<()> {
    platform::lower_priority();
    worker::run(home, end_process)
}

fn end_process(reason: Abort) -> ! {
    std::process::exit(match reason {
        Abort::Replaced => 0,
        Abort::Wedged => 1,
    })
}
