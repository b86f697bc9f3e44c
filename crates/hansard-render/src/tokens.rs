//! The tokens that the HTTP server accepts.

use hansard_core::home::Token;

use crate::text::{Render, Text};

impl Render for Token {
    const NONE: &str = "No tokens. `hansard tokens add NAME` makes one.";

    fn render(&self, text: &mut Text) {
        let access = if self.writes { "read-write" } else { "read-only" };
        text.heading(&self.name, &[access, &self.created.day()]);
        match &self.projects {
            Some(addresses) => text.indented(&addresses.join(", ")),
            None => text.indented("all projects"),
        };
    }
}
