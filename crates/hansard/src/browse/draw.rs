//! Draws the screen. It uses the terminal's own colours, so it suits a light theme as well as a dark one.

use hansard_model::text::clip;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, List, ListItem, Padding, Paragraph, Wrap};

use super::browser::Browser;
use super::finder::Row;
use super::highlight::highlight_ranges;

/// From this width on, the preview is beside the list, not below it.
const WIDE: u16 = 110;
/// Bytes of a snippet that are shown before its first match.
const LEAD_BYTES: usize = 16;
/// Columns of the reader's top border that its title leaves free.
const TITLE_MARGIN: u16 = 6;

const LIST_KEYS: &[(&str, &str)] =
    &[("↑↓", "move"), ("enter", "read"), ("^y", "copy ref"), ("^r", "resume"), ("tab", "project"), ("esc", "quit")];
const READER_KEYS: &[(&str, &str)] =
    &[("↑↓", "scroll"), ("g G", "ends"), ("t", "tools"), ("y", "copy ref"), ("r", "resume"), ("esc", "back")];

pub fn draw(frame: &mut Frame, browser: &mut Browser) {
    let [body, footer] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(frame.area());
    if browser.is_reading {
        draw_reader(frame, browser, body, Borders::TOP);
    } else {
        draw_search(frame, browser, body);
    }
    frame.render_widget(footer_line(browser), footer);
    if browser.home.variable("NO_COLOR").is_some() {
        for cell in &mut frame.buffer_mut().content {
            cell.fg = Color::Reset;
        }
    }
}

/// Draws the query, the list, and a preview of the selected row.
fn draw_search(frame: &mut Frame, browser: &mut Browser, area: Rect) {
    let [top, rest] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    let shares = [Constraint::Fill(4), Constraint::Fill(5)];
    let (layout, preview_borders) = if rest.width >= WIDE {
        (Layout::horizontal(shares), Borders::TOP | Borders::LEFT)
    } else {
        (Layout::vertical(shares), Borders::TOP)
    };
    let [list, preview] = layout.areas(rest);
    draw_query(frame, browser, top);
    draw_list(frame, browser, list);
    draw_reader(frame, browser, preview, preview_borders);
}

fn footer_line(browser: &Browser) -> Line<'static> {
    if !browser.message.is_empty() {
        return Line::from(format!(" {}", browser.message).yellow());
    }
    let keys = if browser.is_reading { READER_KEYS } else { LIST_KEYS };
    keys.iter().flat_map(|(key, action)| [format!(" {key} ").bold(), format!("{action} ").dim()]).collect()
}

fn bordered(borders: Borders) -> Block<'static> {
    Block::new().borders(borders).border_style(Style::new().dim())
}

fn draw_query(frame: &mut Frame, browser: &Browser, area: Rect) {
    let scope = if browser.this_project_only { "this project" } else { "all projects" };
    let tally = format!(" {} in {scope} ", browser.rows.len());
    let columns = [Constraint::Length(2), Constraint::Fill(1), Constraint::Length(tally.len() as u16)];
    let [sign, input, right] = Layout::horizontal(columns).areas(area);
    // A long query scrolls to the left, so that the cursor behind it stays in view.
    let width = Span::raw(&browser.query).width() as u16;
    let hidden = (width + 1).saturating_sub(input.width);
    let text = if browser.query.is_empty() { "Type to search".dim() } else { browser.query.as_str().bold() };
    frame.render_widget("> ".cyan().bold(), sign);
    frame.render_widget(Paragraph::new(text).scroll((0, hidden)), input);
    frame.render_widget(tally.dim(), right);
    frame.set_cursor_position((input.x + width.saturating_sub(hidden), input.y));
}

fn draw_list(frame: &mut Frame, browser: &mut Browser, area: Rect) {
    let block = bordered(Borders::TOP).padding(Padding::right(1));
    if browser.rows.is_empty() && !browser.finder.is_busy() {
        let advice = Paragraph::new(advice_for_empty_list(browser).dim()).wrap(Wrap { trim: true });
        frame.render_widget(advice.block(block), area);
        return;
    }
    let items = browser.rows.iter().map(|row| list_item(row, area.width));
    let list = List::new(items).block(block);
    let list = list.highlight_symbol("▌ ".cyan()).repeat_highlight_symbol(true).scroll_padding(1);
    frame.render_stateful_widget(list, area, &mut browser.list);
}

fn advice_for_empty_list(browser: &Browser) -> &'static str {
    if browser.this_project_only {
        "Nothing in this project. Tab looks in all of them."
    } else if browser.query.trim().is_empty() {
        "Nothing is recorded yet. `hansard setup` wires up your agents, and `hansard demo` shows what it does."
    } else {
        "Nothing matches. Try fewer words."
    }
}

/// If the first match ends beyond the middle of the list, the start of the text is cut off to bring it into view.
fn list_item(row: &Row, width: u16) -> ListItem<'static> {
    let cut = match row.highlights.first() {
        Some(&[start, end]) if end > usize::from(width / 2) => {
            row.text.floor_char_boundary(start.saturating_sub(LEAD_BYTES))
        }
        _ => 0,
    };
    let ranges: Vec<_> = row.highlights.iter().map(|[start, end]| [start - cut, end - cut]).collect();
    let mut text = highlight_ranges(&row.text[cut..], &ranges);
    if cut > 0 {
        text.spans.insert(0, Span::raw("…"));
    }
    ListItem::new(vec![text, row.caption.clone().dim().into()])
}

fn draw_reader(frame: &mut Frame, browser: &mut Browser, area: Rect, borders: Borders) {
    let block = bordered(borders);
    let Some(reader) = &mut browser.reader else {
        frame.render_widget(block, area);
        return;
    };
    let inner = block.inner(area);
    let title = clip(&reader.title, inner.width.saturating_sub(TITLE_MARGIN).into());
    let block = block.title(format!(" {title} ").bold().not_dim());
    frame.render_widget(Paragraph::new(reader.visible(inner.width, inner.height)).block(block), area);
}
