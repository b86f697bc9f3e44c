//! The steps that take away: forgetting in each of its forms, and going back to a backup.

use serde_json::Value;

use super::World;
use crate::support::string;
use crate::sync::days::model::{DeviceId, MarkerId, text_of};

impl World {
    pub(super) fn forget(&mut self, device: DeviceId) {
        let is_own = |id: &MarkerId| self.markers[*id].author == device && self.markers[*id].is_alive();
        let own: Vec<MarkerId> = (0..self.markers.len()).filter(is_own).collect();
        let Some(marker) = self.pick(&own) else { return };
        match self.random.u8(..10) {
            0..3 => self.forget_text(device, marker),
            3..6 => self.forget_item(device, marker),
            6..9 => self.forget_session(device, marker),
            _ => self.forget_project(device, marker),
        }
    }

    fn forget_text(&mut self, device: DeviceId, marker: MarkerId) {
        self.tell(format!("forgets the text of {marker}"));
        self.devices[device].run(&["forget", "--yes", "--text", &text_of(marker)]);
        self.markers[marker].forget();
    }

    fn forget_item(&mut self, device: DeviceId, marker: MarkerId) {
        self.ingest(device);
        let export = self.devices[device].run(&["export", "-"]);
        let lines = export.lines().filter(|line| line.contains(&text_of(marker)));
        let mut items = lines.map(|line| serde_json::from_str::<Value>(line).unwrap());
        // After a restore, a note is back only once it has been pulled.
        let Some(item) = items.find(|item| item["event"]["kind"] != "summary") else { return };
        let reference = match item["note"]["id"].as_str() {
            Some(id) => format!("n-{id}"),
            None => format!("e-{}", string(&item["event"]["uid"])),
        };
        self.tell(format!("forgets {marker} as {reference}"));
        self.devices[device].run(&["forget", "--yes", &reference]);
        self.markers[marker].forget();
    }

    fn forget_session(&mut self, device: DeviceId, marker: MarkerId) {
        let Some(session) = self.markers[marker].holders.first().copied() else { return };
        self.tell(format!("forgets session {session}"));
        self.devices[device].run(&["forget", "--yes", &self.sessions[session].session.id]);
        for marker in &mut self.markers {
            if !marker.holders.remove(&session) {
                continue;
            }
            if marker.holders.is_empty() {
                marker.forget();
            } else {
                // The deletion can reach a device before the fork does. Once everyone has settled, all have it again.
                marker.kept_on.retain(|holder| *holder == device);
            }
        }
    }

    fn forget_project(&mut self, device: DeviceId, marker: MarkerId) {
        let project = self.markers[marker].project;
        if !self.markers[marker].kept_on.contains(&device) {
            return;
        }
        self.tell(format!("forgets {project}"));
        self.devices[device].run(&["forget", "--yes", "--project", project]);
        for marker in self.markers.iter_mut().filter(|marker| marker.project == project) {
            if marker.author == device && (!marker.is_note || marker.kept_on.contains(&device)) {
                marker.forget();
            } else if project == "shop" {
                // What it had of others goes from this member's machines, and the rest never comes in.
                if marker.kept_on.contains(&device) {
                    marker.banned_on.insert(device);
                }
                let is_same_member = |other: &DeviceId| *other == device || (*other < 2 && device < 2);
                marker.kept_on.retain(|other| !is_same_member(other));
                marker.may_be_lost = true;
                if is_same_member(&marker.author) {
                    marker.kept_on.clear();
                }
            }
        }
    }

    pub(super) fn back_up(&mut self, device: DeviceId) {
        self.tell("backs up");
        self.devices[device].run(&["backup", "../backup.db"]);
        self.backups.insert(device, self.markers.len());
    }

    pub(super) fn restore(&mut self, device: DeviceId) {
        let Some(since) = self.backups.get(&device).copied() else { return self.back_up(device) };
        let is_lost = self.random.u8(..3) == 0;
        self.tell(format!("restores, with the record lost: {is_lost}"));
        for ending in ["", "-wal", "-shm"].into_iter().filter(|_| is_lost) {
            let _ = std::fs::remove_file(self.devices[device].store.join(format!("hansard.db{ending}")));
        }
        self.devices[device].run(&["restore", "--yes", "../backup.db"]);
        for (id, marker) in self.markers.iter_mut().enumerate() {
            let is_own_note = marker.is_note && marker.author == device;
            if !is_own_note || id >= since {
                marker.kept_on.remove(&device);
                marker.may_be_lost |= is_own_note;
            }
        }
    }
}
