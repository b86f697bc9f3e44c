//! The store's own state, and what was done to it.

use hansard_core::engine::capture::Ingested;
use hansard_core::status::{AgentStatus, Status};
use hansard_model::text::count;

use super::{BAD, BOLD, Render, Text, megabytes};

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
            text.put(
                BAD,
                format_args!(
                    "{} could not be read; `hansard status` says where and why.\n",
                    count(self.unread, "record")
                ),
            );
        }
        if let Some(notice) = &self.notice {
            text.line(notice);
        }
    }
}

impl Render for AgentStatus {
    fn render(&self, text: &mut Text) {
        let wired = self.wired.map(|wired| if wired { "wired" } else { "not wired: run `hansard setup`" }.to_owned());
        let hook = self
            .last_hook
            .map(|time| format!("last hook {}", time.minute()))
            .or(self.wired.filter(|wired| *wired).map(|_| "no hook has fired yet".to_owned()));
        let behind = (self.behind > 0).then(|| format!("{} newer than the record", count(self.behind, "transcript")));
        let parts = [
            Some(count(self.sessions, if self.agent == "document" { "file" } else { "session" })),
            wired,
            hook,
            behind,
        ];
        text.field(&self.agent, Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", ")));
    }
}

impl Render for Status {
    fn render(&self, text: &mut Text) {
        let counts = [
            (self.sessions, "session"),
            (self.events, "event"),
            (self.notes, "note"),
            (self.documents, "document"),
            (self.facts, "fact"),
        ];
        let parts = self
            .disk
            .iter()
            .map(|(purpose, bytes)| format!("{purpose} {}", megabytes(*bytes)))
            .collect::<Vec<_>>()
            .join(", ");
        text.put(BOLD, counts.map(|(number, noun)| count(number, noun)).join(", "))
            .line("")
            .field("store", Some(&self.store));
        text.field(
            "disk",
            Some(format!(
                "{} for {} of text ({parts})",
                megabytes(self.disk.values().sum()),
                megabytes(self.text_bytes)
            )),
        );
        text.field("by word", Some(&self.word_search)).field("by meaning", Some(&self.meaning_search));
        text.field(
            "worker",
            Some(if self.worker_running { "running" } else { "not running; hooks and searches start it" }),
        )
        .field("now", self.activity.as_ref());
        text.field("capture", (!self.capture_enabled).then_some("switched off in config.toml"));
        text.put(
            BAD,
            self.trouble.as_ref().map(|trouble| format!("Capture has stalled: {trouble}\n")).unwrap_or_default(),
        );
        text.put(BOLD, if self.agents.is_empty() { "" } else { "Agents\n" });
        self.agents.iter().for_each(|agent| agent.render(text));
        self.spaces.iter().for_each(|space| space.render(text));
        if self.unread_records > 0 {
            text.put(BAD, format_args!("{} could not be read\n", count(self.unread_records, "record")));
            for unread in &self.unread {
                text.line(format_args!(
                    "  {}{}: {}",
                    unread.file,
                    unread.line.map(|line| format!(":{line}")).unwrap_or_default(),
                    unread.reason
                ));
            }
        }
    }
}
