//! What the worker leaves to the program that runs it.

use std::time::Duration;

/// How long the worker usually stays after its last work, and keeps watching a transcript after a hook has named it. An
/// agent can write its answer after the turn's last hook.
const LINGER: Duration = Duration::from_secs(8);

#[derive(Clone, Copy)]
pub struct Host {
    /// Work cannot be interrupted from within, so only the end of the process stops it at once.
    pub end_process: fn(Abort) -> !,
    /// Whether to go on waiting for more, after this long without it.
    pub lingers: fn(Duration) -> bool,
}

/// Why the worker has to stop in the middle of its work. Every step of that is safe to kill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abort {
    /// Its program has been upgraded or removed.
    Replaced,
    /// Capture has stood still for too long.
    Wedged,
}

pub fn lingers_as_usual(waited: Duration) -> bool {
    waited < LINGER
}
