//! The steps that go through the space: syncing, removing a member, and both while objects are half copied or late.

use std::fs;
use std::path::PathBuf;

use super::{NAMES, World};
use crate::support::{fed, files, succeeded};
use crate::sync::days::model::{Audience, DeviceId};

impl World {
    /// Runs a command that may write to the space, and returns its complaint if it fails.
    fn through_the_space(&mut self, device: DeviceId, arguments: &[&str]) -> Result<(), String> {
        let output = self.devices[device].command(arguments).output().unwrap();
        for object in files(self.team.folder.path()) {
            self.writers.entry(object).or_insert(device);
        }
        if output.status.success() {
            return Ok(());
        }
        let complaint = String::from_utf8_lossy(&output.stderr).into_owned();
        self.tell(format!("fails: {}", complaint.trim()));
        let reasons =
            ["removed or left out", "may be a change of key", "cannot be read", "no other member", "is not there"];
        assert!(reasons.iter().any(|reason| complaint.contains(reason)), "{}", self.story.join("\n"));
        Err(complaint)
    }

    pub(super) fn sync(&mut self, device: DeviceId) {
        self.tell("syncs");
        let _ = self.through_the_space(device, &["sync"]);
    }

    pub(super) fn remove(&mut self, owner: DeviceId) {
        // The last member always stays, so that there is a team to the end.
        let candidates: Vec<DeviceId> =
            [2, 3].into_iter().filter(|member| !self.removed.contains_key(member)).collect();
        let Some(member) = self.pick(&candidates) else { return };
        self.tell(format!("device {owner} removes {member}"));
        if self.through_the_space(owner, &["sync", "remove", NAMES[member], "--yes"]).is_ok() {
            self.removed.insert(member, owner);
        }
    }

    /// Takes a step while some of the objects that others wrote have not reached this device, or only in part.
    pub(super) fn amid_faults(&mut self, device: DeviceId, step: fn(&mut Self, DeviceId)) {
        let mut held_up: Vec<(PathBuf, Vec<u8>)> = Vec::new();
        let mut is_roster_late = false;
        for object in files(self.team.folder.path()) {
            // The team was whole before the first step, and no device has to wait for what it wrote itself.
            let is_others = self.writers.get(&object).is_some_and(|writer| *writer != device);
            let name = object.strip_prefix(self.team.folder.path()).unwrap().display().to_string();
            let is_roster = name.starts_with("keys") && !name.ends_with("0000000001");
            if !is_others || !(is_roster || name.starts_with("bundles")) || self.random.u8(..3) > u8::from(is_roster) {
                continue;
            }
            let whole = fs::read(&object).unwrap();
            let is_late = self.random.bool();
            self.tell(format!("{name} is {}", if is_late { "late" } else { "half copied" }));
            if is_late { fs::remove_file(&object) } else { fs::write(&object, &whole[..whole.len() / 2]) }.unwrap();
            is_roster_late |= is_late && is_roster;
            held_up.push((object, whole));
        }
        step(self, device);
        if is_roster_late {
            self.unheard.extend(self.removed.keys());
            self.lift_bans_of_removals();
        }
        for (object, whole) in held_up {
            // Where both sides wrote an object of one name, either copy may win.
            let is_conflict = fs::read(&object).is_ok_and(|there| !whole.starts_with(&there));
            if is_conflict && self.random.bool() {
                self.tell("its own copy wins");
                self.writers.insert(object, device);
            } else {
                fs::write(object, whole).unwrap();
            }
        }
    }

    /// A device that has not heard of a removal still writes under the old key, and reads what the removed one writes.
    fn lift_bans_of_removals(&mut self) {
        for marker in self.markers.iter_mut().filter(|marker| !marker.is_forgotten && !marker.may_be_lost) {
            if self.removed.contains_key(&marker.author) {
                marker.banned_on.clear();
            }
            marker.banned_on.retain(|device| self.removed.get(device).is_none_or(|remover| *remover == marker.author));
        }
    }

    /// Lets everyone who is still in catch up, after which all that is shared is everywhere and all that is forgotten
    /// is nowhere.
    pub fn settle(&mut self) {
        self.story.push("everyone settles:".to_owned());
        let staying: Vec<DeviceId> =
            (0..self.devices.len()).filter(|device| !self.removed.contains_key(device)).collect();
        for device in &staying {
            self.ingest(*device);
        }
        for round in 0..3 {
            for device in &staying {
                match self.through_the_space(*device, &["sync"]) {
                    Err(complaint) if complaint.contains("left out") => self.join_again(*device),
                    outcome => assert!(round == 0 || outcome.is_ok(), "seed {}\n{}", self.seed, self.story.join("\n")),
                }
            }
        }
        for marker in self.markers.iter_mut().filter(|marker| staying.contains(&marker.author)) {
            if marker.is_forgotten {
                marker.is_retracted = true;
                marker.banned_on.extend(&staying);
            } else if marker.is_alive() && marker.audience == Audience::Team {
                marker.kept_on.extend(&staying);
            }
        }
        for device in staying {
            self.check(device);
        }
    }

    /// For a device that took a new identity while the key was changing.
    fn join_again(&mut self, device: DeviceId) {
        self.tell(format!("device {device} joins again"));
        let key = self.devices[usize::from(device == 0)].key(&[]);
        succeeded(fed(self.devices[device].command(&["sync", "join", &self.team.url]), key.as_bytes()));
        let _ = self.through_the_space(device, &["sync"]);
    }
}
