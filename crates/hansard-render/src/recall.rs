//! Hits, sessions, events, digests and the answers to questions.

use hansard_core::projects::ProjectView;
use hansard_core::recall::ledger::Recall;
use hansard_core::recall::{Blame, Digest, EventView, Fix, Handoff, Hit, How, Injection, Results, SessionView, Shown};
use hansard_model::text::{count, one_line};

use super::{BOLD, DIM, MATCH, PLAIN, Render, Text, by};

/// A passage this far into its event is not on the first page that `show` gives.
const DEEP_OFFSET: usize = 2500;

impl Render for Hit {
    fn render(&self, text: &mut Text) {
        let [agent, project, title] =
            [&self.agent, &self.project, &self.title].map(|part| part.as_deref().unwrap_or_default());
        let offset = if self.offset > DEEP_OFFSET { format!("at cursor {}", self.offset) } else { String::new() };
        let title = if self.session.is_some() { title } else { "" };
        text.heading(
            self.reference,
            &[&self.time.minute(), agent, project, &self.kind.to_string(), &by(self.author.as_deref()), title, &offset],
        )
        .put(PLAIN, "  ");
        let mut done = 0;
        for [start, end] in self.highlights.iter().copied() {
            text.put(PLAIN, &self.snippet[done..start]).put(MATCH, &self.snippet[start..end]);
            done = end;
        }
        text.line(&self.snippet[done..]).field("since then", self.remark.as_ref());
        if let Some(serde_json::Value::Object(parts)) =
            self.explain.and_then(|evidence| serde_json::to_value(evidence).ok())
        {
            let parts: Vec<String> =
                parts.iter().map(|(name, value)| format!("{name} {:.2}", value.as_f64().unwrap_or_default())).collect();
            text.field(&format!("score {:.2}", self.score), Some(parts.join(", ")));
        }
    }
}

impl Render for Results {
    fn render(&self, text: &mut Text) {
        if self.hits.is_empty() {
            text.line(
                self.notices
                    .iter()
                    .find(|notice| notice.contains("catching up"))
                    .map_or("Nothing matches.", |_| "Nothing matches yet."),
            );
        }
        self.hits.iter().for_each(|hit| hit.render(text));
        text.next(self.next.as_deref());
    }
}

impl Render for SessionView {
    const NONE: &str = "No sessions. `hansard ingest` reads your agents' history.";

    fn render(&self, text: &mut Text) {
        let (branch, automated) =
            (self.branch.as_deref().unwrap_or_default(), if self.automated { "automated" } else { "" });
        let facts = [
            &self.ended.minute(),
            &self.agent,
            &self.project,
            branch,
            &count(self.events, "event"),
            automated,
            &by(self.author.as_deref()),
        ];
        text.heading(self.reference, &facts).put(BOLD, format_args!("  {}", self.title)).line("");
    }
}

impl Render for ProjectView {
    const NONE: &str = "No projects. `hansard ingest` reads your agents' history.";

    fn render(&self, text: &mut Text) {
        text.heading(&self.name, &[&count(self.sessions, "session"), &self.key]);
        text.field("also at", Some(self.addresses.iter().skip(1).cloned().collect::<Vec<_>>().join("\n")));
        text.field("submodule of", Some(self.superprojects.join(", ")));
        text.field("may be the same as", Some(self.twins.join(", ")));
    }
}

impl Render for EventView {
    fn render(&self, text: &mut Text) {
        let details = &self.details;
        let status = details
            .exit
            .filter(|code| *code != 0)
            .map(|code| format!("exit {code}"))
            .or(details.failed.then(|| "failed".to_owned()));
        let thread = if self.thread.is_empty() { String::new() } else { format!("subagent {}", self.thread) };
        text.heading(
            self.reference,
            &[
                &self.kind.to_string(),
                details.tool.as_deref().unwrap_or_default(),
                &status.unwrap_or_default(),
                &self.time.minute(),
                &thread,
            ],
        );
        text.indented(&self.text);
        if let Some(rest) = self.rest() {
            text.put(DIM, format_args!("  … {} more", count(self.bytes - rest, "byte"))).line("");
        }
    }
}

