//! Hits, sessions, events, digests and the answers to questions.

use hansard_core::notes::FactView;
use hansard_core::projects::ProjectView;
use hansard_core::recall::injections::Recall;
use hansard_core::recall::{
    Blame, CommandRun, Digest, EventView, Fix, Handoff, Hit, How, Injection, Results, SessionView, Shown,
};
use hansard_model::text::{count, one_line};
use serde_json::Value;

use crate::style::{BOLD, DIM, MATCH, PLAIN};
use crate::text::{Render, Text};
use crate::words::{by, word_if};

/// A passage this far into its event is not on the first page that `show` gives.
const DEEP_OFFSET: usize = 2500;
/// How much is shown of an agent's own id for a session.
const SESSION_ID_BYTES: usize = 40;

impl Render for Hit {
    fn render(&self, text: &mut Text) {
        add_hit_heading(self, text);
        add_snippet(self, text);
        text.optional_field("since then", self.remark.as_ref());
        add_score(self, text);
    }
}

fn add_hit_heading(hit: &Hit, text: &mut Text) {
    let offset = if hit.offset > DEEP_OFFSET { format!("at cursor {}", hit.offset) } else { String::new() };
    let session_title = if hit.session.is_some() { hit.title.as_deref() } else { None };
    let details = [
        &hit.time.minute(),
        hit.agent.as_deref().unwrap_or_default(),
        hit.project.as_deref().unwrap_or_default(),
        &hit.kind.to_string(),
        &by(hit.author.as_deref()),
        session_title.unwrap_or_default(),
        &offset,
    ];
    text.heading(hit.reference, &details);
}

fn add_snippet(hit: &Hit, text: &mut Text) {
    text.put(PLAIN, "  ");
    let mut written = 0;
    for &[start, end] in &hit.highlights {
        text.put(PLAIN, &hit.snippet[written..start]).put(MATCH, &hit.snippet[start..end]);
        written = end;
    }
    text.line(&hit.snippet[written..]);
}

/// The parts of the score, if they were asked for, under the names that they have in JSON.
fn add_score(hit: &Hit, text: &mut Text) {
    let Some(evidence) = hit.explain else { return };
    let Ok(Value::Object(parts)) = serde_json::to_value(evidence) else { return };
    let parts: Vec<String> =
        parts.iter().map(|(name, value)| format!("{name} {:.2}", value.as_f64().unwrap_or_default())).collect();
    text.field(&format!("score {:.2}", hit.score), parts.join(", "));
}

impl Render for Results {
    fn render(&self, text: &mut Text) {
        if self.hits.is_empty() {
            let is_catching_up = self.notices.iter().any(|notice| notice.contains("catching up"));
            text.line(if is_catching_up { "Nothing matches yet." } else { "Nothing matches." });
        }
        text.items(&self.hits).next_page(self.next.as_deref());
    }
}

impl Render for SessionView {
    const NONE: &str = "No sessions. `hansard ingest` reads your agents' history.";

    fn render(&self, text: &mut Text) {
        let details = [
            &self.ended.minute(),
            &self.agent,
            &self.project,
            self.branch.as_deref().unwrap_or_default(),
            &count(self.events, "event"),
            word_if(self.automated, "automated"),
            &by(self.author.as_deref()),
        ];
        text.heading(self.reference, &details);
        text.styled_line(BOLD, format_args!("  {}", self.title));
    }
}

impl Render for ProjectView {
    const NONE: &str = "No projects. `hansard ingest` reads your agents' history.";

    fn render(&self, text: &mut Text) {
        text.heading(&self.name, &[&count(self.sessions, "session"), &self.key]);
        let other_addresses = self.addresses.get(1..).unwrap_or_default();
        text.field("also at", other_addresses.join("\n"));
        text.field("submodule of", self.superprojects.join(", "));
        text.field("may be the same as", self.twins.join(", "));
    }
}

impl Render for EventView {
    fn render(&self, text: &mut Text) {
        let tool = self.details.tool.as_deref().unwrap_or_default();
        let failure = match self.details.exit {
            Some(code) if code != 0 => format!("exit {code}"),
            _ => word_if(self.details.failed, "failed").to_owned(),
        };
        let thread = if self.thread.is_empty() { String::new() } else { format!("subagent {}", self.thread) };
        text.heading(self.reference, &[&self.kind.to_string(), tool, &failure, &self.time.minute(), &thread]);
        text.indented(&self.text);
        if let Some(rest) = self.rest() {
            text.styled_line(DIM, format_args!("  … {} more", count(self.bytes - rest, "byte")));
        }
    }
}

