//! The worker's way in: the scheduler, run on the real clock with the real provider.

use anyhow::Result;
use hansard_home::config::Config;
use hansard_home::{Due, Home, Lock, Store};
use hansard_model::Time;
use hansard_request::Progress;

use crate::{provider, schedule};

/// Makes at most one call to the model, unless another process is curating, and says when to come back.
pub fn chore(home: &Home, config: &Config, _: Progress) -> Result<Due> {
    if config.curate.provider.is_none() {
        return Ok(Due::Never);
    }
    let Some(_lock) = home.try_lock(Lock::Curator)? else { return Ok(Due::Never) };
    step(home)
}

/// Makes at most one call. The caller must hold the curator's lock.
pub fn step(home: &Home) -> Result<Due> {
    let store = Store::open(home.clone())?;
    schedule::step(&store, &Time::now, &mut |question, quirks| {
        provider::ask(&store.home, &store.config.curate, question, quirks)
    })
}
