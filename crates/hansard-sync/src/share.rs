//! The user's choices of what goes through a space: which projects are shared, pulled, linked and accepted.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use hansard_home::Writer;
use hansard_model::Uid;
use hansard_projects::{Projects, Share, is_same_project};
use hansard_request::Refusal;

use crate::peer::Peer;
use crate::projects::own_sessions_at;
use crate::pull::read_all_again;
use crate::sharing::Sharing;
use crate::space::{GLOBAL, Space, is_shareable};
use crate::state::SyncState;
use crate::status::{self, count_own};
use crate::view::{SharePreview, SpaceStatus};

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct ShareRequest {
    /// This project instead of the current one: a folder, a name or a remote
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR"))]
    pub project: Option<String>,
    /// The notes and facts that belong to no project; only your own machines take them
    #[cfg_attr(feature = "clap", arg(long, conflicts_with = "project"))]
    pub global: bool,
    /// Only notes, skills, facts and summaries, and no transcripts
    #[cfg_attr(feature = "clap", arg(long))]
    pub notes_only: bool,
}

/// A project's name in a space, and the key of the local address that stands for that name.
struct NamedProject {
    name: String,
    key: String,
}

impl Sharing<'_> {
    /// What [`Sharing::share`] would send at first, and who could read it.
    pub fn share_preview(&self, space: Option<&str>, request: &ShareRequest) -> Result<SharePreview> {
        let space = self.space(space)?;
        let peers = Peer::all(&self.store.record, &space.id.to_string())?;
        let active = peers.into_iter().filter(|peer| peer.is_active(&space.roster));
        let readers: BTreeSet<String> = active.filter_map(|peer| peer.author).collect();
        let mut preview =
            SharePreview { url: space.location.url(), readers: Vec::from_iter(readers), ..SharePreview::default() };
        if request.global {
            self.count_notes_and_facts(None, &mut preview)?;
            return Ok(preview);
        }
        let keys = self.project_keys(request.project.as_deref())?;
        for key in &keys {
            self.count_address(key, request, &mut preview)?;
        }
        preview.project = self.name_in(&space, &keys)?.name;
        preview.addresses = keys;
        Ok(preview)
    }

    fn count_notes_and_facts(&self, key: Option<&str>, preview: &mut SharePreview) -> Result<()> {
        let own = count_own(&self.store.record, key, 0)?;
        preview.notes += own.notes;
        preview.facts += own.facts;
        Ok(())
    }

    fn count_address(&self, key: &str, request: &ShareRequest, preview: &mut SharePreview) -> Result<()> {
        let record = &self.store.record;
        let Some(address) = record.address(key)? else { return Ok(()) };
        self.count_notes_and_facts(Some(key), preview)?;
        for id in own_sessions_at(record, &address)? {
            let Some(session) = record.session(id)?.filter(is_shareable) else { continue };
            if record.event_row_by_uid(Uid::summary_of(session.uid))?.is_some() {
                preview.summaries += 1;
            }
            if !request.notes_only {
                preview.sessions += 1;
                preview.events += session.events;
                preview.bytes += session.prose_bytes + session.tool_bytes;
            }
        }
        Ok(())
    }

    /// From the next sync on, the past and future of the addresses that the project now has go to the space.
    pub fn share(&self, space: Option<&str>, request: &ShareRequest) -> Result<SpaceStatus> {
        self.change_choices(space, |space| {
            if request.global {
                space.projects.shares.insert(GLOBAL.to_owned(), Share::Notes);
                return Ok(());
            }
            let share = if request.notes_only { Share::Notes } else { Share::Sessions };
            self.share_project(space, request.project.as_deref(), share)
        })
    }

    fn share_project(&self, space: &mut Space, project: Option<&str>, share: Share) -> Result<()> {
        let keys = self.project_keys(project)?;
        let NamedProject { name, key } = self.name_in(space, &keys)?;
        if key != name && !space.projects.links.contains_key(&name) {
            space.link(&self.writer()?, &name, &key)?;
        }
        space.projects.shares.insert(name.clone(), share);
        // Two projects that were shared and then merged each keep their name. The addresses that stand for no name go
        // out under this one.
        let mut further: BTreeSet<String> = keys.iter().cloned().collect();
        for shared in self.shared_names(space, &keys)? {
            further.remove(&self.local_key(space, &shared)?);
            space.projects.further_addresses.remove(&shared);
            space.projects.shares.insert(shared, share);
        }
        space.projects.once_shared.extend(further.iter().cloned());
        space.projects.further_addresses.insert(name, further);
        Ok(())
    }

    /// Sends no more of the project. What was sent stays.
    pub fn unshare(&self, space: Option<&str>, request: &ShareRequest) -> Result<SpaceStatus> {
        self.change_choices(space, |space| {
            let names = if request.global {
                vec![GLOBAL.to_owned()]
            } else {
                self.shared_names(space, &self.project_keys(request.project.as_deref())?)?
            };
            if !names.iter().any(|name| space.projects.shares.contains_key(name)) {
                return Err(Refusal::not_found("it is not shared; `hansard sync status` lists what is"));
            }
            for name in &names {
                space.projects.shares.remove(name);
                space.projects.further_addresses.remove(name);
            }
            Ok(())
        })
    }

    /// Pulls only these projects, and those that are shared from here. An empty list stands for all.
    pub fn pull_only(&self, space: Option<&str>, projects: &[String]) -> Result<SpaceStatus> {
        self.change_choices(space, |space| {
            let names = projects.iter().map(|project| self.name_to_pull(space, project));
            space.projects.only = names.collect::<Result<_>>()?;
            space.projects.accepted.extend(space.projects.only.clone());
            Ok(())
        })
    }

    /// The name in the space of a project that the user gave as one of the space's, as a remote or as a local one.
    fn name_to_pull(&self, space: &Space, project: &str) -> Result<String> {
        if let Ok(name) = self.find_in_space(space, project) {
            return Ok(name);
        }
        // A remote can be named before anything has been pulled.
        if project.contains('/') && !self.store.home.cwd.join(project).exists() {
            return Ok(project.to_owned());
        }
        self.name_of(space, &self.project_key(Some(project))?)
    }

    /// Declares a project of the space to be the current folder's.
    pub fn link_project(&self, space: Option<&str>, project: &str) -> Result<SpaceStatus> {
        self.change_choices(space, |space| {
            let name = self.find_in_space(space, project)?;
            let key = self.project_key(None)?;
            self.ensure_not_shared_from_elsewhere(space, &name, &key)?;
            space.projects.accepted.insert(name.clone());
            space.link(&self.writer()?, &name, &key)
        })
    }

    /// Linking a shared name to another folder would send that folder's history without the user having shared it.
    fn ensure_not_shared_from_elsewhere(&self, space: &Space, name: &str, key: &str) -> Result<()> {
        for shared in space.projects.shares.keys().filter(|shared| is_same_project(shared, name)) {
            let sent = self.local_key(space, shared)?;
            if sent != key {
                return Err(Refusal::invalid(format!(
                    "this folder would be sent in the place of {sent}; run `hansard sync unshare` there first"
                )));
            }
        }
        Ok(())
    }

    /// Has teammates' notes and sessions injected in a project, or no longer, without sharing any of it.
    pub fn accept(&self, space: Option<&str>, project: Option<&str>, is_accepted: bool) -> Result<SpaceStatus> {
        self.change_choices(space, |space| {
            let keys = self.project_keys(project)?;
            if !is_accepted {
                return self.stop_accepting(space, &keys);
            }
            space.projects.accepted.insert(self.name_of(space, &keys[0])?);
            Ok(())
        })
    }

    fn stop_accepting(&self, space: &mut Space, keys: &[String]) -> Result<()> {
        if !self.shared_names(space, keys)?.is_empty() {
            return Err(Refusal::invalid("a shared project is always accepted; run `hansard sync unshare` first"));
        }
        for key in keys {
            let name = self.name_of(space, key)?;
            space.projects.accepted.retain(|other| !is_same_project(other, &name));
        }
        Ok(())
    }

    /// Changes a space's choices under the sync lock, and saves them.
    fn change_choices(
        &self,
        space: Option<&str>,
        change: impl FnOnce(&mut Space) -> Result<()>,
    ) -> Result<SpaceStatus> {
        let _lock = self.lock()?;
        let mut space = self.space(space)?;
        let record = self.store.writable()?;
        let before = space.projects.clone();
        change(&mut space)?;
        // A project that was passed over until now is in bundles that count as read.
        let seen = SyncState::of(&record, &space)?.projects;
        if seen.iter().any(|project| space.projects.wants(project) && !before.wants(project)) {
            read_all_again(&record, &space.id.to_string())?;
        }
        space.save(&self.store.home)?;
        status::of_space(&record, &space)
    }

    fn writer(&self) -> Result<Writer<'_>> {
        Writer::acquire(&self.store.home, &self.store.config, &|_| {})
    }

    /// The key of the local project that the user means, whether or not it has any history yet.
    fn project_key(&self, name: Option<&str>) -> Result<String> {
        let name = name.unwrap_or(".");
        let projects = Projects::of(self.store);
        if let Some(project) = projects.one_project(name)? {
            return Ok(project.key);
        }
        if !self.store.home.cwd.join(name).is_dir() {
            return Err(Refusal::not_found(format!("there is no folder {name}")));
        }
        Ok(projects.location(Path::new(name)).key(&self.store.record)?)
    }

    /// The keys of all of that project's addresses. A remote that has only just been set is among them.
    fn project_keys(&self, name: Option<&str>) -> Result<Vec<String>> {
        let record = &self.store.record;
        let key = self.project_key(name)?;
        let Some(project) = record.project_by_key(&key)? else { return Ok(vec![key]) };
        let mut keys: Vec<String> = record.addresses_of(&project)?.into_iter().map(|address| address.key).collect();
        let place = Projects::of(self.store).location(Path::new(name.unwrap_or(".")));
        let newest = place.key(record)?;
        if place.certain && !keys.contains(&newest) && place.project(record)? == Some(project) {
            keys.push(newest);
        }
        Ok(keys)
    }

    /// The names under which any of these addresses is shared.
    fn shared_names(&self, space: &Space, keys: &[String]) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for name in space.projects.shares.keys() {
            if keys.contains(&self.local_key(space, name)?) {
                names.push(name.clone());
            }
        }
        Ok(names)
    }

    /// Names the project that has these addresses. It keeps the name that it is shared under, or else takes one that
    /// teammates use.
    fn name_in(&self, space: &Space, keys: &[String]) -> Result<NamedProject> {
        let seen = SyncState::of(&self.store.record, space)?.projects;
        for name in space.projects.shares.keys().chain(&seen) {
            let key = self.local_key(space, name)?;
            if keys.contains(&key) {
                return Ok(NamedProject { name: self.name_of(space, &key)?, key });
            }
        }
        let key = keys[0].clone();
        let name = self.name_of(space, &key)?;
        let linked = self.local_key(space, &name)?;
        if space.projects.links.contains_key(&name) && linked != key {
            return Err(Refusal::invalid(format!(
                "{linked} is another copy of this project, and the one that the space knows; \
                 `hansard sync link {name}` makes it this one"
            )));
        }
        Ok(NamedProject { name, key })
    }

    /// The project of the space that has this name, or this last part of one.
    fn find_in_space(&self, space: &Space, name: &str) -> Result<String> {
        let seen = SyncState::of(&self.store.record, space)?.projects;
        let mut matches =
            seen.into_iter().filter(|project| project == name || project.rsplit('/').next() == Some(name));
        if let Some(only) = matches.next()
            && matches.next().is_none()
        {
            return Ok(only);
        }
        Err(Refusal::not_found(format!("`{name}` is not one project of the space; `hansard sync status` lists them")))
    }

    fn local_key(&self, space: &Space, name: &str) -> Result<String> {
        space.projects.local_key(&self.store.record, name)
    }

    fn name_of(&self, space: &Space, key: &str) -> Result<String> {
        space.name_of(&self.store.record, key, &self.store.home)
    }
}
