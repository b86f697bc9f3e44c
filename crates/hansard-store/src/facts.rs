//! Asserted facts. They belong to the record, so rebuilding the graph never touches them.

use hansard_model::{Fact, Seq, Time, Uid};
use rusqlite::Params;

use crate::error::Result;
use crate::record::Record;
use crate::sql::{json, paged};
use crate::transaction::Tx;

/// The condition that a fact is about one of the names in the first parameter, a JSON list.
const NAMED: &str = "(subject IN (SELECT value FROM json_each(?1)) OR object IN (SELECT value FROM json_each(?1)))";

impl Record {
    fn facts_where(&self, condition: &str, parameters: impl Params) -> Result<Vec<(Seq, Fact)>> {
        let sql =
            format!("SELECT seq, p.key, body FROM facts LEFT JOIN projects p ON p.id = project WHERE {condition}");
        self.all(&sql, parameters, |row| Ok((row.get(0)?, Fact { project: row.get(1)?, ..json(row, 2)? })))
    }

    pub fn fact(&self, id: Uid) -> Result<Option<Fact>> {
        Ok(self.facts_where("uid = ?", [id.0])?.pop().map(|(_, fact)| fact))
    }

    /// The facts added or ended since `after`.
    pub fn facts_after(&self, after: Seq) -> impl Iterator<Item = Result<(Seq, Fact)>> {
        paged(after, |(seq, _)| *seq, |after| self.facts_where("seq > ? ORDER BY seq LIMIT 500", [after]))
    }

    /// The facts whose subject or object is one of `names` (in lower case), oldest first, from after a time and number.
    pub fn facts_about(
        &self,
        names: &[String],
        after: Option<(Time, Seq)>,
    ) -> impl Iterator<Item = Result<(Seq, Fact)>> {
        let condition = format!("{NAMED} AND (valid_from, seq) > (?2, ?3) ORDER BY valid_from, seq LIMIT 1000");
        let fetch =
            move |(time, seq): (Time, Seq)| self.facts_where(&condition, (serde_json::to_string(names)?, time.0, seq));
        paged(after.unwrap_or((Time(i64::MIN), 0)), |(seq, last): &(Seq, Fact)| (last.valid_from, *seq), fetch)
    }

    /// The facts about one of `names` that have this predicate, oldest first.
    pub fn facts_with(&self, names: &[String], predicate: &str) -> impl Iterator<Item = Result<(Seq, Fact)>> {
        let condition = format!(
            "{NAMED} AND body ->> 'predicate' = ?2 AND (valid_from, seq) > (?3, ?4) ORDER BY valid_from, seq LIMIT 5000"
        );
        let fetch = move |(time, seq): (i64, Seq)| {
            self.facts_where(&condition, (serde_json::to_string(names)?, predicate, time, seq))
        };
        paged((i64::MIN, 0), |(seq, last): &(Seq, Fact)| (last.valid_from.0, *seq), fetch)
    }

    /// The facts that came from an event.
    pub fn facts_from(&self, event: Uid) -> Result<Vec<Fact>> {
        Ok(self.facts_where("source = ?", [event.0])?.into_iter().map(|(_, fact)| fact).collect())
    }

    pub fn fact_count(&self) -> Result<u64> {
        Ok(self.value("SELECT count(*) FROM facts", [])?.unwrap_or(0))
    }
}

impl Tx<'_> {
    /// Adds a fact, or ends a known one earlier. False if that changes nothing.
    pub fn put_fact(&self, fact: &Fact) -> Result<bool> {
        let ends = |fact: &Fact| fact.valid_until.unwrap_or(Time::MAX);
        match self.fact(fact.id)? {
            Some(known) if ends(fact) < ends(&known) => {
                self.reword_fact(&Fact { valid_until: fact.valid_until, ..known })?
            }
            None if !self.has_tombstone(fact.id)? => self.reword_fact(fact)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Stores the fact as it is given, over any with its id.
    pub fn reword_fact(&self, fact: &Fact) -> Result<()> {
        let address = self.ensure_address_of(fact.project.as_deref())?;
        let body = serde_json::to_string(&Fact { project: None, ..fact.clone() })?;
        let subject = fact.subject.to_lowercase();
        let object = fact.object.to_lowercase();
        let source = fact.source.map(|event| event.0);
        let values = (self.next_seq(), fact.id.0, subject, object, address, fact.valid_from.0, source, body);
        self.run("INSERT OR REPLACE INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)
    }

    pub fn delete_fact(&self, id: Uid) -> Result<bool> {
        Ok(self.run_counting("DELETE FROM facts WHERE uid = ?", [id.0])? > 0)
    }
}
