//! The rules that put addresses into one group.
//!
//! Clues are weighed from the strongest to the weakest. A weak one never joins two different remotes, and a name is
//! never enough.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use hansard_model::AddressId;
use hansard_store::{Clue, Decision, Folder, RemoteMark};

use super::Grouping;
use super::groups::Member;
use super::overlaps::Overlap;
use crate::layouts::{Worktree, worktree_at};
use crate::marks::{name_mark, remote_mark};

impl Grouping {
    /// Applies every rule. The order matters, since each looks at the groups that those before it have made.
    pub(super) fn join_all(&mut self) {
        self.join_remotes_to_their_addresses();
        self.join_what_is_certain();
        self.join_changed_remotes();
        self.join_by_origin();
        self.join_by_layout();
        self.join_by_history();
        self.join_by_own_files();
        self.join_pools_to_their_namesakes();
        self.join_as_told();
    }

    fn join_remotes_to_their_addresses(&mut self) {
        let remotes = self.open_addresses().filter(|(_, known)| known.is_remote());
        let marks: Vec<_> = remotes.map(|(address, known)| (address, remote_mark(&known.key))).collect();
        for (address, mark) in marks {
            let remote = self.groups.add_remote(mark);
            self.groups.join(Member::Address(address), remote);
        }
    }

    /// Joins the remotes that their host says have moved, and each folder with the address that it became.
    fn join_what_is_certain(&mut self) {
        for (address, clue) in &self.clues {
            match *clue {
                Clue::Moved(from, to) => self.groups.join(Member::Remote(from), Member::Remote(to)),
                Clue::Became(next) if self.is_open(next) && !self.addresses[address].is_remote() => {
                    self.groups.join(Member::Address(*address), Member::Address(next));
                }
                _ => {}
            }
        }
    }

    /// Joins a checkout's former remote with its later ones, unless something tells them apart. A remote changes after
    /// a rename, but also by a slip, or when a copy of a template gets its own.
    fn join_changed_remotes(&mut self) {
        let mut successors: BTreeMap<AddressId, Vec<AddressId>> = BTreeMap::new();
        for (address, clue) in &self.clues {
            if let Clue::Became(next) = *clue
                && self.is_open(next)
                && self.addresses[address].is_remote()
                && !self.have_different_first_commits(*address, next)
            {
                successors.entry(*address).or_default().push(next);
            }
        }
        // Those with one successor go first, since two renames in a row make the successors of the oldest name one.
        let mut changes = Vec::from_iter(successors);
        changes.sort_by_key(|(_, successors)| successors.len());
        for (former, successors) in changes {
            let members: Vec<Member> = successors.into_iter().map(Member::Address).collect();
            if self.groups.may_all_be_one(&members) {
                for member in members {
                    self.groups.join(Member::Address(former), member);
                }
            }
        }
    }

    fn have_different_first_commits(&self, one: AddressId, other: AddressId) -> bool {
        match (self.first_commit_of(one), self.first_commit_of(other)) {
            (Some(one), Some(other)) => one != other,
            _ => false,
        }
    }

    fn first_commit_of(&self, wanted: AddressId) -> Option<i64> {
        self.clues.iter().find_map(|(address, clue)| match clue {
            Clue::FirstCommit(hash) if *address == wanted => Some(*hash),
            _ => None,
        })
    }

    /// The remotes that clues of one kind give for each folder.
    fn remotes_shown(&self, of_kind: fn(Clue) -> Option<RemoteMark>) -> BTreeMap<AddressId, Vec<RemoteMark>> {
        let mut shown: BTreeMap<AddressId, Vec<RemoteMark>> = BTreeMap::new();
        for (address, clue) in &self.clues {
            if let Some(remote) = of_kind(*clue)
                && self.is_open(*address)
                && !self.addresses[address].is_remote()
            {
                shown.entry(*address).or_default().push(remote);
            }
        }
        shown
    }

    /// Joins a folder with the origins that git showed there. It can show several after a rename, or as a fork whose
    /// pull requests go upstream. If they cannot all be one, the folder was reused.
    fn join_by_origin(&mut self) {
        let shown = self.remotes_shown(|clue| match clue {
            Clue::Origin(remote) => Some(remote),
            _ => None,
        });
        for (address, remotes) in shown {
            let members: Vec<Member> = remotes.into_iter().map(|remote| self.groups.add_remote(remote)).collect();
            if !self.groups.may_all_be_one(&members) {
                self.reused.insert(address);
                continue;
            }
            for member in members {
                if self.groups.may_be_one(Member::Address(address), member) {
                    self.groups.join(Member::Address(address), member);
                }
            }
        }
    }

