//! Entering a location in the record, along with the clues that its folder gives about other addresses.

use hansard_store::{Address, Clue, Folder, Result, Tx};

use super::Location;
use crate::checkouts::{ask_for_survey, note_checkout, note_git_folder, succession_clue};
use crate::paths::{can_contain, folders_above};

impl Location {
    /// Enters the location in the record, and returns its address and the top of its checkout. What it turns out to
    /// have in common with other addresses is noted as clues, so the order in which sessions are read does not matter.
    pub fn settle(&self, tx: &Tx) -> Result<(Address, String)> {
        let stored = self.as_stored(tx)?;
        let address = tx.ensure_address(&stored.key(tx)?)?;
        if stored.main.is_empty() {
            return Ok((address, stored.checkout));
        }
        let known = tx.folder(&stored.main)?;
        if known.as_ref().is_none_or(|known| stored.adds_to(known, &address)) {
            stored.enter(tx, known, &address)?;
        }
        let top = stored.top_of_checkout(tx, &address)?;
        Ok((address, top.to_owned()))
    }

    /// Whether this location, at `address`, says something of its folder that the record does not have yet.
    fn adds_to(&self, known: &Folder, address: &Address) -> bool {
        known.address != *address || (self.versioned && !known.versioned) || (self.certain && !known.certain)
    }

    /// Where no repository was seen, the top is taken to be the highest known folder with the same address.
    fn top_of_checkout(&self, tx: &Tx, address: &Address) -> Result<&str> {
        let mut top = self.checkout.as_str();
        if !self.certain && self.checkout == self.main {
            for above in folders_above(&self.main) {
                if tx.folder(above)?.is_some_and(|known| known.address == *address) {
                    top = above;
                }
            }
        }
        Ok(top)
    }

    /// Makes the folder lead to `address` from now on.
    fn enter(&self, tx: &Tx, known_before: Option<Folder>, address: &Address) -> Result<()> {
        if let Some(known) = &known_before
            && known.address != *address
        {
            let is_same = self.is_same_repository(tx, known, &address.key)?;
            tx.add_clue(known.address.id, succession_clue(address.id, is_same))?;
        }
        let folder = Folder {
            path: self.main.clone(),
            address: address.clone(),
            versioned: self.versioned,
            certain: self.certain,
        };
        tx.put_folder(&folder)?;
        if self.certain {
            if known_before.is_none() {
                self.note_move(tx, address)?;
            }
            note_git_folder(tx, &folder)?;
            note_checkout(tx, &self.main)?;
            ask_for_survey(tx)?;
        }
        if can_contain(&self.main) {
            enclose_folders_below(tx, &folder)?;
        }
        Ok(())
    }

    /// Notes that the addresses which this checkout had in other folders have become `address`.
    fn note_move(&self, tx: &Tx, address: &Address) -> Result<()> {
        for former in self.addresses_before_a_move(tx)? {
            if former != address.id {
                tx.add_clue(former, Clue::Became(address.id))?;
            }
        }
        Ok(())
    }
}

/// Takes in the folders below that have an address of their own only because nothing above them was known.
fn enclose_folders_below(tx: &Tx, outer: &Folder) -> Result<()> {
    for below in tx.folders_below(&outer.path)? {
        if !below.certain && below.address.key == below.path && (outer.versioned || !below.versioned) {
            tx.add_clue(below.address.id, Clue::Became(outer.address.id))?;
            tx.enclose(&below.address, outer)?;
        }
    }
    Ok(())
}
