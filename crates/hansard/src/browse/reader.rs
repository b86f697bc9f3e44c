//! A conversation as wrapped lines, which loads more as it is scrolled in either direction.

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_core::recall::{Conversation, ConversationRequest, EventView};
use hansard_model::text::{count, harmless, one_line};
use hansard_model::{Kind, Ref, RefKind};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::draw::marked;
use super::finder::Row;

/// Lines of a tool's call or result, or of a thought, until they are unfolded.
const FOLDED_LINES: usize = 3;
/// Lines shown above the hit.
const LEAD: usize = 4;

pub struct Reader {
    home: Home,
    focus: Ref,
    /// The words that matched, to mark wherever they occur in the hit.
    words: Vec<String>,
    pub title: String,
    /// All that is loaded. None for a note.
    loaded: Option<Conversation>,
    note: String,
    unfolded: bool,
    lines: Vec<Line<'static>>,
    /// The line on which each event starts.
    starts: Vec<usize>,
    /// The first line on the screen.
    top: usize,
    size: (usize, usize),
}

impl Reader {
    pub fn open(home: Home, row: &Row) -> Result<Self> {
        let (store, reference) = (Hansard::open(home.clone())?, row.reference.to_string());
        let (title, loaded, note) = if row.reference.kind == RefKind::Note {
            let note = store.notes().note_history(&reference)?.current.note;
            (one_line(&note.title, 200), None, note.text())
        } else {
            let request = ConversationRequest { reference: reference.clone(), ..ConversationRequest::default() };
            let mut page = store.recall().conversation(&request)?;
            if let Some(hit) = page.events.iter_mut().find(|event| event.reference == row.reference) {
                *hit = store.recall().event(&reference, row.offset)?;
                hit.text.truncate(hit.text.floor_char_boundary(16_000));
            }
            (page.session.title.clone(), Some(page), String::new())
        };
        let words = row.highlights.iter().map(|[start, end]| row.text[*start..*end].to_ascii_lowercase()).collect();
        let (focus, lines, starts) = (row.reference, Vec::new(), Vec::new());
        Ok(Self { home, focus, words, title, loaded, note, unfolded: false, lines, starts, top: 0, size: (0, 0) })
    }

    pub fn page(&self) -> isize {
        self.size.1.saturating_sub(2).max(1) as isize
    }

