//! One call for each stretch of a session: it extends the summary, and proposes notes and facts.

use std::time::Duration;

use anyhow::Result;
use hansard_home::Store;
use hansard_home::config::Curate;
use hansard_home::redact::Redactor;
use hansard_model::text::{clip, one_line};
use hansard_model::{Details, Event, Kind, Note, Seq, SessionId, ThreadId, Time, Tokens, Uid};
use hansard_projects::Trust;
use hansard_recall::Recaller;
use hansard_store::{Job, JobSubject, Packed, Session, Thread, Tx};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::material::Material;
use super::proposals::{ProposedFact, ProposedNote, Shown};
use crate::budget::estimated_tokens;
use crate::schema;
use crate::task::{AnswerHandler, Outcome, Task, all_remain, decode};

/// The most conversation that one call takes.
const MOST_MATERIAL_BYTES: usize = 40_000;
/// Where a model's window is small, a call still takes this much conversation.
const LEAST_MATERIAL_BYTES: usize = 600;
/// What the headings take of a prompt.
const HEADINGS_BYTES: usize = 150;
/// What the summary so far and the nearest notes typically add to a prompt.
const CONTEXT_TOKENS: u64 = 1200;

const NEAREST_NOTES: usize = 8;
/// How much of each of those notes the model is shown.
const NOTE_BYTES: usize = 400;
/// What a note's label and line break add to that.
const LABEL_BYTES: usize = 5;

const LEAST_SUMMARY_WORDS: usize = 3;
const SUMMARY_BYTES: usize = 3000;
const MOST_NOTES: usize = 5;
const MOST_FACTS: usize = 8;
/// A project's notes and skills are looked over this long after one of its sessions was curated.
const LOOK_OVER_AFTER: Duration = Duration::from_secs(3600);

const SUMMARY_FIELD: &str = concat!(
    r#""summary": a wiki-style summary of the whole session in at most 250 words of Markdown: goal, what was done "#,
    "and why, outcome, what is open. Extend the summary so far, and keep what still holds.",
);
const NOTE_FIELDS: &str = concat!(
    r#""notes": a list, usually empty, of what a colleague would need in a month and could not get from the code: "#,
    r#"decisions with their reasons, the developer's stated preferences, causes of hard bugs. Each is {"action": "#,
    r#""add" or "update" or "supersede", "target": the label of the existing note to update or supersede, "kind": "#,
    r#""decision" or "preference" or "fact" or "fix" or "pattern", "title": one line, "body": a few sentences, "#,
    r#""cites": the labels of the events that show it}. Leave out what an existing note already says, and what the "#,
    "agent only repeated from its memory.",
    "\n",
    r#""facts": a list, usually empty, of lasting statements about named things. Each is {"subject": a name, "#,
    r#""predicate": a short verb, "object": a name or value, "cite": an event's label}."#,
);

/// The call for the next stretch of a session, with a prompt of at most about `room` bytes.
pub fn task(store: &Store, job: &Job, session: SessionId, room: usize) -> Result<Option<Task>> {
    let config = store.config.curate.clone();
    let Some(session) = store.record.session(session)? else { return Ok(None) };
    if !config.summaries && !config.notes {
        return Ok(None);
    }
    let earlier = store.record.event_by_uid(Uid::summary_of(session.uid))?;
    let summary = earlier.as_ref().map_or("", |stored| &stored.event.text);
    let for_material = room_for_material(room, summary.len());
    let Some(material) = Material::after(store, &session, job.done_through, for_material)? else { return Ok(None) };
    let nearest =
        if config.notes { nearest_notes(store, &session, &material, room_for_notes(room))? } else { Vec::new() };

    let prompt = prompt(&config, &material, summary, &nearest);
    let schema = reply_schema(&config);
    let stretch =
        Stretch { config, session, started_from: job.done_through, had_summary: earlier.is_some(), material, nearest };
    Ok(Some(Task { prompt, schema, handler: Box::new(stretch) }))
}

