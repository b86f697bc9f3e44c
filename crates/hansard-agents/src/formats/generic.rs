//! Hansard's own JSON Lines format, for any other tool. `docs/sources.md` describes it.

use hansard_model::Kind;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Source;
use crate::json::{Loose, mentions};
use crate::lines::{self, LineFormat, Skip};
use crate::sink::{Outcome, Sink};

pub static SOURCE: Source = Source {
    name: Generic::AGENT,
    label: "Hansard's JSON Lines",
    version: 2,
    roots: |_| Vec::new(),
    owns: |_| false,
    recognises: |start| {
        start.starts_with('{')
            && mentions(&hansard_model::text::head(start, 16 << 10).to_lowercase(), &["session", "kind", "text"])
    },
    read: lines::read::<Generic>,
    resume: &[],
};

#[derive(Default, Serialize, Deserialize)]
struct Generic {}

impl LineFormat for Generic {
    const AGENT: &'static str = "other";

    fn record(&mut self, json: &[u8], sink: &mut Sink) -> Result<(), Skip> {
        let fields: Map<String, Value> = serde_json::from_slice(json)?;
        let line: Value = fields.into_iter().map(|(key, value)| (key.trim().to_lowercase(), value)).collect();
        let name = |key: &str| line[key].as_number().map(ToString::to_string).or_else(|| line[key].string());
        let session = name("session").ok_or(Skip::Invalid("`session` is missing"))?;
        let text = line["text"].as_str().ok_or(Skip::Invalid("`text` is missing or not a string"))?;
        let time = line["time"]
            .time()
            .ok_or(Skip::Invalid("`time` needs a date, a time and a zone, as in 2026-03-14T09:30:00Z"))?;
        let kind = line["kind"].str().trim().parse().ok().filter(|kind| *kind != Kind::Note);
        let kind = kind.ok_or(Skip::Invalid(
            "`kind` must be prompt, answer, thought, tool_call, tool_result, summary or passage",
        ))?;
        // A table library writes 2 as 2.0 when the column has gaps.
        let whole = |code: String| code.trim().parse::<f64>().ok().filter(|code| code.fract() == 0.0);
        let exit = name("exit").map(|code| whole(code).ok_or(Skip::Invalid("`exit` must be a whole number")));
        let exit = exit.transpose()?.map(|code| code as i64);

        let agent = name("agent").map_or_else(|| Self::AGENT.to_owned(), |agent| agent.trim().to_lowercase());
        if sink.session.agent != agent {
            sink.enter("", "");
            sink.session.agent = agent;
        }
        sink.enter(&session, line["thread"].str());
        sink.work_in(line["cwd"].string());
        let info = &mut sink.session;
        for (key, field) in [("branch", &mut info.branch), ("model", &mut info.model), ("title", &mut info.title)] {
            *field = line[key].string().or(field.take());
        }
        sink.begin_in(&session, &name("id").unwrap_or_else(|| time.to_string()), Some(time));
        let call = name("call").unwrap_or_default();
        // Sessions that share a file may number their calls alike.
        let own_call = format!("{session} {} {call}", line["thread"].str());
        match kind {
            Kind::ToolCall => {
                match line["tool"].as_str().unwrap_or("shell") {
                    "shell" => sink.call(&call, "shell", &json!({ "command": text })),
                    tool => sink.call(&call, tool, &line["text"]),
                }
                sink.calls.back_mut().into_iter().for_each(|open| open.id.clone_from(&own_call));
            }
            Kind::ToolResult => {
                let open = sink.take_call(&own_call);
                sink.result_of(&call, open.as_ref(), text.to_owned(), None, Outcome::new(exit, false));
            }
            _ => sink.say(kind, text),
        }
        Ok(())
    }
}
