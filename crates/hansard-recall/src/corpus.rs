//! The record as the ranker sees it. An index can be behind or damaged, so nothing that it says is taken on trust.

use std::collections::HashMap;

use hansard_derive::{event_entry, note_entry};
use hansard_model::{Kind, NoteState, ProjectId, Seq, SessionId, Time};
use hansard_search::{Corpus, Entry, Position, SessionFacts};
use hansard_store::{Error, Record, Session};

pub struct RecordCorpus<'a> {
    pub record: &'a Record,
    /// The projects whose notes are wanted besides the global ones. None for all.
    pub projects: Option<&'a [ProjectId]>,
    /// The author whose notes are wanted, with the empty string for the store's owner.
    pub author: Option<&'a str>,
    pub current: Option<ProjectId>,
    pub size: (u64, f32),
    pub sessions: HashMap<SessionId, Option<Session>>,
    /// An event's passages are often read in a row.
    pub last: Option<(Seq, Option<Entry>)>,
}

impl RecordCorpus<'_> {
    pub fn session_row(&mut self, id: SessionId) -> Result<Option<&Session>, Error> {
        if !self.sessions.contains_key(&id) {
            self.sessions.insert(id, self.record.session(id)?);
        }
        Ok(self.sessions[&id].as_ref())
    }

    fn load(&self, place: &Position) -> Result<Option<Entry>, Error> {
        if place.kind != Kind::Note {
            return Ok(self.record.event(place.key.seq())?.map(event_entry).filter(|entry| entry.kind == place.kind));
        }
        let wanted = self.record.note_at(place.key.seq())?.filter(|stored| {
            stored.note.state != NoteState::Rejected
                && stored.project.zip(self.projects).is_none_or(|(own, wanted)| wanted.contains(&own))
                && self
                    .author
                    .is_none_or(|author| stored.note.author.as_deref().unwrap_or_default().eq_ignore_ascii_case(author))
        });
        Ok(wanted.map(note_entry))
    }
}

impl Corpus for RecordCorpus<'_> {
    type Error = Error;

    fn text(&mut self, place: &Position) -> Result<Option<&str>, Error> {
        if self.last.as_ref().is_none_or(|(seq, _)| *seq != place.key.seq()) {
            self.last = Some((place.key.seq(), self.load(place)?));
        }
        Ok(self.last.as_ref().and_then(|(_, entry)| Some(entry.as_ref()?.text.as_str())))
    }

    fn session(&mut self, id: SessionId) -> Result<Option<SessionFacts>, Error> {
        let (record, current) = (self.record, self.current);
        let Some(session) = self.session_row(id)? else { return Ok(None) };
        Ok(Some(SessionFacts {
            prose_bytes: session.prose_bytes,
            tool_bytes: session.tool_bytes,
            automated: is_automated(session) || is_one_paste(record, session)?,
            in_current_project: Some(session.project.id) == current,
        }))
    }

    fn size(&self) -> (u64, f32) {
        self.size
    }

    fn importance(&mut self, place: &Position) -> Result<Option<u8>, Error> {
        let note = self.record.note_at(place.key.seq())?.map(|stored| stored.note);
        Ok(note.filter(|note| note.stands(Time::now())).map(|note| note.importance))
    }
}

fn is_one_exchange(session: &Session) -> bool {
    session.prompts == 1 && session.answers <= 1 && session.tool_bytes == 0
}

/// Other tools' summarisers do not always say what they are, but they have a shape: one huge prompt, and no tools.
pub fn is_automated(session: &Session) -> bool {
    session.automated || (is_one_exchange(session) && session.prose_bytes > 12_000)
}

/// The same shape around a short session, which is reason enough to rank it lower, though not to leave it uncurated.
fn is_one_paste(record: &Record, session: &Session) -> Result<bool, Error> {
    const LEAST_BYTES: usize = 2000;
    if !is_one_exchange(session) || session.prose_bytes <= LEAST_BYTES as u64 {
        return Ok(false);
    }
    let Some(main) = record.threads(session.id)?.into_iter().next() else { return Ok(false) };
    Ok(!record.rows_that(main.id, |row| row.kind == Kind::Prompt && row.len > LEAST_BYTES)?.is_empty())
}
