//! How much history pairs of addresses have in common.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hansard_model::AddressId;
use hansard_store::Clue;

/// Seven digits of a hash can be alike by chance, but not twice.
const COMMITS_THAT_SUFFICE: u32 = 2;
/// Of the addresses that share a commit or a name, only this many are compared with the others, so that the cost grows
/// in step with their number.
pub const MOST_COMPARED: usize = 8;

/// Two addresses that have commits in common.
#[derive(Clone, Copy)]
pub struct Overlap {
    pub one: AddressId,
    pub other: AddressId,
    commits: u32,
}

impl Overlap {
    pub fn is_beyond_chance(&self) -> bool {
        self.commits >= COMMITS_THAT_SUFFICE
    }
}

/// The pairs with commits in common, most first. The clues must be in order, so that equal ones are adjacent.
pub fn overlaps(clues: &[(AddressId, Clue)]) -> Vec<Overlap> {
    let mut counts: BTreeMap<(AddressId, AddressId), u32> = BTreeMap::new();
    for holders in clues.chunk_by(|one, next| one.1 == next.1) {
        let weight = match holders[0].1 {
            Clue::Commit(_) => 1,
            Clue::FirstCommit(_) => COMMITS_THAT_SUFFICE,
            _ => continue,
        };
        for (at, (one, _)) in holders.iter().enumerate().take(MOST_COMPARED) {
            for (other, _) in &holders[at + 1..] {
                *counts.entry((*one, *other)).or_default() += weight;
            }
        }
    }
    let mut overlaps: Vec<_> =
        counts.into_iter().map(|((one, other), commits)| Overlap { one, other, commits }).collect();
    overlaps.sort_by_key(|overlap| Reverse(overlap.commits));
    overlaps
}
