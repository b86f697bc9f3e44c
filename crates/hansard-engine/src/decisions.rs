//! The user's say in what a project is: merging, renaming and splitting, and taking those back.

use std::path::Path;

use anyhow::{Context, Result};
use hansard_home::redact::{Redactor, stored_name};
use hansard_home::{Store, Writer};
use hansard_model::AddressId;
use hansard_projects::{ProjectView, Projects};
use hansard_request::{Actor, Refusal};
use hansard_store::{Decision, Project, Tx};

use crate::indexing;

const MAX_NAME_BYTES: usize = 100;
const PROJECT_GONE: &str = "the project is no longer in the record";
const NOTHING_TO_UNDO: &str = "there is nothing to undo; `hansard projects split` takes an address out of a project";

/// Takes the user's decisions about a store's projects.
#[derive(Clone, Copy)]
pub struct Decisions<'a> {
    store: &'a Store,
}

impl<'a> Decisions<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }

    /// Makes two projects one, under the second's name. What is shared and what a token sees stay as they are.
    pub fn merge_projects(&self, from: &str, into: &str, actor: Actor) -> Result<ProjectView> {
        let projects = Projects::of(self.store);
        let from = projects.existing_project(from)?;
        let is_new_checkout = self.store.home.cwd.join(into).is_dir() && projects.one_project(into)?.is_none();
        let known = if is_new_checkout { None } else { Some(projects.existing_project(into)?) };
        if known.as_ref() == Some(&from) {
            return Err(Refusal::invalid(format!("both are {} already", from.key)));
        }
        self.decide(actor, |tx| {
            let into = match known {
                Some(project) => lead_address(tx, &project)?,
                None => {
                    let (address, _) = projects.location(Path::new(into)).settle(tx)?;
                    address.id
                }
            };
            tx.put_decision(None, &Decision::Merge { from: lead_address(tx, &from)?, into })?;
            Ok(into)
        })
    }

    /// Gives a project a name of the user's, which no other project may have.
    pub fn rename_project(&self, project: &str, name: &str, actor: Actor) -> Result<ProjectView> {
        let project = Projects::of(self.store).existing_project(project)?;
        let name = Redactor::of(&self.store.record)?.masked(name.trim());
        check_name(&name)?;
        let is_taken = |other: &Project| other.id != project.id && other.name.eq_ignore_ascii_case(&name);
        if let Some(other) = self.store.record.projects_named(&name)?.into_iter().find(is_taken) {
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
        let record = &self.store.record;
        let stored_key = stored_name(record, key.trim_end_matches('/'))?;
        let Some(address) = record.address(&stored_key)? else {
            return Err(Refusal::not_found(format!("`{key}` is no address; `hansard projects` lists them")));
        };
        self.decide(actor, |tx| {
            tx.put_decision(None, &Decision::Split { address: address.id })?;
            Ok(address.id)
        })
    }

    /// Takes back the last merge, rename or split, and returns the project that it was about.
    pub fn undo_project_change(&self, actor: Actor) -> Result<ProjectView> {
        self.decide(actor, |tx| {
            let Some((number, decision)) = tx.decisions()?.pop() else {
                return Err(Refusal::not_found(NOTHING_TO_UNDO));
            };
            tx.drop_decision(number)?;
            Ok(match decision {
                Decision::Merge { from, .. } => from,
                Decision::Rename { address, .. } | Decision::Split { address } => address,
            })
        })
    }

    /// Changes the decisions, and returns the project of the address that `change` gives.
    fn decide(&self, actor: Actor, change: impl FnOnce(&Tx) -> Result<AddressId>) -> Result<ProjectView> {
        // A session's project decides which standing rules it gets.
        if actor == Actor::Agent {
            return Err(Refusal::invalid("only the user can merge, rename or split projects"));
        }
        let address = hansard_projects::write_and_regroup(self.store, change)?;
        // The graph names each file and command by its project.
        indexing::catch_up(&Writer::acquire(&self.store.home, &self.store.config, &|_| {})?)?;
        let store = Store::open(self.store.home.clone())?;
        let project = store.record.project_at(address)?.context(PROJECT_GONE)?;
        Projects::of(&store).view_of(&project)
    }
}

fn check_name(name: &str) -> Result<()> {
    // A name with a slash or a leading dot would be taken for a folder.
    let is_plain = !name.contains(|c: char| c.is_control() || c == '/' || c == '\\') && !name.starts_with('.');
    if !is_plain || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
        return Err(Refusal::invalid(format!(
            "a project's name has 1 to {MAX_NAME_BYTES} bytes and no slash, and does not start with a dot"
        )));
    }
    Ok(())
}

/// The address that stands for a project in a decision: the one whose key is the project's.
fn lead_address(tx: &Tx, project: &Project) -> Result<AddressId> {
    Ok(tx.address(&project.key)?.context(PROJECT_GONE)?.id)
}
