//! The data exports of ChatGPT and Claude.ai: a zip, or the `conversations.json` inside it.
//!
//! That file is one JSON array and can run to gigabytes, so it is read one conversation at a time.

use std::cell::Cell;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::sync::LazyLock;

use hansard_model::{Cursor, Kind};
use regex::Regex;
use serde::Deserializer;
use serde::de::{SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use zip::ZipArchive;

use crate::discover::{has_extension, stem};
use crate::json::{self, Loose, mentions};
use crate::lines::{MAX_RECORD_BYTES, Skip};
use crate::sink::{Outcome, Sink};
use crate::{Deliver, Error, Result, Source};

pub static SOURCE: Source = Source {
    name: "chat-export",
    label: "ChatGPT and Claude.ai exports",
    version: 2,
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
    let mut sink = Sink::new(SOURCE.name, path, Cursor::default(), deliver)?;
    let mut file = BufReader::new(File::open(path)?);
    if file.fill_buf()?.starts_with(ZIP.as_bytes()) {
        let mut archive = ZipArchive::new(file)?;
        let entries = conversation_files(&mut archive)?;
        if entries.is_empty() {
            return Err(Error::Malformed(
                "this zip has no conversations.json, so it is not a ChatGPT or Claude.ai export".into(),
            ));
        }
        entries.into_iter().try_for_each(|at| read_json(archive.by_index(at)?, &mut sink))?;
    } else {
        read_json(file, &mut sink)?;
    }
    sink.flush(&(), true)
}

/// The environment of the entries that hold conversations.
fn conversation_files(archive: &mut ZipArchive<impl Read + Seek>) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    for at in 0..archive.len() {
        let path = archive.by_index_raw(at)?.enclosed_name().unwrap_or_default();
        found.extend((stem(&path).starts_with("conversations") && has_extension(&path, "json")).then_some(at));
    }
    Ok(found)
}

/// Whether a file is a zip of something else, as a `.docx` or a `.jar` is.
pub fn is_other_zip(path: &Path) -> bool {
    let archive = File::open(path).ok().and_then(|file| ZipArchive::new(BufReader::new(file)).ok());
    archive.is_some_and(|mut archive| conversation_files(&mut archive).is_ok_and(|found| found.is_empty()))
}

/// Ends once it has given the bytes that are `left`.
struct Rationed<'a, R> {
    input: R,
    left: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let read = self.input.by_ref().take(self.left.get()).read(buffer)?;
        self.left.set(self.left.get() - read as u64);
        Ok(read)
    }
}

fn read_json(input: impl Read, sink: &mut Sink) -> Result<()> {
    let left = Cell::new(MAX_RECORD_BYTES);
    let mut input = BufReader::new(Rationed { input: input.take(MAX_BYTES), left: &left });
    if input.fill_buf()?.starts_with("\u{feff}".as_bytes()) {
        input.consume(3);
    }
    let is_list = input.fill_buf()?.trim_ascii_start().starts_with(b"[");
    let (mut decoder, mut conversations) = (serde_json::Deserializer::from_reader(input), Conversations(sink, &left));
    let read = match is_list {
        true => decoder.deserialize_seq(conversations),
        false => {
            let mut values = decoder.into_iter();
            conversations.take_all(|| values.next().transpose())
        }
    };
    read.unwrap_or_else(|error| {
        sink.cursor.line = error.line().saturating_sub(1) as u64;
        sink.unread(match left.get() {
            0 => format!("a conversation is over the limit of {} MB, so the rest was not read", MAX_RECORD_BYTES >> 20),
            _ => json::describe(&error),
        });
        Ok(())
    })
}

/// Where conversations go, and the bytes that the next may take.
struct Conversations<'a, 'b>(&'a mut Sink<'b>, &'a Cell<u64>);

impl Conversations<'_, '_> {
    /// The outer error is the decoder's, and the inner the sink's.
    fn take_all<E>(&mut self, mut next: impl FnMut() -> Result<Option<Box<RawValue>>, E>) -> Result<Result<()>, E> {
        let Self(sink, left) = self;
        while let Some(one) = next()? {
            left.set(MAX_RECORD_BYTES);
            let outcome = conversation(one.get().as_bytes(), sink);
            sink.account(outcome);
            sink.cursor.line += 1;
            if sink.is_full()
                && let Err(error) = sink.flush(&(), false)
            {
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    }
}

impl<'de> Visitor<'de> for Conversations<'_, '_> {
    type Value = Result<()>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list of conversations")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self::Value, A::Error> {
        self.take_all(|| list.next_element())
    }
}

fn conversation(raw: &[u8], sink: &mut Sink) -> Result<(), Skip> {
    json::check_values(raw)?;
    let one: Value = serde_json::from_str(&json::mended(raw))?;
    let (agent, title, read): (_, _, fn(&Value, &mut Sink)) = match (&one["mapping"], &one["chat_messages"]) {
        (Value::Object(_), _) => ("chatgpt", "title", chatgpt),
        (_, Value::Array(_)) => ("claude-ai", "name", claude_ai),
        _ => return Err(Skip::Invalid("a conversation without messages")),
    };
    let id = ["conversation_id", "uuid", "id", "create_time"].iter().map(|key| &one[key]).find(|id| !id.is_null());
    let id = id.ok_or(Skip::Invalid("a conversation without an id"))?;
    sink.enter("", "");
    agent.clone_into(&mut sink.session.agent);
    sink.enter(&id.string().unwrap_or_else(|| id.to_string()), "");
    sink.session.title = one[title].string();
    read(&one, sink);
    Ok(())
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
        for file in message["attachments"].list() {
            sink.attach(file["file_name"].string(), file["extracted_content"].str());
        }
    }
}
