//! Turns the loosely typed fields of other tools' rows into times, lists, text and notes.

use hansard_agents::Loose;
use hansard_model::{Note, Origin, Time};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde_json::Value;

/// The importance of what a tool's model wrote unasked.
pub(super) const OBSERVED: u8 = 1;
/// The importance of what someone saved on purpose.
pub(super) const SAVED: u8 = 3;

/// A field that becomes a paragraph of a note.
pub(super) struct Field {
    key: &'static str,
    label: Option<&'static str>,
}

impl Field {
    pub(super) const fn plain(key: &'static str) -> Self {
        Self { key, label: None }
    }

    pub(super) const fn labelled(key: &'static str, label: &'static str) -> Self {
        Self { key, label: Some(label) }
    }

    /// None if the item has nothing in this field.
    fn paragraph(&self, item: &Value) -> Option<String> {
        Some(match (&strings(&item[self.key])[..], self.label) {
            ([], _) => return None,
            ([only], None) => only.clone(),
            ([only], Some(label)) => format!("{label}: {only}"),
            (several, None) => format!("- {}", several.join("\n- ")),
            (several, Some(label)) => format!("{label}:\n- {}", several.join("\n- ")),
        })
    }
}

/// The fields that are not empty, as paragraphs.
pub(super) fn paragraphs(item: &Value, fields: &[Field]) -> String {
    let mut written: Vec<String> = Vec::new();
    for paragraph in fields.iter().filter_map(|field| field.paragraph(item)) {
        // Tools repeat one text, or its start, at several levels of detail. Only the longest stays.
        written.retain(|earlier| !paragraph.starts_with(earlier.as_str()));
        if !written.iter().any(|earlier| earlier.starts_with(&paragraph)) {
            written.push(paragraph);
        }
    }
    written.join("\n\n")
}

/// The strings of a list, which SQLite stores keep as JSON text. Any other text stands for itself.
pub(super) fn strings(list: &Value) -> Vec<String> {
    let Some(text) = list.as_str() else { return list.list().iter().filter_map(Loose::string).collect() };
    match serde_json::from_str::<Vec<String>>(text) {
        Ok(items) => items.into_iter().filter(|item| !item.is_empty()).collect(),
        Err(_) => list.string().into_iter().collect(),
    }
}

/// An instant, or a date or time without a zone, which these tools write in the user's.
pub(super) fn time(value: &Value) -> Option<Time> {
    let time = value.time().or_else(|| local_time(value.str()))?;
    Some(time.clamp(Time::MIN, Time::MAX))
}

fn local_time(text: &str) -> Option<Time> {
    let civil: DateTime = text.parse().ok()?;
    let zoned = civil.to_zoned_datetime(TimeZone::system()).ok()?;
    Some(zoned.timestamp().into())
}

/// The start of a note that an agent or a tool's model wrote, which is nearly all that these stores hold.
pub(super) fn agent_note(importance: u8, written: &Value, title: &str, body: String) -> Note {
    let time = time(written).unwrap_or_default();
    Note { time, title: title.to_owned(), body, importance, origin: Origin::Agent, ..Note::default() }
}
