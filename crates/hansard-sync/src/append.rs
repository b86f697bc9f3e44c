//! Writes this store's bundles to the space, and keeps a note of each.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use hansard_model::{Ref, RefKind};
use serde::{Deserialize, Serialize};

use crate::bundle::{BundleDraft, BundleName, Cluster, MAX_MEGABYTES};
use crate::state::RefusedObject;
use crate::visit::SpaceVisit;

/// What is remembered of a bundle that this store wrote.
#[derive(Serialize, Deserialize)]
pub struct WrittenBundle {
    /// Another size under the same name shows that a copy of this device wrote it.
    pub size: u64,
    /// They show whether something that is forgotten later may be in it.
    pub clusters: BTreeSet<Cluster>,
}

impl SpaceVisit<'_> {
    /// Writes the draft as this device's next bundle.
    pub fn append(&mut self, draft: BundleDraft) -> Result<()> {
        for item in &draft.left_out {
            let reason = format!("it was not sent, since it would make a bundle of over {MAX_MEGABYTES} MB");
            let refused = RefusedObject { reason, version: String::new() };
            self.state.refused.insert(Ref::new(RefKind::Event, *item).to_string(), refused);
        }
        let number = self.state.number + 1;
        let path = BundleName::numbered(number).path(&self.state.device);
        let sealed = draft.seal(&self.space_id, &path, &self.space.device, self.space.present_key()?)?;
        self.state.pending = Some(blake3::hash(&sealed).to_string());
        self.save_state()?;
        self.create_bundle(&path, &sealed)?;
        self.state.confirm_pending(number);
        self.done.bundles_pushed += 1;
        self.note_written(&path, &WrittenBundle { size: sealed.len() as u64, clusters: draft.clusters })
    }

    pub fn create_bundle(&self, path: &str, sealed: &[u8]) -> Result<()> {
        ensure!(self.remote.create(path, sealed)?, "a copy of this device has just written {path}; sync again");
        Ok(())
    }

    pub fn note_written(&self, path: &str, written: &WrittenBundle) -> Result<()> {
        Ok(self.record.write(|tx| tx.put_sharing(&self.space_id, path, written))?)
    }

    /// None if no note was kept, as after a kill or a restore.
    pub fn written(&self, path: &str) -> Result<Option<WrittenBundle>> {
        Ok(self.record.sharing(&self.space_id, path)?)
    }
}
