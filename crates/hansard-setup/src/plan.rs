//! Works out which of an agent's files concern Hansard, and what each is to become. Nothing is written here.

use std::path::PathBuf;

use anyhow::Result;
use hansard_agents::{Agent, Hooks, Server, Wiring};
use hansard_home::Home;
use hansard_model::Environment;
use serde_json::Value;

use crate::change::{self, Change};
use crate::launcher::{Launcher, on_path};
use crate::{entries, plugin, syntax};

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Wire,
    Unwire,
}

pub fn is_installed(home: &Home, agent: &Agent) -> bool {
    (agent.folder)(&home.environment).is_dir() || on_path(home, agent.program).next().is_some()
}

/// Whether the agent's hooks call this program and this store. None if it has no hooks, or is not on this machine.
pub fn is_wired(home: &Home, agent: &str) -> Option<bool> {
    let agent = Agent::named(agent)?;
    let target = Target::of_hooks(agent, &home.environment)?;
    if !is_installed(home, agent) {
        return None;
    }
    if target.enables_plugin() {
        return Some(true);
    }
    Some(Launcher::of(home).is_ok_and(|launcher| target.has_reached(Goal::Wire, &launcher)))
}

/// What it takes to wire or unwire some agents.
#[derive(Default)]
pub struct Plan {
    /// Every file that is to be wired, even if it is already, and those that have something to remove.
    pub edits: Vec<Edit>,
    /// The agents that have Hansard's plugin switched on, which brings the same hooks and server.
    pub with_plugin: Vec<&'static Agent>,
}

/// A file, and whether our entries are to be in it.
pub struct Edit {
    pub target: Target,
    pub goal: Goal,
}

impl Plan {
    pub fn new(agents: &[&'static Agent], goal: Goal, environment: &Environment, launcher: &Launcher) -> Self {
        let mut plan = Self::default();
        for agent in agents {
            plan.add(agent, goal, environment);
        }
        plan.edits.retain(|edit| edit.goal == Goal::Wire || !edit.target.has_reached(edit.goal, launcher));
        plan
    }

    fn add(&mut self, agent: &'static Agent, mut goal: Goal, environment: &Environment) {
        if Target::of_hooks(agent, environment).is_some_and(|target| target.enables_plugin()) {
            self.with_plugin.push(agent);
            // With the plugin on, entries of our own would make every hook run twice.
            goal = Goal::Unwire;
        }
        for target in Target::all(agent, environment) {
            self.edits.push(Edit { target, goal });
        }
        if let Some(target) = Target::of_commented_twin(agent, environment) {
            self.edits.push(Edit { target, goal: Goal::Unwire });
        }
    }
}

/// One of an agent's files, and which of our entries belong in it.
pub struct Target {
    pub agent: &'static Agent,
    pub path: PathBuf,
    pub hooks: Option<&'static Hooks>,
    pub server: Option<&'static Server>,
}

impl Target {
    /// The one with the hooks comes first.
    fn all(agent: &'static Agent, environment: &Environment) -> Vec<Self> {
        match (Self::of_hooks(agent, environment), Self::of_server(agent, environment)) {
            (Some(hooks), Some(server)) if hooks.path == server.path => vec![Self { server: server.server, ..hooks }],
            (hooks, server) => hooks.into_iter().chain(server).collect(),
        }
    }

    fn of_hooks(agent: &'static Agent, environment: &Environment) -> Option<Self> {
        let hooks = agent.hooks.as_ref()?;
        Some(Self { agent, path: (agent.folder)(environment).join(hooks.file), hooks: Some(hooks), server: None })
    }

    fn of_server(agent: &'static Agent, environment: &Environment) -> Option<Self> {
        let server = agent.server.as_ref()?;
        Some(Self { agent, path: (server.file)(environment), hooks: None, server: Some(server) })
    }

    /// The `.jsonc` beside the server's `.json`, where an earlier set-up put our entry if it was the only one then.
    fn of_commented_twin(agent: &'static Agent, environment: &Environment) -> Option<Self> {
        let plain = Self::of_server(agent, environment)?;
        if plain.path.extension()? != "json" {
            return None;
        }
        Some(Self { path: plain.path.with_extension("jsonc"), ..plain })
    }

    fn enables_plugin(&self) -> bool {
        let Ok(Some(text)) = change::read(&self.path) else { return false };
        syntax::value(&self.path, &text).is_ok_and(|settings| entries::enables_plugin(&settings))
    }

    fn has_reached(&self, goal: Goal, launcher: &Launcher) -> bool {
        matches!(self.change(goal, launcher), Ok(None))
    }

    /// What reaches the goal from the file as it is now. None if it is as it should be.
    pub fn change(&self, goal: Goal, launcher: &Launcher) -> Result<Option<Change>> {
        let path = self.path.clone();
        match (self.hooks.map(|hooks| &hooks.wiring), goal) {
            (Some(Wiring::Plugin(source)), Goal::Wire) => {
                Change::of_plugin(path, Some(plugin::assemble(source, launcher)))
            }
            (Some(Wiring::Plugin(_)), Goal::Unwire) => Change::of_plugin(path, None),
            (_, Goal::Wire) => Change::of_settings(path, |settings| self.add_entries(settings, launcher)),
            (_, Goal::Unwire) => Change::of_settings(path, |settings| {
                self.remove_entries(settings, launcher);
                Ok(())
            }),
        }
    }

    fn add_entries(&self, settings: &mut Value, launcher: &Launcher) -> Result<()> {
        if let Some(Hooks { wiring: Wiring::Table(table), events, .. }) = self.hooks {
            entries::add_hooks(settings, self.agent.name, *table, events, launcher)?;
        }
        if let Some(server) = self.server {
            entries::add_server(settings, server, launcher)?;
        }
        Ok(())
    }

    fn remove_entries(&self, settings: &mut Value, launcher: &Launcher) {
        if self.hooks.is_some() {
            entries::remove_hooks(settings, launcher);
        }
        if let Some(server) = self.server {
            entries::remove_server(settings, server);
        }
    }
}
