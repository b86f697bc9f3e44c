//! One project under its local key and its name in a space.
//!
//! A project with a remote goes by that. Any other goes by `local/MARK/FOLDER`, where the mark is its repository's first
//! commit, or failing that a hash of its path below the home folder. A local project with the same mark is the same.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;
use hansard_model::Uid;
use hansard_store::{Project, Record};

use super::Link;
use super::space::{Space, State};
use crate::Home;
use crate::capture::Writer;
use crate::project::{Place, slashed, stored_name};

const LOCAL: &str = "local/";

fn is_path(key: &str) -> bool {
    key.starts_with('/') || key.get(1..3) == Some(":/")
}

fn first_commit(folder: &str) -> Option<String> {
    let git = Some(Path::new(folder).join(".git")).filter(|git| git.join("HEAD").exists())?;
    let mut command = Command::new("git");
    command.arg("--git-dir").arg(git).args(["rev-list", "--first-parent", "--max-parents=0", "HEAD"]);
    let output = command.stdin(Stdio::null()).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.get(..16)?.to_owned())
}

fn path_mark(folder: &str, home: &Home) -> String {
    let user = slashed(&home.places.home.to_string_lossy());
    format!("{:016x}", Uid::of(&["folder", folder.strip_prefix(&user).unwrap_or(folder)]).number())
}

fn mark_in(name: &str) -> Option<&str> {
    name.strip_prefix(LOCAL)?.split('/').next()
}

/// Two machines can have one project in folders of different names.
pub fn is_same(name: &str, other: &str) -> bool {
    name == other || (mark_in(name).is_some() && mark_in(name) == mark_in(other))
}

impl Space {
    /// Whether this project of the space is pulled.
    pub fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().chain(self.shares.keys()).any(|other| is_same(name, other))
    }

    /// The key that a project of the space has here. A link follows a repository that gains a remote, but not a folder
    /// that joins the project above it, which would share more than was chosen.
    pub fn local_key(&self, record: &Record, name: &str) -> Result<String> {
        let linked = self
            .links
            .get(name)
            .or_else(|| self.links.iter().find(|(other, _)| is_same(name, other)).map(|(_, key)| key));
        Ok(match linked {
            Some(key) => {
                let key = stored_name(record, key)?;
                record.folder(&key)?.filter(|folder| folder.certain).map_or(key, |folder| folder.project.key)
            }
            // Nobody may name a folder of this machine.
            None if is_path(name) => stored_name(record, &format!("{LOCAL}{name}"))?,
            None => stored_name(record, name)?,
        })
    }

    pub fn project(&self, record: &Record, name: &str) -> Result<Option<Project>> {
        Ok(record.project_by_key(&self.local_key(record, name)?)?)
    }

    /// The name that a local project has, or would have, in the space.
    pub fn name_of(&self, record: &Record, key: &str, home: &Home) -> Result<String> {
        for name in self.shares.keys().chain(self.links.keys()) {
            if self.local_key(record, name)? == key {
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
            let into = tx.ensure_project(key)?;
            if let Some(from) = tx.project_by_key(name)?.filter(|from| *from != into) {
                tx.merge_project(&from, &into, None)?;
            }
            let earlier_key = self.local_key(tx, name)?;
            if let Some(earlier) = tx.project_by_key(&earlier_key)?.filter(|earlier| *earlier != into) {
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
        self.links.iter_mut().filter(|(other, _)| is_same(name, other)).for_each(|(_, old)| key.clone_into(old));
        self.links.insert(name.to_owned(), key.to_owned());
        self.save(writer.home)?;
        writer.catch_up()
    }
}

impl Link<'_> {
    /// Links the space's projects without a remote to those here that have their mark, the current folder's included.
    pub fn recognise_projects(&mut self) -> Result<()> {
        let is_unlinked = |name: &&String| mark_in(name).is_some() && !self.space.links.contains_key(*name);
        let unlinked: Vec<String> = self.state.projects.iter().filter(is_unlinked).cloned().collect();
        if unlinked.is_empty() {
            return Ok(());
        }
        let here = Place::of(&self.home.cwd.to_string_lossy(), None, false, &self.home.places.home);
        let (mut keys, mut after) = (vec![here.key(&self.record)?], None);
        while let page @ [.., (last, _)] = &self.record.projects(after.as_deref(), 500)?[..] {
            after = Some(last.key.clone());
            keys.extend(page.iter().map(|(project, _)| project.key.clone()));
        }
        for key in keys.into_iter().filter(|key| is_path(key)) {
            let root = self.state.roots.get(&key).cloned().or_else(|| first_commit(&key));
            self.state.roots.extend(root.clone().map(|root| (key.clone(), root)));
            let marks = [root, Some(path_mark(&key, self.home))];
            for name in unlinked.iter().filter(|name| marks.iter().any(|mark| mark.as_deref() == mark_in(name))) {
                if !self.space.links.contains_key(name) {
                    self.space.link(&Writer::acquire(self.home, self.config, self.progress)?, name, &key)?;
                }
            }
        }
        Ok(())
    }
}
