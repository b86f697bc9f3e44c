//! What the model is asked for each kind of job, and what is done with its answer.

mod consolidate;
mod material;
mod proposals;
mod session;
mod skill;

use anyhow::Result;
use hansard_home::Store;
use hansard_store::{Job, JobSubject};

pub use self::session::estimate_calls;
use crate::provider::Quirks;
use crate::task::Task;

/// The next call that a job needs. None if it needs none. Finding that out calls no model.
pub fn prepare(store: &Store, job: &Job) -> Result<Option<Task>> {
    let room = Quirks::of(&store.record, &store.config.curate)?.prompt_bytes();
    match job.subject {
        JobSubject::Session(session) => session::task(store, job, session, room),
        JobSubject::Consolidate(address) => consolidate::task(store, job, address, room),
        JobSubject::Skill(address) => skill::task(store, job, address, room),
    }
}
