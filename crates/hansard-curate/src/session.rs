//! One call per stretch of a session: it extends the summary, and proposes notes and facts.

use std::fmt::Write;
use std::time::Duration;

use anyhow::Result;
use hansard_derive::commands;
use hansard_gate::Outbound;
use hansard_home::Store;
use hansard_home::config::Curate;
use hansard_home::redact::Redactor;
use hansard_model::text::{clip, head, one_line};
use hansard_model::{Details, Event, Fact, Kind, Note, NoteKind, NoteState, Origin, Seq, Time, Uid};
use hansard_notes::{NEAR_DUPLICATE, similarity, titled};
use hansard_projects::Trust;
use hansard_recall::Recaller;
use hansard_request::Refusal;
use hansard_store::{Direction, Job, JobKind, Packed, Record, Session, StoredEvent, Thread, Tx};
use serde::Deserialize;
use serde_json::Value;

use crate::schema;
use crate::task::{Task, decode};

/// Of conversation in one call.
const MATERIAL_BYTES: usize = 40_000;
/// A session with less conversation than this is trivial.
const LEAST_BYTES: usize = 600;
const SUMMARY_BYTES: usize = 3000;
const MOST_NOTES: usize = 5;
const MOST_FACTS: usize = 8;
const NEAREST_NOTES: usize = 8;
const NOTE_BYTES: usize = 400;
/// Where a model's window is small, a call still takes this much conversation.
const LEAST_MATERIAL_BYTES: usize = 600;
/// A project's notes are looked over this long after its last session was curated.
const LOOK_OVER_AFTER: Duration = Duration::from_secs(3600);

const SUMMARY_FIELD: &str = r#""summary": a wiki-style summary of the whole session in at most 250 words of Markdown: goal, what was done and why, outcome, what is open. Extend the summary so far, and keep what still holds."#;
const NOTE_FIELDS: &str = r#""notes": a list, usually empty, of what a colleague would need in a month and could not get from the code: decisions with their reasons, the developer's stated preferences, causes of hard bugs. Each is {"action": "add" or "update" or "supersede", "target": the label of the existing note to update or supersede, "kind": "decision" or "preference" or "fact" or "fix" or "pattern", "title": one line, "body": a few sentences, "cites": the labels of the events that show it}. Leave out what an existing note already says, and what the agent only repeated from its memory.
"facts": a list, usually empty, of lasting statements about named things. Each is {"subject": a name, "predicate": a short verb, "object": a name or value, "cite": an event's label}."#;

/// The conversation after a job's mark, condensed and labelled.
#[derive(Default)]
pub struct Material {
    pub text: String,
    /// The event labelled `E1` is the first.
    events: Vec<Uid>,
    prompts: String,
    pub through: Seq,
    pub has_more: bool,
}

impl Material {
    /// Tool output is left out, and of tool calls only what was changed or run. So is work in another project, since
    /// what the model writes becomes part of this one.
    pub fn after(store: &Store, session: &Session, mut after: Seq, room: usize) -> Result<Option<Self>> {
        let record = &store.record;
        let mut outbound = Outbound::new(&store.home, &store.config, record, Default::default())?;
        let is_worth_it = session.author.is_none()
            && !outbound.bars_session(session)
            && session.prompts > 0
            && session.answers > 0
            && !hansard_recall::is_automated(session);
        let Some(main) = record.threads(session.id)?.into_iter().next().filter(|_| is_worth_it) else {
            return Ok(None);
        };
        let (mut material, is_first, mut said) = (Self::default(), after == 0, 0);
        'read: while let page @ [_, ..] = &record.thread_events(
            main.id,
            after,
            Direction::Forward,
            &[Kind::Prompt, Kind::Answer, Kind::ToolCall],
            500,
        )?[..]
        {
            for (at, stored @ StoredEvent { row, event }) in page.iter().enumerate() {
                let ends_turn = page.get(at + 1).is_none_or(|next| next.row.kind == Kind::Prompt);
                let line = match (row.kind, &event.details.command) {
                    // What a fork inherited is its parent's to tell.
                    _ if row.session != session.id || outbound.bars(session, stored)? => String::new(),
                    (Kind::Prompt, _) => format!("developer: {}", one_line(&event.text, 2000)),
                    (Kind::Answer, _) => {
                        format!("agent: {}", one_line(&event.text, if ends_turn { 1500 } else { 300 }))
                    }
                    (_, Some(command)) if commands::changes_things(command) => {
                        format!("ran: {}", one_line(command, 100))
                    }
                    _ => event
                        .details
                        .writes
                        .first()
                        .map(|file| {
                            format!(
                                "edited: {}",
                                hansard_projects::relative(file, session.cwd.as_deref(), session.root.as_deref())
                            )
                        })
                        .unwrap_or_default(),
                };
                if material.text.len() + line.len() > room && !material.events.is_empty() {
                    material.has_more = true;
                    break 'read;
                }
                (after, material.through) = (row.seq, row.seq);
                if !line.is_empty() && !material.text.trim_end().ends_with(&line) {
                    material.events.push(row.uid);
                    writeln!(material.text, "E{} {}", material.events.len(), clip(&line, room.min(2100)))?;
                    said += if row.kind == Kind::ToolCall { 0 } else { event.text.len() };
                    material.prompts.extend((row.kind == Kind::Prompt).then(|| one_line(&event.text, 300) + "\n"));
                }
            }
        }
        Ok((material.has_more || said >= if is_first { LEAST_BYTES } else { 1 }).then_some(material))
    }

    fn cited(&self, label: &str) -> Option<Uid> {
        labelled(&self.events, label, 'E').copied()
    }
}

