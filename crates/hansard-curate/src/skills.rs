//! A procedure that recurs across sessions becomes a draft SKILL.md, kept as a note until the user installs it.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hansard_agents::default_skills_folder;
use hansard_derive::commands;
use hansard_derive::graph::LiveGraph;
use hansard_gate::Outbound;
use hansard_home::Store;
use hansard_home::redact::Redactor;
use hansard_model::text::{clip, one_line};
use hansard_model::{Kind, Note, NoteKind, Origin, Ref, Time, Uid};
use hansard_notes::Notes;
use hansard_projects::Trust;
use hansard_recall::{NoteFilter, Recaller};
use hansard_request::{Page, Paging, Refusal};
use hansard_store::{Direction, Job, Tx};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::curator::Curator;
use crate::schedule::DAY;
use crate::schema;
use crate::task::{Task, decode};

/// A command must have worked in this many sessions.
const SESSIONS: usize = 3;
const LINE_BYTES: usize = 300;

const INSTRUCTIONS: &str = r#"A JSON object with the field "skill". If these sessions follow one procedure of several steps that is worth writing down, it is {"name": a few lower-case words joined by hyphens, "description": one sentence on when to use it, "steps": the procedure as a Markdown list, with the real commands}. Otherwise it is null."#;

#[derive(Deserialize)]
struct Reply {
    #[serde(deserialize_with = "Option::deserialize")]
    skill: Option<Draft>,
}

