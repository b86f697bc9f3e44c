//! The commands that ask the record a question: `search`, `blame`, `fix`, `how` and `context`.

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_core::recall::{Moment, Question, SearchRequest};

use crate::progress::Bar;
use crate::stderr::tell;
use crate::terminal::{Terminal, text_or_stdin};

/// Reads the agents' history first if that has never been done, so that a first search has something to find.
pub fn search(home: &Home, words: &[String], request: SearchRequest, terminal: Terminal) -> Result<()> {
    let mut store = Hansard::open(home.clone())?;
    if store.recall().is_unscanned()? {
        hansard_core::ingest(home, &[], false, &Bar::new().reporter())?;
        store = Hansard::open(home.clone())?;
    }
    let results = store.recall().search(&SearchRequest { query: words.join(" "), ..request })?;
    for notice in &results.notices {
        tell(notice);
    }
    terminal.print(&results)
}

pub fn blame(store: &Hansard, path: String, question: Question, terminal: Terminal) -> Result<()> {
    let question = Question { about: path, ..question };
    terminal.print(&store.recall().blame(&question)?)
}

pub fn fix(store: &Hansard, error: &[String], question: Question, terminal: Terminal) -> Result<()> {
    let question = Question { about: text_or_stdin(error)?, ..question };
    terminal.print(&store.recall().fix(&question)?)
}

pub fn how(store: &Hansard, words: &[String], question: Question, terminal: Terminal) -> Result<()> {
    let question = Question { about: words.join(" "), ..question };
    terminal.print(&store.recall().how(&question)?)
}

pub fn context(store: &Hansard, prompt: Option<String>, failure: Option<String>, terminal: Terminal) -> Result<()> {
    let (moment, text) = match (prompt, failure) {
        (Some(prompt), _) => (Moment::Prompt, prompt),
        (None, Some(output)) => (Moment::Failure, output),
        (None, None) => (Moment::Start, String::new()),
    };
    terminal.print(&store.recall().context(moment, &text, None)?)
}
