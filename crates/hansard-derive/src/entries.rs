//! Turns the record's events and notes into the entries that the word index and the vectors take.

use hansard_model::{Kind, Seq};
use hansard_search::Entry;
use hansard_store::{Record, Result, StoredEvent, StoredNote};

pub fn event_entry(StoredEvent { row, event }: StoredEvent) -> Entry {
    Entry { seq: row.seq, session: Some(row.session), kind: row.kind, time: row.time, text: event.text }
}

pub fn note_entry(stored: StoredNote) -> Entry {
    Entry { seq: stored.seq, session: None, kind: Kind::Note, time: stored.note.time, text: stored.note.text() }
}

pub fn entries(events: Vec<StoredEvent>, notes: Vec<StoredNote>) -> impl Iterator<Item = Entry> {
    events.into_iter().map(event_entry).chain(notes.into_iter().map(note_entry))
}

/// The event or current note with this number, as it now stands.
pub fn entry_at(record: &Record, seq: Seq) -> Result<Option<Entry>> {
    match record.event(seq)? {
        Some(stored) => Ok(Some(event_entry(stored))),
        None => Ok(record.note_at(seq)?.map(note_entry)),
    }
}
