//! The lock file by which writers take turns.
//!
//! SQLite's own lock is not fair, so a series of bulk transactions would starve a small write. A small write therefore
//! holds a shared lock on this file, and bulk work waits for that to be let go before each of its transactions.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

/// How often a lock that is held is tried again.
pub const BUSY_POLL: Duration = Duration::from_millis(1);
/// The longest that bulk work gives way to a small write, which may belong to a suspended process.
const GIVE_WAY: Duration = Duration::from_secs(1);

/// Has bulk work give way until the returned file is dropped.
pub fn ask_for_turn(record: &Path) -> io::Result<File> {
    let file = open(record)?;
    // Without the lock the write only loses its precedence, so that is not worth waiting or failing for.
    let _ = file.try_lock_shared();
    Ok(file)
}

/// Waits a short while for the small writes that have asked for a turn.
pub fn give_way(record: &Path) -> io::Result<()> {
    let file = open(record)?;
    let since = Instant::now();
    while file.try_lock().is_err() && since.elapsed() < GIVE_WAY {
        std::thread::sleep(BUSY_POLL);
    }
    Ok(())
}

/// Keeps other processes from creating or upgrading the record until the returned file is dropped.
pub fn lock(record: &Path) -> io::Result<File> {
    let file = open(record)?;
    file.lock()?;
    Ok(file)
}

fn open(record: &Path) -> io::Result<File> {
    File::options().create(true).append(true).read(true).open(record.with_file_name("writers.lock"))
}
