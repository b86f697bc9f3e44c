//! agentmemory: the JSON that `GET /agentmemory/export` returns, whole or a page of it.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use hansard_agents::Loose;
use hansard_model::{Kind, Note, NoteKind, NoteState, SessionInfo, TaskStatus};
use serde_json::Value;

use super::fields::{Field, OBSERVED, SAVED, agent_note, paragraphs, strings, time};
use super::importer::{ForeignEvent, ForeignFact, Importer};
use super::store::{Contents, ForeignStore};
use super::tool::{JsonStart, Tool};

pub(super) const TOOL: Tool = Tool {
    name: "agentmemory",
    files: |_| Vec::new(),
    tables: &[],
    json: Some(JsonStart { bracket: '{', keys: &["exportedAt"] }),
    read,
};

/// A list in the export whose items become notes.
struct NoteList {
    key: &'static str,
    /// The kind of an item whose own type says nothing.
    kind: NoteKind,
    importance: u8,
    fields: &'static [Field],
}

const NOTE_LISTS: &[NoteList] = &[
    NoteList {
        key: "memories",
        kind: NoteKind::Fact,
        importance: SAVED,
        fields: &[Field::plain("content"), Field::labelled("files", "Files")],
    },
    NoteList {
        key: "lessons",
        kind: NoteKind::Pattern,
        importance: SAVED,
        fields: &[Field::plain("content"), Field::labelled("context", "Context")],
    },
    NoteList { key: "actions", kind: NoteKind::Task, importance: OBSERVED, fields: &[Field::plain("description")] },
    NoteList {
        key: "summaries",
        kind: NoteKind::Diary,
        importance: OBSERVED,
        fields: &[
            Field::plain("narrative"),
            Field::labelled("keyDecisions", "Decisions"),
            Field::labelled("filesModified", "Changed"),
        ],
    },
    NoteList {
        key: "crystals",
        kind: NoteKind::Diary,
        importance: OBSERVED,
        fields: &[
            Field::plain("narrative"),
            Field::labelled("keyOutcomes", "Outcomes"),
            Field::labelled("lessons", "Lessons"),
        ],
    },
    NoteList { key: "semanticMemories", kind: NoteKind::Fact, importance: OBSERVED, fields: &[Field::plain("fact")] },
    NoteList {
        key: "proceduralMemories",
        kind: NoteKind::Pattern,
        importance: OBSERVED,
        fields: &[Field::plain("name"), Field::labelled("triggerCondition", "When"), Field::labelled("steps", "Steps")],
    },
    NoteList { key: "insights", kind: NoteKind::Pattern, importance: OBSERVED, fields: &[Field::plain("content")] },
];

const OBSERVATION_FIELDS: &[Field] =
    &[Field::plain("subtitle"), Field::plain("narrative"), Field::plain("facts"), Field::labelled("files", "Files")];

fn read(store: &ForeignStore, importer: &mut Importer) -> Result<()> {
    let Contents::Json(export) = &store.contents else { return Ok(()) };
    ensure!(export["sessions"].is_array() && export["memories"].is_array(), "it is not an export of agentmemory");
    for session in export["sessions"].list() {
        let observations = export["observations"][session["id"].str()].list();
        add_session(session, observations, importer)?;
    }
    let successors = successors(export);
    for list in NOTE_LISTS {
        for item in export[list.key].list() {
            if item["deleted"] != true {
                add_item(list, item, &successors, importer)?;
            }
        }
    }
    add_graph(export, importer)
}

/// The id of the memory that supersedes another, by that other's id.
fn successors(export: &Value) -> HashMap<&str, &str> {
    let mut successors = HashMap::new();
    for memory in export["memories"].list() {
        for old in memory["supersedes"].list() {
            successors.insert(old.str(), memory["id"].str());
        }
    }
    successors
}

