//! Writes a page for each session and each note, with links between them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use hansard_model::text::one_line;
use hansard_model::{Kind, Note, Uid};
use hansard_store::{Direction, Record, Session, SessionFilter};

use super::markup::{LABEL_LENGTH, escaped, event_block, quoted};
use super::names::{note_name, plain_words, project_folder, session_name};
use crate::copied::Copied;
use crate::selection::Selection;

const HEADING_LENGTH: usize = 240;

/// A key of a page's front matter, and its value as YAML. One without a value is left out.
type Property = (&'static str, Option<String>);

/// The folder that is being filled, which Obsidian calls a vault.
pub(super) struct Vault<'a> {
    pub(super) record: &'a Record,
    pub(super) folder: &'a Path,
    pub(super) selection: &'a Selection,
}

impl Vault<'_> {
    /// Returns what was written, without a path.
    pub(super) fn write_pages(&self) -> Result<Copied> {
        let mut written = Copied::default();
        self.record.each_session(&SessionFilter::default(), |session| {
            if self.selection.reaches(&session) {
                written.sessions += 1;
                written.events += self.write_session(&session)?;
            }
            anyhow::Ok(())
        })?;
        // A note that is edited meanwhile would come a second time.
        let until = self.record.totals()?.seq;
        for stored in self.record.notes_after(0) {
            let stored = stored?;
            if stored.seq <= until && self.is_selected(&stored.note) {
                written.notes += 1;
                self.write_note(&stored.note)?;
            }
        }
        Ok(written)
    }

    /// Returns the number of events on the page.
    fn write_session(&self, session: &Session) -> Result<i64> {
        let folder = self.folder.join("sessions").join(project_folder(Some(&session.project.name)));
        let title = self.title_of(session)?;
        let mut out = create_page(&folder, &session_name(session, &title), &title, &session_properties(session))?;
        let mut citing_notes = BTreeSet::new();
        let mut events = 0;
        for thread in self.record.threads(session.id)? {
            if !thread.name.is_empty() {
                writeln!(out, "## Subagent {}", escaped(&one_line(&thread.name, LABEL_LENGTH)))?;
            }
            for stored in self.record.events_of(thread.id, 0, &[]) {
                let stored = stored?;
                if !self.selection.has_time(stored.row.time) {
                    continue;
                }
                events += 1;
                let citing = self.record.citing(stored.row.uid)?;
                writeln!(out, "{}", event_block(&stored.event))?;
                // The pages of the notes that cite the event link to this anchor.
                if !citing.is_empty() {
                    writeln!(out, "^{}\n", stored.row.reference())?;
                }
                citing_notes.extend(citing);
            }
        }
        write_links(&mut out, "Notes", &self.note_links(&citing_notes)?)?;
        out.flush()?;
        Ok(events)
    }

    fn write_note(&self, note: &Note) -> Result<()> {
        let project = match &note.project {
            Some(key) => self.record.project_by_key(key)?.map(|project| project.name),
            None => None,
        };
        let folder = self.folder.join("notes").join(project_folder(project.as_deref()));
        let mut out = create_page(&folder, &note_name(note), &note.title, &note_properties(note, project.as_deref()))?;
        writeln!(out, "{}", escaped(&note.body))?;
        write_links(&mut out, "Sources", &self.event_links(&note.sources)?)?;
        write_links(&mut out, "Related", &self.note_links(&note.links)?)?;
        write_links(&mut out, "Superseded by", &self.note_links(&note.superseded_by)?)?;
        Ok(out.flush()?)
    }

    /// The session's own title, or else its first prompt, or else its agent's name.
    fn title_of(&self, session: &Session) -> Result<String> {
        // A title tells of the session's start, which the selection may leave out.
        if !self.selection.has_time(session.started) {
            return Ok("Part of a session".to_owned());
        }
        if let Some(title) = &session.title
            && !title.is_empty()
        {
            return Ok(title.clone());
        }
        let kinds = [Kind::Prompt, Kind::Passage];
        if let Some(thread) = self.record.threads(session.id)?.first()
            && let Some(first) = self.record.thread_events(thread.id, 0, Direction::Forward, &kinds, 1)?.pop()
        {
            return Ok(one_line(&first.event.text, LABEL_LENGTH));
        }
        Ok(session.agent.clone())
    }

    fn is_selected(&self, note: &Note) -> bool {
        self.selection.has_item(note.project.as_deref(), note.time)
    }

    /// Links to the notes' pages. One that has been forgotten or is not selected has none.
    fn note_links<'a>(&self, notes: impl IntoIterator<Item = &'a Uid>) -> Result<Vec<String>> {
        let mut links = Vec::new();
        for id in notes {
            let Some(stored) = self.record.note(*id)? else { continue };
            if self.is_selected(&stored.note) {
                links.push(format!("[[{}]]", note_name(&stored.note)));
            }
        }
        Ok(links)
    }

    /// Links to the events on their sessions' pages, for those that have such a page.
    fn event_links(&self, events: &[Uid]) -> Result<Vec<String>> {
        let mut links = Vec::new();
        for event in events {
            let Some(row) = self.record.event_row_by_uid(*event)? else { continue };
            let Some(session) = self.record.session(row.session)? else { continue };
            if self.selection.reaches(&session) {
                let page = session_name(&session, &self.title_of(&session)?);
                links.push(format!("[[{page}#^{}]]", row.reference()));
            }
        }
        Ok(links)
    }
}

