//! Tells whether a person, an agent or a script is running a command.

use std::io::IsTerminal;

use hansard_core::home::Home;
use hansard_core::request::Actor;

/// With this set, a script acts for the user.
const AS_USER: &str = "HANSARD_AS_USER";

/// Some agents give their shell a terminal, so the variable with which an agent marks its shell is checked first.
pub fn actor(home: &Home) -> Actor {
    if hansard_agents::shell_marks().any(|name| home.is_set(name)) {
        Actor::Agent
    } else if std::io::stdin().is_terminal() || std::io::stderr().is_terminal() || home.is_set(AS_USER) {
        Actor::Person
    } else {
        Actor::Script
    }
}