#[derive(Deserialize)]
struct Draft {
    name: String,
    description: String,
    steps: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Skill {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub name: String,
    pub description: String,
    pub author: Option<String>,
    /// The whole SKILL.md.
    pub markdown: String,
}

impl Skill {
    /// The note's title is the name, and its body is the description and then the steps.
    fn of(note: &Note) -> Self {
        let words = note.title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(6);
        let name = Some(words.collect::<Vec<_>>().join("-").to_lowercase())
            .filter(|name| (1..=64).contains(&name.len()))
            .unwrap_or_else(|| note.reference().to_string());
        let (description, steps) = note.body.split_once('\n').unwrap_or((&note.body, ""));
        let markdown = format!(
            "---\nname: {name}\ndescription: {}\n---\n\n{}\n",
            serde_json::Value::from(description),
            steps.trim()
        );
        Self {
            reference: note.reference(),
            name,
            description: description.to_owned(),
            author: note.author.clone(),
            markdown,
        }
    }
}

pub fn task(store: &Store, job: &Job, room: usize) -> Result<Option<Task>> {
    let Some(address) =
        store.record.address_by_id(hansard_model::AddressId(job.subject))?.filter(|_| store.config.curate.skills)
    else {
        return Ok(None);
    };
    let Some(project) = store.record.project_at(address.id)? else { return Ok(None) };
    let key = |command: &str| Uid::of(&[&commands::task(command)]);
    let is_new = |command: &str| commands::changes_things(command) && !job.asked.contains(&key(command));
    let recurring = LiveGraph::of(store)
        .graph()?
        .recurring_commands(project.id, 100)?
        .into_iter()
        .find(|(command, passes)| passes.len() >= SESSIONS && is_new(&command.name));
    let Some((command, passes)) = recurring else { return Ok(None) };
    let (mut prompt, mut sources, mut covered) = (String::new(), Vec::new(), vec![key(&command.name)]);
    let trust = Trust::of(&store.home, &store.record, Some(&project))?;
    let mut outbound = Outbound::new(&store.home, &store.config, &store.record, Default::default())?;
    let room_per_session = room.saturating_sub(INSTRUCTIONS.len()) / SESSIONS;
    let mut number = 0;
    for pass in passes {
        if number == SESSIONS {
            break;
        }
        let Some(row) = store.record.event_row(pass)? else { continue };
        let Some(session) = store.record.session(row.session)? else { continue };
        // The skill is shared with this address, and another of the project's may be private.
        if session.address != address
            || !trust.covers_session(&store.record, &session)?
            || outbound.bars_session(&session)
        {
            continue;
        }
        number += 1;
        let start = prompt.len();
        let around =
            |direction, kind, count| store.record.thread_events(row.thread, row.seq, direction, &[kind], count);
        let calls = around(Direction::Backward, Kind::ToolCall, 12)?.into_iter().rev().chain(around(
            Direction::Forward,
            Kind::ToolCall,
            6,
        )?);
        writeln!(prompt, "# Session {number}")?;
        for stored in around(Direction::Backward, Kind::Prompt, 1)?.into_iter().chain(calls) {
            if outbound.bars(&session, &stored)? || prompt.len() - start + LINE_BYTES > room_per_session {
                continue;
            }
            let line = match stored.event.details.command.filter(|command| commands::changes_things(command)) {
                Some(command) => {
                    covered.push(key(&command));
                    format!("ran: {}", one_line(&command, LINE_BYTES))
                }
                None if stored.row.kind == Kind::Prompt => format!("developer: {}", one_line(&stored.event.text, 600)),
                None => continue,
            };
            writeln!(prompt, "{line}")?;
            sources.push(stored.row.uid);
        }
    }
    if prompt.is_empty() {
        return Ok(None);
    }
    let apply = move |tx: &Tx, answer: &str, job: &mut Job, now: Time| {
        let Some(reply) = decode::<Reply>(answer) else { return Ok(None) };
        let mut is_intact = true;
        for event in &sources {
            is_intact &= tx.event_row_by_uid(*event)?.is_some();
        }
        if let Some(draft) =
            reply.skill.filter(|draft| is_intact && !draft.name.trim().is_empty() && !draft.steps.trim().is_empty())
        {
            let redactor = Redactor::of(tx)?;
            let [name, description, steps] =
                [draft.name, draft.description, draft.steps].map(|text| redactor.cleaned(&text));
            let title = one_line(&name, 64);
            let body = format!("{}\n{}", one_line(&description, 400), clip(&steps, 4000));
            hansard_notes::save(
                tx,
                Note {
                    kind: NoteKind::Skill,
                    title,
                    body,
                    importance: 2,
                    project: Some(address.key),
                    sources,
                    ..Note::default()
                },
                Origin::Curator,
                now,
            )?;
        }
        job.asked.extend(
            covered.into_iter().filter(|task| !job.asked.contains(task)).collect::<std::collections::BTreeSet<_>>(),
        );
        (job.due, job.not_before) = (None, now + DAY);
        Ok(Some(()))
    };
    let draft = schema::object(["name", "description", "steps"].map(|name| (name, schema::text())));
    let schema = schema::object([("skill", schema::or_null(draft))]);
    Ok(Some(Task { prompt: format!("{prompt}\n# Your reply\n{INSTRUCTIONS}\n"), schema, apply: Box::new(apply) }))
}

impl Curator<'_> {
    pub fn skills(&self, paging: &Paging) -> Result<Page<Skill>> {
        let drafts = Recaller::of(self.store)
            .notes(&NoteFilter { all: true, kind: Some(NoteKind::Skill), ..NoteFilter::default() }, paging)?;
        // That there are other notes is no news here.
        Page { notice: None, ..drafts }.try_map(|view| Ok(Skill::of(&view.note)))
    }

    pub fn skill(&self, reference: &str) -> Result<Skill> {
        let note = Some(Notes::of(self.store).note_called(reference)?).filter(|note| note.kind == NoteKind::Skill);
        note.as_ref()
            .map(Skill::of)
            .ok_or_else(|| Refusal::invalid(format!("{reference} is not a skill; `hansard skills` lists the drafts")))
    }

    /// Writes `NAME/SKILL.md` below `folder`, by default Claude Code's. It never overwrites.
    pub fn install_skill(&self, reference: &str, folder: Option<&Path>) -> Result<PathBuf> {
        let skill = self.skill(reference)?;
        let folder = folder
            .map_or_else(|| default_skills_folder(&self.store.home.environment), Path::to_owned)
            .join(&skill.name);
        let path = folder.join("SKILL.md");
        let written = std::fs::create_dir_all(&folder)
            .and_then(|()| std::fs::File::create_new(&path)?.write_all(skill.markdown.as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display())).map(|()| path)
    }
}
