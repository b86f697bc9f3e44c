//! The chain of rosters: following it link by link, and adding to it when someone is removed.
//!
//! A stolen device of the owner's can still sign, but it does not know the key that replaced its own. So a roster counts
//! only if it holds every key of the one before, and none is taken across a gap, where that removal might be.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail, ensure};

use crate::bundle::{self, MAX_BYTES, Name};
use crate::link::Link;
use crate::remote::Object;
use crate::roster::{Peer, ROSTERS, Roster, fingerprint};
use crate::seal::{self, Secret};

impl Roster {
    fn follows(&self, earlier: &Self) -> bool {
        earlier.keys.iter().all(|key| self.keys.contains(key))
            && earlier.removed.keys().all(|device| self.removed.contains_key(device))
    }

    /// What its writer signs.
    fn statement(&self, space: &str) -> String {
        let key = self.keys.last().map(Secret::signer).unwrap_or_default();
        format!("hansard roster 1\n{space}\n{}\n{key}", self.number)
    }
}

impl Link<'_> {
    /// Takes up each change of key in turn. False if the chain cannot be followed to its end, when nothing may be sent
    /// under the key that this device has.
    pub fn follow_rosters(&mut self) -> Result<bool> {
        self.state.refused.retain(|path, _| !path.starts_with(ROSTERS));
        let held = self.space.roster.number;
        let mut expected = held.saturating_add(1);
        let mut rival = None;
        for listed in Roster::list(&self.remote, held.saturating_sub(1))?.into_iter().rev() {
            let (number, object) = &listed;
            if *number == held {
                rival = self.replacement_of_own(&listed)?.map(|roster| (roster, object.clone()));
                continue;
            }
            let fetched = if *number == expected {
                self.fetch_roster(&listed)?
            } else {
                Err(anyhow!("{} comes before it, and is missing", Roster::path(expected)))
            };
            expected = number.saturating_add(1);
            match fetched {
                Ok(roster) if roster.follows(&self.space.roster) => {
                    self.state.roster_version = object.fingerprint();
                    self.adopt_roster(roster)?;
                    rival = None;
                }
                Ok(roster) => rival = Some((roster, object.clone())),
                Err(fault) => {
                    self.refuse(Roster::path(*number), object, &fault);
                    return Ok(false);
                }
            }
        }
        let Some((rival, object)) = rival else { return Ok(true) };
        if self.join_branches(&rival)? {
            return Ok(true);
        }
        let fault =
            "it does not follow from this device's key; if two removals crossed, a sync of the owner's joins them";
        self.refuse(Roster::path(rival.number), &object, &anyhow!(fault));
        Ok(false)
    }

    /// An outer error ends the sync, and an inner one is the object's.
    fn fetch_roster(&self, listed: &(u32, Object)) -> Result<Result<Roster>> {
        // A device that joined later has only the space's key to open the roster that it joined under.
        let keys = [self.space.secret()?.clone(), self.space.device.clone()];
        match Roster::fetch(&self.remote, self.space.id, &self.space.owner, &keys, listed)?.transpose() {
            Some(fetched) => Ok(fetched),
            None => bail!(
                "the key of the space has changed, and this device was removed or left out; to come back, ask the \
                 owner for the new key and run `hansard sync join`"
            ),
        }
    }

    /// The roster that stands in the place of this device's own, as when two folders that were apart are joined.
    fn replacement_of_own(&mut self, listed: &(u32, Object)) -> Result<Option<Roster>> {
        let version = listed.1.fingerprint();
        if listed.0 == 1 || self.state.roster_version == version {
            return Ok(None);
        }
        let Ok(stored) = self.fetch_roster(listed)? else { return Ok(None) };
        if stored.keys != self.space.roster.keys {
            return Ok(Some(stored));
        }
        self.state.roster_version = version;
        Ok(None)
    }

    fn adopt_roster(&mut self, roster: Roster) -> Result<()> {
        self.space.roster = roster;
        // What was refused may have been under the new key.
        self.state.refused.retain(|path, _| path.starts_with(ROSTERS));
        self.save()?;
        self.space.save(self.home)
    }

    /// Where two of the owner's devices have each removed someone, writes a roster that removes both. False if this
    /// is not the owner, or the other roster is not from a device that is still in.
    fn join_branches(&mut self, rival: &Roster) -> Result<bool> {
        if self.space.member.signer() != self.space.owner {
            return Ok(false);
        }
        let own = self.space.roster.clone();
        let own_device = self.device_id()?;
        let mut peers = self.meet_peers()?.0;
        peers.retain(|peer| peer.is_active(&own));
        let statement = rival.statement(&self.id);
        let wrote_it =
            |peer: &Peer| peer.author.is_none() && seal::is_signed(&peer.card.signer, &statement, &rival.proof);
        if !peers.iter().any(wrote_it) {
            return Ok(false);
        }
        let mut joined = rival.clone();
        joined.number = rival.number.max(own.number);
        joined.keys.extend(own.keys.into_iter().filter(|key| !rival.keys.contains(key)));
        joined.removed.extend(own.removed);
        joined.counted.extend(own.counted);
        // Whoever was removed on one branch had the other's key, and may have let a new device in with it.
        peers.retain(|peer| {
            peer.id == own_device || (own.admitted.contains(&peer.id) && rival.admitted.contains(&peer.id))
        });
        self.publish_next(joined, peers).map(|()| true)
    }

    /// Writes the roster after `roster`, with a new key for the devices that stay.
    fn publish_next(&mut self, mut roster: Roster, staying: Vec<Peer>) -> Result<()> {
        roster.number = roster.number.saturating_add(1);
        roster.keys.push(Secret::generate());
        roster.admitted = staying.iter().map(|peer| peer.id.clone()).collect();
        roster.proof = self.space.device.sign(&roster.statement(&self.id));
        let recipients = staying.into_iter().map(|peer| peer.card.recipient).collect();
        ensure!(
            roster.publish(&self.remote, &self.space, recipients)?,
            "the key has just been changed elsewhere; try again"
        );
        self.adopt_roster(roster)
    }

    /// Changes the key, so that the devices that are `going` read nothing new and send nothing more. Call it once
    /// [`Link::follow_rosters`] has reached the chain's end.
    pub fn remove_devices(&mut self, going: &[Peer], staying: Vec<Peer>) -> Result<()> {
        let mut roster = self.space.roster.clone();
        self.mend_last_link(going.iter().chain(&staying))?;
        for peer in going {
            let mut last = 0;
            let mut counted = BTreeSet::new();
            for object in self.remote.list(&bundle::folder(&peer.id), "")? {
                let Some(name) = Name::parse(&object.name).filter(|_| object.size <= MAX_BYTES) else { continue };
                let path = name.path(&peer.id);
                let sealed = self.remote.get(&path)?.unwrap_or_default();
                // Anyone who can write to the storage can choose a file's name, so only a signed one counts.
                if seal::verified(&self.id, &path, &peer.card.signer, &sealed).is_ok() {
                    last = last.max(name.last);
                    counted.insert(fingerprint(&path, &sealed));
                }
            }
            roster.removed.insert(peer.id.clone(), last);
            roster.counted.insert(peer.id.clone(), counted);
        }
        self.publish_next(roster, staying)
    }

    /// Nobody could follow a new roster across a gap, so the present one is written again if it is missing.
    fn mend_last_link<'p>(&self, devices: impl Iterator<Item = &'p Peer>) -> Result<()> {
        let roster = &self.space.roster;
        let listed = Roster::list(&self.remote, roster.number.saturating_sub(1))?;
        let is_whole = match listed.iter().find(|(number, _)| *number == roster.number) {
            Some(stored) => roster.number == 1 || self.fetch_roster(stored)?.is_ok(),
            None => {
                roster.publish(&self.remote, &self.space, devices.map(|peer| peer.card.recipient.clone()).collect())?
            }
        };
        ensure!(
            is_whole,
            "nobody was removed, because {} cannot be read; wait until it has been copied, or delete it",
            Roster::path(roster.number)
        );
        Ok(())
    }

    /// Why nothing can be sent or changed, once [`Link::follow_rosters`] has said so.
    pub fn broken_chain(&self) -> String {
        let faults = self.state.refused.iter().filter(|(path, _)| path.starts_with(ROSTERS));
        let faults: Vec<String> = faults.map(|(path, (reason, _))| format!("{path}: {reason}")).collect();
        format!(
            "an object in {ROSTERS}/ may be a change of key, and cannot be followed ({}). Wait until the folder has been \
             copied, delete the object if it is junk, or join again with a present key",
            faults.join("; ")
        )
    }
}
