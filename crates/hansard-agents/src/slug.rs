//! Folders that an agent records only as a slug, in which every other character than a letter or a digit is a dash.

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
    let ends = follow(slug).into_iter();
    ends.filter(|(_, rest)| rest.is_empty()).map(|(folder, _)| folder).collect()
}

/// The folder with this slug. If it is gone, this is the deepest one that is left, and then the rest of the slug.
pub fn likeliest_folder(slug: &str) -> PathBuf {
    let furthest = follow(slug).into_iter().min_by_key(|(_, rest)| rest.len());
    match furthest {
        Some((folder, rest)) if rest.is_empty() => folder,
        Some((folder, rest)) => folder.join(rest.join("-")),
        None => PathBuf::from(slug),
    }
}

/// Every folder whose slug starts this one, each with the words that are left.
fn follow(slug: &str) -> Vec<(PathBuf, Vec<&str>)> {
    const MOST_FOLDERS: usize = 256;
    let mut all = words(slug);
    let root = match all.first() {
        Some(drive) if cfg!(windows) => PathBuf::from(format!("{drive}:\\")),
        _ => PathBuf::from("/"),
    };
    all.drain(..usize::from(cfg!(windows)).min(all.len()));
    let mut reached = vec![(root, all)];
    let mut next = 0;
    while next < reached.len().min(MOST_FOLDERS) {
        let steps = steps_from(&reached[next].0, &reached[next].1);
        reached.extend(steps);
        next += 1;
    }
    reached
}

fn steps_from<'a>(folder: &Path, rest: &[&'a str]) -> Vec<(PathBuf, Vec<&'a str>)> {
    let mut steps = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let own = words(&name);
        if rest.starts_with(&own) && entry.path().is_dir() {
            steps.push((entry.path(), rest[own.len()..].to_vec()));
        }
    }
    steps.sort();
    steps
}
