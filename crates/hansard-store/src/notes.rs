//! Notes, as immutable revisions that converge in whatever order they arrive.

use foldhash::HashSet;
use hansard_model::{Note, NoteKind, NoteState, ProjectId, Seq, TaskStatus, Time, Uid};
use rusqlite::{Params, Row};

use crate::change::Changed;
use crate::error::{Result, damaged};
use crate::projects::addresses_in;
use crate::record::Record;
use crate::sql::{list, paged, uid};
use crate::transaction::Tx;

/// A note's rank is its importance, with one of these added if it is pinned or a task.
const PINNED_RANK: u8 = 20;
const TASK_RANK: u8 = 10;
const HIGHEST_IMPORTANCE: u8 = 5;

/// One revision of a note, with its place in the record.
#[derive(Clone, Debug)]
pub struct StoredNote {
    pub seq: Seq,
    pub project: Option<ProjectId>,
    pub note: Note,
}

/// A revision as it is stored. Its address is in a column of its own, where it can change without the body.
fn body_of(note: &Note) -> Result<String> {
    Ok(serde_json::to_string(&Note { project: None, ..note.clone() })?)
}

fn checksum(body: &str) -> i64 {
    Uid::of(&[body]).number()
}

fn read(row: &Row) -> Result<StoredNote> {
    let body: String = row.get(3)?;
    if checksum(&body) != row.get::<_, i64>(4)? {
        return Err(damaged("a note fails its checksum"));
    }
    Ok(StoredNote {
        seq: row.get(0)?,
        project: row.get(1)?,
        note: Note { project: row.get(2)?, ..serde_json::from_str(&body)? },
    })
}

/// The order in which notes are injected, highest first. Zero for a note that never is.
fn rank(note: &Note) -> u8 {
    if note.state != NoteState::Active || matches!(note.status, Some(TaskStatus::Done | TaskStatus::Dropped)) {
        return 0;
    }
    let importance = note.importance.min(HIGHEST_IMPORTANCE);
    if note.pinned {
        return PINNED_RANK + importance;
    }
    match note.kind {
        NoteKind::Task => TASK_RANK + importance,
        NoteKind::Diary | NoteKind::Skill => 0,
        _ => importance.max(1),
    }
}

impl Record {
    fn notes_where(&self, condition: &str, parameters: impl Params) -> Result<Vec<StoredNote>> {
        let sql = format!(
            "SELECT seq, coalesce(t.project, r.project), p.key, body, checksum FROM revisions r
             LEFT JOIN projects p ON p.id = r.project LEFT JOIN ties t ON t.address = r.project WHERE {condition}"
        );
        self.all(&sql, parameters, read)
    }

    /// The current revision: the newest head.
    pub fn note(&self, id: Uid) -> Result<Option<StoredNote>> {
        Ok(self.notes_where("note = ? AND current", [id.0])?.pop())
    }

    /// The revision with this number, if it is still current.
    pub fn note_at(&self, seq: Seq) -> Result<Option<StoredNote>> {
        Ok(self.notes_where("seq = ? AND current", [seq])?.pop())
    }

    pub fn revision(&self, revision: Uid) -> Result<Option<StoredNote>> {
        Ok(self.notes_where("revision = ?", [revision.0])?.pop())
    }

    /// Every revision of a note, oldest first.
    pub fn revisions(&self, id: Uid) -> Result<Vec<StoredNote>> {
        self.notes_where("note = ? ORDER BY time, revision", [id.0])
    }

    /// The revisions that nothing has replaced, oldest first. More than one is a conflict.
    pub fn heads(&self, id: Uid) -> Result<Vec<StoredNote>> {
        let mut revisions = self.revisions(id)?;
        let replaced: HashSet<Uid> = revisions.iter().flat_map(|stored| stored.note.parents.clone()).collect();
        revisions.retain(|stored| !replaced.contains(&stored.note.revision));
        Ok(revisions)
    }

    /// The notes that may belong in injected context, of one project or the global ones: pinned, tasks, then by
    /// importance. Some may have expired.
    pub fn ranked_notes(
        &self,
        project: Option<ProjectId>,
        with_teammates: bool,
    ) -> impl Iterator<Item = Result<StoredNote>> {
        let authors = if with_teammates { "" } else { "AND body ->> 'author' IS NULL" };
        let within = project.map_or("IS NULL".to_owned(), |project| format!("IN {}", addresses_in(&[project])));
        let condition = format!(
            "current AND r.project {within} AND rank > 0 {authors} AND (rank, time, seq) < (?, ?, ?)
             ORDER BY rank DESC, time DESC, seq DESC LIMIT 64"
        );
        let key = |last: &StoredNote| (rank(&last.note), last.note.time.0, last.seq);
        paged((u8::MAX, 0, 0), key, move |before| self.notes_where(&condition, before))
    }

    /// Every note, latest first, from before this time and number.
    pub fn latest_notes(&self, before: Option<(Time, Seq)>) -> impl Iterator<Item = Result<StoredNote>> {
        let condition = "current AND (time, seq) < (?, ?) ORDER BY time DESC, seq DESC LIMIT 200";
        let start = before.map_or((i64::MAX, 0), |(time, seq)| (time.0, seq));
        paged(
            start,
            |last: &StoredNote| (last.note.time.0, last.seq),
            move |before| self.notes_where(condition, before),
        )
    }