    /// Joins what lies where tools put worktrees with its main checkout, or else with the other worktrees of that.
    fn join_by_layout(&mut self) {
        let by_path: HashMap<&str, &Folder> =
            self.folders.iter().map(|folder| (folder.path.as_str(), folder)).collect();
        let mut first_worktrees: HashMap<&str, AddressId> = HashMap::new();
        let mut pairs = Vec::new();
        // A folder that was seen to be a repository of its own is no worktree, wherever it lies.
        for folder in self.folders.iter().filter(|folder| !folder.certain && self.is_open(folder.address.id)) {
            let (owner, is_doubtful) = match worktree_at(&folder.path) {
                Some(Worktree::Of { main, is_doubtful }) => (main, is_doubtful),
                Some(Worktree::Pooled { pool, .. }) => (pool, false),
                None => continue,
            };
            let worktree = folder.address.id;
            let other = match by_path.get(owner) {
                Some(main) if main.versioned || !is_doubtful => main.address.id,
                _ if is_doubtful => continue,
                _ => *first_worktrees.entry(owner).or_insert(worktree),
            };
            pairs.push((worktree, other));
        }
        for (worktree, other) in pairs {
            if self.is_open(other) {
                self.groups.join_unless_both_have_remotes(Member::Address(worktree), Member::Address(other));
            }
        }
    }

    /// Joins addresses that have commits in common. Copies of a template have that too, so two that both live on are
    /// one only under the same name, or if one took the other's folder.
    fn join_by_history(&mut self) {
        let mut successions = HashSet::new();
        for (address, clue) in &self.clues {
            if let Clue::FollowedBy(next) = *clue {
                successions.insert((next.min(*address), next.max(*address)));
            }
        }
        for overlap in &self.overlaps {
            let one = Member::Address(overlap.one);
            let other = Member::Address(overlap.other);
            if !self.is_open(overlap.one) || !self.is_open(overlap.other) || self.groups.are_one(one, other) {
                continue;
            }
            let is_one = successions.contains(&(overlap.one, overlap.other))
                || (self.are_namesakes(overlap) && self.groups.may_be_one(one, other))
                || (overlap.is_beyond_chance() && !(self.lives_on(overlap.one) && self.lives_on(overlap.other)));
            if is_one {
                self.groups.join(one, other);
            }
        }
    }

    fn are_namesakes(&self, &Overlap { one, other, .. }: &Overlap) -> bool {
        name_mark(&self.addresses[&one].key) == name_mark(&self.addresses[&other].key)
            || self.groups.share_a_name(Member::Address(one), Member::Address(other))
    }

    /// Whether the address's group has a remote, or its folder is still there.
    fn lives_on(&self, address: AddressId) -> bool {
        self.groups.has_remote(Member::Address(address)) || Path::new(&self.addresses[&address].key).exists()
    }

    /// Joins a folder that is gone with the remote that its own README or manifest gave.
    fn join_by_own_files(&mut self) {
        let shown = self.remotes_shown(|clue| match clue {
            Clue::NamedInFiles(remote) => Some(remote),
            _ => None,
        });
        for (address, remotes) in shown {
            // A README also links to badges and packages, so only a remote that is known otherwise counts.
            let members = remotes.iter().map(|remote| Member::Remote(remote.key));
            let known: BTreeSet<Member> = members
                .filter(|member| self.groups.has_remote(*member))
                .map(|member| self.groups.leader(member))
                .collect();
            if let Some(only) = only_member(&known)
                && !Path::new(&self.addresses[&address].key).exists()
            {
                self.groups.join_unless_both_have_remotes(Member::Address(address), only);
            }
        }
    }

    /// A pool of worktrees is named after a repository on this machine. If only one has that name, they are its own.
    fn join_pools_to_their_namesakes(&mut self) {
        let mut pooled = Vec::new();
        let mut repositories: HashMap<i64, BTreeSet<Member>> = HashMap::new();
        for folder in self.folders.iter().filter(|folder| self.is_open(folder.address.id)) {
            let member = Member::Address(folder.address.id);
            match worktree_at(&folder.path) {
                Some(Worktree::Pooled { name, .. }) if !folder.certain => pooled.push((member, name_mark(name))),
                _ if folder.versioned => {
                    for name in [&folder.path, &folder.address.key] {
                        repositories.entry(name_mark(name)).or_default().insert(self.groups.leader(member));
                    }
                }
                _ => {}
            }
        }
        for (worktree, name) in pooled {
            if let Some(only) = repositories.get(&name).and_then(only_member)
                && !self.groups.has_remote(worktree)
            {
                self.groups.join(worktree, only);
            }
        }
    }

    /// The merges that no later split has taken back.
    fn merges(&self) -> Vec<(AddressId, AddressId)> {
        let mut merges = Vec::new();
        for decision in &self.decisions {
            match *decision {
                Decision::Merge { from, into } => merges.push((from, into)),
                Decision::Split { address } => merges.retain(|(from, into)| *from != address && *into != address),
                Decision::Rename { .. } => {}
            }
        }
        merges
    }

    /// Applies the user's merges, which hold whatever the clues say.
    fn join_as_told(&mut self) {
        for (from, into) in self.merges() {
            self.groups.merge_into(Member::Address(from), Member::Address(into));
        }
    }
}

/// None unless there is exactly one.
fn only_member(members: &BTreeSet<Member>) -> Option<Member> {
    if members.len() == 1 { members.first().copied() } else { None }
}
