//! One sync of a space: its steps in their order, and the note that is kept of how it went.

use anyhow::{Result, ensure};
use hansard_engine::erase;
use hansard_home::config::Config;
use hansard_home::{Home, Lock};
use hansard_model::Time;
use hansard_request::Progress;

use crate::cards::Devices;
use crate::roster::Roster;
use crate::space::{self, Space};
use crate::state::SyncState;
use crate::status;
use crate::view::{SpaceSynced, Synced};
use crate::visit::SpaceVisit;

/// Who started a sync. The user's always pulls, and the worker's only when a pull is due.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StartedBy {
    User,
    Worker,
}

/// Pushes to and pulls from one space, or with None from all.
pub fn sync(home: &Home, space: Option<&str>, progress: Progress) -> Result<Synced> {
    let config = Config::load(&home.config)?;
    let _lock = home.lock(Lock::Sync)?;
    let spaces = Space::one_or_all(home, space)?;
    ensure!(!spaces.is_empty(), space::no_space());
    let mut reports = Vec::new();
    for space in spaces {
        reports.push(sync_space(home, &config, space, StartedBy::User, progress)?);
    }
    if config.semantic.enabled && reports.iter().any(|report| report.bundles_pulled > 0) {
        home.request_scan();
    }
    Ok(Synced::of(reports))
}

/// Syncs one space. That it cannot be reached is an outcome, not an error. Call it with the sync lock.
pub fn sync_space(
    home: &Home,
    config: &Config,
    space: Space,
    started_by: StartedBy,
    progress: Progress,
) -> Result<SpaceSynced> {
    let record = home.write_record()?;
    let space_id = space.id.to_string();
    let mut state = SyncState::of(&record, &space)?;
    // The try counts as a failure until it ends, so that the worker backs off even after a crash.
    state.attempted = Some(Time::now());
    state.failures += 1;
    record.write(|tx| state.put(tx, &space_id))?;

    let url = space.location.url();
    let unshared_addresses = space.unshared_addresses(&record)?;
    let mut done = SpaceSynced::default();
    let outcome = SpaceVisit::open(home, config, space, progress).and_then(|mut visit| {
        let outcome = visit.sync(started_by);
        // What was done before a failure still counts.
        done = SpaceSynced { traffic: visit.remote.traffic(), ..visit.done };
        state = visit.state;
        outcome
    });

    state.trouble = outcome.err().map(|error| home.log(&format!("cannot sync {url}: {error:#}")));
    if state.trouble.is_none() {
        state.synced = Some(Time::now());
        state.failures = 0;
    }
    record.write(|tx| state.put(tx, &space_id))?;
    Ok(SpaceSynced { url, refused: status::refused(&state), unshared_addresses, trouble: state.trouble, ..done })
}

impl SpaceVisit<'_> {
    fn sync(&mut self, started_by: StartedBy) -> Result<()> {
        let has_present_key = self.follow_rosters()?;
        self.reread_if_exclusions_changed()?;
        let Devices { mut peers, has_own_card } = self.meet_peers()?;
        if !has_own_card {
            let rosters = Roster::list(&self.remote, 0)?;
            ensure!(!rosters.is_empty(), "the space is not there; if it is on a share, mount it");
        }
        if self.detect_clone()? {
            self.become_new_device()?;
        } else if !has_own_card {
            self.publish_card()?;
        }

        let own = self.device_id()?;
        peers.retain(|peer| peer.id != own);
        if started_by == StartedBy::User || self.state.is_pull_due(peers.len(), Time::now()) {
            self.pull(peers)?;
            self.state.pulled = Some(Time::now());
        }
        self.recognise_projects()?;

        self.finish_forgetting()?;
        ensure!(has_present_key, "nothing was sent, because {}", self.why_chain_is_broken());
        let mut head = self.push()?;
        self.rewrite(head)?;
        // Rewriting can find more to retract, or a damaged bundle whose contents must go again.
        if self.state.retracted < self.record.totals()?.seq {
            head = self.push()?;
        }
        self.merge_small()?;
        self.state.synced_seq = head;
        Ok(())
    }

    /// Nothing may be sent that a rule has yet to remove, so a `forget` that is running or was cut off ends first.
    fn finish_forgetting(&self) -> Result<()> {
        if erase::is_unfinished(self.home, &self.record)? {
            // A running `forget` holds this lock, so taking it and letting it go waits for that.
            let _waited = self.home.lock(Lock::Rebuild)?;
        }
        let apply_retention = false;
        erase::finish_and_expire(self.home, self.config, apply_retention, self.progress)
    }
}
