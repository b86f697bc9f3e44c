//! The store's own state, and what was done to it.

use hansard_core::engine::capture::Ingested;
use hansard_core::status::{AgentStatus, Status};
use hansard_model::text::count;

use crate::style::{BAD, BOLD};
use crate::text::{Render, Text};
use crate::words::{counts, megabytes};

impl Render for Ingested {
    fn render(&self, text: &mut Text) {
        match self.files {
            0 => text.line("Nothing new."),
            files => text.line(format_args!("Read {}: {}.", count(files, "file"), count(self.events, "new event"))),
        };
        if self.left_out > 0 {
            text.line(format_args!("Left out {}: excluded, or off the record.", count(self.left_out, "event")));
        }
        if self.unread > 0 {
            let records = count(self.unread, "record");
            text.styled_line(BAD, format_args!("{records} could not be read; `hansard status` says where and why."));
        }
        if let Some(notice) = &self.notice {
            text.line(notice);
        }
    }
}

impl Render for AgentStatus {
    fn render(&self, text: &mut Text) {
        let noun = if self.agent == "document" { "file" } else { "session" };
        let mut parts = vec![count(self.sessions, noun)];
        match self.wired {
            Some(true) => parts.push("wired".to_owned()),
            Some(false) => parts.push("not wired: run `hansard setup`".to_owned()),
            None => {}
        }
        if let Some(time) = self.last_hook {
            parts.push(format!("last hook {}", time.minute()));
        } else if self.wired == Some(true) {
            parts.push("no hook has fired yet".to_owned());
        }
        if self.behind > 0 {
            parts.push(format!("{} newer than the record", count(self.behind, "transcript")));
        }
        text.field(&self.agent, parts.join(", "));
    }
}

impl Render for Status {
    fn render(&self, text: &mut Text) {
        let held = [
            (self.sessions, "session"),
            (self.events, "event"),
            (self.notes, "note"),
            (self.documents, "document"),
            (self.facts, "fact"),
        ];
        text.styled_line(BOLD, counts(&held));
        text.field("store", &self.store);
        text.field("disk", describe_disk(self));
        text.field("by word", &self.word_search);
        text.field("by meaning", &self.meaning_search);
        text.field("worker", if self.worker_running { "running" } else { "not running; hooks and searches start it" });
        text.optional_field("now", self.activity.as_ref());
        if !self.capture_enabled {
            text.field("capture", "switched off in config.toml");
        }
        if let Some(trouble) = &self.trouble {
            text.styled_line(BAD, format_args!("Capture has stalled: {trouble}"));
        }
        if !self.agents.is_empty() {
            text.styled_line(BOLD, "Agents").items(&self.agents);
        }
        text.items(&self.spaces);
        if self.unread_records > 0 {
            add_unread(self, text);
        }
    }
}

fn describe_disk(status: &Status) -> String {
    let parts: Vec<String> =
        status.disk.iter().map(|(purpose, bytes)| format!("{purpose} {}", megabytes(*bytes))).collect();
    let total = megabytes(status.disk.values().sum());
    format!("{total} for {} of text ({})", megabytes(status.text_bytes), parts.join(", "))
}

fn add_unread(status: &Status, text: &mut Text) {
    text.styled_line(BAD, format_args!("{} could not be read", count(status.unread_records, "record")));
    for unread in &status.unread {
        let line = unread.line.map(|line| format!(":{line}")).unwrap_or_default();
        text.line(format_args!("  {}{line}: {}", unread.file, unread.reason));
    }
}
