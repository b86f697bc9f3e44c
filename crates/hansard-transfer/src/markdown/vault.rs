//! Sessions and notes as a folder of Markdown for Obsidian. The only markup in it is ours.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use hansard_model::text::{harmless, head, one_line};
use hansard_model::{Kind, Note, Uid};
use hansard_request::Refusal;
use hansard_store::{Direction, Record, Session, SessionFilter, StoredEvent};

use crate::backup::Copied;
use crate::selection::{ExportRequest, Selection};
use crate::transfer::Transfer;

const NAME_BYTES: usize = 60;

/// Words that are safe in a file's name on every system, and inside a link.
fn plain_words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.is_empty());
    head(&words.take(NAME_BYTES).collect::<Vec<_>>().join(" "), NAME_BYTES).trim_end().to_owned()
}

/// A file's name, without its ending. The ref makes it unique, and the day keeps it from being a device's.
fn file_name(day: &str, title: &str, reference: impl std::fmt::Display) -> String {
    format!("{day} {} {reference}", plain_words(title)).replace("  ", " ")
}

/// Prose that shows as it was written.
fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + text.len() / 8);
    for line in harmless(text.trim_end()).lines() {
        // An indented line would be code, in which the backslashes show.
        let rest = line.trim_start_matches([' ', '\t']);
        out.extend(std::iter::repeat_n('\u{a0}', line.len() - rest.len()));
        let number = rest.bytes().take_while(u8::is_ascii_digit).count();
        for (at, c) in rest.char_indices() {
            let acts = "\\`*_[]<>#|~$%=^&{}".contains(c)
                || (at == 0 && "-+".contains(c))
                || (at == number && at > 0 && ".)".contains(c))
                || (c == ':' && rest[at + 1..].starts_with([':', '/', '-']));
            out.extend(acts.then_some('\\').into_iter().chain([c]));
        }
        out.push('\n');
    }
    out
}

/// A callout that starts closed, around a block of code that nothing in the text can end.
fn folded(title: &str, text: &str) -> String {
    let text = harmless(text.trim_end());
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    let lines: String = text.lines().flat_map(|line| ["> ", line, "\n"]).collect();
    format!("> [!quote]- {}\n> {fence}text\n{lines}> {fence}\n", escaped(&one_line(title, 100)).trim_end())
}

/// A JSON string is a YAML string too. Obsidian would take double brackets in one for a link.
fn quoted(text: &str) -> String {
    serde_json::Value::from(one_line(text, 500).replace("[[", "[ [").replace("](", "] (")).to_string()
}

/// Creates a page with its front matter and its heading.
fn page(folder: &Path, name: &str, title: &str, properties: &[(&str, Option<String>)]) -> Result<BufWriter<File>> {
    fs::create_dir_all(folder)?;
    let mut out = BufWriter::new(File::create_new(folder.join(format!("{name}.md")))?);
    writeln!(out, "---")?;
    for (key, value) in properties {
        value.iter().try_for_each(|value| writeln!(out, "{key}: {value}"))?;
    }
    writeln!(out, "---\n\n# {}", escaped(&one_line(title, 240)))?;
    Ok(out)
}

fn project_folder(name: Option<&str>) -> String {
    // The prefix keeps a project called `con` or `..` an ordinary folder.
    name.map_or_else(|| "global".to_owned(), |name| format!("in {}", plain_words(name)).trim_end().to_owned())
}

struct Vault<'a> {
    record: &'a Record,
    folder: &'a Path,
    selection: &'a Selection,
}

