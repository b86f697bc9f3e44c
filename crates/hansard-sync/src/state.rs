//! This device's progress in a space. It is kept in the record, where it commits with what it describes.
//!
//! Stores hold these types as JSON, so the names of their fields are fixed, and the small ones are stored as pairs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use hansard_model::{Seq, SessionId, Time};
use hansard_projects::Share;
use hansard_store::{Record, Tx};
use serde::{Deserialize, Serialize};

use crate::space::Space;

const RECORD_KEY: &str = "state";
/// A pull lists every device, so the worker leaves this long between pulls for each. That caps what a large space
/// costs.
const PULL_GAP_PER_DEVICE: Duration = Duration::from_secs(2);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncState {
    /// The device that `number` and `pending` belong to.
    pub device: String,
    /// The number of the last bundle that it wrote.
    pub number: u64,
    /// The hash of the next bundle, stored before that is written. It tells a killed sync's bundle from a clone's.
    pub pending: Option<String>,
    /// How many bundles have been written since small ones were last merged.
    pub unmerged: usize,
    /// How much of each outlet has been sent.
    pub marks: BTreeMap<String, PushCursor>,
    /// Tombstones and rules up to here have been sent.
    pub retracted: Seq,
    /// What was forgotten up to here is in none of this store's bundles.
    pub rewritten: Seq,
    /// Every project that has been seen in the space.
    pub projects: BTreeSet<String>,
    /// The first commit of local repositories without a remote, by folder.
    pub roots: BTreeMap<String, String>,
    /// The objects that could not be used, by path, and the events that were too large to send, by ref.
    pub refused: BTreeMap<String, RefusedObject>,
    /// The version of the stored roster that was last seen to be this device's.
    pub roster_version: String,
    /// The fingerprint of the exclusions under which bundles have been read. It is 0 before the first sync.
    pub exclusions: u32,
    /// When a sync last began.
    pub attempted: Option<Time>,
    /// When a pull last finished.
    pub pulled: Option<Time>,
    /// When a whole sync last finished.
    pub synced: Option<Time>,
    /// Where the record stood after that.
    pub synced_seq: Seq,
    /// How many syncs in a row have not finished.
    pub failures: u32,
    /// Why the last sync failed.
    pub trouble: Option<String>,
    /// How many bundles were listed and not yet pulled.
    pub waiting: u64,
    /// When this device last turned out to be a copy of another.
    pub cloned: Option<Time>,
}

impl SyncState {
    pub fn of(record: &Record, space: &Space) -> Result<Self> {
        Ok(record.sharing(&space.id.to_string(), RECORD_KEY)?.unwrap_or_default())
    }

    pub fn put(&self, tx: &Tx, space_id: &str) -> Result<()> {
        Ok(tx.put_sharing(space_id, RECORD_KEY, self)?)
    }

    /// Where the next push of an outlet starts. One that went from notes to sessions starts again from the beginning.
    pub fn cursor(&self, name: &str, share: Share) -> PushCursor {
        let stored = self.marks.get(name).filter(|cursor| cursor.has_sessions || share == Share::Notes);
        PushCursor { has_sessions: share == Share::Sessions, ..stored.cloned().unwrap_or_default() }
    }

    /// Has the next push send all that is shared, and every retraction.
    pub fn send_everything_again(&mut self) {
        self.marks.clear();
        self.retracted = 0;
    }

    /// Notes that the pending bundle is in the space, under this number.
    pub fn confirm_pending(&mut self, number: u64) {
        self.number = number;
        self.pending = None;
        self.unmerged += 1;
    }

    /// Whether the worker has left enough time since the last pull, in a space with this many other devices.
    pub fn is_pull_due(&self, peers: usize, now: Time) -> bool {
        let Some(pulled) = self.pulled else { return true };
        let pause = pulled..pulled + PULL_GAP_PER_DEVICE * peers as u32;
        !pause.contains(&now)
    }
}

/// How much of one outlet has been sent.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PushCursor {
    /// Whether sessions were sent, and not only notes.
    pub has_sessions: bool,
    /// Where the record stood at the last push that finished.
    pub seq: Seq,
    /// A session above this is new, so even the events that it inherited have yet to go.
    pub session: SessionId,
    pub partial: PartialPush,
    pub vectors: VectorCursor,
}

impl PushCursor {
    /// The number up to which a session's events have been sent.
    pub fn sent_of(&self, session: SessionId) -> Seq {
        if session <= self.partial.session {
            self.partial.seq
        } else if session <= self.session {
            self.seq
        } else {
            0
        }
    }

    /// The number after which an edit may concern something that was sent, even by a first push that broke off.
    pub fn edits_since(&self) -> Seq {
        if self.seq > 0 || self.partial.seq == 0 { self.seq } else { self.partial.seq }
    }
}

/// How far a push got before it broke off. Both are zero if none did.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(from = "(SessionId, Seq)", into = "(SessionId, Seq)")]
pub struct PartialPush {
    /// It had sent the sessions up to this one.
    pub session: SessionId,
    /// It had sent their events up to this number.
    pub seq: Seq,
}

impl From<(SessionId, Seq)> for PartialPush {
    fn from((session, seq): (SessionId, Seq)) -> Self {
        Self { session, seq }
    }
}

impl From<PartialPush> for (SessionId, Seq) {
    fn from(partial: PartialPush) -> Self {
        (partial.session, partial.seq)
    }
}

/// How far the vectors have been sent.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "(usize, Vec<u64>)", into = "(usize, Vec<u64>)")]
pub struct VectorCursor {
    /// How many vectors there were.
    pub count: usize,
    /// The keys of the last few, by which the place is found again after some have been removed.
    pub last_keys: Vec<u64>,
}

impl From<(usize, Vec<u64>)> for VectorCursor {
    fn from((count, last_keys): (usize, Vec<u64>)) -> Self {
        Self { count, last_keys }
    }
}

impl From<VectorCursor> for (usize, Vec<u64>) {
    fn from(cursor: VectorCursor) -> Self {
        (cursor.count, cursor.last_keys)
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "(String, String)", into = "(String, String)")]
pub struct RefusedObject {
    pub reason: String,
    /// The versions of the object and of the Hansard that refused it.
    pub version: String,
}

impl From<(String, String)> for RefusedObject {
    fn from((reason, version): (String, String)) -> Self {
        Self { reason, version }
    }
}

impl From<RefusedObject> for (String, String) {
    fn from(refused: RefusedObject) -> Self {
        (refused.reason, refused.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_small_types_are_stored_as_pairs() {
        let stored = r#"{"has_sessions":true,"seq":9,"session":3,"partial":[4,12],"vectors":[2,[7,8]]}"#;
        let cursor: PushCursor = serde_json::from_str(stored).unwrap();
        assert_eq!(cursor.partial.seq, 12);
        assert_eq!(serde_json::to_string(&cursor).unwrap(), stored);

        let stored = r#"["damaged","1"]"#;
        let refused: RefusedObject = serde_json::from_str(stored).unwrap();
        assert_eq!(refused.reason, "damaged");
        assert_eq!(serde_json::to_string(&refused).unwrap(), stored);
    }
}
