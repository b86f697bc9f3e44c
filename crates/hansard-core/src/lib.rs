//! The API behind every interface. It never prints: the CLI, the hook, MCP and HTTP are thin layers over [`Hansard`].

pub mod access;
pub mod capture;
pub mod config;
pub mod curate;
mod derive;
pub mod doctor;
pub mod forget;
mod gate;
mod git;
pub mod graph;
mod home;
pub mod hook;
mod ingest;
pub mod notes;
mod off_record;
pub mod overview;
mod paging;
pub mod platform;
mod project;
pub mod recall;
pub mod redact;
mod serving;
mod spool;
pub mod status;
pub mod sync;
pub mod transfer;
mod upkeep;
pub mod when;
pub mod worker;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use hansard_model::{Ref, RefKind, Uid};
use hansard_store::{Project, Record, Session};

pub use hansard_sources::{Places, SOURCES, mended_json};

use crate::config::Config;
pub use crate::home::Home;
pub use crate::paging::{MAX_LIMIT, Page};
use crate::paging::{cursor_numbers, page_size};
use crate::project::{Place, slashed, stored_name};
pub use crate::serving::release_if_idle_for;

/// A store, opened for one request. It reads through a connection that cannot write, and opens another when it has to.
pub struct Hansard {
    pub home: Home,
    pub config: Config,
    record: Record,
}

/// A request that cannot be met, as opposed to a store that has failed.
#[derive(Debug, strum::Display)]
pub enum Refusal {
    #[strum(to_string = "{0}")]
    NotFound(String),
    #[strum(to_string = "{0}")]
    Invalid(String),
    /// It will work once the worker has caught up.
    #[strum(to_string = "{0}")]
    NotYet(String),
}

impl std::error::Error for Refusal {}

impl Refusal {
    pub fn not_found(message: impl Into<String>) -> anyhow::Error {
        Self::NotFound(message.into()).into()
    }

    pub fn invalid(message: impl Into<String>) -> anyhow::Error {
        Self::Invalid(message.into()).into()
    }
}

