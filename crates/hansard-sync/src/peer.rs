//! The devices of a space: the card by which each is known, and how much of its history this store has read.

use anyhow::Result;
use hansard_model::text::one_line;
use hansard_model::{Time, Uid};
use hansard_store::{Record, Tx};
use serde::{Deserialize, Serialize};

use crate::bundle::BundleName;
use crate::roster::Roster;
use crate::seal::SecretKey;
use crate::space::Space;

/// The record keeps each peer under this and its id.
const RECORD_PREFIX: &str = "peer/";
const MAX_NAME_CHARS: usize = 32;
/// Room for that many characters of any script.
const MAX_NAME_BYTES: usize = 4 * MAX_NAME_CHARS;

/// What a device writes to the space when it joins.
#[derive(Clone, Serialize, Deserialize)]
pub struct Card {
    /// The public key of the member whose device it is, who signs the card.
    pub member: String,
    pub member_name: String,
    /// The public key that checks the device's bundles.
    pub signer: String,
    /// What a new roster is encrypted to, for this device to read it.
    pub recipient: String,
    pub device_name: String,
    pub joined: Time,
}

impl Card {
    /// The card of one of this store's devices, still without the device's name.
    pub fn of(space: &Space, device: &SecretKey) -> Result<Self> {
        Ok(Self {
            member: space.member.signer(),
            member_name: space.member_name.clone(),
            signer: device.signer(),
            recipient: device.recipient()?,
            device_name: String::new(),
            joined: Time::now(),
        })
    }

    /// The device's id. It is a hash of the card's keys, so that nobody else can write a card for this device.
    pub fn id(&self) -> String {
        Uid::of(&["device", &self.member, &self.signer, &self.recipient]).to_string()
    }
}

/// Another device, or this one, and how much of its history has been read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Peer {
    pub id: String,
    pub card: Card,
    /// Which of the space's keys its card was encrypted with.
    pub key: usize,
    /// The name that its sessions and notes carry. None for a device of this store's owner.
    pub author: Option<String>,
    /// The first and last number of each run of bundles that has been read, in order.
    pub read: Vec<(u64, u64)>,
}

impl Peer {
    /// Every device that this store has met in a space.
    pub fn all(record: &Record, space_id: &str) -> Result<Vec<Self>> {
        Ok(record.sharing_below(space_id, RECORD_PREFIX)?)
    }

    pub fn put(&self, tx: &Tx, space_id: &str) -> Result<()> {
        Ok(tx.put_sharing(space_id, &format!("{RECORD_PREFIX}{}", self.id), self)?)
    }

    /// Whether it is in the space: it was not removed, and it joined with the present key or was admitted to that.
    pub fn is_active(&self, roster: &Roster) -> bool {
        let joined_with_present_key = self.key + 1 == roster.keys.len();
        !roster.removed.contains_key(&self.id) && (joined_with_present_key || roster.admitted.contains(&self.id))
    }

    /// Whether any of its bundles count. The history of a removed device stays.
    pub fn counts(&self, roster: &Roster) -> bool {
        self.is_active(roster) || roster.removed.contains_key(&self.id)
    }

    /// The number up to which every bundle has been read.
    pub fn cursor(&self) -> u64 {
        match self.read.first() {
            Some(&(1, last)) => last,
            _ => 0,
        }
    }

    pub fn has_read(&self, name: BundleName) -> bool {
        self.read.iter().any(|&(first, last)| first <= name.first && name.last <= last)
    }

    pub fn mark_read(&mut self, name: BundleName) {
        self.read.push((name.first, name.last));
        self.read.sort_unstable();
        // A run that overlaps or touches the one before it becomes part of that.
        self.read.dedup_by(|(first, last), (_, earlier_last)| {
            let touches = *first <= *earlier_last + 1;
            if touches {
                *earlier_last = (*earlier_last).max(*last);
            }
            touches
        });
    }

    /// How many bundles are unread although a later one has been read.
    pub fn gaps(&self) -> u64 {
        let highest = self.read.last().map_or(0, |(_, last)| *last);
        let read: u64 = self.read.iter().map(|(first, last)| last + 1 - first).sum();
        highest - read
    }
}

/// A name that is safe to show, and that cannot pass for the store's owner or for another's numbered name.
pub fn plain_name(name: &str) -> String {
    let is_plain = |c: &char| c.is_alphanumeric() || " .-_@".contains(*c);
    let kept: String = name.chars().filter(is_plain).take(MAX_NAME_CHARS).collect();
    let kept = one_line(&kept, MAX_NAME_BYTES);
    if kept.is_empty() || kept.eq_ignore_ascii_case("me") { "member".to_owned() } else { kept }
}
