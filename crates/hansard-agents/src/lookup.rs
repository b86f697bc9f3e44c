//! Questions that are put to the table of agents, so that no caller has to name one.

use crate::agent::Agent;
use crate::agents::{SOURCES, agents};
use crate::source::Source;

impl Source {
    pub fn named(name: &str) -> Option<&'static Self> {
        SOURCES.iter().copied().find(|source| source.name == name)
    }
}

impl Agent {
    pub fn named(name: &str) -> Option<&'static Self> {
        Source::named(name)?.agent
    }
}

/// The name in the record of the agent that users also call `name`. Any other name is returned as it is.
pub fn official_name(name: String) -> String {
    match agents().find(|agent| agent.other_names.contains(&name.as_str())) {
        Some(agent) => agent.name.to_owned(),
        None => name,
    }
}

/// The variables with which agents mark the shells that they start.
pub fn shell_marks() -> impl Iterator<Item = &'static str> {
    agents().filter_map(|agent| agent.shell_mark)
}

/// The variables in which agents tell their shells the session's id.
pub fn session_variables() -> impl Iterator<Item = &'static str> {
    agents().filter_map(|agent| agent.session_variable)
}

/// The variables in which agents tell an MCP server the project's folder.
pub fn project_variables() -> impl Iterator<Item = &'static str> {
    agents().filter_map(|agent| agent.project_variable)
}
