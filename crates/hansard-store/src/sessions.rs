//! Reads and describes sessions and their threads, and keeps their counts.

use hansard_model::{AddressId, ProjectId, Ref, RefKind, Seq, SessionId, SessionInfo, ThreadId, Time, Tokens, Uid};
use rusqlite::types::Value;
use rusqlite::{Row, params_from_iter};

use crate::error::{Error, Result};
use crate::projects::{Address, Project, addresses_in, read_project_from};
use crate::record::Record;
use crate::sql::{paged, time, uid};
use crate::transaction::Tx;

const SELECT: &str = "SELECT s.id, s.uid, agent, native,
    coalesce(t.project, p.id), coalesce(t.key, p.key), coalesce(t.name, p.name),
    cwd, root, branch, model, title, forked_from, automated, author,
    started, ended, last_seq, events, prompts, answers, prose_bytes, tool_bytes, p.id, p.key
    FROM sessions s CROSS JOIN projects p ON p.id = s.project LEFT JOIN ties t ON t.address = p.id";
/// A walk through the latest sessions usually stops after the first few.
const LATEST_PAGE: usize = 16;

/// The main conversation's description replaces what is stored, except for a title that forgetting has emptied.
const DESCRIBE_BY_MAIN_THREAD: &str = "UPDATE sessions SET branch = coalesce(?2, branch), model = coalesce(?3, model),
    title = iif(title = '', '', coalesce(?4, title)), forked_from = coalesce(?5, forked_from), automated = ?6
    WHERE id = ?1";
/// A subagent's description only fills in what is missing.
const DESCRIBE_BY_SUBAGENT: &str = "UPDATE sessions SET branch = coalesce(branch, ?2), model = coalesce(model, ?3),
    title = coalesce(title, ?4), forked_from = coalesce(forked_from, ?5), automated = automated AND ?6
    WHERE id = ?1";

#[derive(Clone, Debug)]
pub struct Session {
    pub id: SessionId,
    pub uid: Uid,
    pub agent: String,
    /// The agent's own id.
    pub native: String,
    pub project: Project,
    /// Where it was recorded, which decides who may see it.
    pub address: Address,
    pub cwd: Option<String>,
    /// The top of the checkout that it ran in.
    pub root: Option<String>,
    pub branch: Option<String>,
    pub model: Option<String>,
    pub title: Option<String>,
    pub forked_from: Option<String>,
    pub automated: bool,
    pub author: Option<String>,
    pub started: Time,
    pub ended: Time,
    pub last_seq: Seq,
    pub events: u64,
    pub prompts: u64,
    pub answers: u64,
    pub prose_bytes: u64,
    pub tool_bytes: u64,
}

#[derive(Clone, Debug)]
pub struct Thread {
    pub id: ThreadId,
    /// Empty for the main conversation.
    pub name: String,
    pub tokens: Tokens,
}

#[derive(Clone, Debug, Default)]
pub struct SessionFilter {
    /// Empty for all.
    pub projects: Vec<ProjectId>,
    pub agent: Option<String>,
    pub not_agent: Option<String>,
    /// The empty string stands for the store's owner.
    pub author: Option<String>,
    pub since: Option<Time>,
    pub until: Option<Time>,
    /// Only those with a prompt and an answer.
    pub is_answered: bool,
}

impl SessionFilter {
    /// The filter as a condition, which takes [`SessionFilter::parameters`] as its first five.
    fn sql(&self) -> String {
        let in_projects = if self.projects.is_empty() {
            String::new()
        } else {
            format!("s.project IN {} AND", addresses_in(&self.projects))
        };
        let answered = if self.is_answered { "AND prompts > 0 AND answers > 0" } else { "" };
        format!(
            "{in_projects} (?1 IS NULL OR agent = ?1) AND agent IS NOT ?2
             AND (?3 IS NULL OR coalesce(author, '') = ?3 COLLATE NOCASE) AND ended >= ?4 AND started < ?5 {answered}"
        )
    }

    fn parameters(&self) -> Vec<Value> {
        let since = self.since.map_or(i64::MIN, |time| time.0);
        let until = self.until.map_or(i64::MAX, |time| time.0);
        vec![
            self.agent.clone().into(),
            self.not_agent.clone().into(),
            self.author.clone().into(),
            since.into(),
            until.into(),
        ]
    }
}

