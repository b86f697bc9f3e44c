//! Spaces, and what went through them.

use hansard_core::sync::{DeviceView, Joined, Refused, SharePreview, SpaceStatus, SpaceSynced, Synced};
use hansard_model::text::{count, one_line};

use crate::style::{BAD, BOLD};
use crate::text::{Render, Text};
use crate::words::{megabytes, nonzero_counts, word_if};

const CLONED: &str = "this store was copied or restored, or its last bundle was lost, so it now writes as a new device";

const PROJECT_NAME_BYTES: usize = 200;

/// The notes that belong to no project are shared under an empty name.
fn project_name(name: &str) -> String {
    if name.is_empty() { "global notes".to_owned() } else { one_line(name, PROJECT_NAME_BYTES) }
}

fn project_names(names: &[String]) -> String {
    let names: Vec<String> = names.iter().map(|name| project_name(name)).collect();
    names.join(", ")
}

fn add_unshared(addresses: &[String], text: &mut Text) {
    if !addresses.is_empty() {
        let advice = "joined a shared project later; `hansard sync share` there sends that too";
        text.field("not sent", format!("{}, which {advice}", addresses.join(", ")));
    }
}

impl Render for Joined {
    fn render(&self, text: &mut Text) {
        let Self { url, member, .. } = self;
        if let Some(key) = &self.key {
            text.line(format_args!("Made a space at {url}, as {member}. Teammates join it with this key:"));
            text.line("").styled_line(BOLD, key).line("");
            text.line("For another machine of your own, use the key from `hansard sync key --mine`.");
        } else {
            text.line(format_args!("Joined {url} as {member}. `hansard sync` pulls what is there."));
        }
        text.line("Nothing leaves this machine until you run `hansard sync share` in a project.");
    }
}

impl Render for SharePreview {
    fn render(&self, text: &mut Text) {
        let held = nonzero_counts(&[
            (self.sessions, "session"),
            (self.events, "event"),
            (self.summaries, "session recap"),
            (self.notes, "note"),
            (self.facts, "fact"),
        ]);
        text.line(format_args!("This shares {} with {}, now and as it grows.", project_name(&self.project), self.url));
        if self.addresses.len() > 1 {
            text.field("recorded at", self.addresses.join("\n"));
        }
        text.field("so far", if held.is_empty() { "nothing" } else { &held });
        if self.bytes > 0 {
            text.field("text", format!("{} of prompts, answers and tool output", megabytes(self.bytes)));
        }
        let mut readers = self.readers.clone();
        readers.push("whoever is given the key".to_owned());
        text.field("readers", readers.join(", "));
    }
}

impl Render for Refused {
    fn render(&self, text: &mut Text) {
        text.styled_line(BAD, format_args!("  refused {}: {}", self.object, self.reason));
    }
}

impl Render for SpaceSynced {
    fn render(&self, text: &mut Text) {
        let pulled = nonzero_counts(&[
            (self.bundles_pulled, "bundle"),
            (self.pulled.sessions, "session"),
            (self.pulled.events, "event"),
            (self.pulled.notes, "note revision"),
            (self.pulled.facts, "fact"),
            (self.vectors_pulled, "vector"),
        ]);
        let is_idle = self.bundles_pulled + self.bundles_pushed + self.bundles_rewritten == 0;
        let outcome = if self.trouble.is_some() {
            ": not finished"
        } else if is_idle {
            ": nothing new"
        } else {
            ""
        };
        text.put(BOLD, &self.url).line(outcome);
        text.field("pulled", pulled);
        text.field("pushed", nonzero_counts(&[(self.bundles_pushed, "bundle")]));
        text.field("rewritten without what was forgotten", nonzero_counts(&[(self.bundles_rewritten, "bundle")]));
        if self.cloned {
            text.field("notice", CLONED);
        }
        add_unshared(&self.unshared_addresses, text);
        text.items(&self.refused);
    }
}

impl Render for Synced {
    fn render(&self, text: &mut Text) {
        text.items(&self.spaces);
    }
}

impl Render for SpaceStatus {
    const NONE: &str = "This store is in no space; `hansard sync init URL` makes one.";

    fn render(&self, text: &mut Text) {
        text.put(BOLD, format_args!("Space {}", self.url));
        text.line(format_args!(", as {}, {}", self.member, count(self.devices, "device")));
        text.field("last synced", self.synced.map_or("never; run `hansard sync`".to_owned(), |time| time.minute()));
        text.field("behind", describe_backlog(self));
        text.field("sends sessions of", project_names(&self.shares_sessions));
        text.field("sends notes of", project_names(&self.shares_notes));
        add_unshared(&self.unshared_addresses, text);
        text.field("holds", project_names(&self.projects));
        text.field("accepts", project_names(&self.accepted));
        text.field("pulls only", project_names(&self.only));
        text.optional_field("notice", self.cloned.map(|time| format!("on {} {CLONED}", time.day())));
        text.optional_field("last try", self.trouble.as_ref());
        text.items(&self.refused);
    }
}

fn describe_backlog(space: &SpaceStatus) -> String {
    let backlog =
        [(space.unsent, "change", "to send"), (space.unpulled, "bundle", "to pull"), (space.gaps, "bundle", "missing")];
    let mut parts = Vec::new();
    for (number, noun, state) in backlog {
        if number > 0 {
            parts.push(format!("{} {state}", count(number, noun)));
        }
    }
    parts.join(", ")
}

impl Render for DeviceView {
    fn render(&self, text: &mut Text) {
        let whose = if self.is_this_device { "this device" } else { word_if(self.is_mine, "yours") };
        let joined = format!("joined {}", self.joined.day());
        let owner = word_if(self.is_owner, "owner");
        let removed = word_if(self.removed, "removed");
        text.heading(&self.device, &[&self.member, &self.device_name, &joined, owner, whose, removed]);
    }
}
