//! Documents and code, and the agents' own memory files. Each file is a session of passages, replaced as a whole.

use std::collections::HashMap;
use std::path::Path;

use hansard_model::{Batch, Details, Event, FolderClue, Kind, Run, SessionInfo, Time, Uid};

use crate::error::{Error, Result};
use crate::file::{Stamp, has_extension};
use crate::source::Deliver;

pub const NAME: &str = "document";

/// A larger file is data or generated, not something that a person wrote.
const MAX_BYTES: u64 = 8 << 20;
/// A definition starts a new passage only after this much, so that one-liners stay together.
const CODE_PASSAGE_BYTES: usize = 300;
/// A blank line ends a passage after this much.
const LONG_PASSAGE_BYTES: usize = 4000;

const PROSE: &[&str] = &["md", "mdx", "markdown", "txt", "rst", "adoc", "org", "tex"];
const CODE: &[&str] = &[
    "bash", "c", "cc", "clj", "cpp", "cs", "css", "dart", "ex", "exs", "go", "h", "hpp", "hs", "html", "java", "js",
    "jsx", "kt", "lua", "mjs", "ml", "nix", "php", "pl", "proto", "ps1", "py", "r", "rb", "rs", "scala", "sh", "sql",
    "svelte", "swift", "tf", "toml", "ts", "tsx", "vue", "yaml", "yml", "zig",
];

fn is_prose(path: &Path) -> bool {
    PROSE.iter().any(|extension| has_extension(path, extension)) || path.ends_with("README")
}

pub fn is_document(path: &Path) -> bool {
    is_prose(path)
        || CODE.iter().any(|extension| has_extension(path, extension))
        || path.ends_with("Makefile")
        || path.ends_with("Dockerfile")
}

/// Reads the whole file. `clue` leads to the project that it is about, if that is not the one that it lies in.
pub fn read(path: &Path, clue: Option<FolderClue>, deliver: Deliver) -> Result<()> {
    let stamp = Stamp::of(path)?;
    if stamp.size > MAX_BYTES {
        return Err(Error::Malformed(format!("larger than the limit of {} MB for a document", MAX_BYTES >> 20)));
    }
    let text = String::from_utf8_lossy(&std::fs::read(path)?).trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let id = path.display().to_string();
    let events = events(&id, &passages(&text, is_prose(path)), stamp.time());
    let session = SessionInfo {
        agent: NAME.to_owned(),
        cwd: path.parent().map(|folder| folder.display().to_string()),
        title: path.file_name().map(|name| name.to_string_lossy().into_owned()),
        id,
        ..SessionInfo::default()
    };
    // What is cut out of a passage depends on those around it, so one that is unchanged may still need revising.
    let run = Run { session, events, revises: true, replaces: true, clue, ..Run::default() };
    deliver(Batch { runs: vec![run], restarted: true, last: true, ..Batch::default() })
}

/// A passage's identity is its document, its text, and how often that text has come before.
fn events(document: &str, passages: &[&str], time: Time) -> Vec<Event> {
    let mut seen: HashMap<&str, u32> = HashMap::new();
    let mut events = Vec::with_capacity(passages.len());
    for &passage in passages {
        let occurrence = seen.entry(passage).and_modify(|count| *count += 1).or_default();
        let uid = Uid::of(&[document, passage, &occurrence.to_string()]).clustered(document);
        events.push(Event { uid, kind: Kind::Passage, time, text: passage.to_owned(), details: Details::default() });
    }
    events
}

/// Cuts prose at headings, and code at an unindented line after a blank one: a definition, or the comment above it.
fn passages(text: &str, is_prose: bool) -> Vec<&str> {
    let mut found = Vec::new();
    let mut start = 0;
    let mut at = 0;
    let mut follows_blank = false;
    let mut is_in_fence = false;
    for line in text.split_inclusive('\n') {
        if is_prose && line.starts_with("```") {
            is_in_fence = !is_in_fence;
        }
        let length = at - start;
        let begins_section = if is_prose {
            !is_in_fence && is_heading(line)
        } else {
            follows_blank && length >= CODE_PASSAGE_BYTES && is_unindented(line)
        };
        if begins_section || (follows_blank && length >= LONG_PASSAGE_BYTES) {
            found.push(text[start..at].trim_matches('\n'));
            start = at;
        }
        follows_blank = line.trim().is_empty();
        at += line.len();
    }
    found.push(text[start..].trim_matches('\n'));
    found.retain(|passage| !passage.trim().is_empty());
    found
}

fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

/// A closing brace does not count, since it ends the definition before it.
fn is_unindented(line: &str) -> bool {
    !line.starts_with(|c: char| c.is_whitespace() || c == '}')
}
