//! Reads what an agent sends to a hook, and shapes the reply, by the dialect that the agent's module describes.
//!
//! Agents copy each other's hooks, and change them between versions. So an event's name, a field's place or a tool's
//! name that is known from any agent is accepted from every agent.

use std::path::PathBuf;

use hansard_model::RECALL_TAG;
use hansard_model::text::without_spans;
use serde_json::{Value, json};

use crate::agents::SOURCES;
use crate::hooks::{Dialect, Field, Hooks, Meaning, Reply};
use crate::json::{self, Loose};
use crate::source::Source;

/// A point in a session at which a hook's reply can put context before the model.
#[derive(Debug, PartialEq)]
pub enum HookMoment {
    Start,
    Compaction,
    Prompt(String),
    /// The agent says that a shell command has failed.
    CommandFailed {
        output: String,
    },
    /// A shell command has finished, and the agent does not say how it went.
    CommandFinished {
        command: String,
        output: String,
    },
}

/// One call of a hook, in the terms that all agents share.
#[derive(Debug)]
pub struct HookPayload {
    /// The agent that made the call.
    pub source: &'static Source,
    /// The agent ran a hook that was installed for another one.
    pub is_borrowed: bool,
    /// The agent's own id for the session.
    pub session: String,
    pub transcripts: Vec<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub moments: Vec<HookMoment>,
    /// The call comes before the first turn of a run, in a session that may have had earlier ones.
    pub may_resume: bool,
    event: String,
    meaning: Meaning,
}

impl HookPayload {
    /// Reads a call of the hook that was installed for `agent`. None if no such agent is known, or the payload is not a
    /// JSON object.
    pub fn parse(agent: &str, payload: &[u8]) -> Option<Self> {
        let payload: Value = serde_json::from_str(&json::mended(payload)).ok().filter(Value::is_object)?;
        let installed_for = Source::named(agent);
        let borrower = borrower(agent, &payload);
        let source = borrower.or(installed_for)?;
        let event = payload["hook_event_name"].str();
        let meaning = meaning_of(event, source);
        let transcripts = ["transcript_path", "agent_transcript_path"].iter().filter_map(|key| payload[key].string());
        Some(Self {
            source,
            is_borrowed: borrower.is_some(),
            session: text(&payload, Field::Session).unwrap_or_default(),
            transcripts: transcripts.map(PathBuf::from).collect(),
            cwd: text(&payload, Field::Folder).map(PathBuf::from).filter(|cwd| cwd.is_absolute()),
            moments: moments(&payload, meaning, dialect_of(installed_for.unwrap_or(source))),
            may_resume: may_resume(&payload, meaning, dialect_of(source)),
            event: event.to_owned(),
            meaning,
        })
    }

    /// Whether this is the start hook, which is also called on resuming and after a compaction.
    pub fn starts_session(&self) -> bool {
        self.meaning == Meaning::SessionStart
    }

    pub fn ends_session(&self) -> bool {
        self.meaning == Meaning::SessionEnd
    }

    /// What the hook is to print to give `context` to the model and `warning` to the user. None if there is neither.
    pub fn reply(&self, context: &str, warning: Option<String>) -> Option<Value> {
        if context.is_empty() && warning.is_none() {
            return None;
        }
        let mut reply = match dialect_of(self.source).reply {
            _ if context.is_empty() => json!({}),
            Reply::Key(key) => json!({ key: context }),
            Reply::HookSpecificOutput => {
                json!({ "hookSpecificOutput": { "hookEventName": self.event, "additionalContext": context } })
            }
        };
        if let Some(warning) = warning {
            reply["systemMessage"] = warning.into();
        }
        Some(reply)
    }
}

fn hooks_of(source: &Source) -> Option<&'static Hooks> {
    source.agent?.hooks.as_ref()
}

fn dialect_of(source: &Source) -> &'static Dialect {
    hooks_of(source).map_or(&Dialect::COMMON, |hooks| &hooks.dialect)
}

fn every_agents_hooks() -> impl Iterator<Item = &'static Hooks> {
    SOURCES.iter().filter_map(|source| hooks_of(source))
}

/// The other agent whose mark is in a payload that was sent to `agent`'s hook.
fn borrower(agent: &str, payload: &Value) -> Option<&'static Source> {
    let has_mark = |source: &Source| dialect_of(source).borrower_mark.is_some_and(|key| payload.get(key).is_some());
    SOURCES.iter().copied().find(|source| source.name != agent && has_mark(source))
}

