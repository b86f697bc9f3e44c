//! What the gate asks of the disk: the files that a glob names, and the folder that has a given hash.

use std::collections::HashMap;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use hansard_projects::slashed;
use hansard_shell::WHOLE_TREE;
use sha2::{Digest, Sha256};

use crate::overlap::matches_name;

/// A glob is followed through no more files than this.
const MOST_MATCHES: usize = 2000;
/// A walk of a tree ends after this many files and folders.
const MOST_ENTRIES: usize = 50_000;
/// Folders that hold a great many others, and no project.
const BULKY: &[&str] = &[".cache", ".git", "AppData", "Library", "node_modules", "target"];

/// The paths that an absolute glob names now. `**` counts as `*`, since the whole tree may be huge.
pub fn expand(glob: &str) -> Vec<String> {
    if let Some(folder) = glob.strip_suffix(WHOLE_TREE) {
        return walk(vec![folder.into()]).iter().map(|path| slashed(&path.to_string_lossy())).collect();
    }
    let mut names = glob.split('/');
    let mut paths = vec![names.next().unwrap_or_default().to_owned()];
    for name in names {
        paths = one_level_down(&paths, name);
    }
    paths
}

/// What a name, which may have wildcards, stands for in each of the folders.
fn one_level_down(folders: &[String], name: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for folder in folders {
        if !name.contains(['*', '?', '[']) {
            paths.push(format!("{folder}/{name}"));
        } else if paths.len() < MOST_MATCHES {
            for entry in readable_entries(Path::new(&format!("{folder}/"))).take(MOST_MATCHES) {
                let own_name = entry.file_name();
                let own_name = own_name.to_string_lossy();
                if matches_name(name, &own_name) {
                    paths.push(format!("{folder}/{own_name}"));
                }
            }
        }
    }
    paths
}

fn readable_entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    folder.read_dir().into_iter().flatten().flatten()
}

fn hash(folder: &Path) -> String {
    hex::encode(Sha256::digest(folder.as_os_str().as_encoded_bytes()))
}

/// The roots and what is below them, nearest first.
fn walk(roots: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut found = roots;
    let mut next = 0;
    while next < found.len() && found.len() < MOST_ENTRIES {
        let folder = &found[next];
        next += 1;
        if !BULKY.iter().any(|name| folder.ends_with(name)) && !folder.is_symlink() {
            let entries = readable_entries(folder);
            found.extend(entries.map(|entry| entry.path()));
        }
    }
    found
}

/// What is at and below `roots`, and the `others`, each under the hash of its path.
pub fn hashed_folders(roots: Vec<PathBuf>, others: Vec<PathBuf>) -> HashMap<String, String> {
    let folders = walk(roots).into_iter().chain(others);
    folders.map(|folder| (hash(&folder), slashed(&folder.to_string_lossy()))).collect()
}
