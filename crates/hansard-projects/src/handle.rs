//! The handle through which a request asks about projects, and where the request's own folders are.

use std::path::Path;

use anyhow::Result;
use hansard_home::Store;
use hansard_store::Project;

use crate::location::Location;

/// Finds and lists the projects of a store.
#[derive(Clone, Copy)]
pub struct Projects<'a> {
    pub(crate) store: &'a Store,
}

impl<'a> Projects<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }

    /// The location of a folder, which may be given relative to the current one.
    pub fn location(&self, folder: &Path) -> Location {
        let home = &self.store.home;
        if let Some(key) = &home.reach.current
            && matches!(folder.to_str(), Some("" | "."))
        {
            return Location::keyed(key, None);
        }
        let mut folder = std::path::absolute(home.cwd.join(folder)).unwrap_or_default();
        if folder.components().any(|part| part.as_os_str() == "..")
            && let Ok(real) = dunce::canonicalize(&folder)
        {
            folder = real;
        }
        Location::of(&folder.to_string_lossy(), None, false, &home.environment.home)
    }

    /// The project of the current folder, if it has any history.
    pub fn current_project(&self) -> Result<Option<Project>> {
        Ok(self.location(Path::new("")).project(&self.store.record)?)
    }

    /// A location and then, if it is in a submodule, the superprojects around it.
    pub fn locations_around(&self, location: Location) -> Vec<Location> {
        let user = &self.store.home.environment.home;
        std::iter::successors(Some(location), |inner| inner.superproject(user)).collect()
    }
}
