//! The handle through which this crate is used. Its public methods are in `manage`, `share` and `status`.

use std::fs::File;

use anyhow::Result;
use hansard_home::{Lock, Store};

use crate::space::Space;

/// Joins and leaves spaces, and changes what a store shares with them.
#[derive(Clone, Copy)]
pub struct Sharing<'a> {
    pub(crate) store: &'a Store,
}

impl<'a> Sharing<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }

    /// Waits for the sync lock, which is held for as long as the file is.
    pub(crate) fn lock(&self) -> Result<File> {
        self.store.home.lock(Lock::Sync)
    }

    /// The space that the user named, or else the only one.
    pub(crate) fn space(&self, name: Option<&str>) -> Result<Space> {
        Space::called(&self.store.home, name)
    }
}
