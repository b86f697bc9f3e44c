//! Whether a note or a fact may be saved from where the request comes.

use anyhow::Result;
use hansard_gate::Gate;
use hansard_home::Store;
use hansard_home::off_record::OFF_SWITCH;
use hansard_request::{Actor, Refusal};

/// Refuses what an agent writes during work that is off the record, or in a project that is excluded.
pub fn check_may_record(store: &Store, actor: Actor) -> Result<()> {
    if actor == Actor::Person {
        return Ok(());
    }
    if store.home.is_set(OFF_SWITCH) {
        return Err(Refusal::invalid(format!(
            "nothing was saved, because {OFF_SWITCH} keeps this work off the record"
        )));
    }
    let gate = Gate::new(&store.config, &store.home)?;
    let is_barred = match &store.home.reach.current {
        Some(key) => gate.bars_project(key),
        None => gate.excludes_anything() && gate.bars_path(&store.home.cwd.to_string_lossy()),
    };
    if is_barred {
        return Err(Refusal::invalid(
            "nothing was saved, because capture.exclude keeps this project out of the record",
        ));
    }
    Ok(())
}
