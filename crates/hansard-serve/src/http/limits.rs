//! How much of the server's memory and time a client can take.

use std::time::Duration;

pub const MAX_BODY_BYTES: usize = 2 << 20;
pub const MAX_HEAD_BYTES: usize = 64 << 10;
pub const MAX_CONNECTIONS: usize = 256;
/// The time for a request's head to arrive, and again for its reply to be ready.
pub const REQUEST_TIME: Duration = Duration::from_secs(30);
/// A connection on which no request has begun for this long has a client that does not read.
pub const STALLED_AFTER: Duration = Duration::from_secs(120);

/// How many requests may have the back end open at once.
pub fn concurrent_requests() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    (2 * cores).clamp(4, 16)
}
