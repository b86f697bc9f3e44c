//! Who is in a space.
//!
//! A device joins by writing a card, signed by its member and encrypted with the space's key. The owner changes that key
//! by writing the next roster, encrypted to each device that stays. Cards under an older key count only if it lists them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use hansard_model::text::one_line;
use hansard_model::{Time, Uid};
use serde::{Deserialize, Serialize};

use crate::link::Link;
use crate::remote::{Object, Remote};
use crate::seal::{self, Secret};
use crate::space::Space;

pub const ROSTERS: &str = "keys";
const CARDS: &str = "devices";
const MAX_BYTES: u64 = 16 << 20;
pub const PEERS: &str = "peer/";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Roster {
    pub number: u32,
    /// Every key that the space has had, oldest first.
    pub keys: Vec<Secret>,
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

/// Names a bundle's place and its bytes.
pub fn fingerprint(path: &str, sealed: &[u8]) -> Uid {
    Uid::of(&["bundle", path, blake3::hash(sealed).to_hex().as_str()])
}

impl Roster {
    /// Whether a bundle of this device was there when it was removed, if it has been.
    pub fn counts(&self, device: &str, path: &str, sealed: &[u8]) -> bool {
        self.counted.get(device).is_none_or(|counted| counted.contains(&fingerprint(path, sealed)))
    }

    pub fn path(number: u32) -> String {
        format!("{ROSTERS}/{number:010}")
    }

    /// The rosters that are newer than `number`, newest first.
    pub fn list(remote: &Remote, number: u32) -> Result<Vec<(u32, Object)>> {
        let numbered = |object: Object| Some((object.name.parse().ok().filter(|_| object.name.len() == 10)?, object));
        Ok(remote.list(ROSTERS, &format!("{number:010}"))?.into_iter().rev().filter_map(numbered).collect())
    }

    /// An outer error is the storage's, an inner one the object's. None if the owner did not address it to the `keys`.
    pub fn fetch(
        remote: &Remote,
        space: Uid,
        owner: &str,
        keys: &[Secret],
        (number, object): &(u32, Object),
    ) -> Result<Result<Option<Self>>> {
        let path = Self::path(*number);
        let sealed = if object.size > MAX_BYTES { Vec::new() } else { remote.get(&path)?.unwrap_or_default() };
        Ok(seal::verified(&space.to_string(), &path, owner, &sealed).and_then(|encrypted| {
            let Ok((plain, _)) = seal::decrypt(keys, encrypted) else { return Ok(None) };
            Ok(Some(Self { number: *number, ..serde_json::from_slice(&plain).ok().context("it is not a roster")? }))
        }))
    }

    /// False if another took its number.
    pub fn publish(&self, remote: &Remote, space: &Space, mut devices: Vec<String>) -> Result<bool> {
        devices.extend(self.keys.last().map(Secret::recipient).transpose()?);
        let path = Self::path(self.number);
        remote.create(
            &path,
            &seal::seal(&space.id.to_string(), &path, &space.member, &devices, &serde_json::to_vec(self)?)?,
        )
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Card {
    pub member: String,
    pub member_name: String,
    pub signer: String,
    pub recipient: String,
    pub device_name: String,
    pub joined: Time,
}

impl Card {
    pub fn of(space: &Space, device: &Secret) -> Result<Self> {
        Ok(Self {
            member: space.member.signer(),
            member_name: space.member_name.clone(),
            signer: device.signer(),
            recipient: device.recipient()?,
            device_name: String::new(),
            joined: Time::now(),
        })
    }

    /// A hash of its keys, so that nobody else can write a card for this device.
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
    /// The runs of bundle numbers that have been read, in order.
    pub read: Vec<(u64, u64)>,
}

impl Peer {
    pub fn key(&self) -> String {
        format!("{PEERS}{}", self.id)
    }

    pub fn is_active(&self, roster: &Roster) -> bool {
        !roster.removed.contains_key(&self.id)
            && (self.key + 1 == roster.keys.len() || roster.admitted.contains(&self.id))
    }

    /// The number up to which every bundle has been read.
    pub fn cursor(&self) -> u64 {
        self.read.first().filter(|(first, _)| *first == 1).map_or(0, |(_, last)| *last)
    }

    pub fn mark_read(&mut self, first: u64, last: u64) {
        self.read.push((first, last));
        self.read.sort_unstable();
        self.read.dedup_by(|next, run| (next.0 <= run.1 + 1).then(|| run.1 = run.1.max(next.1)).is_some());
    }
}

/// A name that is safe to show, and that cannot pass for the store's owner or for another's numbered name.
pub fn plain_name(name: &str) -> String {
    let kept: String = name.chars().filter(|c| c.is_alphanumeric() || " .-_@".contains(*c)).take(32).collect();
    let kept = one_line(&kept, 128);
    if kept.is_empty() || kept.eq_ignore_ascii_case("me") { "member".to_owned() } else { kept }
}

impl Link<'_> {
    pub fn publish_card(&self) -> Result<()> {
        let host = || std::fs::read_to_string("/etc/hostname").ok();
        let name = ["COMPUTERNAME", "HOSTNAME"].iter().find_map(|name| self.home.variable(name)).or_else(host);
        let device_name = plain_name(name.as_deref().unwrap_or(std::env::consts::OS));
        let card = Card { device_name, ..Card::of(&self.space, &self.space.device)? };
        let (path, to) = (format!("{CARDS}/{}", card.id()), [self.space.secret()?.recipient()?]);
        self.remote
            .create(&path, &seal::seal(&self.id, &path, &self.space.member, &to, &serde_json::to_vec(&card)?)?)
            .map(drop)
    }

    /// Reads the cards that are new, and returns every device whose bundles count, with whether this one's card is there.
    pub fn meet_peers(&mut self) -> Result<(Vec<Peer>, bool)> {
        let mut peers: Vec<Peer> = self.record.sharing_below(&self.id, PEERS)?;
        let known: BTreeSet<String> = peers.iter().map(|peer| peer.id.clone()).collect();
        let mut cards = self.remote.list(CARDS, "")?;
        cards.retain(|object| object.name.parse::<Uid>().is_ok());
        self.forgive_missing(CARDS, &cards);
        let mut new = Vec::new();
        for object in &cards {
            let path = format!("{CARDS}/{}", object.name);
            if !known.contains(&object.name) && !self.is_refused(&path, object) {
                let sealed =
                    if object.size > MAX_BYTES { Vec::new() } else { self.remote.get(&path)?.unwrap_or_default() };
                match self.open_card(&path, &object.name, &sealed) {
                    Ok(peer) => new.push(peer),
                    Err(fault) => self.refuse(path, object, &fault),
                }
            }
        }
        new.sort_by_key(|peer| peer.card.joined);
        for mut peer in new {
            self.state.refused.remove(&format!("{CARDS}/{}", peer.id));
            peer.author = self.author(&peer.card)?;
            self.record.write(|tx| tx.put_sharing(&self.id, &peer.key(), &peer))?;
            peers.push(peer);
        }
        peers.retain(|peer| self.counts(peer));
        let own = self.device_id()?;
        Ok((peers, cards.iter().any(|object| object.name == own)))
    }

    fn counts(&self, peer: &Peer) -> bool {
        peer.is_active(&self.space.roster) || self.space.roster.removed.contains_key(&peer.id)
    }

    fn open_card(&self, path: &str, id: &str, sealed: &[u8]) -> Result<Peer> {
        let (plain, key) = seal::decrypt(&self.space.roster.keys, seal::unverified(sealed))?;
        let card: Card = serde_json::from_slice(&plain).ok().context("it is not a device's card")?;
        seal::verified(&self.id, path, &card.member, sealed)?;
        ensure!(
            card.id() == id && seal::encrypt(std::slice::from_ref(&card.recipient), &[]).is_ok(),
            "it is not this device's card"
        );
        let card =
            Card { member_name: plain_name(&card.member_name), device_name: plain_name(&card.device_name), ..card };
        let peer = Peer { id: id.to_owned(), card, key, author: None, read: Vec::new() };
        ensure!(self.counts(&peer), "it joined with a key that has been replaced");
        Ok(peer)
    }

    /// A name belongs to the first member that this store meets under it, in any space. Others get part of their key added.
    fn author(&self, card: &Card) -> Result<Option<String>> {
        let own = self.space.member.signer();
        if card.member == own {
            return Ok(None);
        }
        self.record.write(|tx| {
            let of_member = format!("sync.member.{}", card.member);
            if let Some(known) = tx.setting(&of_member)? {
                return Ok(Some(known));
            }
            let numbered = [6, card.member.len()].map(|len| format!("{}#{}", card.member_name, &card.member[..len]));
            for name in [card.member_name.clone()].into_iter().chain(numbered) {
                let of_name = format!("sync.author.{}", name.to_lowercase());
                if tx.setting(&of_name)?.is_none() && !name.eq_ignore_ascii_case(&self.space.member_name) {
                    tx.set(&of_name, &card.member)?;
                    tx.set(&of_member, &name)?;
                    return Ok(Some(name));
                }
            }
            bail!("no name is left for the member {}", card.member)
        })
    }
}
