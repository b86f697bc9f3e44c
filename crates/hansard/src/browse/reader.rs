//! Shows a conversation or a note as wrapped lines, and loads more of a conversation as it is scrolled either way.

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_core::recall::{Conversation, ConversationRequest, EventView};
use hansard_model::text::{count, harmless, one_line};
use hansard_model::{Kind, Ref, RefKind};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::finder::Row;
use super::highlight::highlight_words;

/// Lines of a tool's call or result, or of a thought, until they are unfolded.
const FOLDED_LINES: usize = 3;
/// Lines shown above the hit.
const LEAD_LINES: usize = 4;
/// Lines that stay on the screen when it is scrolled by a page.
const OVERLAP_LINES: usize = 2;
/// Columns to the left of the text, in which the hit is marked.
const GUTTER_WIDTH: usize = 2;
const MIN_TEXT_WIDTH: usize = 8;
const MAX_HIT_BYTES: usize = 16_000;
const MAX_TITLE_LENGTH: usize = 200;
const MAX_TOOL_NAME_LENGTH: usize = 80;

/// One end of a conversation.
#[derive(Clone, Copy, PartialEq)]
pub enum Edge {
    Start,
    End,
}

pub struct Reader {
    home: Home,
    /// What the row that was opened refers to.
    focus: Ref,
    /// The words that matched, to mark wherever they occur in the hit.
    words: Vec<String>,
    pub title: String,
    /// As much of the conversation as is loaded. None for a note.
    loaded: Option<Conversation>,
    /// A note's text. Empty for a conversation.
    note: String,
    is_unfolded: bool,
    lines: Vec<Line<'static>>,
    /// The line on which each event starts.
    starts: Vec<usize>,
    /// The first line on the screen.
    top: usize,
    /// The size at which it was last drawn.
    width: usize,
    height: usize,
}

impl Reader {
    pub fn open(home: Home, row: &Row) -> Result<Self> {
        let store = Hansard::open(home.clone())?;
        let mut reader = Self {
            home,
            focus: row.reference,
            words: row.highlights.iter().map(|&[start, end]| row.text[start..end].to_ascii_lowercase()).collect(),
            title: String::new(),
            loaded: None,
            note: String::new(),
            is_unfolded: false,
            lines: Vec::new(),
            starts: Vec::new(),
            top: 0,
            width: 0,
            height: 0,
        };
        if row.reference.kind == RefKind::Note {
            let note = store.notes().note_history(&row.reference.to_string())?.current.note;
            reader.title = one_line(&note.title, MAX_TITLE_LENGTH);
            reader.note = note.text();
        } else {
            let conversation = conversation_around(&store, row)?;
            reader.title = conversation.session.title.clone();
            reader.loaded = Some(conversation);
        }
        Ok(reader)
    }

    /// How far a page scrolls.
    pub fn page_lines(&self) -> isize {
        self.height.saturating_sub(OVERLAP_LINES).max(1) as isize
    }

