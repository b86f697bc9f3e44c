//! Decides which addresses are one project.
//!
//! The outcome follows from the clues and the user's decisions alone, and is worked out afresh when they change. So it
//! does not depend on the order in which they came, and a decision is undone by dropping it.
//!
//! Clues are weighed from the strongest to the weakest. A weak one never joins two different remotes, and a name is
//! never enough.

mod groups;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use hansard_model::{AddressId, ProjectId};
use hansard_store::{Clue, Decision, Folder, Project, Record, RemoteMark, Tie, Tx, name_of};

use self::groups::{Groups, Member};
use crate::address::is_path;
use crate::layouts::{Worktree, worktree_at};
use crate::marks::{name_mark, remote_mark};

/// Seven digits of a hash can be alike by chance, but not twice.
const COMMITS_THAT_SUFFICE: u32 = 2;
/// Each address that has a commit is compared with this many of the others, so that cost grows in step with them.
const COMPARED_PER_COMMIT: usize = 8;

/// Makes the ties follow from the clues, if they may not.
pub fn regroup(tx: &Tx) -> Result<()> {
    if tx.has_stale_ties()? {
        tx.set_ties(&Grouping::of(tx)?.ties())?;
    }
    Ok(())
}

struct Known {
    key: String,
    sessions: u64,
}

impl Known {
    /// A project can also be a bare name, such as that of an agent whose transcripts give no folder.
    fn is_remote(&self) -> bool {
        !is_path(&self.key) && self.key.contains('/') && !self.key.starts_with("local/")
    }
}

pub struct Grouping {
    addresses: BTreeMap<AddressId, Known>,
    folders: Vec<Folder>,
    clues: Vec<(AddressId, Clue)>,
    decisions: Vec<Decision>,
    /// The addresses that the user has split off, on which no clue bears.
    apart: HashSet<AddressId>,
    /// The folders that held one repository after another, and so are none of them.
    reused: HashSet<AddressId>,
    groups: Groups,
    /// The pairs that have history in common, most first.
    overlaps: Vec<(AddressId, AddressId, u32)>,
}

impl Grouping {
    pub fn of(record: &Record) -> Result<Self> {
        let mut addresses = BTreeMap::new();
        for found in record.addresses() {
            let (address, sessions) = found?;
            addresses.insert(address.id, Known { key: address.key, sessions });
        }
        let decisions: Vec<Decision> = record.decisions()?.into_iter().map(|(_, decision)| decision).collect();
        let mut apart = HashSet::new();
        for decision in &decisions {
            if let Decision::Split { address } = decision {
                apart.insert(*address);
            }
        }
        let mut clues = record.telling_clues()?;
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
        grouping.join_what_is_certain();
        grouping.join_changed_remotes();
        grouping.join_by_origin();
        grouping.join_by_layout();
        grouping.join_by_history();
        grouping.join_by_own_files();
        grouping.join_pools_to_their_namesakes();
        grouping.join_as_told();
        Ok(grouping)
    }

    /// The addresses on which clues bear.
    fn open_addresses(&self) -> impl Iterator<Item = (AddressId, &Known)> {
        let open = self.addresses.iter().filter(|(id, _)| self.is_open(**id));
        open.map(|(id, known)| (*id, known))
    }

    fn is_open(&self, address: AddressId) -> bool {
        self.addresses.contains_key(&address) && !self.apart.contains(&address) && !self.reused.contains(&address)
    }