impl Render for Shown {
    fn render(&self, text: &mut Text) {
        match self {
            Self::Event { session, before, event, after, next } => {
                session.render(text);
                for shown in before.iter().chain([event]).chain(after) {
                    text.line("").put(MATCH, if shown.reference == event.reference { "▶ " } else { "" });
                    shown.render(text);
                }
                text.next(next.as_deref());
            }
            Self::Session { session, digest, events, next } => {
                match digest {
                    Some(digest) => digest.render(text),
                    None => session.render(text),
                }
                events.iter().for_each(|event| event.render(text.line("")));
                text.next(next.as_deref());
            }
            Self::Note(history) => history.render(text),
            Self::Fact(fact) => hansard_core::notes::FactView::from(fact.clone()).render(text),
        }
    }
}

impl Render for Digest {
    fn render(&self, text: &mut Text) {
        self.session.render(text);
        let commands = self.commands.iter().map(|run| match (run.failures, run.passed) {
            (0, _) => format!("passed: {}", run.command),
            (_, true) => format!("failed, then passed: {}", run.command),
            (_, false) => format!("failed: {}", run.command),
        });
        text.field("id", Some(&self.session.session))
            .field("asked", self.asked.as_ref())
            .field("summary", self.summary.as_ref())
            .field("outcome", self.outcome.as_ref());
        text.field("changed", Some(self.files_changed.join(", ")))
            .field("commands", Some(commands.collect::<Vec<_>>().join("\n")));
        text.field("commits", Some(self.commits.join("\n"))).field("pull requests", Some(self.pull_requests.join(" ")));
        text.field("left open", Some(self.open.join("\n"))).field("note", self.notice.as_ref());
    }
}

impl Render for Handoff {
    fn render(&self, text: &mut Text) {
        self.digest.render(text);
        text.field("folder", self.digest.session.cwd.as_ref()).field("resume", self.resume.as_ref());
        if !self.notes.is_empty() {
            text.put(BOLD, "\nRules and open tasks\n");
            self.notes.iter().for_each(|note| note.render(text));
        }
        if self.has_more_notes {
            text.line("There are more; `hansard notes` lists them.");
        }
        text.put(BOLD, "\nWhere it stopped\n");
        self.latest.iter().for_each(|event| event.render(text));
    }
}

impl Render for Blame {
    const NONE: &str = "No session touched that file in the projects that were searched.";

    fn render(&self, text: &mut Text) {
        let did =
            format!("{} {} {}", if self.changed { "changed" } else { "read" }, self.file, count(self.times, "time"));
        text.heading(
            self.reference,
            &[&self.time.minute(), &self.session.agent, &did, &by(self.session.author.as_deref())],
        );
        text.field("session", Some(format!("{} {}", self.session.reference, self.session.title)))
            .field("asked", self.asked.as_ref())
            .field("said", self.said.as_ref());
    }
}

impl Render for Fix {
    const NONE: &str = "This error has not been seen in the projects that were searched.";

    fn render(&self, text: &mut Text) {
        self.seen.render(text);
        text.field("command", self.command.as_ref())
            .field("said", self.said.as_ref())
            .field("then", Some(self.done.join("\n")));
        text.field("passed again", self.passed.map(|result| result.to_string()));
    }
}

impl Render for How {
    const NONE: &str = "No such command has succeeded in the projects that were searched.";

    fn render(&self, text: &mut Text) {
        let failures =
            if self.failures > 0 { format!("failed {}", count(self.failures, "time")) } else { String::new() };
        let facts = [
            &self.time.day(),
            self.project.as_deref().unwrap_or_default(),
            &format!("worked {}", count(self.successes, "time")),
            &failures,
        ];
        text.heading(self.reference, &facts).indented(&self.command);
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
        let opened = if self.opened { "opened" } else { "not opened" };
        text.heading(
            self.reference,
            &[&self.time.minute(), &self.moment.to_string(), &self.agent, &one_line(&self.session, 40), opened],
        );
    }
}
