//! Spaces, and what went through them.

use hansard_core::sync::{DeviceView, Joined, Refused, SharePreview, SpaceStatus, SpaceSynced, Synced};
use hansard_model::text::{count, one_line};

use super::{BAD, BOLD, Render, Text, megabytes};

const CLONED: &str = "this store was copied or restored, or its last bundle was lost, so it now writes as a new device";

fn project(name: &str) -> String {
    if name.is_empty() { "global notes".to_owned() } else { one_line(name, 200) }
}

fn projects(names: &[String]) -> Option<String> {
    Some(names.iter().map(|name| project(name)).collect::<Vec<_>>().join(", "))
}

/// The counts that are not zero.
fn counts(counts: &[(u64, &str)]) -> String {
    counts
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| count(*number, noun))
        .collect::<Vec<_>>()
        .join(", ")
}

impl Render for Joined {
    fn render(&self, text: &mut Text) {
        match &self.key {
            Some(key) => text
                .line(format_args!(
                    "Made a space at {}, as {}. Teammates join it with this key:\n",
                    self.url, self.member
                ))
                .put(BOLD, key)
                .line("\n\nFor another machine of your own, use the key from `hansard sync key --mine`."),
            None => {
                text.line(format_args!("Joined {} as {}. `hansard sync` pulls what is there.", self.url, self.member))
            }
        }
        .line("Nothing leaves this machine until you run `hansard sync share` in a project.");
    }
}

fn unshared(addresses: &[String]) -> Option<String> {
    let advice = "joined a shared project later; `hansard sync share` there sends that too";
    (!addresses.is_empty()).then(|| format!("{}, which {advice}", addresses.join(", ")))
}

impl Render for SharePreview {
    fn render(&self, text: &mut Text) {
        let held = counts(&[
            (self.sessions, "session"),
            (self.events, "event"),
            (self.summaries, "session recap"),
            (self.notes, "note"),
            (self.facts, "fact"),
        ]);
        let size = (self.bytes > 0).then(|| format!("{} of prompts, answers and tool output", megabytes(self.bytes)));
        let readers = self.readers.iter().map(String::as_str).chain(["whoever is given the key"]).collect::<Vec<_>>();
        text.line(format_args!("This shares {} with {}, now and as it grows.", project(&self.project), self.url))
            .field("recorded at", Some(self.addresses.join("\n")).filter(|_| self.addresses.len() > 1))
            .field("so far", Some(if held.is_empty() { "nothing" } else { &held }))
            .field("text", size)
            .field("readers", Some(readers.join(", ")));
    }
}

impl Render for Refused {
    fn render(&self, text: &mut Text) {
        text.put(BAD, format_args!("  refused {}: {}\n", self.object, self.reason));
    }
}

impl Render for SpaceSynced {
    fn render(&self, text: &mut Text) {
        let pulled = &self.pulled;
        let pulled = counts(&[
            (self.bundles_pulled, "bundle"),
            (pulled.sessions, "session"),
            (pulled.events, "event"),
            (pulled.notes, "note revision"),
            (pulled.facts, "fact"),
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
        text.put(BOLD, &self.url).line(outcome).field("pulled", Some(pulled));
        text.field("pushed", Some(counts(&[(self.bundles_pushed, "bundle")])))
            .field("rewritten without what was forgotten", Some(counts(&[(self.bundles_rewritten, "bundle")])))
            .field("notice", self.cloned.then_some(CLONED))
            .field("not sent", unshared(&self.unshared_addresses));
        self.refused.iter().for_each(|refused| refused.render(text));
    }
}

impl Render for Synced {
    fn render(&self, text: &mut Text) {
        self.spaces.iter().for_each(|space| space.render(text));
    }
}

impl Render for SpaceStatus {
    const NONE: &str = "This store is in no space; `hansard sync init URL` makes one.";

    fn render(&self, text: &mut Text) {
        let behind = [
            (self.unsent, "change", "to send"),
            (self.unpulled, "bundle", "to pull"),
            (self.gaps, "bundle", "missing"),
        ];
        let behind = behind
            .iter()
            .filter(|(number, ..)| *number > 0)
            .map(|(number, noun, what)| format!("{} {what}", count(*number, noun)));
        text.put(BOLD, format_args!("Space {}", self.url))
            .line(format_args!(", as {}, {}", self.member, count(self.devices, "device")))
            .field(
                "last synced",
                Some(self.synced.map_or("never; run `hansard sync`".to_owned(), |time| time.minute())),
            )
            .field("behind", Some(behind.collect::<Vec<_>>().join(", ")))
            .field("sends sessions of", projects(&self.shares_sessions))
            .field("sends notes of", projects(&self.shares_notes))
            .field("not sent", unshared(&self.unshared_addresses))
            .field("holds", projects(&self.projects))
            .field("accepts", projects(&self.accepted))
            .field("pulls only", projects(&self.only))
            .field("notice", self.cloned.map(|time| format!("on {} {CLONED}", time.day())))
            .field("last try", self.trouble.as_ref());
        self.refused.iter().for_each(|refused| refused.render(text));
    }
}

impl Render for DeviceView {
    fn render(&self, text: &mut Text) {
        let when = |holds: bool, word: &'static str| if holds { word } else { "" };
        let whose = if self.is_this_device { "this device" } else { when(self.is_mine, "yours") };
        let joined = format!("joined {}", self.joined.day());
        text.heading(
            &self.device,
            &[
                &self.member,
                &self.device_name,
                &joined,
                when(self.is_owner, "owner"),
                whose,
                when(self.removed, "removed"),
            ],
        );
    }
}
