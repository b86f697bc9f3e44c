//! The tools. Every session pays for their descriptions, so there are few, and each word is weighed.

use anyhow::{Context, Result, bail};
use hansard_core::Hansard;
use hansard_core::derive::graph::Limits;
use hansard_core::notes::{FactRequest, NoteFields};
use hansard_core::recall::{NoteFilter, Question, Scope, SearchRequest, ShowRequest};
use hansard_core::request::{Actor, Paging};
use rmcp::model::{JsonObject, ToolAnnotations};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::render::{Render, Text};

/// No reply is longer.
const REPLY_BYTES: usize = 12_000;
/// With this many items at most, a page nearly always fits a reply.
const MOST_ITEMS: usize = 12;

/// An argument's name, its JSON type or its values joined by `|`, and what it is. A name that ends in `!` is required.
type Argument = (&'static str, &'static str, &'static str);

const PROJECT: Argument = ("project", "string", "Another project's name, or \"all\". Default: this one");
const CURSOR: Argument = ("cursor", "string", "");

pub struct Tool {
    name: &'static str,
    description: &'static str,
    arguments: &'static [Argument],
    pub writes: bool,
    /// Part of its answer does not come through the record, so a token that is limited to projects may not use it.
    pub whole_store: bool,
    run: fn(&Hansard, &Arguments) -> Result<String>,
}

static TOOLS: &[Tool] = &[
    Tool {
        name: "search",
        description: "Search past sessions and notes by word and meaning. Returns refs for `show`.",
        arguments: &[
            ("query!", "string", "Words, a description or a pasted error; \"quotes\" for a phrase"),
            PROJECT,
            ("kind", "prompt|answer|tool_call|tool_result|summary|note", ""),
            ("agent", "string", ""),
            ("author", "string", ""),
            ("session", "string", "Search within this session"),
            ("file", "string", "Only sessions that touched this file"),
            ("since", "string", "A date, or 3d"),
            ("until", "string", ""),
            ("limit", "integer", ""),
            CURSOR,
        ],
        writes: false,
        whole_store: false,
        run: search,
    },
    Tool {
        name: "show",
        description: "Read a ref: an event among its neighbours, a session with its digest, or a note.",
        arguments: &[
            ("ref!", "string", ""),
            ("around", "integer", "Events on each side; 0 for the event's full text"),
            CURSOR,
        ],
        writes: false,
        whole_store: false,
        run: |store, arguments| {
            Ok(plain(&store.recall().show(&ShowRequest {
                budget: Some(REPLY_BYTES * 2 / 3 * arguments.page_size / MOST_ITEMS),
                ..arguments.decode()?
            })?))
        },
    },
    Tool {
        name: "ask",
        description: "blame: sessions that changed or read a file, and why. fix: where an error was seen and what made it go away. \
            how: commands that worked here. sessions: the latest ones.",
        arguments: &[
            ("question!", "blame|fix|how|sessions", ""),
            ("about", "string", "The path, the error, or words"),
            PROJECT,
            CURSOR,
        ],
        writes: false,
        whole_store: false,
        run: ask,
    },
    Tool {
        name: "handoff",
        description: "A session's working state, to take it over from any agent, and the command that resumes it.",
        arguments: &[("session", "string", "Default: this project's last, which may be yours")],
        writes: false,
        whole_store: false,
        run: |store, arguments| Ok(plain(&store.recall().handoff(arguments.text("session"))?)),
    },
    Tool {
        name: "notes",
        description: "List the notes and tasks that stand.",
        arguments: &[("kind", NOTE_KINDS, ""), ("tag", "string", ""), PROJECT, CURSOR],
        writes: false,
        whole_store: false,
        run: |store, arguments| {
            let filter =
                NoteFilter { all: arguments.project().is_none(), project: arguments.project(), ..arguments.decode()? };
            Ok(plain(&store.recall().notes(&filter, &arguments.paging())?))
        },
    },
    Tool {
        name: "remember",
        description: "Keep a note for later sessions, or change one. Not for what the code or git already says.",
        arguments: &[
            ("text", "string", "A one-line title, then the body"),
            ("kind", NOTE_KINDS, ""),
            ("tags", "array", ""),
            ("importance", "integer", "1-5"),
            ("global", "boolean", "For all projects"),
            ("expires", "string", "A date, or 30d"),
            ("sources", "array", "Event refs"),
            ("links", "array", "Related notes"),
            ("supersedes", "array", "Notes that this replaces"),
            ("ref", "string", "A note to change, or a fact to end"),
            ("revision", "string", "Of the note, as you read it"),
            ("status", "open|doing|done|dropped", "Of a task"),
            ("recipient", "string", "Of a task"),
            ("state", "active|rejected", ""),
            ("fact", "array", "Instead of a note: subject, predicate, object"),
        ],
        writes: true,
        whole_store: false,
        run: remember,
    },
    Tool {
        name: "graph",
        description: "How sessions, files, commands, errors and commits connect. together: files that change with one. \
            facts: what holds of an entity; timeline: what ever did.",
        arguments: &[
            ("query!", "find|neighbours|walk|path|together|top|facts|timeline", ""),
            ("name", "string", "A name or #id"),
            ("to", "string", "For path"),
            ("as_of", "string", "For facts"),
            PROJECT,
            CURSOR,
        ],
        writes: false,
        whole_store: true,
        run: graph,
    },
];

const NOTE_KINDS: &str = "decision|preference|fact|fix|pattern|diary|task";

pub fn named(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

pub fn list() -> Vec<rmcp::model::Tool> {
    let describe = |tool: &Tool| {
        let property = |(name, kind, description): &Argument| {
            let mut schema = match *kind {
                "array" => json!({ "type": "array", "items": { "type": "string" } }),
                values if values.contains('|') => {
                    json!({ "type": "string", "enum": values.split('|').collect::<Vec<_>>() })
                }
                kind => json!({ "type": kind }),
            };
            if !description.is_empty() {
                schema["description"] = (*description).into();
            }
            (name.trim_end_matches('!').to_owned(), schema)
        };
        let required: Vec<&str> = tool.arguments.iter().filter_map(|(name, ..)| name.strip_suffix('!')).collect();
        let schema = json!({ "type": "object", "properties": tool.arguments.iter().map(property).collect::<Value>(), "required": required });
        let annotations = ToolAnnotations::new().read_only(!tool.writes).destructive(false).open_world(false);
        rmcp::model::Tool::new(tool.name, tool.description, rmcp::model::object(schema)).with_annotations(annotations)
    };
    TOOLS.iter().map(describe).collect()
}

impl Tool {
    pub fn call(&self, store: &Hansard, mut arguments: JsonObject) -> Result<String> {
        arguments.retain(|_, value| !value.is_null());
        let names = || self.arguments.iter().map(|(name, ..)| name.trim_end_matches('!'));
        if let Some(unknown) = arguments.keys().find(|key| !names().any(|name| name == *key)) {
            bail!(mistake(&format!(
                "`{}` has no argument `{unknown}`; it takes {}",
                self.name,
                names().collect::<Vec<_>>().join(", ")
            )));
        } else if let Some(missing) = self
            .arguments
            .iter()
            .filter_map(|(name, ..)| name.strip_suffix('!'))
            .find(|name| !arguments.contains_key(*name))
        {
            bail!(mistake(&format!("`{}` needs `{missing}`", self.name)));
        }
        if let Some(cursor) = arguments.get_mut("cursor").filter(|cursor| cursor.is_number()) {
            *cursor = cursor.to_string().into();
        }
        let mut arguments = Arguments { values: arguments.into(), page_size: MOST_ITEMS };
        let mut reply = (self.run)(store, &arguments)?;
        // The cursor would lead past the items that were cut from a page, so a page that is too long is made shorter.
        while reply.len() > REPLY_BYTES - 200 && arguments.page_size > 1 && !self.writes {
            arguments.page_size /= 2;
            reply = (self.run)(store, &arguments)?;
        }
        // The last line has the cursor, so a reply that is still too long loses its middle.
        let (body, last) =
            reply.trim_end().rsplit_once('\n').filter(|(_, last)| last.len() < 200).unwrap_or((&reply, ""));
        Ok(format!("{}\n{last}", hansard_model::text::clip(body, REPLY_BYTES - 200)).trim_end().to_owned())
    }
}

/// The client's own fault, as opposed to the store's.
fn mistake(message: &str) -> hansard_core::request::Refusal {
    hansard_core::request::Refusal::Invalid(message.to_owned())
}

struct Arguments {
    values: Value,
    /// The most hits on a page, to which the other lists are in proportion.
    page_size: usize,
}

impl Arguments {
    fn decode<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.values).map_err(|error| mistake(&format!("an argument is wrong: {error}")).into())
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.values[name].as_str().filter(|text| !text.is_empty())
    }

    /// None for all.
    fn project(&self) -> Option<String> {
        Some(self.text("project").unwrap_or(".").to_owned()).filter(|project| project != "all")
    }

    fn paging(&self) -> Paging {
        Paging { limit: Some(self.page_size * 2 / 3), cursor: self.text("cursor").map(str::to_owned) }
    }
}

