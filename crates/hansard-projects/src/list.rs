//! Lists the projects of a store, each with its addresses and with how it stands to the others.

use anyhow::Result;
use hansard_request::{Page, Paging};
use hansard_store::{Project, SessionFilter};
use schemars::JsonSchema;
use serde::Serialize;

use crate::grouping::Grouping;
use crate::handle::Projects;
use crate::location::Location;

const DEFAULT_LIMIT: usize = 100;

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

/// A project that is checked out inside another.
struct Submodule {
    project: Project,
    superproject: Project,
}

impl Projects<'_> {
    pub fn projects(&self, paging: &Paging) -> Result<Page<ProjectView>> {
        let fetch = |after: Option<String>, count| Ok(self.store.record.projects(after.as_deref(), count)?);
        let page = paging.by_key(DEFAULT_LIMIT, fetch, |(last, _)| last.key.clone())?;
        let twins = Grouping::of(&self.store.record)?.twins();
        let submodules = self.submodules()?;
        page.try_map(|(project, sessions)| {
            let mut view = self.project_view(&project, sessions)?;
            for twin in twins.get(&project.id).into_iter().flatten() {
                if let Some(twin) = self.store.record.project(*twin)? {
                    view.twins.push(twin.key);
                }
            }
            for submodule in submodules.iter().filter(|submodule| submodule.project.id == project.id) {
                view.superprojects.push(submodule.superproject.key.clone());
            }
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

    /// The submodules on this machine. They are known by their git folders, which lie below the superproject's.
    fn submodules(&self) -> Result<Vec<Submodule>> {
        let record = &self.store.record;
        let user = &self.store.home.environment.home;
        let mut submodules = Vec::new();
        for folder in record.folders() {
            let folder = folder?;
            let Some((above, _)) = folder.path.split_once("/.git/modules/") else { continue };
            let superproject = Location::of(above, None, false, user).project(record)?;
            if let Some(project) = record.project_at(folder.address.id)?
                && let Some(superproject) = superproject
            {
                submodules.push(Submodule { project, superproject });
            }
        }
        Ok(submodules)
    }

    /// The one project that a folder, a name or a remote stands for.
    pub fn project_called(&self, name: &str) -> Result<ProjectView> {
        self.view_of(&self.existing_project(name)?)
    }

    pub fn view_of(&self, project: &Project) -> Result<ProjectView> {
        let filter = SessionFilter { projects: vec![project.id], ..SessionFilter::default() };
        let sessions = self.store.record.session_ids(&filter)?.len();
        self.project_view(project, sessions as u64)
    }
}
