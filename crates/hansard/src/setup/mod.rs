//! `hansard setup` and `hansard uninstall`: our hooks and MCP server in each agent's own settings.
//!
//! `agents` is the table, `entries` merges values, `syntax` carries a merge into a file's text, and `plan` writes it.

mod agents;
mod curation;
mod entries;
mod launcher;
mod plan;
mod report;
mod syntax;

use std::process::ExitCode;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use hansard_core::home::Home;
use hansard_core::home::config::Config;

use self::agents::{AGENTS, Agent};
use self::launcher::{Launcher, on_path};
use self::plan::{Change, Goal, Target};
use self::report::{FileReport, Outcome, Report, State};
use crate::cli::{Bar, Terminal};

#[derive(clap::Args)]
pub struct Selection {
    /// Go ahead without asking
    #[arg(long, short)]
    yes: bool,
    /// Only this agent, whether or not it is installed yet; may be repeated [default: all that are found]
    #[arg(long = "agent", value_name = "AGENT", value_parser = PossibleValuesParser::new(AGENTS.iter().map(|agent| agent.name)))]
    agents: Vec<String>,
    /// Print the changes as a diff, and make none
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Setup {
    #[command(flatten)]
    selection: Selection,
    /// Also switch on curation, whose model calls are billed to this agent's account
    #[arg(long, value_name = "PROGRAM", value_parser = curation::PROVIDERS)]
    curate: Option<String>,
}

impl Agent {
    fn is_installed(&self, home: &Home) -> bool {
        (self.folder)(&home.environment).is_dir() || on_path(home, self.program).next().is_some()
    }
}

/// Whether the agent's hooks call this program and this store. None if it cannot be wired, or is not on this machine.
pub fn is_wired(home: &Home, agent: &str) -> Option<bool> {
    let agent = AGENTS.iter().find(|known| known.name == agent).filter(|agent| agent.is_installed(home))?;
    let target = Target::hooks(agent, &home.environment);
    let is_current = |launcher: Launcher| matches!(target.plan(Goal::Wire, &launcher), Ok(None));
    Some(target.enables_plugin() || Launcher::of(home).is_ok_and(is_current))
}

impl Setup {
    pub fn run(self, home: &Home, terminal: Terminal) -> Result<ExitCode> {
        let (config, Selection { yes, dry_run, .. }) = (Config::load(&home.config)?, &self.selection);
        let mut report = self.selection.carry_out(Goal::Wire, home, terminal, self.curate.as_deref())?;
        if !dry_run {
            let ingested = hansard_core::ingest(home, &[], false, &Bar::new().reporter())?;
            ingested.failures.iter().for_each(|failure| crate::render::tell(&format!("cannot read {failure}")));
            report.outcome.ingested = Some(ingested);
            let asks = !yes && !terminal.json;
            match curation::settle(home, &config.curate, self.curate, asks.then_some(terminal)) {
                Ok(state) => report.outcome.curation = Some(state),
                // The agents are wired all the same, which the report still has to say.
                Err(error) => return report.finish(terminal).and(Err(error)),
            }
        }
        report.finish(terminal)
    }
}

impl Selection {
    pub fn uninstall(self, home: &Home, terminal: Terminal) -> Result<ExitCode> {
        let mut report = self.carry_out(Goal::Unwire, home, terminal, None)?;
        if home.record().exists() && !self.dry_run {
            report
                .outcome
                .steps
                .push(format!("The record stays in {}. Delete that folder to be rid of it.", home.folder.display()));
        }
        report.finish(terminal)
    }

    /// Shows the plan, asks once, and acts. A file that cannot be changed is reported, and the others still are.
    fn carry_out(&self, goal: Goal, home: &Home, terminal: Terminal, curate: Option<&str>) -> Result<Report> {
        let (launcher, mut outcome) = (Launcher::of(home)?, Outcome::default());
        let is_chosen = |agent: &&Agent| match self.agents.is_empty() {
            true => goal == Goal::Unwire || agent.is_installed(home),
            false => self.agents.iter().any(|name| name == agent.name),
        };
        let mut targets = Vec::new();
        for agent in AGENTS.iter().filter(is_chosen) {
            let is_plugged = Target::hooks(agent, &home.environment).enables_plugin();
            if is_plugged {
                outcome.steps.push(format!("{} has Hansard's plugin, which its /plugin command manages.", agent.name));
            }
            // With the plugin on, entries of our own would make every hook run twice.
            let goal = if is_plugged { Goal::Unwire } else { goal };
            targets.extend(Target::all(agent, &home.environment).into_iter().map(|target| (target, goal)));
            targets.extend(Target::commented(agent, &home.environment).map(|target| (target, Goal::Unwire)));
        }
        targets.retain(|(target, goal)| *goal == Goal::Wire || !matches!(target.plan(*goal, &launcher), Ok(None)));
        let planned = |(target, goal): &(Target, Goal)| {
            FileReport::new(target, *goal, target.plan(*goal, &launcher), self.dry_run)
        };
        let mut report = Report { goal, files: targets.iter().map(planned).collect(), outcome };
        if let Some(provider) = curate.filter(|_| self.dry_run) {
            report.outcome.curation = curation::change(home, provider)?.map(|change| change.diff());
        }
        if !terminal.json {
            terminal.print(&report)?;
        }
        if self.dry_run || report.files.iter().all(|file| file.state != State::Planned) {
            return Ok(report);
        }
        terminal.confirm("Make these changes? Each file that is edited gets a backup beside it.", self.yes)?;
        for ((target, goal), file) in
            targets.iter().zip(&mut report.files).filter(|(_, file)| file.state == State::Planned)
        {
            match Change::carry_out(|| target.plan(*goal, &launcher)) {
                Ok(()) => file.state = State::Changed,
                Err(error) => file.refuse(&error),
            }
            let needs_consent = *goal == Goal::Wire && target.hooks && file.state == State::Changed;
            report.outcome.steps.extend(target.agent.consent.filter(|_| needs_consent).map(str::to_owned));
        }
        Ok(report)
    }
}
