//! agentmemory: the JSON that `GET /agentmemory/export` returns, whole or a page of it.

use std::collections::HashMap;

use anyhow::Result;
use hansard_agents::Loose;
use hansard_model::{Kind, Note, NoteKind, NoteState, SessionInfo, TaskStatus};
use serde_json::Value;

use super::mover::{Mover, OBSERVED, SAVED, by_agent, time};
use super::{Contents, ForeignStore, Tool, paragraphs, strings};

pub const TOOL: Tool =
    Tool { name: "agentmemory", files: |_| Vec::new(), tables: &[], keys: Some(('{', &["exportedAt"])), read };

type Fields = &'static [(&'static str, &'static str)];

/// The lists that become notes: each one's key, kind, importance and text.
const LISTS: &[(&str, NoteKind, u8, Fields)] = &[
    ("memories", NoteKind::Fact, SAVED, &[("content", ""), ("files", "Files")]),
    ("lessons", NoteKind::Pattern, SAVED, &[("content", ""), ("context", "Context")]),
    ("actions", NoteKind::Task, OBSERVED, &[("description", "")]),
    (
        "summaries",
        NoteKind::Diary,
        OBSERVED,
        &[("narrative", ""), ("keyDecisions", "Decisions"), ("filesModified", "Changed")],
    ),
    ("crystals", NoteKind::Diary, OBSERVED, &[("narrative", ""), ("keyOutcomes", "Outcomes"), ("lessons", "Lessons")]),
    ("semanticMemories", NoteKind::Fact, OBSERVED, &[("fact", "")]),
    (
        "proceduralMemories",
        NoteKind::Pattern,
        OBSERVED,
        &[("name", ""), ("triggerCondition", "When"), ("steps", "Steps")],
    ),
    ("insights", NoteKind::Pattern, OBSERVED, &[("content", "")]),
];

fn read(store: &ForeignStore, mover: &mut Mover) -> Result<()> {
    let Contents::Json(export) = &store.contents else { return Ok(()) };
    anyhow::ensure!(
        export["sessions"].is_array() && export["memories"].is_array(),
        "it is not an export of agentmemory"
    );
    export["sessions"]
        .list()
        .iter()
        .try_for_each(|own| session(own, export["observations"][own["id"].str()].list(), mover))?;
    let memories = export["memories"].list().iter();
    let successors: HashMap<&str, &str> =
        memories.flat_map(|new| new["supersedes"].list().iter().map(|old| (old.str(), new["id"].str()))).collect();
    for (list, kind, importance, fields) in LISTS {
        for item in export[list].list().iter().filter(|item| item["deleted"] != true) {
            if mover.is_forgotten(item["sessionId"].str()) {
                mover.left_out += 1;
                continue;
            }
            let id = item["id"].string().unwrap_or_else(|| format!("{list} {}", item["sessionId"].str()));
            let note = by_agent(*importance, &item["createdAt"], item["title"].str(), paragraphs(item, fields));
            let superseded_by = successors.get(id.as_str()).map(|new| mover.id(new));
            mover.note(&id, item["project"].str(), described(item, Note { kind: *kind, superseded_by, ..note }))?;
        }
    }
    graph(export, mover)
}

fn described(item: &Value, note: Note) -> Note {
    let kind = match item["type"].str() {
        "preference" => NoteKind::Preference,
        "architecture" | "decision" => NoteKind::Decision,
        "bug" => NoteKind::Fix,
        "pattern" | "workflow" => NoteKind::Pattern,
        _ => note.kind,
    };
    let status = (kind == NoteKind::Task).then(|| match item["status"].str() {
        "active" => TaskStatus::Doing,
        "done" => TaskStatus::Done,
        "cancelled" => TaskStatus::Dropped,
        _ => TaskStatus::Open,
    });
    let state = if item["isLatest"] == false { NoteState::Superseded } else { NoteState::Active };
    let tags = [strings(&item["concepts"]), strings(&item["tags"])].concat();
    Note { kind, status, state, tags, expires: time(&item["forgetAfter"]), ..note }
}

/// An observation with facts is a model's work, and becomes a note. The others are cuts of the transcript.
fn session(session: &Value, observations: &[Value], mover: &mut Mover) -> Result<()> {
    let (id, project) = (session["id"].str(), session["project"].str());
    mover.locate(project, session["cwd"].str());
    let is_known = mover.has_session(id, project)?;
    let (cwd, model) = (session["cwd"].string(), session["model"].string());
    let info = SessionInfo { id: id.to_owned(), cwd, model, ..SessionInfo::default() };
    let mut observations: Vec<&Value> = observations.iter().collect();
    observations.sort_by_key(|seen| time(&seen["timestamp"]));
    for seen in observations {
        let text = paragraphs(seen, &[("subtitle", ""), ("narrative", ""), ("facts", ""), ("files", "Files")]);
        if !seen["facts"].list().is_empty() && !mover.is_forgotten(id) {
            let note = by_agent(OBSERVED, &seen["timestamp"], seen["title"].str(), text);
            mover.note(seen["id"].str(), project, described(seen, note))?;
        } else if is_known {
            mover.left_out += 1;
        } else {
            let (kind, text) = match seen["title"].str() {
                "prompt_submit" => (Kind::Prompt, text),
                title => (Kind::ToolResult, format!("{title}\n{text}")),
            };
            mover.event(
                &info,
                project,
                seen["id"].str(),
                (kind, time(&seen["timestamp"]).unwrap_or_default(), &text),
            )?;
        }
    }
    Ok(())
}

fn graph(export: &Value, mover: &mut Mover) -> Result<()> {
    let names: HashMap<&str, &str> =
        export["graphNodes"].list().iter().map(|node| (node["id"].str(), node["name"].str())).collect();
    // `related_to` says only that two names occurred together, which our own graph derives.
    for edge in export["graphEdges"].list().iter().filter(|edge| edge["type"] != "related_to" && edge["stale"] != true)
    {
        let [from, to] =
            ["sourceNodeId", "targetNodeId"].map(|end| names.get(edge[end].str()).copied().unwrap_or_default());
        mover.fact(
            edge["id"].str(),
            [from, edge["type"].str(), to],
            time(&edge["createdAt"]).unwrap_or_default(),
            None,
        )?;
    }
    Ok(())
}
