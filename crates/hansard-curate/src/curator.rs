//! The handle through which this crate is used. Its methods are in the modules that do the work.

use hansard_home::Store;

/// Reports on a store's curation, and curates on request.
#[derive(Clone, Copy)]
pub struct Curator<'a> {
    pub(crate) store: &'a Store,
}

impl<'a> Curator<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }
}
