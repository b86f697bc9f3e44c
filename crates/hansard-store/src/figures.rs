//! Sums over sessions and events, for an overview.

use hansard_model::Time;

use crate::error::Result;
use crate::record::Record;
use crate::sql::time;

/// In milliseconds. Every zone's days begin on a multiple of this, so the caller can sum quarters into local days.
const QUARTER_HOUR: i64 = 900_000;

#[derive(Clone, Copy, Debug)]
pub enum Grouping {
    Agent,
    Project,
}

#[derive(Clone, Debug)]
pub struct Sums {
    pub name: String,
    /// It tells apart two projects that have the same name.
    pub key: String,
    pub sessions: u64,
    pub events: u64,
    /// Input, cached input and output.
    pub tokens: [u64; 3],
}

impl Record {
    /// The number of events in each quarter of an hour from `since` on, by agent. Only sessions that went on after
    /// `since` are read.
    pub fn activity(&self, since: Time, not_agent: &str) -> Result<Vec<(Time, String, u64)>> {
        let sql = "SELECT e.time / ?2 * ?2, s.agent, count(*) FROM sessions s CROSS JOIN threads t ON t.session = s.id
                   CROSS JOIN members m ON m.thread = t.id CROSS JOIN events e ON e.seq = m.seq
                   WHERE s.ended >= ?1 AND s.agent != ?3 AND NOT m.shared AND e.time >= ?1 GROUP BY 1, 2";
        self.all(sql, (since.0, QUARTER_HOUR, not_agent), |row| Ok((time(row, 0)?, row.get(1)?, row.get(2)?)))
    }

    /// The agents or projects, busiest first, over the sessions that went on after `since`.
    pub fn sums(&self, by: Grouping, since: Time, not_agent: &str) -> Result<Vec<Sums>> {
        let group = match by {
            Grouping::Agent => "s.agent, s.agent",
            Grouping::Project => "coalesce(j.name, p.name), coalesce(j.key, p.key)",
        };
        let tokens = ["input", "cached", "output"]
            .map(|column| format!("total((SELECT total({column}) FROM threads WHERE session = s.id))"))
            .join(", ");
        let sql = format!(
            "SELECT {group}, count(*), sum(s.events), {tokens}
             FROM sessions s CROSS JOIN projects p ON p.id = s.project
             LEFT JOIN ties j ON j.address = p.id WHERE s.ended >= ? AND s.agent != ? GROUP BY 2 ORDER BY 4 DESC"
        );
        self.all(&sql, (since.0, not_agent), |row| {
            let tokens: [f64; 3] = [row.get(4)?, row.get(5)?, row.get(6)?];
            let tokens = tokens.map(|sum| sum as u64);
            Ok(Sums { name: row.get(0)?, key: row.get(1)?, sessions: row.get(2)?, events: row.get(3)?, tokens })
        })
    }
}
