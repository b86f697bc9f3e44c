//! What happens when an agent calls a hook: leave a hint, wake the worker, and perhaps say something.

use std::path::PathBuf;

use anyhow::Result;
use hansard_agents::Source;
use hansard_derive::commands;
use hansard_home::config::Config;
use hansard_home::off_record::{OFF_SWITCH, Start};
use hansard_home::{Hint, Home, Store};
use hansard_model::text::without_spans;
use hansard_model::{RECALL_TAG, Uid};
use hansard_recall::{Injection, Moment, Recaller, ledger};
use serde_json::{Value, json};

/// One call of a hook, in the terms that all agents share.
#[derive(Debug)]
pub struct HookCall {
    source: &'static Source,
    event: String,
    session: String,
    transcripts: Vec<PathBuf>,
    pub cwd: Option<PathBuf>,
    /// The moments at which this call may inject, each with its prompt or output.
    moments: Vec<(Moment, String)>,
    ended: bool,
    /// It comes before the first turn of a run, in a session that may have had earlier ones.
    may_resume: bool,
    /// Cursor ran a hook that was installed for Claude Code.
    pub borrowed: bool,
}

impl HookCall {
    /// None for an unknown agent, or a payload that is not a JSON object.
    pub fn parse(agent: &str, payload: &[u8]) -> Option<Self> {
        let payload: Value =
            serde_json::from_str(&hansard_agents::mended_json(payload)).ok().filter(Value::is_object)?;
        let text = |pointers: &[&str]| {
            pointers
                .iter()
                .find_map(|pointer| payload.pointer(pointer)?.as_str().filter(|text| !text.is_empty()))
                .map(str::to_owned)
        };
        let borrowed = agent != "cursor" && payload.get("cursor_version").is_some();
        let event = text(&["/hook_event_name"]).unwrap_or_default();
        let prompt = || {
            (
                Moment::Prompt,
                without_spans(
                    without_spans(text(&["/prompt", "/extra/user_message"]).unwrap_or_default(), "hook_context"),
                    RECALL_TAG,
                ),
            )
        };
        let output = || text(&["/error", "/tool_response", "/tool_response/llmContent"]).unwrap_or_default();
        let is_shell = matches!(payload["tool_name"].as_str(), Some("Bash" | "Shell" | "run_shell_command"));
        let moments = match event.to_ascii_lowercase().as_str() {
            "sessionstart" if payload["source"] == "compact" => vec![(Moment::Compaction, String::new())],
            // Gemini drops messages that begin with start context when it resumes, so it gets that with its first prompt.
            "sessionstart" if agent != "gemini" => vec![(Moment::Start, String::new())],
            "userpromptsubmit" | "beforesubmitprompt" => vec![prompt()],
            "beforeagent" | "pre_llm_call" => vec![(Moment::Start, String::new()), prompt()],
            "posttoolusefailure" if is_shell && payload["is_interrupt"] != true => vec![(Moment::Failure, output())],
            "posttooluse" | "aftertool"
                if is_shell
                    && commands::looks_failed(
                        payload["tool_input"]["command"].as_str().unwrap_or_default(),
                        &output(),
                    ) =>
            {
                vec![(Moment::Failure, output())]
            }
            _ => Vec::new(),
        };
        let is_new = matches!(payload["source"].as_str(), Some("startup" | "clear"))
            || payload["extra"]["is_first_turn"] == true;
        let may_resume = match event.to_ascii_lowercase().as_str() {
            _ if is_new => false,
            "stop" | "post_llm_call" | "on_session_end" => false,
            // These call no hook when they resume a session, so any that does not end a turn can be the run's first.
            _ if borrowed || matches!(agent, "cursor" | "hermes" | "opencode") => true,
            other => other == "sessionstart" && payload["source"] != "compact",
        };
        Some(Self {
            may_resume,
            source: Source::named(if borrowed { "cursor" } else { agent })?,
            ended: matches!(event.to_ascii_lowercase().as_str(), "sessionend" | "on_session_finalize"),
            session: text(&["/session_id", "/conversation_id"]).unwrap_or_default(),
            transcripts: ["/transcript_path", "/agent_transcript_path"]
                .iter()
                .filter_map(|pointer| text(&[pointer]))
                .map(PathBuf::from)
                .collect(),
            cwd: text(&["/cwd", "/workspace_roots/0"]).map(PathBuf::from).filter(|cwd| cwd.is_absolute()),
            event,
            moments,
            borrowed,
        })
    }

