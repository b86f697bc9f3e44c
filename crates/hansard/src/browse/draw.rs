//! The screen. It uses the terminal's own colours, so it suits a light theme as well as a dark one.

use hansard_model::text::clip;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, List, ListItem, Padding, Paragraph, Wrap};

use super::Browser;
use super::finder::Row;

/// From this width on, the preview is beside the list, not below it.
const WIDE: u16 = 110;
/// Bytes of a snippet that are shown before its first match.
const LEAD_BYTES: usize = 16;

const LIST_KEYS: &[(&str, &str)] =
    &[("↑↓", "move"), ("enter", "read"), ("^y", "copy ref"), ("^r", "resume"), ("tab", "project"), ("esc", "quit")];
const READER_KEYS: &[(&str, &str)] =
    &[("↑↓", "scroll"), ("g G", "ends"), ("t", "tools"), ("y", "copy ref"), ("r", "resume"), ("esc", "back")];

pub fn draw(frame: &mut Frame, browser: &mut Browser) {
    let [body, footer] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(frame.area());
    if browser.is_reading {
        reader(frame, browser, body, Borders::TOP);
    } else {
        let [top, rest] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(body);
        let (halves, is_wide) = ([Constraint::Fill(4), Constraint::Fill(5)], rest.width >= WIDE);
        let [left, right] = if is_wide { Layout::horizontal(halves) } else { Layout::vertical(halves) }.areas(rest);
        prompt(frame, browser, top);
        list(frame, browser, left);
        reader(frame, browser, right, if is_wide { Borders::TOP | Borders::LEFT } else { Borders::TOP });
    }
    let keys = if browser.is_reading { READER_KEYS } else { LIST_KEYS }.iter();
    let line = match browser.message.as_str() {
        "" => keys.flat_map(|(key, does)| [format!(" {key} ").bold(), format!("{does} ").dim()]).collect(),
        message => Line::from(format!(" {message}").yellow()),
    };
    frame.render_widget(line, footer);
    if browser.home.variable("NO_COLOR").is_some() {
        frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
    }
}

/// Text with these byte ranges, which are in order, picked out.
pub fn marked(text: &str, ranges: &[[usize; 2]]) -> Line<'static> {
    let (mut line, mut done) = (Line::default(), 0);
    for &[start, end] in ranges {
        if start >= done {
            line.extend([Span::raw(text[done..start].to_owned()), text[start..end].to_owned().yellow().bold()]);
            done = end;
        }
    }
    line.push_span(text[done..].to_owned());
    line
}

fn frame_of(borders: Borders) -> Block<'static> {
    Block::new().borders(borders).border_style(Style::new().dim())
}

fn prompt(frame: &mut Frame, browser: &Browser, area: Rect) {
    let scope = format!(" {} in {} ", browser.rows.len(), if browser.here { "this project" } else { "all projects" });
    let [sign, input, right] =
        Layout::horizontal([Constraint::Length(2), Constraint::Fill(1), Constraint::Length(scope.len() as u16)])
            .areas(area);
    let width = Span::raw(&browser.query).width() as u16;
    let hidden = (width + 1).saturating_sub(input.width);
    let text = if browser.query.is_empty() { "Type to search".dim() } else { browser.query.as_str().bold() };
    frame.render_widget("> ".cyan().bold(), sign);
    frame.render_widget(Paragraph::new(text).scroll((0, hidden)), input);
    frame.render_widget(scope.dim(), right);
    frame.set_cursor_position((input.x + width.saturating_sub(hidden), input.y));
}

fn list(frame: &mut Frame, browser: &mut Browser, area: Rect) {
    let block = frame_of(Borders::TOP).padding(Padding::right(1));
    if browser.rows.is_empty() && !browser.finder.is_busy() {
        let advice = match (browser.here, browser.query.trim().is_empty()) {
            (true, _) => "Nothing in this project. Tab looks in all of them.",
            (_, true) => {
                "Nothing is recorded yet. `hansard setup` wires up your agents, and `hansard demo` shows what it does."
            }
            _ => "Nothing matches. Try fewer words.",
        };
        return frame.render_widget(Paragraph::new(advice.dim()).wrap(Wrap { trim: true }).block(block), area);
    }
    let item = |row: &Row| {
        let first =
            row.highlights.first().filter(|[_, end]| *end > usize::from(area.width / 2)).map_or(0, |[start, _]| *start);
        let cut = row.text.floor_char_boundary(first.saturating_sub(LEAD_BYTES));
        let ranges: Vec<_> = row.highlights.iter().map(|range| range.map(|at| at - cut)).collect();
        let mut text = marked(&row.text[cut..], &ranges);
        text.spans.splice(..0, (cut > 0).then(|| Span::raw("…")));
        ListItem::new(vec![text, row.facts.clone().dim().into()])
    };
    let list = List::new(browser.rows.iter().map(item)).block(block);
    let list = list.highlight_symbol("▌ ".cyan()).repeat_highlight_symbol(true).scroll_padding(1);
    frame.render_stateful_widget(list, area, &mut browser.list);
}

fn reader(frame: &mut Frame, browser: &mut Browser, area: Rect, borders: Borders) {
    let block = frame_of(borders);
    let Some(reader) = &mut browser.reader else { return frame.render_widget(block, area) };
    let inner = block.inner(area);
    let block =
        block.title(format!(" {} ", clip(&reader.title, inner.width.saturating_sub(6).into())).bold().not_dim());
    frame.render_widget(Paragraph::new(reader.visible(inner.width, inner.height)).block(block), area);
}