impl Vault<'_> {
    fn title(&self, session: &Session) -> Result<String> {
        // A title tells of the session's start.
        if !self.selection.has_time(session.started) {
            return Ok("Part of a session".to_owned());
        }
        if let Some(title) = session.title.clone().filter(|title| !title.is_empty()) {
            return Ok(title);
        }
        let first = |thread: &hansard_store::Thread| {
            self.record.thread_events(thread.id, 0, Direction::Forward, &[Kind::Prompt, Kind::Passage], 1)
        };
        let first =
            self.record.threads(session.id)?.first().map(first).transpose()?.and_then(|mut events| events.pop());
        Ok(first.map_or_else(|| session.agent.clone(), |stored| one_line(&stored.event.text, 100)))
    }

    fn note_link(&self, id: Uid) -> Result<Option<String>> {
        let note = self.record.note(id)?.map(|stored| stored.note);
        let selected = note.filter(|note| self.selection.has_item(note.project.as_deref(), note.time));
        Ok(selected.map(|note| format!("[[{}]]", note_name(&note))))
    }

    /// Returns the number of events on the page.
    fn session(&self, session: &Session) -> Result<i64> {
        let text = |value: &Option<String>| value.as_deref().map(quoted);
        let properties = [
            ("ref", Some(session.reference().to_string())),
            ("agent", Some(quoted(&session.agent))),
            ("session", Some(quoted(&session.native))),
            ("project", Some(quoted(&session.project.name))),
            ("started", Some(session.started.to_string())),
            ("ended", Some(session.ended.to_string())),
            ("branch", text(&session.branch)),
            ("model", text(&session.model)),
            ("author", text(&session.author)),
        ];
        let folder = self.folder.join("sessions").join(project_folder(Some(&session.project.name)));
        let title = self.title(session)?;
        let mut out = page(&folder, &session_name(session, &title), &title, &properties)?;
        let mut notes = BTreeSet::new();
        let mut events = 0;
        for thread in self.record.threads(session.id)? {
            if !thread.name.is_empty() {
                writeln!(out, "## Subagent {}", escaped(&one_line(&thread.name, 100)))?;
            }
            for stored in self.record.events_of(thread.id, 0, &[]) {
                let stored = stored?;
                if !self.selection.has_time(stored.row.time) {
                    continue;
                }
                events += 1;
                let citing = self.record.citing(stored.row.uid)?;
                writeln!(out, "{}", event(&stored))?;
                if !citing.is_empty() {
                    writeln!(out, "^{}\n", stored.row.reference())?;
                }
                notes.extend(citing);
            }
        }
        let links = notes.into_iter().map(|id| self.note_link(id)).collect::<Result<_>>()?;
        write_links(&mut out, "Notes", links)?;
        out.flush()?;
        Ok(events)
    }

    fn note(&self, note: &Note) -> Result<()> {
        let project = note.project.as_deref().map(|key| self.record.project_by_key(key)).transpose()?.flatten();
        let project = project.map(|project| project.name);
        let tags = note.tags.iter().map(|tag| plain_words(tag).replace(' ', "-")).filter(|tag| !tag.is_empty());
        let properties = [
            ("ref", Some(note.reference().to_string())),
            ("kind", Some(note.kind.to_string())),
            ("project", project.as_deref().map(quoted)),
            ("written", Some(note.time.to_string())),
            ("importance", Some(note.importance.to_string())),
            ("pinned", Some(note.pinned.to_string())),
            ("state", Some(note.state.to_string())),
            ("status", note.status.map(|status| status.to_string())),
            ("expires", note.expires.map(|end| end.to_string())),
            ("origin", Some(note.origin.to_string())),
            ("author", note.author.as_deref().map(quoted)),
            ("tags", Some(tags.collect::<serde_json::Value>().to_string())),
        ];
        let folder = self.folder.join("notes").join(project_folder(project.as_deref()));
        let mut out = page(&folder, &note_name(note), &note.title, &properties)?;
        writeln!(out, "{}", escaped(&note.body))?;
        let source = |event: &Uid| -> Result<Option<String>> {
            let Some(row) = self.record.event_row_by_uid(*event)? else { return Ok(None) };
            let Some(session) = self.record.session(row.session)? else { return Ok(None) };
            if !self.selection.reaches(&session) {
                return Ok(None);
            }
            Ok(Some(format!("[[{}#^{}]]", session_name(&session, &self.title(&session)?), row.reference())))
        };
        write_links(&mut out, "Sources", note.sources.iter().map(source).collect::<Result<_>>()?)?;
        for (heading, ids) in [("Related", &note.links[..]), ("Superseded by", note.superseded_by.as_slice())] {
            write_links(&mut out, heading, ids.iter().map(|id| self.note_link(*id)).collect::<Result<_>>()?)?;
        }
        Ok(out.flush()?)
    }
}

