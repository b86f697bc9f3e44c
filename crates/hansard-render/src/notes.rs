//! Notes, their history, and what is said when one is saved.

use hansard_core::notes::{NoteHistory, NoteView, SHORT_REVISION, Saved};
use hansard_model::text::{clip, one_line};
use hansard_model::{Note, Origin, Ref};

use crate::style::BOLD;
use crate::text::{Render, Text};
use crate::words::{by, word_if};

/// How much of a body a list shows.
const GLIMPSE_BYTES: usize = 400;
/// How much of each other revision a note's history shows.
const REVISION_BYTES: usize = 200;

fn add_note(view: &NoteView, max_bytes: usize, text: &mut Text) {
    add_heading(view, text);
    let whole = view.note.text();
    let shown = clip(&whole, max_bytes);
    let (title, body) = shown.split_once('\n').unwrap_or((&shown, ""));
    text.styled_line(BOLD, format_args!("  {title}")).indented(body);
    text.optional_field("no longer holds", view.fate.as_ref());
    add_warnings(view, text);
}

fn add_heading(view: &NoteView, text: &mut Text) {
    let note = &view.note;
    let status = note.status.map(|status| status.to_string()).unwrap_or_default();
    let recipient = note.recipient.as_ref().map(|recipient| format!("for {recipient}")).unwrap_or_default();
    let origin = if note.origin == Origin::Person { String::new() } else { format!("from the {}", note.origin) };
    let details = [
        &note.time.day(),
        &note.kind.to_string(),
        &status,
        &recipient,
        word_if(note.pinned, "pinned"),
        word_if(note.project.is_none(), "global"),
        &origin,
        &by(note.author.as_deref()),
        &format!("revision {}", &note.revision.to_string()[..SHORT_REVISION]),
        word_if(view.conflict, "CONFLICT: edited in two places"),
    ];
    text.heading(view.reference, &details);
}

fn add_warnings(view: &NoteView, text: &mut Text) {
    if view.redacted {
        text.line("A part was cut out as secret, private or forgotten, and now reads [redacted].");
    }
    text.optional_field("notice", view.notice.as_ref());
}

impl Render for NoteView {
    const NONE: &str = "No notes. `hansard remember TEXT` keeps one.";

    fn render(&self, text: &mut Text) {
        add_note(self, GLIMPSE_BYTES, text);
    }
}

impl Render for NoteHistory {
    fn render(&self, text: &mut Text) {
        add_note(&self.current, usize::MAX, text);
        let note = &self.current.note;
        text.field("importance", note.importance.to_string());
        text.optional_field("expires", note.expires.map(|time| time.minute()));
        text.field("sources", list_refs(&self.source_refs));
        text.field("links", list_refs(&self.link_refs));
        let revisions: Vec<String> = self.earlier.iter().map(describe_revision).collect();
        text.field("other revisions", revisions.join("\n"));
    }
}

fn list_refs(refs: &[Ref]) -> String {
    let refs: Vec<String> = refs.iter().map(Ref::to_string).collect();
    refs.join(" ")
}

fn describe_revision(note: &Note) -> String {
    let author = by(note.author.as_deref());
    format!("{} {} {author} {}", note.time.minute(), note.origin, one_line(&note.text(), REVISION_BYTES))
}

impl Render for Saved {
    fn render(&self, text: &mut Text) {
        text.line(format_args!("Saved as {}.", self.note.reference));
        add_warnings(&self.note, text);
        if !self.similar.is_empty() {
            text.line("These say nearly the same, so you may want to supersede them:");
            text.items(&self.similar);
        }
    }
}
