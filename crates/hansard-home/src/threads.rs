//! How many threads to start, and locking between them.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(8)
}

/// Reading and indexing run side by side and cost about the same. More threads than this only take more memory.
pub fn half_the_cores() -> usize {
    cores().div_ceil(2)
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