fn session_properties(session: &Session) -> Vec<Property> {
    vec![
        ("ref", Some(session.reference().to_string())),
        ("agent", Some(quoted(&session.agent))),
        ("session", Some(quoted(&session.native))),
        ("project", Some(quoted(&session.project.name))),
        ("started", Some(session.started.to_string())),
        ("ended", Some(session.ended.to_string())),
        ("branch", session.branch.as_deref().map(quoted)),
        ("model", session.model.as_deref().map(quoted)),
        ("author", session.author.as_deref().map(quoted)),
    ]
}

fn note_properties(note: &Note, project: Option<&str>) -> Vec<Property> {
    let tags = note.tags.iter().map(|tag| plain_words(tag).replace(' ', "-")).filter(|tag| !tag.is_empty());
    vec![
        ("ref", Some(note.reference().to_string())),
        ("kind", Some(note.kind.to_string())),
        ("project", project.map(quoted)),
        ("written", Some(note.time.to_string())),
        ("importance", Some(note.importance.to_string())),
        ("pinned", Some(note.pinned.to_string())),
        ("state", Some(note.state.to_string())),
        ("status", note.status.map(|status| status.to_string())),
        ("expires", note.expires.map(|end| end.to_string())),
        ("origin", Some(note.origin.to_string())),
        ("author", note.author.as_deref().map(quoted)),
        ("tags", Some(tags.collect::<serde_json::Value>().to_string())),
    ]
}

/// Creates a page with its front matter and its heading.
fn create_page(folder: &Path, name: &str, title: &str, properties: &[Property]) -> Result<BufWriter<File>> {
    fs::create_dir_all(folder)?;
    let mut out = BufWriter::new(File::create_new(folder.join(format!("{name}.md")))?);
    writeln!(out, "---")?;
    for (key, value) in properties {
        if let Some(value) = value {
            writeln!(out, "{key}: {value}")?;
        }
    }
    writeln!(out, "---\n\n# {}", escaped(&one_line(title, HEADING_LENGTH)))?;
    Ok(out)
}

/// Writes a list of links under a heading, or nothing if there are none.
fn write_links(out: &mut impl Write, heading: &str, links: &[String]) -> Result<()> {
    if !links.is_empty() {
        writeln!(out, "## {heading}\n\n- {}\n", links.join("\n- "))?;
    }
    Ok(())
}
