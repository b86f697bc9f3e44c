//! The chain of rosters: following it link by link, and adding to it when someone is removed.
//!
//! A stolen device of the owner's can still sign, but it does not know the key that replaced its own. So a roster
//! counts only if it holds every key of the one before, and none is taken across a gap, where that removal might be.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail, ensure};

use crate::bundle::{self, BundleName, MAX_BYTES};
use crate::peer::Peer;
use crate::roster::{FIRST_ROSTER, FetchedRoster, ListedRoster, ROSTERS, Roster, bundle_fingerprint};
use crate::seal::{self, SecretKey};
use crate::storage::Object;
use crate::visit::SpaceVisit;

/// A roster that the owner signed, but that does not follow from this device's: the chain has branched.
struct Rival {
    roster: Roster,
    object: Object,
}

impl SpaceVisit<'_> {
    /// Takes up each change of key in turn. False if the chain cannot be followed to its end, when nothing may be sent
    /// under the key that this device has.
    pub fn follow_rosters(&mut self) -> Result<bool> {
        self.state.refused.retain(|path, _| !path.starts_with(ROSTERS));
        let held = self.space.roster.number;
        let mut expected = held.saturating_add(1);
        let mut rival = None;
        let newest_first = Roster::list(&self.remote, held.saturating_sub(1))?;
        for listed in newest_first.into_iter().rev() {
            if listed.number == held {
                rival = self.replacement_of_own(listed)?;
                continue;
            }
            let fetched = if listed.number == expected {
                self.fetch_roster(&listed)?
            } else {
                Err(anyhow!("{} comes before it, and is missing", Roster::path(expected)))
            };
            expected = listed.number.saturating_add(1);
            match fetched {
                Ok(roster) if roster.follows(&self.space.roster) => {
                    self.state.roster_version = listed.object.fingerprint();
                    self.adopt_roster(roster)?;
                    rival = None;
                }
                Ok(roster) => rival = Some(Rival { roster, object: listed.object }),
                Err(fault) => {
                    self.refuse(Roster::path(listed.number), &listed.object, &fault);
                    return Ok(false);
                }
            }
        }
        match rival {
            Some(rival) => self.join_or_refuse(&rival),
            None => Ok(true),
        }
    }

    /// Why nothing can be sent or changed, once [`SpaceVisit::follow_rosters`] has said so.
    pub fn why_chain_is_broken(&self) -> String {
        let rosters = self.state.refused.iter().filter(|(path, _)| path.starts_with(ROSTERS));
        let faults: Vec<String> = rosters.map(|(path, refused)| format!("{path}: {}", refused.reason)).collect();
        format!(
            "an object in {ROSTERS}/ may be a change of key, and cannot be followed ({}). Wait until the folder has \
             been copied, delete the object if it is junk, or join again with a present key",
            faults.join("; ")
        )
    }

    /// An outer error ends the sync, and an inner one is the object's.
    fn fetch_roster(&self, listed: &ListedRoster) -> Result<Result<Roster>> {
        // A device that joined later has only the space's key to open the roster that it joined under.
        let keys = [self.space.present_key()?.clone(), self.space.device.clone()];
        match Roster::fetch(&self.remote, self.space.id, &self.space.owner, &keys, listed)? {
            FetchedRoster::Opened(roster) => Ok(Ok(roster)),
            FetchedRoster::Faulty(fault) => Ok(Err(fault)),
            FetchedRoster::NotAddressed => bail!(
                "the key of the space has changed, and this device was removed or left out; to come back, ask the \
                 owner for the new key and run `hansard sync join`"
            ),
        }
    }

    /// The roster that stands in the place of this device's own, as when two folders that were apart are joined.
    fn replacement_of_own(&mut self, listed: ListedRoster) -> Result<Option<Rival>> {
        let version = listed.object.fingerprint();
        if listed.number == FIRST_ROSTER || self.state.roster_version == version {
            return Ok(None);
        }
        let Ok(stored) = self.fetch_roster(&listed)? else { return Ok(None) };
        if stored.keys != self.space.roster.keys {
            return Ok(Some(Rival { roster: stored, object: listed.object }));
        }
        self.state.roster_version = version;
        Ok(None)
    }

    fn adopt_roster(&mut self, roster: Roster) -> Result<()> {
        self.space.roster = roster;
        // Refused cards and bundles get another try, since they may have been under the new key.
        self.state.refused.retain(|path, _| path.starts_with(ROSTERS));
        self.save_state()?;
        self.space.save(self.home)
    }

    /// Whether the chain has one end again.
    fn join_or_refuse(&mut self, rival: &Rival) -> Result<bool> {
        if self.join_branches(&rival.roster)? {
            return Ok(true);
        }
        let fault =
            "it does not follow from this device's key; if two removals crossed, a sync of the owner's joins them";
        self.refuse(Roster::path(rival.roster.number), &rival.object, &anyhow!(fault));
        Ok(false)
    }

    /// Where two of the owner's devices have each removed someone, writes a roster that removes both. False if this
    /// is not the owner, or the other roster is not from a device that is still in.
    fn join_branches(&mut self, rival: &Roster) -> Result<bool> {
        if !self.space.is_owned_here() {
            return Ok(false);
        }
        let own = self.space.roster.clone();
        let own_device = self.device_id()?;
        let mut peers = self.meet_peers()?.peers;
        peers.retain(|peer| peer.is_active(&own));
        let statement = rival.statement(&self.space_id);
        let wrote_rival =
            |peer: &Peer| peer.author.is_none() && seal::is_signed(&peer.card.signer, &statement, &rival.proof);
        if !peers.iter().any(wrote_rival) {
            return Ok(false);
        }
        let mut joined = rival.clone();
        joined.number = rival.number.max(own.number);
        joined.keys.extend(own.keys.into_iter().filter(|key| !rival.keys.contains(key)));
        joined.removed.extend(own.removed);
        joined.counted.extend(own.counted);
        // Whoever was removed on one branch had the other's key, and may have let a new device in with it.
        let is_admitted_by_both = |peer: &Peer| own.admitted.contains(&peer.id) && rival.admitted.contains(&peer.id);
        peers.retain(|peer| peer.id == own_device || is_admitted_by_both(peer));
        self.publish_next(joined, peers)?;
        Ok(true)
    }

    /// Writes the roster after `roster`, with a new key for the devices that stay.
    fn publish_next(&mut self, mut roster: Roster, staying: Vec<Peer>) -> Result<()> {
        roster.number = roster.number.saturating_add(1);
        roster.keys.push(SecretKey::generate());
        roster.admitted = staying.iter().map(|peer| peer.id.clone()).collect();
        roster.proof = self.space.device.sign(&roster.statement(&self.space_id));
        let recipients = staying.into_iter().map(|peer| peer.card.recipient).collect();
        ensure!(self.publish_roster(&roster, recipients)?, "the key has just been changed elsewhere; try again");
        self.adopt_roster(roster)
    }

    /// False if another roster took its number.
    pub fn publish_roster(&self, roster: &Roster, recipients: Vec<String>) -> Result<bool> {
        roster.publish(&self.remote, self.space.id, &self.space.member, recipients)
    }

    /// Changes the key, so that the devices that are `going` read nothing new and send nothing more. Call it once
    /// [`SpaceVisit::follow_rosters`] has reached the chain's end.
    pub fn remove_devices(&mut self, going: &[Peer], staying: Vec<Peer>) -> Result<()> {
        let mut roster = self.space.roster.clone();
        self.restore_present_roster(going.iter().chain(&staying))?;
        for peer in going {
            self.add_removal(&mut roster, peer)?;
        }
        self.publish_next(roster, staying)
    }

    /// Enters a device in the roster as removed, with the bundles that it has signed so far.
    fn add_removal(&self, roster: &mut Roster, peer: &Peer) -> Result<()> {
        let mut last = 0;
        let mut counted = BTreeSet::new();
        for object in self.remote.list(&bundle::folder(&peer.id), "")? {
            let Some(name) = BundleName::parse(&object.name) else { continue };
            if object.size > MAX_BYTES {
                continue;
            }
            let path = name.path(&peer.id);
            let sealed = self.remote.get(&path)?.unwrap_or_default();
            // Anyone who can write to the storage can choose a file's name, so only a signed one counts.
            if seal::verified(&self.space_id, &path, &peer.card.signer, &sealed).is_ok() {
                last = last.max(name.last);
                counted.insert(bundle_fingerprint(&path, &sealed));
            }
        }
        roster.removed.insert(peer.id.clone(), last);
        roster.counted.insert(peer.id.clone(), counted);
        Ok(())
    }

    /// Nobody could follow a new roster across a gap, so the present one is written again if it is missing.
    fn restore_present_roster<'p>(&self, devices: impl Iterator<Item = &'p Peer>) -> Result<()> {
        let roster = &self.space.roster;
        let listed = Roster::list(&self.remote, roster.number.saturating_sub(1))?;
        let is_whole = match listed.iter().find(|listed| listed.number == roster.number) {
            Some(stored) => roster.number == FIRST_ROSTER || self.fetch_roster(stored)?.is_ok(),
            None => self.publish_roster(roster, devices.map(|peer| peer.card.recipient.clone()).collect())?,
        };
        ensure!(
            is_whole,
            "nobody was removed, because {} cannot be read; wait until it has been copied, or delete it",
            Roster::path(roster.number)
        );
        Ok(())
    }
}
