//! Phrases that several kinds of result use. One that has nothing to say is empty, and so is left out of a heading.

use hansard_model::text::count;

pub fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

pub fn by(author: Option<&str>) -> String {
    author.map(|author| format!("by {author}")).unwrap_or_default()
}

pub fn word_if(holds: bool, word: &str) -> &str {
    if holds { word } else { "" }
}

/// As in "2 sessions, 0 notes".
pub fn counts(counts: &[(u64, &str)]) -> String {
    let phrases: Vec<String> = counts.iter().map(|(number, noun)| count(*number, noun)).collect();
    phrases.join(", ")
}

/// As [`counts`], without those that are zero.
pub fn nonzero_counts(all: &[(u64, &str)]) -> String {
    let nonzero: Vec<(u64, &str)> = all.iter().copied().filter(|(number, _)| *number > 0).collect();
    counts(&nonzero)
}
