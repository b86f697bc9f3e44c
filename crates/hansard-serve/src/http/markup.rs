//! Markdown as a tree of harmless elements. The viewer builds nodes from it, so no text is ever parsed as HTML.

use std::collections::BTreeMap;

use hansard_core::notes::NoteHistory;
use hansard_core::recall::{Conversation, Digest, EventView};
use hansard_model::Kind;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use schemars::JsonSchema;
use serde::Serialize;

use super::diff;

/// Deeper elements give their text to this level, since a tree is written out by recursion.
const MAX_DEPTH: usize = 24;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Markup {
    Text(String),
    Element(Element),
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Element {
    /// The name of an HTML element that loads and runs nothing.
    tag: &'static str,
    /// A link's address, a code block's language, or a list's first number.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    children: Vec<Markup>,
}

/// A reply, with those of its texts that have a richer form.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Formatted{T}")]
pub struct Formatted<T> {
    #[serde(flatten)]
    reply: T,
    /// By the event's ref, or the field's name.
    markup: BTreeMap<String, Vec<Markup>>,
}

impl Formatted<Conversation> {
    pub fn conversation(reply: Conversation) -> Self {
        let mut markup = BTreeMap::new();
        for event in &reply.events {
            if let Some(tree) = event_markup(event) {
                markup.insert(event.reference.to_string(), tree);
            }
        }
        Self { reply, markup }
    }
}

impl Formatted<Digest> {
    pub fn digest(reply: Digest) -> Self {
        let mut markup = BTreeMap::new();
        for (name, text) in [("outcome", &reply.outcome), ("summary", &reply.summary)] {
            if let Some(text) = text {
                markup.insert(name.to_owned(), parse(text));
            }
        }
        Self { reply, markup }
    }
}

impl Formatted<NoteHistory> {
    pub fn note(reply: NoteHistory) -> Self {
        let body = parse(&reply.current.note.body);
        Self { reply, markup: BTreeMap::from([("body".to_owned(), body)]) }
    }
}

/// None for an event that is best shown as plain text.
fn event_markup(event: &EventView) -> Option<Vec<Markup>> {
    match event.kind {
        Kind::ToolResult => None,
        Kind::ToolCall => {
            let diff = diff::of(&event.text, &event.details.writes)?;
            Some(vec![leaf("pre", Some("diff"), diff)])
        }
        _ => Some(parse(&event.text)),
    }
}

/// An element that holds only text.
fn leaf(tag: &'static str, value: Option<&str>, text: String) -> Markup {
    Markup::Element(Element { tag, value: value.map(str::to_owned), children: vec![Markup::Text(text)] })
}

fn element(tag: Tag) -> Element {
    let is_web = |url: &str| url.starts_with("https://") || url.starts_with("http://");
    let (tag, value) = match tag {
        Tag::Paragraph | Tag::HtmlBlock => ("p", None),
        Tag::Heading { level: HeadingLevel::H1 | HeadingLevel::H2, .. } => ("h3", None),
        Tag::Heading { .. } => ("h4", None),
        Tag::BlockQuote(_) => ("blockquote", None),
        Tag::CodeBlock(CodeBlockKind::Fenced(language)) => ("pre", Some(language.to_string())),
        Tag::CodeBlock(CodeBlockKind::Indented) => ("pre", None),
        Tag::List(Some(first)) => ("ol", Some(first.to_string())),
        Tag::List(None) => ("ul", None),
        Tag::Item => ("li", None),
        Tag::Table(_) => ("table", None),
        Tag::TableHead => ("thead", None),
        Tag::TableRow => ("tr", None),
        Tag::TableCell => ("td", None),
        Tag::Emphasis => ("em", None),
        Tag::Strong => ("strong", None),
        Tag::Strikethrough => ("del", None),
        // An image becomes a link to it, so that nothing is fetched until the reader asks.
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } if is_web(&dest_url) => {
            ("a", Some(dest_url.to_string()))
        }
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => ("span", Some(dest_url.to_string())),
        _ => ("span", None),
    };
    Element { tag, value, children: Vec::new() }
}

fn parse(markdown: &str) -> Vec<Markup> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut tree = TreeBuilder::default();
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Start(tag) => tree.open(tag),
            Event::End(end) => tree.close(end),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => tree.add_text(text.into_string()),
            Event::Code(text) => tree.add(leaf("code", None, text.into_string())),
            Event::SoftBreak | Event::HardBreak => tree.add_text("\n".to_owned()),
            Event::Rule => tree.add(Markup::Element(Element { tag: "hr", ..Element::default() })),
            Event::TaskListMarker(true) => tree.add_text("☑ ".to_owned()),
            Event::TaskListMarker(false) => tree.add_text("☐ ".to_owned()),
            _ => {}
        }
    }
    tree.current.children
}

#[derive(Default)]
struct TreeBuilder {
    /// The innermost open element. At first and at last it is a root that has no tag.
    current: Element,
    /// The elements around it, outermost first.
    parents: Vec<Element>,
    /// How many open tags got no element, because they are too deep.
    skipped: usize,
}

impl TreeBuilder {
    fn open(&mut self, tag: Tag) {
        if self.parents.len() == MAX_DEPTH {
            self.skipped += 1;
            return;
        }
        let parent = std::mem::replace(&mut self.current, element(tag));
        self.parents.push(parent);
    }

    fn close(&mut self, end: TagEnd) {
        if self.skipped > 0 {
            self.skipped -= 1;
            return;
        }
        // An image is shown as a link, which needs some text to click on.
        if end == TagEnd::Image && self.current.children.is_empty() {
            self.add_text("image".to_owned());
        }
        let parent = self.parents.pop().unwrap_or_default();
        let closed = std::mem::replace(&mut self.current, parent);
        self.add(Markup::Element(closed));
    }

    fn add(&mut self, child: Markup) {
        self.current.children.push(child);
    }

    /// Joins the text to any that comes just before it.
    fn add_text(&mut self, text: String) {
        match self.current.children.last_mut() {
            Some(Markup::Text(earlier)) => earlier.push_str(&text),
            _ => self.add(Markup::Text(text)),
        }
    }
}
