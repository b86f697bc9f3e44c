//! Lists of sessions.

use anyhow::Result;
use hansard_agents::{DOCUMENTS, Source};
use hansard_model::text::one_line;
use hansard_model::{Kind, Ref, SessionId, Time, Tokens};
use hansard_request::{Page, Paging, Refusal};
use hansard_store::{Direction, Session, SessionFilter, StoredEvent};
use schemars::JsonSchema;
use serde::Serialize;

use crate::corpus;
use crate::recaller::Recaller;
use crate::scope::Scope;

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
    /// Sessions, latest first. Documents are listed only when asked for as the agent.
    pub fn sessions(&self, scope: &Scope, paging: &Paging) -> Result<Page<SessionView>> {
        let fetch = |before: Option<[i64; 2]>, count| {
            let Some(mut filter) = self.session_filter(scope)? else { return Ok(Vec::new()) };
            filter.not_agent = filter.agent.is_none().then(|| DOCUMENTS.name.to_owned());
            Ok(self.store.record.sessions(
                &filter,
                before.map(|[ended, id]| (Time(ended), SessionId(id as u32))),
                count,
            )?)
        };
        let page = paging.by_key(20, fetch, |last| [last.ended.0, last.id.into()])?;
        let is_filtered_out =
            page.items.is_empty() && !self.store.record.sessions(&SessionFilter::default(), None, 1)?.is_empty();
        let notice = is_filtered_out.then(|| "there are sessions, but none of them matches".to_owned());
        page.with_notice(notice).try_map(|session| self.session_view(&session))
    }

    /// The first or the last few events of these kinds in a session's main conversation, from that end.
    pub(crate) fn end_of(
        &self,
        session: &Session,
        from: Direction,
        kinds: &[Kind],
        count: usize,
    ) -> Result<Vec<StoredEvent>> {
        let Some(main) = self.store.record.threads(session.id)?.into_iter().next() else { return Ok(Vec::new()) };
        Ok(self.store.record.thread_events(
            main.id,
            if from == Direction::Forward { 0 } else { i64::MAX },
            from,
            kinds,
            count,
        )?)
    }

    pub(crate) fn session_view(&self, session: &Session) -> Result<SessionView> {
        let title = match session.title.as_ref().filter(|title| !title.is_empty()) {
            Some(title) => title.clone(),
            None => self
                .end_of(session, Direction::Forward, &[Kind::Prompt, Kind::Answer], 1)?
                .pop()
                .map(|first| first.event.text)
                .unwrap_or_default(),
        };
        let Session {
            agent,
            native,
            project,
            cwd,
            branch,
            model,
            author,
            forked_from,
            started,
            ended,
            events,
            prompts,
            ..
        } = session.clone();
        Ok(SessionView {
            reference: session.reference(),
            session: native,
            project: project.name,
            title: one_line(&title, 100),
            automated: corpus::is_automated(session),
            tokens: self
                .store
                .record
                .threads(session.id)?
                .iter()
                .fold(Tokens::default(), |sum, thread| sum.plus(thread.tokens)),
            agent,
            cwd,
            branch,
            model,
            author,
            forked_from,
            started,
            ended,
            events,
            prompts,
        })
    }

    /// The shell command that resumes a session in the agent that made it.
    pub fn resume(&self, session: &str) -> Result<String> {
        let session = self.store.session_called(session)?;
        let refusal = || {
            Refusal::invalid(format!(
                "{} cannot resume this session; `hansard handoff {}` passes it to any agent",
                session.agent,
                session.reference()
            ))
        };
        resume_command(&session).ok_or_else(refusal)
    }
}

pub(crate) fn resume_command(session: &Session) -> Option<String> {
    let words = Source::named(&session.agent)
        .map(|source| source.resume)
        .filter(|words| !words.is_empty() && session.author.is_none())?;
    let command =
        shlex::try_join(words.iter().copied().chain(Some(session.native.as_str()).filter(|id| !id.starts_with('-'))))
            .ok()?;
    Some(match &session.cwd {
        Some(cwd) => format!("cd {} && {command}", shlex::try_quote(cwd).ok()?),
        None => command,
    })
}
