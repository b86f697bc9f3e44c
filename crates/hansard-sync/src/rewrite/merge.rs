//! Merges runs of small bundles, so that a newcomer has few to fetch.

use anyhow::Result;

use super::own_bundles::OwnDevice;
use crate::bundle::{BundleDraft, BundleName, MAX_BYTES, StoredBundle};
use crate::visit::SpaceVisit;

/// Small bundles are merged after this many new ones.
const MERGE_EVERY: usize = 32;
/// Merging takes each bundle up to this size again, so it bounds what a merge uploads.
const SMALL_BYTES: u64 = 256 << 10;
/// A merged bundle is closed once those that went into it add up to this, as they were stored.
const MERGED_BYTES: u64 = 4 * SMALL_BYTES;

/// Bundles that are to become one.
#[derive(Default)]
struct Merger {
    draft: BundleDraft,
    names: Vec<BundleName>,
    stored_bytes: u64,
}

impl SpaceVisit<'_> {
    pub fn merge_small(&mut self) -> Result<()> {
        if self.state.unmerged < MERGE_EVERY {
            return Ok(());
        }
        let device = OwnDevice::present(&self.space)?;
        let bundles = self.list_and_delete_leftovers(&device)?;
        for run in bundles.chunk_by(are_mergeable).filter(|run| run.len() > 1) {
            self.merge_run(&device, run)?;
        }
        self.state.unmerged = 0;
        Ok(())
    }

    fn merge_run(&mut self, device: &OwnDevice, run: &[StoredBundle]) -> Result<()> {
        let mut merger = Merger::default();
        for bundle in run {
            let Some(entries) = self.read_own(device, *bundle)? else {
                // A merged bundle must not take the number of a damaged one, whose contents it lacks.
                self.write_merged(device, std::mem::take(&mut merger))?;
                continue;
            };
            merger.draft.add_all(&entries)?;
            merger.names.push(bundle.name);
            merger.stored_bytes += bundle.size;
            if merger.draft.is_full() || merger.stored_bytes >= MERGED_BYTES {
                self.write_merged(device, std::mem::take(&mut merger))?;
            }
        }
        self.write_merged(device, merger)
    }

    /// Does nothing for a single bundle, or if the result would come near the size that readers refuse.
    fn write_merged(&mut self, device: &OwnDevice, merger: Merger) -> Result<()> {
        if merger.names.len() > 1 && (merger.draft.bytes() as u64) < MAX_BYTES / 2 {
            self.replace(device, &merger.names, merger.draft)?;
            self.done.bundles_merged += merger.names.len() as u64;
        }
        Ok(())
    }
}

fn are_mergeable(earlier: &StoredBundle, later: &StoredBundle) -> bool {
    earlier.name.last + 1 == later.name.first && earlier.size.max(later.size) < SMALL_BYTES
}
