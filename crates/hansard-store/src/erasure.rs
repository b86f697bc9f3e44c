//! The rules that keep a span of time or a string out of the record.

use std::ops::Range;

use hansard_model::{Time, Uid};
use serde::{Deserialize, Serialize};

/// A lasting rule about what may not be stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Erasure {
    /// Events from `since` up to `until`, in one session, at one address of a project, or everywhere.
    Span { session: Option<Uid>, project: Option<String>, since: Time, until: Time },
    /// A string, known only by its length and two hashes: a weak one to find it and a strong one to confirm it.
    Literal { len: usize, rolling: u16, hash: Uid },
}

impl Erasure {
    /// The times that a span covers, and none for a literal.
    ///
    /// Transcripts can hold dates outside the range of [`Time`], such as Go's and .NET's zero time. So a span that
    /// starts at the first time or ends at the last is open at that end.
    pub fn times(&self) -> Range<Time> {
        let Self::Span { since, until, .. } = *self else { return Time::MIN..Time::MIN };
        let start = if since <= Time::MIN { Time(i64::MIN) } else { since };
        let end = if until >= Time::MAX { Time(i64::MAX) } else { until };
        start..end
    }

    /// The session that this keeps off the record for good.
    pub fn session_off_the_record(&self) -> Option<Uid> {
        match self {
            Self::Span { session, until, .. } if *until >= Time::MAX => *session,
            _ => None,
        }
    }

    /// Whether this keeps out an item of this time. A note or a fact has no session, and a global one no project.
    pub fn covers_item(&self, in_session: Option<Uid>, in_project: Option<&str>, time: Time) -> bool {
        let Self::Span { session, project, .. } = self else { return false };
        self.times().contains(&time)
            && (session.is_none() || *session == in_session)
            && (project.is_none() || project.as_deref() == in_project)
    }
}
