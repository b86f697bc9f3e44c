//! Estimates, jobs, the ledger and skills.

use hansard_core::curate::{CallView, Estimate, JobView, Jobs, Skill, Usage};
use hansard_model::text::count;

use crate::style::BOLD;
use crate::text::{Render, Text};
use crate::words::by;

impl Render for Estimate {
    fn render(&self, text: &mut Text) {
        let sessions = count(self.sessions, "session");
        let calls = count(self.calls, "call");
        let tokens = count(self.input_tokens, "input token");
        let days = count(self.days, "day");
        text.line(format_args!(
            "Curating {sessions} takes {calls} and about {tokens}, which the budget allows within {days}."
        ));
        text.line(format_args!("Left out as trivial, automated or done already: {}.", self.skipped));
    }
}

impl Render for JobView {
    const NONE: &str = "No jobs are waiting.";

    fn render(&self, text: &mut Text) {
        let due = self.due.map(|due| due.minute()).unwrap_or_default();
        text.heading(&self.id, &[&self.about, &self.why, &due]);
        text.optional_field(&format!("after {}", count(self.attempts, "attempt")), self.failure.as_ref());
    }
}

impl Render for Jobs {
    fn render(&self, text: &mut Text) {
        if let Some(reason) = &self.held {
            text.styled_line(BOLD, format_args!("No call can start: {reason}"));
        }
        self.jobs.render(text);
    }
}

impl Render for CallView {
    const NONE: &str = "No model has been called.";

    fn render(&self, text: &mut Text) {
        let tokens = format!("{} in, {} out", self.input_tokens, self.output_tokens);
        let outcome = match &self.failure {
            Some(failure) => failure,
            None if self.ended.is_none() => "not finished",
            None => "",
        };
        text.heading(self.started.minute(), &[&self.job, &tokens, outcome]);
    }
}

impl Render for Usage {
    fn render(&self, text: &mut Text) {
        let calls = format!("{} of {} calls", self.calls, self.daily_calls);
        let tokens = format!("{} of {} tokens", self.tokens, self.daily_tokens);
        text.styled_line(BOLD, format_args!("In the last 24 hours: {calls}, {tokens}"));
        text.field("provider", self.provider.as_deref().unwrap_or("none, so no model is called"));
        self.ledger.render(text);
    }
}

impl Render for Skill {
    const NONE: &str = "No drafts. The curator writes one when a procedure recurs in three sessions.";

    fn render(&self, text: &mut Text) {
        text.heading(self.reference, &[&self.name, &by(self.author.as_deref())]).indented(&self.description);
    }
}
