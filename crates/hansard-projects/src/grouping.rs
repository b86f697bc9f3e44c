//! Decides which addresses are one project.
//!
//! The outcome follows from the clues and the user's decisions alone, and is worked out afresh when they change. So it
//! does not depend on the order in which they came, and a decision is undone by dropping it.
//!
//! [`joins`] has the rules that put addresses together. [`ties`] turns the groups into projects, and [`twins`] finds
//! the projects that may be one although no rule joined them.

mod groups;
mod joins;
mod overlaps;
mod ties;
mod twins;

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use hansard_model::AddressId;
use hansard_store::{Clue, Decision, Folder, Record, Tx};

use self::groups::{Groups, Member};
use self::overlaps::{Overlap, overlaps};
use crate::paths::is_path;
use crate::shared::LOCAL_PREFIX;

/// Works out the projects again, if the clues or the decisions have changed since the last time.
pub fn regroup(tx: &Tx) -> Result<()> {
    if tx.has_stale_ties()? {
        tx.set_ties(&Grouping::of(tx)?.ties())?;
    }
    Ok(())
}

struct KnownAddress {
    key: String,
    sessions: u64,
}

impl KnownAddress {
    /// A key that is no path need not be a remote. It can be a space's name for a folder, or a bare name, such as that
    /// of an agent whose transcripts give no folder.
    fn is_remote(&self) -> bool {
        !is_path(&self.key) && self.key.contains('/') && !self.key.starts_with(LOCAL_PREFIX)
    }
}

/// The addresses of a record, in groups of which each is a project.
pub struct Grouping {
    addresses: BTreeMap<AddressId, KnownAddress>,
    folders: Vec<Folder>,
    clues: Vec<(AddressId, Clue)>,
    decisions: Vec<Decision>,
    /// The addresses that the user has split off, on which no clue bears.
    apart: HashSet<AddressId>,
    /// The folders that held one repository after another, and so are none of them.
    reused: HashSet<AddressId>,
    groups: Groups,
    /// The pairs that have history in common, most first.
    overlaps: Vec<Overlap>,
}

impl Grouping {
    pub fn of(record: &Record) -> Result<Self> {
        let mut addresses = BTreeMap::new();
        for found in record.addresses() {
            let (address, sessions) = found?;
            addresses.insert(address.id, KnownAddress { key: address.key, sessions });
        }
        let decisions: Vec<Decision> = record.decisions()?.into_iter().map(|(_, decision)| decision).collect();
        let mut apart = HashSet::new();
        for decision in &decisions {
            if let Decision::Split { address } = decision {
                apart.insert(*address);
            }
        }
        let mut clues = record.decisive_clues()?;
        clues.retain(|(address, _)| addresses.contains_key(address) && !apart.contains(address));
        let mut grouping = Self {
            addresses,
            folders: record.folders().collect::<Result<_, _>>()?,
            overlaps: overlaps(&clues),
            clues,
            decisions,
            apart,
            reused: HashSet::new(),
            groups: Groups::default(),
        };
        grouping.join_all();
        Ok(grouping)
    }

    /// The addresses on which clues bear.
    fn open_addresses(&self) -> impl Iterator<Item = (AddressId, &KnownAddress)> {
        let open = self.addresses.iter().filter(|(id, _)| self.is_open(**id));
        open.map(|(id, known)| (*id, known))
    }

    /// Whether clues bear on the address.
    fn is_open(&self, address: AddressId) -> bool {
        self.addresses.contains_key(&address) && !self.apart.contains(&address) && !self.reused.contains(&address)
    }

    /// The addresses of each project in order of id, under the leader of their group.
    fn projects(&self) -> BTreeMap<Member, Vec<AddressId>> {
        let mut projects: BTreeMap<Member, Vec<AddressId>> = BTreeMap::new();
        for address in self.addresses.keys() {
            projects.entry(self.groups.leader(Member::Address(*address))).or_default().push(*address);
        }
        projects
    }
}
