//! Makes a hit of a passage, by adding what the record says of its event or note.

use anyhow::Result;
use hansard_model::text::harmless;
use hansard_model::{Kind, NoteState, Ref, Uid};
use hansard_search::{Ranked, Snippet};

use super::corpus::RecordCorpus;
use super::request::Hit;
use crate::recaller::Recaller;

/// A passage that answers the query, with the part of it that is shown.
pub struct Found {
    pub ranked: Ranked,
    pub snippet: Snippet,
}

impl Found {
    /// The hit with only what the passage itself says.
    fn into_hit(self, reference: Ref, explain: bool) -> Hit {
        let Self { ranked, snippet } = self;
        Hit {
            reference,
            session: None,
            agent: None,
            project: None,
            kind: ranked.place.kind,
            time: ranked.place.time,
            highlights: snippet.highlights.iter().map(|range| [range.start, range.end]).collect(),
            snippet: snippet.text,
            offset: ranked.offset,
            score: ranked.score,
            title: None,
            author: None,
            remark: None,
            explain: explain.then_some(ranked.evidence),
            seq: ranked.place.key.seq(),
            coverage: ranked.evidence.coverage,
        }
    }
}

impl Recaller<'_> {
    /// None if the record no longer has the passage's event or note.
    pub(super) fn hit(&self, found: Found, explain: bool, corpus: &mut RecordCorpus) -> Result<Option<Hit>> {
        match found.ranked.place.kind {
            Kind::Note => self.note_hit(found, explain),
            _ => self.event_hit(found, explain, corpus),
        }
    }

    fn note_hit(&self, found: Found, explain: bool) -> Result<Option<Hit>> {
        let Some(stored) = self.store.record.note_at(found.ranked.place.key.seq())? else { return Ok(None) };
        let project = match stored.project {
            Some(id) => self.store.record.project(id)?,
            None => None,
        };
        Ok(Some(Hit {
            project: project.map(|project| project.name),
            title: Some(harmless(&stored.note.title).into_owned()),
            remark: self.notebook().fate(&stored.note)?,
            author: stored.note.author.clone(),
            ..found.into_hit(stored.note.reference(), explain)
        }))
    }

    fn event_hit(&self, found: Found, explain: bool, corpus: &mut RecordCorpus) -> Result<Option<Hit>> {
        let Some(row) = self.store.record.event_row(found.ranked.place.key.seq())? else { return Ok(None) };
        let Some(session) = corpus.session_row(row.session)?.cloned() else { return Ok(None) };
        Ok(Some(Hit {
            session: Some(session.native),
            agent: Some(session.agent),
            project: Some(session.project.name),
            time: row.time,
            title: session.title.filter(|title| !title.is_empty()),
            author: session.author,
            remark: self.remark_on_event(row.uid)?,
            ..found.into_hit(row.reference(), explain)
        }))
    }

    /// What became of a note that was made from this event, if it is no longer active. Of several, the last counts.
    fn remark_on_event(&self, event: Uid) -> Result<Option<String>> {
        let mut fate = None;
        for id in self.store.record.citing(event)? {
            if let Some(stored) = self.store.record.note(id)?
                && stored.note.state != NoteState::Active
            {
                fate = self.notebook().fate(&stored.note)?;
            }
        }
        Ok(fate.map(|fate| format!("the note made from this was {fate}")))
    }
}
