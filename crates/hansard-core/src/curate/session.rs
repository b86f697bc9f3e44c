//! One call per stretch of a session: it extends the summary, and proposes notes and facts.

use std::fmt::Write;
use std::time::Duration;

use anyhow::Result;
use hansard_model::text::{clip, head, one_line};
use hansard_model::{Details, Event, Fact, Kind, Note, NoteKind, NoteState, Origin, Seq, Time, Uid};
use hansard_store::{Direction, Job, JobKind, NoteOrder, Packed, Record, Session, StoredEvent, Thread, Tx};
use serde::Deserialize;
use serde_json::Value;

use super::{Task, decode, summary_id};
use crate::config::Curate;
use crate::gate::Outbound;
use crate::notes::{self, NEAR_DUPLICATE, similarity, titled};
use crate::redact::Redactor;
use crate::sync::Trust;
use crate::{Hansard, graph};

/// Of conversation in one call.
const MATERIAL_BYTES: usize = 40_000;
/// A session with less conversation than this is trivial.
const LEAST_BYTES: usize = 600;
const SUMMARY_BYTES: usize = 3000;
const MOST_NOTES: usize = 5;
const MOST_FACTS: usize = 8;
const NEAREST_NOTES: usize = 8;
/// A new note is compared with this many that stand, and as many that do not.
const COMPARED: usize = 1000;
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
    pub fn after(store: &Hansard, session: &Session, mut after: Seq) -> Result<Option<Self>> {
        let record = &store.record;
        let mut outbound = Outbound::new(&store.home, &store.config, record, Default::default())?;
        let is_worth_it = session.author.is_none()
            && !outbound.bars_session(session)
            && session.prompts > 0
            && session.answers > 0
            && !crate::recall::is_automated(session);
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
                    (_, Some(command)) if graph::changes_things(command) => format!("ran: {}", one_line(command, 100)),
                    _ => event
                        .details
                        .writes
                        .first()
                        .map(|file| {
                            format!(
                                "edited: {}",
                                crate::project::relative(file, session.cwd.as_deref(), session.root.as_deref())
                            )
                        })
                        .unwrap_or_default(),
                };
                if material.text.len() + line.len() > MATERIAL_BYTES && !material.events.is_empty() {
                    material.has_more = true;
                    break 'read;
                }
                (after, material.through) = (row.seq, row.seq);
                if !line.is_empty() && !material.text.trim_end().ends_with(&line) {
                    material.events.push(row.uid);
                    writeln!(material.text, "E{} {}", material.events.len(), clip(&line, 2100))?;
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

pub fn prompt(config: &Curate, material: &Material, summary: &str, nearest: &[Note]) -> String {
    let fields = [(config.summaries, SUMMARY_FIELD), (config.notes, NOTE_FIELDS)]
        .map(|(is_on, field)| if is_on { field } else { "" })
        .join("\n");
    let notes: String =
        (1..).zip(nearest).map(|(number, note)| format!("N{number} {}\n", one_line(&note.text(), 400))).collect();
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

pub fn task(store: &Hansard, job: &Job) -> Result<Option<Task>> {
    let config = store.config.curate.clone();
    let Some(session) = store.record.session(job.subject)?.filter(|_| config.summaries || config.notes) else {
        return Ok(None);
    };
    let Some(material) = Material::after(store, &session, job.done_through)? else { return Ok(None) };
    let earlier = store.record.event_by_uid(summary_id(session.uid))?.map(|summary| summary.event.text);
    let mut nearest = if config.notes {
        store.similar_notes(&material.prompts, Some(&session.project.key), NEAREST_NOTES)?
    } else {
        Vec::new()
    };
    let latest = store
        .record
        .notes(NoteOrder::Standing(Some(session.project.id)), NEAREST_NOTES / 2)?
        .into_iter()
        .map(|stored| stored.note);
    nearest.extend(
        latest.filter(|note| config.notes && !nearest.iter().any(|near| near.id == note.id)).collect::<Vec<_>>(),
    );
    // The model could pass a teammate's words on as a note of its own, which is injected.
    let trust = Trust::of(&store.home, &store.record, Some(&session.project))?;
    for note in std::mem::take(&mut nearest) {
        if store.record.note(note.id)?.map(|stored| trust.covers_note(&store.record, &stored)).transpose()?
            == Some(true)
        {
            nearest.push(note);
        }
    }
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
            && (earlier.is_none() || tx.event_row_by_uid(summary_id(session.uid))?.is_some());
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
            let other = tx.job(kind, session.project.id)?;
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
    Ok(Some(Task { prompt, apply: Box::new(apply) }))
}

fn save_summary(tx: &Tx, session: &Session, summary: &str) -> Result<()> {
    let text = clip(Redactor::of(tx)?.cleaned(summary).trim(), SUMMARY_BYTES).into_owned();
    let event = Event {
        uid: summary_id(session.uid),
        kind: Kind::Summary,
        time: session.ended,
        text,
        details: Details::default(),
    };
    let thread = Thread { id: 0, name: "curator".to_owned(), tokens: Default::default() };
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
        project: Some(session.project.key.clone()),
        sources,
        ..Note::default()
    };
    let retired = tx.retired_notes(session.project.id, COMPARED)?;
    if retired.iter().any(|other| other.note.state == NoteState::Rejected && says_the_same(&note, &other.note)) {
        return Ok(());
    }
    let target = proposal.target.filter(|_| proposal.action != "add").and_then(|label| labelled(nearest, &label, 'N'));
    if let Some(old) = target.map(|old| tx.note(old.id)).transpose()?.flatten().map(|stored| stored.note) {
        if !is_own(tx, old.id)? {
            // What a person wrote stands. A disagreement goes beside it.
            note.links.push(old.id);
        } else if proposal.action == "update" {
            note.sources.extend(old.sources.iter().take(24));
            return notes::save(tx, Note { id: old.id, ..note }, Origin::Curator, now).map(drop);
        } else {
            return notes::supersede(tx, old.id, notes::save(tx, note, Origin::Curator, now)?.id, Origin::Curator, now);
        }
    }
    // Superseded notes count too, or an agent that repeats one would bring it back.
    let standing = [Some(session.project.id), None].map(|project| tx.notes(NoteOrder::Standing(project), COMPARED));
    let standing = standing.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
    if !standing.iter().chain(&retired).any(|other| says_the_same(&note, &other.note)) {
        notes::save(tx, note, Origin::Curator, now)?;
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
    let project = Some(session.project.key.clone());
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
    match graph::assert_fact(tx, fact, false) {
        Err(error) if !error.is::<crate::Refusal>() => Err(error),
        _ => Ok(()),
    }
}
