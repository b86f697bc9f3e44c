//! Follows edits and deletions in the record, by dropping each affected owner's edges and deriving them again.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use hansard_model::{Kind, Seq, SessionId};
use hansard_store::{Change, EventRow};

use super::builder::Builder;
use crate::graph::rows::{Owner, Relation};

/// Whether an event is prose that was only reworded, which changes no edge. `row` is the event as it now stands.
fn is_only_reworded(change: &Change, row: &EventRow) -> bool {
    !row.kind.is_tool() && row.kind != Kind::Prompt && Some(row.session) == change.session
}

impl Builder<'_> {
    pub fn redo(&mut self, changes: &[Change]) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let mut owners = self.changed_owners(changes)?;
        if owners.is_empty() {
            return Ok(());
        }
        self.flush()?;
        // A note's edge to a session may rest on an event that has gone.
        for owner in owners.clone() {
            owners.extend(self.notes_citing(owner)?);
        }
        for owner in &owners {
            self.batch.drop_owner(*owner)?;
        }
        self.flush()?;
        for owner in owners {
            match owner {
                Owner::Session(session) => self.replay_session(session)?,
                Owner::Note(seq) => self.replay_note(seq)?,
            }
        }
        Ok(())
    }

    /// The owners of what changed, as far as the graph has followed. An event that moved has two.
    fn changed_owners(&self, changes: &[Change]) -> Result<HashSet<Owner>> {
        let rows = self.record.event_rows(changes.iter().filter_map(Change::item))?;
        let rows: HashMap<Seq, EventRow> = rows.into_iter().map(|row| (row.seq, row)).collect();
        let mut owners = HashSet::default();
        for change in changes {
            let Some(item) = change.item() else {
                owners.extend(change.session.map(Owner::Session));
                continue;
            };
            if item > self.batch.state.mark.seq {
                continue;
            }
            let row = rows.get(&item);
            if row.is_some_and(|row| is_only_reworded(change, row)) {
                continue;
            }
            owners.insert(change.session.map_or(Owner::Note(item), Owner::Session));
            if let Some(row) = row {
                owners.insert(Owner::Session(row.session));
            }
        }
        Ok(owners)
    }

    fn notes_citing(&self, owner: Owner) -> Result<Vec<Owner>> {
        let sql = "SELECT last FROM edges WHERE dst = (SELECT node FROM owners WHERE id = ?) AND relation = ?";
        self.batch.graph.all(sql, (owner.stored_id(), Relation::Cites as u8), |row| Ok(Owner::Note(row.get(0)?)))
    }

    /// Adds a session's own events up to the watermark, in the order in which they first came.
    fn replay_session(&mut self, session: SessionId) -> Result<()> {
        let state = self.batch.state;
        let mut seqs = Vec::new();
        for thread in self.record.threads(session)? {
            for row in self.record.rows_of(thread.id, state.since) {
                let row = row?;
                if row.thread == thread.id && row.seq <= state.mark.seq {
                    seqs.push(row.seq);
                }
            }
        }
        seqs.sort_unstable();
        for seq in seqs {
            if let Some(stored) = self.record.event(seq)? {
                self.add_event(stored)?;
            }
        }
        Ok(())
    }

    /// Adds a note, unless it is gone or is from before the last reset.
    fn replay_note(&mut self, seq: Seq) -> Result<()> {
        match self.record.note_at(seq)? {
            Some(note) if note.seq > self.batch.state.since => self.add_note(&note),
            _ => Ok(()),
        }
    }
}