    fn join_what_is_certain(&mut self) {
        let remotes = self.open_addresses().filter(|(_, known)| known.is_remote());
        for (address, remote) in remotes.map(|(id, known)| (id, remote_mark(&known.key))).collect::<Vec<_>>() {
            let member = self.groups.remote(remote);
            self.groups.join(Member::Address(address), member);
        }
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

    /// A checkout's remote changes after a rename, but also by a slip, or when a copy of a template gets its own.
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
            if members.iter().all(|member| self.groups.may_be_one(members[0], *member)) {
                for member in members {
                    self.groups.join(Member::Address(former), member);
                }
            }
        }
    }

    fn have_different_first_commits(&self, one: AddressId, other: AddressId) -> bool {
        let first_commit_of = |wanted: AddressId| {
            self.clues.iter().find(|(address, clue)| *address == wanted && matches!(clue, Clue::FirstCommit(_)))
        };
        first_commit_of(one).zip(first_commit_of(other)).is_some_and(|(one, other)| one.1 != other.1)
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

    /// One folder can show several origins after a rename, or as a fork whose pull requests go upstream.
    fn join_by_origin(&mut self) {
        let shown = self.remotes_shown(|clue| if let Clue::Origin(remote) = clue { Some(remote) } else { None });
        for (address, remotes) in shown {
            let members: Vec<Member> = remotes.into_iter().map(|remote| self.groups.remote(remote)).collect();
            if !members.iter().all(|member| self.groups.may_be_one(members[0], *member)) {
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

    fn join_by_layout(&mut self) {
        let by_path: HashMap<&str, &Folder> =
            self.folders.iter().map(|folder| (folder.path.as_str(), folder)).collect();
        let mut first_of_its_kind: HashMap<&str, AddressId> = HashMap::new();
        let mut pairs = Vec::new();
        // A folder that was seen to be a repository of its own is no worktree, wherever it lies.
        for folder in self.folders.iter().filter(|folder| !folder.certain && self.is_open(folder.address.id)) {
            let (shared, is_doubtful) = match worktree_at(&folder.path) {
                Some(Worktree::Of { main, is_doubtful }) => (main, is_doubtful),
                Some(Worktree::Pooled { pool, .. }) => (pool, false),
                None => continue,
            };
            let main = by_path.get(shared).filter(|main| main.versioned || !is_doubtful);
            match main {
                Some(main) => pairs.push((folder.address.id, main.address.id)),
                None if is_doubtful => {}
                None => pairs.push((folder.address.id, *first_of_its_kind.entry(shared).or_insert(folder.address.id))),
            }
        }
        for (worktree, other) in pairs {
            if self.is_open(other) {
                self.groups.join_unless_both_have_remotes(Member::Address(worktree), Member::Address(other));
            }
        }
    }

    /// Copies of a template have history in common too. So two that both live on are one only under the same name, or
    /// if one took the other's folder.
    fn join_by_history(&mut self) {
        let mut successions = HashSet::new();
        for (address, clue) in &self.clues {
            if let Clue::FollowedBy(next) = *clue {
                successions.insert((next.min(*address), next.max(*address)));
            }
        }
        for (one, other, commits) in self.overlaps.clone() {
            let members = [one, other].map(Member::Address);
            if !self.is_open(one) || !self.is_open(other) || self.groups.are_one(members[0], members[1]) {
                continue;
            }
            let keys = [one, other].map(|address| self.addresses[&address].key.as_str());
            let is_namesake =
                name_mark(keys[0]) == name_mark(keys[1]) || self.groups.share_a_name(members[0], members[1]);
            let lives_on = |at: usize| self.groups.has_remote(members[at]) || Path::new(keys[at]).exists();
            let is_one = successions.contains(&(one, other))
                || (is_namesake && self.groups.may_be_one(members[0], members[1]))
                || (commits >= COMMITS_THAT_SUFFICE && !(lives_on(0) && lives_on(1)));
            if is_one {
                self.groups.join(members[0], members[1]);
            }
        }
    }

    fn join_by_own_files(&mut self) {
        let shown = self.remotes_shown(|clue| if let Clue::NamedInFiles(remote) = clue { Some(remote) } else { None });
        for (address, remotes) in shown {
            // A README also links to badges and packages, so only a remote that is known otherwise counts.
            let members = remotes.iter().map(|remote| Member::Remote(remote.key));
            let known: BTreeSet<Member> = members
                .filter(|member| self.groups.has_remote(*member))
                .map(|member| self.groups.leader(member))
                .collect();
            if let (Some(only), 1) = (known.first(), known.len())
                && !Path::new(&self.addresses[&address].key).exists()
            {
                self.groups.join_unless_both_have_remotes(Member::Address(address), *only);
            }
        }
    }

    /// A pool is named after a repository on this machine. If only one has that name, that is it.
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
            let only = repositories.get(&name).filter(|namesakes| namesakes.len() == 1).and_then(BTreeSet::first);
            if let Some(only) = only.filter(|_| !self.groups.has_remote(worktree)) {
                self.groups.join(worktree, *only);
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

    fn join_as_told(&mut self) {
        for (from, into) in self.merges() {
            self.groups.merge_into(Member::Address(from), Member::Address(into));
        }
    }

    /// The addresses of each project, in order of id.
    fn projects(&self) -> BTreeMap<Member, Vec<AddressId>> {
        let mut projects: BTreeMap<Member, Vec<AddressId>> = BTreeMap::new();
        for address in self.addresses.keys() {
            projects.entry(self.groups.leader(Member::Address(*address))).or_default().push(*address);
        }
        projects
    }

    /// A project is best known by what the user merged into, and there by its present remote or its main folder.
    fn ties(&self) -> Vec<Tie> {
        let mut outdated = HashSet::new();
        let mut moved = HashSet::new();
        for (address, clue) in &self.clues {
            match *clue {
                Clue::Became(_) | Clue::FollowedBy(_) => outdated.insert(*address),
                Clue::Moved(from, _) => moved.insert(from),
                _ => continue,
            };
        }
        let standing = |id: &&AddressId| {
            let known = &self.addresses[*id];
            let is_present = !outdated.contains(*id) && !moved.contains(&remote_mark(&known.key).key);
            let is_merged_away = self.groups.is_merged_away(Member::Address(**id));
            (
                !is_merged_away,
                known.is_remote(),
                is_present,
                worktree_at(&known.key).is_none(),
                known.sessions,
                Reverse(**id),
            )
        };
        let mut ties = Vec::new();
        for members in self.projects().into_values() {
            let Some(best) = members.iter().max_by_key(standing) else { continue };
            let key = &self.addresses[best].key;
            let name = self.given_name(&members).unwrap_or_else(|| natural_name(key));
            if members.len() > 1 || name != name_of(key) {
                let project = Project { id: ProjectId::led_by(members[0]), key: key.clone(), name: name.to_owned() };
                ties.extend(members.iter().map(|address| Tie { address: *address, project: project.clone() }));
            }
        }
        ties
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

    /// For each project, those that may be the same repository: they have history in common, or they have one name and
    /// no remote tells them apart.
    pub fn twins(&self) -> BTreeMap<ProjectId, BTreeSet<ProjectId>> {
        let projects = self.projects();
        let project_of =
            |address: AddressId| ProjectId::led_by(projects[&self.groups.leader(Member::Address(address))][0]);
        let mut pairs = Vec::new();
        for (one, other, commits) in &self.overlaps {
            if *commits >= COMMITS_THAT_SUFFICE {
                pairs.push((project_of(*one), project_of(*other)));
            }
        }
        let mut namesakes: HashMap<i64, BTreeSet<ProjectId>> = HashMap::new();
        for (address, known) in self.open_addresses() {
            namesakes.entry(name_mark(natural_name(&known.key))).or_default().insert(project_of(address));
        }
        let has_remote = |project: ProjectId| self.groups.has_remote(Member::Address(project.lowest_address()));
        for same_name in namesakes.values() {
            for one in same_name.iter().filter(|project| !has_remote(**project)) {
                pairs.extend(same_name.iter().take(COMPARED_PER_COMMIT).map(|other| (*one, *other)));
            }
        }
        let mut twins: BTreeMap<ProjectId, BTreeSet<ProjectId>> = BTreeMap::new();
        for (one, other) in pairs.into_iter().filter(|(one, other)| one != other) {
            twins.entry(one).or_default().insert(other);
            twins.entry(other).or_default().insert(one);
        }
        twins
    }
}

/// What a project with this key is called. A worktree's own name is that of a task, not of the repository.
fn natural_name(key: &str) -> &str {
    match worktree_at(key).filter(|_| is_path(key)) {
        Some(Worktree::Of { main, is_doubtful: false }) => name_of(main),
        Some(Worktree::Pooled { name, .. }) => name,
        _ => name_of(key),
    }
}

/// Counts the commits that pairs of addresses have in common. Takes the clues in order, so that equal ones are adjacent.
fn overlaps(clues: &[(AddressId, Clue)]) -> Vec<(AddressId, AddressId, u32)> {
    let mut counts: BTreeMap<(AddressId, AddressId), u32> = BTreeMap::new();
    for holders in clues.chunk_by(|one, next| one.1 == next.1) {
        let weight = match holders[0].1 {
            Clue::Commit(_) => 1,
            Clue::FirstCommit(_) => COMMITS_THAT_SUFFICE,
            _ => continue,
        };
        for (at, (one, _)) in holders.iter().enumerate().take(COMPARED_PER_COMMIT) {
            for (other, _) in &holders[at + 1..] {
                *counts.entry((*one, *other)).or_default() += weight;
            }
        }
    }
    let mut overlaps: Vec<_> = counts.into_iter().map(|((one, other), count)| (one, other, count)).collect();
    overlaps.sort_by_key(|(.., count)| Reverse(*count));
    overlaps
}
