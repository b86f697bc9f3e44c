//! Picks a project's latest sessions, for a new session's context and for a digest that names none.

use anyhow::Result;
use hansard_agents::DOCUMENTS;
use hansard_model::ProjectId;
use hansard_projects::Trust;
use hansard_request::Refusal;
use hansard_store::{Session, SessionFilter};

use crate::automated::is_automated;
use crate::recaller::Recaller;

/// Behind this many automated sessions, those of people are too old to be called the latest.
const LONGEST_RUN_OF_AUTOMATED: usize = 500;

impl Recaller<'_> {
    /// The session named, or else the project's latest that has an answer and is not the one asking.
    pub(crate) fn session_or_latest(&self, session: Option<&str>) -> Result<Session> {
        if let Some(name) = session {
            return self.store.session_called(name);
        }
        let asking = hansard_agents::session_variables().find_map(|name| self.store.home.variable(name));
        let project = self.projects().current_project()?;
        let trust = self.trust_in(project.as_ref())?;
        let latest = match project {
            Some(project) => self.latest_sessions(project.id, &trust, asking.as_deref(), 1)?.pop(),
            None => None,
        };
        latest
            .ok_or_else(|| Refusal::not_found("this project has no earlier session; name one from `hansard sessions`"))
    }

    /// The very latest session comes first, whoever drove it. Other automated sessions come after those of people.
    /// `except` is the agent's own id of a session to leave out.
    pub(crate) fn latest_sessions(
        &self,
        project: ProjectId,
        trust: &Trust,
        except: Option<&str>,
        count: usize,
    ) -> Result<Vec<Session>> {
        let filter = SessionFilter {
            projects: vec![project],
            not_agent: Some(DOCUMENTS.name.to_owned()),
            // The empty name stands for the store's owner.
            author: trust.has_no_teammates().then(String::new),
            is_answered: true,
            ..SessionFilter::default()
        };
        let mut sessions = Vec::new();
        let mut of_people = 0;
        for session in self.store.record.latest_sessions(&filter) {
            let session = session?;
            if Some(session.native.as_str()) != except && trust.covers_session(&self.store.record, &session)? {
                if !is_automated(&session) {
                    of_people += 1;
                }
                sessions.push(session);
            }
            if of_people == count || sessions.len() == LONGEST_RUN_OF_AUTOMATED {
                break;
            }
        }
        let latest = sessions.first().map(|session| session.id);
        sessions.sort_by_key(|session| is_automated(session) && Some(session.id) != latest);
        sessions.truncate(count);
        Ok(sessions)
    }
}