fn plain(value: &impl Render) -> String {
    Text::of(value).plain()
}

fn search(store: &Hansard, arguments: &Arguments) -> Result<String> {
    let mut request: SearchRequest = arguments.decode()?;
    request.scope.project = arguments.project().filter(|_| request.session.is_none());
    request.kinds.extend(
        arguments.text("kind").map(str::parse::<hansard_model::Kind>).transpose().map_err(|error| mistake(&error))?,
    );
    request.limit = Some(request.limit.unwrap_or(6).min(arguments.page_size));
    let results = store.recall().search(&request)?;
    let widen = (results.hits.is_empty() && request.scope.project.is_some())
        .then(|| "Only one project was searched; pass project \"all\" for the rest.".to_owned());
    Ok(results.notices.iter().chain(&widen).map(|notice| format!("{notice}\n")).collect::<String>() + &plain(&results))
}

fn ask(store: &Hansard, arguments: &Arguments) -> Result<String> {
    let (project, paging) = (arguments.project(), arguments.paging());
    let question = || -> Result<Question> {
        let about = arguments.text("about").context(mistake("this question needs `about`"))?.to_owned();
        Ok(Question {
            about,
            all: project.is_none(),
            project: project.clone().filter(|project| project != "."),
            paging: paging.clone(),
        })
    };
    Ok(match arguments.text("question") {
        Some("blame") => plain(&store.recall().blame(&question()?)?),
        Some("fix") => plain(&store.recall().fix(&question()?)?),
        Some("how") => plain(&store.recall().how(&question()?)?),
        Some("sessions") => plain(&store.recall().sessions(&Scope { project, ..Scope::default() }, &paging)?),
        _ => bail!(mistake("`question` is blame, fix, how or sessions")),
    })
}

