//! Who is asking for a change, which decides whether they may touch a standing rule.

use anyhow::Result;
use hansard_model::Origin;

use crate::refusal::Refusal;

/// Who is asking for a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    /// Someone at a terminal or in the viewer, or a script that says it acts for them.
    Person,
    /// A program that gives no sign of what it is, and so may be an agent.
    Script,
    Agent,
}

impl Actor {
    /// The origin that is recorded for what this actor writes.
    pub fn origin(self) -> Origin {
        if self == Self::Agent { Origin::Agent } else { Origin::Person }
    }

    /// Call this before pinning, changing or removing a pinned note.
    pub fn check_may_change_rules(self) -> Result<()> {
        if self == Self::Person {
            return Ok(());
        }
        Err(Refusal::invalid(
            "pinned notes are the user's standing rules, and only the user can pin, change or forget them, at a \
             terminal or in the viewer; docs/recall.md says how a script can act for them",
        ))
    }
}
