//! Results as text, for a person at a terminal and for a model over MCP alike.

mod curation;
mod data;
mod graph;
mod notes;
mod recall;
mod store;
mod sync;
mod tokens;

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};
use hansard_core::request::Page;
use hansard_model::text::{harmless, one_line};

pub use self::data::describe_forgotten;

pub const PLAIN: Style = Style::new();
pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();
pub const REF: Style = AnsiColor::Cyan.on_default();
pub const MATCH: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default();

pub trait Render {
    /// What to say of an empty list of these.
    const NONE: &str = "Nothing found.";

    fn render(&self, text: &mut Text);
}

/// Styled text. Whatever is added is made harmless first, so the only escapes in it are our own.
#[derive(Default)]
pub struct Text(String);

impl Text {
    pub fn of(value: &impl Render) -> Self {
        let mut text = Self::default();
        value.render(&mut text);
        text
    }

    pub fn put(&mut self, style: Style, part: impl Display) -> &mut Self {
        let _ = write!(self.0, "{style}{}{style:#}", harmless(&part.to_string()));
        self
    }

    pub fn line(&mut self, line: impl Display) -> &mut Self {
        self.put(PLAIN, line).put(PLAIN, '\n')
    }

    /// A ref, and a few facts about it on the same line. Empty ones are left out.
    pub fn heading(&mut self, reference: impl Display, facts: &[&str]) -> &mut Self {
        let facts: Vec<String> = facts.iter().filter(|fact| !fact.is_empty()).map(|fact| one_line(fact, 100)).collect();
        self.put(REF, reference).put(DIM, format_args!("  {}", facts.join(" · "))).line("")
    }

    pub fn indented(&mut self, block: &str) -> &mut Self {
        block.trim_end().lines().fold(self, |text, line| text.line(format_args!("  {line}")))
    }

    /// A labelled value, unless there is none.
    pub fn field(&mut self, label: &str, value: Option<impl AsRef<str>>) -> &mut Self {
        match value.as_ref().map(AsRef::as_ref).filter(|value| !value.is_empty()) {
            Some(value) => self.put(DIM, format_args!("  {label}: ")).line(value.trim().replace('\n', "\n    ")),
            None => self,
        }
    }

    pub fn next(&mut self, cursor: Option<&str>) -> &mut Self {
        cursor
            .into_iter()
            .fold(self, |text, cursor| text.put(DIM, format_args!("There is more: --cursor {cursor}")).line(""))
    }

    pub fn styled(self) -> String {
        self.0
    }

    pub fn plain(self) -> String {
        anstream::adapter::strip_str(&self.0).to_string()
    }
}

impl<T: Render> Render for Page<T> {
    fn render(&self, text: &mut Text) {
        self.items.iter().for_each(|item| item.render(text));
        match &self.notice {
            // What is said of an empty list may not be true if there is a notice.
            Some(notice) if self.items.is_empty() => text.line(format_args!("Nothing found: {notice}.")),
            Some(notice) => text.put(DIM, format_args!("Note: {notice}.")).line(""),
            None if self.items.is_empty() => text.line(T::NONE),
            None => text,
        };
        text.next(self.next.as_deref());
    }
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

fn by(author: Option<&str>) -> String {
    author.map(|author| format!("by {author}")).unwrap_or_default()
}
