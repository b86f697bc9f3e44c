//! Giving memory back while a server has nothing to do.

use std::time::Duration;

const CHECKS_PER_PAUSE: u32 = 4;

/// Calls `release` several times in each `pause`, for ever. It is to free what has not been used for that long.
pub async fn release_memory_after(pause: Duration, release: impl Fn(Duration)) {
    loop {
        tokio::time::sleep(pause / CHECKS_PER_PAUSE).await;
        release(pause);
    }
}
