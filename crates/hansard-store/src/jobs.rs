//! The curator's durable queue, and the ledger of model calls. What to do about them is decided in `hansard-curate`.

use hansard_model::{AddressId, Seq, SessionId, Time, Uid};
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::record::Record;
use crate::sql::{json, time};
use crate::transaction::Tx;

/// What a job is to do, and to what. There is at most one job for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", content = "subject", rename_all = "snake_case")]
pub enum JobSubject {
    /// Summarise a session and distil its notes.
    Session(SessionId),
    /// Merge the near-duplicate notes at one address of a project.
    Consolidate(AddressId),
    /// Draft a skill from the recurring commands at one address of a project.
    Skill(AddressId),
}

impl Default for JobSubject {
    fn default() -> Self {
        Self::Session(SessionId::default())
    }
}

impl JobSubject {
    pub fn kind(self) -> JobKind {
        match self {
            Self::Session(_) => JobKind::Session,
            Self::Consolidate(_) => JobKind::Consolidate,
            Self::Skill(_) => JobKind::Skill,
        }
    }

    /// The bare number of the session or address, as it is stored and shown beside the kind.
    pub fn number(self) -> u32 {
        match self {
            Self::Session(session) => session.0,
            Self::Consolidate(address) | Self::Skill(address) => address.0,
        }
    }
}

/// Which variant of [`JobSubject`] a job has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    Session,
    Consolidate,
    Skill,
}

impl JobKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::Consolidate => "consolidate",
            Self::Skill => "skill",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    #[serde(flatten)]
    pub subject: JobSubject,
    /// None when there is nothing to do, or the job is parked.
    pub due: Option<Time>,
    /// The end of the cooldown or the back-off.
    pub not_before: Time,
    /// Failures in a row.
    pub attempts: u32,
    /// Those of them that came while the provider worked for other jobs.
    pub strikes: u32,
    pub parked: bool,
    pub failure: Option<String>,
    /// The last event that has been curated.
    pub done_through: Seq,
    /// Prose that has arrived since.
    pub new_bytes: u64,
    /// The agent said that the session is over, or the user asked for it.
    pub urgent: bool,
    /// What the last run was asked about, so that the same question is not paid for twice.
    pub asked: Vec<Uid>,
}

/// An entry in the ledger.
#[derive(Clone, Debug)]
pub struct ModelCall {
    pub id: i64,
    /// The name of its job's kind, or another word for a call that belongs to no job.
    pub kind: String,
    /// The [`JobSubject::number`] of its job.
    pub subject: u32,
    pub started: Time,
    /// None while it runs, and for ever if its worker was killed.
    pub ended: Option<Time>,
    pub input: u64,
    pub output: u64,
    pub failure: Option<String>,
}

impl ModelCall {
    fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            kind: row.get(1)?,
            subject: row.get(2)?,
            started: time(row, 3)?,
            ended: row.get::<_, Option<i64>>(4)?.map(Time),
            input: row.get(5)?,
            output: row.get(6)?,
            failure: row.get(7)?,
        })
    }
}

/// What the calls of some span of time took together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    pub calls: u64,
    pub tokens: u64,
    /// When the earliest of these calls started.
    pub earliest: Option<Time>,
}

impl Record {
    /// The stored job, or else a new one that is not due.
    pub fn job(&self, subject: JobSubject) -> Result<Job> {
        let sql = "SELECT body FROM jobs WHERE kind = ? AND subject = ?";
        let known = self.first(sql, (subject.kind().name(), subject.number()), |row| json(row, 0))?;
        Ok(known.unwrap_or(Job { subject, ..Job::default() }))
    }

    /// The jobs that wait, soonest first, and then the parked ones.
    pub fn jobs(&self, limit: usize) -> Result<Vec<Job>> {
        self.all("SELECT body FROM jobs WHERE due IS NOT NULL ORDER BY due LIMIT ?", [limit], |row| json(row, 0))
    }

    pub fn spent_since(&self, since: Time) -> Result<Spent> {
        let sql = "SELECT count(*), coalesce(sum(input + output), 0), min(started) FROM calls WHERE started > ?";
        let read = |row: &Row| {
            Ok(Spent { calls: row.get(0)?, tokens: row.get(1)?, earliest: row.get::<_, Option<i64>>(2)?.map(Time) })
        };
        Ok(self.first(sql, [since.0], read)?.unwrap_or_default())
    }

    /// A page of the ledger, latest first.
    pub fn calls(&self, before: Option<i64>, limit: usize) -> Result<Vec<ModelCall>> {
        let sql = "SELECT id, kind, subject, started, ended, input, output, failure FROM calls
                   WHERE id < ? ORDER BY id DESC LIMIT ?";
        self.all(sql, (before.unwrap_or(i64::MAX), limit), ModelCall::read)
    }
}

impl Tx<'_> {
    pub fn put_job(&self, job: &Job) -> Result<()> {
        // The column orders the queue, so it has the time at which the job can really start, and parked jobs come last.
        let start = if job.parked { Some(Time::MAX) } else { job.due.map(|due| due.max(job.not_before)) };
        let body = serde_json::to_string(job)?;
        let values = (job.subject.kind().name(), job.subject.number(), start.map(|time| time.0), body);
        self.run("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?)", values)
    }

    /// Moves the calls that lie in the future to now. There are such calls after the clock was set back.
    pub fn rewind_calls(&self, now: Time) -> Result<()> {
        self.run("UPDATE calls SET started = ?1, ended = min(ended, ?1) WHERE started > ?1", [now.0])
    }

    /// Enters a call in the ledger at its estimated cost, before it starts.
    pub fn begin_call(&self, kind: &str, subject: u32, now: Time, input: u64, output: u64) -> Result<i64> {
        let sql = "INSERT INTO calls (kind, subject, started, input, output) VALUES (?, ?, ?, ?, ?)";
        self.run(sql, (kind, subject, now.0, input, output))?;
        Ok(self.connection.last_insert_rowid())
    }

    pub fn end_call(&self, id: i64, now: Time, input: u64, output: u64, failure: Option<&str>) -> Result<()> {
        let sql = "UPDATE calls SET ended = ?, input = ?, output = ?, failure = ? WHERE id = ?";
        self.run(sql, (now.0, input, output, failure, id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_is_stored_with_its_kind_and_number_side_by_side() {
        let stored = concat!(
            r#"{"kind":"skill","subject":7,"due":null,"not_before":"1970-01-01T00:00:00.000Z","attempts":2,"#,
            r#""strikes":0,"parked":false,"failure":null,"done_through":0,"new_bytes":0,"urgent":false,"asked":[]}"#
        );
        let job = Job { subject: JobSubject::Skill(AddressId(7)), attempts: 2, ..Job::default() };
        assert_eq!(serde_json::to_string(&job).unwrap(), stored);
        assert_eq!(serde_json::from_str::<Job>(stored).unwrap(), job);
    }
}
