//! Verifies the record from end to end, for `doctor` and for backups.

use crate::error::{Error, Result};
use crate::record::Record;

/// Each fault, with a query that gives a number above zero if the record has it.
const INVARIANTS: &[(&str, &str)] = &[
    ("the count of events is wrong", "SELECT (SELECT count(*) FROM events) != events FROM totals"),
    ("the count of sessions is wrong", "SELECT (SELECT count(*) FROM sessions) != sessions FROM totals"),
    ("the sequence is behind its events", "SELECT (SELECT max(seq) FROM events) > seq FROM totals"),
    (
        "an event belongs to no thread",
        "SELECT count(*) FROM events e
         WHERE NOT EXISTS (SELECT 1 FROM members m WHERE m.thread = e.thread AND m.seq = e.seq)",
    ),
    (
        "a thread holds a missing event",
        "SELECT count(*) FROM members
         WHERE seq NOT IN (SELECT seq FROM events) OR thread NOT IN (SELECT id FROM threads)",
    ),
    ("a thread belongs to no session", "SELECT count(*) FROM threads WHERE session NOT IN (SELECT id FROM sessions)"),
    ("a session belongs to no project", "SELECT count(*) FROM sessions WHERE project NOT IN (SELECT id FROM projects)"),
    ("the size of an event is wrong", "SELECT (SELECT coalesce(sum(len), 0) FROM events) != bytes FROM totals"),
    (
        "an event is outside its block",
        "SELECT count(*) FROM events e JOIN blocks b ON b.id = e.block WHERE e.seq NOT BETWEEN b.first AND b.last",
    ),
    (
        "an event is wrongly marked as a fork's",
        "SELECT count(*) FROM members m JOIN events e USING (seq) WHERE m.shared != (m.thread != e.thread)",
    ),
    (
        "a session's count of events is wrong",
        "SELECT count(*) FROM sessions s
         WHERE events != (SELECT count(*) FROM threads t JOIN members m ON m.thread = t.id WHERE t.session = s.id)",
    ),
];

impl Record {
    /// What is wrong with the record: its pages, its counts, and the checksum of every table, block and note.
    pub fn faults(&self) -> Result<Vec<String>> {
        let mut faults = Vec::new();
        match self.verify(&mut faults) {
            Err(Error::Damaged(fault)) => faults.push(fault),
            Err(Error::Sqlite(error)) => faults.push(error.to_string()),
            other => other?,
        }
        Ok(faults)
    }

    fn verify(&self, faults: &mut Vec<String>) -> Result<()> {
        let findings = self.column::<String>("PRAGMA integrity_check(5)", [])?;
        faults.extend(findings.into_iter().filter(|line| line != "ok"));
        for (fault, sql) in INVARIANTS {
            if self.value::<i64>(sql, [])?.is_some_and(|count| count > 0) {
                faults.push((*fault).to_owned());
            }
        }
        if !self.awaits_upgrade() {
            let tables = self.tables_that_fail_their_checksums()?;
            faults.extend(tables.iter().map(|table| format!("the table `{table}` fails its checksum")));
        }
        // Reading an event or a revision verifies its checksum.
        for event in self.events() {
            event?;
        }
        for revision in self.revisions_after(0) {
            revision?;
        }
        Ok(())
    }
}
