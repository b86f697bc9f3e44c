//! Choosing what goes through a space.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::projects::is_same;
use super::pull::read_all_again;
use super::roster::{PEERS, Peer};
use super::space::{GLOBAL, Share, Space, State, is_shareable};
use super::view::{self, SharePreview, SpaceStatus};
use crate::capture::Writer;
use crate::home::Lock;
use crate::{Hansard, Refusal, curate};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct ShareRequest {
    /// This project instead of the current one: a folder, a name or a remote
    #[arg(long, value_name = "DIR")]
    pub project: Option<String>,
    /// The notes and facts that belong to no project; only your own machines take them
    #[arg(long, conflicts_with = "project")]
    pub global: bool,
    /// Only notes, skills, facts and summaries, and no transcripts
    #[arg(long)]
    pub notes_only: bool,
}

impl Hansard {
    /// The key of the project that is meant, whether or not it has any history yet.
    fn project_key(&self, name: Option<&str>) -> Result<String> {
        let name = name.unwrap_or(".");
        match self.one_project(name)? {
            Some(project) => Ok(project.key),
            None if self.home.cwd.join(name).is_dir() => Ok(self.place(Path::new(name)).key(&self.record)?),
            None => Err(Refusal::not_found(format!("there is no folder {name}"))),
        }
    }

    /// A project's local key, and its name in the space.
    fn shared_as(&self, space: &Space, request: &ShareRequest) -> Result<(Option<String>, String)> {
        if request.global {
            return Ok((None, GLOBAL.to_owned()));
        }
        let key = self.project_key(request.project.as_deref())?;
        let name = space.name_of(&self.record, &key, &self.home)?;
        let linked = space.local_key(&self.record, &name)?;
        if space.links.contains_key(&name) && linked != key {
            return Err(Refusal::invalid(format!(
                "{linked} is another copy of this project, and the one that the space knows; \
                 `hansard sync link {name}` makes it this one"
            )));
        }
        Ok((Some(key), name))
    }

    pub fn share_preview(&self, space: Option<&str>, request: &ShareRequest) -> Result<SharePreview> {
        let space = Space::called(&self.home, space)?;
        let (key, project) = self.shared_as(&space, request)?;
        let (notes, facts) = view::own_notes_and_facts(&self.record, key.as_deref(), 0)?;
        let peers: Vec<Peer> = self.record.sharing_below(&space.id.to_string(), PEERS)?;
        let readers: BTreeSet<_> =
            peers.into_iter().filter(|peer| peer.is_active(&space.roster)).filter_map(|peer| peer.author).collect();
        let mut preview = SharePreview {
            url: space.location.url(),
            project,
            notes,
            facts,
            readers: readers.into_iter().collect(),
            ..SharePreview::default()
        };
        let known = key.map(|key| self.record.project_by_key(&key)).transpose()?.flatten();
        for id in known.map(|project| self.record.own_sessions_after(project.id, 0, 0)).transpose()?.unwrap_or_default()
        {
            let Some(session) = self.record.session(id)?.filter(is_shareable) else {
                continue;
            };
            preview.summaries += u64::from(self.record.event_row_by_uid(curate::summary_id(session.uid))?.is_some());
            if !request.notes_only {
                preview.sessions += 1;
                preview.events += session.events;
                preview.bytes += session.prose_bytes + session.tool_bytes;
            }
        }
        Ok(preview)
    }

    /// From the next sync on, the project's past and future go to the space.
    pub fn share(&self, space: Option<&str>, request: &ShareRequest) -> Result<SpaceStatus> {
        self.change(space, |space| {
            let (key, name) = self.shared_as(space, request)?;
            if let Some(key) = key.filter(|key| *key != name && !space.links.contains_key(&name)) {
                space.link(&Writer::acquire(&self.home, &self.config, &|_| {})?, &name, &key)?;
            }
            space
                .shares
                .insert(name, if request.notes_only || request.global { Share::Notes } else { Share::Sessions });
            Ok(())
        })
    }

    /// Sends no more of the project. What was sent stays.
    pub fn unshare(&self, space: Option<&str>, request: &ShareRequest) -> Result<SpaceStatus> {
        self.change(space, |space| {
            let name = self.shared_as(space, request)?.1;
            space
                .shares
                .remove(&name)
                .map(drop)
                .ok_or_else(|| Refusal::not_found("it is not shared; `hansard sync status` lists what is"))
        })
    }

    /// Pulls only these projects, and those that are shared from here. None of them stands for all.
    pub fn pull_only(&self, space: Option<&str>, projects: &[String]) -> Result<SpaceStatus> {
        self.change(space, |space| {
            let name = |project: &String| match self.in_space(space, project) {
                // A remote can be named before anything has been pulled.
                Err(_) if project.contains('/') && !self.home.cwd.join(project).exists() => Ok(project.clone()),
                Err(_) => space.name_of(&self.record, &self.project_key(Some(project))?, &self.home),
                found => found,
            };
            space.only = projects.iter().map(name).collect::<Result<_>>()?;
            space.accepted.extend(space.only.clone());
            Ok(())
        })
    }

    /// Declares a project of the space to be the current folder's.
    pub fn link_project(&self, space: Option<&str>, project: &str) -> Result<SpaceStatus> {
        self.change(space, |space| {
            let (name, key) = (self.in_space(space, project)?, self.project_key(None)?);
            for shared in space.shares.keys().filter(|shared| is_same(shared, &name)) {
                let sent = space.local_key(&self.record, shared)?;
                if sent != key {
                    return Err(Refusal::invalid(format!(
                        "this folder would be sent in the place of {sent}; run `hansard sync unshare` there first"
                    )));
                }
            }
            space.accepted.insert(name.clone());
            space.link(&Writer::acquire(&self.home, &self.config, &|_| {})?, &name, &key)
        })
    }

    /// Has teammates' notes and sessions injected in a project, or no longer, without sharing any of it.
    pub fn accept(&self, space: Option<&str>, project: Option<&str>, is_accepted: bool) -> Result<SpaceStatus> {
        self.change(space, |space| {
            let key = self.project_key(project)?;
            let name = space.name_of(&self.record, &key, &self.home)?;
            if is_accepted {
                space.accepted.insert(name);
            } else if space.shares.contains_key(&name) {
                return Err(Refusal::invalid("a shared project is always accepted; run `hansard sync unshare` first"));
            } else {
                space.accepted.retain(|other| !is_same(other, &name));
            }
            Ok(())
        })
    }

    /// The project of the space that has this name, or this last part of one.
    fn in_space(&self, space: &Space, name: &str) -> Result<String> {
        let mut seen = State::of(&self.record, space)?.projects;
        seen.retain(|project| project == name || project.rsplit('/').next() == Some(name));
        seen.pop_first().filter(|_| seen.is_empty()).ok_or_else(|| {
            Refusal::not_found(format!("`{name}` is not one project of the space; `hansard sync status` lists them"))
        })
    }

    fn change(&self, space: Option<&str>, change: impl FnOnce(&mut Space) -> Result<()>) -> Result<SpaceStatus> {
        let _lock = self.home.lock(Lock::Sync)?;
        let (mut space, record) = (Space::called(&self.home, space)?, self.writable()?);
        let (before, id) = (space.clone(), space.id.to_string());
        change(&mut space)?;
        // What was passed over is in bundles that count as read.
        if State::of(&record, &space)?.projects.iter().any(|project| space.wants(project) && !before.wants(project)) {
            read_all_again(&record, &id)?;
        }
        space.save(&self.home)?;
        view::status(&record, &space)
    }
}
