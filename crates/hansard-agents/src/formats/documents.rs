//! Documents and code, and the agents' own memory files. Each file is a session of passages, replaced as a whole.

use std::collections::HashMap;
use std::path::Path;

use hansard_model::{Batch, Cursor, Details, Event, FolderClue, Kind, Run, SessionInfo, Uid};

use crate::AgentFolders;
use crate::discover::{folder_name, has_extension, stem};
use crate::{Deliver, Error, Result, Source, Stamp};

pub static SOURCE: Source = Source {
    name: "document",
    label: "text, Markdown and source code",
    version: 2,
    roots: |environment| {
        let memories = environment
            .claude()
            .join("projects")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|project| project.path().join("memory"));
        let global = [
            environment.claude().join("CLAUDE.md"),
            environment.codex().join("AGENTS.md"),
            environment.gemini().join("GEMINI.md"),
            environment.hermes().join("memories"),
        ];
        memories.chain(global).collect()
    },
    owns: |path| {
        let is_named = matches!(stem(path).as_str(), "CLAUDE" | "AGENTS" | "GEMINI" | "MEMORY");
        has_extension(path, "md") && (is_named || folder_name(path, 1).starts_with("memor"))
    },
    recognises: |_| false,
    read,
    resume: &[],
};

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

fn read(path: &Path, _: Cursor, deliver: Deliver) -> Result<()> {
    let stamp = Stamp::of(path)?;
    if stamp.size > MAX_BYTES {
        return Err(Error::Malformed(format!("larger than the limit of {} MB for a document", MAX_BYTES >> 20)));
    }
    let text = String::from_utf8_lossy(&std::fs::read(path)?).trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let id = path.display().to_string();
    let mut seen: HashMap<&str, u32> = HashMap::new();
    let events = passages(&text, is_prose(path)).into_iter().map(|passage| {
        let occurrence = seen.entry(passage).and_modify(|count| *count += 1).or_default();
        let uid = Uid::of(&[&id, passage, &occurrence.to_string()]).clustered(&id);
        Event { uid, kind: Kind::Passage, time: stamp.time(), text: passage.to_owned(), details: Details::default() }
    });
    let events = events.collect();
    let session = SessionInfo {
        agent: SOURCE.name.to_owned(),
        cwd: path.parent().map(|folder| folder.display().to_string()),
        title: path.file_name().map(|name| name.to_string_lossy().into_owned()),
        id,
        ..SessionInfo::default()
    };
    // Claude Code keeps what it remembers of a project beside that project's transcripts.
    let is_memory = folder_name(path, 1) == "memory" && folder_name(path, 3) == "projects";
    let clue = is_memory.then(|| FolderClue::Slug(folder_name(path, 2)));
    // What is cut out of a passage depends on those around it, so one that is unchanged may still need revising.
    let run = Run { session, events, revises: true, replaces: true, clue, ..Run::default() };
    deliver(Batch { runs: vec![run], restarted: true, last: true, ..Batch::default() })
}

/// Cuts prose at headings, and code at an unindented line after a blank one: a definition, or the comment above it.
fn passages(text: &str, is_prose: bool) -> Vec<&str> {
    let (mut found, mut start, mut at, mut after_blank, mut fenced) = (Vec::new(), 0, 0, false, false);
    for line in text.split_inclusive('\n') {
        fenced ^= is_prose && line.starts_with("```");
        let begins = match is_prose {
            true => !fenced && line.starts_with('#') && line.trim_start_matches('#').starts_with(' '),
            false => {
                after_blank
                    && at - start >= CODE_PASSAGE_BYTES
                    && !line.starts_with(|c: char| c.is_whitespace() || c == '}')
            }
        };
        if begins || (after_blank && at - start >= LONG_PASSAGE_BYTES) {
            found.push(text[start..at].trim_matches('\n'));
            start = at;
        }
        after_blank = line.trim().is_empty();
        at += line.len();
    }
    found.push(text[start..].trim_matches('\n'));
    found.retain(|passage| !passage.trim().is_empty());
    found
}
