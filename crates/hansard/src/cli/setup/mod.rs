//! `hansard setup` and `hansard uninstall`: they show what `hansard-setup` plans, ask, act and report.

mod curation;
mod report;

use std::process::ExitCode;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use hansard_agents::Agent;
use hansard_core::home::Home;
use hansard_core::home::config::Config;
use hansard_setup::{Change, Edit, Goal, Launcher, Plan, is_installed};

use self::report::{FileReport, Outcome, Report, State};
use crate::progress::Bar;
use crate::stderr::tell;
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Selection {
    /// Go ahead without asking
    #[arg(long, short)]
    yes: bool,
    /// Only this agent, whether or not it is installed yet; may be repeated [default: all that are found]
    #[arg(long = "agent", value_name = "AGENT", value_parser = agent_names())]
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

fn wirable_agents() -> impl Iterator<Item = &'static Agent> {
    hansard_agents::agents().filter(|agent| agent.can_be_wired())
}

fn agent_names() -> PossibleValuesParser {
    PossibleValuesParser::new(wirable_agents().map(|agent| agent.name))
}

/// The names that `hansard hook` takes, for its help.
pub fn agents_with_hooks() -> String {
    let with_hooks = hansard_agents::agents().filter(|agent| agent.hooks.is_some());
    let mut names: Vec<&str> = with_hooks.map(|agent| agent.name).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}

impl Setup {
    pub fn run(self, home: &Home, terminal: Terminal) -> Result<ExitCode> {
        let config = Config::load(&home.config)?;
        let mut report = self.selection.carry_out(Goal::Wire, home, terminal, self.curate.as_deref())?;
        if self.selection.dry_run {
            return report.finish(terminal);
        }
        let ingested = hansard_core::ingest(home, &[], false, &Bar::new().reporter())?;
        for failure in &ingested.failures {
            tell(&format!("cannot read {failure}"));
        }
        report.outcome.ingested = Some(ingested);
        let may_ask = !self.selection.yes && !terminal.json;
        match curation::settle(home, &config.curate, self.curate, may_ask.then_some(terminal)) {
            Ok(state) => {
                report.outcome.curation = Some(state);
                report.finish(terminal)
            }
            Err(error) => {
                // The agents are wired all the same, which the report still has to say.
                report.finish(terminal)?;
                Err(error)
            }
        }
    }
}

impl Selection {
    pub fn uninstall(self, home: &Home, terminal: Terminal) -> Result<ExitCode> {
        let mut report = self.carry_out(Goal::Unwire, home, terminal, None)?;
        if home.record_path().exists() && !self.dry_run {
            let step = format!("The record stays in {}. Delete that folder to be rid of it.", home.folder.display());
            report.outcome.steps.push(step);
        }
        report.finish(terminal)
    }

    fn includes(&self, agent: &Agent, goal: Goal, home: &Home) -> bool {
        if self.agents.is_empty() {
            goal == Goal::Unwire || is_installed(home, agent)
        } else {
            self.agents.iter().any(|name| name == agent.name)
        }
    }

    /// Shows the plan, asks once, and acts.
    fn carry_out(&self, goal: Goal, home: &Home, terminal: Terminal, curate: Option<&str>) -> Result<Report> {
        let launcher = Launcher::of(home)?;
        let agents: Vec<&Agent> = wirable_agents().filter(|agent| self.includes(agent, goal, home)).collect();
        let plan = Plan::new(&agents, goal, &home.environment, &launcher);
        let mut report = self.describe(&plan, goal, &launcher);
        if self.dry_run
            && let Some(provider) = curate
        {
            report.outcome.curation = curation::change(home, provider)?.map(|change| change.diff());
        }
        if !terminal.json {
            terminal.print(&report)?;
        }
        if self.dry_run || report.files.iter().all(|file| file.state != State::Planned) {
            return Ok(report);
        }
        terminal.confirm("Make these changes? Each file that is edited gets a backup beside it.", self.yes)?;
        apply(&plan, &launcher, &mut report);
        Ok(report)
    }

    /// The report has one file for each of the plan's edits, in the same order.
    fn describe(&self, plan: &Plan, goal: Goal, launcher: &Launcher) -> Report {
        let mut outcome = Outcome::default();
        for agent in &plan.with_plugin {
            outcome.steps.push(format!("{} has Hansard's plugin, which its /plugin command manages.", agent.name));
        }
        let files = plan.edits.iter().map(|edit| FileReport::new(edit, launcher, self.dry_run)).collect();
        Report { goal, files, outcome }
    }
}

/// A file that cannot be changed is reported, and the others still are changed.
fn apply(plan: &Plan, launcher: &Launcher, report: &mut Report) {
    for (Edit { target, goal }, file) in plan.edits.iter().zip(&mut report.files) {
        if file.state != State::Planned {
            continue;
        }
        if let Err(error) = Change::carry_out(|| target.change(*goal, launcher)) {
            file.refuse(&error);
            continue;
        }
        file.state = State::Changed;
        if *goal == Goal::Wire
            && let Some(consent) = target.hooks.and_then(|hooks| hooks.consent)
        {
            report.outcome.steps.push(consent.to_owned());
        }
    }
}
