//! Disjoint sets of addresses and remotes, each of which knows the names of the remotes in it.

use std::collections::{HashMap, HashSet};

use hansard_model::AddressId;
use hansard_store::RemoteMark;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Member {
    Address(AddressId),
    /// A remote, by the hash of its key. It joins the folders that show it, whether or not it is an address itself.
    Remote(i64),
}

#[derive(Default)]
struct Group {
    /// The members other than its leader.
    followers: Vec<Member>,
    remote_names: HashSet<i64>,
}

#[derive(Default)]
pub struct Groups {
    /// A member that is not listed leads its own group.
    leaders: HashMap<Member, Member>,
    groups: HashMap<Member, Group>,
    merged_away: HashSet<Member>,
}

impl Groups {
    /// The member that stands for the whole group.
    pub fn leader(&self, member: Member) -> Member {
        self.leaders.get(&member).copied().unwrap_or(member)
    }

    /// Notes the remote's name in its group, and returns it as a member.
    pub fn add_remote(&mut self, remote: RemoteMark) -> Member {
        let member = Member::Remote(remote.key);
        self.groups.entry(self.leader(member)).or_default().remote_names.insert(remote.name);
        member
    }

    fn remote_names(&self, member: Member) -> Option<&HashSet<i64>> {
        self.groups.get(&self.leader(member)).map(|group| &group.remote_names).filter(|names| !names.is_empty())
    }

    pub fn has_remote(&self, member: Member) -> bool {
        self.remote_names(member).is_some()
    }

    pub fn are_one(&self, one: Member, other: Member) -> bool {
        self.leader(one) == self.leader(other)
    }

    pub fn share_a_name(&self, one: Member, other: Member) -> bool {
        self.remote_names(one).zip(self.remote_names(other)).is_some_and(|(one, other)| !one.is_disjoint(other))
    }

    /// False if both have remotes, and none of them under the same name.
    pub fn may_be_one(&self, one: Member, other: Member) -> bool {
        !self.has_remote(one) || !self.has_remote(other) || self.share_a_name(one, other)
    }

    /// Whether each of the members may be one with the first.
    pub fn may_all_be_one(&self, members: &[Member]) -> bool {
        members.iter().all(|member| self.may_be_one(members[0], *member))
    }

    pub fn join(&mut self, one: Member, other: Member) {
        let size = |leader: &Member| self.groups.get(leader).map_or(0, |group| group.followers.len());
        let mut leaders = [self.leader(one), self.leader(other)];
        leaders.sort_by_key(size);
        let [smaller, larger] = leaders;
        if smaller == larger {
            return;
        }
        let mut absorbed = self.groups.remove(&smaller).unwrap_or_default();
        absorbed.followers.push(smaller);
        for member in &absorbed.followers {
            self.leaders.insert(*member, larger);
        }
        let group = self.groups.entry(larger).or_default();
        group.followers.extend(absorbed.followers);
        group.remote_names.extend(absorbed.remote_names);
    }

    pub fn join_unless_both_have_remotes(&mut self, one: Member, other: Member) {
        if !self.has_remote(one) || !self.has_remote(other) {
            self.join(one, other);
        }
    }

    /// As [`Groups::join`], and notes that all of the first group gave way to the second.
    pub fn merge_into(&mut self, from: Member, into: Member) {
        if self.are_one(from, into) {
            return;
        }
        let leader = self.leader(from);
        self.merged_away.insert(leader);
        if let Some(group) = self.groups.get(&leader) {
            self.merged_away.extend(&group.followers);
        }
        self.join(from, into);
    }

    pub fn is_merged_away(&self, member: Member) -> bool {
        self.merged_away.contains(&member)
    }
}
