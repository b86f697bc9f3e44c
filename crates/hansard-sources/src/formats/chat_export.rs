//! The data exports of ChatGPT and Claude.ai: a zip, or the `conversations.json` inside it.
//!
//! That file is one JSON array and can run to gigabytes, so it is read one conversation at a time.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::LazyLock;

use hansard_model::{Cursor, Kind};
use regex::Regex;
use serde::Deserializer;
use serde::de::{SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::json::{self, Loose, mentions};
use crate::lines::Skip;
use crate::sink::{Outcome, Sink};
use crate::{Deliver, Error, Result, Source};

pub static SOURCE: Source = Source {
    name: "chat-export",
    label: "ChatGPT and Claude.ai exports",
    version: 1,
    roots: |_| Vec::new(),
    owns: |_| false,
    recognises: |start| {
        start.starts_with(ZIP) || mentions(start, &["mapping", "create_time"]) || mentions(start, &["chat_messages"])
    },
    read,
    resume: &[],
};

/// ChatGPT marks citations and cited spans with private-use characters, which its own pages hide.
static CITATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(" ?\u{e200}(?:cite|filecite|navlist|i)\u{e202}[^\u{e201}]*\u{e201}|[\u{e203}\u{e204}\u{e206}]")
        .expect("a valid pattern")
});

const ZIP: &str = "PK\x03\x04";
/// Of the JSON in one file, which bounds what a small zip can expand to.
const MAX_BYTES: u64 = 16 << 30;

fn read(path: &Path, _: Cursor, deliver: Deliver) -> Result<()> {
    let (mut sink, ()) = Sink::resume(SOURCE.name, path, Cursor::default(), deliver)?;
    let mut file = BufReader::new(File::open(path)?);
    if file.fill_buf()?.starts_with(ZIP.as_bytes()) {
        let mut archive = zip::ZipArchive::new(file)?;
        let mut found = false;
        for at in 0..archive.len() {
            let entry = archive.by_index(at)?;
            let name =
                entry.enclosed_name().and_then(|name| Some(name.file_name()?.to_str()?.to_owned())).unwrap_or_default();
            if name.starts_with("conversations") && name.ends_with(".json") {
                found = true;
                read_json(entry, &mut sink)?;
            }
        }
        if !found {
            return Err(Error::Malformed(
                "this zip has no conversations.json, so it is not a ChatGPT or Claude.ai export".into(),
            ));
        }
    } else {
        read_json(file, &mut sink)?;
    }
    sink.flush(&(), true)
}

fn read_json(input: impl Read, sink: &mut Sink) -> Result<()> {
    let mut input = BufReader::new(input.take(MAX_BYTES));
    if input.fill_buf()?.starts_with("\u{feff}".as_bytes()) {
        input.consume(3);
    }
    let is_list = input.fill_buf()?.trim_ascii_start().starts_with(b"[");
    let mut decoder = serde_json::Deserializer::from_reader(input);
    let read = match is_list {
        true => decoder.deserialize_seq(Conversations(sink)),
        false => {
            decoder.into_iter::<Box<RawValue>>().try_for_each(|one| one.map(|one| conversation(&one, sink))).map(Ok)
        }
    };
    read.unwrap_or_else(|error| {
        sink.cursor.line = error.line().saturating_sub(1) as u64;
        sink.unread(json::describe(&error));
        Ok(())
    })
}

struct Conversations<'a, 'b>(&'a mut Sink<'b>);

impl<'de> Visitor<'de> for Conversations<'_, '_> {
    type Value = Result<()>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list of conversations")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        while let Some(one) = list.next_element::<Box<RawValue>>()? {
            conversation(&one, self.0);
            if self.0.is_full()
                && let Err(error) = self.0.flush(&(), false)
            {
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    }
}

fn conversation(raw: &RawValue, sink: &mut Sink) {
    let outcome =
        serde_json::from_str::<Value>(&json::mended(raw.get().as_bytes())).map_err(Skip::from).and_then(|one| {
            let (agent, title, read): (_, _, fn(&Value, &mut Sink)) = match (&one["mapping"], &one["chat_messages"]) {
                (Value::Object(_), _) => ("chatgpt", "title", chatgpt),
                (_, Value::Array(_)) => ("claude-ai", "name", claude_ai),
                _ => return Err(Skip::Invalid("a conversation without messages")),
            };
            let id =
                ["conversation_id", "uuid", "id", "create_time"].iter().map(|key| &one[key]).find(|id| !id.is_null());
            let id = id.ok_or(Skip::Invalid("a conversation without an id"))?;
            sink.enter("", "");
            agent.clone_into(&mut sink.session.agent);
            sink.enter(&id.string().unwrap_or_else(|| id.to_string()), "");
            sink.session.title = one[title].string();
            read(&one, sink);
            Ok(())
        });
    sink.account(outcome);
    sink.cursor.line += 1;
}

/// The messages form a tree, with a branch for each edit or regenerated answer. All are kept, in order of time.
fn chatgpt(conversation: &Value, sink: &mut Sink) {
    let mut messages: Vec<_> =
        conversation["mapping"].as_object().into_iter().flatten().map(|(_, node)| &node["message"]).collect();
    messages.retain(|message| message["metadata"]["is_visually_hidden_from_conversation"] != true);
    messages.sort_by_key(|message| message["create_time"].time());
    sink.at(conversation["create_time"].time());
    for message in messages {
        let content = &message["content"];
        sink.begin_in(&sink.session.id.clone(), message["id"].str(), message["create_time"].time());
        sink.session.model = message["metadata"]["model_slug"].string().or(sink.session.model.take());
        let text = ["parts", "text", "result"]
            .iter()
            .map(|key| content[key].text())
            .find(|text| !text.is_empty())
            .unwrap_or_default();
        match (message["author"]["role"].str(), message["recipient"].as_str().unwrap_or("all")) {
            ("user", _) => sink.say(Kind::Prompt, text),
            ("assistant", "all") => {
                content["thoughts"].list().iter().for_each(|thought| sink.say(Kind::Thought, thought["content"].str()));
                sink.say(Kind::Answer, CITATION.replace_all(&text, ""));
            }
            ("assistant", tool) => sink.call(tool, tool, &text.into()),
            ("tool", _) if !text.is_empty() => sink.result(message["author"]["name"].str(), text, Outcome::default()),
            ("tool" | "system", _) => {}
            _ if message.is_null() => {}
            (other, _) => sink.unread(Skip::Unknown(format!("role {other}")).reason()),
        }
    }
}

fn claude_ai(conversation: &Value, sink: &mut Sink) {
    sink.at(conversation["created_at"].time());
    for message in conversation["chat_messages"].list() {
        let kind = match message["sender"].str() {
            "human" => Kind::Prompt,
            "assistant" => Kind::Answer,
            other => {
                sink.unread(Skip::Unknown(format!("sender {other}")).reason());
                continue;
            }
        };
        sink.begin_in(&sink.session.id.clone(), message["uuid"].str(), message["created_at"].time());
        if message["content"].list().is_empty() {
            sink.say(kind, message["text"].str());
        }
        for block in message["content"].list() {
            match block["type"].str() {
                "thinking" => sink.say(Kind::Thought, block["thinking"].str()),
                "tool_use" => sink.call(block["name"].str(), block["name"].str(), &block["input"]),
                "tool_result" => sink.result(
                    block["name"].str(),
                    block["content"].text(),
                    Outcome::new(None, block["is_error"] == true),
                ),
                _ => sink.say(kind, block.text()),
            }
        }
        message["attachments"].list().iter().for_each(|file| sink.say(Kind::Passage, file["extracted_content"].str()));
    }
}
