//! What set-up plans and what it did, as text or as one JSON object.

use std::process::ExitCode;

use anyhow::Result;
use hansard_core::engine::capture::Ingested;
use hansard_model::text::count;
use hansard_render::{BAD, BOLD, DIM, PLAIN, Render, Text};
use hansard_setup::{Edit, Goal, Launcher};
use serde::Serialize;

use crate::stderr::tell;
use crate::terminal::Terminal;

/// As text, this is the plan. Its outcome is printed after the question.
#[derive(Serialize)]
pub struct Report {
    #[serde(skip)]
    pub goal: Goal,
    pub files: Vec<FileReport>,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Default, Serialize)]
pub struct Outcome {
    pub changed: usize,
    pub ingested: Option<Ingested>,
    pub curation: Option<String>,
    /// What only the user can do.
    pub steps: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Current,
    Planned,
    Changed,
    LeftAlone,
}

#[derive(Serialize)]
pub struct FileReport {
    agent: &'static str,
    path: String,
    action: String,
    pub state: State,
    problem: Option<String>,
    diff: Option<String>,
}

impl FileReport {
    pub fn new(edit: &Edit, launcher: &Launcher, with_diff: bool) -> Self {
        let mut file = Self {
            agent: edit.target.agent.name,
            path: edit.target.path.display().to_string(),
            action: action(edit),
            state: State::Current,
            problem: None,
            diff: None,
        };
        match edit.target.change(edit.goal, launcher) {
            Ok(None) => {}
            Ok(Some(change)) => {
                file.state = State::Planned;
                file.diff = with_diff.then(|| change.diff());
            }
            Err(error) => file.refuse(&error),
        }
        file
    }

    pub fn refuse(&mut self, error: &anyhow::Error) {
        self.state = State::LeftAlone;
        self.problem = Some(format!("{error:#}"));
    }
}

fn action(edit: &Edit) -> String {
    let verb = match edit.goal {
        Goal::Wire => "add",
        Goal::Unwire => "remove",
    };
    let parts = match (edit.target.hooks, edit.target.server) {
        (Some(_), Some(_)) => "hooks and MCP server",
        (Some(_), None) => "hooks",
        (None, _) => "MCP server",
    };
    format!("{verb} {parts}")
}

impl Report {
    /// Prints the outcome. The exit code is a failure if a file was left alone.
    pub fn finish(mut self, terminal: Terminal) -> Result<ExitCode> {
        self.outcome.changed = self.files.iter().filter(|file| file.state == State::Changed).count();
        if terminal.json {
            terminal.print(&self)?;
        } else {
            terminal.print(&self.outcome)?;
        }
        let mut code = ExitCode::SUCCESS;
        for FileReport { path, problem, .. } in &self.files {
            if let Some(problem) = problem {
                tell(&format!("error: {path} was left alone: {problem}. Put that right and run this again."));
                code = ExitCode::FAILURE;
            }
        }
        Ok(code)
    }
}

impl Render for Report {
    fn render(&self, text: &mut Text) {
        if self.files.is_empty() && self.outcome.steps.is_empty() {
            text.line(match self.goal {
                Goal::Wire => "No agent was found. `hansard setup --agent AGENT` wires one that is not installed yet.",
                Goal::Unwire => "No agent is wired.",
            });
        }
        for file in &self.files {
            let (style, action) = match file.state {
                State::Current => (DIM, "already wired"),
                State::LeftAlone => (BAD, "cannot be changed"),
                State::Planned | State::Changed => (PLAIN, file.action.as_str()),
            };
            text.put(BOLD, format_args!("{:13}", file.agent)).put(style, format_args!("{action:29}")).line(&file.path);
            text.put(PLAIN, file.diff.as_deref().unwrap_or_default());
        }
    }
}

impl Render for Outcome {
    fn render(&self, text: &mut Text) {
        if self.changed > 0 {
            let files = count(self.changed as u64, "file");
            text.line(format_args!("Changed {files}. Restart any agent that is running."));
        }
        if let Some(ingested) = &self.ingested {
            ingested.render(text);
        }
        if let Some(curation) = &self.curation {
            text.line(curation);
        }
        for step in &self.steps {
            text.put(BOLD, "Note: ").line(step);
        }
    }
}
