//! The indexes. Each keeps its watermark in its own commit, so catching up after a crash is the ordinary path.

use hansard_model::{Kind, Seq};
use hansard_search::Entry;
use hansard_store::{Record, Result, StoredEvent, StoredNote};

pub fn event_entry(StoredEvent { row, event }: StoredEvent) -> Entry {
    Entry { seq: row.seq, session: Some(row.session), kind: row.kind, time: row.time, text: event.text }
}

pub fn note_entry(stored: StoredNote) -> Entry {
    Entry { seq: stored.seq, session: None, kind: Kind::Note, time: stored.note.time, text: stored.note.text() }
}

/// The event or current note with this number, as it now stands.
pub fn entry(record: &Record, seq: Seq) -> Result<Option<Entry>> {
    Ok(match record.event(seq)? {
        Some(stored) => Some(event_entry(stored)),
        None => record.note_at(seq)?.map(note_entry),
    })
}
