//! What someone gives for a note, and how it is checked and applied.

use anyhow::Result;
use hansard_home::redact::Redactor;
use hansard_model::{Note, NoteKind, NoteState, RefKind, TaskStatus};
use hansard_request::{Refusal, when};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::note::{self, MAX_LISTED, Notes, titled};

const MAX_NOTE_BYTES: usize = 1 << 20;

/// A new note, or the changes to one. What is left out stays as it is.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct NoteFields {
    /// The first line is the title, and the rest the body.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub text: Option<String>,
    /// A one-line title, if the text's first line is not one
    #[cfg_attr(feature = "clap", arg(long))]
    pub title: Option<String>,
    /// decision, preference, fact, fix, pattern, diary or task [default: fact]
    #[cfg_attr(feature = "clap", arg(long))]
    pub kind: Option<NoteKind>,
    /// A tag; repeat it for more
    #[cfg_attr(feature = "clap", arg(long = "tag", value_name = "TAG", value_delimiter = ','))]
    pub tags: Option<Vec<String>>,
    /// From 1 to 5 [default: 3]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub importance: Option<u8>,
    /// Make it a standing rule, given to every session
    #[cfg_attr(feature = "clap", arg(long = "pin", num_args = 0, default_missing_value = "true"))]
    pub pinned: Option<bool>,
    /// For every project, not just this one
    #[cfg_attr(feature = "clap", arg(long, num_args = 0, default_missing_value = "true"))]
    pub global: Option<bool>,
    /// When it stops being recalled: a date, 30d, or never
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub expires: Option<String>,
    /// A task's status: open, doing, done or dropped
    #[cfg_attr(feature = "clap", arg(long))]
    pub status: Option<TaskStatus>,
    /// The agent or person that a task is for
    #[cfg_attr(feature = "clap", arg(long = "for", value_name = "WHO"))]
    pub recipient: Option<String>,
    /// An event that it came from
    #[cfg_attr(feature = "clap", arg(long = "source", value_name = "REF"))]
    pub sources: Vec<String>,
    /// A related note
    #[cfg_attr(feature = "clap", arg(long = "link", value_name = "REF"))]
    pub links: Vec<String>,
    /// A note that this one replaces
    #[cfg_attr(feature = "clap", arg(long, value_name = "REF"))]
    pub supersedes: Vec<String>,
    /// `rejected` withdraws the note, and `active` brings it back.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub state: Option<NoteState>,
}

impl NoteFields {
    /// Whether saving these cuts anything out of them.
    pub fn has_secrets(&self, redactor: &Redactor) -> bool {
        let mut texts =
            [&self.text, &self.title, &self.recipient].into_iter().flatten().chain(self.tags.iter().flatten());
        texts.any(|text| redactor.cleaned_prose(text) != *text)
    }
}

impl Notes<'_> {
    pub fn apply(&self, note: &mut Note, fields: &NoteFields) -> Result<()> {
        let NoteFields { text, title, tags, recipient, sources, links, supersedes, .. } = fields;
        let size =
            [text, title, recipient].into_iter().flatten().chain(tags.iter().flatten()).map(String::len).sum::<usize>();
        if size > MAX_NOTE_BYTES
            || [sources.len(), links.len(), supersedes.len(), tags.as_ref().map_or(0, Vec::len)]
                .iter()
                .any(|count| *count > MAX_LISTED)
        {
            return Err(Refusal::invalid(format!(
                "a note holds at most {} MB, and {MAX_LISTED} tags, sources or links; `hansard ingest FILE` takes documents",
                MAX_NOTE_BYTES >> 20
            )));
        } else if fields.importance.is_some_and(|importance| !(1..=5).contains(&importance)) {
            return Err(Refusal::invalid("importance goes from 1 to 5"));
        }
        let redactor = Redactor::of(&self.store.record)?;
        if text.is_some() || title.is_some() {
            (note.title, note.body) = titled(text.as_deref().unwrap_or(&note.body), title.as_deref(), &redactor);
        }
        if note.title.is_empty() {
            return Err(Refusal::invalid("a note needs some text"));
        }
        note.kind = fields
            .kind
            .or((fields.status.is_some() || recipient.is_some()).then_some(NoteKind::Task))
            .unwrap_or(note.kind);
        note.status = (note.kind == NoteKind::Task).then(|| fields.status.or(note.status).unwrap_or_default());
        note.recipient = recipient.clone().or(note.recipient.take()).filter(|recipient| !recipient.is_empty());
        note.importance = fields.importance.unwrap_or(note.importance);
        note.pinned = fields.pinned.unwrap_or(note.pinned);
        note.state = fields.state.unwrap_or(note.state);
        note.superseded_by = note.superseded_by.filter(|_| note.state == NoteState::Superseded);
        if let Some(given) = tags {
            note.tags = note::tags(given, &redactor);
        }
        if let Some(expires) = &fields.expires {
            note.expires = (!expires.eq_ignore_ascii_case("never")).then(|| when::parse_future(expires)).transpose()?;
        }
        for (refs, kind, list) in
            [(sources, RefKind::Event, &mut note.sources), (links, RefKind::Note, &mut note.links)]
        {
            for reference in refs {
                let id = self.store.resolve(reference, kind)?;
                list.extend((!list.contains(&id)).then_some(id));
            }
        }
        Ok(())
    }
}