/// The input tokens of each call that it would take to curate the rest of a session.
pub fn estimate_calls(store: &Store, session: &Session, mut after: Seq, room: usize) -> Result<Vec<u64>> {
    let mut calls = Vec::new();
    while let Some(material) = Material::after(store, session, after, room_for_material(room, 0))? {
        calls.push(estimated_tokens(&prompt(&store.config.curate, &material, "", &[])) + CONTEXT_TOKENS);
        if !material.has_more {
            break;
        }
        after = material.through;
    }
    Ok(calls)
}

fn room_for_notes(room: usize) -> usize {
    room / 5
}

/// How much conversation fits a prompt of `room` bytes, beside the instructions, the notes and the summary so far.
fn room_for_material(room: usize, summary_bytes: usize) -> usize {
    let instructions = SUMMARY_FIELD.len() + NOTE_FIELDS.len() + HEADINGS_BYTES;
    let left = (room - room_for_notes(room)).saturating_sub(instructions + summary_bytes);
    left.clamp(LEAST_MATERIAL_BYTES, MOST_MATERIAL_BYTES)
}

/// The notes that the model is shown, within `room` bytes: those like the conversation, and the most important.
fn nearest_notes(store: &Store, session: &Session, material: &Material, mut room: usize) -> Result<Vec<Note>> {
    let trust = Trust::of(&store.home, &store.record, Some(&session.project))?;
    let recaller = Recaller::of(store);
    let mut candidates = recaller.similar_notes(&material.prompts, Some(&session.address.key), NEAREST_NOTES)?;
    let mut standing = recaller.standing_notes(&[(session.project.id, trust.clone())], Time::now())?;
    standing.retain(|note| note.project.as_ref() == Some(&session.address.key));
    candidates.extend(standing.into_iter().take(NEAREST_NOTES / 2));

    let mut nearest: Vec<Note> = Vec::new();
    for note in candidates {
        let Some(stored) = store.record.note(note.id)? else { continue };
        // What the model writes is shared with this address, and another of the project's may be private.
        let is_here = note.project.as_ref().is_none_or(|key| *key == session.address.key);
        // The model could pass a teammate's words on in a note of its own, which would then be injected.
        let is_trusted = trust.covers_note(&store.record, &stored)?;
        let bytes = note.text().len().min(NOTE_BYTES) + LABEL_BYTES;
        if is_here && is_trusted && bytes <= room && nearest.iter().all(|near| near.id != note.id) {
            room -= bytes;
            nearest.push(note);
        }
    }
    Ok(nearest)
}

fn prompt(config: &Curate, material: &Material, summary: &str, nearest: &[Note]) -> String {
    let summary_field = if config.summaries { SUMMARY_FIELD } else { "" };
    let note_fields = if config.notes { NOTE_FIELDS } else { "" };
    let events = &material.text;
    let mut notes = String::new();
    for (number, note) in (1..).zip(nearest) {
        notes += &format!("N{number} {}\n", one_line(&note.text(), NOTE_BYTES));
    }
    format!(
        "# Summary so far\n{summary}\n\n\
         # Existing notes\n{notes}\n\
         # New events\n{events}\n\
         # Your reply\nA JSON object with these fields:\n{summary_field}\n{note_fields}\n"
    )
}

fn reply_schema(config: &Curate) -> Value {
    let note = schema::object([
        ("action", schema::one_of(&["add", "update", "supersede"])),
        ("target", schema::or_null(schema::text())),
        ("kind", schema::one_of(&["decision", "preference", "fact", "fix", "pattern"])),
        ("title", schema::text()),
        ("body", schema::text()),
        ("cites", schema::list(schema::text())),
    ]);
    let fact = schema::object(["subject", "predicate", "object", "cite"].map(|name| (name, schema::text())));
    let mut fields = Vec::new();
    if config.summaries {
        fields.push(("summary", schema::text()));
    }
    if config.notes {
        fields.extend([("notes", schema::list(note)), ("facts", schema::list(fact))]);
    }
    schema::object(fields)
}

#[derive(Deserialize)]
struct SessionReply {
    summary: Option<String>,
    notes: Option<Vec<Value>>,
    facts: Option<Vec<Value>>,
}

