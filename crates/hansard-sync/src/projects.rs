//! One project under its local key and its name in a space.
//!
//! A project with a remote goes by that. Any other goes by `local/MARK/FOLDER`, where the mark is its repository's
//! first commit, or failing that a hash of its path below the home folder. A local project with the same mark is the
//! same.
//!
//! What goes out is chosen by address. One that joins a shared project later stays here until the user shares again.

use std::collections::BTreeSet;

use anyhow::Result;
use hansard_engine::catch_up;
use hansard_home::redact::stored_name;
use hansard_home::{Home, Writer};
use hansard_model::{Note, SessionId, Uid};
use hansard_projects::git::first_commit;
use hansard_projects::{LOCAL_PREFIX, Location, Share, is_path, is_same_project, mark_in, slashed};
use hansard_store::{Address, Record, Tx};

use crate::space::{GLOBAL, Space};
use crate::state::SyncState;
use crate::visit::SpaceVisit;

/// One address whose history goes to the space.
pub struct Outlet {
    /// The project's name in the space.
    pub name: String,
    /// None for the notes and facts that belong to no project.
    pub address: Option<Address>,
    pub share: Share,
    /// The name under which its progress is kept.
    pub cursor_name: String,
}

impl Outlet {
    pub fn key(&self) -> Option<&str> {
        self.address.as_ref().map(|address| address.key.as_str())
    }

    /// What its notes and facts give as their project in a bundle.
    pub fn project_name(&self) -> Option<String> {
        self.address.is_some().then(|| self.name.clone())
    }

    /// Whether this revision is at the outlet's address, and was written by the store's owner.
    pub fn has_own_note(&self, note: &Note) -> bool {
        note.project.as_deref() == self.key() && note.author.is_none()
    }
}

impl Space {
    /// The names of the projects that are shared in just this way.
    pub fn shared_as(&self, share: Share) -> impl Iterator<Item = &String> {
        self.projects.shares.iter().filter(move |(_, shared)| **shared == share).map(|(name, _)| name)
    }

    /// Everything that goes out, as far as it has any history.
    pub fn outlets(&self, record: &Record) -> Result<Vec<Outlet>> {
        let mut outlets = Vec::new();
        for (name, share) in &self.projects.shares {
            if name == GLOBAL {
                outlets.push(Outlet { name: name.clone(), address: None, share: *share, cursor_name: name.clone() });
            } else {
                outlets.extend(self.outlets_of(record, name, *share)?);
            }
        }
        Ok(outlets)
    }

