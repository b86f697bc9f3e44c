//! Which stored events may leave the machine as part of their session's project, for teammates or for the curator.
//!
//! A session belongs to the project that it started in, but it can move. What it did in another project stays here, and
//! so does whatever has been excluded since it was stored.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use hansard_home::Home;
use hansard_home::config::Config;
use hansard_home::redact::Redactor;
use hansard_model::{Event, Kind, Uid};
use hansard_projects::{Location, can_contain, slashed};
use hansard_store::{Record, Session, StoredEvent};

use crate::gate::Gate;
use crate::touched::Touch;

/// Where tools install themselves as git repositories. Running one of them is no work in another project.
const INSTALLED: &[&str] = &["/opt/", "/usr/", "/home/linuxbrew/"];
/// Where agents try things out. That is work for the session's own project, unless a repository is there.
const SCRATCH: &[&str] = &["/tmp", "/private/tmp", "/var/tmp", "/var/folders"];
/// The verdicts on this many calls are remembered for their results.
const REMEMBERED_CALLS: usize = 4096;

/// The project that a folder is in.
#[derive(Clone)]
struct Surroundings {
    key: String,
    /// The top of its checkout, spelt as a session's root is.
    checkout: String,
    /// It is a repository of the user's, or a folder that the record knows as a project.
    is_project: bool,
}

/// Judges the stored events that are about to leave the machine.
pub struct Outbound<'a> {
    gate: Gate,
    record: &'a Record,
    /// The user's home folder.
    user: &'a Path,
    redactor: Redactor,
    /// The keys of the other addresses whose work may go along.
    allowed: HashSet<String>,
    folders: HashMap<String, Surroundings>,
    /// Whether a call is barred, by the id of the session that it would go with and its own.
    calls: HashMap<(Uid, Uid), bool>,
}

impl<'a> Outbound<'a> {
    pub fn new(home: &'a Home, config: &Config, record: &'a Record, allowed: HashSet<String>) -> Result<Self> {
        Ok(Self {
            gate: Gate::new(config, home)?,
            record,
            user: &home.environment.home,
            redactor: Redactor::of(record)?,
            allowed,
            folders: HashMap::new(),
            calls: HashMap::new(),
        })
    }

    pub fn bars_session(&self, session: &Session) -> bool {
        self.gate.bars_project(&session.address.key)
            || session.cwd.as_deref().is_some_and(|cwd| self.gate.bars_path(cwd))
    }

    /// `session` is the one that the event would go as a part of, which for a fork is not the one that it happened in.
    pub fn bars(&mut self, session: &Session, stored: &StoredEvent) -> Result<bool> {
        if let Some(verdict) = self.calls.get(&(session.uid, stored.row.uid)) {
            return Ok(*verdict);
        }
        let is_inherited = stored.row.session != session.id;
        let parent = if is_inherited { self.record.session(stored.row.session)? } else { None };
        let cwd = parent.as_ref().unwrap_or(session).cwd.as_deref();
        let event = &stored.event;
        let verdict = self.gate.bars_event(event, cwd)
            || self.leaves_project(session, event, cwd)?
            || self.bars_call_of(session, event)?;
        if event.kind == Kind::ToolCall {
            if self.calls.len() >= REMEMBERED_CALLS {
                self.calls.clear();
            }
            self.calls.insert((session.uid, event.uid), verdict);
        }
        Ok(verdict)
    }

    /// Whether the event is the result of a call that is barred.
    fn bars_call_of(&mut self, session: &Session, result: &Event) -> Result<bool> {
        if result.kind != Kind::ToolResult {
            return Ok(false);
        }
        let Some(call) = result.details.call else { return Ok(false) };
        if let Some(verdict) = self.calls.get(&(session.uid, call)) {
            return Ok(*verdict);
        }
        match self.record.event_by_uid(call)? {
            Some(stored) if stored.row.kind == Kind::ToolCall => self.bars(session, &stored),
            _ => Ok(false),
        }
    }

    /// Whether the event happened outside the session's project, or names a file of another.
    fn leaves_project(&mut self, session: &Session, event: &Event, cwd: Option<&str>) -> Result<bool> {
        let root = session.root.clone().or(session.cwd.as_deref().map(slashed)).unwrap_or_default();
        let resolver = self.gate.resolver(event, cwd);
        let folder = resolver.folder.clone();
        let touches = resolver.named_by(event);
        if event.details.folder.is_some() || cwd != session.cwd.as_deref() {
            let around = self.surroundings(&folder)?;
            let is_near = Path::new(&folder).starts_with(&root) || self.is_scratch(Path::new(&folder));
            if !self.belongs(session, &root, &around) && (around.is_project || !is_near) {
                return Ok(true);
            }
        }
        for touch in touches {
            let (Touch::Path(path) | Touch::Glob(path)) = touch else { continue };
            let path = Path::new(&path);
            // Most words of a command are no files at all, and their folder's verdict is already known.
            let is_plain_word = path.starts_with(&root) && !path.is_dir();
            let folder = if is_plain_word { path.parent().unwrap_or(path) } else { path };
            let around = self.surroundings(&folder.to_string_lossy())?;
            if around.is_project && !self.belongs(session, &root, &around) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_scratch(&self, folder: &Path) -> bool {
        !folder.starts_with(self.user) && SCRATCH.iter().any(|scratch| folder.starts_with(scratch))
    }

    /// Whether work in these surroundings may go along with the session, whose checkout has its top at `root`.
    fn belongs(&self, session: &Session, root: &str, around: &Surroundings) -> bool {
        around.key == session.address.key || around.checkout == root || self.allowed.contains(&around.key)
    }

    fn surroundings(&mut self, folder: &str) -> Result<Surroundings> {
        if let Some(known) = self.folders.get(folder) {
            return Ok(known.clone());
        }
        let location = Location::of(folder, None, false, self.user);
        let key = location.key(self.record)?;
        let is_project = self.is_project(&location, &key)?;
        let found = Surroundings { key, checkout: self.redactor.cleaned(&location.checkout), is_project };
        self.folders.insert(folder.to_owned(), found.clone());
        Ok(found)
    }

    fn is_project(&self, location: &Location, key: &str) -> Result<bool> {
        let is_catch_all = key.starts_with('/') && (!can_contain(key) || Path::new(key) == self.user);
        if is_catch_all {
            return Ok(false);
        }
        let is_known = self.record.address(key)?.is_some();
        Ok(is_known || (location.certain && !self.is_installed_tool(&location.main)))
    }

    /// Whether a repository lies in a hidden folder of the user's, or where the system keeps its tools.
    fn is_installed_tool(&self, top: &str) -> bool {
        let below_home = Path::new(top).strip_prefix(self.user);
        let is_hidden = below_home.is_ok_and(|below| below.to_string_lossy().starts_with('.'));
        is_hidden || INSTALLED.iter().any(|prefix| top.starts_with(prefix))
    }
}
