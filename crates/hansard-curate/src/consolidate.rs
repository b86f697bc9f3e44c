//! Looks over a project's notes for near-duplicates and contradictions. Every change is a revision, and can be undone.

use anyhow::Result;
use hansard_home::Store;
use hansard_home::redact::Redactor;
use hansard_model::text::{clip, one_line};
use hansard_model::{Note, Origin, Time, Uid};
use hansard_notes::{similarity, titled};
use hansard_projects::Trust;
use hansard_store::{Job, Tx};
use serde::Deserialize;

use crate::schedule::DAY;
use crate::schema;
use crate::session::is_own;
use crate::task::{Task, decode};

const NOTES: usize = 120;
const PAIRS: usize = 8;
/// The most that a pair takes of a prompt.
const PAIR_BYTES: usize = 3100;
/// Notes that share less of their words than this are about different things.
const RELATED: f32 = 0.3;
const REMEMBERED_PAIRS: usize = 500;

const INSTRUCTIONS: &str = r#"A JSON object with the field "pairs": a list with, for each pair, {"pair": its number, "action": "merge" if both say the same thing, "replace" if the newer contradicts the older, or else "keep"}. For a merge also give "title" (one line) and "body", with every detail of both."#;

#[derive(Deserialize)]
struct Reply {
    pairs: Vec<Verdict>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Verdict {
    pair: usize,
    action: String,
    title: Option<String>,
    body: Option<String>,
}

fn key((older, newer): &(Note, Note)) -> Uid {
    Uid::of(&[&older.revision.to_string(), &newer.revision.to_string()])
}

pub fn task(store: &Store, job: &Job, room: usize) -> Result<Option<Task>> {
    let Some(address) =
        store.record.address_by_id(hansard_model::AddressId(job.subject))?.filter(|_| store.config.curate.notes)
    else {
        return Ok(None);
    };
    let Some(project) = store.record.project_at(address.id)? else { return Ok(None) };
    let trust = Trust::of(&store.home, &store.record, Some(&project))?;
    let mut standing = Vec::new();
    for stored in store.record.ranked_notes(Some(project.id), !trust.has_no_teammates()) {
        let stored = stored?;
        // A merge takes text from one note into another, and the project's other addresses may be shared differently.
        let is_here = stored.note.project.as_ref() == Some(&address.key);
        if is_here
            && stored.note.status.is_none()
            && stored.note.stands(Time::now())
            && trust.covers_note(&store.record, &stored)?
        {
            standing.push(stored.note);
        }
        if standing.len() == NOTES {
            break;
        }
    }
    let most_pairs = (room.saturating_sub(INSTRUCTIONS.len()) / PAIR_BYTES).clamp(1, PAIRS);
    standing.sort_by_key(|note| note.time);
    let (texts, mut pairs) = (standing.iter().map(|note| one_line(&note.text(), 1500)).collect::<Vec<_>>(), Vec::new());
    for (at, older) in standing.iter().enumerate() {
        if pairs.len() < most_pairs && is_own(&store.record, older.id)? {
            let related = (at + 1..standing.len()).filter(|other| similarity(&texts[at], &texts[*other]) >= RELATED);
            pairs.extend(
                related
                    .map(|other| (older.clone(), standing[other].clone()))
                    .find(|pair| !job.asked.contains(&key(pair))),
            );
        }
    }
    if pairs.is_empty() {
        return Ok(None);
    }
    let show = |note: &Note| format!("({}) {}", note.time.day(), one_line(&note.text(), 1500));
    let listed: String = (1..)
        .zip(&pairs)
        .map(|(number, (older, newer))| format!("# Pair {number}\nolder: {}\nnewer: {}\n\n", show(older), show(newer)))
        .collect();
    let apply = move |tx: &Tx, answer: &str, job: &mut Job, now: Time| {
        let Some(reply) = decode::<Reply>(answer) else { return Ok(None) };
        for verdict in reply.pairs {
            let Some((older, newer)) = verdict.pair.checked_sub(1).and_then(|at| pairs.get(at)) else { continue };
            let is_current = |note: &Note| {
                Ok::<_, anyhow::Error>(tx.note(note.id)?.is_some_and(|stored| stored.note.revision == note.revision))
            };
            if !matches!(verdict.action.as_str(), "merge" | "replace") || !is_current(older)? || !is_current(newer)? {
                continue;
            }
            if let Some((title, body)) = verdict
                .title
                .zip(verdict.body)
                .filter(|(title, _)| verdict.action == "merge" && !title.trim().is_empty())
                && is_own(tx, newer.id)?
            {
                let (title, body) = titled(&body, Some(&title), &Redactor::of(tx)?);
                let body = clip(&body, 2000).into_owned();
                let sources = newer.sources.iter().chain(&older.sources).copied().take(32).collect();
                hansard_notes::save(tx, Note { title, body, sources, ..newer.clone() }, Origin::Curator, now)?;
            } else if verdict.action == "merge" {
                // The older note's details have gone nowhere, so it stays.
                continue;
            }
            hansard_notes::supersede(tx, older.id, newer.id, Origin::Curator, now)?;
        }
        job.asked.splice(0..0, pairs.iter().map(key));
        job.asked.truncate(REMEMBERED_PAIRS);
        (job.due, job.not_before) = (None, now + DAY);
        Ok(Some(()))
    };
    let verdict = schema::object([
        ("pair", schema::number()),
        ("action", schema::one_of(&["merge", "replace", "keep"])),
        ("title", schema::or_null(schema::text())),
        ("body", schema::or_null(schema::text())),
    ]);
    let schema = schema::object([("pairs", schema::list(verdict))]);
    Ok(Some(Task { prompt: format!("{listed}# Your reply\n{INSTRUCTIONS}\n"), schema, apply: Box::new(apply) }))
}
