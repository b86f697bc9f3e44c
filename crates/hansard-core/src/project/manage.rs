//! Listing projects, and the user's say in what they are.

use std::path::Path;

use anyhow::{Context, Result};
use hansard_store::{AddressId, Decision, Project, SessionFilter, Tx};
use schemars::JsonSchema;
use serde::Serialize;

use super::grouping::Grouping;
use super::{Location, stored_name};
use crate::access::Actor;
use crate::capture::Writer;
use crate::paging::Paging;
use crate::redact::Redactor;
use crate::{Hansard, Page, Refusal};

const MAX_NAME_BYTES: usize = 100;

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

impl Hansard {
    pub fn projects(&self, paging: &Paging) -> Result<Page<ProjectView>> {
        let fetch = |after: Option<String>, count| Ok(self.record.projects(after.as_deref(), count)?);
        let page = paging.by_key(100, fetch, |(last, _)| last.key.clone())?;
        let twins = Grouping::of(&self.record)?.twins();
        let submodules = self.submodules()?;
        page.try_map(|(project, sessions)| {
            let mut view = self.project_view(&project, sessions)?;
            for twin in twins.get(&project.id).into_iter().flatten() {
                view.twins.extend(self.record.project(*twin)?.map(|twin| twin.key));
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
            addresses: self.record.addresses_of(project)?.into_iter().map(|address| address.key).collect(),
            twins: Vec::new(),
            superprojects: Vec::new(),
        })
    }

    /// Each submodule's project with that of its superproject. Git keeps a submodule's folder below the other's own.
    fn submodules(&self) -> Result<Vec<(Project, Project)>> {
        let mut pairs = Vec::new();
        for folder in self.record.folders() {
            let folder = folder?;
            let Some((above, _)) = folder.path.split_once("/.git/modules/") else { continue };
            let outer = Location::of(above, None, false, &self.home.environment.home).project(&self.record)?;
            pairs.extend(self.record.project(folder.address.id)?.zip(outer));
        }
        Ok(pairs)
    }

    /// The one project that a folder, a name or a remote stands for.
    pub fn project_called(&self, name: &str) -> Result<ProjectView> {
        self.view_of(&self.existing_project(name)?)
    }

    fn view_of(&self, project: &Project) -> Result<ProjectView> {
        let filter = SessionFilter { projects: vec![project.id], ..SessionFilter::default() };
        self.project_view(project, self.record.session_ids(&filter)?.len() as u64)
    }

    /// Makes two projects one, under the second's name. What is shared and what a token sees stay as they are.
    pub fn merge_projects(&self, from: &str, into: &str, actor: Actor) -> Result<ProjectView> {
        let from = self.existing_project(from)?;
        let is_new_checkout = self.home.cwd.join(into).is_dir() && self.one_project(into)?.is_none();
        let known = if is_new_checkout { None } else { Some(self.existing_project(into)?) };
        if known.as_ref() == Some(&from) {
            return Err(Refusal::invalid(format!("both are {} already", from.key)));
        }
        self.decide(actor, |tx| {
            let into = match known {
                Some(project) => lead_address(tx, &project)?,
                None => self.place(Path::new(into)).settle(tx)?.0.id,
            };
            tx.put_decision(None, &Decision::Merge { from: lead_address(tx, &from)?, into })?;
            Ok(into)
        })
    }

    pub fn rename_project(&self, project: &str, name: &str, actor: Actor) -> Result<ProjectView> {
        let project = self.existing_project(project)?;
        let name = Redactor::of(&self.record)?.masked(name.trim());
        // A name with a slash or a leading dot would be taken for a folder.
        let is_plain = !name.contains(|c: char| c.is_control() || c == '/' || c == '\\') && !name.starts_with('.');
        if !is_plain || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            return Err(Refusal::invalid(format!(
                "a project's name has 1 to {MAX_NAME_BYTES} bytes and no slash, and does not start with a dot"
            )));
        }
        let is_taken = |other: &Project| other.id != project.id && other.name.eq_ignore_ascii_case(&name);
        if let Some(other) = self.record.projects_named(&name)?.into_iter().find(is_taken) {
            return Err(Refusal::invalid(format!(
                "{} has that name; `hansard projects merge` makes two one",
                other.key
            )));
        }
        self.decide(actor, |tx| {
            let address = lead_address(tx, &project)?;
            tx.put_decision(None, &Decision::Rename { address, name })?;
            Ok(address)
        })
    }

    /// Takes one address out of its project, whatever the clues say.
    pub fn split_project(&self, key: &str, actor: Actor) -> Result<ProjectView> {
        let address = self.record.address(&stored_name(&self.record, key.trim_end_matches('/'))?)?;
        let address = address
            .ok_or_else(|| Refusal::not_found(format!("`{key}` is no address; `hansard projects` lists them")))?;
        self.decide(actor, |tx| {
            tx.put_decision(None, &Decision::Split { address: address.id })?;
            Ok(address.id)
        })
    }

    /// Takes back the last merge, rename or split, and returns the project that it was about.
    pub fn undo_project_change(&self, actor: Actor) -> Result<ProjectView> {
        self.decide(actor, |tx| {
            let last = tx.decisions()?.pop();
            let (number, decision) = last.ok_or_else(|| {
                Refusal::not_found(
                    "there is nothing to undo; `hansard projects split` takes an address out of a project",
                )
            })?;
            tx.drop_decision(number)?;
            let (Decision::Merge { from: address, .. }
            | Decision::Rename { address, .. }
            | Decision::Split { address }) = decision;
            Ok(address)
        })
    }

    /// Changes the decisions, and returns the project of the address that `change` gives.
    fn decide(&self, actor: Actor, change: impl FnOnce(&Tx) -> Result<AddressId>) -> Result<ProjectView> {
        // It decides which standing rules a session gets.
        if actor == Actor::Agent {
            return Err(Refusal::invalid("only the user can merge, rename or split projects"));
        }
        let address = self.keep(change)?;
        // The graph names each file and command by its project.
        Writer::acquire(&self.home, &self.config, &|_| {})?.catch_up()?;
        let store = Self::open(self.home.clone())?;
        store.view_of(&store.record.project(address)?.context("the project is no longer in the record")?)
    }
}

fn lead_address(tx: &Tx, project: &Project) -> Result<AddressId> {
    Ok(tx.address(&project.key)?.context("the project is no longer in the record")?.id)
}
