//! The handle through which this crate is used. Its methods are in the modules that do the work.

use hansard_home::Store;

/// Answers searches and questions from a store's history.
#[derive(Clone, Copy)]
pub struct Recaller<'a> {
    pub(crate) store: &'a Store,
}

impl<'a> Recaller<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }
}