fn labelled<'a, T>(items: &'a [T], label: &str, letter: char) -> Option<&'a T> {
    items.get(label.trim().strip_prefix(letter)?.parse::<usize>().ok()?.checked_sub(1)?)
}

/// How much conversation fits a prompt of `room` bytes, of which the summary so far takes some and the notes a fifth.
pub fn room_for_material(room: usize, summary_bytes: usize) -> usize {
    let instructions = SUMMARY_FIELD.len() + NOTE_FIELDS.len() + 150;
    (room - room / 5).saturating_sub(instructions + summary_bytes).clamp(LEAST_MATERIAL_BYTES, MATERIAL_BYTES)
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

/// The notes that the model is shown, within `room` bytes: those like the conversation, and the most important.
fn nearest_notes(store: &Store, session: &Session, material: &Material, mut room: usize) -> Result<Vec<Note>> {
    let trust = Trust::of(&store.home, &store.record, Some(&session.project))?;
    let mut candidates =
        Recaller::of(store).similar_notes(&material.prompts, Some(&session.address.key), NEAREST_NOTES)?;
    let mut standing = Recaller::of(store).standing_notes(&[(session.project.id, trust.clone())], Time::now())?;
    standing.retain(|note| note.project.as_ref() == Some(&session.address.key));
    candidates.extend(standing.into_iter().take(NEAREST_NOTES / 2));
    let mut nearest: Vec<Note> = Vec::new();
    for note in candidates {
        // What the model writes is shared with this address, and another of the project's may be private.
        let is_here = note.project.as_ref().is_none_or(|key| *key == session.address.key);
        // The model could pass a teammate's words on as a note of its own, which is injected.
        let Some(stored) = store.record.note(note.id)? else { continue };
        let is_trusted = trust.covers_note(&store.record, &stored)?;
        let bytes = note.text().len().min(NOTE_BYTES) + 5;
        if is_here && is_trusted && bytes <= room && nearest.iter().all(|near| near.id != note.id) {
            room -= bytes;
            nearest.push(note);
        }
    }
    Ok(nearest)
}

pub fn prompt(config: &Curate, material: &Material, summary: &str, nearest: &[Note]) -> String {
    let fields = [(config.summaries, SUMMARY_FIELD), (config.notes, NOTE_FIELDS)]
        .map(|(is_on, field)| if is_on { field } else { "" })
        .join("\n");
    let notes: String = (1..)
        .zip(nearest)
        .map(|(number, note)| format!("N{number} {}\n", one_line(&note.text(), NOTE_BYTES)))
        .collect();
    format!(
        "# Summary so far\n{summary}\n\n# Existing notes\n{notes}\n# New events\n{}\n# Your reply\nA JSON object with these fields:\n{fields}\n",
        material.text
    )
}

#[derive(Deserialize)]
struct Reply {
    summary: Option<String>,
    /// Each is decoded alone, so that one bad entry does not cost the others.
    notes: Option<Vec<Value>>,
    facts: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct Proposal {
    action: String,
    target: Option<String>,
    kind: NoteKind,
    title: String,
    #[serde(default)]
    body: String,
    cites: Vec<String>,
}

#[derive(Deserialize)]
struct Claim {
    subject: String,
    predicate: String,
    object: String,
    cite: String,
}

pub fn task(store: &Store, job: &Job, room: usize) -> Result<Option<Task>> {
    let config = store.config.curate.clone();
    let Some(session) =
        store.record.session(hansard_model::SessionId(job.subject))?.filter(|_| config.summaries || config.notes)
    else {
        return Ok(None);
    };
    let earlier = store.record.event_by_uid(Uid::summary_of(session.uid))?.map(|summary| summary.event.text);
    let for_material = room_for_material(room, earlier.as_ref().map_or(0, String::len));
    let Some(material) = Material::after(store, &session, job.done_through, for_material)? else { return Ok(None) };
    let nearest = if config.notes { nearest_notes(store, &session, &material, room / 5)? } else { Vec::new() };
    let schema = reply_schema(&config);
    let (prompt, started_from) =
        (prompt(&config, &material, earlier.as_deref().unwrap_or_default(), &nearest), job.done_through);
    let apply = move |tx: &Tx, answer: &str, job: &mut Job, now: Time| {
        let Some(reply) = decode::<Reply>(answer) else { return Ok(None) };
        let summary = reply
            .summary
            .filter(|summary| summary.split_whitespace().count() >= 3 && !summary.contains("wiki-style summary"));
        if if config.summaries { summary.is_none() } else { reply.notes.is_none() } {
            return Ok(None);
        }
        // If anything that the model saw has been forgotten meanwhile, so is its answer.
        let mut is_intact = job.done_through == started_from
            && (earlier.is_none() || tx.event_row_by_uid(Uid::summary_of(session.uid))?.is_some());
        for event in &material.events {
            is_intact &= tx.event_row_by_uid(*event)?.is_some();
        }
        let Some(session) = tx.session(session.id)?.filter(|_| is_intact) else { return Ok(Some(())) };
        if let Some(summary) = summary.filter(|_| config.summaries) {
            save_summary(tx, &session, &summary)?;
        }
        if config.notes {
            let proposals = reply.notes.into_iter().flatten().filter_map(|note| serde_json::from_value(note).ok());
            proposals
                .take(MOST_NOTES)
                .try_for_each(|proposal| save_note(tx, &session, proposal, &material, &nearest, now))?;
            let claims = reply.facts.into_iter().flatten().filter_map(|fact| serde_json::from_value(fact).ok());
            claims.take(MOST_FACTS).try_for_each(|claim| save_fact(tx, &session, claim, &material))?;
        }
        for kind in [(config.notes, JobKind::Consolidate), (config.skills, JobKind::Skill)]
            .into_iter()
            .filter_map(|(is_on, kind)| is_on.then_some(kind))
        {
            let other = tx.job(kind, session.address.id.0)?;
            tx.put_job(&Job { due: other.due.or(Some(now + LOOK_OVER_AFTER)), ..other })?;
        }
        job.done_through = material.through;
        if material.has_more {
            job.not_before = now;
        } else if job.new_bytes == 0 {
            (job.due, job.urgent) = (None, false);
        }
        Ok(Some(()))
    };
    Ok(Some(Task { prompt, schema, apply: Box::new(apply) }))
}

fn save_summary(tx: &Tx, session: &Session, summary: &str) -> Result<()> {
    let text = clip(Redactor::of(tx)?.cleaned(summary).trim(), SUMMARY_BYTES).into_owned();
    let event = Event {
        uid: Uid::summary_of(session.uid),
        kind: Kind::Summary,
        time: session.ended,
        text,
        details: Details::default(),
    };
    let thread = Thread { id: Default::default(), name: "curator".to_owned(), tokens: Default::default() };
    Ok(tx.append(session, &session.info(&thread), Packed::all(vec![event])?, true).map(drop)?)
}

/// Whether only the curator has ever written this note.
pub fn is_own(record: &Record, note: Uid) -> Result<bool> {
    let revisions = record.revisions(note)?;
    Ok(!revisions.is_empty()
        && revisions.iter().all(|stored| stored.note.origin == Origin::Curator && stored.note.author.is_none()))
}

fn save_note(
    tx: &Tx,
    session: &Session,
    proposal: Proposal,
    material: &Material,
    nearest: &[Note],
    now: Time,
) -> Result<()> {
    let sources = proposal
        .cites
        .iter()
        .take(8)
        .map(|label| material.cited(label))
        .collect::<Option<Vec<Uid>>>()
        .unwrap_or_default();
    let (title, body) = titled(&proposal.body, Some(&proposal.title), &Redactor::of(tx)?);
    let body = clip(&body, 1500).into_owned();
    let is_plain_kind = !matches!(proposal.kind, NoteKind::Task | NoteKind::Diary | NoteKind::Skill);
    if sources.is_empty()
        || proposal.title.split_whitespace().count() < 3
        || !is_plain_kind
        || !matches!(proposal.action.as_str(), "add" | "update" | "supersede")
    {
        return Ok(());
    }
    let mut note = Note {
        kind: proposal.kind,
        title,
        body,
        importance: 2,
        project: Some(session.address.key.clone()),
        sources,
        ..Note::default()
    };
    // Superseded notes count too, or an agent that repeats one would bring it back.
    let mut is_known = false;
    for other in tx.notes_of(session.project.id) {
        let other = other?.note;
        if says_the_same(&note, &other) {
            if other.state == NoteState::Rejected {
                return Ok(());
            }
            is_known = true;
        }
    }
    let target = proposal.target.filter(|_| proposal.action != "add").and_then(|label| labelled(nearest, &label, 'N'));
    if let Some(old) = target.map(|old| tx.note(old.id)).transpose()?.flatten().map(|stored| stored.note) {
        if !is_own(tx, old.id)? {
            // What a person wrote stands. A disagreement goes beside it.
            note.links.push(old.id);
        } else if proposal.action == "update" {
            note.sources.extend(old.sources.iter().take(24));
            return hansard_notes::save(tx, Note { id: old.id, ..note }, Origin::Curator, now).map(drop);
        } else {
            return hansard_notes::supersede(
                tx,
                old.id,
                hansard_notes::save(tx, note, Origin::Curator, now)?.id,
                Origin::Curator,
                now,
            );
        }
    }
    if !is_known {
        hansard_notes::save(tx, note, Origin::Curator, now)?;
    }
    Ok(())
}

fn says_the_same(note: &Note, other: &Note) -> bool {
    similarity(head(&other.text(), 4000), &note.text()) >= NEAR_DUPLICATE
}

fn save_fact(
    tx: &Tx,
    session: &Session,
    Claim { subject, predicate, object, cite }: Claim,
    material: &Material,
) -> Result<()> {
    // A name that is not in the conversation was made up.
    let is_grounded = material.text.to_lowercase().contains(subject.trim().to_lowercase().as_str());
    let Some(source) =
        material.cited(&cite).filter(|_| is_grounded).map(|event| tx.event_row_by_uid(event)).transpose()?.flatten()
    else {
        return Ok(());
    };
    let project = Some(session.address.key.clone());
    let fact = Fact {
        subject,
        predicate,
        object,
        valid_from: source.time,
        origin: Origin::Curator,
        project,
        source: Some(source.uid),
        ..Fact::default()
    };
    match hansard_notes::assert(tx, fact, false) {
        Err(error) if !error.is::<Refusal>() => Err(error),
        _ => Ok(()),
    }
}