/// What long work is doing, for a caller that shows progress.
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    /// For another process, which is doing this.
    Waiting(&'a str),
    Reading {
        done: u64,
        total: u64,
    },
    Indexing {
        done: u64,
        total: u64,
    },
    /// The model with this name.
    Downloading(&'a str),
    Embedding {
        done: u64,
        total: u64,
    },
    Linking {
        done: u64,
        total: u64,
    },
}

pub type Progress<'a> = &'a (dyn Fn(Step) + Sync);

fn ambiguous(name: &str, fits: impl Iterator<Item = Ref>) -> anyhow::Error {
    let refs = fits.map(|reference| reference.to_string()).collect::<Vec<_>>().join(", ");
    Refusal::invalid(format!("`{name}` fits several things; use one of {refs}"))
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(8)
}

/// Reading and indexing run side by side and cost about the same. More threads than this only take more memory.
pub(crate) fn half_the_cores() -> usize {
    cores().div_ceil(2)
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Hansard {
    pub fn open(home: Home) -> Result<Self> {
        let config = Config::load(&home.config)?;
        let record = home.open_record()?;
        if let Some(keys) = &home.reach.projects {
            record.confine(&keys.iter().map(|key| stored_name(&record, key)).collect::<Result<Vec<_>, _>>()?)?;
        }
        Ok(Self { home, config, record })
    }

    /// A connection for small writes. This creates the store if need be.
    pub(crate) fn writable(&self) -> Result<Record> {
        self.home.write_record()
    }

    pub(crate) fn place(&self, folder: &Path) -> Place {
        if let Some(key) = self.home.reach.current.as_ref().filter(|_| matches!(folder.to_str(), Some("" | "."))) {
            return Place::keyed(key, None);
        }
        let folder = std::path::absolute(self.home.cwd.join(folder)).unwrap_or_default();
        let folder = if folder.components().any(|part| part.as_os_str() == "..") {
            dunce::canonicalize(&folder).unwrap_or(folder)
        } else {
            folder
        };
        Place::of(&folder.to_string_lossy(), None, false, &self.home.places.home)
    }

    /// The project of the current folder, if it has any history.
    pub(crate) fn current_project(&self) -> Result<Option<Project>> {
        Ok(self.place(Path::new("")).project(&self.record)?)
    }

    /// The projects that a folder, a name or a remote stands for. A folder without history stands for none.
    pub(crate) fn projects_called(&self, name: &str) -> Result<Vec<Project>> {
        // Someone who is confined to projects learns nothing of this machine's folders.
        let on_disk = !self.home.reach.is_confined() || name == ".";
        let is_path = on_disk && (name.starts_with(['.', '/', '\\']) || Path::new(name).is_absolute());
        let named = if is_path { Vec::new() } else { self.projects_named(name)? };
        if !named.is_empty() {
            return Ok(named);
        } else if !(is_path || (on_disk && self.home.cwd.join(name).is_dir())) {
            return Err(Refusal::not_found(format!("no project is called `{name}`; `hansard projects` lists them")));
        }
        Ok(self.place(Path::new(name)).project(&self.record)?.into_iter().collect())
    }

    /// The projects with this name or key.
    pub(crate) fn projects_named(&self, name: &str) -> Result<Vec<Project>> {
        let name = name.trim_end_matches('/');
        let named = self.record.projects_named(name)?;
        Ok(if named.is_empty() { self.record.projects_named(&stored_name(&self.record, name)?)? } else { named })
    }

    /// As [`Hansard::projects_called`], where only one will do. A key always names one.
    pub(crate) fn one_project(&self, name: &str) -> Result<Option<Project>> {
        let by_key = self.record.project_by_key(name)?;
        let mut projects = by_key.map_or_else(|| self.projects_called(name), |project| Ok(vec![project]))?;
        if projects.len() > 1 {
            let keys = projects.iter().map(|project| project.key.as_str()).collect::<Vec<_>>().join(", ");
            return Err(Refusal::invalid(format!("`{name}` fits several projects; use one of {keys}")));
        }
        Ok(projects.pop())
    }

    /// As [`Hansard::one_project`], for what cannot be taken back.
    ///
    /// A mistyped folder must not stand for the repository above it, nor a name for a folder of another project.
    pub(crate) fn existing_project(&self, name: &str) -> Result<Project> {
        let folder = slashed(&std::path::absolute(self.home.cwd.join(name))?.to_string_lossy());
        let is_named = !self.projects_named(name)?.is_empty();
        let is_folder =
            Path::new(&folder).exists() || self.record.folder(&stored_name(&self.record, &folder)?)?.is_some();
        let project = self.one_project(name)?.filter(|_| is_named || is_folder);
        let project = project
            .ok_or_else(|| Refusal::not_found("that folder has no history, so nothing was forgotten or exported"))?;
        let place = self.place(Path::new(name));
        let of_folder = place.project(&self.record)?.filter(|_| is_folder && place.checkout == folder);
        match of_folder.filter(|other| *other != project) {
            Some(other) => Err(Refusal::invalid(format!(
                "`{name}` is both a project's name and a folder; use {} or {}",
                project.key, other.key
            ))),
            None => Ok(project),
        }
    }

    /// The id behind a ref of the given kind.
    pub(crate) fn resolve(&self, reference: &str, kind: RefKind) -> Result<Uid> {
        let parsed: Ref = reference.parse().map_err(Refusal::invalid)?;
        if parsed.kind != kind {
            return Err(Refusal::invalid(format!(
                "{parsed} is of the wrong kind; this takes a ref that starts with `{kind}-`"
            )));
        }
        match &self.record.resolve(parsed)?[..] {
            [] => Err(Refusal::not_found(format!("{parsed} is not in the record; it may have been forgotten"))),
            [only] => Ok(*only),
            several => Err(ambiguous(reference, several.iter().map(|uid| Ref::whole(kind, *uid)))),
        }
    }

    /// Refuses a ref that is also the id by which an agent knows another session.
    pub(crate) fn check_unambiguous(&self, name: &str) -> Result<()> {
        let Ok(reference) = name.parse::<Ref>() else { return Ok(()) };
        let mut fits: Vec<Ref> =
            self.record.resolve(reference)?.into_iter().map(|uid| Ref::whole(reference.kind, uid)).collect();
        let is_a_ref = !fits.is_empty();
        let namesakes = self.record.sessions_named(name.trim())?.into_iter().filter(|own| own.native == name.trim());
        fits.extend(namesakes.map(|session| Ref::whole(RefKind::Session, session.uid)));
        fits.dedup();
        if is_a_ref && fits.len() > 1 { Err(ambiguous(name, fits.into_iter())) } else { Ok(()) }
    }

    /// The session with this ref, this event, or an id that starts like this.
    pub(crate) fn session_called(&self, name: &str) -> Result<Session> {
        let name = name.trim();
        self.check_unambiguous(name)?;
        let found = match name.parse::<Ref>().map(|reference| reference.kind) {
            Ok(RefKind::Event) => match self.record.event_row_by_uid(self.resolve(name, RefKind::Event)?)? {
                Some(row) => self.record.session(row.session)?,
                None => None,
            },
            Ok(_) => self.record.session_by_uid(self.resolve(name, RefKind::Session)?)?,
            Err(_) => {
                let mut sessions = self.record.sessions_named(name)?;
                let is_exact = sessions.iter().any(|session| session.native == name);
                sessions.retain(|session| if is_exact { session.native == name } else { name.len() >= 4 });
                if sessions.len() > 1 {
                    let refs =
                        sessions.iter().map(|session| session.reference().to_string()).collect::<Vec<_>>().join(", ");
                    return Err(Refusal::invalid(format!("`{name}` fits several sessions; use one of {refs}")));
                }
                sessions.pop()
            }
        };
        found.ok_or_else(|| {
            Refusal::not_found(format!(
                "`{name}` is not a ref or a session's id; `hansard search` and `hansard sessions` print them"
            ))
        })
    }
}
