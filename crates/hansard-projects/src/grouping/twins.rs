//! Finds the projects that may be the same repository, so that the user can be asked to merge them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use hansard_model::{AddressId, ProjectId};

use super::Grouping;
use super::groups::Member;
use super::overlaps::MOST_COMPARED;
use crate::layouts::natural_name;
use crate::marks::name_mark;

impl Grouping {
    /// For each project, those that may be the same repository: they have history in common, or they have one name and
    /// no remote tells them apart.
    pub fn twins(&self) -> BTreeMap<ProjectId, BTreeSet<ProjectId>> {
        let projects = self.projects();
        let project_of = |address: AddressId| {
            let addresses = &projects[&self.groups.leader(Member::Address(address))];
            ProjectId::led_by(addresses[0])
        };
        let mut pairs = Vec::new();
        for overlap in self.overlaps.iter().filter(|overlap| overlap.is_beyond_chance()) {
            pairs.push((project_of(overlap.one), project_of(overlap.other)));
        }
        let mut namesakes: HashMap<i64, BTreeSet<ProjectId>> = HashMap::new();
        for (address, known) in self.open_addresses() {
            namesakes.entry(name_mark(natural_name(&known.key))).or_default().insert(project_of(address));
        }
        let has_remote = |project: ProjectId| self.groups.has_remote(Member::Address(project.lowest_address()));
        for same_name in namesakes.values() {
            for one in same_name.iter().filter(|project| !has_remote(**project)) {
                pairs.extend(same_name.iter().take(MOST_COMPARED).map(|other| (*one, *other)));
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
