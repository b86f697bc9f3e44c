//! Planted failures, with which tests show that a crash or a full disk loses nothing.
//!
//! Release builds contain none of this.

use std::io;

/// Marks a step that changes the disk.
///
/// In a debug build, `HANSARD_FAULT=kill:N` ends the process at its Nth step, and `full:N` fails that step and all
/// later ones as a full disk would.
pub fn point() -> io::Result<()> {
    #[cfg(debug_assertions)]
    fail_as_planned()?;
    Ok(())
}

#[cfg(debug_assertions)]
fn fail_as_planned() -> io::Result<()> {
    use std::sync::atomic::{AtomicU32, Ordering};

    /// The exit status that a shell reports for a process that was killed.
    const KILLED: i32 = 137;
    static STEPS_TAKEN: AtomicU32 = AtomicU32::new(0);

    let Ok(plan) = std::env::var("HANSARD_FAULT") else { return Ok(()) };
    let Some((action, failing_step)) = plan.split_once(':') else { return Ok(()) };
    let Ok(failing_step) = failing_step.parse::<u32>() else { return Ok(()) };
    let step = STEPS_TAKEN.fetch_add(1, Ordering::SeqCst) + 1;
    if step < failing_step {
        return Ok(());
    }
    if action == "kill" {
        // No destructor runs, as after a kill, and unlike an abort it leaves no core file.
        std::process::exit(KILLED);
    }
    Err(io::ErrorKind::StorageFull.into())
}