/// What the calling agent means by the event, or else what any other does.
fn meaning_of(event: &str, caller: &Source) -> Meaning {
    let mut known = hooks_of(caller).into_iter().chain(every_agents_hooks()).flat_map(|hooks| hooks.events);
    known.find(|known| known.name.eq_ignore_ascii_case(event)).map_or(Meaning::Progress, |known| known.meaning)
}

/// What the payload has in each of the places where some agent puts the field.
fn values(payload: &Value, field: Field) -> impl Iterator<Item = &Value> {
    let moved = every_agents_hooks().flat_map(|hooks| hooks.dialect.fields);
    let moved = moved.filter(move |(which, _)| *which == field).map(|(_, pointer)| pointer);
    field.common_pointers().iter().chain(moved).filter_map(|pointer| payload.pointer(pointer))
}

fn text(payload: &Value, field: Field) -> Option<String> {
    values(payload, field).find_map(Loose::string)
}

fn moments(payload: &Value, meaning: Meaning, dialect: &Dialect) -> Vec<HookMoment> {
    let is_shell = every_agents_hooks().any(|hooks| payload["tool_name"] == hooks.dialect.shell_tool);
    let output = || text(payload, Field::ToolOutput).unwrap_or_default();
    match meaning {
        Meaning::SessionStart if follows_compaction(payload) => vec![HookMoment::Compaction],
        Meaning::SessionStart if dialect.injects_at_start => vec![HookMoment::Start],
        Meaning::Prompt => vec![HookMoment::Prompt(typed_prompt(payload))],
        Meaning::PromptOrStart => vec![HookMoment::Start, HookMoment::Prompt(typed_prompt(payload))],
        Meaning::ToolFailed if is_shell && payload["is_interrupt"] != true => {
            vec![HookMoment::CommandFailed { output: output() }]
        }
        Meaning::ToolFinished if is_shell => {
            let command = payload["tool_input"]["command"].str().to_owned();
            vec![HookMoment::CommandFinished { command, output: output() }]
        }
        _ => Vec::new(),
    }
}

fn follows_compaction(payload: &Value) -> bool {
    payload["source"] == "compact"
}

/// The prompt without the context that hooks have added to it.
fn typed_prompt(payload: &Value) -> String {
    let mut prompt = text(payload, Field::Prompt).unwrap_or_default();
    for tag in every_agents_hooks().filter_map(|hooks| hooks.dialect.context_tag) {
        prompt = without_spans(prompt, tag);
    }
    without_spans(prompt, RECALL_TAG)
}

fn may_resume(payload: &Value, meaning: Meaning, dialect: &Dialect) -> bool {
    let is_new_session = matches!(payload["source"].str(), "startup" | "clear")
        || values(payload, Field::IsFirstTurn).any(|flag| *flag == true);
    if is_new_session || meaning == Meaning::TurnEnd {
        return false;
    }
    if !dialect.announces_resume {
        // Any call that does not end a turn can be the first of the run.
        return true;
    }
    meaning == Meaning::SessionStart && !follows_compaction(payload)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(agent: &str, payload: Value) -> HookPayload {
        HookPayload::parse(agent, payload.to_string().as_bytes()).unwrap()
    }

    #[test]
    fn an_event_and_a_field_of_one_agent_are_understood_from_another() {
        let call = parse("codex", json!({ "hook_event_name": "PRE_LLM_CALL", "extra": { "user_message": "hi" } }));
        assert_eq!(call.moments, [HookMoment::Start, HookMoment::Prompt("hi".to_owned())]);
    }

    #[test]
    fn a_borrowed_hook_answers_in_the_dialect_of_the_agent_that_ran_it() {
        let call = parse("claude-code", json!({ "hook_event_name": "sessionStart", "cursor_version": "2" }));
        assert!(call.is_borrowed);
        assert_eq!(call.reply("text", None), Some(json!({ "additional_context": "text" })));
        assert_eq!(call.reply("", None), None);
    }

    #[test]
    fn no_two_agents_mean_different_things_by_one_event_name() {
        for event in every_agents_hooks().flat_map(|hooks| hooks.events) {
            for source in SOURCES {
                assert_eq!(meaning_of(event.name, source), event.meaning, "{} from {source:?}", event.name);
            }
        }
    }
}
