//! Takes over the terminal, draws and waits in turn until the user leaves, and then resumes a session if asked to.

use std::io::{IsTerminal, stdin, stdout};
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::Result;
use crossterm::{event, execute};
use hansard_core::Hansard;
use hansard_core::home::{Home, platform};
use hansard_model::text::one_line;
use ratatui::DefaultTerminal;

use super::browser::Browser;
use super::draw::draw;
use super::finder::MAX_MESSAGE_LENGTH;
use super::keys::{Exit, handle};
use crate::stderr::tell;

/// While a search is under way, a key is awaited for this long before looking for the answer.
const POLL_INTERVAL: Duration = Duration::from_millis(15);

pub fn has_terminal(home: &Home) -> bool {
    stdin().is_terminal() && stdout().is_terminal() && home.variable("TERM").is_none_or(|term| term != "dumb")
}

pub fn run(home: Home) -> Result<ExitCode> {
    // A store that cannot be opened is reported before the screen is taken over.
    Hansard::open(home.clone())?;
    let mut browser = Browser::new(home);
    let mut terminal = ratatui::try_init()?;
    let _ = execute!(stdout(), event::EnableBracketedPaste);
    let exit = run_until_exit(&mut browser, &mut terminal);
    let _ = execute!(stdout(), event::DisableBracketedPaste);
    drop(terminal);
    ratatui::restore();
    match exit? {
        Exit::Quit => Ok(ExitCode::SUCCESS),
        Exit::Resume(command) => resume(&command),
    }
}

fn run_until_exit(browser: &mut Browser, terminal: &mut DefaultTerminal) -> Result<Exit> {
    loop {
        terminal.draw(|frame| draw(frame, browser))?;
        // With no search under way, nothing but a key can change the screen.
        if browser.finder.is_busy() && !event::poll(POLL_INTERVAL)? {
            if let Err(error) = browser.take_answer() {
                show_error(browser, &error);
            }
            continue;
        }
        match handle(browser, event::read()?) {
            Ok(Some(exit)) => return Ok(exit),
            Ok(None) => {}
            Err(error) => show_error(browser, &error),
        }
    }
}

fn show_error(browser: &mut Browser, error: &anyhow::Error) {
    browser.message = one_line(&format!("{error:#}"), MAX_MESSAGE_LENGTH);
}

/// The command is quoted for a POSIX shell, so on other systems it is only printed.
fn resume(command: &str) -> Result<ExitCode> {
    tell(command);
    if !cfg!(unix) {
        return Ok(ExitCode::SUCCESS);
    }
    let status = platform::as_the_user(Command::new("sh").args(["-c", command])).status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[cfg(test)]
mod tests {
    use crossterm::event::KeyCode;
    use hansard_core::notes::NoteFields;
    use hansard_core::request::Actor;
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;

    use super::*;
    use crate::browse::keys::press;

    /// Presses the keys, waits for the search, and returns the screen.
    fn screen(browser: &mut Browser, keys: impl IntoIterator<Item = KeyCode>) -> String {
        for key in keys {
            assert!(press(browser, key.into()).unwrap().is_none());
        }
        while browser.finder.is_busy() {
            browser.take_answer().unwrap();
            std::thread::yield_now();
        }
        let mut terminal = Terminal::new(TestBackend::new(120, 16)).unwrap();
        terminal.draw(|frame| draw(frame, browser)).unwrap();
        terminal.backend().to_string()
    }

    #[test]
    fn typing_finds_a_hit_that_can_be_read_and_resumed() {
        let root = tempfile::tempdir().unwrap();
        let browser = &mut Browser::new(crate::demo::build(root.path()).unwrap());
        assert!(screen(browser, []).contains("5 in all projects"));
        let preview = screen(browser, "database is locked".chars().map(KeyCode::Char));
        assert!(preview.contains("▌ sqlite3.OperationalError") && preview.contains("All four workers"), "{preview}");
        assert!(!screen(browser, [KeyCode::Enter]).contains("instead of 15"));
        assert!(screen(browser, [KeyCode::End]).contains("instead of 15"));
        let Some(Exit::Resume(command)) = press(browser, KeyCode::Char('r').into()).unwrap() else {
            panic!("no command")
        };
        assert!(command.starts_with("cd /demo/shop && claude --resume "), "{command}");
    }

    #[test]
    fn escapes_in_a_note_never_reach_the_terminal() {
        let root = tempfile::tempdir().unwrap();
        let home = crate::demo::build(root.path()).unwrap();
        let fields = NoteFields { text: Some("heron \x1b[2J\nheron \x1b[H".into()), ..NoteFields::default() };
        Hansard::open(home.clone()).unwrap().remember(&fields, Actor::Person).unwrap();
        let shown = screen(&mut Browser::new(home), "heron".chars().map(KeyCode::Char));
        assert!(shown.contains("␛[H") && !shown.contains('\x1b'), "{shown}");
    }
}
