//! The browser's state, and what the user can do to it.

use std::io::stdout;

use anyhow::Result;
use crossterm::clipboard::CopyToClipboard;
use crossterm::execute;
use hansard_core::Hansard;
use hansard_core::home::Home;
use ratatui::widgets::ListState;

use super::finder::{Finder, Row};
use super::reader::{Edge, Reader};

pub struct Browser {
    pub home: Home,
    pub finder: Finder,
    pub query: String,
    /// Whether only the current folder's project is searched.
    pub this_project_only: bool,
    pub rows: Vec<Row>,
    pub list: ListState,
    /// The selected row in its context.
    pub reader: Option<Reader>,
    /// Whether the reader has the whole screen, and the keys.
    pub is_reading: bool,
    /// Unless it is empty, this is shown in place of the list of keys.
    pub message: String,
}

impl Browser {
    pub fn new(home: Home) -> Self {
        let mut browser = Self {
            finder: Finder::start(home.clone()),
            home,
            query: String::new(),
            this_project_only: false,
            rows: Vec::new(),
            list: ListState::default(),
            reader: None,
            is_reading: false,
            message: String::new(),
        };
        browser.search();
        browser
    }

    fn search(&mut self) {
        self.finder.ask(&self.query, self.this_project_only);
    }

    /// Shows the finder's answer, if one has come. A search that failed leaves the list empty.
    pub fn take_answer(&mut self) -> Result<()> {
        let Some(answer) = self.finder.answer() else { return Ok(()) };
        self.rows.clear();
        self.reader = None;
        self.list = ListState::default();
        let found = answer?;
        self.rows = found.rows;
        self.message = found.notice;
        if self.rows.is_empty() {
            self.is_reading = false;
        }
        self.move_selection(0)
    }

    pub fn edit_query(&mut self, change: impl FnOnce(&mut String)) {
        change(&mut self.query);
        self.search();
    }

    pub fn toggle_project(&mut self) {
        self.this_project_only = !self.this_project_only;
        self.search();
    }

    fn selected(&self) -> Option<&Row> {
        self.rows.get(self.list.selected()?)
    }

    pub fn move_selection(&mut self, step: isize) -> Result<()> {
        let at = self.list.selected().unwrap_or(0).saturating_add_signed(step);
        if let Some(row) = self.rows.get(at) {
            self.list.select(Some(at));
            // If the row cannot be opened, the last one's text must not stay beside it.
            self.reader = None;
            self.reader = Some(Reader::open(self.home.clone(), row)?);
        }
        Ok(())
    }

    pub fn scroll_lines(&mut self, lines: isize) -> Result<()> {
        let Some(reader) = &mut self.reader else { return Ok(()) };
        reader.scroll(lines)
    }

    pub fn scroll_pages(&mut self, pages: isize) -> Result<()> {
        let Some(reader) = &mut self.reader else { return Ok(()) };
        reader.scroll(pages * reader.page_lines())
    }

    pub fn jump_to(&mut self, edge: Edge) -> Result<()> {
        let Some(reader) = &mut self.reader else { return Ok(()) };
        reader.jump_to(edge)
    }

    pub fn toggle_tools(&mut self) {
        if let Some(reader) = &mut self.reader {
            reader.toggle_tools();
        }
    }

    /// Copies through the terminal, which works over SSH too.
    pub fn copy_ref(&mut self) -> Result<()> {
        let Some(row) = self.selected() else { return Ok(()) };
        let reference = row.reference.to_string();
        execute!(stdout(), CopyToClipboard::to_clipboard_from(&reference))?;
        self.message = format!("Copied {reference}");
        Ok(())
    }

    /// The agent's command that resumes the selected row's session. None if no row is selected.
    pub fn resume_command(&self) -> Result<Option<String>> {
        let Some(row) = self.selected() else { return Ok(None) };
        let command = Hansard::open(self.home.clone())?.recall().resume(&row.reference.to_string())?;
        Ok(Some(command))
    }
}
