//! Choosing what goes through a space.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use hansard_home::{Lock, Writer};
use hansard_model::Uid;
use hansard_projects::{Projects, Share, is_same};
use hansard_request::Refusal;

use crate::pull::read_all_again;
use crate::roster::{PEERS, Peer};
use crate::sharing::Sharing;
use crate::space::{GLOBAL, Space, State, is_shareable};
use crate::view::{self, SharePreview, SpaceStatus};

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

impl Sharing<'_> {
    /// The key of the project that is meant, whether or not it has any history yet.
    fn project_key(&self, name: Option<&str>) -> Result<String> {
        let name = name.unwrap_or(".");
        match Projects::of(self.store).one_project(name)? {
            Some(project) => Ok(project.key),
            None if self.store.home.cwd.join(name).is_dir() => {
                Ok(Projects::of(self.store).place(Path::new(name)).key(&self.store.record)?)
            }
            None => Err(Refusal::not_found(format!("there is no folder {name}"))),
        }
    }

    /// The keys of all of that project's addresses. A remote that has only just been set is among them.
    fn project_keys(&self, name: Option<&str>) -> Result<Vec<String>> {
        let key = self.project_key(name)?;
        let Some(project) = self.store.record.project_by_key(&key)? else { return Ok(vec![key]) };
        let mut keys: Vec<String> =
            self.store.record.addresses_of(&project)?.into_iter().map(|address| address.key).collect();
        let place = Projects::of(self.store).place(Path::new(name.unwrap_or(".")));
        let newest = place.key(&self.store.record)?;
        if place.certain && !keys.contains(&newest) && place.project(&self.store.record)? == Some(project) {
            keys.push(newest);
        }
        Ok(keys)
    }

    /// The names under which any of these addresses is shared.
    fn shared_names(&self, space: &Space, keys: &[String]) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for name in space.projects.shares.keys() {
            if keys.contains(&space.projects.local_key(&self.store.record, name)?) {
                names.push(name.clone());
            }
        }
        Ok(names)
    }

    /// A project's name in the space, and the key of the address that stands for that name. It keeps the name that it
    /// is shared under, or else one that teammates use.
    fn name_in(&self, space: &Space, keys: &[String]) -> Result<(String, String)> {
        for name in space.projects.shares.keys().chain(&State::of(&self.store.record, space)?.projects) {
            let key = space.projects.local_key(&self.store.record, name)?;
            if keys.contains(&key) {
                return Ok((space.name_of(&self.store.record, &key, &self.store.home)?, key));
            }
        }
        let key = keys[0].clone();
        let name = space.name_of(&self.store.record, &key, &self.store.home)?;
        let linked = space.projects.local_key(&self.store.record, &name)?;
        if space.projects.links.contains_key(&name) && linked != key {
            return Err(Refusal::invalid(format!(
                "{linked} is another copy of this project, and the one that the space knows; \
                 `hansard sync link {name}` makes it this one"
            )));
        }
        Ok((name, key))
    }

    pub fn share_preview(&self, space: Option<&str>, request: &ShareRequest) -> Result<SharePreview> {
        let space = Space::called(&self.store.home, space)?;
        let peers: Vec<Peer> = self.store.record.sharing_below(&space.id.to_string(), PEERS)?;
        let readers: BTreeSet<_> =
            peers.into_iter().filter(|peer| peer.is_active(&space.roster)).filter_map(|peer| peer.author).collect();
        let mut preview = SharePreview {
            url: space.location.url(),
            readers: readers.into_iter().collect(),
            ..SharePreview::default()
        };
        if request.global {
            (preview.notes, preview.facts) = view::own_notes_and_facts(&self.store.record, None, 0)?;
            return Ok(preview);
        }
        let keys = self.project_keys(request.project.as_deref())?;
        for key in &keys {
            self.count_for_preview(key, request, &mut preview)?;
        }
        Ok(SharePreview { project: self.name_in(&space, &keys)?.0, addresses: keys, ..preview })
    }

    fn count_for_preview(&self, key: &str, request: &ShareRequest, preview: &mut SharePreview) -> Result<()> {
        let Some(address) = self.store.record.address(key)? else { return Ok(()) };
        let (notes, facts) = view::own_notes_and_facts(&self.store.record, Some(key), 0)?;
        preview.notes += notes;
        preview.facts += facts;
        for id in self.store.record.own_sessions_after(address.id, 0, Default::default())? {
            let Some(session) = self.store.record.session(id)?.filter(is_shareable) else { continue };
            preview.summaries += u64::from(self.store.record.event_row_by_uid(Uid::summary_of(session.uid))?.is_some());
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
        self.change(space, |space| {
            if request.global {
                space.projects.shares.insert(GLOBAL.to_owned(), Share::Notes);
                return Ok(());
            }
            let keys = self.project_keys(request.project.as_deref())?;
            let (name, key) = self.name_in(space, &keys)?;
            if key != name && !space.projects.links.contains_key(&name) {
                space.link(&Writer::acquire(&self.store.home, &self.store.config, &|_| {})?, &name, &key)?;
            }
            let share = if request.notes_only { Share::Notes } else { Share::Sessions };
            space.projects.shares.insert(name.clone(), share);
            // Two projects that were shared and then merged each keep their name.
            let mut further: BTreeSet<String> = keys.iter().cloned().collect();
            for shared in self.shared_names(space, &keys)? {
                further.remove(&space.projects.local_key(&self.store.record, &shared)?);
                space.projects.further_addresses.remove(&shared);
                space.projects.shares.insert(shared, share);
            }
            space.projects.once_shared.extend(further.iter().cloned());
            space.projects.further_addresses.insert(name, further);
            Ok(())
        })
    }

    /// Sends no more of the project. What was sent stays.
    pub fn unshare(&self, space: Option<&str>, request: &ShareRequest) -> Result<SpaceStatus> {
        self.change(space, |space| {
            let names = match request.global {
                true => vec![GLOBAL.to_owned()],
                false => self.shared_names(space, &self.project_keys(request.project.as_deref())?)?,
            };
            let before = space.projects.shares.len();
            space.projects.shares.retain(|name, _| !names.contains(name));
            space.projects.further_addresses.retain(|name, _| !names.contains(name));
            if space.projects.shares.len() == before {
                return Err(Refusal::not_found("it is not shared; `hansard sync status` lists what is"));
            }
            Ok(())
        })
    }

    /// Pulls only these projects, and those that are shared from here. None of them stands for all.
    pub fn pull_only(&self, space: Option<&str>, projects: &[String]) -> Result<SpaceStatus> {
        self.change(space, |space| {
            let name = |project: &String| match self.in_space(space, project) {
                // A remote can be named before anything has been pulled.
                Err(_) if project.contains('/') && !self.store.home.cwd.join(project).exists() => Ok(project.clone()),
                Err(_) => space.name_of(&self.store.record, &self.project_key(Some(project))?, &self.store.home),
                found => found,
            };
            space.projects.only = projects.iter().map(name).collect::<Result<_>>()?;
            space.projects.accepted.extend(space.projects.only.clone());
            Ok(())
        })
    }

    /// Declares a project of the space to be the current folder's.
    pub fn link_project(&self, space: Option<&str>, project: &str) -> Result<SpaceStatus> {
        self.change(space, |space| {
            let (name, key) = (self.in_space(space, project)?, self.project_key(None)?);
            for shared in space.projects.shares.keys().filter(|shared| is_same(shared, &name)) {
                let sent = space.projects.local_key(&self.store.record, shared)?;
                if sent != key {
                    return Err(Refusal::invalid(format!(
                        "this folder would be sent in the place of {sent}; run `hansard sync unshare` there first"
                    )));
                }
            }
            space.projects.accepted.insert(name.clone());
            space.link(&Writer::acquire(&self.store.home, &self.store.config, &|_| {})?, &name, &key)
        })
    }

    /// Has teammates' notes and sessions injected in a project, or no longer, without sharing any of it.
    pub fn accept(&self, space: Option<&str>, project: Option<&str>, is_accepted: bool) -> Result<SpaceStatus> {
        self.change(space, |space| {
            let keys = self.project_keys(project)?;
            if is_accepted {
                space.projects.accepted.insert(space.name_of(&self.store.record, &keys[0], &self.store.home)?);
                return Ok(());
            } else if !self.shared_names(space, &keys)?.is_empty() {
                return Err(Refusal::invalid("a shared project is always accepted; run `hansard sync unshare` first"));
            }
            for key in &keys {
                let name = space.name_of(&self.store.record, key, &self.store.home)?;
                space.projects.accepted.retain(|other| !is_same(other, &name));
            }
            Ok(())
        })
    }

    /// The project of the space that has this name, or this last part of one.
    fn in_space(&self, space: &Space, name: &str) -> Result<String> {
        let mut seen = State::of(&self.store.record, space)?.projects;
        seen.retain(|project| project == name || project.rsplit('/').next() == Some(name));
        seen.pop_first().filter(|_| seen.is_empty()).ok_or_else(|| {
            Refusal::not_found(format!("`{name}` is not one project of the space; `hansard sync status` lists them"))
        })
    }

    fn change(&self, space: Option<&str>, change: impl FnOnce(&mut Space) -> Result<()>) -> Result<SpaceStatus> {
        let _lock = self.store.home.lock(Lock::Sync)?;
        let (mut space, record) = (Space::called(&self.store.home, space)?, self.store.writable()?);
        let (before, id) = (space.clone(), space.id.to_string());
        change(&mut space)?;
        // What was passed over is in bundles that count as read.
        if State::of(&record, &space)?
            .projects
            .iter()
            .any(|project| space.projects.wants(project) && !before.projects.wants(project))
        {
            read_all_again(&record, &id)?;
        }
        space.save(&self.store.home)?;
        view::status(&record, &space)
    }
}
