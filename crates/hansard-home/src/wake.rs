//! Starts the worker when there is work, and backs off while it keeps crashing.

use std::io;
use std::process::Command;
use std::time::Duration;

use crate::config::Config;
use crate::flags::Flag;
use crate::home::{Home, Program};
use crate::locks::Lock;
use crate::platform;
use crate::spool::Hint;

/// This many crashes in a row are put down to chance. After that each doubles the wait.
const FORGIVEN_CRASHES: u32 = 3;
const LONGEST_BACK_OFF: Duration = Duration::from_secs(600);
/// The doubling stops here, far beyond the longest wait, so that it cannot overflow.
const MOST_DOUBLINGS: u32 = 16;
/// The stack of the thread that only waits for the worker to exit.
const WAITING_STACK_BYTES: usize = 64 << 10;

impl Home {
    /// Starts the worker if none runs. Leave the hint first: a worker looks at the spool once more after it unlocks.
    pub fn wake(&self) -> io::Result<()> {
        let Some(program) = &self.program else { return Ok(()) };
        if self.try_lock(Lock::Worker)?.is_none() {
            return Ok(());
        }
        if self.flag(Flag::BadConfig).is_some() && Config::load(&self.config).is_ok() {
            self.lower(Flag::BadConfig);
            self.lower(Flag::Trouble);
            self.lower(Flag::Crashes);
        }
        if self.is_backing_off() {
            return Ok(());
        }
        self.start_worker(program)
    }

    /// Whether the last of too many crashes is still too recent for another try.
    fn is_backing_off(&self) -> bool {
        let Some(unforgiven) = self.crashes().checked_sub(FORGIVEN_CRASHES) else { return false };
        let wait = Duration::from_secs(2 << unforgiven.min(MOST_DOUBLINGS)).min(LONGEST_BACK_OFF);
        self.flag_age(Flag::Crashes).is_some_and(|waited| waited < wait)
    }

    fn start_worker(&self, program: &Program) -> io::Result<()> {
        let mut command = Command::new(&program.path);
        command.args(program.worker).current_dir(&self.folder);
        // The variable may hold a relative path, and the worker runs in another folder.
        if self.variable("HANSARD_HOME").is_some() {
            command.env("HANSARD_HOME", &self.folder);
        }
        let mut worker = platform::spawn_detached(&mut command)?;
        // A server that lives on must collect the worker's exit, or it would stay as a zombie.
        std::thread::Builder::new().stack_size(WAITING_STACK_BYTES).spawn(move || worker.wait())?;
        Ok(())
    }

    /// How many workers in a row have ended badly.
    pub fn crashes(&self) -> u32 {
        self.flag(Flag::Crashes).and_then(|count| count.parse().ok()).unwrap_or(0)
    }

    /// Asks for a scan in the background. A sandbox may forbid that, which is no reason for a read to fail.
    pub fn request_scan(&self) {
        if self.leave_hint(&Hint::Scan).is_ok() {
            let _ = self.wake();
        }
    }
}
