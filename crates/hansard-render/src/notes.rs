//! Notes.

use hansard_core::notes::{NoteHistory, NoteView, SHORT_REVISION, Saved};
use hansard_model::text::{clip, one_line};
use hansard_model::{Origin, Ref};

use super::{BOLD, Render, Text, by};

/// How much of a body a list shows.
const GLIMPSE_BYTES: usize = 400;

fn describe(view: &NoteView, most: usize, text: &mut Text) {
    let note = &view.note;
    let status = note.status.map(|status| status.to_string()).unwrap_or_default();
    let recipient = note.recipient.as_ref().map(|recipient| format!("for {recipient}")).unwrap_or_default();
    let flag = |is_set: bool, word: &'static str| if is_set { word } else { "" };
    let origin = if note.origin == Origin::Person { String::new() } else { format!("from the {}", note.origin) };
    let facts = [
        &note.time.day(),
        &note.kind.to_string(),
        &status,
        &recipient,
        flag(note.pinned, "pinned"),
        flag(note.project.is_none(), "global"),
        &origin,
        &by(note.author.as_deref()),
        &format!("revision {}", &note.revision.to_string()[..SHORT_REVISION]),
        flag(view.conflict, "CONFLICT: edited in two places"),
    ];
    text.heading(view.reference, &facts);
    let whole = note.text();
    let (first, rest) = clip(&whole, most)
        .split_once('\n')
        .map_or((clip(&whole, most).into_owned(), String::new()), |(first, rest)| (first.into(), rest.into()));
    text.put(BOLD, format_args!("  {first}")).line("").indented(&rest).field("no longer holds", view.fate.as_ref());
    add_warnings(view, text);
}

fn add_warnings(view: &NoteView, text: &mut Text) {
    if view.redacted {
        text.line("A part was cut out as secret, private or forgotten, and now reads [redacted].");
    }
    text.field("notice", view.notice.as_ref());
}

impl Render for NoteView {
    const NONE: &str = "No notes. `hansard remember TEXT` keeps one.";

    fn render(&self, text: &mut Text) {
        describe(self, GLIMPSE_BYTES, text);
    }
}

impl Render for NoteHistory {
    fn render(&self, text: &mut Text) {
        describe(&self.current, usize::MAX, text);
        let list = |refs: &[Ref]| Some(refs.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "));
        let earlier = self.earlier.iter().map(|note| {
            format!(
                "{} {} {} {}",
                note.time.minute(),
                note.origin,
                by(note.author.as_deref()),
                one_line(&note.text(), 200)
            )
        });
        text.field("importance", Some(self.current.note.importance.to_string()))
            .field("expires", self.current.note.expires.map(|time| time.minute()));
        text.field("sources", list(&self.source_refs))
            .field("links", list(&self.link_refs))
            .field("other revisions", Some(earlier.collect::<Vec<_>>().join("\n")));
    }
}

impl Render for Saved {
    fn render(&self, text: &mut Text) {
        text.line(format_args!("Saved as {}.", self.note.reference));
        add_warnings(&self.note, text);
        if !self.similar.is_empty() {
            text.line("These say nearly the same, so you may want to supersede them:");
            self.similar.iter().for_each(|note| note.render(text));
        }
    }
}
