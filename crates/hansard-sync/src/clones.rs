//! Notices that a store was copied, or restored from a backup, and has it go on as a new device of the same member.
//!
//! Two stores under one identity would give different bundles the same numbers.

use anyhow::Result;
use hansard_model::Time;

use crate::bundle::{self, BundleName, StoredBundle};
use crate::seal::SecretKey;
use crate::visit::SpaceVisit;

impl SpaceVisit<'_> {
    /// Whether something else has written under this device's name: a copy of the store, or the store before a restore.
    /// It also puts the state right after a lost bundle, or a kill in the middle of a write.
    pub fn detect_clone(&mut self) -> Result<bool> {
        self.restart_numbering_if_new_device()?;
        let number = self.state.number;
        let folder = bundle::folder(&self.state.device);
        let listed = self.remote.list(&folder, &BundleName::after(number.saturating_sub(1)))?;
        let stored = StoredBundle::among(&listed);
        if !self.has_own_last_bundle(&stored)? {
            // Two copies wrote it while apart and the other's won, or the storage lost it.
            self.state.send_everything_again();
            return Ok(true);
        }
        let beyond: Vec<BundleName> =
            stored.iter().map(|bundle| bundle.name).filter(|name| name.last > number).collect();
        if let [only] = beyond[..]
            && self.is_pending(only)?
        {
            self.state.confirm_pending(only.last);
            return Ok(false);
        }
        Ok(!beyond.is_empty())
    }

    /// Whether the last bundle that this store wrote is in the space as it was written.
    fn has_own_last_bundle(&self, stored: &[StoredBundle]) -> Result<bool> {
        let mut has_last = self.state.number == 0;
        for bundle in stored.iter().filter(|bundle| bundle.name.first <= self.state.number) {
            let written = self.written(&bundle.name.path(&self.state.device))?;
            has_last |= written.is_none_or(|written| written.size == bundle.size);
        }
        Ok(has_last)
    }

    /// Whether this is the bundle that an earlier sync was writing when it was cut off.
    fn is_pending(&self, name: BundleName) -> Result<bool> {
        let Some(pending) = &self.state.pending else { return Ok(false) };
        let sealed = self.remote.get(&name.path(&self.state.device))?;
        Ok(sealed.is_some_and(|sealed| blake3::hash(&sealed).to_string() == *pending))
    }

    /// Takes a new identity. The former one is kept, to rewrite its bundles.
    pub fn become_new_device(&mut self) -> Result<()> {
        let former = std::mem::replace(&mut self.space.device, SecretKey::generate());
        self.space.former.push(former);
        // The card goes first: a device without one would be left out of the next change of key.
        self.publish_card()?;
        self.space.save(self.home)?;
        self.state.cloned = Some(Time::now());
        self.done.cloned = true;
        self.restart_numbering_if_new_device()
    }

    fn restart_numbering_if_new_device(&mut self) -> Result<()> {
        let device = self.device_id()?;
        if self.state.device != device {
            self.state.device = device;
            self.state.number = 0;
            self.state.pending = None;
            self.state.unmerged = 0;
        }
        Ok(())
    }
}
