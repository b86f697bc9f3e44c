//! Listing projects.

use anyhow::Result;
use hansard_request::{Page, Paging};
use hansard_store::{Project, SessionFilter};
use schemars::JsonSchema;
use serde::Serialize;

use crate::grouping::Grouping;
use crate::location::Location;
use crate::names::Projects;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ProjectView {
    pub name: String,
    /// Its present remote, or else its main folder.
    pub key: String,
    pub sessions: u64,
    /// Every remote and folder that its history was recorded at, starting with `key`.
    pub addresses: Vec<String>,
    /// The keys of the projects that may be the same repository.
    pub twins: Vec<String>,
    /// The keys of the projects that it is a submodule of on this machine.
    pub superprojects: Vec<String>,
}

impl Projects<'_> {
    pub fn projects(&self, paging: &Paging) -> Result<Page<ProjectView>> {
        let fetch = |after: Option<String>, count| Ok(self.store.record.projects(after.as_deref(), count)?);
        let page = paging.by_key(100, fetch, |(last, _)| last.key.clone())?;
        let twins = Grouping::of(&self.store.record)?.twins();
        let submodules = self.submodules()?;
        page.try_map(|(project, sessions)| {
            let mut view = self.project_view(&project, sessions)?;
            for twin in twins.get(&project.id).into_iter().flatten() {
                view.twins.extend(self.store.record.project(*twin)?.map(|twin| twin.key));
            }
            let above = submodules.iter().filter(|(inner, _)| inner.id == project.id);
            view.superprojects = above.map(|(_, outer)| outer.key.clone()).collect();
            Ok(view)
        })
    }

    fn project_view(&self, project: &Project, sessions: u64) -> Result<ProjectView> {
        Ok(ProjectView {
            name: project.name.clone(),
            key: project.key.clone(),
            sessions,
            addresses: self.store.record.addresses_of(project)?.into_iter().map(|address| address.key).collect(),
            twins: Vec::new(),
            superprojects: Vec::new(),
        })
    }

    /// Each submodule's project with that of its superproject. Git keeps a submodule's folder below the other's own.
    fn submodules(&self) -> Result<Vec<(Project, Project)>> {
        let mut pairs = Vec::new();
        for folder in self.store.record.folders() {
            let folder = folder?;
            let Some((above, _)) = folder.path.split_once("/.git/modules/") else { continue };
            let outer =
                Location::of(above, None, false, &self.store.home.environment.home).project(&self.store.record)?;
            pairs.extend(self.store.record.project_at(folder.address.id)?.zip(outer));
        }
        Ok(pairs)
    }

    /// The one project that a folder, a name or a remote stands for.
    pub fn project_called(&self, name: &str) -> Result<ProjectView> {
        self.view_of(&self.existing_project(name)?)
    }

    pub fn view_of(&self, project: &Project) -> Result<ProjectView> {
        let filter = SessionFilter { projects: vec![project.id], ..SessionFilter::default() };
        self.project_view(project, self.store.record.session_ids(&filter)?.len() as u64)
    }
}
