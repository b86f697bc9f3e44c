//! Folders that an agent records only as a slug, which is the path with a dash for all but letters and digits.

use std::path::{Path, PathBuf};

/// Agents differ in whether dashes repeat and lead, so only the words between them are compared.
fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

pub fn is_slug_of(slug: &str, folder: &str) -> bool {
    words(slug) == words(folder)
}

/// The folders on this disk that have this slug.
pub fn folders_with_slug(slug: &str) -> Vec<PathBuf> {
    let whole_matches = matches(slug).into_iter().filter(|found| found.rest.is_empty());
    whole_matches.map(|found| found.folder).collect()
}

/// The folder with this slug. If it is gone, this is the deepest one that is left, and then the rest of the slug.
pub fn likeliest_folder(slug: &str) -> PathBuf {
    match matches(slug).into_iter().min_by_key(|found| found.rest.len()) {
        Some(Match { folder, rest }) if rest.is_empty() => folder,
        Some(Match { folder, rest }) => folder.join(rest.join("-")),
        None => PathBuf::from(slug),
    }
}

/// A folder whose own slug is the start of the one that is looked for.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Match<'a> {
    folder: PathBuf,
    /// The words that are left over.
    rest: Vec<&'a str>,
}

/// Searches the disk from its root, breadth first.
fn matches(slug: &str) -> Vec<Match<'_>> {
    const MOST_FOLDERS: usize = 256;
    let mut rest = words(slug);
    let root = if cfg!(windows) && !rest.is_empty() {
        let drive = rest.remove(0);
        PathBuf::from(format!("{drive}:\\"))
    } else {
        PathBuf::from("/")
    };
    let mut found = vec![Match { folder: root, rest }];
    let mut next = 0;
    while next < found.len().min(MOST_FOLDERS) {
        let below = matches_in(&found[next].folder, &found[next].rest);
        found.extend(below);
        next += 1;
    }
    found
}

fn matches_in<'a>(folder: &Path, rest: &[&'a str]) -> Vec<Match<'a>> {
    let Ok(entries) = folder.read_dir() else { return Vec::new() };
    let mut found = Vec::new();
    for entry in entries.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let own = words(&name);
        if rest.starts_with(&own) && entry.path().is_dir() {
            found.push(Match { folder: entry.path(), rest: rest[own.len()..].to_vec() });
        }
    }
    found.sort();
    found
}
