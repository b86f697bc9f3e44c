//! Looks over a project's notes for near-duplicates and contradictions. Every change is a revision, and can be undone.

use anyhow::Result;
use hansard_home::Store;
use hansard_home::redact::Redactor;
use hansard_model::text::{clip, one_line};
use hansard_model::{AddressId, Note, Origin, Time, Uid};
use hansard_notes::{save, similarity, supersede, title_and_body};
use hansard_projects::Trust;
use hansard_store::{Address, Job, Project, Record, Tx};
use serde::Deserialize;
use serde_json::Value;

use super::proposals::is_curators_own;
use crate::budget::DAY;
use crate::schema;
use crate::task::{AnswerHandler, Outcome, Task, decode};

/// Only this many of a project's notes, the highest in rank, are compared.
const MOST_NOTES: usize = 120;
/// How much of a note is compared, and shown to the model.
const NOTE_BYTES: usize = 1500;
/// Notes that share less of their words than this are about different things.
const RELATED: f32 = 0.3;
const MOST_PAIRS: usize = 8;
/// The most that a pair takes of a prompt.
const PAIR_BYTES: usize = 3100;
/// A job remembers this many pairs, so as not to ask about them again.
const REMEMBERED_PAIRS: usize = 500;
const MERGED_BODY_BYTES: usize = 2000;
const MERGED_SOURCES: usize = 32;

const INSTRUCTIONS: &str = concat!(
    r#"A JSON object with the field "pairs": a list with, for each pair, {"pair": its number, "action": "merge" if "#,
    r#"both say the same thing, "replace" if the newer contradicts the older, or else "keep"}. For a merge also "#,
    r#"give "title" (one line) and "body", with every detail of both."#,
);

/// The call about the related notes at an address, with a prompt of at most about `room` bytes.
pub fn task(store: &Store, job: &Job, address: AddressId, room: usize) -> Result<Option<Task>> {
    let Some(address) = store.record.address_by_id(address)? else { return Ok(None) };
    if !store.config.curate.notes {
        return Ok(None);
    }
    let Some(project) = store.record.project_at(address.id)? else { return Ok(None) };
    let notes = notes_to_compare(store, &project, &address)?;
    let most_pairs = (room.saturating_sub(INSTRUCTIONS.len()) / PAIR_BYTES).clamp(1, MOST_PAIRS);
    let pairs = related_pairs(&store.record, &notes, &job.asked, most_pairs)?;
    if pairs.is_empty() {
        return Ok(None);
    }
    Ok(Some(Task { prompt: prompt(&pairs), schema: reply_schema(), handler: Box::new(Comparison { pairs }) }))
}

/// The notes at an address that still hold and are not tasks, oldest first.
fn notes_to_compare(store: &Store, project: &Project, address: &Address) -> Result<Vec<Note>> {
    let trust = Trust::of(&store.home, &store.record, Some(project))?;
    let mut notes = Vec::new();
    for stored in store.record.ranked_notes(Some(project.id), !trust.has_no_teammates()) {
        let stored = stored?;
        // A merge takes text from one note into another, and the project's other addresses may be shared differently.
        let is_here = stored.note.project.as_ref() == Some(&address.key);
        if is_here
            && stored.note.status.is_none()
            && stored.note.stands(Time::now())
            && trust.covers_note(&store.record, &stored)?
        {
            notes.push(stored.note);
        }
        if notes.len() == MOST_NOTES {
            break;
        }
    }
    notes.sort_by_key(|note| note.time);
    Ok(notes)
}

/// Pairs each of the curator's own notes with the first later one that is related to it and has not been `asked` about.
fn related_pairs(record: &Record, notes: &[Note], asked: &[Uid], most: usize) -> Result<Vec<Pair>> {
    let texts: Vec<String> = notes.iter().map(shown_text).collect();
    let mut pairs = Vec::new();
    for (at, older) in notes.iter().enumerate() {
        if pairs.len() == most {
            break;
        }
        if !is_curators_own(record, older.id)? {
            continue;
        }
        let related = (at + 1..notes.len()).filter(|later| similarity(&texts[at], &texts[*later]) >= RELATED);
        let mut candidates = related.map(|later| Pair { older: older.clone(), newer: notes[later].clone() });
        if let Some(pair) = candidates.find(|pair| !asked.contains(&pair.key())) {
            pairs.push(pair);
        }
    }
    Ok(pairs)
}