    pub fn may_inject(&self) -> bool {
        !self.moments.is_empty()
    }

    fn session_uid(&self) -> Uid {
        Uid::session(self.source.name, &self.session)
    }

    /// Takes the session off the record, if the switch is set. Call it first, since nothing else may keep it from running.
    pub fn heed_off_switch(&self, home: &Home) -> Result<()> {
        if !home.is_set(OFF_SWITCH) {
            return Ok(());
        }
        let bytes = self.transcripts.first().and_then(|path| path.metadata().ok()).map_or(0, |file| file.len());
        home.mark_off_the_record(
            self.session_uid(),
            if self.may_resume { Start::Resumed(bytes) } else { Start::Unknown },
        )
    }

    /// What to print when [`HookCall::heed_off_switch`] has failed.
    pub fn off_switch_warning(error: &anyhow::Error) -> Value {
        let warning = format!("Hansard could not note {OFF_SWITCH}, so this session may be recorded: {error:#}");
        json!({ "systemMessage": warning })
    }

    /// Leaves the hints and wakes the worker. This opens nothing but the spool.
    pub fn announce(&self, home: &Home) -> Result<()> {
        if Config::load(&home.config).is_ok_and(|config| !config.capture.enabled) {
            return Ok(());
        }
        // A transcript that is off the record is read too, so that its events are known if a fork copies them.
        let session = Some(self.session_uid()).filter(|_| !home.is_set(OFF_SWITCH));
        let mut paths: Vec<PathBuf> =
            self.transcripts.iter().filter(|path| path.is_absolute() && (self.source.owns)(path)).cloned().collect();
        if self.transcripts.is_empty() {
            // An agent with a database names no file, and its variables are ours but perhaps not the worker's.
            paths.extend((self.source.roots)(&home.environment).into_iter().filter(|root| root.is_file()));
        }
        if paths.is_empty() {
            home.leave(&Hint::Scan)?;
        }
        for path in paths {
            home.leave(&Hint::Changed { source: self.source.name.to_owned(), path, session })?;
        }
        if let Some(session) = session.filter(|_| self.ended) {
            home.leave(&Hint::Ended(session))?;
        }
        home.note_fired(self.source.name);
        Ok(home.wake()?)
    }

    /// What to say to the model. Nothing is noted as injected until [`HookCall::reply`].
    pub fn recall(&self, home: Home) -> Result<Vec<(Moment, Injection)>> {
        let mut store = Store::open(Home { cwd: self.cwd.clone().unwrap_or(home.cwd.clone()), ..home })?;
        if self.moments.len() > 1 {
            hansard_recall::leave_room_for_a_prompt(&mut store.config);
        }
        let live = Some((self.source.name, self.session.as_str()));
        // Some agents offer no start hook that can inject, so each prompt offers the start again until it has been given.
        let is_repeat = |moment: Moment| {
            moment == Moment::Start
                && self.moments.len() > 1
                && ledger::has_injected(&store.home, self.source.name, &self.session)
        };
        let due = self.moments.iter().filter(|(moment, _)| !is_repeat(*moment));
        due.map(|(moment, text)| Ok((*moment, Recaller::of(&store).context(*moment, text, live)?))).collect()
    }

    /// What to print, in the shape that the agent expects.
    pub fn reply(&self, home: &Home, injections: &[(Moment, Injection)]) -> Option<Value> {
        for (moment, injection) in injections {
            let _ = ledger::note_injected(home, self.source.name, &self.session, *moment, &injection.refs);
        }
        let text = injections
            .iter()
            .map(|(_, injection)| injection.text.as_str())
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join("\n");
        let warning = self.event.eq_ignore_ascii_case("SessionStart").then(|| home.stall()).flatten();
        let warning = warning.map(|why| {
            format!("Hansard is not recording: {}. Run `hansard doctor`.", hansard_model::text::one_line(&why, 200))
        });
        let mut reply = match self.source.name {
            _ if text.is_empty() => json!({}),
            "cursor" => json!({ "additional_context": text }),
            "hermes" | "pi" | "opencode" => json!({ "context": text }),
            _ => json!({ "hookSpecificOutput": { "hookEventName": self.event, "additionalContext": text } }),
        };
        if let Some(warning) = warning {
            reply["systemMessage"] = warning.into();
        }
        Some(reply).filter(|reply| *reply != json!({}))
    }
}
