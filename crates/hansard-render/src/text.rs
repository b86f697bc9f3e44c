//! Styled text, and the trait of what can be written into it.

use std::fmt::{Display, Write};

use anstyle::Style;
use hansard_core::request::Page;
use hansard_model::text::{harmless, one_line};

use crate::style::{DIM, PLAIN, REF};

/// A heading shows at most this much of each of its details.
const DETAIL_BYTES: usize = 100;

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

    /// A whole line in one style.
    pub fn styled_line(&mut self, style: Style, line: impl Display) -> &mut Self {
        self.put(style, line).line("")
    }

    /// A ref, and a few details of it on the same line. Empty ones are left out.
    pub fn heading(&mut self, reference: impl Display, details: &[&str]) -> &mut Self {
        let details = details.iter().filter(|detail| !detail.is_empty());
        let details: Vec<String> = details.map(|detail| one_line(detail, DETAIL_BYTES)).collect();
        self.put(REF, reference).styled_line(DIM, format_args!("  {}", details.join(" · ")))
    }

    pub fn indented(&mut self, block: &str) -> &mut Self {
        for line in block.trim_end().lines() {
            self.line(format_args!("  {line}"));
        }
        self
    }

    /// A labelled value, unless it is empty.
    pub fn field(&mut self, label: &str, value: impl AsRef<str>) -> &mut Self {
        let value = value.as_ref();
        if value.is_empty() {
            return self;
        }
        self.put(DIM, format_args!("  {label}: ")).line(value.trim().replace('\n', "\n    "))
    }

    /// As [`Self::field`], for a value that may be missing.
    pub fn optional_field(&mut self, label: &str, value: Option<impl AsRef<str>>) -> &mut Self {
        match value {
            Some(value) => self.field(label, value),
            None => self,
        }
    }

    pub fn items(&mut self, items: &[impl Render]) -> &mut Self {
        for item in items {
            item.render(self);
        }
        self
    }

    /// Says how to get the next page, if there is one.
    pub fn next_page(&mut self, cursor: Option<&str>) -> &mut Self {
        match cursor {
            Some(cursor) => self.styled_line(DIM, format_args!("There is more: --cursor {cursor}")),
            None => self,
        }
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
        text.items(&self.items);
        match &self.notice {
            // What is said of an empty list may not be true if there is a notice.
            Some(notice) if self.items.is_empty() => text.line(format_args!("Nothing found: {notice}.")),
            Some(notice) => text.styled_line(DIM, format_args!("Note: {notice}.")),
            None if self.items.is_empty() => text.line(T::NONE),
            None => text,
        };
        text.next_page(self.next.as_deref());
    }
}
