//! Turns groups of addresses into the ties that the record stores, which give each project its key and its name.

use std::cmp::Reverse;
use std::collections::HashSet;

use hansard_model::{AddressId, ProjectId};
use hansard_store::{Clue, Decision, Project, Tie, name_of};

use super::Grouping;
use super::groups::Member;
use crate::layouts::{natural_name, worktree_at};
use crate::marks::remote_mark;

/// How well an address would do as its project's key. The fields count in this order, and the greatest wins.
///
/// A project is best known by what the user merged into, and there by its present remote or its main folder.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    is_not_merged_away: bool,
    is_remote: bool,
    is_present: bool,
    is_not_a_worktree: bool,
    sessions: u64,
    seniority: Reverse<AddressId>,
}

/// What has been given up for something newer.
#[derive(Default)]
struct Outdated {
    addresses: HashSet<AddressId>,
    /// The hashes of the keys of the remotes that have moved.
    remotes: HashSet<i64>,
}

impl Grouping {
    /// An address that is a project by itself, under its own name, needs no tie.
    pub(super) fn ties(&self) -> Vec<Tie> {
        let outdated = self.outdated();
        let mut ties = Vec::new();
        for members in self.projects().into_values() {
            let Some(best) = members.iter().max_by_key(|address| self.standing(**address, &outdated)) else { continue };
            let key = &self.addresses[best].key;
            let name = self.given_name(&members).unwrap_or_else(|| natural_name(key));
            if members.len() > 1 || name != name_of(key) {
                let project = Project { id: ProjectId::led_by(members[0]), key: key.clone(), name: name.to_owned() };
                ties.extend(members.iter().map(|address| Tie { address: *address, project: project.clone() }));
            }
        }
        ties
    }

    fn outdated(&self) -> Outdated {
        let mut outdated = Outdated::default();
        for (address, clue) in &self.clues {
            match *clue {
                Clue::Became(_) | Clue::FollowedBy(_) => {
                    outdated.addresses.insert(*address);
                }
                Clue::Moved(from, _) => {
                    outdated.remotes.insert(from);
                }
                _ => {}
            }
        }
        outdated
    }

    fn standing(&self, address: AddressId, outdated: &Outdated) -> Standing {
        let known = &self.addresses[&address];
        let is_outdated =
            outdated.addresses.contains(&address) || outdated.remotes.contains(&remote_mark(&known.key).key);
        Standing {
            is_not_merged_away: !self.groups.is_merged_away(Member::Address(address)),
            is_remote: known.is_remote(),
            is_present: !is_outdated,
            is_not_a_worktree: worktree_at(&known.key).is_none(),
            sessions: known.sessions,
            seniority: Reverse(address),
        }
    }

    /// The last name that the user gave the project. One from before it was merged into another does not count.
    fn given_name(&self, members: &[AddressId]) -> Option<&str> {
        self.decisions.iter().rev().find_map(|decision| match decision {
            Decision::Rename { address, name }
                if members.contains(address) && !self.groups.is_merged_away(Member::Address(*address)) =>
            {
                Some(name.as_str())
            }
            _ => None,
        })
    }
}
