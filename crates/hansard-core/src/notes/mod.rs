//! Notes: what someone chose to keep. Every change is a new revision, so any can be undone.

mod fields;

use std::collections::HashSet;

use anyhow::{Context, Result};
use hansard_model::text::one_line;
use hansard_model::{Kind, Note, NoteKind, NoteState, Origin, Ref, RefKind, TaskStatus, Time, Uid};
use hansard_store::{NoteOrder, ProjectId, Tx};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::fields::NoteFields;
use crate::access::Actor;
use crate::gate::Gate;
use crate::off_record::OFF_SWITCH;
use crate::recall::{Paging, Scope, SearchRequest};
use crate::redact::Redactor;
use crate::sync::Trust;
use crate::{Hansard, Page, Refusal, cursor_numbers, page_size};

const TITLE_BYTES: usize = 120;
const MAX_LISTED: usize = 64;
/// The share of their words that two notes must have in common to be near-duplicates.
pub(crate) const NEAR_DUPLICATE: f32 = 0.55;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct NoteFilter {
    /// This project instead of the current one: a folder, a name or a remote
    #[arg(long, value_name = "DIR")]
    pub project: Option<String>,
    /// Every project's notes
    #[arg(long, conflicts_with = "project")]
    pub all: bool,
    /// Only this kind
    #[arg(long)]
    pub kind: Option<NoteKind>,
    /// Only notes with this tag
    #[arg(long)]
    pub tag: Option<String>,
    /// Only pinned notes
    #[arg(long)]
    pub pinned: bool,
    /// Also superseded, rejected and expired notes, and finished tasks
    #[arg(long)]
    pub past: bool,
}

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

fn random_id() -> Uid {
    Uid::of(&[&fastrand::u128(..).to_string(), &format!("{:?} {}", std::time::SystemTime::now(), std::process::id())])
}

/// The share of their distinct terms that two texts have in common.
pub(crate) fn similarity(one: &str, other: &str) -> f32 {
    let [one, other] = [one, other].map(|text| hansard_search::terms(text).into_iter().collect::<HashSet<_>>());
    one.intersection(&other).count() as f32 / one.union(&other).count().max(1) as f32
}

/// Stores `note` as the revision after all of its heads. A note without an id is new.
pub(crate) fn save(tx: &Tx, mut note: Note, origin: Origin, now: Time) -> Result<Note> {
    Redactor::of(tx)?.clean_all(note.texts_mut());
    let heads = tx.heads(note.id)?;
    note.id = if note.id == Uid::default() { random_id() } else { note.id };
    // A clock that is behind must not put a revision before its parent.
    note.time = heads.iter().map(|head| Time(head.note.time.0 + 1)).fold(now, Time::max);
    (note.revision, note.parents) = (random_id(), heads.iter().map(|head| head.note.revision).collect());
    (note.origin, note.author) = (origin, None);
    tx.add_revision(&note)?.then_some(note).ok_or_else(|| Refusal::not_found("the note has just been forgotten"))
}

pub(crate) fn supersede(tx: &Tx, old: Uid, by: Uid, origin: Origin, now: Time) -> Result<()> {
    let Some(old) = tx.note(old)?.filter(|old| old.note.id != by) else { return Ok(()) };
    save(tx, Note { state: NoteState::Superseded, superseded_by: Some(by), ..old.note }, origin, now).map(drop)
}

