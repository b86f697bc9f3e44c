//! The names of pages and their folders, which are safe on every system and inside a link.

use std::fmt::Display;

use hansard_model::Note;
use hansard_model::text::head;
use hansard_store::Session;

const NAME_BYTES: usize = 60;

pub(super) fn session_name(session: &Session, title: &str) -> String {
    page_name(&session.started.day(), title, session.reference())
}

pub(super) fn note_name(note: &Note) -> String {
    page_name(&note.time.day(), &note.title, note.reference())
}

/// A file's name, without its ending. The ref makes it unique, and the day keeps it from being a device's.
fn page_name(day: &str, title: &str, reference: impl Display) -> String {
    format!("{day} {} {reference}", plain_words(title)).replace("  ", " ")
}

pub(super) fn project_folder(name: Option<&str>) -> String {
    match name {
        // The prefix keeps a project called `con` or `..` an ordinary folder.
        Some(name) => format!("in {}", plain_words(name)).trim_end().to_owned(),
        None => "global".to_owned(),
    }
}

/// The first words of a text, with only letters, digits and hyphens in them.
pub(super) fn plain_words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.is_empty());
    let joined = words.take(NAME_BYTES).collect::<Vec<_>>().join(" ");
    head(&joined, NAME_BYTES).trim_end().to_owned()
}
