//! What is put in front of an agent unasked. It comes from this project and the global notes only, and loads no model.
//!
//! `opening` chooses what a session starts with, and `matches` what a prompt or a failure brings up. Both add their
//! lines to a `draft`, which keeps to the budget.

mod draft;
mod lines;
mod matches;
mod opening;

use std::collections::HashSet;

use anyhow::Result;
use hansard_home::config::Config;
use hansard_model::Uid;

pub use self::draft::Injection;
use self::draft::{Draft, MOST_BYTES};
use self::opening::LiveSession;
use crate::injections;
use crate::moment::Moment;
use crate::recaller::Recaller;

/// The budget on a prompt or a failure.
const BRIEF_BYTES: usize = 1400;
const BYTES_PER_TOKEN: usize = 4;

/// Lowers the budget, for a reply that has both the start and a prompt's matches.
pub fn leave_room_for_a_prompt(config: &mut Config) {
    config.inject.tokens = config.inject.tokens.min((MOST_BYTES - BRIEF_BYTES - 1) / BYTES_PER_TOKEN);
}

fn is_switched_on(config: &Config, moment: Moment) -> bool {
    match moment {
        Moment::Start | Moment::Compaction => config.inject.session_start,
        Moment::Prompt => config.inject.prompt,
        Moment::Failure => config.inject.failure,
    }
}

fn budget_bytes(config: &Config, moment: Moment) -> usize {
    if moment.is_opening() { config.inject.tokens.saturating_mul(BYTES_PER_TOKEN).min(MOST_BYTES) } else { BRIEF_BYTES }
}

impl Recaller<'_> {
    /// What would be injected at this moment. `text` is the prompt, or the failed command's output. `live` is the agent
    /// and the session that would receive it.
    pub fn context(&self, moment: Moment, text: &str, live: Option<(&str, &str)>) -> Result<Injection> {
        let live = live.map(|(agent, id)| LiveSession { agent, id });
        // A compaction takes away what the session was given, so all of it may be given again.
        let seen = match live {
            Some(live) if moment != Moment::Compaction => {
                injections::still_visible(&self.store.home, live.agent, live.id)
            }
            _ => HashSet::new(),
        };
        let mut draft = Draft::new(budget_bytes(&self.store.config, moment), seen);
        let own = match live {
            Some(live) => self.store.record.session_by_uid(Uid::session(live.agent, live.id))?,
            None => None,
        };
        let project = self.projects().current_project()?;
        let trust = self.trust_in(project.as_ref())?;
        if is_switched_on(&self.store.config, moment) {
            match moment {
                Moment::Start => self.add_opening(&mut draft, live, None)?,
                Moment::Compaction => self.add_opening(&mut draft, live, own.as_ref())?,
                Moment::Prompt => self.add_prompt_matches(&mut draft, text, &trust, own.as_ref())?,
                Moment::Failure => self.add_earlier_fixes(&mut draft, text, &trust, own.as_ref())?,
            }
        }
        Ok(draft.finish())
    }
}
