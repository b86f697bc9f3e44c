//! Matches a vector in a bundle with the text that it was made from.
//!
//! Vectors travel with the text, so that nobody embeds it twice. One that does not arrive is made locally, as ever.

use anyhow::Result;
use hansard_derive::{event_entry, note_entry};
use hansard_home::config::Config;
use hansard_model::Uid;
use hansard_search::Entry;
use hansard_store::Record;

use crate::bundle::Vector;

/// The event or note that a vector was made from.
pub struct Subject {
    pub entry: Entry,
    pub author: Option<String>,
}

/// The `check` of a vector that this store's model makes of `text`.
pub fn check_of(config: &Config, text: &str) -> Uid {
    Uid::of(&["vector", &config.semantic.model, text])
}

/// None if the item is not here, its text has changed, or the vector is of another model.
pub fn subject_of(record: &Record, config: &Config, vector: &Vector) -> Result<Option<Subject>> {
    let subject = find_item(record, vector.id)?;
    Ok(subject.filter(|subject| check_of(config, &subject.entry.text) == vector.check))
}

fn find_item(record: &Record, id: Uid) -> Result<Option<Subject>> {
    if let Some(stored) = record.event_by_uid(id)? {
        let Some(session) = record.session(stored.row.session)? else { return Ok(None) };
        return Ok(Some(Subject { entry: event_entry(stored), author: session.author }));
    }
    let Some(stored) = record.note(id)? else { return Ok(None) };
    let author = stored.note.author.clone();
    Ok(Some(Subject { entry: note_entry(stored), author }))
}
