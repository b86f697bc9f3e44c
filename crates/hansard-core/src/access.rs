//! Narrowing a store to some of its projects, for a token or for one request.

use anyhow::Result;
use hansard_home::{Home, Reach, Token, TokenSecret};
use hansard_request::Refusal;
use hansard_store::Project;

use crate::facade::Hansard;

impl Hansard {
    /// With no projects, the token reaches the whole store.
    pub fn add_token(&self, name: &str, writes: bool, projects: &[String]) -> Result<TokenSecret> {
        Token::check_name(name)?;
        // It gets the addresses that each project has now, and none that joins it later.
        let mut keys = Vec::new();
        for project in projects {
            let addresses = self.store.record.addresses_of(&self.known_project(project)?)?;
            keys.extend(addresses.into_iter().map(|address| address.key));
        }
        self.store.home.add_token(name, writes, keys)
    }

    /// The same store, with this as the project that new notes go to.
    pub fn in_project(&self, name: &str) -> Result<Self> {
        let reach = Reach { current: Some(self.known_project(name)?.key), ..self.store.home.reach.clone() };
        Self::open(Home { reach, ..self.store.home.clone() })
    }

    fn known_project(&self, name: &str) -> Result<Project> {
        let unknown = || Refusal::not_found(format!("`{name}` has no history; `hansard projects` lists those that do"));
        self.projects().one_project(name)?.ok_or_else(unknown)
    }
}
