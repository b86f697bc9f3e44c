//! Cursor: `projects/<slug>/agent-transcripts/<id>/<id>.jsonl`. Its lines have no ids, times or folder.

use std::collections::BTreeMap;
use std::path::Path;

use hansard_model::text::span;
use hansard_model::{FolderClue, Kind, Time, Uid};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::discover::{folder_name, has_extension, stem};
use crate::json::{self, Loose, mentions};
use crate::lines::{self, LineFormat, Skip};
use crate::sink::{Outcome, Sink};
use crate::slug::likeliest_folder;
use crate::{Source, Stamp};

pub static SOURCE: Source = Source {
    name: Cursor::AGENT,
    label: "Cursor",
    version: 2,
    roots: |environment| vec![environment.home.join(".cursor/projects")],
    owns: |path| has_extension(path, "jsonl") && project_folder(path).is_some(),
    recognises: |start| mentions(start, &["role", "message", "content"]) && start.contains("<user_query>"),
    read: lines::read::<Cursor>,
    resume: &["cursor-agent", "--resume"],
};

/// A line's identity is its turn, its content, and how often each has occurred before.
#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    turn: String,
    turns: BTreeMap<u32, u32>,
    lines_in_turn: BTreeMap<u32, u32>,
}

fn occurrence(seen: &mut BTreeMap<u32, u32>, content: Uid) -> u32 {
    *seen.entry(content.number() as u32).and_modify(|count| *count += 1).or_default()
}

impl LineFormat for Cursor {
    const AGENT: &'static str = "cursor";
    const FOLLOWS_CD: bool = true;

    fn record(&mut self, json: &[u8], sink: &mut Sink) -> Result<(), Skip> {
        let line: Value = serde_json::from_slice(json)?;
        let (role, content) = (line["role"].str(), &line["message"]["content"]);
        if !matches!(role, "user" | "assistant" | "tool") {
            return if line["type"] == "turn_ended" {
                Ok(())
            } else {
                Err(Skip::Unknown(format!("{role}{}", line["type"].str())))
            };
        }
        if sink.session.id.is_empty() {
            match folder_name(sink.path, 1).as_str() {
                "subagents" => sink.enter(&folder_name(sink.path, 2), &stem(sink.path)),
                _ => sink.enter(&stem(sink.path), ""),
            }
            locate(sink);
        }
        let (hash, text) = (Uid::of(&[&content.to_string()]), content.text());
        let mut time = None;
        if role == "user" && !text.is_empty() {
            self.turn = format!("{hash} {}", occurrence(&mut self.turns, hash));
            self.lines_in_turn.clear();
            time =
                span(&text, "timestamp").and_then(prompt_time).or_else(|| Stamp::of(sink.path).ok().map(Stamp::time));
        }
        sink.begin_in(&stem(sink.path), &format!("{} {}", self.turn, occurrence(&mut self.lines_in_turn, hash)), time);
        match role {
            "user" => sink.say(Kind::Prompt, span(&text, "user_query").map_or(&*text, str::trim)),
            _ => sink.say(Kind::Answer, text),
        }
        for block in content.list() {
            match block["type"].str() {
                "tool_use" => sink.call(block["id"].str(), block["name"].str(), &block["input"]),
                "tool_result" => sink.result(block["tool_use_id"].str(), block["content"].text(), Outcome::default()),
                _ => {}
            }
        }
        Ok(())
    }
}

/// Reads `Tuesday, Jul 7, 2026, 3:04 PM (UTC+2)`.
fn prompt_time(text: &str) -> Option<Time> {
    let (local, zone) = text.trim().strip_suffix(')')?.split_once(" (UTC")?;
    let (hours, minutes) = zone.split_once(':').unwrap_or((zone, "0"));
    let (hours, minutes): (i32, i32) = (hours.parse().unwrap_or(0), minutes.parse().ok()?);
    let offset = jiff::tz::Offset::from_seconds(
        hours.checked_mul(3600)?.checked_add(hours.signum() * minutes.checked_mul(60)?)?,
    )
    .ok()?;
    let local = jiff::civil::DateTime::strptime("%A, %b %d, %Y, %I:%M %p", local).ok()?;
    offset.to_timestamp(local).ok().map(Time::from)
}

/// The folder in which Cursor keeps what it knows of the transcript's workspace. Its name is the workspace's slug.
fn project_folder(transcript: &Path) -> Option<&Path> {
    transcript.ancestors().find(|folder| folder.ends_with("agent-transcripts"))?.parent()
}

/// Cursor writes the real path of a workspace that the user has trusted. For any other there is only the slug.
fn locate(sink: &mut Sink) {
    let Some(project) = project_folder(sink.path) else { return };
    let trusted = crate::read_text(&project.join(".workspace-trusted")).unwrap_or_default().into_bytes();
    let trusted: Value = serde_json::from_str(&json::mended(&trusted)).unwrap_or_default();
    sink.session.cwd = trusted["workspacePath"].string();
    if sink.session.cwd.is_none() {
        let slug = folder_name(project, 0);
        sink.session.cwd = Some(likeliest_folder(&slug).display().to_string());
        sink.whereabouts.clue = Some(FolderClue::Slug(slug));
    }
}
