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
pub mod project;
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

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use hansard_model::{Ref, RefKind, Uid};
use hansard_store::{Record, Session, Tx};

pub use hansard_agents::{AgentFolders, SOURCES, mended_json};
pub use hansard_model::Environment;

use crate::config::Config;
pub use crate::home::Home;
use crate::home::Lock;
pub use crate::paging::{MAX_LIMIT, Page};
use crate::project::stored_name;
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
    /// Someone else has changed the same thing since it was read.
    #[strum(to_string = "{0}")]
    Conflict(String),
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

    pub fn conflict(message: impl Into<String>) -> anyhow::Error {
        Self::Conflict(message.into()).into()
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

    /// Writes what someone has asked to be kept. It waits for a restore, which would otherwise replace it.
    pub(crate) fn keep<T>(&self, write: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        let _no_restore = self.home.lock_shared(Lock::Restore)?;
        self.writable()?.write(|tx| {
            let written = write(tx)?;
            project::regroup(tx)?;
            Ok(written)
        })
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