/// A title and a body. The text is redacted first, since a cut could leave half a secret that no rule knows.
pub(crate) fn titled(text: &str, title: Option<&str>, redactor: &Redactor) -> (String, String) {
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
pub(crate) fn clean(note: &mut Note, redactor: &Redactor) -> bool {
    let start_of = |body: &str| one_line(body.lines().next().unwrap_or_default(), TITLE_BYTES);
    let is_cut = note.title == start_of(&note.body);
    let is_changed = redactor.clean_all(note.texts_mut());
    if is_cut && is_changed {
        note.title = start_of(&note.body);
    }
    is_changed
}

/// Secrets are recognised by their case, so they go before a tag loses its.
pub(crate) fn tags(given: &[String], redactor: &Redactor) -> Vec<String> {
    let tags = given.iter().map(|tag| redactor.cleaned(tag.trim().trim_start_matches('#')).to_lowercase());
    tags.filter(|tag| !tag.is_empty()).collect()
}

impl Hansard {
    /// Saves a new note, and points out those that say nearly the same.
    pub fn remember(&self, fields: &NoteFields, actor: Actor) -> Result<Saved> {
        let fields = NoteFields { global: fields.global.or(Some(false)), ..fields.clone() };
        self.add_note(Note { importance: 3, ..Note::default() }, &fields, actor)
    }

    /// Replaces a note with a new one, which is like it in all but its text.
    pub fn supersede_note(&self, reference: &str, text: String, actor: Actor) -> Result<Saved> {
        let Note { kind, tags, importance, pinned, expires, recipient, project, author, .. } =
            self.note_called(reference)?;
        let expires = expires.filter(|end| *end > Time::now());
        let like = Note { kind, tags, importance, pinned, expires, recipient, project, author, ..Note::default() };
        let fields = NoteFields { text: Some(text), supersedes: vec![reference.to_owned()], ..NoteFields::default() };
        self.add_note(like, &fields, actor)
    }

    fn add_note(&self, note: Note, fields: &NoteFields, actor: Actor) -> Result<Saved> {
        self.check_may_record(actor)?;
        let note = self.write_note(note, fields, actor)?;
        let reopened = Self::open(self.home.clone())?;
        // The note is saved, so an index that is being rebuilt must not make this look like a failure.
        let similar = reopened.similar_notes(&note.text(), note.project.as_deref(), 4).unwrap_or_default().into_iter();
        let similar =
            similar.filter(|other| other.id != note.id && similarity(&other.text(), &note.text()) >= NEAR_DUPLICATE);
        Ok(Saved {
            similar: similar.map(|other| reopened.note_view(other)).collect::<Result<_>>()?,
            note: NoteView { redacted: fields.has_secrets(&Redactor::of(&self.record)?), ..reopened.note_view(note)? },
        })
    }

    pub fn edit_note(&self, reference: &str, fields: &NoteFields, actor: Actor) -> Result<NoteView> {
        if fields.text.is_some() || fields.title.is_some() {
            self.check_may_record(actor)?;
        }
        let saved = self.note_view(self.write_note(self.note_called(reference)?, fields, actor)?)?;
        Ok(NoteView { redacted: fields.has_secrets(&Redactor::of(&self.record)?), ..saved })
    }

    /// Brings back the revision before the current one, as a new revision.
    pub fn undo_note(&self, reference: &str, actor: Actor) -> Result<NoteView> {
        let current = self.note_called(reference)?;
        if current.pinned {
            actor.check_may_change_rules()?;
        }
        let parent = self
            .record
            .revisions(current.id)?
            .into_iter()
            .rfind(|stored| current.parents.contains(&stored.note.revision));
        let parent = parent.ok_or_else(|| {
            Refusal::invalid(format!("{reference} has no earlier revision; `hansard notes reject` withdraws it"))
        })?;
        self.note_view(self.write_note(parent.note, &NoteFields::default(), actor)?)
    }

    /// Refuses what an agent writes during work that is off the record, or in a project that is excluded.
    pub(crate) fn check_may_record(&self, actor: Actor) -> Result<()> {
        if actor == Actor::Person {
            return Ok(());
        } else if self.home.is_set(OFF_SWITCH) {
            return Err(Refusal::invalid(format!(
                "nothing was saved, because {OFF_SWITCH} keeps this work off the record"
            )));
        }
        let gate = Gate::new(&self.config, &self.home)?;
        let is_barred = match &self.home.reach.current {
            Some(key) => gate.bars_project(key),
            None => gate.excludes_anything() && gate.bars_path(&self.home.cwd.to_string_lossy()),
        };
        if is_barred {
            return Err(Refusal::invalid(
                "nothing was saved, because capture.exclude keeps this project out of the record",
            ));
        }
        Ok(())
    }

    pub(crate) fn note_called(&self, reference: &str) -> Result<Note> {
        Ok(self.record.note(self.resolve(reference, RefKind::Note)?)?.context("the note has just been forgotten")?.note)
    }

    fn write_note(&self, mut note: Note, fields: &NoteFields, actor: Actor) -> Result<Note> {
        self.home.reach.check_global(fields.global == Some(true))?;
        let was_pinned = note.pinned;
        // A teammate's pinned note becomes the user's rule only if the user pins it.
        note.pinned &= note.author.is_none();
        self.apply(&mut note, fields)?;
        let replaced = fields.supersedes.iter().map(|old| self.note_called(old)).collect::<Result<Vec<_>>>()?;
        if !replaced.is_empty() && (note.state != NoteState::Active || replaced.iter().any(|old| old.id == note.id)) {
            return Err(Refusal::invalid("a note can be replaced only by another that still holds"));
        }
        note.pinned |= fields.pinned.is_none() && replaced.iter().any(|old| old.pinned && old.author.is_none());
        if was_pinned || note.pinned || replaced.iter().any(|old| old.pinned) {
            actor.check_may_change_rules()?;
        }
        let origin = actor.origin();
        let saved = self.writable()?.write(|tx| {
            match fields.global {
                Some(true) => note.project = None,
                Some(false) => note.project = Some(self.place("".as_ref()).settle(tx)?.0.key),
                None => {}
            }
            let saved = save(tx, note, origin, Time::now())?;
            replaced.iter().try_for_each(|old| supersede(tx, old.id, saved.id, origin, Time::now()))?;
            anyhow::Ok(saved)
        })?;
        self.home.nudge();
        Ok(saved)
    }

    /// The standing notes of a project, and the global ones, that best match a text.
    pub(crate) fn similar_notes(&self, text: &str, project: Option<&str>, limit: usize) -> Result<Vec<Note>> {
        let scope = Scope { project: project.map(str::to_owned), ..Scope::default() };
        let request = SearchRequest {
            query: text.replace('"', " "),
            scope,
            kinds: vec![Kind::Note],
            limit: Some(limit),
            lexical: true,
            strict: true,
            ..SearchRequest::default()
        };
        let notes =
            self.search_quietly(&request)?.hits.into_iter().filter_map(|hit| self.record.note_at(hit.seq).transpose());
        Ok(notes
            .map(|stored| stored.map(|stored| stored.note))
            .filter(|note| note.as_ref().map_or(true, |note| note.stands(Time::now())))
            .collect::<Result<_, _>>()?)
    }

    /// The notes that belong in a session's context, most useful first.
    pub(crate) fn standing_notes(&self, project: Option<ProjectId>, trust: &Trust, now: Time) -> Result<Vec<Note>> {
        let mut candidates = self.record.notes(NoteOrder::Standing(None), 60)?;
        if project.is_some() {
            let order = if trust.has_no_teammates() { NoteOrder::OwnStanding } else { NoteOrder::Standing };
            candidates.extend(self.record.notes(order(project), 60)?);
        }
        let mut notes = Vec::new();
        for stored in candidates {
            if stored.note.stands(now) && trust.covers_note(&self.record, &stored)? {
                notes.push(stored.note);
            }
        }
        notes.sort_by_key(|note| {
            std::cmp::Reverse((note.pinned, note.importance, note.origin != Origin::Curator, note.time))
        });
        Ok(notes)
    }

    /// Notes, latest first: the project's and the global ones.
    pub fn notes(&self, filter: &NoteFilter, paging: &Paging) -> Result<Page<NoteView>> {
        let projects =
            (!filter.all).then(|| self.projects_called(filter.project.as_deref().unwrap_or("."))).transpose()?;
        let (limit, now, mut found) = (page_size(paging.limit, 30), Time::now(), Vec::new());
        let mut before = cursor_numbers(paging.cursor.as_deref())?.map(|[time, seq]| (Time(time), seq));
        while found.len() <= limit {
            let page = self.record.notes(NoteOrder::Latest(before), 200)?;
            let Some(last) = page.last() else { break };
            before = Some((last.note.time, last.seq));
            found.extend(page.into_iter().filter(|stored| {
                let note = &stored.note;
                stored
                    .project
                    .zip(projects.as_ref())
                    .is_none_or(|(own, wanted)| wanted.iter().any(|project| project.id == own))
                    && filter.kind.map_or(note.kind != NoteKind::Skill, |kind| kind == note.kind)
                    && filter.tag.as_ref().is_none_or(|tag| note.tags.contains(&tag.to_lowercase()))
                    && (note.pinned || !filter.pinned)
                    && (filter.past
                        || (note.stands(now) && !matches!(note.status, Some(TaskStatus::Done | TaskStatus::Dropped))))
            }));
        }
        Page::of(
            found,
            limit,
            |last| format!("{}_{}", last.note.time.0, last.seq),
            |stored| self.note_view(stored.note),
        )
    }

    pub fn note_history(&self, reference: &str) -> Result<NoteHistory> {
        let note = self.note_called(reference)?;
        let earlier = self
            .record
            .revisions(note.id)?
            .into_iter()
            .rev()
            .map(|stored| stored.note)
            .filter(|other| other.revision != note.revision);
        let refs = |ids: &[Uid], kind| ids.iter().map(|id| Ref::new(kind, *id)).collect();
        let (source_refs, link_refs) = (refs(&note.sources, RefKind::Event), refs(&note.links, RefKind::Note));
        Ok(NoteHistory {
            earlier: earlier.take(MAX_LISTED).collect(),
            source_refs,
            link_refs,
            current: self.note_view(note)?,
        })
    }

    pub(crate) fn note_view(&self, note: Note) -> Result<NoteView> {
        Ok(NoteView {
            reference: note.reference(),
            fate: self.fate(&note)?,
            conflict: self.record.heads(note.id)?.len() > 1,
            redacted: false,
            note,
        })
    }

    /// Why a note no longer holds, as in "superseded by n-…: its title".
    pub(crate) fn fate(&self, note: &Note) -> Result<Option<String>> {
        let successor = note.superseded_by.map(|id| self.record.note(id)).transpose()?.flatten();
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
