//! Who is running a command.

use std::io::IsTerminal;

use hansard_core::home::Home;
use hansard_core::request::Actor;

/// With this set, a script acts for the user.
const AS_USER: &str = "HANSARD_AS_USER";
/// Agents mark the shells that they start with these.
const AGENTS_MARKS: &[&str] = &["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "CURSOR_AGENT", "OPENCODE"];

/// Some agents give their shell a terminal, so an agent's mark counts for more than one.
pub fn actor(home: &Home) -> Actor {
    if AGENTS_MARKS.iter().any(|name| home.is_set(name)) {
        Actor::Agent
    } else if std::io::stdin().is_terminal() || std::io::stderr().is_terminal() || home.is_set(AS_USER) {
        Actor::Person
    } else {
        Actor::Script
    }
}
