//! Hansard's own JSON Lines format, for any other tool. `docs/sources.md` describes it.

use hansard_model::text::head;
use hansard_model::{Kind, Time};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::error::Skip;
use crate::json::{Loose, mentions};
use crate::lines::{self, LineFormat};
use crate::sink::{Outcome, Sink};
use crate::source::Source;

pub static SOURCE: Source = Source {
    name: Generic::AGENT,
    label: "Hansard's JSON Lines",
    version: 2,
    roots: |_| Vec::new(),
    owns: |_| false,
    recognises,
    read: lines::read::<Generic>,
    resume: &[],
    agent: None,
};

const BAD_TIME: &str = "`time` needs a date, a time and a zone, as in 2026-03-14T09:30:00Z";
const BAD_KIND: &str = "`kind` must be prompt, answer, thought, tool_call, tool_result, summary or passage";

fn recognises(start: &str) -> bool {
    const SEARCHED_BYTES: usize = 16 << 10;
    start.starts_with('{') && mentions(&head(start, SEARCHED_BYTES).to_lowercase(), &["session", "kind", "text"])
}

#[derive(Default, Serialize, Deserialize)]
struct Generic {}

impl LineFormat for Generic {
    const AGENT: &'static str = "other";

    fn record(&mut self, json: &[u8], sink: &mut Sink) -> Result<(), Skip> {
        let fields: Map<String, Value> = serde_json::from_slice(json)?;
        let fields: Value = fields.into_iter().map(|(key, value)| (key.trim().to_lowercase(), value)).collect();
        let line = Line::check(&fields)?;
        line.enter_session(sink);
        line.add_event(sink);
        Ok(())
    }
}

/// A line that has all the fields that it must.
struct Line<'a> {
    fields: &'a Value,
    session: String,
    text: &'a str,
    time: Time,
    kind: Kind,
    exit: Option<i64>,
}

impl<'a> Line<'a> {
    fn check(fields: &'a Value) -> Result<Self, Skip> {
        let kind = fields["kind"].str().trim().parse().ok().filter(|kind| *kind != Kind::Note);
        Ok(Self {
            fields,
            session: string_or_number(&fields["session"]).ok_or(Skip::Invalid("`session` is missing"))?,
            text: fields["text"].as_str().ok_or(Skip::Invalid("`text` is missing or not a string"))?,
            time: fields["time"].time().ok_or(Skip::Invalid(BAD_TIME))?,
            kind: kind.ok_or(Skip::Invalid(BAD_KIND))?,
            exit: exit_code(&fields["exit"])?,
        })
    }

    fn enter_session(&self, sink: &mut Sink) {
        let agent = match string_or_number(&self.fields["agent"]) {
            Some(agent) => agent.trim().to_lowercase(),
            None => Generic::AGENT.to_owned(),
        };
        if sink.session.agent != agent {
            sink.switch_agent(agent);
        }
        sink.enter(&self.session, self.fields["thread"].str());
        sink.work_in(self.fields["cwd"].string());
        sink.use_model(self.fields["model"].string());
        if let Some(branch) = self.fields["branch"].string() {
            sink.session.branch = Some(branch);
        }
        if let Some(title) = self.fields["title"].string() {
            sink.session.title = Some(title);
        }
    }

    fn add_event(&self, sink: &mut Sink) {
        let key = string_or_number(&self.fields["id"]).unwrap_or_else(|| self.time.to_string());
        sink.begin_in(&self.session, &key, Some(self.time));
        let call = string_or_number(&self.fields["call"]).unwrap_or_default();
        // Sessions that share a file may number their calls alike, so a call waits for its result under a longer id.
        let unique_call = format!("{} {} {call}", self.session, self.fields["thread"].str());
        match self.kind {
            Kind::ToolCall => {
                match self.fields["tool"].as_str().unwrap_or("shell") {
                    "shell" => sink.call(&call, "shell", &json!({ "command": self.text })),
                    tool => sink.call(&call, tool, &self.fields["text"]),
                }
                if let Some(open) = sink.calls.back_mut() {
                    open.id = unique_call;
                }
            }
            Kind::ToolResult => {
                let open = sink.take_call(&unique_call);
                sink.result_of(&call, open.as_ref(), self.text.to_owned(), None, Outcome::new(self.exit, false));
            }
            kind => sink.say(kind, self.text),
        }
    }
}

fn string_or_number(value: &Value) -> Option<String> {
    value.as_number().map(ToString::to_string).or_else(|| value.string())
}

fn exit_code(value: &Value) -> Result<Option<i64>, Skip> {
    let Some(code) = string_or_number(value) else { return Ok(None) };
    // A table library writes 2 as 2.0 when the column has gaps.
    match code.trim().parse::<f64>() {
        Ok(code) if code.fract() == 0.0 => Ok(Some(code as i64)),
        _ => Err(Skip::Invalid("`exit` must be a whole number")),
    }
}