    /// The address that stands for a shared project's name, and then the others that were shared with it.
    fn outlets_of(&self, record: &Record, name: &str, share: Share) -> Result<Vec<Outlet>> {
        let outlet =
            |address, cursor_name| Outlet { name: name.to_owned(), address: Some(address), share, cursor_name };
        let mut outlets = Vec::new();
        let main = self.projects.local_key(record, name)?;
        if let Some(address) = record.address(&main)? {
            outlets.push(outlet(address, name.to_owned()));
        }
        let project = record.project_by_key(&main)?;
        let mut others: BTreeSet<&String> = self.projects.further_addresses.get(name).into_iter().flatten().collect();
        // A linked folder that has gained a remote keeps its earlier history at its own address.
        others.extend(self.projects.links.get(name));
        for key in others {
            let Some(address) = record.address(&stored_name(record, key)?)? else { continue };
            let is_split_off = project.is_some() && record.project_at(address.id)? != project;
            if address.key != main && !is_split_off {
                outlets.push(outlet(address, format!("{name} {}", Uid::of(&[key]))));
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
                if !shared.contains(&other) && !own_sessions_at(record, &other)?.is_empty() {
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
        let folder = key.rsplit('/').next().unwrap_or_default();
        Ok(format!("{LOCAL_PREFIX}{mark}/{folder}"))
    }

    /// Makes the space's project `name` one with the local project `key`, and moves what has been pulled of it.
    pub fn link(&mut self, writer: &Writer, name: &str, key: &str) -> Result<()> {
        writer.record.write(|tx| self.move_pulled_history(tx, name, key))?;
        for (other, linked) in &mut self.projects.links {
            if is_same_project(name, other) {
                key.clone_into(linked);
            }
        }
        self.projects.links.insert(name.to_owned(), key.to_owned());
        self.save(writer.home)?;
        catch_up(writer)
    }

    fn move_pulled_history(&self, tx: &Tx, name: &str, key: &str) -> Result<()> {
        let space_id = self.id.to_string();
        let into = tx.ensure_address(key)?;
        // What was pulled before any link is at an address that has the name itself as its key.
        if let Some(unlinked) = tx.address(name)?.filter(|unlinked| *unlinked != into) {
            tx.merge_address(&unlinked, &into)?;
        }
        // From a project that was linked before, only the teammates' sessions move.
        let earlier_key = self.projects.local_key(tx, name)?;
        if let Some(earlier) = tx.address(&earlier_key)?.filter(|earlier| *earlier != into) {
            for (session, last) in tx.others_sessions(earlier.id)? {
                if tx.was_pulled(&space_id, last)? {
                    tx.move_session(session, &into)?;
                }
            }
        }
        if earlier_key != key {
            // What was sent under this name was the other project's, so this one is sent from its beginning.
            let mut state = SyncState::of(tx, self)?;
            state.marks.retain(|other, _| !is_same_project(name, other));
            state.put(tx, &space_id)?;
        }
        Ok(())
    }
}

impl SpaceVisit<'_> {
    /// Links the space's projects without a remote to those here that have their mark, the current folder's included.
    pub fn recognise_projects(&mut self) -> Result<()> {
        let is_unlinked = |name: &&String| mark_in(name).is_some() && !self.space.projects.links.contains_key(*name);
        let unlinked: Vec<String> = self.state.projects.iter().filter(is_unlinked).cloned().collect();
        if unlinked.is_empty() {
            return Ok(());
        }
        for folder in self.local_folders()? {
            let marks = self.marks_of(&folder);
            for name in &unlinked {
                let has_mark = marks.iter().any(|mark| Some(mark.as_str()) == mark_in(name));
                // An earlier folder may have taken the name.
                if has_mark && !self.space.projects.links.contains_key(name) {
                    let writer = Writer::acquire(self.home, self.config, self.progress)?;
                    self.space.link(&writer, name, &folder)?;
                }
            }
        }
        Ok(())
    }

    /// The keys of the projects here that have no remote, the current folder's first.
    fn local_folders(&self) -> Result<Vec<String>> {
        let here = Location::of(&self.home.cwd.to_string_lossy(), None, false, &self.home.environment.home);
        let mut keys = vec![here.key(&self.record)?];
        for listed in self.record.addresses() {
            let (address, _) = listed?;
            keys.push(address.key);
        }
        keys.retain(|key| is_path(key));
        Ok(keys)
    }

    /// The marks by which a folder may be known. Its first commit is remembered, since finding it runs `git`.
    fn marks_of(&mut self, folder: &str) -> Vec<String> {
        let mut marks = Vec::new();
        if let Some(commit) = self.state.roots.get(folder).cloned().or_else(|| first_commit(folder)) {
            self.state.roots.insert(folder.to_owned(), commit.clone());
            marks.push(commit);
        }
        marks.push(path_mark(folder, self.home));
        marks
    }
}

/// Every session of the store's owner at an address.
pub fn own_sessions_at(record: &Record, address: &Address) -> Result<Vec<SessionId>> {
    Ok(record.own_sessions_after(address.id, 0, SessionId::default())?)
}

/// The mark of a folder without a first commit.
fn path_mark(folder: &str, home: &Home) -> String {
    let user_home = slashed(&home.environment.home.to_string_lossy());
    let below_home = folder.strip_prefix(&user_home).unwrap_or(folder);
    format!("{:016x}", Uid::of(&["folder", below_home]).number())
}
