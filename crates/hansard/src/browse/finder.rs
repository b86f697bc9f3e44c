//! Searches on a thread of its own, so that typing never waits. Only the latest query is answered.

use std::sync::mpsc::{Receiver, Sender, channel};

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_core::recall::{Hit, Scope, SearchRequest, SessionView};
use hansard_core::request::Paging;
use hansard_model::Ref;
use hansard_model::text::{count, one_line};

const MAX_HITS: usize = 50;
const MAX_SESSIONS: usize = 200;
const MAX_CAPTION_LENGTH: usize = 200;
/// The most that the bottom line is given of a notice or an error.
pub const MAX_MESSAGE_LENGTH: usize = 400;

/// A hit, or a session when nothing is typed.
pub struct Row {
    pub reference: Ref,
    /// The line below the text, with the day, the project, the agent and so on.
    pub caption: String,
    pub text: String,
    /// Byte ranges of the text that match.
    pub highlights: Vec<[usize; 2]>,
    /// Where the passage starts in its event.
    pub offset: usize,
}

impl From<Hit> for Row {
    fn from(hit: Hit) -> Self {
        let parts = [Some(hit.time.day()), hit.project, hit.agent, Some(hit.kind.to_string().replace('_', " "))];
        let caption = one_line(&parts.into_iter().flatten().collect::<Vec<_>>().join(" · "), MAX_CAPTION_LENGTH);
        Self { reference: hit.reference, caption, text: hit.snippet, highlights: hit.highlights, offset: hit.offset }
    }
}

impl From<SessionView> for Row {
    fn from(session: SessionView) -> Self {
        let parts = [session.ended.day(), session.project, session.agent, count(session.events, "event")];
        let caption = one_line(&parts.join(" · "), MAX_CAPTION_LENGTH);
        Self { reference: session.reference, caption, text: session.title, highlights: Vec::new(), offset: 0 }
    }
}

pub struct Found {
    pub rows: Vec<Row>,
    /// What the user should know about the search. It is usually empty.
    pub notice: String,
}

struct Query {
    /// Queries are counted from 1, and an answer bears the number of its query.
    number: u64,
    text: String,
    this_project_only: bool,
}

struct Answer {
    number: u64,
    found: Result<Found>,
}

pub struct Finder {
    queries: Sender<Query>,
    answers: Receiver<Answer>,
    last_asked: u64,
    last_answered: u64,
}

impl Finder {
    pub fn start(home: Home) -> Self {
        let (queries, inbox) = channel();
        let (outbox, answers) = channel();
        std::thread::spawn(move || answer_queries(&home, &inbox, &outbox));
        Self { queries, answers, last_asked: 0, last_answered: 0 }
    }

    pub fn ask(&mut self, text: &str, this_project_only: bool) {
        self.last_asked += 1;
        let _ = self.queries.send(Query { number: self.last_asked, text: text.to_owned(), this_project_only });
    }

    pub fn is_busy(&self) -> bool {
        self.last_answered < self.last_asked
    }

    /// The latest answer that has come since the last call. It does not wait for one.
    pub fn answer(&mut self) -> Option<Result<Found>> {
        let answer = self.answers.try_iter().last()?;
        self.last_answered = answer.number;
        Some(answer.found)
    }
}

/// Runs until the `Finder` is dropped.
fn answer_queries(home: &Home, inbox: &Receiver<Query>, outbox: &Sender<Answer>) {
    while let Ok(oldest) = inbox.recv() {
        let latest = inbox.try_iter().last().unwrap_or(oldest);
        let _ = outbox.send(Answer { number: latest.number, found: find(home, latest) });
    }
}

fn find(home: &Home, query: Query) -> Result<Found> {
    let store = Hansard::open(home.clone())?;
    let scope = Scope { project: query.this_project_only.then(|| ".".to_owned()), ..Scope::default() };
    if query.text.trim().is_empty() {
        let sessions = store.recall().sessions(&scope, &Paging { limit: Some(MAX_SESSIONS), cursor: None })?;
        let rows = sessions.items.into_iter().map(Row::from).collect();
        return Ok(Found { rows, notice: String::new() });
    }
    let request = SearchRequest { query: query.text, scope, limit: Some(MAX_HITS), ..SearchRequest::default() };
    let results = store.recall().search(&request)?;
    let rows = results.hits.into_iter().map(Row::from).collect();
    Ok(Found { rows, notice: one_line(&results.notices.join("; "), MAX_MESSAGE_LENGTH) })
}
