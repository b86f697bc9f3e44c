//! The locks by which the processes that use one store take turns.

use std::fs::{File, TryLockError};
use std::io;

use anyhow::Result;

use crate::home::Home;

/// Kernel file locks, which cannot go stale. Whoever needs several takes them in this order.
#[derive(Clone, Copy, Debug, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Lock {
    /// Held by the background process for its whole life.
    Worker,
    /// Held by whoever decides on and makes a model call.
    Curator,
    /// Held by the supervisor of the curator's program. It has nothing to do with the embedding model.
    Model,
    /// Held by whoever talks to a space, or changes what the store knows of one.
    Sync,
    /// Held by a restore, and shared by those who save a note or a fact, who take no other lock meanwhile.
    Restore,
    /// Held while a new graph is filled.
    Rebuild,
    /// Held by the one writer of events, the word index and the graph.
    Capture,
    /// Held by the one writer of vectors.
    Vectors,
}

impl Home {
    fn lock_file(&self, lock: Lock) -> io::Result<File> {
        File::options().create(true).append(true).read(true).open(self.folder.join(format!("{lock}.lock")))
    }

    /// Waits for the lock. It is held until the file is dropped.
    pub fn lock(&self, lock: Lock) -> Result<File> {
        self.create()?;
        let file = self.lock_file(lock)?;
        file.lock()?;
        Ok(file)
    }

    /// As [`Home::lock`], but others may share it.
    pub fn lock_shared(&self, lock: Lock) -> Result<File> {
        self.create()?;
        let file = self.lock_file(lock)?;
        file.lock_shared()?;
        Ok(file)
    }

    /// None if another process holds it.
    pub fn try_lock(&self, lock: Lock) -> io::Result<Option<File>> {
        let file = self.lock_file(lock)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn is_locked(&self, lock: Lock) -> bool {
        matches!(self.try_lock(lock), Ok(None))
    }
}
