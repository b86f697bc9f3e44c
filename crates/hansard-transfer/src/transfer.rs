//! The handle through which this crate is used. Its methods are in the modules that do the work.

use hansard_home::Store;

/// Moves a store's record in and out as files.
#[derive(Clone, Copy)]
pub struct Transfer<'a> {
    pub(crate) store: &'a Store,
}

impl<'a> Transfer<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }
}
