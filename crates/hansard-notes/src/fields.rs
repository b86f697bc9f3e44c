//! What someone gives for a note, and how it is checked and applied.

use anyhow::Result;
use hansard_home::redact::Redactor;
use hansard_model::{Note, NoteKind, NoteState, RefKind, TaskStatus, Uid};
use hansard_request::{Refusal, when};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::handle::Notes;
use crate::text::{tags, title_and_body};

const MAX_NOTE_BYTES: usize = 1 << 20;
/// The most tags, sources, links or replaced notes that one request may give.
const MAX_LISTED: usize = 64;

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
        self.texts().any(|text| redactor.cleaned_prose(text) != *text)
    }

    fn texts(&self) -> impl Iterator<Item = &String> {
        [&self.text, &self.title, &self.recipient].into_iter().flatten().chain(self.tags.iter().flatten())
    }

    fn check_limits(&self) -> Result<()> {
        let bytes: usize = self.texts().map(String::len).sum();
        let tags = self.tags.as_ref().map_or(0, Vec::len);
        let counts = [self.sources.len(), self.links.len(), self.supersedes.len(), tags];
        if bytes > MAX_NOTE_BYTES || counts.iter().any(|count| *count > MAX_LISTED) {
            return Err(Refusal::invalid(format!(
                "a note holds at most {} MB, and {MAX_LISTED} tags, sources or links; `hansard ingest FILE` takes documents",
                MAX_NOTE_BYTES >> 20
            )));
        }
        if self.importance.is_some_and(|importance| !(1..=5).contains(&importance)) {
            return Err(Refusal::invalid("importance goes from 1 to 5"));
        }
        Ok(())
    }

    /// Applies the kind, and the fields that only a task has. Giving one of those makes the note a task.
    fn apply_kind(&self, note: &mut Note) {
        if let Some(kind) = self.kind {
            note.kind = kind;
        } else if self.status.is_some() || self.recipient.is_some() {
            note.kind = NoteKind::Task;
        }
        let status = self.status.or(note.status).unwrap_or_default();
        note.status = (note.kind == NoteKind::Task).then_some(status);
        let recipient = self.recipient.clone().or(note.recipient.take());
        note.recipient = recipient.filter(|recipient| !recipient.is_empty());
    }
}

impl Notes<'_> {
    /// Checks the fields, and changes the note as they say. Nothing is stored.
    pub fn apply(&self, note: &mut Note, fields: &NoteFields) -> Result<()> {
        fields.check_limits()?;
        let redactor = Redactor::of(&self.store.record)?;
        if fields.text.is_some() || fields.title.is_some() {
            let text = fields.text.as_deref().unwrap_or(&note.body);
            (note.title, note.body) = title_and_body(text, fields.title.as_deref(), &redactor);
        }
        if note.title.is_empty() {
            return Err(Refusal::invalid("a note needs some text"));
        }
        fields.apply_kind(note);
        note.importance = fields.importance.unwrap_or(note.importance);
        note.pinned = fields.pinned.unwrap_or(note.pinned);
        note.state = fields.state.unwrap_or(note.state);
        if note.state != NoteState::Superseded {
            note.superseded_by = None;
        }
        if let Some(given) = &fields.tags {
            note.tags = tags(given, &redactor);
        }
        match &fields.expires {
            Some(never) if never.eq_ignore_ascii_case("never") => note.expires = None,
            Some(time) => note.expires = Some(when::parse_future(time)?),
            None => {}
        }
        self.add_refs(&mut note.sources, &fields.sources, RefKind::Event)?;
        self.add_refs(&mut note.links, &fields.links, RefKind::Note)
    }

    /// Adds the id behind each ref, unless it is there already.
    fn add_refs(&self, ids: &mut Vec<Uid>, refs: &[String], kind: RefKind) -> Result<()> {
        for reference in refs {
            let id = self.store.resolve(reference, kind)?;
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
        Ok(())
    }
}