    /// The lines to show in an area of this size.
    pub fn visible(&mut self, width: u16, height: u16) -> Vec<Line<'static>> {
        let was = std::mem::replace(&mut self.size, (width.into(), height.into()));
        if was.0 != self.size.0 {
            self.rewrap();
        }
        self.top = self.top.min(self.lines.len().saturating_sub(self.size.1));
        self.lines.iter().skip(self.top).take(self.size.1).cloned().collect()
    }

    pub fn toggle_tools(&mut self) {
        self.unfolded = !self.unfolded;
        self.rewrap();
    }

    /// Lays the text out anew, and stays with the event that is being read. At first that is the hit.
    fn rewrap(&mut self) {
        let read = self.starts.iter().rposition(|start| *start <= self.top + LEAD);
        let at = read.or_else(|| self.events().iter().position(|event| event.reference == self.focus));
        self.wrap();
        self.top = at.map_or(0, |at| self.starts[at].saturating_sub(LEAD));
    }

    pub fn jump(&mut self, end: bool) -> Result<()> {
        self.loaded = self.fetch(ConversationRequest { end, ..ConversationRequest::default() })?;
        self.wrap();
        self.top = if end { self.lines.len() } else { 0 };
        Ok(())
    }

    pub fn scroll(&mut self, lines: isize) -> Result<()> {
        let mut top = self.top as isize + lines;
        let (is_above, is_below) = (top < 0, top + self.size.1 as isize >= self.lines.len() as isize);
        let request = match &self.loaded {
            Some(page) if is_above && page.has_earlier => {
                Some(ConversationRequest { before: page.first.clone(), ..Default::default() })
            }
            Some(page) if is_below && lines > 0 => {
                Some(ConversationRequest { after: page.last.clone(), ..Default::default() })
            }
            _ => None,
        };
        let more =
            request.map(|request| self.fetch(request)).transpose()?.flatten().filter(|more| !more.events.is_empty());
        if let Some((mut more, page)) = more.zip(self.loaded.as_mut()) {
            let before = self.lines.len();
            if is_above {
                page.events.splice(..0, more.events);
                (page.first, page.has_earlier) = (more.first, more.has_earlier);
            } else {
                page.events.append(&mut more.events);
                page.last = more.last;
            }
            self.wrap();
            top += if is_above { (self.lines.len() - before) as isize } else { 0 };
        }
        self.top = top.max(0) as usize;
        Ok(())
    }

    fn fetch(&self, request: ConversationRequest) -> Result<Option<Conversation>> {
        let Some(page) = &self.loaded else { return Ok(None) };
        let (reference, thread) = (page.session.reference.to_string(), Some(page.thread.clone()));
        Hansard::open(self.home.clone())?
            .recall()
            .conversation(&ConversationRequest { reference, thread, ..request })
            .map(Some)
    }

    fn events(&self) -> &[EventView] {
        self.loaded.as_ref().map_or(&[], |page| &page.events)
    }

    fn wrap(&mut self) {
        let mut lines: Vec<Line> = self.wrapped(&self.note).iter().map(|line| self.with_marks(line)).collect();
        let mut starts = Vec::new();
        for event in self.events() {
            starts.push(lines.len());
            lines.extend(self.lines_of(event));
        }
        (self.lines, self.starts) = (lines, starts);
    }

    fn wrapped(&self, text: &str) -> Vec<String> {
        let (text, width) = (harmless(text.trim()).replace('\t', "    "), self.size.0.saturating_sub(2).max(8));
        text.lines().flat_map(|line| textwrap::wrap(line, width)).map(|line| line.into_owned()).collect()
    }

    fn with_marks(&self, line: &str) -> Line<'static> {
        let lower = line.to_ascii_lowercase();
        let places = |word: &String| -> Vec<_> {
            lower.match_indices(word.as_str()).map(|(at, _)| [at, at + word.len()]).collect()
        };
        let mut ranges: Vec<[usize; 2]> = self.words.iter().flat_map(places).collect();
        ranges.sort_unstable();
        marked(line, &ranges)
    }

    fn lines_of(&self, event: &EventView) -> Vec<Line<'static>> {
        let (is_hit, is_aside) = (event.reference == self.focus, event.kind.is_tool() || event.kind == Kind::Thought);
        let label = match event.kind {
            Kind::Prompt => "prompt".green().bold(),
            Kind::ToolCall => one_line(event.details.tool.as_deref().unwrap_or("tool"), 80).magenta(),
            Kind::ToolResult if event.details.failed => "failed".red(),
            Kind::ToolResult => "result".dim(),
            Kind::Thought => "thought".dim(),
            kind => kind.to_string().cyan().bold(),
        };
        let gutter = || if is_hit { "▌ ".yellow() } else { Span::raw("  ") };
        let time = if is_aside { String::new() } else { format!("  {}", event.time.minute()) };
        let mut lines = vec![Line::from(vec![gutter(), label, time.dim()])];
        let text = self.wrapped(&format!("{}{}", if event.offset > 0 { "…" } else { "" }, event.text));
        let shown = if is_aside && !is_hit && !self.unfolded { FOLDED_LINES } else { usize::MAX };
        for text in text.iter().take(shown) {
            let mut line = match (is_hit, is_aside) {
                (true, _) => self.with_marks(text),
                (_, true) => text.clone().dim().into(),
                _ => text.clone().into(),
            };
            line.spans.insert(0, gutter());
            lines.push(line);
        }
        if text.len() > shown {
            lines.push(format!("  … {}", count(text.len() - shown, "more line")).dim().into());
        } else if event.rest().is_some() {
            lines.push(format!("  … `hansard show {}` has the rest", event.reference).dim().into());
        }
        lines.push(Line::default());
        lines
    }
}
