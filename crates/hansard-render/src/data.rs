//! What was forgotten, copied, salvaged or found wrong.

use hansard_core::doctor::Diagnosis;
use hansard_core::engine::Imported;
use hansard_core::engine::erase::Forgotten;
use hansard_core::transfer::{Copied, Salvaged};
use hansard_model::text::count;

use crate::style::{BAD, BOLD};
use crate::text::{Render, Text};
use crate::words::counts;

/// As in "12 events in 1 session, 2 notes".
pub fn describe_forgotten(forgotten: &Forgotten) -> String {
    let mut parts = Vec::new();
    if forgotten.sessions > 0 {
        parts.push(format!("{} in {}", count(forgotten.events, "event"), count(forgotten.sessions, "session")));
    }
    if forgotten.notes > 0 {
        parts.push(count(forgotten.notes, "note"));
    }
    if forgotten.facts > 0 {
        parts.push(count(forgotten.facts, "fact"));
    }
    if forgotten.kept_by_forks > 0 {
        parts.push(format!("but not the {} that a fork also holds", count(forgotten.kept_by_forks, "event")));
    }
    parts.join(", ")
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
            let warning =
                "Another program is reading the store, so the text stays in its log until that program stops.";
            text.styled_line(BAD, warning);
        }
    }
}

impl Render for Copied {
    fn render(&self, text: &mut Text) {
        let copied = [count(self.sessions, "session"), count(self.events, "event"), count(self.notes, "note")];
        text.line(format_args!("{}: {}.", self.path, copied.join(", ")));
    }
}

impl Render for Imported {
    fn render(&self, text: &mut Text) {
        let added = [(self.sessions, "session"), (self.events, "event"), (self.notes, "note"), (self.facts, "fact")];
        text.line(format_args!("Added {}.", counts(&added)));
        if self.left_out == 0 {
            return;
        }
        let items = count(self.left_out, "item");
        match self.tool {
            Some(tool) => {
                text.line(format_args!("Left out {items} of {tool}: known from transcripts, forgotten or excluded."))
            }
            None => text.line(format_args!("Left out {items} that capture.exclude covers.")),
        };
    }
}

impl Render for Salvaged {
    fn render(&self, text: &mut Text) {
        self.saved.render(text);
        let lost = self.events_lost.map_or_else(|| "unknown".to_owned(), |lost| lost.to_string());
        text.field("events lost", lost);
        text.field("incomplete", self.incomplete.join(", "));
        text.line(format_args!(
            "The damaged store is unchanged. Put {} in its place, then run `hansard ingest`.",
            self.store
        ));
    }
}

impl Render for Diagnosis {
    fn render(&self, text: &mut Text) {
        for check in &self.checks {
            if let Some(fault) = &check.fault {
                text.put(BAD, "FAULT ").line(format_args!("{}: {fault}", check.name));
                text.optional_field("remedy", check.remedy);
            } else {
                text.line(format_args!("ok    {}", check.name));
            }
        }
        if !self.agents.is_empty() {
            text.styled_line(BOLD, "Agents").items(&self.agents);
        }
        for warning in &self.warnings {
            text.line(format_args!("Note: {warning}"));
        }
        if self.sound {
            text.styled_line(BOLD, "The store is sound.");
        }
    }
}
