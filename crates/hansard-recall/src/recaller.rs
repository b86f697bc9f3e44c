//! The handle through which this crate is used. Its requests are in the modules that do the work.

use anyhow::Result;
use hansard_derive::graph::LiveGraph;
use hansard_home::Store;
use hansard_notes::Notes;
use hansard_projects::{Projects, Trust};
use hansard_store::Project;

/// Answers searches and questions from a store's history.
#[derive(Clone, Copy)]
pub struct Recaller<'a> {
    pub(crate) store: &'a Store,
}

impl<'a> Recaller<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }

    pub(crate) fn projects(&self) -> Projects<'a> {
        Projects::of(self.store)
    }

    pub(crate) fn live_graph(&self) -> LiveGraph<'a> {
        LiveGraph::of(self.store)
    }

    pub(crate) fn notebook(&self) -> Notes<'a> {
        Notes::of(self.store)
    }

    /// Which teammates' history may be put in front of an agent in this project.
    pub(crate) fn trust_in(&self, project: Option<&Project>) -> Result<Trust> {
        Trust::of(&self.store.home, &self.store.record, project)
    }
}