fn remember(store: &Hansard, arguments: &Arguments) -> Result<String> {
    let fields: NoteFields = arguments.decode()?;
    Ok(match (arguments.text("ref"), &arguments.values["fact"]) {
        (Some(fact), _) if fact.starts_with("f-") => plain(&store.facts().invalidate_fact(fact, None)?),
        (Some(note), _) => plain(&store.edit_note(note, arguments.text("revision"), &fields, Actor::Agent)?),
        (None, Value::Null) => plain(&store.remember(&fields, Actor::Agent)?),
        (None, fact) => {
            let [subject, predicate, object] =
                serde_json::from_value(fact.clone()).context(mistake("`fact` is three strings"))?;
            let request = FactRequest {
                subject,
                predicate,
                object,
                source: fields.sources.first().cloned(),
                global: fields.global == Some(true),
                ..FactRequest::default()
            };
            plain(&store.facts().add_fact(&request, Actor::Agent)?)
        }
    })
}

fn graph(store: &Hansard, arguments: &Arguments) -> Result<String> {
    let (name, project) = (|| arguments.text("name").context(mistake("this query needs `name`")), arguments.project());
    let paging = Paging { limit: Some(2 * arguments.page_size), ..arguments.paging() };
    // Of nodes with one name, the current project's is meant.
    let there =
        project.as_deref().filter(|project| *project != ".").map(|project| store.in_project(project)).transpose()?;
    let store = there.as_ref().unwrap_or(store);
    Ok(match arguments.text("query") {
        Some("find") => plain(&store.graph().find_nodes(name()?, None, project.as_deref(), &paging)?),
        Some("neighbours") => plain(&store.graph().neighbours(name()?, &paging)?),
        Some("walk") => plain(&store.graph().walk(name()?, Limits { fan_out: Some(6), ..Limits::default() })?),
        Some("path") => plain(&store.graph().path(
            name()?,
            arguments.text("to").context(mistake("a path needs `to`"))?,
            Limits::default(),
        )?),
        Some("together") => plain(&store.graph().changed_together(name()?, &paging)?),
        Some("top") => plain(&store.graph().top_nodes(None, project.as_deref(), &paging)?),
        Some("facts") => plain(&store.facts().facts(
            name()?,
            arguments.text("as_of").or(Some("now")),
            project.as_deref(),
            &paging,
        )?),
        Some("timeline") => plain(&store.facts().facts(name()?, None, project.as_deref(), &paging)?),
        _ => bail!(mistake("`query` is find, neighbours, walk, path, together, top, facts or timeline")),
    })
}
