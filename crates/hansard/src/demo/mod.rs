//! `hansard demo`: the real pipeline over a small made-up history, in a temporary store.

use std::path::Path;

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_core::notes::NoteFields;
use hansard_core::recall::{Moment, Question, SearchRequest};
use hansard_core::request::Actor;
use hansard_model::{NoteKind, Time};
use serde_json::{Value, json};

use crate::cli::Terminal;

const FOLDER: &str = "/demo/shop";

/// Writes the history in `history.txt` as Claude Code and Codex would, ingests it, and adds a note.
pub fn build(root: &Path) -> Result<Home> {
    let mut home = Home::sealed(&root.join("store"), root);
    home.cwd = FOLDER.into();
    home.create()?;
    std::fs::write(&home.config, "[semantic]\nenabled = false\n")?;
    for (number, session) in include_str!("history.txt").split("\n\n").enumerate() {
        write_transcript(root, number, session)?;
    }
    hansard_core::ingest(&home, &[], false, &|_| {})?;
    let text = Some("Keep money in integer cents\nFloats lost a cent on every third invoice.".to_owned());
    Hansard::open(home.clone())?.remember(
        &NoteFields { text, kind: Some(NoteKind::Decision), pinned: Some(true), ..NoteFields::default() },
        Actor::Person,
    )?;
    Ok(home)
}

/// A session is a line with its agent and age in days, then a line per event: `>` a prompt, `<` an answer,
/// `$ command | exit status | output`, and `* file | old | new` for an edit.
fn write_transcript(root: &Path, number: usize, session: &str) -> Result<()> {
    let mut lines = session.lines();
    let (agent, days) = lines.next().and_then(|header| header.split_once(' ')).unwrap_or_default();
    let (id, start) =
        (format!("00000000-0000-4000-8000-{number:012}"), Time::now().0 - days.parse::<i64>()? * 86_400_000);
    let mut records: Vec<Value> = Vec::new();
    if agent == "codex" {
        records.push(json!({ "type": "session_meta", "payload": { "id": id, "cwd": FOLDER, "history_mode": "paginated", "git": { "branch": "main" } } }));
    }
    for (at, line) in lines.enumerate() {
        let (mark, text, call) = (&line[..1], line[2..].replace("\\n", "\n"), format!("call{number}x{at}"));
        let [first, second, third] = std::array::from_fn(|part| text.split(" | ").nth(part).unwrap_or_default());
        let file = format!("{FOLDER}/{first}");
        let claude = |role: &str, block: Value| json!({ "type": role, "uuid": format!("{call}{role}"), "sessionId": id, "cwd": FOLDER, "gitBranch": "main", "message": { "content": [block] } });
        let tool = |name: &str, input: Value, output: &str, failed: bool| {
            let result = json!({ "type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed });
            vec![
                claude("assistant", json!({ "type": "tool_use", "id": call, "name": name, "input": input })),
                claude("user", result),
            ]
        };
        let codex =
            |item: Value| vec![json!({ "type": "event_msg", "payload": { "type": "item_completed", "item": item } })];
        let new = match (agent, mark) {
            ("codex", "$") => codex(
                json!({ "type": "CommandExecution", "id": call, "command": first, "exit_code": second.parse::<i32>()?, "aggregated_output": third }),
            ),
            ("codex", "*") => codex(
                json!({ "type": "FileChange", "id": call, "changes": { file: { "unified_diff": format!("@@\n-{second}\n+{third}\n") } } }),
            ),
            ("codex", _) => codex(
                json!({ "type": if mark == ">" { "UserMessage" } else { "AgentMessage" }, "content": [{ "text": text }] }),
            ),
            (_, "$") if second == "0" => tool("Bash", json!({ "command": first }), third, false),
            (_, "$") => tool("Bash", json!({ "command": first }), &format!("Exit code {second}\n{third}"), true),
            (_, "*") => tool(
                "Edit",
                json!({ "file_path": file, "old_string": second, "new_string": third }),
                "The file has been updated.",
                false,
            ),
            _ => vec![claude(if mark == ">" { "user" } else { "assistant" }, json!({ "type": "text", "text": text }))],
        };
        records.extend(new);
    }
    let path = root.join(if agent == "codex" { ".codex/sessions" } else { ".claude/projects/shop" });
    std::fs::create_dir_all(&path)?;
    let stamped = records.into_iter().zip(0..).map(|(mut record, at)| {
        record["timestamp"] = Time(start + at * 20_000).to_string().into();
        format!("{record}\n")
    });
    Ok(std::fs::write(path.join(format!("{id}.jsonl")), stamped.collect::<String>())?)
}

pub fn view(open_viewer: impl FnOnce(Home) -> Result<()>) -> Result<()> {
    let root = tempfile::tempdir()?;
    open_viewer(build(root.path())?)
}

pub fn run(terminal: Terminal) -> Result<()> {
    let root = tempfile::tempdir()?;
    let store = Hansard::open(build(root.path())?)?;
    let say = |line: &str| if terminal.json { Ok(()) } else { terminal.say("", line) };
    say(
        "A made-up week of Claude Code and Codex, in a temporary store. Nothing of yours is read, and nothing is downloaded.",
    )?;
    for query in ["tests hanging on input", "parse discount code", "--no-input"] {
        say(&format!("\n$ hansard search {query}"))?;
        terminal.print(&store.recall().search(&SearchRequest {
            query: query.to_owned(),
            limit: Some(2),
            ..SearchRequest::default()
        })?)?;
    }
    let about = |about: &str| Question { about: about.to_owned(), ..Question::default() };
    say("\n$ hansard fix 'OperationalError: database is locked'")?;
    terminal.print(&store.recall().fix(&about("OperationalError: database is locked"))?)?;
    say("\n$ hansard blame shop/cart.py")?;
    terminal.print(&store.recall().blame(&about("shop/cart.py"))?)?;
    say("\n$ hansard context    # what the next session is told, whichever agent it is")?;
    terminal.print(&store.recall().context(Moment::Start, "", None)?)?;
    say("\nTo use it on your own history: hansard setup")
}
