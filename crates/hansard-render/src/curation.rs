//! Estimates, jobs, the ledger and skills.

use hansard_core::curate::{CallView, Estimate, JobView, Jobs, Skill, Usage};
use hansard_model::text::count;

use super::{BOLD, Render, Text, by};

impl Render for Estimate {
    fn render(&self, text: &mut Text) {
        let (sessions, calls, tokens) =
            (count(self.sessions, "session"), count(self.calls, "call"), count(self.input_tokens, "input token"));
        text.line(format_args!(
            "Curating {sessions} takes {calls} and about {tokens}, which the budget allows within {}.",
            count(self.days, "day")
        ));
        text.line(format_args!("Left out as trivial, automated or done already: {}.", self.skipped));
    }
}

impl Render for JobView {
    const NONE: &str = "No jobs are waiting.";

    fn render(&self, text: &mut Text) {
        text.heading(&self.id, &[&self.about, &self.why, &self.due.map(|due| due.minute()).unwrap_or_default()]);
        text.field(&format!("after {}", count(self.attempts, "attempt")), self.failure.as_ref());
    }
}

impl Render for Jobs {
    fn render(&self, text: &mut Text) {
        text.put(BOLD, self.held.as_ref().map(|why| format!("No call can start: {why}\n")).unwrap_or_default());
        self.jobs.render(text);
    }
}

impl Render for CallView {
    const NONE: &str = "No model has been called.";

    fn render(&self, text: &mut Text) {
        let outcome = self.failure.as_deref().unwrap_or(if self.ended.is_some() { "" } else { "not finished" });
        text.heading(
            self.started.minute(),
            &[&self.job, &format!("{} in, {} out", self.input_tokens, self.output_tokens), outcome],
        );
    }
}

impl Render for Usage {
    fn render(&self, text: &mut Text) {
        text.put(
            BOLD,
            format_args!(
                "In the last 24 hours: {} of {} calls, {} of {} tokens\n",
                self.calls, self.daily_calls, self.tokens, self.daily_tokens
            ),
        );
        text.field("provider", self.provider.as_deref().or(Some("none, so no model is called")));
        self.ledger.render(text);
    }
}

impl Render for Skill {
    const NONE: &str = "No drafts. The curator writes one when a procedure recurs in three sessions.";

    fn render(&self, text: &mut Text) {
        text.heading(self.reference, &[&self.name, &by(self.author.as_deref())]).indented(&self.description);
    }
}