    /// The lines to show in an area of this size.
    pub fn visible(&mut self, width: u16, height: u16) -> Vec<Line<'static>> {
        self.height = height.into();
        if self.width != usize::from(width) {
            self.width = width.into();
            self.lay_out_in_place();
        }
        self.top = self.top.min(self.lines.len().saturating_sub(self.height));
        self.lines.iter().skip(self.top).take(self.height).cloned().collect()
    }

    pub fn toggle_tools(&mut self) {
        self.is_unfolded = !self.is_unfolded;
        self.lay_out_in_place();
    }

    pub fn jump_to(&mut self, edge: Edge) -> Result<()> {
        self.loaded = self.fetch(ConversationRequest { end: edge == Edge::End, ..ConversationRequest::default() })?;
        self.lay_out();
        self.top = match edge {
            Edge::Start => 0,
            Edge::End => self.lines.len(),
        };
        Ok(())
    }

    /// Scrolls down by this many lines, or up if it is negative.
    pub fn scroll(&mut self, lines: isize) -> Result<()> {
        let mut top = self.top as isize + lines;
        let reaches_bottom = top + self.height as isize >= self.lines.len() as isize;
        if top < 0 {
            top += self.load_earlier()? as isize;
        } else if reaches_bottom && lines > 0 {
            self.load_later()?;
        }
        self.top = top.max(0) as usize;
        Ok(())
    }

    /// Returns how many lines were added at the top.
    fn load_earlier(&mut self) -> Result<usize> {
        let before = match &self.loaded {
            Some(loaded) if loaded.has_earlier => loaded.first.clone(),
            _ => return Ok(0),
        };
        let earlier = self.fetch(ConversationRequest { before, ..ConversationRequest::default() })?;
        let (Some(earlier), Some(loaded)) = (earlier, &mut self.loaded) else { return Ok(0) };
        if earlier.events.is_empty() {
            return Ok(0);
        }
        loaded.events.splice(..0, earlier.events);
        loaded.first = earlier.first;
        loaded.has_earlier = earlier.has_earlier;
        let lines_before = self.lines.len();
        self.lay_out();
        Ok(self.lines.len() - lines_before)
    }

    /// Asks even if there was nothing later the last time, because the session may still be running.
    fn load_later(&mut self) -> Result<()> {
        let Some(loaded) = &self.loaded else { return Ok(()) };
        let later = self.fetch(ConversationRequest { after: loaded.last.clone(), ..ConversationRequest::default() })?;
        let (Some(later), Some(loaded)) = (later, &mut self.loaded) else { return Ok(()) };
        if later.events.is_empty() {
            return Ok(());
        }
        loaded.events.extend(later.events);
        loaded.last = later.last;
        self.lay_out();
        Ok(())
    }

    /// Another page of the thread that is loaded. None for a note.
    fn fetch(&self, position: ConversationRequest) -> Result<Option<Conversation>> {
        let Some(loaded) = &self.loaded else { return Ok(None) };
        let reference = loaded.session.reference.to_string();
        let request = ConversationRequest { reference, thread: Some(loaded.thread.clone()), ..position };
        let page = Hansard::open(self.home.clone())?.recall().conversation(&request)?;
        Ok(Some(page))
    }

    fn events(&self) -> &[EventView] {
        self.loaded.as_ref().map_or(&[], |loaded| &loaded.events)
    }

    /// Lays the text out anew, and stays with the event that is being read. At first that is the hit.
    fn lay_out_in_place(&mut self) {
        let being_read = self.starts.iter().rposition(|start| *start <= self.top + LEAD_LINES);
        let anchor = being_read.or_else(|| self.events().iter().position(|event| event.reference == self.focus));
        self.lay_out();
        self.top = anchor.map_or(0, |event| self.starts[event].saturating_sub(LEAD_LINES));
    }

    fn lay_out(&mut self) {
        let mut lines: Vec<Line> =
            self.wrap(&self.note).iter().map(|line| highlight_words(line, &self.words)).collect();
        let mut starts = Vec::new();
        for event in self.events() {
            starts.push(lines.len());
            lines.extend(self.lines_of(event));
        }
        self.lines = lines;
        self.starts = starts;
    }

    fn wrap(&self, text: &str) -> Vec<String> {
        let text = harmless(text.trim()).replace('\t', "    ");
        let width = self.width.saturating_sub(GUTTER_WIDTH).max(MIN_TEXT_WIDTH);
        text.lines().flat_map(|line| textwrap::wrap(line, width)).map(|line| line.into_owned()).collect()
    }

    fn lines_of(&self, event: &EventView) -> Vec<Line<'static>> {
        let is_hit = event.reference == self.focus;
        let is_aside = event.kind.is_tool() || event.kind == Kind::Thought;
        let gutter = if is_hit { "▌ ".yellow() } else { Span::raw("  ") };
        let time = if is_aside { String::new() } else { format!("  {}", event.time.minute()) };
        let mut lines = vec![Line::from(vec![gutter.clone(), label(event), time.dim()])];

        let ellipsis = if event.offset > 0 { "…" } else { "" };
        let wrapped = self.wrap(&format!("{ellipsis}{}", event.text));
        let is_folded = is_aside && !is_hit && !self.is_unfolded;
        let shown = if is_folded { FOLDED_LINES } else { wrapped.len() };
        for text in wrapped.iter().take(shown) {
            let mut line = if is_hit {
                highlight_words(text, &self.words)
            } else if is_aside {
                text.clone().dim().into()
            } else {
                text.clone().into()
            };
            line.spans.insert(0, gutter.clone());
            lines.push(line);
        }
        if wrapped.len() > shown {
            lines.push(format!("  … {}", count(wrapped.len() - shown, "more line")).dim().into());
        } else if event.rest().is_some() {
            lines.push(format!("  … `hansard show {}` has the rest", event.reference).dim().into());
        }
        lines.push(Line::default());
        lines
    }
}

/// A page of a conversation cuts long texts, so the hit is read again from the passage that matched.
fn conversation_around(store: &Hansard, row: &Row) -> Result<Conversation> {
    let request = ConversationRequest { reference: row.reference.to_string(), ..ConversationRequest::default() };
    let mut conversation = store.recall().conversation(&request)?;
    if let Some(hit) = conversation.events.iter_mut().find(|event| event.reference == row.reference) {
        *hit = store.recall().event(&request.reference, row.offset)?;
        hit.text.truncate(hit.text.floor_char_boundary(MAX_HIT_BYTES));
    }
    Ok(conversation)
}

fn label(event: &EventView) -> Span<'static> {
    match event.kind {
        Kind::Prompt => "prompt".green().bold(),
        Kind::ToolCall => one_line(event.details.tool.as_deref().unwrap_or("tool"), MAX_TOOL_NAME_LENGTH).magenta(),
        Kind::ToolResult if event.details.failed => "failed".red(),
        Kind::ToolResult => "result".dim(),
        Kind::Thought => "thought".dim(),
        kind => kind.to_string().cyan().bold(),
    }
}
