//! A roster: the keys of a space, and who has been removed from it.
//!
//! The owner changes the space's key by writing the next roster, encrypted to each device that stays. A device whose
//! card is under an older key counts only if the roster lists it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use hansard_model::Uid;
use serde::{Deserialize, Serialize};

use crate::remote::Remote;
use crate::seal::{self, SecretKey};
use crate::storage::Object;

/// The folder of the space that holds the rosters.
pub const ROSTERS: &str = "keys";
/// The number of the roster that a space is made with.
pub const FIRST_ROSTER: u32 = 1;
/// A roster's name is its number, padded to this width so that names sort as numbers do.
const NAME_DIGITS: usize = 10;
/// No roster or card is larger than this.
const MAX_BYTES: u64 = 16 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Roster {
    pub number: u32,
    /// Every key that the space has had, oldest first.
    pub keys: Vec<SecretKey>,
    /// The devices that stayed when the key was changed.
    pub admitted: BTreeSet<String>,
    /// Each removed device, with the last of its bundles that still counts.
    pub removed: BTreeMap<String, u64>,
    /// The fingerprints of the bundles that each removed device had signed by then. It can still sign others.
    #[serde(default)]
    pub counted: BTreeMap<String, BTreeSet<Uid>>,
    /// The signature of the device that wrote it. The envelope shows only that it is one of the owner's.
    #[serde(default)]
    pub proof: String,
}

/// A roster that is in the storage, and has not been fetched.
pub struct ListedRoster {
    pub number: u32,
    pub object: Object,
}

impl ListedRoster {
    /// None for whatever else is in the folder.
    fn of(object: Object) -> Option<Self> {
        if object.name.len() != NAME_DIGITS {
            return None;
        }
        Some(Self { number: object.name.parse().ok()?, object })
    }
}

pub enum FetchedRoster {
    Opened(Roster),
    /// The owner signed it, but addressed it to none of the keys that were tried.
    NotAddressed,
    /// It is damaged, forged or not a roster.
    Faulty(anyhow::Error),
}

impl Roster {
    pub fn path(number: u32) -> String {
        format!("{ROSTERS}/{number:0NAME_DIGITS$}")
    }

    /// The rosters that are newer than `number`, newest first.
    pub fn list(remote: &Remote, number: u32) -> Result<Vec<ListedRoster>> {
        let objects = remote.list(ROSTERS, &format!("{number:0NAME_DIGITS$}"))?;
        Ok(objects.into_iter().rev().filter_map(ListedRoster::of).collect())
    }

    /// Fails only if the storage does.
    pub fn fetch(
        remote: &Remote,
        space: Uid,
        owner: &str,
        keys: &[SecretKey],
        listed: &ListedRoster,
    ) -> Result<FetchedRoster> {
        let path = Self::path(listed.number);
        let sealed = fetch_small(remote, &path, &listed.object)?;
        let encrypted = match seal::verified(&space.to_string(), &path, owner, &sealed) {
            Ok(encrypted) => encrypted,
            Err(fault) => return Ok(FetchedRoster::Faulty(fault)),
        };
        let Ok(decrypted) = seal::decrypt(keys, encrypted) else { return Ok(FetchedRoster::NotAddressed) };
        Ok(match serde_json::from_slice(&decrypted.plain).ok().context("it is not a roster") {
            Ok(roster) => FetchedRoster::Opened(Self { number: listed.number, ..roster }),
            Err(fault) => FetchedRoster::Faulty(fault),
        })
    }

    /// Writes it for these recipients, and for whoever has its newest key. False if another roster took its number.
    pub fn publish(&self, remote: &Remote, space: Uid, owner: &SecretKey, mut recipients: Vec<String>) -> Result<bool> {
        if let Some(newest) = self.keys.last() {
            recipients.push(newest.recipient()?);
        }
        let path = Self::path(self.number);
        let sealed = seal::seal(&space.to_string(), &path, owner, &recipients, &serde_json::to_vec(self)?)?;
        remote.create(&path, &sealed)
    }

    /// Whether a bundle counts. That of a removed device does only if it was there, just as it is, at the removal.
    pub fn counts_bundle(&self, device: &str, path: &str, sealed: &[u8]) -> bool {
        self.counted.get(device).is_none_or(|counted| counted.contains(&bundle_fingerprint(path, sealed)))
    }

    /// Whether it keeps every key and every removal of an earlier roster.
    pub fn follows(&self, earlier: &Self) -> bool {
        earlier.keys.iter().all(|key| self.keys.contains(key))
            && earlier.removed.keys().all(|device| self.removed.contains_key(device))
    }

    /// What the device that writes it signs as its `proof`.
    pub fn statement(&self, space_id: &str) -> String {
        let key = self.keys.last().map(SecretKey::signer).unwrap_or_default();
        format!("hansard roster 1\n{space_id}\n{}\n{key}", self.number)
    }
}

/// Names a bundle's place and its bytes.
pub fn bundle_fingerprint(path: &str, sealed: &[u8]) -> Uid {
    Uid::of(&["bundle", path, blake3::hash(sealed).to_hex().as_str()])
}

/// The bytes of a roster or a card. One that is too large or has gone comes back empty, and is then refused as damaged.
pub fn fetch_small(remote: &Remote, path: &str, object: &Object) -> Result<Vec<u8>> {
    if object.size > MAX_BYTES {
        return Ok(Vec::new());
    }
    Ok(remote.get(path)?.unwrap_or_default())
}
