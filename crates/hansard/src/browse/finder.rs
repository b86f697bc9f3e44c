//! Searches on a thread of its own, so that typing never waits. Only the latest question is answered.

use std::sync::mpsc::{Receiver, Sender, channel};

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_core::recall::{Hit, Scope, SearchRequest, SessionView};
use hansard_core::request::Paging;
use hansard_model::Ref;
use hansard_model::text::{count, one_line};

const ROWS: usize = 50;

/// A hit, or a session when nothing is typed.
pub struct Row {
    pub reference: Ref,
    pub facts: String,
    pub text: String,
    /// Byte ranges of the text that match.
    pub highlights: Vec<[usize; 2]>,
    /// Where the passage starts in its event.
    pub offset: usize,
}

impl From<Hit> for Row {
    fn from(hit: Hit) -> Self {
        let facts = [Some(hit.time.day()), hit.project, hit.agent, Some(hit.kind.to_string().replace('_', " "))];
        let facts = one_line(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · "), 200);
        Self { reference: hit.reference, facts, text: hit.snippet, highlights: hit.highlights, offset: hit.offset }
    }
}

impl From<SessionView> for Row {
    fn from(session: SessionView) -> Self {
        let facts = [session.ended.day(), session.project, session.agent, count(session.events, "event")];
        let facts = one_line(&facts.join(" · "), 200);
        Self { reference: session.reference, facts, text: session.title, highlights: Vec::new(), offset: 0 }
    }
}

/// The rows, and anything to say about them.
type Found = Result<(Vec<Row>, String)>;

pub struct Finder {
    questions: Sender<(u64, String, bool)>,
    answers: Receiver<(u64, Found)>,
    asked: u64,
    answered: u64,
}

impl Finder {
    pub fn start(home: Home) -> Self {
        let ((questions, inbox), (outbox, answers)) = (channel::<(u64, String, bool)>(), channel());
        std::thread::spawn(move || {
            while let Ok(question) = inbox.recv() {
                let (number, query, here) = inbox.try_iter().last().unwrap_or(question);
                let _ = outbox.send((number, find(&home, query, here)));
            }
        });
        Self { questions, answers, asked: 0, answered: 0 }
    }

    pub fn ask(&mut self, query: &str, here: bool) {
        self.asked += 1;
        let _ = self.questions.send((self.asked, query.to_owned(), here));
    }

    pub fn is_busy(&self) -> bool {
        self.answered < self.asked
    }

    pub fn answer(&mut self) -> Option<Found> {
        let (number, found) = self.answers.try_iter().last()?;
        self.answered = number;
        Some(found)
    }
}

fn find(home: &Home, query: String, here: bool) -> Found {
    let (store, scope) =
        (Hansard::open(home.clone())?, Scope { project: here.then(|| ".".to_owned()), ..Scope::default() });
    if query.trim().is_empty() {
        let sessions = store.recall().sessions(&scope, &Paging { limit: Some(4 * ROWS), cursor: None })?;
        return Ok((sessions.items.into_iter().map(Row::from).collect(), String::new()));
    }
    let results =
        store.recall().search(&SearchRequest { query, scope, limit: Some(ROWS), ..SearchRequest::default() })?;
    Ok((results.hits.into_iter().map(Row::from).collect(), one_line(&results.notices.join("; "), 400)))
}
