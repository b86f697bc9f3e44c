//! What the gate asks of the disk: the files that a glob names, and the folder that has a given hash.

use std::collections::HashMap;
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
        return below(vec![folder.into()]).iter().map(|path| slashed(&path.to_string_lossy())).collect();
    }
    let mut names = glob.split('/');
    let mut paths: Vec<String> = names.next().map(str::to_owned).into_iter().collect();
    for name in names {
        let mut deeper = Vec::new();
        for path in &paths {
            if !name.contains(['*', '?', '[']) {
                deeper.push(format!("{path}/{name}"));
            } else if deeper.len() < MOST_MATCHES {
                let entries = Path::new(&format!("{path}/")).read_dir().into_iter().flatten().flatten();
                let own = entries.take(MOST_MATCHES).map(|entry| entry.file_name().to_string_lossy().into_owned());
                deeper.extend(own.filter(|own| matches_name(name, own)).map(|own| format!("{path}/{own}")));
            }
        }
        paths = deeper;
    }
    paths
}

fn hash(folder: &Path) -> String {
    hex::encode(Sha256::digest(folder.as_os_str().as_encoded_bytes()))
}

/// The roots and what is below them, nearest first.
fn below(roots: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut found = roots;
    let mut next = 0;
    while next < found.len() && found.len() < MOST_ENTRIES {
        let folder = &found[next];
        next += 1;
        if !BULKY.iter().any(|name| folder.ends_with(name)) && !folder.is_symlink() {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            found.extend(entries.map(|entry| entry.path()));
        }
    }
    found
}

/// What is at and below `roots`, and the `others`, each under the hash of its path.
pub fn hashed_folders(roots: Vec<PathBuf>, others: Vec<PathBuf>) -> HashMap<String, String> {
    let folders = below(roots).into_iter().chain(others);
    folders.map(|folder| (hash(&folder), slashed(&folder.to_string_lossy()))).collect()
}
