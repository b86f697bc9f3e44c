//! What the gate asks of the disk: the files that a glob names, and the folder that has a given hash.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::overlap::matches_name;
use crate::project::slashed;

/// A glob is followed through no more files than this.
const MOST_MATCHES: usize = 2000;
/// The search for a hashed folder lists no more folders than this, nearest first.
const MOST_FOLDERS: usize = 20_000;
/// Folders that hold a great many others, and no project.
const BULKY: &[&str] = &[".cache", ".git", "AppData", "Library", "node_modules", "target"];

/// The paths that an absolute glob names now. `**` counts as `*`, since the whole tree may be huge.
pub fn expand(glob: &str) -> Vec<String> {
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

/// The folders at and below `roots`, and the `others`, each under the hash of its path.
pub fn hashed_folders(roots: Vec<PathBuf>, others: Vec<PathBuf>) -> HashMap<String, String> {
    let mut found = others;
    let mut open = VecDeque::from(roots);
    let mut listed = 0;
    while let Some(folder) = open.pop_front() {
        if listed < MOST_FOLDERS && !BULKY.iter().any(|name| folder.ends_with(name)) {
            listed += 1;
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            open.extend(folders.map(|entry| entry.path()));
        }
        found.push(folder);
    }
    found.iter().map(|folder| (hash(folder), slashed(&folder.to_string_lossy()))).collect()
}
