//! A note as it is shown: with its ref, its earlier revisions, and the reason if it no longer holds.

use anyhow::Result;
use hansard_model::text::one_line;
use hansard_model::{Note, NoteState, Ref, RefKind, Time, Uid};
use schemars::JsonSchema;
use serde::Serialize;

use crate::handle::Notes;
use crate::text::TITLE_BYTES;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NoteView {
    #[serde(rename = "ref")]
    pub reference: Ref,
    #[serde(flatten)]
    pub note: Note,
    /// Why it no longer holds.
    pub fate: Option<String>,
    /// It was edited in two places at once. The next edit settles that.
    pub conflict: bool,
    /// A secret, a private part or a forgotten string was cut out of what was just saved.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    pub redacted: bool,
    /// What else the change that was just saved has brought about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NoteHistory {
    #[serde(flatten)]
    pub current: NoteView,
    /// The other revisions, latest first.
    pub earlier: Vec<Note>,
    pub source_refs: Vec<Ref>,
    pub link_refs: Vec<Ref>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Saved {
    #[serde(flatten)]
    pub note: NoteView,
    /// Standing notes that say nearly the same.
    pub similar: Vec<NoteView>,
}

impl Notes<'_> {
    pub fn note_history(&self, reference: &str) -> Result<NoteHistory> {
        let note = self.note_called(reference)?;
        let latest_first = self.store.record.revisions(note.id)?.into_iter().rev().map(|stored| stored.note);
        let refs = |ids: &[Uid], kind| ids.iter().map(|id| Ref::new(kind, *id)).collect();
        Ok(NoteHistory {
            earlier: latest_first.filter(|other| other.revision != note.revision).collect(),
            source_refs: refs(&note.sources, RefKind::Event),
            link_refs: refs(&note.links, RefKind::Note),
            current: self.note_view(note)?,
        })
    }

    pub fn note_view(&self, note: Note) -> Result<NoteView> {
        Ok(NoteView {
            reference: note.reference(),
            fate: self.fate(&note)?,
            conflict: self.store.record.heads(note.id)?.len() > 1,
            redacted: false,
            notice: None,
            note,
        })
    }

    /// Why a note no longer holds, as in "superseded by n-…: its title".
    pub fn fate(&self, note: &Note) -> Result<Option<String>> {
        let successor = match note.superseded_by {
            Some(id) => self.store.record.note(id)?,
            None => None,
        };
        Ok(match (note.state, successor) {
            (NoteState::Superseded, Some(new)) => {
                Some(format!("superseded by {}: {}", new.note.reference(), one_line(&new.note.title, TITLE_BYTES)))
            }
            (NoteState::Active, _) => match note.expires {
                Some(end) if !note.stands(Time::now()) => Some(format!("expired on {}", end.day())),
                _ => None,
            },
            (state, _) => Some(state.to_string()),
        })
    }
}
