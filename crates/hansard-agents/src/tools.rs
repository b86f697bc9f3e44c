//! What a tool call means, whichever agent made it: its text, its command, and the files that it touches.

use std::sync::LazyLock;

use hansard_model::Details;
use hansard_model::text::head;
use hansard_shell::Script;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::Loose;

/// The names, in lower case, that tools have which run a command, read a file or write one.
const SHELLS: &[&str] = &[
    "bash",
    "shell",
    "shell_command",
    "exec_command",
    "local_shell",
    "run_shell_command",
    "run_terminal_cmd",
    "terminal",
    "powershell",
];
const READERS: &[&str] = &["read", "read_file", "readfile", "view", "view_image", "notebookread"];
const WRITERS: &[&str] = &[
    "edit",
    "multiedit",
    "write",
    "notebookedit",
    "write_file",
    "edit_file",
    "replace",
    "strreplace",
    "search_replace",
    "patch",
    "create",
    "delete",
];
/// The tools of Hansard's own MCP server.
const OUR_TOOLS: &[&str] = &["search", "show", "ask", "handoff", "notes", "remember", "graph"];
/// Programs that only feed another or trim what it prints.
const FILTERS: &[&str] = &["echo", "printf", "head", "tail", "grep", "rg", "jq", "sort", "wc", "true"];
/// A list's name stands before each of its items, so a long one is cut.
const LONGEST_NAME: usize = 128;
/// The arguments in which tools take the path of a file.
const PATH_KEYS: &[&str] = &["file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file"];

/// What of a call and its result belongs in the record. What a memory tool returns is old history, not new evidence.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Keep {
    Both,
    CallOnly,
    Neither,
}

/// Decides for a call that [`describe`] has given this `text` and these `details`.
pub fn keep(tool: &str, text: &str, details: &Details) -> Keep {
    let name = tool.to_ascii_lowercase();
    let mut words: Vec<&str> = name.split(['_', '-', '.', ':']).filter(|word| !word.is_empty()).collect();
    // Each client has its own way to put a server's name in front of its tools.
    while words.first().is_some_and(|word| matches!(*word, "mcp" | "plugin" | "user")) {
        words.remove(0);
    }
    let by_command = details.command.as_deref().map_or(Keep::Both, keep_of_command);
    if is_our_tool(&words) || (tool == "exec" && text.contains("mcp__hansard__")) {
        Keep::Neither
    } else if by_command == Keep::Both && is_memory_tool(&name, &words) {
        Keep::CallOnly
    } else {
        by_command
    }
}

/// The server's name is not enough, since parliaments have a Hansard too, and there are tools that search it.
fn is_our_tool(words: &[&str]) -> bool {
    matches!(words, ["hansard", tool] | ["hansard", "hansard", tool] if OUR_TOOLS.contains(tool))
}

/// The rules are narrow, because most tools with "memory" or "recall" in their name are about RAM or statistics.
/// In doubt a result is kept.
fn is_memory_tool(name: &str, words: &[&str]) -> bool {
    let parts: Vec<&str> = name.split("__").collect();
    let server = if let ["mcp", server, _] = parts[..] { server } else { "" };
    let own_name = parts.last().copied().unwrap_or_default();
    matches!(server, "memory" | "memories")
        || matches!(own_name, "memory" | "recall")
        || words.contains(&"memories")
        || words
            .windows(2)
            .any(|pair| matches!(pair, ["memory", "recall" | "search"] | ["recall", "memory" | "search"]))
}

/// If a command line runs `hansard`, all of its output is left out, since ours cannot be told from the rest.
fn keep_of_command(command: &str) -> Keep {
    if !command.contains("hansard") {
        return Keep::Both;
    }
    let script = Script::parse(command);
    let mut programs: Vec<&str> = script.commands.iter().map(|command| command.program()).collect();
    programs.retain(|program| !matches!(*program, "" | "cd" | "export" | "set" | "source"));
    if !programs.contains(&"hansard") {
        Keep::Both
    } else if programs.iter().all(|program| *program == "hansard" || FILTERS.contains(program)) {
        Keep::Neither
    } else {
        Keep::CallOnly
    }
}

/// The call's arguments as `name: value` lines with strings unescaped, and what they say the call does.
pub fn describe(tool: &str, input: &Value) -> (String, Details) {
    let input = input.unquoted();
    let name = tool.to_ascii_lowercase();
    let mut text = String::new();
    render("", &input, &mut text);
    // The last line has no line break.
    text.pop();
    let mut details = Details { tool: Some(tool.to_owned()), todo: open_items(&input), ..Details::default() };
    let path = PATH_KEYS.iter().find_map(|key| input[key].string());
    if SHELLS.contains(&name.as_str()) {
        details.command = command(&input["command"]).or_else(|| command(&input["cmd"]));
    } else if READERS.contains(&name.as_str()) {
        details.reads.extend(path);
    } else if WRITERS.contains(&name.as_str()) {
        details.writes.extend(path);
    } else if name == "exec" {
        details.command = scripted_command(&text);
    }
    let runs_patch = details.command.as_ref().is_some_and(|command| command.starts_with("apply_patch"));
    if runs_patch || matches!(name.as_str(), "apply_patch" | "applypatch" | "exec") {
        details.writes = patched_files(&text);
    }
    (text, details)
}

fn render(name: &str, value: &Value, text: &mut String) {
    match value {
        Value::Null => {}
        Value::String(string) => render_line(name, string, text),
        Value::Array(items) => {
            for item in items {
                render(head(name, LONGEST_NAME), item, text);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                render(name, field, text);
            }
        }
        other => render_line(name, &other.to_string(), text),
    }
}

fn render_line(name: &str, value: &str, text: &mut String) {
    if !name.is_empty() {
        text.push_str(name);
        text.push_str(": ");
    }
    text.push_str(value);
    text.push('\n');
}

/// A command line, given as one string or as the words of `sh -c LINE`.
pub fn command(value: &Value) -> Option<String> {
    match value.list().iter().map(Loose::str).collect::<Vec<_>>()[..] {
        [] => value.string(),
        [_, "-c" | "-lc" | "-Command", line] => Some(line.to_owned()),
        ref words => shlex::try_join(words.iter().copied()).ok(),
    }
}

/// The first command in a script that calls `tools.exec_command`.
fn scripted_command(script: &str) -> Option<String> {
    static ARGUMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"cmd"?: *("(?:[^"\\]|\\.)*")"#).expect("a valid pattern"));
    serde_json::from_str(&ARGUMENT.captures(script)?[1]).ok()
}

fn patched_files(patch: &str) -> Vec<String> {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)(?:\r?\n|\\n|$)").expect("a valid pattern")
    });
    HEADER.captures_iter(patch).map(|found| found[1].to_owned()).collect()
}

/// The unfinished items, if the call sets a to-do list or a plan.
fn open_items(input: &Value) -> Option<Vec<String>> {
    let items = input["todos"].as_array().or(input["plan"].as_array())?;
    let open = items.iter().filter(|item| !matches!(item["status"].str(), "completed" | "cancelled"));
    Some(open.filter_map(|item| ["content", "step", "description"].iter().find_map(|key| item[key].string())).collect())
}

/// The number that follows `label`, as in `Exit code 2`.
pub fn number_after(text: &str, label: &str) -> Option<i64> {
    let rest = text.split_once(label)?.1;
    let end = rest.find(|c: char| !c.is_ascii_digit() && c != '-').unwrap_or(rest.len());
    rest[..end].parse().ok()
}
