//! A store that has been opened for one request, and the refs and ids by which a request names things in it.

use anyhow::Result;
use hansard_model::{Ref, RefKind, Uid};
use hansard_request::Refusal;
use hansard_store::{Record, Session};

use crate::config::Config;
use crate::home::Home;
use crate::redact::stored_name;

/// The start of an agent's own id for a session must be this long to name it.
const SHORTEST_ID_START: usize = 4;

/// An open store. It reads through a connection that cannot write, and opens another when it has to.
pub struct Store {
    pub home: Home,
    pub config: Config,
    pub record: Record,
}

fn listed(refs: impl Iterator<Item = Ref>) -> String {
    refs.map(|reference| reference.to_string()).collect::<Vec<_>>().join(", ")
}

fn ambiguous(name: &str, fits: impl Iterator<Item = Ref>) -> anyhow::Error {
    Refusal::invalid(format!("`{name}` fits several things; use one of {}", listed(fits)))
}

impl Store {
    pub fn open(home: Home) -> Result<Self> {
        let config = Config::load(&home.config)?;
        let record = home.open_record()?;
        if let Some(keys) = &home.reach.projects {
            let stored_keys = keys.iter().map(|key| stored_name(&record, key)).collect::<Result<Vec<_>, _>>()?;
            record.confine(&stored_keys)?;
        }
        Ok(Self { home, config, record })
    }

    /// A connection for small writes. This creates the store if need be.
    pub fn writable(&self) -> Result<Record> {
        self.home.write_record()
    }

    /// The id behind a ref of the given kind.
    pub fn resolve(&self, reference: &str, kind: RefKind) -> Result<Uid> {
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
    pub fn check_unambiguous(&self, name: &str) -> Result<()> {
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
    pub fn session_called(&self, name: &str) -> Result<Session> {
        let name = name.trim();
        self.check_unambiguous(name)?;
        let found = match name.parse::<Ref>().map(|reference| reference.kind) {
            Ok(RefKind::Event) => self.session_with_event(name)?,
            Ok(_) => self.record.session_by_uid(self.resolve(name, RefKind::Session)?)?,
            Err(_) => self.session_with_native_id(name)?,
        };
        found.ok_or_else(|| {
            Refusal::not_found(format!(
                "`{name}` is not a ref or a session's id; `hansard search` and `hansard sessions` print them"
            ))
        })
    }

    fn session_with_event(&self, reference: &str) -> Result<Option<Session>> {
        let event = self.resolve(reference, RefKind::Event)?;
        let Some(row) = self.record.event_row_by_uid(event)? else { return Ok(None) };
        Ok(self.record.session(row.session)?)
    }

    /// The session that its agent knows by this id, or else by one that starts like this.
    fn session_with_native_id(&self, name: &str) -> Result<Option<Session>> {
        let mut sessions = self.record.sessions_named(name)?;
        if sessions.iter().any(|session| session.native == name) {
            sessions.retain(|session| session.native == name);
        } else if name.len() < SHORTEST_ID_START {
            return Ok(None);
        }
        if sessions.len() > 1 {
            let refs = listed(sessions.iter().map(Session::reference));
            return Err(Refusal::invalid(format!("`{name}` fits several sessions; use one of {refs}")));
        }
        Ok(sessions.pop())
    }
}
