//! Curation: a model writes summaries, notes and skills, within a budget that it cannot overrun.
//!
//! `schedule` decides when a call may be made, whatever the agent and the provider. Each of the `tasks` says what to
//! ask and what to do with the answer, which is only ever treated as data. `provider` makes the call. The worker drives
//! all this through [`chore()`], and the user through a [`Curator`].

mod attempt;
mod budget;
mod chore;
mod curator;
mod pause;
mod provider;
mod report;
mod request;
mod schedule;
mod schema;
#[cfg(test)]
mod simulation;
mod skills;
mod supervisor;
mod task;
mod tasks;

pub use self::chore::chore;
pub use self::curator::Curator;
pub use self::report::{CallView, JobView, Jobs, Usage};
pub use self::request::Estimate;
pub use self::skills::Skill;
pub use self::supervisor::supervise;