impl Render for Shown {
    fn render(&self, text: &mut Text) {
        match self {
            Self::Event { session, before, event, after, next } => {
                session.render(text);
                for shown in before.iter().chain([event]).chain(after) {
                    text.line("");
                    if shown.reference == event.reference {
                        text.put(MATCH, "▶ ");
                    }
                    shown.render(text);
                }
                text.next_page(next.as_deref());
            }
            Self::Session { session, digest, events, next } => {
                match digest {
                    Some(digest) => digest.render(text),
                    None => session.render(text),
                }
                for event in events {
                    text.line("");
                    event.render(text);
                }
                text.next_page(next.as_deref());
            }
            Self::Note(history) => history.render(text),
            Self::Fact(fact) => FactView::from(fact.clone()).render(text),
        }
    }
}

impl Render for Digest {
    fn render(&self, text: &mut Text) {
        self.session.render(text);
        let commands: Vec<String> = self.commands.iter().map(describe_run).collect();
        text.field("id", &self.session.session);
        text.optional_field("asked", self.asked.as_ref());
        text.optional_field("summary", self.summary.as_ref());
        text.optional_field("outcome", self.outcome.as_ref());
        text.field("changed", self.files_changed.join(", "));
        text.field("commands", commands.join("\n"));
        text.field("commits", self.commits.join("\n"));
        text.field("pull requests", self.pull_requests.join(" "));
        text.field("left open", self.open.join("\n"));
        text.optional_field("note", self.notice.as_ref());
    }
}

fn describe_run(run: &CommandRun) -> String {
    let outcome = match run.failures {
        0 => "passed",
        _ if run.passed => "failed, then passed",
        _ => "failed",
    };
    format!("{outcome}: {}", run.command)
}

impl Render for Handoff {
    fn render(&self, text: &mut Text) {
        self.digest.render(text);
        text.optional_field("folder", self.digest.session.cwd.as_ref());
        text.optional_field("resume", self.resume.as_ref());
        if !self.notes.is_empty() {
            text.line("").styled_line(BOLD, "Rules and open tasks").items(&self.notes);
        }
        if self.has_more_notes {
            text.line("There are more; `hansard notes` lists them.");
        }
        text.line("").styled_line(BOLD, "Where it stopped").items(&self.latest);
    }
}

impl Render for Blame {
    const NONE: &str = "No session touched that file in the projects that were searched.";

    fn render(&self, text: &mut Text) {
        let session = &self.session;
        let verb = if self.changed { "changed" } else { "read" };
        let action = format!("{verb} {} {}", self.file, count(self.times, "time"));
        text.heading(self.reference, &[&self.time.minute(), &session.agent, &action, &by(session.author.as_deref())]);
        text.field("session", format!("{} {}", session.reference, session.title));
        text.optional_field("asked", self.asked.as_ref());
        text.optional_field("said", self.said.as_ref());
    }
}

impl Render for Fix {
    const NONE: &str = "This error has not been seen in the projects that were searched.";

    fn render(&self, text: &mut Text) {
        self.seen.render(text);
        text.optional_field("command", self.command.as_ref());
        text.optional_field("said", self.said.as_ref());
        text.field("then", self.done.join("\n"));
        text.optional_field("passed again", self.passed.map(|result| result.to_string()));
    }
}

impl Render for How {
    const NONE: &str = "No such command has succeeded in the projects that were searched.";

    fn render(&self, text: &mut Text) {
        let failures =
            if self.failures > 0 { format!("failed {}", count(self.failures, "time")) } else { String::new() };
        let details = [
            &self.time.day(),
            self.project.as_deref().unwrap_or_default(),
            &format!("worked {}", count(self.successes, "time")),
            &failures,
        ];
        text.heading(self.reference, &details).indented(&self.command);
    }
}

impl Render for Injection {
    fn render(&self, text: &mut Text) {
        text.line(if self.text.is_empty() { "Nothing would be injected." } else { &self.text });
    }
}

impl Render for Recall {
    const NONE: &str = "Nothing has been injected in the last 30 days.";

    fn render(&self, text: &mut Text) {
        let session = one_line(&self.session, SESSION_ID_BYTES);
        let opened = if self.opened { "opened" } else { "not opened" };
        text.heading(self.reference, &[&self.time.minute(), &self.moment.to_string(), &self.agent, &session, opened]);
    }
}
