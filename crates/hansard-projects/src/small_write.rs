//! Small writes, which may enter a new address and so change what the projects are.

use anyhow::Result;
use hansard_home::{Lock, Store};
use hansard_store::Tx;

use crate::grouping::regroup;

/// Writes what someone has asked to be kept. It waits for a restore, which would otherwise replace it.
pub fn write_and_regroup<T>(store: &Store, write: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
    let _no_restore = store.home.lock_shared(Lock::Restore)?;
    store.writable()?.write(|tx| {
        let written = write(tx)?;
        regroup(tx)?;
        Ok(written)
    })
}
