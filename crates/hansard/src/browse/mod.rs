//! The terminal browser: type to search, see the hit in context, and read, copy or resume it.

mod draw;
mod finder;
mod reader;

use std::io::{IsTerminal, stdin, stdout};
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::Result;
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::execute;
use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_model::text::one_line;
use ratatui::DefaultTerminal;
use ratatui::widgets::ListState;

use self::finder::{Finder, Row};
use self::reader::Reader;
use crate::stderr::tell;

const MAX_QUERY_BYTES: usize = 2000;

struct Browser {
    home: Home,
    finder: Finder,
    query: String,
    /// Only the current folder's project.
    here: bool,
    rows: Vec<Row>,
    list: ListState,
    /// The selected row in its context.
    reader: Option<Reader>,
    /// The reader has the whole screen, and the keys.
    is_reading: bool,
    message: String,
}

enum Exit {
    Quit,
    Resume(String),
}

pub fn has_terminal(home: &Home) -> bool {
    stdin().is_terminal() && stdout().is_terminal() && home.variable("TERM").is_none_or(|term| term != "dumb")
}

pub fn run(home: Home) -> Result<ExitCode> {
    Hansard::open(home.clone())?;
    let mut browser = Browser::new(home);
    let mut terminal = ratatui::try_init()?;
    let _ = execute!(stdout(), event::EnableBracketedPaste);
    let exit = browser.run(&mut terminal);
    let _ = execute!(stdout(), event::DisableBracketedPaste);
    drop(terminal);
    ratatui::restore();
    let Exit::Resume(command) = exit? else { return Ok(ExitCode::SUCCESS) };
    tell(&command);
    // The command is quoted for a POSIX shell. Elsewhere it is only printed.
    let failed = cfg!(unix)
        && !hansard_core::home::platform::as_the_user(Command::new("sh").args(["-c", &command])).status()?.success();
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl Browser {
    fn new(home: Home) -> Self {
        let mut finder = Finder::start(home.clone());
        finder.ask("", false);
        Self {
            home,
            finder,
            query: String::new(),
            here: false,
            rows: Vec::new(),
            list: ListState::default(),
            reader: None,
            is_reading: false,
            message: String::new(),
        }
    }

    fn run(&mut self, terminal: &mut DefaultTerminal) -> Result<Exit> {
        loop {
            terminal.draw(|frame| draw::draw(frame, self))?;
            // With no search under way, nothing but a key can change the screen.
            let outcome = if self.finder.is_busy() && !event::poll(Duration::from_millis(15))? {
                self.collect()
            } else {
                self.handle(event::read()?)
            };
            match outcome {
                Ok(Some(exit)) => return Ok(exit),
                Ok(None) => {}
                Err(error) => self.message = one_line(&format!("{error:#}"), 400),
            }
        }
    }

    fn collect(&mut self) -> Result<Option<Exit>> {
        if let Some(found) = self.finder.answer() {
            (self.rows, self.reader, self.list) = (Vec::new(), None, ListState::default());
            (self.rows, self.message) = found?;
            self.is_reading &= !self.rows.is_empty();
            self.select(0)?;
        }
        Ok(None)
    }

    fn handle(&mut self, event: Event) -> Result<Option<Exit>> {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => return self.press(key),
            Event::Paste(text) if !self.is_reading => {
                self.edit(|query| query.push_str(&one_line(&text, MAX_QUERY_BYTES)))
            }
            _ => {}
        }
        Ok(None)
    }

    fn press(&mut self, key: KeyEvent) -> Result<Option<Exit>> {
        use KeyCode::{Backspace, Char, Down, End, Enter, Esc, Home, PageDown, PageUp, Tab, Up};
        self.message.clear();
        let (control, reading) = (key.modifiers == KeyModifiers::CONTROL, self.is_reading);
        let page = self.reader.as_ref().map_or(1, Reader::page);
        match key.code {
            Char('c' | 'd') if control => return Ok(Some(Exit::Quit)),
            Char('y') if control || reading => self.copy()?,
            Char('r') if control || reading => {
                let command = self
                    .selected()
                    .map(|row| Hansard::open(self.home.clone())?.recall().resume(&row.reference.to_string()));
                return Ok(command.transpose()?.map(Exit::Resume));
            }
            PageDown => self.scroll(page)?,
            PageUp => self.scroll(-page)?,
            Esc | Char('q') if reading => self.is_reading = false,
            Down | Char('j') if reading => self.scroll(1)?,
            Up | Char('k') if reading => self.scroll(-1)?,
            Char(' ') if reading => self.scroll(page)?,
            Char('b') if reading => self.scroll(-page)?,
            Home | Char('g') if reading => self.reader.as_mut().map_or(Ok(()), |reader| reader.jump(false))?,
            End | Char('G') if reading => self.reader.as_mut().map_or(Ok(()), |reader| reader.jump(true))?,
            Char('t') if reading => self.reader.iter_mut().for_each(Reader::toggle_tools),
            _ if reading => {}
            Esc => return Ok(Some(Exit::Quit)),
            Enter => self.is_reading = self.reader.is_some(),
            Down => self.select(1)?,
            Up => self.select(-1)?,
            Char('n' | 'j') if control => self.select(1)?,
            Char('p' | 'k') if control => self.select(-1)?,
            Char('u') if control => self.edit(String::clear),
            Char('w') if control => {
                self.edit(|query| query.truncate(query.trim_end().rfind(' ').map_or(0, |at| at + 1)))
            }
            Char(letter) if !control && self.query.len() < MAX_QUERY_BYTES => self.edit(|query| query.push(letter)),
            Backspace => self.edit(|query| query.truncate(query.floor_char_boundary(query.len().saturating_sub(1)))),
            Tab => {
                self.here = !self.here;
                self.edit(|_| {});
            }
            _ => {}
        }
        Ok(None)
    }

    fn edit(&mut self, change: impl FnOnce(&mut String)) {
        change(&mut self.query);
        self.finder.ask(&self.query, self.here);
    }

    fn selected(&self) -> Option<&Row> {
        self.rows.get(self.list.selected()?)
    }

    fn select(&mut self, step: isize) -> Result<()> {
        let at = self.list.selected().unwrap_or(0).saturating_add_signed(step);
        if let Some(row) = self.rows.get(at) {
            self.list.select(Some(at));
            self.reader = None;
            self.reader = Some(Reader::open(self.home.clone(), row)?);
        }
        Ok(())
    }

    fn scroll(&mut self, lines: isize) -> Result<()> {
        self.reader.as_mut().map_or(Ok(()), |reader| reader.scroll(lines))
    }

    /// Through the terminal, which works over SSH too.
    fn copy(&mut self) -> Result<()> {
        if let Some(reference) = self.selected().map(|row| row.reference.to_string()) {
            execute!(stdout(), CopyToClipboard::to_clipboard_from(&reference))?;
            self.message = format!("Copied {reference}");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;

    use super::*;

    /// Presses the keys, waits for the search, and returns the screen.
    fn screen(browser: &mut Browser, keys: impl IntoIterator<Item = KeyCode>) -> String {
        keys.into_iter().for_each(|key| assert!(browser.press(key.into()).unwrap().is_none()));
        while browser.finder.is_busy() {
            browser.collect().unwrap();
            std::thread::yield_now();
        }
        let mut terminal = Terminal::new(TestBackend::new(120, 16)).unwrap();
        terminal.draw(|frame| draw::draw(frame, browser)).unwrap();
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
        let Some(Exit::Resume(command)) = browser.press(KeyCode::Char('r').into()).unwrap() else {
            panic!("no command")
        };
        assert!(command.starts_with("cd /demo/shop && claude --resume "), "{command}");
    }

    #[test]
    fn escapes_in_a_note_never_reach_the_terminal() {
        let root = tempfile::tempdir().unwrap();
        let home = crate::demo::build(root.path()).unwrap();
        let fields =
            hansard_core::notes::NoteFields { text: Some("heron \x1b[2J\nheron \x1b[H".into()), ..Default::default() };
        Hansard::open(home.clone()).unwrap().remember(&fields, hansard_core::request::Actor::Person).unwrap();
        let shown = screen(&mut Browser::new(home), "heron".chars().map(KeyCode::Char));
        assert!(shown.contains("␛[H") && !shown.contains('\x1b'), "{shown}");
    }
}
