//! Writes this device's card, and reads those of the devices that have joined since the last sync.
//!
//! A device joins by writing a card, signed by its member and encrypted with the space's key.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use hansard_home::Home;
use hansard_model::Uid;
use hansard_store::Tx;

use crate::peer::{Card, Peer, plain_name};
use crate::roster::fetch_small;
use crate::seal::{self, Decrypted};
use crate::storage::Object;
use crate::visit::SpaceVisit;

/// The folder of the space that holds the cards.
const CARDS: &str = "devices";
/// How much of a member's key is added to a name that is taken, as in `dana#3fa2c1`.
const SHORT_KEY_DIGITS: usize = 6;

/// Who is in the space.
pub struct Devices {
    /// Every device whose bundles count, this one included.
    pub peers: Vec<Peer>,
    /// Whether this device's card is in the storage.
    pub has_own_card: bool,
}

impl SpaceVisit<'_> {
    pub fn publish_card(&self) -> Result<()> {
        let card = Card { device_name: device_name(self.home), ..Card::of(&self.space, &self.space.device)? };
        let path = card_path(&card.id());
        let recipients = [self.space.present_key()?.recipient()?];
        let sealed = seal::seal(&self.space_id, &path, &self.space.member, &recipients, &serde_json::to_vec(&card)?)?;
        // The name is taken if this device has written its card before, which does no harm.
        self.remote.create(&path, &sealed)?;
        Ok(())
    }

    /// Reads the cards that are new, and stores their devices as peers.
    pub fn meet_peers(&mut self) -> Result<Devices> {
        let mut peers = Peer::all(&self.record, &self.space_id)?;
        let mut cards = self.remote.list(CARDS, "")?;
        cards.retain(|object| object.name.parse::<Uid>().is_ok());
        self.drop_unlisted_refusals(CARDS, &cards);
        let mut newcomers = self.read_new_cards(&cards, &peers)?;
        // Of two members with one name, the one who joined first keeps it.
        newcomers.sort_by_key(|peer| peer.card.joined);
        for mut peer in newcomers {
            self.state.refused.remove(&card_path(&peer.id));
            peer.author = self.author_of(&peer.card)?;
            self.record.write(|tx| peer.put(tx, &self.space_id))?;
            peers.push(peer);
        }
        peers.retain(|peer| peer.counts(&self.space.roster));
        let own = self.device_id()?;
        Ok(Devices { peers, has_own_card: cards.iter().any(|object| object.name == own) })
    }

    fn read_new_cards(&mut self, cards: &[Object], known: &[Peer]) -> Result<Vec<Peer>> {
        let known: BTreeSet<&String> = known.iter().map(|peer| &peer.id).collect();
        let mut newcomers = Vec::new();
        for object in cards {
            let path = card_path(&object.name);
            if known.contains(&object.name) || self.is_refused(&path, object) {
                continue;
            }
            let sealed = fetch_small(&self.remote, &path, object)?;
            match self.open_card(&path, &object.name, &sealed) {
                Ok(peer) => newcomers.push(peer),
                Err(fault) => self.refuse(path, object, &fault),
            }
        }
        Ok(newcomers)
    }

    fn open_card(&self, path: &str, id: &str, sealed: &[u8]) -> Result<Peer> {
        // The key that checks the signature is in the card, so a card is decrypted before it is verified.
        let Decrypted { plain, key_index } = seal::decrypt(&self.space.roster.keys, seal::unverified(sealed))?;
        let mut card: Card = serde_json::from_slice(&plain).ok().context("it is not a device's card")?;
        seal::verified(&self.space_id, path, &card.member, sealed)?;
        // A recipient that nothing can be encrypted to would make the next change of key fail.
        ensure!(card.id() == id && seal::is_recipient(&card.recipient), "it is not this device's card");
        card.member_name = plain_name(&card.member_name);
        card.device_name = plain_name(&card.device_name);
        let peer = Peer { id: id.to_owned(), card, key: key_index, author: None, read: Vec::new() };
        ensure!(peer.counts(&self.space.roster), "it joined with a key that has been replaced");
        Ok(peer)
    }

    /// The name that this member's history carries here. None for the store's owner.
    fn author_of(&self, card: &Card) -> Result<Option<String>> {
        if card.member == self.space.member.signer() {
            return Ok(None);
        }
        let name = self.record.write(|tx| claim_author_name(tx, card, &self.space.member_name))?;
        Ok(Some(name))
    }
}

fn card_path(device: &str) -> String {
    format!("{CARDS}/{device}")
}

fn device_name(home: &Home) -> String {
    let from_variable = ["COMPUTERNAME", "HOSTNAME"].iter().find_map(|name| home.variable(name));
    let host = from_variable.or_else(|| std::fs::read_to_string("/etc/hostname").ok());
    plain_name(host.as_deref().unwrap_or(std::env::consts::OS))
}

/// A name belongs to the first member that this store meets under it, in any space. Others get part of their key added.
fn claim_author_name(tx: &Tx, card: &Card, own_name: &str) -> Result<String> {
    let member_setting = format!("sync.member.{}", card.member);
    if let Some(known) = tx.setting(&member_setting)? {
        return Ok(known);
    }
    let candidates = [
        card.member_name.clone(),
        format!("{}#{}", card.member_name, &card.member[..SHORT_KEY_DIGITS]),
        format!("{}#{}", card.member_name, card.member),
    ];
    for name in candidates {
        let name_setting = format!("sync.author.{}", name.to_lowercase());
        if tx.setting(&name_setting)?.is_none() && !name.eq_ignore_ascii_case(own_name) {
            tx.set(&name_setting, &card.member)?;
            tx.set(&member_setting, &name)?;
            return Ok(name);
        }
    }
    bail!("no name is left for the member {}", card.member)
}
