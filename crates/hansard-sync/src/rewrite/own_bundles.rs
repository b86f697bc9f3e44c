//! Lists, reads and replaces the bundles that this store has written.

use anyhow::{Context, Result};

use crate::append::WrittenBundle;
use crate::bundle::{self, BundleDraft, BundleEntry, BundleName, MAX_BYTES, StoredBundle};
use crate::folder::DRAFT;
use crate::peer::Card;
use crate::seal::SecretKey;
use crate::space::Space;
use crate::visit::SpaceVisit;

/// One of this store's identities, present or former. Each has its own folder of bundles.
pub struct OwnDevice {
    pub id: String,
    key: SecretKey,
}

impl OwnDevice {
    pub fn present(space: &Space) -> Result<Self> {
        Self::of(space, &space.device)
    }

    /// The present one, and then the former ones.
    pub fn all(space: &Space) -> Result<Vec<Self>> {
        std::iter::once(&space.device).chain(&space.former).map(|key| Self::of(space, key)).collect()
    }

    fn of(space: &Space, key: &SecretKey) -> Result<Self> {
        Ok(Self { id: Card::of(space, key)?.id(), key: key.clone() })
    }
}

impl SpaceVisit<'_> {
    /// Lists a device's bundles in order, and deletes what a kill left: drafts, and bundles that are already replaced.
    pub(super) fn list_and_delete_leftovers(&self, device: &OwnDevice) -> Result<Vec<StoredBundle>> {
        let folder = bundle::folder(&device.id);
        let listed = self.remote.list(&folder, "")?;
        for draft in listed.iter().filter(|object| object.name.starts_with(DRAFT)) {
            self.remote.delete(&format!("{folder}/{}", draft.name))?;
        }
        let mut bundles = StoredBundle::among(&listed);
        bundles.sort_by_key(|bundle| bundle.name.reading_order());
        let mut kept: Vec<StoredBundle> = Vec::new();
        let mut verified = None;
        for bundle in bundles {
            let Some(&replacement) = kept.last().filter(|last| last.name.replaces(bundle.name)) else {
                kept.push(bundle);
                continue;
            };
            // A forged replacement must not have the real bundle deleted.
            if verified == Some(replacement.name) || self.read_own(device, replacement)?.is_some() {
                verified = Some(replacement.name);
                self.discard(device, bundle.name)?;
            } else {
                self.discard(device, replacement.name)?;
                kept.pop();
                kept.push(bundle);
            }
        }
        Ok(kept)
    }

    /// None if the bundle is damaged.
    pub(super) fn read_own(&self, device: &OwnDevice, bundle: StoredBundle) -> Result<Option<Vec<BundleEntry>>> {
        if bundle.size > MAX_BYTES {
            return Ok(None);
        }
        let path = bundle.name.path(&device.id);
        let sealed = self.remote.get(&path)?;
        let sealed = sealed.with_context(|| format!("a copy of this device has just replaced {path}; sync again"))?;
        let compressed = bundle::unseal(&self.space_id, &path, &device.key.signer(), &self.space.roster.keys, &sealed);
        Ok(compressed.and_then(|compressed| bundle::read_bundle(&compressed)).ok())
    }

    /// Writes the draft in the place of these bundles, which are in order, and then deletes them.
    pub(super) fn replace(&self, device: &OwnDevice, replaced: &[BundleName], draft: BundleDraft) -> Result<()> {
        let Some(name) = BundleName::replacing(replaced) else { return Ok(()) };
        let path = name.path(&device.id);
        let sealed = draft.seal(&self.space_id, &path, &device.key, self.space.present_key()?)?;
        self.create_bundle(&path, &sealed)?;
        self.note_written(&path, &WrittenBundle { size: sealed.len() as u64, clusters: draft.clusters })?;
        self.discard_all(device, replaced)
    }

    fn discard(&self, device: &OwnDevice, name: BundleName) -> Result<()> {
        self.discard_all(device, &[name])
    }

    /// Deletes the bundles, and then the notes that were kept of them.
    fn discard_all(&self, device: &OwnDevice, names: &[BundleName]) -> Result<()> {
        for name in names {
            self.remote.delete(&name.path(&device.id))?;
        }
        self.record.write(|tx| {
            for name in names {
                tx.drop_sharing_key(&self.space_id, &name.path(&device.id))?;
            }
            Ok(())
        })
    }
}
