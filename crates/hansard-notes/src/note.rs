//! Notes: what someone chose to keep. Every change is a new revision, so any can be undone.

use std::collections::HashSet;

use anyhow::{Context, Result};
use hansard_gate::Gate;
use hansard_home::Store;
use hansard_home::off_record::OFF_SWITCH;
use hansard_home::redact::Redactor;
use hansard_model::text::one_line;
use hansard_model::{Note, NoteState, Origin, Ref, RefKind, Time, Uid};
use hansard_request::{Actor, Refusal};
use hansard_store::Tx;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) const TITLE_BYTES: usize = 120;
pub(crate) const MAX_LISTED: usize = 64;
/// This many digits of a revision's id name it.
pub const SHORT_REVISION: usize = 8;
/// The share of their words that two notes must have in common to be near-duplicates.
pub const NEAR_DUPLICATE: f32 = 0.55;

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

pub(crate) fn random_id() -> Uid {
    Uid::of(&[&fastrand::u128(..).to_string(), &format!("{:?} {}", std::time::SystemTime::now(), std::process::id())])
}

/// The share of their distinct terms that two texts have in common.
pub fn similarity(one: &str, other: &str) -> f32 {
    let [one, other] = [one, other].map(|text| hansard_search::terms(text).into_iter().collect::<HashSet<_>>());
    one.intersection(&other).count() as f32 / one.union(&other).count().max(1) as f32
}

/// Stores `note` as the revision after all of its heads. A note without an id is new.
pub fn save(tx: &Tx, note: Note, origin: Origin, now: Time) -> Result<Note> {
    save_revision(tx, Note { restores: None, ..note }, origin, now)
}

pub(crate) fn save_revision(tx: &Tx, mut note: Note, origin: Origin, now: Time) -> Result<Note> {
    Redactor::of(tx)?.clean_all(note.texts_mut());
    let heads = tx.heads(note.id)?;
    note.id = if note.id == Uid::default() { random_id() } else { note.id };
    // A clock that is behind must not put a revision before its parent.
    note.time = heads.iter().map(|head| Time(head.note.time.0 + 1)).fold(now, Time::max);
    (note.revision, note.parents) = (random_id(), heads.iter().map(|head| head.note.revision).collect());
    (note.origin, note.author) = (origin, None);
    tx.add_revision(&note)?.then_some(note).ok_or_else(|| Refusal::not_found("the note has just been forgotten"))
}

pub fn supersede(tx: &Tx, old: Uid, by: Uid, origin: Origin, now: Time) -> Result<()> {
    let Some(old) = tx.note(old)?.filter(|old| old.note.id != by) else { return Ok(()) };
    save(tx, Note { state: NoteState::Superseded, superseded_by: Some(by), ..old.note }, origin, now).map(drop)
}

/// A title and a body. The text is redacted first, since a cut could leave half a secret that no rule knows.
pub fn titled(text: &str, title: Option<&str>, redactor: &Redactor) -> (String, String) {
    let text = redactor.cleaned_prose(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim());
    let (first, rest) = text.split_once('\n').unwrap_or((&text, ""));
    match title.map(|title| one_line(&redactor.cleaned_prose(title), 2 * TITLE_BYTES)).filter(|title| !title.is_empty())
    {
        Some(title) => (title, text.clone()),
        None if first.len() <= TITLE_BYTES => (first.trim().to_owned(), rest.trim().to_owned()),
        None => (one_line(first, TITLE_BYTES), text.clone()),
    }
}

/// Redacts a stored note. A title that was cut from the body is cut again, since it may end in half of a secret.
pub fn clean(note: &mut Note, redactor: &Redactor) -> bool {
    let start_of = |body: &str| one_line(body.lines().next().unwrap_or_default(), TITLE_BYTES);
    let is_cut = note.title == start_of(&note.body);
    let is_changed = redactor.clean_all(note.texts_mut());
    if is_cut && is_changed {
        note.title = start_of(&note.body);
    }
    is_changed
}

/// Secrets are recognised by their case, so they go before a tag loses its.
pub fn tags(given: &[String], redactor: &Redactor) -> Vec<String> {
    let tags = given.iter().map(|tag| redactor.cleaned(tag.trim().trim_start_matches('#')).to_lowercase());
    tags.filter(|tag| !tag.is_empty()).collect()
}

/// Reads, saves and edits the notes of a store.
#[derive(Clone, Copy)]
pub struct Notes<'a> {
    pub(crate) store: &'a Store,
}

impl<'a> Notes<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }
}

impl Notes<'_> {
    /// Refuses what an agent writes during work that is off the record, or in a project that is excluded.
    pub(crate) fn check_may_record(&self, actor: Actor) -> Result<()> {
        if actor == Actor::Person {
            return Ok(());
        } else if self.store.home.is_set(OFF_SWITCH) {
            return Err(Refusal::invalid(format!(
                "nothing was saved, because {OFF_SWITCH} keeps this work off the record"
            )));
        }
        let gate = Gate::new(&self.store.config, &self.store.home)?;
        let is_barred = match &self.store.home.reach.current {
            Some(key) => gate.bars_project(key),
            None => gate.excludes_anything() && gate.bars_path(&self.store.home.cwd.to_string_lossy()),
        };
        if is_barred {
            return Err(Refusal::invalid(
                "nothing was saved, because capture.exclude keeps this project out of the record",
            ));
        }
        Ok(())
    }

    pub fn note_called(&self, reference: &str) -> Result<Note> {
        Ok(self
            .store
            .record
            .note(self.store.resolve(reference, RefKind::Note)?)?
            .context("the note has just been forgotten")?
            .note)
    }

    pub fn note_history(&self, reference: &str) -> Result<NoteHistory> {
        let note = self.note_called(reference)?;
        let earlier = self
            .store
            .record
            .revisions(note.id)?
            .into_iter()
            .rev()
            .map(|stored| stored.note)
            .filter(|other| other.revision != note.revision);
        let refs = |ids: &[Uid], kind| ids.iter().map(|id| Ref::new(kind, *id)).collect();
        let (source_refs, link_refs) = (refs(&note.sources, RefKind::Event), refs(&note.links, RefKind::Note));
        Ok(NoteHistory { earlier: earlier.collect(), source_refs, link_refs, current: self.note_view(note)? })
    }

    /// The revision that someone saw and is about to change, given by the start of its id. Without one, the current.
    pub(crate) fn seen_revision(&self, reference: &str, revision: Option<&str>) -> Result<Note> {
        let current = self.note_called(reference)?;
        let Some(start) = revision.map(|revision| revision.trim().to_lowercase()) else { return Ok(current) };
        let mut revisions = self.store.record.revisions(current.id)?;
        revisions
            .retain(|stored| start.len() >= SHORT_REVISION && stored.note.revision.to_string().starts_with(&start));
        revisions.pop().map(|stored| stored.note).ok_or_else(|| {
            Refusal::invalid(format!(
                "`{start}` is no revision of {reference}; `hansard show {reference}` gives the current one"
            ))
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
        let successor = note.superseded_by.map(|id| self.store.record.note(id)).transpose()?.flatten();
        Ok(match (note.state, successor) {
            (NoteState::Superseded, Some(new)) => {
                Some(format!("superseded by {}: {}", new.note.reference(), one_line(&new.note.title, TITLE_BYTES)))
            }
            (NoteState::Active, _) => {
                note.expires.filter(|_| !note.stands(Time::now())).map(|end| format!("expired on {}", end.day()))
            }
            (state, _) => Some(state.to_string()),
        })
    }
}
