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

use crate::error::{Error, Result, Skip};
use crate::file::{has_extension, stem};
use crate::json::{self, Loose, mentions};
use crate::lines::{MAX_RECORD_BYTES, MAX_RECORD_MB};
use crate::sink::{Outcome, Sink};
use crate::source::{Deliver, Source};

pub const NAME: &str = "chat-export";

pub static SOURCE: Source = Source {
    name: NAME,
    label: "ChatGPT and Claude.ai exports",
    version: 2,
    roots: |_| Vec::new(),
    owns: |_| false,
    recognises: |start| {
        start.starts_with(ZIP) || mentions(start, &["mapping", "create_time"]) || mentions(start, &["chat_messages"])
    },
    read,
    resume: &[],
    agent: None,
};

/// ChatGPT marks citations and cited spans with private-use characters, which its own pages hide.
static CITATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(" ?\u{e200}(?:cite|filecite|navlist|i)\u{e202}[^\u{e201}]*\u{e201}|[\u{e203}\u{e204}\u{e206}]")
        .expect("a valid pattern")
});

/// Every zip starts with this.
const ZIP: &str = "PK\x03\x04";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// The most JSON that is read from one file, which bounds what a small zip can expand to.
const MAX_BYTES: u64 = 16 << 30;

fn read(path: &Path, _: Cursor, deliver: Deliver) -> Result<()> {
    let mut sink = Sink::new(NAME, path, Cursor::default(), deliver)?;
    let mut file = BufReader::new(File::open(path)?);
    if file.fill_buf()?.starts_with(ZIP.as_bytes()) {
        let mut archive = ZipArchive::new(file)?;
        let entries = conversation_files(&mut archive)?;
        if entries.is_empty() {
            return Err(Error::Malformed(
                "this zip has no conversations.json, so it is not a ChatGPT or Claude.ai export".into(),
            ));
        }
        for at in entries {
            read_json(archive.by_index(at)?, &mut sink)?;
        }
    } else {
        read_json(file, &mut sink)?;
    }
    sink.finish(&())
}

/// The indexes of the entries that hold conversations.
fn conversation_files(archive: &mut ZipArchive<impl Read + Seek>) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    for at in 0..archive.len() {
        let path = archive.by_index_raw(at)?.enclosed_name().unwrap_or_default();
        if stem(&path).starts_with("conversations") && has_extension(&path, "json") {
            found.push(at);
        }
    }
    Ok(found)
}

/// Whether a file is a zip of something else, as a `.docx` or a `.jar` is.
pub fn is_other_zip(path: &Path) -> bool {
    let archive = File::open(path).ok().and_then(|file| ZipArchive::new(BufReader::new(file)).ok());
    archive.is_some_and(|mut archive| conversation_files(&mut archive).is_ok_and(|found| found.is_empty()))
}

/// A reader that ends once it has given the bytes that are `left`. Its user can allow more while a decoder owns it.
struct Limited<'a, R> {
    input: R,
    left: &'a Cell<u64>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let read = self.input.by_ref().take(self.left.get()).read(buffer)?;
        self.left.set(self.left.get() - read as u64);
        Ok(read)
    }
}

fn read_json(input: impl Read, sink: &mut Sink) -> Result<()> {
    let left = Cell::new(MAX_RECORD_BYTES);
    let mut input = BufReader::new(Limited { input: input.take(MAX_BYTES), left: &left });
    if input.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        input.consume(BYTE_ORDER_MARK.len());
    }
    let is_list = input.fill_buf()?.trim_ascii_start().starts_with(b"[");
    let mut decoder = serde_json::Deserializer::from_reader(input);
    let mut conversations = Conversations { sink, left: &left };
    let decoded = if is_list {
        decoder.deserialize_seq(conversations)
    } else {
        let mut values = decoder.into_iter();
        conversations.take_all(|| values.next().transpose())
    };
    let error = match decoded {
        Ok(delivered) => return delivered,
        Err(error) => error,
    };
    sink.cursor.line = error.line().saturating_sub(1) as u64;
    if left.get() == 0 {
        sink.unread(format!("a conversation is over the limit of {MAX_RECORD_MB} MB, so the rest was not read"));
    } else {
        sink.unread(Skip::Json(error).reason());
    }
    Ok(())
}

/// Takes conversations from a decoder.
struct Conversations<'a, 'b> {
    sink: &'a mut Sink<'b>,
    /// The bytes that the next conversation may still take.
    left: &'a Cell<u64>,
}

