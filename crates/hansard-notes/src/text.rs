//! The text of a note: its title and tags, their redaction, and how alike two texts are.

use std::collections::HashSet;

use hansard_home::redact::Redactor;
use hansard_model::Note;
use hansard_model::text::one_line;
use hansard_search::terms;

/// A first line up to this long serves as the title.
pub(crate) const TITLE_BYTES: usize = 120;
/// A title that is given apart from the text may be longer.
const GIVEN_TITLE_BYTES: usize = 2 * TITLE_BYTES;
const BYTE_ORDER_MARK: char = '\u{feff}';
/// The share of their words that two notes must have in common to be near-duplicates.
pub const NEAR_DUPLICATE: f32 = 0.55;

/// The share of their distinct terms that two texts have in common.
pub fn similarity(one: &str, other: &str) -> f32 {
    let one: HashSet<_> = terms(one).into_iter().collect();
    let other: HashSet<_> = terms(other).into_iter().collect();
    one.intersection(&other).count() as f32 / one.union(&other).count().max(1) as f32
}

/// A title and a body. The text is redacted first, since a cut could leave half a secret that no rule knows.
pub fn title_and_body(text: &str, title: Option<&str>, redactor: &Redactor) -> (String, String) {
    let text = redactor.cleaned_prose(text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n").trim());
    if let Some(title) = title {
        let title = one_line(&redactor.cleaned_prose(title), GIVEN_TITLE_BYTES);
        if !title.is_empty() {
            return (title, text);
        }
    }
    let (first, rest) = text.split_once('\n').unwrap_or((&text, ""));
    if first.len() > TITLE_BYTES {
        return (one_line(first, TITLE_BYTES), text);
    }
    (first.trim().to_owned(), rest.trim().to_owned())
}

/// Redacts a stored note, and says whether it changed. A title that was cut from the body is cut again, since it may
/// end in half of a secret.
pub fn clean(note: &mut Note, redactor: &Redactor) -> bool {
    let start_of = |body: &str| one_line(body.lines().next().unwrap_or_default(), TITLE_BYTES);
    let is_cut = note.title == start_of(&note.body);
    let is_changed = redactor.clean_all(note.texts_mut());
    if is_cut && is_changed {
        note.title = start_of(&note.body);
    }
    is_changed
}

/// Tags as they are stored. Each is redacted before it is put in lower case, since secrets are known by their case.
pub fn tags(given: &[String], redactor: &Redactor) -> Vec<String> {
    let tags = given.iter().map(|tag| redactor.cleaned(tag.trim().trim_start_matches('#')).to_lowercase());
    tags.filter(|tag| !tag.is_empty()).collect()
}
