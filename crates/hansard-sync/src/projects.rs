//! One project under its local key and its name in a space.
//!
//! A project with a remote goes by that. Any other goes by `local/MARK/FOLDER`, where the mark is its repository's first
//! commit, or failing that a hash of its path below the home folder. A local project with the same mark is the same.
//!
//! What goes out is chosen by address. One that joins a shared project later stays here until the user shares again.

use std::collections::BTreeSet;

use anyhow::Result;
use hansard_home::redact::stored_name;
use hansard_home::{Home, Writer};
use hansard_model::Uid;
use hansard_projects::git::first_commit;
use hansard_projects::{LOCAL, Location, Share, is_path, is_same, mark_in, slashed};
use hansard_store::{Address, Record};

use crate::link::Link;
use crate::space::{GLOBAL, Space, State};

fn path_mark(folder: &str, home: &Home) -> String {
    let user = slashed(&home.environment.home.to_string_lossy());
    format!("{:016x}", Uid::of(&["folder", folder.strip_prefix(&user).unwrap_or(folder)]).number())
}

/// One address whose history goes to the space.
pub struct Outlet {
    /// The project's name in the space.
    pub name: String,
    /// None for the notes and facts that belong to no project.
    pub address: Option<Address>,
    pub share: Share,
    /// The name under which its progress is kept.
    pub mark: String,
}

impl Outlet {
    pub fn key(&self) -> Option<&str> {
        self.address.as_ref().map(|address| address.key.as_str())
    }
}

impl Space {
    /// Everything that goes out, as far as it has any history.
    pub fn outlets(&self, record: &Record) -> Result<Vec<Outlet>> {
        let mut outlets = Vec::new();
        for (name, share) in &self.projects.shares {
            let outlet = |address, mark| Outlet { name: name.clone(), address, share: *share, mark };
            if name == GLOBAL {
                outlets.push(outlet(None, name.clone()));
                continue;
            }
            let main = self.projects.local_key(record, name)?;
            outlets.extend(record.address(&main)?.map(|address| outlet(Some(address), name.clone())));
            let project = record.project_by_key(&main)?;
            // A linked folder that has gained a remote keeps its earlier history at its own address.
            let others: BTreeSet<&String> = self
                .projects
                .further_addresses
                .get(name)
                .into_iter()
                .flatten()
                .chain(self.projects.links.get(name))
                .collect();
            for key in others {
                let Some(address) = record.address(&stored_name(record, key)?)? else { continue };
                let is_split_off = project.is_some() && record.project_at(address.id)? != project;
                if address.key != main && !is_split_off {
                    let mark = format!("{name} {}", Uid::of(&[key]));
                    outlets.push(outlet(Some(address), mark));
                }
            }
        }
        Ok(outlets)
    }

    /// The keys of the addresses that are part of a shared project, and do not go out.
    pub fn unshared_addresses(&self, record: &Record) -> Result<Vec<String>> {
        let shared: Vec<Address> = self.outlets(record)?.into_iter().filter_map(|outlet| outlet.address).collect();
        let mut unshared = BTreeSet::new();
        for address in &shared {
            let Some(project) = record.project_at(address.id)? else { continue };
            for other in record.addresses_of(&project)? {
                if !shared.contains(&other) && !record.own_sessions_after(other.id, 0, Default::default())?.is_empty() {
                    unshared.insert(other.key);
                }
            }
        }
        Ok(unshared.into_iter().collect())
    }

    /// The keys of all the addresses from which something may have gone out under one of these names.
    pub fn keys_ever_sent(&self, record: &Record, names: &BTreeSet<String>) -> Result<BTreeSet<String>> {
        let mut keys = BTreeSet::new();
        for name in names {
            keys.insert(self.projects.local_key(record, name)?);
        }
        for key in self.projects.once_shared.iter().chain(self.projects.links.values()) {
            keys.insert(stored_name(record, key)?);
        }
        for key in keys.clone() {
            if let Some(project) = record.project_by_key(&key)? {
                keys.extend(record.addresses_of(&project)?.into_iter().map(|address| address.key));
            }
        }
        Ok(keys)
    }

    /// The name that a local project has, or would have, in the space.
    pub fn name_of(&self, record: &Record, key: &str, home: &Home) -> Result<String> {
        for name in self.projects.shares.keys().chain(self.projects.links.keys()) {
            if self.projects.local_key(record, name)? == key {
                return Ok(name.clone());
            }
        }
        if !is_path(key) {
            return Ok(key.to_owned());
        }
        let mark = first_commit(key).unwrap_or_else(|| path_mark(key, home));
        Ok(format!("{LOCAL}{mark}/{}", key.rsplit('/').next().unwrap_or_default()))
    }

    /// Makes a project of the space one with a local one, and moves what has been pulled of it.
    pub fn link(&mut self, writer: &Writer, name: &str, key: &str) -> Result<()> {
        let id = self.id.to_string();
        writer.record.write(|tx| {
            let into = tx.ensure_address(key)?;
            if let Some(from) = tx.address(name)?.filter(|from| *from != into) {
                tx.merge_address(&from, &into)?;
            }
            let earlier_key = self.projects.local_key(tx, name)?;
            if let Some(earlier) = tx.address(&earlier_key)?.filter(|earlier| *earlier != into) {
                for (session, last) in tx.others_sessions(earlier.id)? {
                    if tx.was_pulled(&id, last)? {
                        tx.move_session(session, &into)?;
                    }
                }
            }
            if earlier_key != key {
                // What was sent under this name was the other project's.
                let mut state = State::of(tx, self)?;
                state.marks.retain(|other, _| !is_same(name, other));
                tx.put_sharing(&id, State::KEY, &state)?;
            }
            anyhow::Ok(())
        })?;
        self.projects
            .links
            .iter_mut()
            .filter(|(other, _)| is_same(name, other))
            .for_each(|(_, old)| key.clone_into(old));
        self.projects.links.insert(name.to_owned(), key.to_owned());
        self.save(writer.home)?;
        hansard_engine::catch_up(writer)
    }
}

impl Link<'_> {
    /// Links the space's projects without a remote to those here that have their mark, the current folder's included.
    pub fn recognise_projects(&mut self) -> Result<()> {
        let is_unlinked = |name: &&String| mark_in(name).is_some() && !self.space.projects.links.contains_key(*name);
        let unlinked: Vec<String> = self.state.projects.iter().filter(is_unlinked).cloned().collect();
        if unlinked.is_empty() {
            return Ok(());
        }
        let here = Location::of(&self.home.cwd.to_string_lossy(), None, false, &self.home.environment.home);
        let mut keys = vec![here.key(&self.record)?];
        for address in self.record.addresses() {
            keys.push(address?.0.key);
        }
        for key in keys.into_iter().filter(|key| is_path(key)) {
            let root = self.state.roots.get(&key).cloned().or_else(|| first_commit(&key));
            self.state.roots.extend(root.clone().map(|root| (key.clone(), root)));
            let marks = [root, Some(path_mark(&key, self.home))];
            for name in unlinked.iter().filter(|name| marks.iter().any(|mark| mark.as_deref() == mark_in(name))) {
                if !self.space.projects.links.contains_key(name) {
                    self.space.link(&Writer::acquire(self.home, self.config, self.progress)?, name, &key)?;
                }
            }
        }
        Ok(())
    }
}
