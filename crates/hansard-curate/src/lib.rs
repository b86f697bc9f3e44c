//! Curation by a model, which cannot run away.
//!
//! [`schedule`] decides when a call may be made, for every agent and provider. A [`Task`] says what to ask and what to
//! do with the answer, which is only ever data. [`provider`] makes the call.

mod child;
mod consolidate;
mod curator;
mod provider;
mod report;
mod request;
mod schedule;
mod schema;
mod session;
#[cfg(test)]
mod simulation;
mod skills;
mod task;

pub use self::child::mind;
pub use self::curator::Curator;
pub use self::report::{CallView, JobView, Jobs, Usage};
pub use self::request::Estimate;
pub use self::skills::Skill;
pub use self::task::chore;
