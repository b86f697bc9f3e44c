//! Describes and lists sessions, and gives the command that resumes one.

use anyhow::Result;
use hansard_agents::{DOCUMENTS, Source};
use hansard_model::text::one_line;
use hansard_model::{Kind, Ref, SessionId, Time, Tokens};
use hansard_request::{Page, Paging, Refusal};
use hansard_store::{Direction, Session, SessionFilter};
use schemars::JsonSchema;
use serde::Serialize;

use crate::automated::is_automated;
use crate::recaller::Recaller;
use crate::scope::Scope;

const DEFAULT_LIMIT: usize = 20;
const TITLE_BYTES: usize = 100;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SessionView {
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// The agent's own id.
    pub session: String,
    pub agent: String,
    pub project: String,
    /// The agent's title for it, or else its first prompt.
    pub title: String,
    pub cwd: Option<String>,
    pub branch: Option<String>,
    pub model: Option<String>,
    pub author: Option<String>,
    pub forked_from: Option<String>,
    pub automated: bool,
    pub started: Time,
    pub ended: Time,
    pub events: u64,
    pub prompts: u64,
    pub tokens: Tokens,
}

impl Recaller<'_> {
    pub fn session(&self, name: &str) -> Result<SessionView> {
        self.session_view(&self.store.session_called(name)?)
    }

    /// Sessions, latest first. Documents are listed only when asked for as the agent.
    pub fn sessions(&self, scope: &Scope, paging: &Paging) -> Result<Page<SessionView>> {
        let fetch = |before, count| self.sessions_before(scope, before, count);
        let page = paging.by_key(DEFAULT_LIMIT, fetch, |last| [last.ended.0, last.id.into()])?;
        let is_filtered_out =
            page.items.is_empty() && !self.store.record.sessions(&SessionFilter::default(), None, 1)?.is_empty();
        let notice = is_filtered_out.then(|| "there are sessions, but none of them matches".to_owned());
        page.with_notice(notice).try_map(|session| self.session_view(&session))
    }

    fn sessions_before(&self, scope: &Scope, cursor: Option<[i64; 2]>, count: usize) -> Result<Vec<Session>> {
        let Some(mut filter) = self.session_filter(scope)? else { return Ok(Vec::new()) };
        if filter.agent.is_none() {
            filter.not_agent = Some(DOCUMENTS.name.to_owned());
        }
        let before = cursor.map(|[ended, id]| (Time(ended), SessionId(id as u32)));
        Ok(self.store.record.sessions(&filter, before, count)?)
    }

    pub(crate) fn session_view(&self, session: &Session) -> Result<SessionView> {
        let title = match &session.title {
            Some(title) if !title.is_empty() => title.clone(),
            _ => self.text_at_end(session, Direction::Forward, &[Kind::Prompt, Kind::Answer])?.unwrap_or_default(),
        };
        let threads = self.store.record.threads(session.id)?;
        Ok(SessionView {
            reference: session.reference(),
            session: session.native.clone(),
            agent: session.agent.clone(),
            project: session.project.name.clone(),
            title: one_line(&title, TITLE_BYTES),
            cwd: session.cwd.clone(),
            branch: session.branch.clone(),
            model: session.model.clone(),
            author: session.author.clone(),
            forked_from: session.forked_from.clone(),
            automated: is_automated(session),
            started: session.started,
            ended: session.ended,
            events: session.events,
            prompts: session.prompts,
            tokens: threads.iter().fold(Tokens::default(), |sum, thread| sum.plus(thread.tokens)),
        })
    }

    /// The shell command that resumes a session in the agent that made it.
    pub fn resume(&self, session: &str) -> Result<String> {
        let session = self.store.session_called(session)?;
        resume_command(&session).ok_or_else(|| {
            Refusal::invalid(format!(
                "{} cannot resume this session; `hansard handoff {}` passes it to any agent",
                session.agent,
                session.reference()
            ))
        })
    }
}

/// None if the agent has no such command, or the session is a teammate's.
pub fn resume_command(session: &Session) -> Option<String> {
    let mut words: Vec<&str> = Source::named(&session.agent)?.resume.to_vec();
    if words.is_empty() || session.author.is_some() {
        return None;
    }
    // The agent would take an id that starts with a dash for an option.
    if !session.native.starts_with('-') {
        words.push(&session.native);
    }
    let command = shlex::try_join(words).ok()?;
    match &session.cwd {
        Some(cwd) => Some(format!("cd {} && {command}", shlex::try_quote(cwd).ok()?)),
        None => Some(command),
    }
}