impl Session {
    pub fn reference(&self) -> Ref {
        Ref::new(RefKind::Session, self.uid)
    }

    /// Every descriptive string that came from a transcript.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.cwd, &mut self.root, &mut self.branch, &mut self.model, &mut self.title].into_iter().flatten()
    }

    /// The session as a source would describe one of its threads.
    pub fn info(&self, thread: &Thread) -> SessionInfo {
        let Self { agent, native: id, cwd, branch, model, title, forked_from, automated, author, .. } = self.clone();
        SessionInfo {
            agent,
            id,
            thread: thread.name.clone(),
            cwd,
            remote: None,
            branch,
            model,
            title,
            forked_from,
            automated,
            tokens: thread.tokens,
            author,
        }
    }

    fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            uid: uid(row, 1)?,
            agent: row.get(2)?,
            native: row.get(3)?,
            project: read_project_from(row, 4)?,
            address: Address { id: row.get(23)?, key: row.get(24)? },
            cwd: row.get(7)?,
            root: row.get(8)?,
            branch: row.get(9)?,
            model: row.get(10)?,
            title: row.get(11)?,
            forked_from: row.get(12)?,
            automated: row.get(13)?,
            author: row.get(14)?,
            started: time(row, 15)?,
            ended: time(row, 16)?,
            last_seq: row.get(17)?,
            events: row.get(18)?,
            prompts: row.get(19)?,
            answers: row.get(20)?,
            prose_bytes: row.get(21)?,
            tool_bytes: row.get(22)?,
        })
    }
}

impl Record {
    pub fn session(&self, id: SessionId) -> Result<Option<Session>> {
        self.first(&format!("{SELECT} WHERE s.id = ?"), [id], Session::read)
    }

    pub fn session_by_uid(&self, uid: Uid) -> Result<Option<Session>> {
        self.first(&format!("{SELECT} WHERE s.uid = ?"), [uid.0], Session::read)
    }

    /// The first few sessions whose own id begins with `prefix`, in order of that id.
    pub fn sessions_named(&self, prefix: &str) -> Result<Vec<Session>> {
        let sql = format!("{SELECT} WHERE native >= ?1 AND native < ?1 || char(0x10ffff) ORDER BY native LIMIT 5");
        self.all(&sql, [prefix], Session::read)
    }

    /// A page of sessions, latest first. `before` is the end time and id of the last one on the page before.
    pub fn sessions(
        &self,
        filter: &SessionFilter,
        before: Option<(Time, SessionId)>,
        limit: usize,
    ) -> Result<Vec<Session>> {
        let (ended, id) = before.unwrap_or((Time(i64::MAX), SessionId::default()));
        let sql = format!(
            "{SELECT} WHERE {} AND (ended, s.id) < (?6, ?7) ORDER BY ended DESC, s.id DESC LIMIT ?8",
            filter.sql()
        );
        let parameters = filter.parameters().into_iter().chain([ended.0.into(), id.0.into(), (limit as i64).into()]);
        self.all(&sql, params_from_iter(parameters), Session::read)
    }

    /// Every session that passes the filter, latest first.
    pub fn latest_sessions(&self, filter: &SessionFilter) -> impl Iterator<Item = Result<Session>> {
        paged(None, |last: &Session| Some((last.ended, last.id)), |before| self.sessions(filter, before, LATEST_PAGE))
    }

    pub fn session_ids(&self, filter: &SessionFilter) -> Result<Vec<SessionId>> {
        self.column(&format!("SELECT id FROM sessions s WHERE {}", filter.sql()), params_from_iter(filter.parameters()))
    }

    /// Visits the sessions that pass the filter in order of [`Uid`], which is the same in every store.
    pub fn each_session<E: From<Error>>(
        &self,
        filter: &SessionFilter,
        mut visit: impl FnMut(Session) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = format!("{SELECT} WHERE {} AND s.uid > ?6 ORDER BY s.uid LIMIT 500", filter.sql());
        let mut after = Vec::new();
        loop {
            let parameters = filter.parameters().into_iter().chain([after.into()]);
            let page = self.all(&sql, params_from_iter(parameters), Session::read)?;
            let Some(last) = page.last() else { return Ok(()) };
            after = last.uid.0.to_vec();
            for session in page {
                visit(session)?;
            }
        }
    }

