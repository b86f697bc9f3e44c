//! Shows the demo's store: as a few commands with their results, or in the viewer.

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_core::recall::{Moment, Question, SearchRequest};

use super::store::build;
use crate::terminal::Terminal;

const INTRODUCTION: &str = "A made-up week of Claude Code and Codex, in a temporary store. \
                            Nothing of yours is read, and nothing is downloaded.";
const HITS_PER_SEARCH: usize = 2;

/// The store is deleted when `open_viewer` returns.
pub fn view(open_viewer: impl FnOnce(Home) -> Result<()>) -> Result<()> {
    let root = tempfile::tempdir()?;
    open_viewer(build(root.path())?)
}

pub fn run(terminal: Terminal) -> Result<()> {
    let root = tempfile::tempdir()?;
    let store = Hansard::open(build(root.path())?)?;
    // As JSON, only the results are printed.
    let narrate = |line: &str| if terminal.json { Ok(()) } else { terminal.say("", line) };
    narrate(INTRODUCTION)?;
    for query in ["tests hanging on input", "parse discount code", "--no-input"] {
        narrate(&format!("\n$ hansard search {query}"))?;
        let request =
            SearchRequest { query: query.to_owned(), limit: Some(HITS_PER_SEARCH), ..SearchRequest::default() };
        terminal.print(&store.recall().search(&request)?)?;
    }
    narrate("\n$ hansard fix 'OperationalError: database is locked'")?;
    terminal.print(&store.recall().fix(&question("OperationalError: database is locked"))?)?;
    narrate("\n$ hansard blame shop/cart.py")?;
    terminal.print(&store.recall().blame(&question("shop/cart.py"))?)?;
    narrate("\n$ hansard context    # what the next session is told, whichever agent it is")?;
    terminal.print(&store.recall().context(Moment::Start, "", None)?)?;
    narrate("\nTo use it on your own history: hansard setup")
}

fn question(about: &str) -> Question {
    Question { about: about.to_owned(), ..Question::default() }
}
