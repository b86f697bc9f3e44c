//! Compares what a device and the space really hold with the model.

use super::World;
use crate::support::files;
use crate::sync::days::model::{Audience, DeviceId, MarkerId, markers_in, text_of};

impl World {
    #[track_caller]
    pub(super) fn require(&self, holds: bool, marker: MarkerId, fault: &str) {
        assert!(holds, "{}\nseed {}: {marker} {fault}: {:?}", self.story.join("\n"), self.seed, self.markers[marker]);
    }

    pub(super) fn check(&mut self, id: DeviceId) {
        let banned: Vec<MarkerId> =
            (0..self.markers.len()).filter(|marker| !self.markers[*marker].may_be_on(id)).collect();
        // The word index compresses its terms, so only a search shows what is in it.
        let sought: Vec<String> = banned.iter().rev().take(30).map(|marker| text_of(*marker)).collect();
        let device = &self.devices[id];
        let export = device.run(&["export", "-"]);
        let exported = markers_in(export.as_bytes());
        let mut places =
            vec![("an export", export.into_bytes()), ("the context", device.run(&["context"]).into_bytes())];
        if !sought.is_empty() && !exported.is_empty() {
            places.push(("a search", serde_json::to_vec(&device.search(&sought.join(" "), &[])).unwrap()));
        }
        // The record that a restore replaced is the user's backup, which only their own forgetting takes away.
        let is_copy = |file: &std::path::PathBuf| file.extension().is_some_and(|extension| extension == "backup");
        let copies: Vec<Vec<u8>> =
            files(&device.store).into_iter().filter(is_copy).map(|file| std::fs::read(file).unwrap()).collect();
        for marker in copies.iter().flat_map(|bytes| markers_in(bytes)) {
            let model = &self.markers[marker];
            let is_teammates = model.author != id && model.author.max(id) > 1;
            let is_spared = is_teammates && model.is_forgotten && model.audience == Audience::Team;
            self.require(is_spared || model.may_be_on(id), marker, &format!("is in a copy on device {id}"));
        }
        let others = device.contents().into_iter().filter(|bytes| !copies.contains(bytes));
        places.extend(others.map(|bytes| ("the store's files", bytes)));
        for (place, bytes) in places {
            for marker in markers_in(&bytes) {
                self.require(self.markers[marker].may_be_on(id), marker, &format!("is in {place} of device {id}"));
            }
        }
        for (marker, model) in self.markers.iter().enumerate() {
            self.require(
                !model.kept_on.contains(&id) || exported.contains(&marker),
                marker,
                &format!("is lost on device {id}"),
            );
        }
        for marker in markers_in(self.team.plain_text(device).as_bytes()) {
            let model = &self.markers[marker];
            self.require(model.may_be_in_the_space(), marker, "is in a bundle");
            let is_shut_out =
                self.removed.contains_key(&id) && model.author != id && !model.may_be_lost && !model.may_be_on(id);
            self.require(!is_shut_out, marker, &format!("can be read by the removed device {id}"));
        }
    }
}
