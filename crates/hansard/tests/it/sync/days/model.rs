//! Where each marker may be, and where it must be.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

pub type DeviceId = usize;
pub type SessionId = usize;
pub type MarkerId = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Audience {
    /// Excluded, off the record, private or secret.
    Nobody,
    /// The device that it was written on.
    Author,
    Team,
}

#[derive(Debug)]
pub struct Marker {
    pub author: DeviceId,
    pub audience: Audience,
    /// The sessions that hold it. A note has none.
    pub holders: BTreeSet<SessionId>,
    /// The project of those sessions, or the note's.
    pub project: &'static str,
    pub is_note: bool,
    /// The devices that must have it.
    pub kept_on: BTreeSet<DeviceId>,
    /// The devices that must not, whatever its audience.
    pub banned_on: BTreeSet<DeviceId>,
    /// Its author has forgotten it, which reaches everyone in time.
    pub is_forgotten: bool,
    /// It has left every bundle and every device that is still in the space.
    pub is_retracted: bool,
    /// Something that the docs allow may have lost it, such as a restore of a backup from before a note.
    pub may_be_lost: bool,
}

impl Marker {
    pub fn is_alive(&self) -> bool {
        self.audience != Audience::Nobody && !self.is_forgotten && !self.may_be_lost
    }

    pub fn may_be_on(&self, device: DeviceId) -> bool {
        let is_audience =
            self.audience == Audience::Team || (self.audience == Audience::Author && device == self.author);
        is_audience && !self.banned_on.contains(&device)
    }

    pub fn may_be_in_the_space(&self) -> bool {
        self.audience == Audience::Team && !self.is_retracted
    }

    pub fn forget(&mut self) {
        self.is_forgotten = true;
        self.kept_on.clear();
        self.banned_on.insert(self.author);
    }
}

pub fn text_of(marker: MarkerId) -> String {
    format!("qzmark{marker:05}x")
}

pub fn markers_in(bytes: &[u8]) -> BTreeSet<MarkerId> {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| Regex::new("qzmark([0-9]{5})x").unwrap());
    MARKER.captures_iter(bytes).map(|found| String::from_utf8_lossy(&found[1]).parse().unwrap()).collect()
}
