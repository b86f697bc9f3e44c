//! The handle through which this crate is used. Its methods are in the modules that do the work.

use hansard_home::Store;

/// Joins and leaves spaces, and changes what a store shares with them.
#[derive(Clone, Copy)]
pub struct Sharing<'a> {
    pub(crate) store: &'a Store,
}

impl<'a> Sharing<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }
}
