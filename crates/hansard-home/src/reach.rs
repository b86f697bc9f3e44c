//! How much of a store a request may see.

use anyhow::Result;
use hansard_request::Refusal;

/// The part of a store that a [`Home`](crate::Home) opens.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// The keys of the only addresses that the record shows. None for everything.
    ///
    /// The graph and the store's own state are not in the record, so a caller that sets this must not offer them.
    pub projects: Option<Vec<String>>,
    /// The key of the current project, in place of the current folder's.
    pub current: Option<String>,
}

impl Reach {
    pub fn is_confined(&self) -> bool {
        self.projects.is_some()
    }

    /// Refuses a write for all projects from someone who has only some.
    pub fn check_global(&self, is_global: bool) -> Result<()> {
        if is_global && self.is_confined() {
            return Err(Refusal::invalid("this token is limited to projects, so it cannot write for all of them"));
        }
        Ok(())
    }
}