/// Decodes each entry of a list by itself, so that one bad entry does not cost the others.
fn well_formed<T: DeserializeOwned>(entries: Option<Vec<Value>>) -> impl Iterator<Item = T> {
    entries.into_iter().flatten().filter_map(|entry| serde_json::from_value(entry).ok())
}

/// A weak model may give a word or two, or repeat the instruction.
fn is_a_summary(text: &str) -> bool {
    text.split_whitespace().count() >= LEAST_SUMMARY_WORDS && !text.contains("wiki-style summary")
}

/// The stretch of a session that a call was about.
struct Stretch {
    config: Curate,
    session: Session,
    /// How far the session had been curated before.
    started_from: Seq,
    had_summary: bool,
    material: Material,
    nearest: Vec<Note>,
}

impl AnswerHandler for Stretch {
    fn apply(self: Box<Self>, tx: &Tx, answer: &str, job: &mut Job, now: Time) -> Result<Outcome> {
        let Some(reply) = decode::<SessionReply>(answer) else { return Ok(Outcome::Unusable) };
        let summary = reply.summary.filter(|summary| is_a_summary(summary));
        let is_usable = if self.config.summaries { summary.is_some() } else { reply.notes.is_some() };
        if !is_usable {
            return Ok(Outcome::Unusable);
        }
        // If anything that the model saw has been forgotten meanwhile, its answer is dropped.
        let is_intact = self.is_intact(tx, job)?;
        let Some(session) = tx.session(self.session.id)? else { return Ok(Outcome::Accepted) };
        if !is_intact {
            return Ok(Outcome::Accepted);
        }

        if self.config.summaries
            && let Some(summary) = summary
        {
            save_summary(tx, &session, &summary)?;
        }
        if self.config.notes {
            let shown = Shown { session: &session, material: &self.material, notes: &self.nearest };
            for note in well_formed::<ProposedNote>(reply.notes).take(MOST_NOTES) {
                note.save(tx, &shown, now)?;
            }
            for fact in well_formed::<ProposedFact>(reply.facts).take(MOST_FACTS) {
                fact.save(tx, &shown)?;
            }
            queue_look_over(tx, JobSubject::Consolidate(session.address.id), now)?;
        }
        if self.config.skills {
            queue_look_over(tx, JobSubject::Skill(session.address.id), now)?;
        }
        self.advance(job, now);
        Ok(Outcome::Accepted)
    }
}

impl Stretch {
    /// Whether the record still has all that the model was shown of the session.
    fn is_intact(&self, tx: &Tx, job: &Job) -> Result<bool> {
        let summary_stands = job.done_through == self.started_from
            && (!self.had_summary || tx.event_row_by_uid(Uid::summary_of(self.session.uid))?.is_some());
        let events_remain = all_remain(tx, &self.material.events)?;
        Ok(summary_stands && events_remain)
    }

    /// Moves the job past this stretch. It leaves the queue unless more of the session waits.
    fn advance(&self, job: &mut Job, now: Time) {
        job.done_through = self.material.through;
        if self.material.has_more {
            job.not_before = now;
        } else if job.new_bytes == 0 {
            job.due = None;
            job.urgent = false;
        }
    }
}

/// Queues one of a project's own jobs, unless it is waiting already.
fn queue_look_over(tx: &Tx, subject: JobSubject, now: Time) -> Result<()> {
    let mut job = tx.job(subject)?;
    job.due.get_or_insert(now + LOOK_OVER_AFTER);
    Ok(tx.put_job(&job)?)
}

fn save_summary(tx: &Tx, session: &Session, summary: &str) -> Result<()> {
    let event = Event {
        uid: Uid::summary_of(session.uid),
        kind: Kind::Summary,
        time: session.ended,
        text: clip(Redactor::of(tx)?.cleaned(summary).trim(), SUMMARY_BYTES).into_owned(),
        details: Details::default(),
    };
    let thread = Thread { id: ThreadId::default(), name: "curator".to_owned(), tokens: Tokens::default() };
    tx.append(session, &session.info(&thread), Packed::all(vec![event])?, true)?;
    Ok(())
}
