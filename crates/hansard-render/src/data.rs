//! What was forgotten, copied, salvaged or found wrong.

use hansard_core::doctor::Diagnosis;
use hansard_core::engine::Imported;
use hansard_core::engine::erase::Forgotten;
use hansard_core::transfer::{Copied, Salvaged};
use hansard_model::text::count;

use super::{BAD, BOLD, Render, Text};

/// As in "12 events in 1 session, 2 notes".
pub fn describe_forgotten(forgotten: &Forgotten) -> String {
    let events = (forgotten.sessions > 0)
        .then(|| format!("{} in {}", count(forgotten.events, "event"), count(forgotten.sessions, "session")));
    let others = [(forgotten.notes, "note"), (forgotten.facts, "fact")]
        .into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| count(number, noun));
    let kept = (forgotten.kept_by_forks > 0)
        .then(|| format!("but not the {} that a fork also holds", count(forgotten.kept_by_forks, "event")));
    events.into_iter().chain(others).chain(kept).collect::<Vec<_>>().join(", ")
}

impl Render for Forgotten {
    fn render(&self, text: &mut Text) {
        if self.is_empty() {
            text.line("No event, note or fact has it now. It will be cut out of whatever is recorded later.");
        } else {
            text.line(format_args!("Done: {}.", describe_forgotten(self)));
        }
        text.line("The agent's own transcript is untouched, as are your backups and exports.");
        if self.lingers {
            text.put(
                BAD,
                "Another program is reading the store, so the text stays in its log until that program stops.\n",
            );
        }
    }
}

impl Render for Copied {
    fn render(&self, text: &mut Text) {
        text.line(format_args!(
            "{}: {}, {}, {}.",
            self.path,
            count(self.sessions, "session"),
            count(self.events, "event"),
            count(self.notes, "note")
        ));
    }
}

impl Render for Imported {
    fn render(&self, text: &mut Text) {
        let counts = [(self.sessions, "session"), (self.events, "event"), (self.notes, "note"), (self.facts, "fact")];
        text.line(format_args!("Added {}.", counts.map(|(number, noun)| count(number, noun)).join(", ")));
        if let Some(tool) = self.tool.filter(|_| self.left_out > 0) {
            let items = count(self.left_out, "item");
            text.line(format_args!("Left out {items} of {tool}: known from transcripts, forgotten or excluded."));
        } else if self.left_out > 0 {
            text.line(format_args!("Left out {} that capture.exclude covers.", count(self.left_out, "item")));
        }
    }
}

impl Render for Salvaged {
    fn render(&self, text: &mut Text) {
        self.saved.render(text);
        text.field("events lost", Some(self.events_lost.map_or_else(|| "unknown".to_owned(), |lost| lost.to_string())))
            .field("incomplete", Some(self.incomplete.join(", ")));
        text.line(format_args!(
            "The damaged store is unchanged. Put {} in its place, then run `hansard ingest`.",
            self.store
        ));
    }
}

impl Render for Diagnosis {
    fn render(&self, text: &mut Text) {
        for check in &self.checks {
            match &check.fault {
                None => text.line(format_args!("ok    {}", check.name)),
                Some(fault) => {
                    text.put(BAD, "FAULT ").line(format_args!("{}: {fault}", check.name)).field("remedy", check.remedy)
                }
            };
        }
        text.put(BOLD, if self.agents.is_empty() { "" } else { "Agents\n" });
        self.agents.iter().for_each(|agent| agent.render(text));
        for warning in &self.warnings {
            text.line(format_args!("Note: {warning}"));
        }
        text.put(BOLD, if self.sound { "The store is sound.\n" } else { "" });
    }
}
