//! The record as the ranker sees it. An index can be behind or damaged, so nothing that it says is taken on trust.

use std::collections::HashMap;

use hansard_derive::{event_entry, note_entry};
use hansard_model::{Kind, NoteState, ProjectId, Seq, SessionId, Time};
use hansard_search::{Corpus, Entry, Position, SessionFacts};
use hansard_store::{Error, Record, Session, Totals};

use super::filter::NoteScope;
use crate::automated::{is_automated, is_one_paste};

pub struct RecordCorpus<'a> {
    record: &'a Record,
    notes: NoteScope,
    current_project: Option<ProjectId>,
    session_count: u64,
    mean_session_bytes: f32,
    /// The sessions that have been looked up, with None for one that is gone.
    sessions: HashMap<SessionId, Option<Session>>,
    /// The entry that was read last, since an event's passages are often read in a row.
    last_read: Option<(Seq, Option<Entry>)>,
}

impl<'a> RecordCorpus<'a> {
    pub fn new(record: &'a Record, totals: &Totals, notes: NoteScope, current_project: Option<ProjectId>) -> Self {
        Self {
            record,
            notes,
            current_project,
            session_count: totals.sessions as u64,
            mean_session_bytes: totals.bytes as f32 / totals.sessions.max(1) as f32,
            sessions: HashMap::new(),
            last_read: None,
        }
    }

    pub fn session_row(&mut self, id: SessionId) -> Result<Option<&Session>, Error> {
        if !self.sessions.contains_key(&id) {
            self.sessions.insert(id, self.record.session(id)?);
        }
        Ok(self.sessions[&id].as_ref())
    }

    /// The event or note that a passage is of, if it is still there and is wanted.
    fn load(&self, place: &Position) -> Result<Option<Entry>, Error> {
        let seq = place.key.seq();
        if place.kind != Kind::Note {
            return Ok(self.record.event(seq)?.map(event_entry).filter(|entry| entry.kind == place.kind));
        }
        let note = self.record.note_at(seq)?;
        Ok(note.filter(|stored| stored.note.state != NoteState::Rejected && self.notes.admits(stored)).map(note_entry))
    }
}

impl Corpus for RecordCorpus<'_> {
    type Error = Error;

    fn text(&mut self, place: &Position) -> Result<Option<&str>, Error> {
        if self.last_read.as_ref().is_none_or(|(seq, _)| *seq != place.key.seq()) {
            self.last_read = Some((place.key.seq(), self.load(place)?));
        }
        let entry = self.last_read.as_ref().and_then(|(_, entry)| entry.as_ref());
        Ok(entry.map(|entry| entry.text.as_str()))
    }

    fn session(&mut self, id: SessionId) -> Result<Option<SessionFacts>, Error> {
        let record = self.record;
        let current_project = self.current_project;
        let Some(session) = self.session_row(id)? else { return Ok(None) };
        Ok(Some(SessionFacts {
            prose_bytes: session.prose_bytes,
            tool_bytes: session.tool_bytes,
            automated: is_automated(session) || is_one_paste(record, session)?,
            in_current_project: Some(session.project.id) == current_project,
        }))
    }

    fn size(&self) -> (u64, f32) {
        (self.session_count, self.mean_session_bytes)
    }

    fn importance(&mut self, place: &Position) -> Result<Option<u8>, Error> {
        let note = self.record.note_at(place.key.seq())?.map(|stored| stored.note);
        Ok(note.filter(|note| note.stands(Time::now())).map(|note| note.importance))
    }
}
