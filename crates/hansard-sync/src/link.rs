//! Sharing, through storage that people already have. `docs/sharing.md` describes the protocol.
//!
//! Each device appends sealed bundles to a folder of its own, and reads the others' from a cursor. One sync follows a
//! change of key, meets new devices, pulls, pushes, and then rewrites or merges this device's older bundles.

use std::time::Duration;

use anyhow::{Result, ensure};
use hansard_engine::erase;
use hansard_home::config::Config;
use hansard_home::{Due, Home, Lock};
use hansard_model::Time;
use hansard_request::Progress;
use hansard_store::Record;

use crate::bundle::{self};
use crate::remote::{Object, Remote};
use crate::roster::{Card, Roster};
use crate::seal::Secret;
use crate::space::{self, Space, State};
use crate::view::{self, SpaceSynced, Synced};

/// While there is something to send, the worker syncs this often.
pub(crate) const BUSY_GAP: Duration = Duration::from_secs(20);
/// Otherwise it syncs when something wakes it, such as the start of a session, and the last try is older than this.
pub(crate) const IDLE_GAP: Duration = Duration::from_secs(60);
/// A pull lists every device, so the worker leaves this long between pulls for each, which caps what a large space costs.
pub(crate) const GAP_PER_DEVICE: Duration = Duration::from_secs(2);
pub(crate) const LONGEST_BACK_OFF: Duration = Duration::from_secs(3600);

/// One visit to a space. Whoever has one holds the sync lock.
pub(crate) struct Link<'a> {
    pub home: &'a Home,
    pub config: &'a Config,
    pub progress: Progress<'a>,
    /// For small writes. Events go through a `Writer`.
    pub record: Record,
    pub remote: Remote,
    pub space: Space,
    /// The space's id as text.
    pub id: String,
    pub state: State,
    pub done: SpaceSynced,
}

impl<'a> Link<'a> {
    pub fn open(home: &'a Home, config: &'a Config, space: Space, progress: Progress<'a>) -> Result<Self> {
        let (record, remote) = (home.write_record()?, Remote::open(&space.location, home)?);
        let (id, state) = (space.id.to_string(), State::of(&record, &space)?);
        Ok(Self { home, config, progress, record, remote, space, id, state, done: SpaceSynced::default() })
    }

    pub(crate) fn save(&self) -> Result<()> {
        Ok(self.record.write(|tx| tx.put_sharing(&self.id, State::KEY, &self.state))?)
    }

    pub(crate) fn device_id(&self) -> Result<String> {
        Ok(Card::of(&self.space, &self.space.device)?.id())
    }

    /// A refused object is fetched again only once it has changed, or Hansard has.
    pub fn refuse(&mut self, path: String, object: &Object, fault: &anyhow::Error) {
        self.state.refused.insert(path, (format!("{fault:#}"), refused_version(object)));
    }

    pub(crate) fn is_refused(&self, path: &str, object: &Object) -> bool {
        self.state.refused.get(path).is_some_and(|(_, version)| *version == refused_version(object))
    }

    pub(crate) fn forgive_missing(&mut self, folder: &str, listed: &[Object]) {
        let is_listed = |name: &str| listed.iter().any(|object| name.strip_prefix('/') == Some(&object.name));
        self.state.refused.retain(|path, _| path.strip_prefix(folder).is_none_or(is_listed));
    }

