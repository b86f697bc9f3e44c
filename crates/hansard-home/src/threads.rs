//! How many threads to start, and locking between them.

use std::sync::{Mutex, MutexGuard, PoisonError};

const MOST_CORES: usize = 8;

/// How many threads a job may use that has the machine to itself.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MOST_CORES)
}

/// Reading and indexing run side by side and cost about the same. More threads than this only take more memory.
pub fn half_the_cores() -> usize {
    cores().div_ceil(2)
}

/// Locks the mutex, even if a thread has panicked while holding it.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
