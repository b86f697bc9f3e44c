//! Turns the projects, agents, authors and times that people name into a filter over the record's sessions.

use std::path::Path;

use anyhow::Result;
use hansard_agents::Source;
use hansard_request::Refusal;
use hansard_request::when::{self, Bound};
use hansard_store::{Project, SessionFilter};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::recaller::Recaller;

/// As a project's name, that of the working folder.
pub const CURRENT_PROJECT: &str = ".";
/// As an author's name, the store's owner.
pub const OWNER: &str = "me";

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

impl Scope {
    pub(crate) fn in_all_projects(&self) -> Self {
        Self { project: None, ..self.clone() }
    }
}

/// The record's filters have the empty string for the store's owner.
fn stored_author(name: &str) -> String {
    if name == OWNER { String::new() } else { name.to_owned() }
}

impl Recaller<'_> {
    /// None if the scope names a folder that has no history.
    pub fn session_filter(&self, scope: &Scope) -> Result<Option<SessionFilter>> {
        let projects = scope.project.as_deref().map(|name| self.projects().projects_called(name)).transpose()?;
        let filter = SessionFilter {
            projects: projects.iter().flatten().map(|project| project.id).collect(),
            agent: scope.agent.as_deref().map(|name| self.agent_called(name)).transpose()?,
            author: scope.author.as_deref().map(stored_author),
            since: when::parse_optional(scope.since.as_deref(), Bound::Start)?,
            until: when::parse_optional(scope.until.as_deref(), Bound::End)?,
            ..SessionFilter::default()
        };
        let has_no_history = projects.is_some_and(|projects| projects.is_empty());
        Ok(if has_no_history { None } else { Some(filter) })
    }

    /// The agents that have a session in the record.
    pub fn agent_names(&self) -> Result<Vec<String>> {
        Ok(self.store.record.agents()?.into_iter().map(|(agent, ..)| agent).collect())
    }

    /// An agent's name as the record has it. It must be one that Hansard reads, or one that has a session.
    fn agent_called(&self, name: &str) -> Result<String> {
        let agent = hansard_agents::official_name(name.trim().to_lowercase());
        if Source::named(&agent).is_some() {
            return Ok(agent);
        }
        let known = self.agent_names()?;
        if known.contains(&agent) {
            return Ok(agent);
        }
        Err(Refusal::not_found(format!("no agent is called `{agent}`; the record has: {}", known.join(", "))))
    }

    /// The current project and then its superprojects, as far as they have any history.
    pub(crate) fn enclosing_projects(&self) -> Result<Vec<Project>> {
        let here = self.projects().location(Path::new(""));
        let mut projects = Vec::new();
        for place in self.projects().locations_around(here) {
            if let Some(project) = place.project(&self.store.record)? {
                projects.push(project);
            }
        }
        Ok(projects)
    }
}
