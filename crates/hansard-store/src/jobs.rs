//! The curator's durable queue, and the ledger of model calls. The scheduler decides; this only keeps.

use hansard_model::{Seq, Time, Uid};
use serde::{Deserialize, Serialize};

use crate::sql::{json, time};
use crate::{Record, Result, Tx};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobKind {
    /// Summarise a session and distil its notes. The subject is the session.
    #[default]
    Session,
    /// Merge a project's near-duplicate notes. The subject is one of its addresses.
    Consolidate,
    /// Draft a skill from a project's recurring commands. The subject is one of its addresses.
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
    pub kind: JobKind,
    pub subject: u32,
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

#[derive(Clone, Debug)]
pub struct ModelCall {
    pub id: i64,
    pub kind: String,
    pub subject: u32,
    pub started: Time,
    /// None while it runs, and for ever if its worker was killed.
    pub ended: Option<Time>,
    pub input: u64,
    pub output: u64,
    pub failure: Option<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    pub calls: u64,
    pub tokens: u64,
    /// When the earliest of these calls started.
    pub earliest: Option<Time>,
}

impl Record {
    pub fn job(&self, kind: JobKind, subject: u32) -> Result<Job> {
        let known =
            self.first("SELECT body FROM jobs WHERE kind = ? AND subject = ?", (kind.name(), subject), |row| {
                json(row, 0)
            })?;
        Ok(known.unwrap_or(Job { kind, subject, ..Job::default() }))
    }

    /// The jobs that wait, soonest first, and then the parked ones.
    pub fn jobs(&self, limit: usize) -> Result<Vec<Job>> {
        self.all("SELECT body FROM jobs WHERE due IS NOT NULL ORDER BY due LIMIT ?", [limit], |row| json(row, 0))
    }

    pub fn spent_since(&self, since: Time) -> Result<Spent> {
        let sql = "SELECT count(*), coalesce(sum(input + output), 0), min(started) FROM calls WHERE started > ?";
        let read = |row: &rusqlite::Row| {
            Ok(Spent { calls: row.get(0)?, tokens: row.get(1)?, earliest: row.get::<_, Option<i64>>(2)?.map(Time) })
        };
        Ok(self.first(sql, [since.0], read)?.unwrap_or_default())
    }

    /// A page of the ledger, latest first.
    pub fn calls(&self, before: Option<i64>, limit: usize) -> Result<Vec<ModelCall>> {
        let sql = "SELECT id, kind, subject, started, ended, input, output, failure FROM calls WHERE id < ? ORDER BY id DESC LIMIT ?";
        self.all(sql, (before.unwrap_or(i64::MAX), limit), |row| {
            let (id, kind, subject, ended) =
                (row.get(0)?, row.get(1)?, row.get(2)?, row.get::<_, Option<i64>>(4)?.map(Time));
            Ok(ModelCall {
                id,
                kind,
                subject,
                started: time(row, 3)?,
                ended,
                input: row.get(5)?,
                output: row.get(6)?,
                failure: row.get(7)?,
            })
        })
    }
}

impl Tx<'_> {
    pub fn put_job(&self, job: &Job) -> Result<()> {
        let place = if job.parked { Some(Time::MAX) } else { job.due.map(|due| due.max(job.not_before)) };
        let values = (job.kind.name(), job.subject, place.map(|time| time.0), serde_json::to_string(job)?);
        self.run("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?)", values).map(drop)
    }

    /// Dates the calls that seem to lie in the future to now, as they do after the clock was set back.
    pub fn rewind_calls(&self, now: Time) -> Result<()> {
        self.run("UPDATE calls SET started = ?1, ended = min(ended, ?1) WHERE started > ?1", [now.0]).map(drop)
    }

    /// Enters a call in the ledger at its estimated cost, before it starts.
    pub fn begin_call(&self, kind: &str, subject: u32, now: Time, input: u64, output: u64) -> Result<i64> {
        let sql = "INSERT INTO calls (kind, subject, started, input, output) VALUES (?, ?, ?, ?, ?)";
        self.run(sql, (kind, subject, now.0, input, output))?;
        Ok(self.connection.last_insert_rowid())
    }

    pub fn end_call(&self, id: i64, now: Time, input: u64, output: u64, failure: Option<&str>) -> Result<()> {
        self.run(
            "UPDATE calls SET ended = ?, input = ?, output = ?, failure = ? WHERE id = ?",
            (now.0, input, output, failure, id),
        )
        .map(drop)
    }
}
