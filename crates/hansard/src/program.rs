//! How the library is to start this binary again for its background work, and how that work ends the process.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use hansard_core::home::{Home, Program, platform};
use hansard_core::worker::{self, Abort, Host};

/// The user's store, with this binary as its worker.
pub fn home() -> Result<Home> {
    let path = std::env::current_exe().ok();
    Home::from_environment(path.map(|path| Program { path, worker: &["worker"], supervisor: &["supervise"] }))
}

pub fn run_worker(home: &Home) -> Result<()> {
    platform::lower_priority();
    worker::run(home, Host { end_process, lingers })
}

fn end_process(reason: Abort) -> ! {
    std::process::exit(match reason {
        Abort::Replaced => 0,
        Abort::Wedged => 1,
    })
}

/// In a debug build, a test can take the clock's place: the worker then lingers for as long as a file exists.
fn lingers(waited: Duration) -> bool {
    if cfg!(debug_assertions)
        && let Some(file) = std::env::var_os("HANSARD_LINGER_WHILE")
    {
        return Path::new(&file).exists();
    }
    worker::lingers_as_usual(waited)
}
