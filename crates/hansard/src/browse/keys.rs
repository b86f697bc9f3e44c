//! What each key does, in the list and in the reader.

use anyhow::Result;
use crossterm::event::KeyCode::{self, Backspace, Char, Down, End, Enter, Esc, Home, PageDown, PageUp, Tab, Up};
use crossterm::event::{Event, KeyEvent, KeyEventKind, KeyModifiers};
use hansard_model::text::one_line;

use super::browser::Browser;
use super::reader::Edge;

const MAX_QUERY_BYTES: usize = 2000;

/// How the user leaves the browser.
pub enum Exit {
    Quit,
    /// With the agent's command that resumes a session.
    Resume(String),
}

pub fn handle(browser: &mut Browser, event: Event) -> Result<Option<Exit>> {
    match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => return press(browser, key),
        Event::Paste(text) if !browser.is_reading => {
            browser.edit_query(|query| query.push_str(&one_line(&text, MAX_QUERY_BYTES)));
        }
        _ => {}
    }
    Ok(None)
}

pub fn press(browser: &mut Browser, key: KeyEvent) -> Result<Option<Exit>> {
    browser.message.clear();
    let control = key.modifiers == KeyModifiers::CONTROL;
    // In the list a plain letter is typed into the query, so a command there needs Control.
    let is_command = control || browser.is_reading;
    match key.code {
        Char('c' | 'd') if control => return Ok(Some(Exit::Quit)),
        Char('y') if is_command => browser.copy_ref()?,
        Char('r') if is_command => return Ok(browser.resume_command()?.map(Exit::Resume)),
        PageDown => browser.scroll_pages(1)?,
        PageUp => browser.scroll_pages(-1)?,
        code if browser.is_reading => press_in_reader(browser, code)?,
        Esc => return Ok(Some(Exit::Quit)),
        code => press_in_list(browser, code, control)?,
    }
    Ok(None)
}

fn press_in_reader(browser: &mut Browser, code: KeyCode) -> Result<()> {
    match code {
        Esc | Char('q') => browser.is_reading = false,
        Down | Char('j') => browser.scroll_lines(1)?,
        Up | Char('k') => browser.scroll_lines(-1)?,
        Char(' ') => browser.scroll_pages(1)?,
        Char('b') => browser.scroll_pages(-1)?,
        Home | Char('g') => browser.jump_to(Edge::Start)?,
        End | Char('G') => browser.jump_to(Edge::End)?,
        Char('t') => browser.toggle_tools(),
        _ => {}
    }
    Ok(())
}

fn press_in_list(browser: &mut Browser, code: KeyCode, control: bool) -> Result<()> {
    match code {
        Enter => browser.is_reading = browser.reader.is_some(),
        Down => browser.move_selection(1)?,
        Up => browser.move_selection(-1)?,
        Char('n' | 'j') if control => browser.move_selection(1)?,
        Char('p' | 'k') if control => browser.move_selection(-1)?,
        Char('u') if control => browser.edit_query(String::clear),
        Char('w') if control => browser.edit_query(delete_last_word),
        Char(letter) if !control && browser.query.len() < MAX_QUERY_BYTES => {
            browser.edit_query(|query| query.push(letter));
        }
        Backspace => browser.edit_query(delete_last_character),
        Tab => browser.toggle_project(),
        _ => {}
    }
    Ok(())
}

fn delete_last_word(query: &mut String) {
    let word_start = query.trim_end().rfind(' ').map_or(0, |space| space + 1);
    query.truncate(word_start);
}

fn delete_last_character(query: &mut String) {
    query.pop();
}
