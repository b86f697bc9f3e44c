//! From the names and times that people give to filters over the record and the indexes.

use anyhow::Result;
use hansard_model::{Kind, ProjectId, SessionId};
use hansard_projects::Projects;
use hansard_request::Refusal;
use hansard_request::when::{self, Bound};
use hansard_search::Filter;
use hansard_store::SessionFilter;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::recaller::Recaller;
use crate::request::SearchRequest;

/// Which sessions to look in.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct Scope {
    /// Only this project: a folder, a name or a remote
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR"))]
    pub project: Option<String>,
    /// Only this agent, such as claude-code or codex
    #[cfg_attr(feature = "clap", arg(long))]
    pub agent: Option<String>,
    /// Only this teammate, or `me`
    #[cfg_attr(feature = "clap", arg(long))]
    pub author: Option<String>,
    /// From this time on: a date, 3d, "last tuesday"
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub since: Option<String>,
    /// Up to this time; a date includes that day
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub until: Option<String>,
}

impl Recaller<'_> {
    /// None if the scope names a folder that has no history.
    pub fn session_filter(&self, scope: &Scope) -> Result<Option<SessionFilter>> {
        let projects =
            scope.project.as_deref().map(|name| Projects::of(self.store).projects_called(name)).transpose()?;
        let agent = scope.agent.as_deref().map(|agent| agent.trim().to_lowercase()).map(hansard_agents::official_name);
        if let Some(agent) = agent.as_ref().filter(|agent| hansard_agents::Source::named(agent).is_none()) {
            let known: Vec<String> = self.store.record.agents()?.into_iter().map(|(name, ..)| name).collect();
            if !known.contains(agent) {
                return Err(Refusal::not_found(format!(
                    "no agent is called `{agent}`; the record has: {}",
                    known.join(", ")
                )));
            }
        }
        let filter = SessionFilter {
            projects: projects.iter().flatten().map(|project| project.id).collect(),
            agent,
            author: scope.author.clone().map(|author| if author == "me" { String::new() } else { author }),
            since: when::parse_optional(scope.since.as_deref(), Bound::Start)?,
            until: when::parse_optional(scope.until.as_deref(), Bound::End)?,
            ..SessionFilter::default()
        };
        Ok(projects.is_none_or(|projects| !projects.is_empty()).then_some(filter))
    }

    /// The filter for passages, and the projects and the author whose notes are wanted.
    pub(crate) fn filters(&self, request: &SearchRequest) -> Result<(Filter, Option<Vec<ProjectId>>, Option<String>)> {
        let Scope { project, agent, author, .. } = &request.scope;
        let (wanted, everywhere) =
            (self.session_filter(&request.scope)?, Scope { project: None, ..request.scope.clone() });
        let SessionFilter { since, until, author: by, .. } = self.session_filter(&everywhere)?.unwrap_or_default();
        let mut filter = Filter {
            since,
            until,
            kinds: request.kinds.clone(),
            not_session: request.not_session,
            ..Filter::default()
        };
        let mut narrow = |ids: Vec<SessionId>| {
            let kept = ids
                .into_iter()
                .filter(|id| filter.sessions.as_ref().is_none_or(|so_far| so_far.contains(id)))
                .collect();
            filter.sessions = Some(kept);
        };
        if project.is_some() || agent.is_some() || author.is_some() || self.store.home.reach.is_confined() {
            narrow(wanted.as_ref().map_or(Ok(Vec::new()), |wanted| self.store.record.session_ids(wanted))?);
        }
        if let Some(file) = &request.file {
            narrow(self.sessions_touching(file)?);
        }
        if let Some(session) = &request.session {
            let id = self.store.session_called(session)?.id;
            narrow(vec![id]);
            filter.inherited = self.store.record.inherited(id)?.into_iter().collect();
        }
        if filter.kinds.is_empty() && (agent.is_some() || request.file.is_some() || request.session.is_some()) {
            filter.kinds = (0..).map_while(Kind::from_repr).filter(|kind| *kind != Kind::Note).collect();
        }
        Ok((filter, project.as_ref().map(|_| wanted.map(|wanted| wanted.projects).unwrap_or_default()), by))
    }
}