    /// The number of sessions and the latest event's time, for each agent.
    pub fn agents(&self) -> Result<Vec<(String, u64, Time)>> {
        self.all("SELECT agent, count(*), max(ended) FROM sessions GROUP BY agent", [], |row| {
            Ok((row.get(0)?, row.get(1)?, time(row, 2)?))
        })
    }

    /// The main conversation first, then the subagents.
    pub fn threads(&self, session: SessionId) -> Result<Vec<Thread>> {
        let sql = "SELECT id, name, input, cached, output FROM threads WHERE session = ? ORDER BY name";
        self.all(sql, [session], |row| {
            let tokens = Tokens { input: row.get(2)?, cached: row.get(3)?, output: row.get(4)? };
            Ok(Thread { id: row.get(0)?, name: row.get(1)?, tokens })
        })
    }
}

impl Tx<'_> {
    /// Adds a session, which [`Tx::append`] removes again if it stays empty.
    pub fn add_session(&self, info: &SessionInfo, address: AddressId, root: Option<&str>) -> Result<SessionId> {
        self.run(
            "INSERT INTO sessions (uid, agent, native, project, cwd, root, automated, author)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (info.uid().0, &info.agent, &info.id, address, &info.cwd, root, info.automated, &info.author),
        )?;
        self.adjust(|totals| totals.sessions += 1);
        Ok(SessionId(self.connection.last_insert_rowid() as u32))
    }

    /// Brings the session's description up to date, and returns the thread that `info` names.
    pub(crate) fn describe(&self, session: SessionId, info: &SessionInfo) -> Result<ThreadId> {
        let update = if info.thread.is_empty() { DESCRIBE_BY_MAIN_THREAD } else { DESCRIBE_BY_SUBAGENT };
        self.run(update, (session, &info.branch, &info.model, &info.title, &info.forked_from, info.automated))?;
        self.put_thread(session, &info.thread, info.tokens)
    }

    /// Adds a thread, or raises a known one's counts of tokens, which are running totals.
    fn put_thread(&self, session: SessionId, name: &str, tokens: Tokens) -> Result<ThreadId> {
        let values = (session, name, tokens.input, tokens.cached.min(i64::MAX as u64), tokens.output);
        let update = "UPDATE threads SET input = max(input, ?3), cached = max(cached, ?4), output = max(output, ?5)
                      WHERE session = ?1 AND name = ?2 RETURNING id";
        if let Some(known) = self.value(update, values)? {
            return Ok(known);
        }
        self.run("INSERT INTO threads (session, name, input, cached, output) VALUES (?, ?, ?, ?, ?)", values)?;
        Ok(ThreadId(self.connection.last_insert_rowid() as u32))
    }

    /// Overwrites the strings that came from a transcript.
    pub fn reword_session(&self, session: &Session) -> Result<()> {
        let Session { id, cwd, root, branch, model, title, .. } = session;
        self.run(
            "UPDATE sessions SET cwd = ?, root = ?, branch = ?, model = ?, title = ? WHERE id = ?",
            (cwd, root, branch, model, title, id),
        )
    }

    /// Counts a session's events afresh, and removes it if it has none.
    pub(crate) fn recount(&self, session: SessionId) -> Result<()> {
        self.run(
            "DELETE FROM threads WHERE session = ? AND NOT EXISTS (SELECT 1 FROM members WHERE thread = threads.id)",
            [session],
        )?;
        // The kinds are those of `Kind`: 0 is a prompt, 1 an answer, and 3 and 4 a tool's call and result.
        self.run(
            "UPDATE sessions SET (started, ended, events, prompts, answers, prose_bytes, tool_bytes) = (
               SELECT coalesce(min(time), 0), coalesce(max(time), 0), count(*), total(kind = 0), total(kind = 1),
                      total(len * (kind NOT IN (3, 4))), total(len * (kind IN (3, 4)))
               FROM threads t JOIN members m ON m.thread = t.id JOIN events e ON e.seq = m.seq WHERE t.session = ?1
             ) WHERE id = ?1",
            [session],
        )?;
        let removed = self.run_counting("DELETE FROM sessions WHERE id = ? AND events = 0", [session])?;
        self.adjust(|totals| totals.sessions -= removed as i64);
        Ok(())
    }
}
