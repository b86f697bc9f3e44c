//! From the folders, names and remotes that people give to the projects that they mean.

use std::path::Path;

use anyhow::Result;
use hansard_home::Store;
use hansard_home::redact::stored_name;
use hansard_request::Refusal;
use hansard_store::{Clue, Project};

use crate::git;
use crate::location::{Location, slashed};
use crate::marks::remote_mark;

/// Finds and lists the projects of a store.
#[derive(Clone, Copy)]
pub struct Projects<'a> {
    pub(crate) store: &'a Store,
}

impl<'a> Projects<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }
}

impl Projects<'_> {
    pub fn place(&self, folder: &Path) -> Location {
        if let Some(key) = self.store.home.reach.current.as_ref().filter(|_| matches!(folder.to_str(), Some("" | ".")))
        {
            return Location::keyed(key, None);
        }
        let folder = std::path::absolute(self.store.home.cwd.join(folder)).unwrap_or_default();
        let folder = if folder.components().any(|part| part.as_os_str() == "..") {
            dunce::canonicalize(&folder).unwrap_or(folder)
        } else {
            folder
        };
        Location::of(&folder.to_string_lossy(), None, false, &self.store.home.environment.home)
    }

    /// The project of the current folder, if it has any history.
    pub fn current_project(&self) -> Result<Option<Project>> {
        Ok(self.place(Path::new("")).project(&self.store.record)?)
    }

    /// A place and then, if it is in a submodule, the superprojects around it.
    pub fn places_around(&self, place: Location) -> Vec<Location> {
        std::iter::successors(Some(place), |inner| inner.superproject(&self.store.home.environment.home)).collect()
    }

    /// The projects that a folder, a name or a remote stands for. A folder without history stands for none.
    pub fn projects_called(&self, name: &str) -> Result<Vec<Project>> {
        // Someone who is confined to projects learns nothing of this machine's folders.
        let on_disk = !self.store.home.reach.is_confined() || name == ".";
        let is_path = on_disk && (name.starts_with(['.', '/', '\\']) || Path::new(name).is_absolute());
        let named = if is_path { Vec::new() } else { self.projects_named(name)? };
        if !named.is_empty() {
            return Ok(named);
        } else if !(is_path || (on_disk && self.store.home.cwd.join(name).is_dir())) {
            return Err(Refusal::not_found(format!("no project is called `{name}`; `hansard projects` lists them")));
        }
        Ok(self.place(Path::new(name)).project(&self.store.record)?.into_iter().collect())
    }

    /// The projects with this name or key, or whose transcripts show this remote.
    pub fn projects_named(&self, name: &str) -> Result<Vec<Project>> {
        let name = name.trim_end_matches('/');
        let remote = git::remote_key(name).unwrap_or_else(|| name.to_lowercase());
        for spelling in [name, &remote] {
            let named = self.store.record.projects_named(&stored_name(&self.store.record, spelling)?)?;
            if !named.is_empty() {
                return Ok(named);
            }
        }
        let mut projects = Vec::new();
        for address in self.store.record.addresses_with(Clue::Origin(remote_mark(&remote)))? {
            projects.extend(self.store.record.project_at(address)?.filter(|project| !projects.contains(project)));
        }
        Ok(projects)
    }

    /// As [`Self::projects_called`], where only one will do. A key always names one.
    pub fn one_project(&self, name: &str) -> Result<Option<Project>> {
        let by_key = self.store.record.project_by_key(name)?;
        let mut projects = by_key.map_or_else(|| self.projects_called(name), |project| Ok(vec![project]))?;
        if projects.len() > 1 {
            let keys = projects.iter().map(|project| project.key.as_str()).collect::<Vec<_>>().join(", ");
            return Err(Refusal::invalid(format!("`{name}` fits several projects; use one of {keys}")));
        }
        Ok(projects.pop())
    }

    /// As [`Self::one_project`], for what cannot be taken back.
    ///
    /// A mistyped folder must not stand for the repository above it, nor a name for a folder of another project.
    pub fn existing_project(&self, name: &str) -> Result<Project> {
        let folder = slashed(&std::path::absolute(self.store.home.cwd.join(name))?.to_string_lossy());
        let is_named = !self.projects_named(name)?.is_empty();
        let is_folder = Path::new(&folder).exists()
            || self.store.record.folder(&stored_name(&self.store.record, &folder)?)?.is_some();
        let project = self.one_project(name)?.filter(|_| is_named || is_folder);
        let project =
            project.ok_or_else(|| Refusal::not_found(format!("`{name}` has no history, so nothing was done")))?;
        let place = self.place(Path::new(name));
        let of_folder = place.project(&self.store.record)?.filter(|_| is_folder && place.checkout == folder);
        match of_folder.filter(|other| *other != project) {
            Some(other) => Err(Refusal::invalid(format!(
                "`{name}` is both a project's name and a folder; use {} or {}",
                project.key, other.key
            ))),
            None => Ok(project),
        }
    }
}
