//! Checks the notes and facts that a model proposes for a session, and stores those that hold.

use anyhow::Result;
use hansard_home::redact::Redactor;
use hansard_model::text::{clip, head};
use hansard_model::{Fact, Note, NoteKind, NoteState, Origin, Time, Uid};
use hansard_notes::{NEAR_DUPLICATE, save, similarity, supersede, title_and_body};
use hansard_request::Refusal;
use hansard_store::{Record, Session, Tx};
use serde::Deserialize;

use super::material::{Material, labelled};

/// The importance of every note that the curator writes, from 1 to 5.
pub const IMPORTANCE: u8 = 2;
const LEAST_TITLE_WORDS: usize = 3;
const BODY_BYTES: usize = 1500;
const MOST_CITES: usize = 8;
/// How many of a note's sources an update of it keeps.
const MOST_EARLIER_SOURCES: usize = 24;
/// How much of an existing note is compared with a proposed one.
const COMPARED_BYTES: usize = 4000;

#[derive(Deserialize)]
pub struct ProposedNote {
    action: String,
    /// The label of the existing note to update or supersede.
    target: Option<String>,
    kind: NoteKind,
    title: String,
    #[serde(default)]
    body: String,
    /// The labels of the events that show it.
    cites: Vec<String>,
}

#[derive(Deserialize)]
pub struct ProposedFact {
    subject: String,
    predicate: String,
    object: String,
    cite: String,
}

/// What the model was shown, to which the labels in its proposals refer.
pub struct Shown<'a> {
    pub session: &'a Session,
    pub material: &'a Material,
    pub notes: &'a [Note],
}

/// Whether only the curator has ever written this note.
pub fn is_curators_own(record: &Record, note: Uid) -> Result<bool> {
    let revisions = record.revisions(note)?;
    Ok(!revisions.is_empty()
        && revisions.iter().all(|stored| stored.note.origin == Origin::Curator && stored.note.author.is_none()))
}

impl ProposedNote {
    /// Stores the note, unless it is malformed, adds nothing, or says what the user has rejected.
    pub fn save(&self, tx: &Tx, shown: &Shown, now: Time) -> Result<()> {
        let Some(mut note) = self.to_note(shown, &Redactor::of(tx)?) else { return Ok(()) };
        // Superseded notes count too, or an agent that repeats one would bring it back.
        let mut is_known = false;
        for other in tx.notes_of(shown.session.project.id) {
            let other = other?.note;
            if says_the_same(&note, &other) {
                if other.state == NoteState::Rejected {
                    return Ok(());
                }
                is_known = true;
            }
        }

        if let Some(old) = self.target_note(tx, shown)? {
            if is_curators_own(tx, old.id)? {
                return self.replace(tx, &old, note, now);
            }
            // What a person wrote stands, so a note that disagrees with it is only linked to it.
            note.links.push(old.id);
        }
        if !is_known {
            save(tx, note, Origin::Curator, now)?;
        }
        Ok(())
    }

    /// None if the proposal is malformed, cites nothing, or cites an event that the model was not shown.
    fn to_note(&self, shown: &Shown, redactor: &Redactor) -> Option<Note> {
        let cites = self.cites.iter().take(MOST_CITES);
        let sources: Vec<Uid> = cites.map(|label| shown.material.cited(label)).collect::<Option<_>>()?;
        if sources.is_empty()
            || self.title.split_whitespace().count() < LEAST_TITLE_WORDS
            || matches!(self.kind, NoteKind::Task | NoteKind::Diary | NoteKind::Skill)
            || !matches!(self.action.as_str(), "add" | "update" | "supersede")
        {
            return None;
        }
        let (title, body) = title_and_body(&self.body, Some(&self.title), redactor);
        Some(Note {
            kind: self.kind,
            title,
            body: clip(&body, BODY_BYTES).into_owned(),
            importance: IMPORTANCE,
            project: Some(shown.session.address.key.clone()),
            sources,
            ..Note::default()
        })
    }

    /// The note that is to be updated or superseded, as it is now.
    fn target_note(&self, tx: &Tx, shown: &Shown) -> Result<Option<Note>> {
        if self.action == "add" {
            return Ok(None);
        }
        let target = self.target.as_ref().and_then(|label| labelled(shown.notes, label, 'N'));
        let Some(target) = target else { return Ok(None) };
        Ok(tx.note(target.id)?.map(|stored| stored.note))
    }

    /// Puts `note` in the place of `old`: as its next revision for an update, and otherwise as its successor.
    fn replace(&self, tx: &Tx, old: &Note, mut note: Note, now: Time) -> Result<()> {
        if self.action == "update" {
            note.sources.extend(old.sources.iter().take(MOST_EARLIER_SOURCES));
            save(tx, Note { id: old.id, ..note }, Origin::Curator, now)?;
            return Ok(());
        }
        let successor = save(tx, note, Origin::Curator, now)?;
        supersede(tx, old.id, successor.id, Origin::Curator, now)
    }
}

fn says_the_same(note: &Note, other: &Note) -> bool {
    similarity(head(&other.text(), COMPARED_BYTES), &note.text()) >= NEAR_DUPLICATE
}

impl ProposedFact {
    /// Stores the fact, unless the conversation does not bear it out or it is refused as a person's would be.
    pub fn save(self, tx: &Tx, shown: &Shown) -> Result<()> {
        let Self { subject, predicate, object, cite } = self;
        // A name that is not in the conversation was made up.
        if !shown.material.text.to_lowercase().contains(&subject.trim().to_lowercase()) {
            return Ok(());
        }
        let Some(event) = shown.material.cited(&cite) else { return Ok(()) };
        let Some(source) = tx.event_row_by_uid(event)? else { return Ok(()) };
        let fact = Fact {
            subject,
            predicate,
            object,
            valid_from: source.time,
            origin: Origin::Curator,
            project: Some(shown.session.address.key.clone()),
            source: Some(source.uid),
            ..Fact::default()
        };
        match hansard_notes::assert(tx, fact, false) {
            Err(error) if !error.is::<Refusal>() => Err(error),
            _ => Ok(()),
        }
    }
}
