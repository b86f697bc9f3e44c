//! Markdown as a tree of harmless elements. The viewer builds nodes from it, so no text is ever parsed as HTML.

use std::collections::BTreeMap;

use hansard_core::notes::NoteHistory;
use hansard_core::recall::{Conversation, Digest};
use hansard_model::Kind;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use schemars::JsonSchema;
use serde::Serialize;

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
        let markup = reply.events.iter().filter_map(|event| {
            let markup = match event.kind {
                Kind::ToolResult => return None,
                Kind::ToolCall => vec![leaf("pre", Some("diff"), super::diff::of(&event.text, &event.details.writes)?)],
                _ => parse(&event.text),
            };
            Some((event.reference.to_string(), markup))
        });
        Self { markup: markup.collect(), reply }
    }
}

impl Formatted<Digest> {
    pub fn digest(reply: Digest) -> Self {
        let fields = [("outcome", &reply.outcome), ("summary", &reply.summary)].into_iter();
        let markup = fields.filter_map(|(name, text)| Some((name.to_owned(), parse(text.as_ref()?))));
        Self { markup: markup.collect(), reply }
    }
}

impl Formatted<NoteHistory> {
    pub fn note(reply: NoteHistory) -> Self {
        Self { markup: [("body".to_owned(), parse(&reply.current.note.body))].into(), reply }
    }
}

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
    let (mut current, mut parents, mut skipped) = (Element::default(), Vec::new(), 0);
    for event in Parser::new_ext(markdown, options) {
        let child = match event {
            Event::Start(_) if parents.len() == MAX_DEPTH => {
                skipped += 1;
                continue;
            }
            Event::End(_) if skipped > 0 => {
                skipped -= 1;
                continue;
            }
            Event::Start(tag) => {
                parents.push(std::mem::replace(&mut current, element(tag)));
                continue;
            }
            Event::End(end) => {
                if end == TagEnd::Image && current.children.is_empty() {
                    current.children.push(Markup::Text("image".to_owned()));
                }
                Markup::Element(std::mem::replace(&mut current, parents.pop().unwrap_or_default()))
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => Markup::Text(text.into_string()),
            Event::Code(text) => leaf("code", None, text.into_string()),
            Event::SoftBreak | Event::HardBreak => Markup::Text("\n".to_owned()),
            Event::Rule => Markup::Element(Element { tag: "hr", ..Element::default() }),
            Event::TaskListMarker(is_done) => Markup::Text(if is_done { "☑ " } else { "☐ " }.to_owned()),
            _ => continue,
        };
        match (current.children.last_mut(), child) {
            (Some(Markup::Text(text)), Markup::Text(more)) => text.push_str(&more),
            (_, child) => current.children.push(child),
        }
    }
    current.children
}