fn shown_text(note: &Note) -> String {
    one_line(&note.text(), NOTE_BYTES)
}

fn prompt(pairs: &[Pair]) -> String {
    let dated = |note: &Note| format!("({}) {}", note.time.day(), shown_text(note));
    let mut listed = String::new();
    for (number, Pair { older, newer }) in (1..).zip(pairs) {
        listed += &format!("# Pair {number}\nolder: {}\nnewer: {}\n\n", dated(older), dated(newer));
    }
    format!("{listed}# Your reply\n{INSTRUCTIONS}\n")
}

fn reply_schema() -> Value {
    let verdict = schema::object([
        ("pair", schema::number()),
        ("action", schema::one_of(&["merge", "replace", "keep"])),
        ("title", schema::or_null(schema::text())),
        ("body", schema::or_null(schema::text())),
    ]);
    schema::object([("pairs", schema::list(verdict))])
}

#[derive(Deserialize)]
struct Verdicts {
    pairs: Vec<Verdict>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Verdict {
    /// The pair's number, counting from 1.
    pair: usize,
    action: String,
    title: Option<String>,
    body: Option<String>,
}

/// The pairs that a call was about.
struct Comparison {
    pairs: Vec<Pair>,
}

impl AnswerHandler for Comparison {
    fn apply(self: Box<Self>, tx: &Tx, answer: &str, job: &mut Job, now: Time) -> Result<Outcome> {
        let Some(verdicts) = decode::<Verdicts>(answer) else { return Ok(Outcome::Unusable) };
        for verdict in verdicts.pairs {
            if let Some(pair) = verdict.pair.checked_sub(1).and_then(|at| self.pairs.get(at)) {
                pair.carry_out(tx, &verdict, now)?;
            }
        }
        job.asked.splice(0..0, self.pairs.iter().map(Pair::key));
        job.asked.truncate(REMEMBERED_PAIRS);
        job.due = None;
        job.not_before = now + DAY;
        Ok(Outcome::Accepted)
    }
}

/// Two notes that may say the same or contradict each other. Only the curator has written the older.
struct Pair {
    older: Note,
    newer: Note,
}

impl Pair {
    /// It is made of the revisions, so a pair is asked about again once either note has changed.
    fn key(&self) -> Uid {
        Uid::of(&[&self.older.revision.to_string(), &self.newer.revision.to_string()])
    }

    fn carry_out(&self, tx: &Tx, verdict: &Verdict, now: Time) -> Result<()> {
        let asks_for_change = matches!(verdict.action.as_str(), "merge" | "replace");
        if !asks_for_change || !is_unchanged(tx, &self.older)? || !is_unchanged(tx, &self.newer)? {
            return Ok(());
        }
        // If the older note's details could not be merged into the newer, the older must stay.
        if verdict.action == "merge" && !self.merge(tx, verdict, now)? {
            return Ok(());
        }
        supersede(tx, self.older.id, self.newer.id, Origin::Curator, now)
    }

    /// Gives the newer note the merged text. False if the verdict has none, or that note is not the curator's to
    /// revise.
    fn merge(&self, tx: &Tx, verdict: &Verdict, now: Time) -> Result<bool> {
        let Verdict { title: Some(title), body: Some(body), .. } = verdict else { return Ok(false) };
        if title.trim().is_empty() || !is_curators_own(tx, self.newer.id)? {
            return Ok(false);
        }
        let (title, body) = title_and_body(body, Some(title), &Redactor::of(tx)?);
        let body = clip(&body, MERGED_BODY_BYTES).into_owned();
        let sources = self.newer.sources.iter().chain(&self.older.sources).copied().take(MERGED_SOURCES).collect();
        save(tx, Note { title, body, sources, ..self.newer.clone() }, Origin::Curator, now)?;
        Ok(true)
    }
}

fn is_unchanged(tx: &Tx, note: &Note) -> Result<bool> {
    Ok(tx.note(note.id)?.is_some_and(|stored| stored.note.revision == note.revision))
}