fn add_item(list: &NoteList, item: &Value, successors: &HashMap<&str, &str>, importer: &mut Importer) -> Result<()> {
    let session = item["sessionId"].str();
    if importer.is_forgotten(session) {
        importer.left_out += 1;
        return Ok(());
    }
    let id = item["id"].string().unwrap_or_else(|| format!("{} {session}", list.key));
    let note = Note {
        kind: list.kind,
        superseded_by: successors.get(id.as_str()).map(|successor| importer.uid_of(successor)),
        ..agent_note(list.importance, &item["createdAt"], item["title"].str(), paragraphs(item, list.fields))
    };
    importer.add_note(&id, item["project"].str(), with_details(item, note))
}

/// Gives a note the kind, status, state, tags and expiry that its item has.
fn with_details(item: &Value, note: Note) -> Note {
    let kind = match item["type"].str() {
        "preference" => NoteKind::Preference,
        "architecture" | "decision" => NoteKind::Decision,
        "bug" => NoteKind::Fix,
        "pattern" | "workflow" => NoteKind::Pattern,
        _ => note.kind,
    };
    let status = (kind == NoteKind::Task).then(|| task_status(item));
    let state = if item["isLatest"] == false { NoteState::Superseded } else { NoteState::Active };
    let tags = [strings(&item["concepts"]), strings(&item["tags"])].concat();
    Note { kind, status, state, tags, expires: time(&item["forgetAfter"]), ..note }
}

fn task_status(item: &Value) -> TaskStatus {
    match item["status"].str() {
        "active" => TaskStatus::Doing,
        "done" => TaskStatus::Done,
        "cancelled" => TaskStatus::Dropped,
        _ => TaskStatus::Open,
    }
}

/// An observation with facts is a model's work, and becomes a note. The others are excerpts of the transcript, and
/// become events unless the record has the session.
fn add_session(session: &Value, observations: &[Value], importer: &mut Importer) -> Result<()> {
    let id = session["id"].str();
    let project = session["project"].str();
    importer.locate(project, session["cwd"].str());
    let is_known = importer.has_session(id, project)?;
    let info = SessionInfo {
        id: id.to_owned(),
        cwd: session["cwd"].string(),
        model: session["model"].string(),
        ..SessionInfo::default()
    };
    let mut observations: Vec<&Value> = observations.iter().collect();
    observations.sort_by_key(|observation| time(&observation["timestamp"]));
    for observation in observations {
        let text = paragraphs(observation, OBSERVATION_FIELDS);
        let has_facts = !observation["facts"].list().is_empty();
        if has_facts && !importer.is_forgotten(id) {
            let note = agent_note(OBSERVED, &observation["timestamp"], observation["title"].str(), text);
            importer.add_note(observation["id"].str(), project, with_details(observation, note))?;
        } else if is_known {
            importer.left_out += 1;
        } else {
            add_excerpt(observation, text, &info, project, importer)?;
        }
    }
    Ok(())
}

fn add_excerpt(
    observation: &Value,
    text: String,
    session: &SessionInfo,
    project: &str,
    importer: &mut Importer,
) -> Result<()> {
    let (kind, text) = match observation["title"].str() {
        "prompt_submit" => (Kind::Prompt, text),
        title => (Kind::ToolResult, format!("{title}\n{text}")),
    };
    let time = time(&observation["timestamp"]).unwrap_or_default();
    importer.add_event(session, project, ForeignEvent { id: observation["id"].str(), kind, time, text: &text })
}

/// Each edge of the tool's graph becomes a fact.
fn add_graph(export: &Value, importer: &mut Importer) -> Result<()> {
    let nodes = export["graphNodes"].list();
    let names: HashMap<&str, &str> = nodes.iter().map(|node| (node["id"].str(), node["name"].str())).collect();
    let name_of = |node: &Value| names.get(node.str()).copied().unwrap_or_default();
    for edge in export["graphEdges"].list() {
        // `related_to` says only that two names occurred together, which our own graph derives.
        if edge["type"] == "related_to" || edge["stale"] == true {
            continue;
        }
        importer.add_fact(ForeignFact {
            id: edge["id"].str(),
            subject: name_of(&edge["sourceNodeId"]),
            predicate: edge["type"].str(),
            object: name_of(&edge["targetNodeId"]),
            from: time(&edge["createdAt"]).unwrap_or_default(),
            until: None,
        })?;
    }
    Ok(())
}
