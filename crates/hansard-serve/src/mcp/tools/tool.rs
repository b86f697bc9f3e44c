//! What all tools share: how they are described to a client, how a call is checked, and how a reply is kept short.

use anyhow::Result;
use hansard_core::request::{Paging, Refusal};
use hansard_core::requests::Requests;
use hansard_model::text::clip;
use hansard_render::{Render, Text};
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::offer::{Offer, narrowed};
use crate::needs::Needs;
use crate::schema::{InputSchema, never_null};

/// No reply is longer.
const REPLY_BYTES: usize = 12_000;
/// This much of a reply is kept for its last line, which has the cursor.
const LAST_LINE_BYTES: usize = 200;
const BODY_BYTES: usize = REPLY_BYTES - LAST_LINE_BYTES;

/// All that a client is told of an argument. Some clients reject other keywords, and all of them cost tokens.
const PLAIN_KEYWORDS: [&str; 4] = ["type", "items", "enum", "description"];

/// The arguments of one tool, and what the tool does with them.
pub trait ToolCall: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const DESCRIPTION: &str;
    const NEEDS: Needs = Needs::READ;
    /// A call with any other field is refused. None to offer every field, with its own comment.
    const OFFERED: Option<&[Offer]> = None;

    fn run(self, store: &dyn Requests, page: PageSize) -> Result<String>;
}

/// How much a reply may list. It counts a search's hits, and all else is in proportion.
#[derive(Clone, Copy)]
pub struct PageSize {
    pub hits: usize,
}

impl PageSize {
    /// A page of this size nearly always fits a reply.
    const FULL: Self = Self { hits: 12 };

    /// For sessions, notes and answers to questions, which are longer than hits.
    pub fn of_long_items(self, cursor: Option<String>) -> Paging {
        Paging { limit: Some(self.hits * 2 / 3), cursor }
    }

    /// For nodes, edges and facts, which are shorter.
    pub fn of_short_items(self, cursor: Option<String>) -> Paging {
        Paging { limit: Some(self.hits * 2), cursor }
    }

    /// How much of the events' own text a page may have, which leaves room for their headings.
    pub fn text_bytes(self) -> usize {
        REPLY_BYTES * 2 / 3 * self.hits / Self::FULL.hits
    }
}

/// A [`ToolCall`] without its type, so that all tools fit in one list.
pub struct Tool {
    pub name: &'static str,
    description: &'static str,
    pub needs: Needs,
    schema: InputSchema,
    run: fn(&dyn Requests, &Value, PageSize) -> Result<String>,
}

impl Tool {
    pub fn of<T: ToolCall>() -> Self {
        let mut schema = InputSchema::of::<T>();
        if let Some(offers) = T::OFFERED {
            schema = narrowed(&schema, offers);
        }
        Self { name: T::NAME, description: T::DESCRIPTION, needs: T::NEEDS, schema, run: decode_and_run::<T> }
    }

    pub fn describe(&self) -> rmcp::model::Tool {
        let properties: Value = self.schema.fields().map(|(name, schema)| (name, plain_schema(schema))).collect();
        let required: Vec<&str> = self.schema.required().collect();
        let schema = json!({ "type": "object", "properties": properties, "required": required });
        let annotations = ToolAnnotations::new().read_only(!self.needs.writes).destructive(false).open_world(false);
        rmcp::model::Tool::new(self.name, self.description, rmcp::model::object(schema)).with_annotations(annotations)
    }

    pub fn call(&self, store: &dyn Requests, mut arguments: JsonObject) -> Result<String> {
        arguments.retain(|_, value| !value.is_null());
        self.check_names(&arguments)?;
        // Many cursors look like numbers, and a model may send one back as such.
        if let Some(cursor) = arguments.get_mut("cursor")
            && cursor.is_number()
        {
            *cursor = cursor.to_string().into();
        }
        let arguments = Value::Object(arguments);

        let mut page = PageSize::FULL;
        let mut reply = (self.run)(store, &arguments, page)?;
        // The cursor would lead past any items that were cut from a page, so a shorter page is asked for instead.
        // A tool that writes must not run twice.
        while reply.len() > BODY_BYTES && page.hits > 1 && !self.needs.writes {
            page.hits /= 2;
            reply = (self.run)(store, &arguments, page)?;
        }
        Ok(clip_reply(&reply))
    }

    fn check_names(&self, arguments: &JsonObject) -> Result<()> {
        let tool = self.name;
        if let Some(unknown) = self.schema.unknown_in(arguments) {
            let known = self.schema.listed_names();
            return Err(Refusal::invalid(format!("`{tool}` has no argument `{unknown}`; it takes {known}")));
        }
        if let Some(missing) = self.schema.required().find(|name| !arguments.contains_key(*name)) {
            return Err(Refusal::invalid(format!("`{tool}` needs `{missing}`")));
        }
        Ok(())
    }
}

fn decode_and_run<T: ToolCall>(store: &dyn Requests, arguments: &Value, page: PageSize) -> Result<String> {
    let call = T::deserialize(arguments).map_err(|error| Refusal::invalid(format!("an argument is wrong: {error}")))?;
    call.run(store, page)
}

fn plain_schema(schema: &Value) -> Value {
    let schema = never_null(schema);
    let mut plain = Map::new();
    for keyword in PLAIN_KEYWORDS {
        if let Some(value) = schema.get(keyword) {
            plain.insert(keyword.to_owned(), value.clone());
        }
    }
    plain.into()
}

/// The last line has the cursor, so a reply that is too long loses its middle.
fn clip_reply(reply: &str) -> String {
    let (body, last_line) = match reply.trim_end().rsplit_once('\n') {
        Some((body, last_line)) if last_line.len() < LAST_LINE_BYTES => (body, last_line),
        _ => (reply, ""),
    };
    let clipped = format!("{}\n{last_line}", clip(body, BODY_BYTES));
    clipped.trim_end().to_owned()
}

/// A reply as text without styles.
pub fn plain(reply: &impl Render) -> String {
    Text::of(reply).plain()
}