fn session_name(session: &Session, title: &str) -> String {
    file_name(&session.started.day(), title, session.reference())
}

fn note_name(note: &Note) -> String {
    file_name(&note.time.day(), &note.title, note.reference())
}

fn event(StoredEvent { event, .. }: &StoredEvent) -> String {
    let tool = event.details.tool.as_deref().unwrap_or("Tool");
    let speaker = match event.kind {
        Kind::Thought => return folded("Thought", &event.text),
        Kind::ToolCall => {
            return folded(&format!("{tool} {}", event.details.command.as_deref().unwrap_or("")), &event.text);
        }
        Kind::ToolResult => return folded(if event.details.failed { "Failure" } else { "Result" }, &event.text),
        Kind::Prompt => "User",
        Kind::Answer => "Agent",
        Kind::Summary => "Summary",
        Kind::Passage | Kind::Note => "Passage",
    };
    format!("**{speaker}** · {}\n\n{}", event.time.minute(), escaped(&event.text))
}

/// A link is None if what it named has been forgotten.
fn write_links(out: &mut impl Write, heading: &str, links: Vec<Option<String>>) -> Result<()> {
    let links: Vec<String> = links.into_iter().flatten().collect();
    if !links.is_empty() {
        writeln!(out, "## {heading}\n\n- {}\n", links.join("\n- "))?;
    }
    Ok(())
}

impl Transfer<'_> {
    /// Writes a new folder, whole or not at all. An earlier export is never mixed in, since it may hold what has been
    /// forgotten, or the user's own edits.
    pub fn export_markdown(&self, request: &ExportRequest, folder: &Path) -> Result<Copied> {
        let selection = self.selection(request)?;
        let folder = std::path::absolute(folder)?;
        let is_free = !folder.exists() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        if !is_free || self.store.home.contains(&folder) {
            return Err(Refusal::invalid("name a new or empty folder outside the store's"));
        }
        let mut written = Copied { path: folder.display().to_string(), ..Copied::default() };
        let mut write = || -> Result<()> {
            let parent = folder.parent().unwrap_or(&folder);
            fs::create_dir_all(parent)?;
            let draft = tempfile::Builder::new().prefix(".hansard-").tempdir_in(parent)?;
            let vault = Vault { record: &self.store.record, folder: draft.path(), selection: &selection };
            self.store.record.each_session(&SessionFilter::default(), |session| {
                if selection.reaches(&session) {
                    written.sessions += 1;
                    written.events += vault.session(&session)?;
                }
                anyhow::Ok(())
            })?;
            // A note that is edited meanwhile would come a second time.
            let until = self.store.record.totals()?.seq;
            for stored in self.store.record.notes_after(0) {
                let stored = stored?;
                if stored.seq <= until && selection.has_item(stored.note.project.as_deref(), stored.note.time) {
                    written.notes += 1;
                    vault.note(&stored.note)?;
                }
            }
            // An empty folder is filled and not replaced: it may be the one that the user's shell is in.
            fs::create_dir_all(&folder)?;
            for entry in draft.path().read_dir()? {
                entry.and_then(|entry| fs::rename(entry.path(), folder.join(entry.file_name())))?;
            }
            Ok(())
        };
        write().with_context(|| format!("cannot write {}", folder.display()))?;
        Ok(written)
    }
}
