//! The part of the record that an export takes.

use anyhow::Result;
use hansard_model::{Ref, SessionId, Time};
use hansard_projects::Projects;
use hansard_request::Refusal;
use hansard_request::when::{self, Bound};
use hansard_store::{Address, Session};

use crate::transfer::Transfer;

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

#[derive(Default)]
pub struct Selection {
    session: Option<SessionId>,
    /// Those of the project, if one was named.
    addresses: Option<Vec<Address>>,
    since: Option<Time>,
    until: Option<Time>,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        self.session.is_none() && self.addresses.is_none() && self.since.is_none() && self.until.is_none()
    }

    pub fn has_time(&self, time: Time) -> bool {
        self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time < until)
    }

    /// Whether some of the session's events may be selected.
    pub fn reaches(&self, session: &Session) -> bool {
        self.session.is_none_or(|id| id == session.id)
            && self.addresses.as_ref().is_none_or(|addresses| addresses.contains(&session.address))
            && self.since.is_none_or(|since| since <= session.ended)
            && self.until.is_none_or(|until| session.started < until)
    }

    /// Whether a note or a fact of this project and time is selected.
    pub fn has_item(&self, project: Option<&str>, time: Time) -> bool {
        self.session.is_none()
            && self.addresses.as_ref().is_none_or(|addresses| addresses.iter().any(|own| project == Some(&own.key)))
            && self.has_time(time)
    }
}

impl Transfer<'_> {
    pub fn selection(&self, request: &ExportRequest) -> Result<Selection> {
        let ExportRequest { session, project, since, until } = request;
        // An unset shell variable must not stand for the current project, or for now.
        if [session, project, since, until].into_iter().flatten().any(|word| word.trim().is_empty()) {
            return Err(Refusal::invalid("a session, a project or a time is empty, so nothing was exported"));
        }
        let project = project.as_deref().map(|name| Projects::of(self.store).existing_project(name)).transpose()?;
        Ok(Selection {
            session: session
                .as_deref()
                .map(|name| self.store.session_called(name))
                .transpose()?
                .map(|session| session.id),
            addresses: project.map(|project| self.store.record.addresses_of(&project)).transpose()?,
            since: when::parse_optional(since.as_deref(), Bound::Start)?,
            until: when::parse_optional(until.as_deref(), Bound::End)?,
        })
    }

    /// Refuses a destination that names a session or a project: whoever types that means to export only that.
    pub(crate) fn check_is_a_destination(&self, path: &std::path::Path) -> Result<()> {
        const SHORTEST_ID: usize = 4;
        let name = path.to_string_lossy();
        let namesakes = self.store.record.sessions_named(&name)?;
        let is_id = namesakes.iter().any(|session| session.native == name || name.len() >= SHORTEST_ID);
        let option = if name.parse::<Ref>().is_ok() || is_id {
            "--session"
        } else if !self.store.record.projects_named(&name)?.is_empty() {
            "--project"
        } else {
            return Ok(());
        };
        Err(Refusal::invalid(format!(
            "`{name}` would be the file to write; use `hansard export {option} {name} FILE`, or ./{name} for such a file"
        )))
    }
}
