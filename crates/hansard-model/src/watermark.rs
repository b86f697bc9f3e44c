//! Positions in the record's one sequence of changes.

use serde::{Deserialize, Serialize};

/// A position in the record's one sequence of inserts, edits and deletes. It is never reused.
pub type Seq = i64;

/// How far something derived has followed the record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watermark {
    pub seq: Seq,
    /// The random id of the commit that ended at `seq`. A restored backup that reaches the same `seq` has another.
    pub commit: i64,
}
