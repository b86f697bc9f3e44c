//! From the folders, names and remotes that people give to the projects that they mean.

use std::path::Path;

use anyhow::Result;
use hansard_home::redact::stored_name;
use hansard_request::Refusal;
use hansard_store::{Clue, Project};

use crate::git;
use crate::handle::Projects;
use crate::marks::remote_mark;
use crate::paths::slashed;

impl Projects<'_> {
    /// The projects that a folder, a name or a remote stands for. A folder without history stands for none.
    pub fn projects_called(&self, name: &str) -> Result<Vec<Project>> {
        let home = &self.store.home;
        // Someone who is confined to projects learns nothing of this machine's folders.
        let may_be_folder = !home.reach.is_confined() || name == ".";
        let is_path = may_be_folder && (name.starts_with(['.', '/', '\\']) || Path::new(name).is_absolute());
        if !is_path {
            let named = self.projects_named(name)?;
            if !named.is_empty() {
                return Ok(named);
            }
            if !may_be_folder || !home.cwd.join(name).is_dir() {
                let message = format!("no project is called `{name}`; `hansard projects` lists them");
                return Err(Refusal::not_found(message));
            }
        }
        let project = self.location(Path::new(name)).project(&self.store.record)?;
        Ok(Vec::from_iter(project))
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
            if let Some(project) = self.store.record.project_at(address)?
                && !projects.contains(&project)
            {
                projects.push(project);
            }
        }
        Ok(projects)
    }

    /// As [`Self::projects_called`], where only one will do. A key always names one.
    pub fn one_project(&self, name: &str) -> Result<Option<Project>> {
        if let Some(project) = self.store.record.project_by_key(name)? {
            return Ok(Some(project));
        }
        let mut projects = self.projects_called(name)?;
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
        let record = &self.store.record;
        let folder = slashed(&std::path::absolute(self.store.home.cwd.join(name))?.to_string_lossy());
        let is_named = !self.projects_named(name)?.is_empty();
        let is_folder = Path::new(&folder).exists() || record.folder(&stored_name(record, &folder)?)?.is_some();
        let project = match self.one_project(name)? {
            Some(project) if is_named || is_folder => project,
            _ => return Err(Refusal::not_found(format!("`{name}` has no history, so nothing was done"))),
        };
        let location = self.location(Path::new(name));
        if let Some(other) = location.project(record)?
            && is_folder
            && location.checkout == folder
            && other != project
        {
            return Err(Refusal::invalid(format!(
                "`{name}` is both a project's name and a folder; use {} or {}",
                project.key, other.key
            )));
        }
        Ok(project)
    }
}