impl Conversations<'_, '_> {
    /// The outer error is the decoder's, and the inner the sink's.
    fn take_all<E>(&mut self, mut next: impl FnMut() -> Result<Option<Box<RawValue>>, E>) -> Result<Result<()>, E> {
        while let Some(conversation) = next()? {
            self.left.set(MAX_RECORD_BYTES);
            let outcome = read_conversation(conversation.get().as_bytes(), self.sink);
            self.sink.note_outcome(outcome);
            self.sink.cursor.line += 1;
            if self.sink.is_full()
                && let Err(error) = self.sink.flush(&())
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

fn read_conversation(raw: &[u8], sink: &mut Sink) -> Result<(), Skip> {
    json::check_values(raw)?;
    let conversation: Value = serde_json::from_str(&json::mended(raw))?;
    if conversation["mapping"].is_object() {
        read_chatgpt(&conversation, sink)
    } else if conversation["chat_messages"].is_array() {
        read_claude_ai(&conversation, sink)
    } else {
        Err(Skip::Invalid("a conversation without messages"))
    }
}

fn enter_session(agent: &str, conversation: &Value, sink: &mut Sink) -> Result<(), Skip> {
    const ID_KEYS: &[&str] = &["conversation_id", "uuid", "id", "create_time"];
    let id = ID_KEYS.iter().map(|key| &conversation[key]).find(|id| !id.is_null());
    let id = id.ok_or(Skip::Invalid("a conversation without an id"))?;
    sink.switch_agent(agent.to_owned());
    sink.enter(&id.string().unwrap_or_else(|| id.to_string()), "");
    Ok(())
}

/// The messages form a tree, with a branch for each edit or regenerated answer. All are kept, in order of time.
fn read_chatgpt(conversation: &Value, sink: &mut Sink) -> Result<(), Skip> {
    enter_session("chatgpt", conversation, sink)?;
    sink.session.title = conversation["title"].string();
    let nodes = conversation["mapping"].as_object().into_iter().flatten();
    let mut messages: Vec<&Value> = nodes.map(|(_, node)| &node["message"]).collect();
    messages.retain(|message| message["metadata"]["is_visually_hidden_from_conversation"] != true);
    messages.sort_by_key(|message| message["create_time"].time());
    sink.at(conversation["create_time"].time());
    for message in messages {
        read_chatgpt_message(message, sink);
    }
    Ok(())
}

fn read_chatgpt_message(message: &Value, sink: &mut Sink) {
    let content = &message["content"];
    sink.begin_in(&sink.session.id.clone(), message["id"].str(), message["create_time"].time());
    sink.use_model(message["metadata"]["model_slug"].string());
    let mut texts = ["parts", "text", "result"].iter().map(|key| content[key].text());
    let text = texts.find(|text| !text.is_empty()).unwrap_or_default();
    let recipient = message["recipient"].as_str().unwrap_or("all");
    match message["author"]["role"].str() {
        "user" => sink.say(Kind::Prompt, text),
        "assistant" if recipient == "all" => {
            for thought in content["thoughts"].list() {
                sink.say(Kind::Thought, thought["content"].str());
            }
            sink.say(Kind::Answer, CITATION.replace_all(&text, ""));
        }
        // A message to a tool is a call. It has no id, so its result is found by the tool's name.
        "assistant" => sink.call(recipient, recipient, &text.into()),
        "tool" if !text.is_empty() => sink.result(message["author"]["name"].str(), text, Outcome::default()),
        "tool" | "system" => {}
        _ if message.is_null() => {}
        other => sink.unread(Skip::Unknown(format!("role {other}")).reason()),
    }
}

fn read_claude_ai(conversation: &Value, sink: &mut Sink) -> Result<(), Skip> {
    enter_session("claude-ai", conversation, sink)?;
    sink.session.title = conversation["name"].string();
    sink.at(conversation["created_at"].time());
    for message in conversation["chat_messages"].list() {
        match message["sender"].str() {
            "human" => read_claude_ai_message(message, Kind::Prompt, sink),
            "assistant" => read_claude_ai_message(message, Kind::Answer, sink),
            other => sink.unread(Skip::Unknown(format!("sender {other}")).reason()),
        }
    }
    Ok(())
}

fn read_claude_ai_message(message: &Value, kind: Kind, sink: &mut Sink) {
    sink.begin_in(&sink.session.id.clone(), message["uuid"].str(), message["created_at"].time());
    if message["content"].list().is_empty() {
        sink.say(kind, message["text"].str());
    }
    for block in message["content"].list() {
        let tool = block["name"].str();
        match block["type"].str() {
            "thinking" => sink.say(Kind::Thought, block["thinking"].str()),
            "tool_use" => sink.call(tool, tool, &block["input"]),
            "tool_result" => sink.result(tool, block["content"].text(), Outcome::new(None, block["is_error"] == true)),
            _ => sink.say(kind, block.text()),
        }
    }
    for file in message["attachments"].list() {
        sink.attach(file["file_name"].string(), file["extracted_content"].str());
    }
}
