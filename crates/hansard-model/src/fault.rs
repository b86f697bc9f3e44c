//! Planted failures, for the tests of promise 2. Release builds contain none of this.

use std::io;

/// Marks a step that changes the disk.
///
/// In a debug build, `HANSARD_FAULT=kill:N` ends the process at its Nth step, and `full:N` fails that step and all
/// later ones as a full disk would.
pub fn point() -> io::Result<()> {
    #[cfg(debug_assertions)]
    if let Ok(plan) = std::env::var("HANSARD_FAULT")
        && let Some((action, step)) = plan.split_once(':')
    {
        use std::sync::atomic::{AtomicU32, Ordering};
        static PASSED: AtomicU32 = AtomicU32::new(0);
        if step.parse().is_ok_and(|step: u32| PASSED.fetch_add(1, Ordering::SeqCst) + 1 >= step) {
            if action == "kill" {
                // No destructor runs, as after a kill, and unlike an abort it leaves no core file.
                std::process::exit(137);
            }
            return Err(io::ErrorKind::StorageFull.into());
        }
    }
    Ok(())
}