    /// The notes that this one has superseded.
    pub fn superseded_by(&self, successor: Uid) -> Result<Vec<StoredNote>> {
        self.notes_where("current AND rank = 0 AND body ->> 'superseded_by' = ?", [successor.to_string()])
    }

    /// Current revisions numbered above `after` and up to `until`.
    pub fn notes_between(&self, after: Seq, until: Seq, limit: usize) -> Result<Vec<StoredNote>> {
        self.notes_where("seq > ? AND seq <= ? AND +current ORDER BY seq LIMIT ?", (after, until, limit))
    }

    /// The current revisions numbered above `after`.
    pub fn notes_after(&self, after: Seq) -> impl Iterator<Item = Result<StoredNote>> {
        paged(after, |last: &StoredNote| last.seq, |after| self.notes_between(after, Seq::MAX, 200))
    }

    /// All revisions numbered above `after`, current or not.
    pub fn revisions_after(&self, after: Seq) -> impl Iterator<Item = Result<StoredNote>> {
        paged(after, |last: &StoredNote| last.seq, |after| self.notes_where("seq > ? ORDER BY seq LIMIT 200", [after]))
    }

    /// A project's and the global notes, whether or not they still hold.
    pub fn notes_of(&self, project: ProjectId) -> impl Iterator<Item = Result<StoredNote>> {
        let within = addresses_in(&[project]);
        let condition =
            format!("seq > ? AND +current AND (+r.project IN {within} OR +r.project IS NULL) ORDER BY seq LIMIT 200");
        paged(0, |last: &StoredNote| last.seq, move |after| self.notes_where(&condition, [after]))
    }

    /// The notes that cite an event in any revision.
    pub fn citing(&self, event: Uid) -> Result<Vec<Uid>> {
        self.all("SELECT note FROM citations WHERE event = ?", [event.0], |row| uid(row, 0))
    }

    /// Those of these events that a note cites or a fact came from.
    pub fn cited_among(&self, events: impl IntoIterator<Item = Seq>) -> Result<Vec<Uid>> {
        let sql = "SELECT uid FROM events e WHERE seq IN (SELECT value FROM json_each(?))
                   AND (EXISTS (SELECT 1 FROM citations WHERE event = e.uid)
                        OR EXISTS (SELECT 1 FROM facts WHERE source = e.uid))";
        self.all(sql, [list(events)], |row| uid(row, 0))
    }

    pub fn note_count(&self) -> Result<u64> {
        Ok(self.value("SELECT count(*) FROM revisions WHERE current", [])?.unwrap_or(0))
    }
}

impl Tx<'_> {
    /// Stores a revision. False if it is known already, or its note was forgotten.
    pub fn add_revision(&self, note: &Note) -> Result<bool> {
        if self.has_tombstone(note.id)?
            || self.exists("SELECT 1 FROM revisions WHERE revision = ?", [note.revision.0])?
        {
            return Ok(false);
        }
        let address = self.ensure_address_of(note.project.as_deref())?;
        let seq = self.next_seq();
        let body = body_of(note)?;
        let values = (seq, note.revision.0, note.id.0, address, rank(note), note.time.0, &body, checksum(&body));
        self.run("INSERT INTO revisions VALUES (?, ?, ?, ?, 0, ?, ?, ?, ?)", values)?;
        for event in &note.sources {
            self.run("INSERT OR IGNORE INTO citations VALUES (?, ?)", (event.0, note.id.0))?;
        }
        self.mark_current(note.id, seq)?;
        Ok(true)
    }

    /// Marks a note's newest head as its current revision. That need not be `added`, which may have arrived late.
    fn mark_current(&self, note: Uid, added: Seq) -> Result<()> {
        let newest = self.heads(note)?.last().map_or(added, |head| head.seq);
        let flip = "UPDATE revisions SET current = NOT current WHERE note = ?1 AND current != (seq = ?2) RETURNING seq";
        for flipped in self.column::<Seq>(flip, (note.0, newest))? {
            if flipped != added {
                self.log_change(Changed::Item(flipped), None)?;
            }
        }
        Ok(())
    }

    /// Overwrites a revision's text in place. Only forgetting may do this.
    pub fn reword_revision(&self, stored: &StoredNote) -> Result<()> {
        let body = body_of(&stored.note)?;
        self.run("UPDATE revisions SET body = ?, checksum = ? WHERE seq = ?", (&body, checksum(&body), stored.seq))?;
        self.log_change(Changed::Item(stored.seq), None)
    }

    /// Deletes every revision of a note. False if there was none.
    pub fn delete_note(&self, id: Uid) -> Result<bool> {
        let revisions = self.revisions(id)?;
        for stored in &revisions {
            self.log_change(Changed::Item(stored.seq), None)?;
            for event in &stored.note.sources {
                self.run("DELETE FROM citations WHERE event = ? AND note = ?", (event.0, id.0))?;
            }
        }
        Ok(self.run_counting("DELETE FROM revisions WHERE note = ?", [id.0])? > 0)
    }
}