    pub fn sync(&mut self, is_asked: bool) -> Result<()> {
        let is_current = self.follow_rosters()?;
        self.heed_exclusions()?;
        let (mut peers, has_card) = self.meet_peers()?;
        if !has_card {
            ensure!(
                !Roster::list(&self.remote, 0)?.is_empty(),
                "the space is not there; if it is on a share, mount it"
            );
        }
        let is_clone = self.is_clone()?;
        if is_clone {
            let former = std::mem::replace(&mut self.space.device, Secret::generate());
            self.space.former.push(former);
            // The card goes first: a device without one would be left out of the next change of key.
            self.publish_card()?;
            self.space.save(self.home)?;
            (self.state.cloned, self.done.cloned) = (Some(Time::now()), true);
            self.adopt_device()?;
        } else if !has_card {
            self.publish_card()?;
        }
        let own = self.device_id()?;
        peers.retain(|peer| peer.id != own);
        if is_asked || is_pull_due(self.state.pulled, peers.len(), Time::now()) {
            self.pull(peers)?;
            self.state.pulled = Some(Time::now());
        }
        self.recognise_projects()?;
        // Nothing may be sent that a rule has yet to remove, so a `forget` that is running ends first.
        if erase::is_unfinished(self.home, &self.record)? {
            drop(self.home.lock(Lock::Rebuild)?);
        }
        erase::tidy(self.home, self.config, false, self.progress)?;
        ensure!(is_current, "nothing was sent, because {}", self.broken_chain());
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
}

pub(crate) fn refused_version(object: &Object) -> String {
    format!("{} by {} for format {}", object.fingerprint(), env!("CARGO_PKG_VERSION"), bundle::FORMAT)
}

/// Syncs one space. That it cannot be reached is an outcome, not an error. Call it with the sync lock.
pub(crate) fn sync_space(
    home: &Home,
    config: &Config,
    space: Space,
    is_asked: bool,
    progress: Progress,
) -> Result<SpaceSynced> {
    let (record, id) = (home.write_record()?, space.id.to_string());
    let mut state = State::of(&record, &space)?;
    // Counted as a failure until it ends, so that even a crash backs off.
    (state.attempted, state.failures) = (Some(Time::now()), state.failures + 1);
    record.write(|tx| tx.put_sharing(&id, State::KEY, &state))?;
    let (url, mut done) = (space.location.url(), SpaceSynced::default());
    let unshared_addresses = space.unshared_addresses(&record)?;
    let outcome = Link::open(home, config, space, progress).and_then(|mut link| {
        let outcome = link.sync(is_asked);
        (done, state) = (SpaceSynced { traffic: link.remote.traffic(), ..link.done }, link.state);
        outcome
    });
    state.trouble = outcome.err().map(|error| home.log(&format!("cannot sync {url}: {error:#}")));
    if state.trouble.is_none() {
        (state.synced, state.failures) = (Some(Time::now()), 0);
    }
    record.write(|tx| tx.put_sharing(&id, State::KEY, &state))?;
    Ok(SpaceSynced { url, refused: view::refused(&state), unshared_addresses, trouble: state.trouble, ..done })
}

/// Pushes to and pulls from one space, or with None from all.
pub fn sync(home: &Home, space: Option<&str>, progress: Progress) -> Result<Synced> {
    let (config, _lock) = (Config::load(&home.config)?, home.lock(Lock::Sync)?);
    let spaces = Space::one_or_all(home, space)?;
    ensure!(!spaces.is_empty(), space::no_space());
    let spaces = spaces.into_iter().map(|space| sync_space(home, &config, space, true, progress));
    let synced = Synced::of(spaces.collect::<Result<_>>()?);
    if config.semantic.enabled && synced.spaces.iter().any(|space| space.bundles_pulled > 0) {
        home.nudge();
    }
    Ok(synced)
}

pub(crate) fn is_pull_due(pulled: Option<Time>, peers: usize, now: Time) -> bool {
    pulled.is_none_or(|pulled| !(pulled..pulled + GAP_PER_DEVICE * peers as u32).contains(&now))
}

pub(crate) fn due(state: &State, has_news: bool, now: Time) -> Due {
    let gap = match state.failures {
        0 if has_news => BUSY_GAP,
        failures => (IDLE_GAP * (1 << failures.saturating_sub(1).min(16))).min(LONGEST_BACK_OFF),
    };
    // A clock that was set back must not stop syncing.
    match state.attempted.filter(|attempted| *attempted <= now).map(|attempted| attempted + gap) {
        Some(next) if next > now && has_news => Due::At(next),
        Some(next) if next > now => Due::Never,
        _ => Due::Now,
    }
}

pub fn chore(home: &Home, config: &Config, progress: Progress) -> Result<Due> {
    if !config.sync.background || Space::all(home)?.is_empty() {
        return Ok(Due::Never);
    }
    let Some(_lock) = home.try_lock(Lock::Sync)? else { return Ok(Due::At(Time::now() + Duration::from_secs(2))) };
    let (record, mut next) = (home.open_record()?, Due::Never);
    for space in Space::all(home)? {
        let state = State::of(&record, &space)?;
        let has_news = record.totals()?.seq > state.synced_seq || view::unsent(&record, &space, &state)? > 0;
        next = next.min(match due(&state, has_news, Time::now()) {
            Due::Now => {
                let synced = sync_space(home, config, space, false, progress)?;
                // The other chores get a turn at what was pulled, and after a failure the next round finds the wait.
                if synced.bundles_pulled > 0 || synced.trouble.is_some() { Due::Now } else { Due::Never }
            }
            later => later,
        });
    }
    Ok(next)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worker_pulls_less_often_from_a_large_space() {
        let (pulled, now) = (Some(Time(0)), Time(0) + IDLE_GAP);
        assert!(is_pull_due(pulled, 30, now) && is_pull_due(None, 1000, now) && !is_pull_due(pulled, 1000, now));
    }

    #[test]
    fn the_worker_waits_only_for_news_and_backs_off_after_failures() {
        let start = Time(1_000_000);
        let after = |failures, has_news, seconds| {
            due(
                &State { attempted: Some(start), failures, ..State::default() },
                has_news,
                start + Duration::from_secs(seconds),
            )
        };
        assert_eq!([after(0, true, 5), after(0, true, 20)], [Due::At(start + BUSY_GAP), Due::Now]);
        assert_eq!([after(0, false, 30), after(0, false, 60)], [Due::Never, Due::Now]);
        assert_eq!([after(3, true, 239), after(3, true, 240)], [Due::At(start + 4 * IDLE_GAP), Due::Now]);
        assert_eq!([after(99, false, 3599), after(99, false, 3600)], [Due::Never, Due::Now]);
        assert_eq!(due(&State { attempted: Some(start), ..State::default() }, false, Time(5)), Due::Now);
    }
}
