//! What happens when an agent calls a hook: leave a hint, wake the worker, and perhaps say something.
//!
//! The agents' dialects are in `hansard-agents`. This is the part that touches the spool and the store.

use std::path::PathBuf;

use anyhow::Result;
use hansard_agents::{HookMoment, HookPayload};
use hansard_derive::commands::looks_failed;
use hansard_home::config::Config;
pub use hansard_home::off_record::OFF_SWITCH;
use hansard_home::off_record::Start;
use hansard_home::{Hint, Home, Store};
use hansard_model::Uid;
use hansard_model::text::one_line;
use hansard_recall::{Injection, Moment, Recaller, injections, leave_room_for_a_prompt};
use serde_json::{Value, json};

/// The reason in a warning to the user is cut at this length.
const LONGEST_REASON: usize = 200;

/// One call of a hook.
#[derive(Debug)]
pub struct HookCall {
    payload: HookPayload,
    /// The moments at which this call may inject, each with its prompt or output.
    moments: Vec<(Moment, String)>,
}

/// What recall makes of a moment, with the text to search by. None for a command that seems to have gone well.
fn recall_moment(moment: HookMoment) -> Option<(Moment, String)> {
    match moment {
        HookMoment::Start => Some((Moment::Start, String::new())),
        HookMoment::Compaction => Some((Moment::Compaction, String::new())),
        HookMoment::Prompt(prompt) => Some((Moment::Prompt, prompt)),
        HookMoment::CommandFailed { output } => Some((Moment::Failure, output)),
        HookMoment::CommandFinished { command, output } => {
            looks_failed(&command, &output).then_some((Moment::Failure, output))
        }
    }
}

impl HookCall {
    /// None for an unknown agent, or a payload that is not a JSON object.
    pub fn parse(agent: &str, payload: &[u8]) -> Option<Self> {
        let mut payload = HookPayload::parse(agent, payload)?;
        let moments = payload.moments.drain(..).filter_map(recall_moment).collect();
        Some(Self { payload, moments })
    }

    /// The agent that made the call.
    pub fn agent(&self) -> &'static str {
        self.payload.source.name
    }

    /// Whether that agent ran a hook that was installed for another one.
    pub fn is_borrowed(&self) -> bool {
        self.payload.is_borrowed
    }

    pub fn may_inject(&self) -> bool {
        !self.moments.is_empty()
    }

    fn session_uid(&self) -> Uid {
        Uid::session(self.agent(), &self.payload.session)
    }

    /// Takes the session off the record, if the switch is set. Call it first, since nothing else may keep it from
    /// running.
    pub fn heed_off_switch(&self, home: &Home) -> Result<()> {
        if !home.is_set(OFF_SWITCH) {
            return Ok(());
        }
        let start = if self.payload.may_resume { Start::Resumed(self.transcript_bytes()) } else { Start::Unknown };
        home.mark_off_the_record(self.session_uid(), start)
    }

    fn transcript_bytes(&self) -> u64 {
        let file = self.payload.transcripts.first().and_then(|path| path.metadata().ok());
        file.map_or(0, |file| file.len())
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
        let session = if home.is_set(OFF_SWITCH) { None } else { Some(self.session_uid()) };
        let paths = self.changed_files(home);
        if paths.is_empty() {
            home.leave_hint(&Hint::Scan)?;
        }
        for path in paths {
            home.leave_hint(&Hint::Changed { source: self.agent().to_owned(), path, session })?;
        }
        if self.payload.ends_session()
            && let Some(session) = session
        {
            home.leave_hint(&Hint::Ended(session))?;
        }
        home.note_fired(self.agent());
        Ok(home.wake()?)
    }

    fn changed_files(&self, home: &Home) -> Vec<PathBuf> {
        let HookPayload { source, transcripts, .. } = &self.payload;
        if transcripts.is_empty() {
            // An agent with a database names no file. It is looked up here, because the hook has the agent's variables
            // and the worker may not.
            return (source.roots)(&home.environment).into_iter().filter(|root| root.is_file()).collect();
        }
        transcripts.iter().filter(|path| path.is_absolute() && (source.owns)(path)).cloned().collect()
    }

    /// What to say to the model. Nothing is noted as injected until [`HookCall::reply`].
    pub fn recall(&self, mut home: Home) -> Result<Vec<(Moment, Injection)>> {
        if let Some(cwd) = &self.payload.cwd {
            home.cwd = cwd.clone();
        }
        let mut store = Store::open(home)?;
        // Some agents offer no start hook that can inject, so each prompt offers the start again until it has been
        // given.
        let starts_with_prompt = self.moments.len() > 1;
        if starts_with_prompt {
            leave_room_for_a_prompt(&mut store.config);
        }
        let session = self.payload.session.as_str();
        let mut injections = Vec::new();
        for (moment, text) in &self.moments {
            if starts_with_prompt
                && *moment == Moment::Start
                && injections::has_injected(&store.home, self.agent(), session)
            {
                continue;
            }
            let injection = Recaller::of(&store).context(*moment, text, Some((self.agent(), session)))?;
            injections.push((*moment, injection));
        }
        Ok(injections)
    }

    /// Notes the injections as given, and returns what to print, in the shape that the agent expects.
    pub fn reply(&self, home: &Home, injections: &[(Moment, Injection)]) -> Option<Value> {
        let mut texts = Vec::new();
        for (moment, injection) in injections {
            // The context is worth giving even if the store cannot be written.
            let _ = injections::record_injection(home, self.agent(), &self.payload.session, *moment, &injection.refs);
            if !injection.text.is_empty() {
                texts.push(injection.text.as_str());
            }
        }
        self.payload.reply(&texts.join("\n"), self.stall_warning(home))
    }

    /// The user is told that capture is stuck only when a session starts.
    fn stall_warning(&self, home: &Home) -> Option<String> {
        if !self.payload.starts_session() {
            return None;
        }
        let reason = home.stall()?;
        Some(format!("Hansard is not recording: {}. Run `hansard doctor`.", one_line(&reason, LONGEST_REASON)))
    }
}
