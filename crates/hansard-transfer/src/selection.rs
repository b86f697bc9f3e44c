//! The part of the record that an export takes.

use anyhow::Result;
use hansard_home::Store;
use hansard_model::{SessionId, Time};
use hansard_projects::Projects;
use hansard_request::Refusal;
use hansard_request::when::{self, Bound};
use hansard_store::{Address, Session};

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct ExportRequest {
    /// Only this session: a ref, or the agent's id for it
    #[cfg_attr(feature = "clap", arg(long, value_name = "REF", conflicts_with = "project"))]
    pub session: Option<String>,
    /// Only this project: a folder, a name or a remote
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR"))]
    pub project: Option<String>,
    /// Only from this time on
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub since: Option<String>,
    /// Only up to this time; a date includes that day
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub until: Option<String>,
}

/// An [`ExportRequest`] with its names and times looked up.
pub(crate) struct Selection {
    session: Option<SessionId>,
    /// The project's addresses, if one was named.
    addresses: Option<Vec<Address>>,
    since: Option<Time>,
    until: Option<Time>,
}

impl Selection {
    pub(crate) fn of(store: &Store, request: &ExportRequest) -> Result<Self> {
        let ExportRequest { session, project, since, until } = request;
        // An unset shell variable must not stand for the current project, or for now.
        if [session, project, since, until].into_iter().flatten().any(|word| word.trim().is_empty()) {
            return Err(Refusal::invalid("a session, a project or a time is empty, so nothing was exported"));
        }
        let project = project.as_deref().map(|name| Projects::of(store).existing_project(name)).transpose()?;
        let session = session.as_deref().map(|name| store.session_called(name)).transpose()?;
        Ok(Self {
            session: session.map(|session| session.id),
            addresses: project.map(|project| store.record.addresses_of(&project)).transpose()?,
            since: when::parse_optional(since.as_deref(), Bound::Start)?,
            until: when::parse_optional(until.as_deref(), Bound::End)?,
        })
    }

    pub(crate) fn is_everything(&self) -> bool {
        self.session.is_none() && self.addresses.is_none() && self.since.is_none() && self.until.is_none()
    }

    pub(crate) fn has_time(&self, time: Time) -> bool {
        self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time < until)
    }

    /// Whether some of the session's events may be selected.
    pub(crate) fn reaches(&self, session: &Session) -> bool {
        self.session.is_none_or(|id| id == session.id)
            && self.addresses.as_ref().is_none_or(|addresses| addresses.contains(&session.address))
            && self.since.is_none_or(|since| since <= session.ended)
            && self.until.is_none_or(|until| session.started < until)
    }

    /// Whether a note or a fact of this project and time is selected.
    pub(crate) fn has_item(&self, project: Option<&str>, time: Time) -> bool {
        self.session.is_none()
            && self.addresses.as_ref().is_none_or(|addresses| addresses.iter().any(|own| project == Some(&own.key)))
            && self.has_time(time)
    }
}
