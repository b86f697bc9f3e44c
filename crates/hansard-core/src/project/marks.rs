//! The hashes by which clues name a remote.

use hansard_model::Uid;
use hansard_store::{RemoteMark, name_of};

/// Of a key's last part, whatever its case and punctuation: `git-sync` and `GitSync` are one name.
pub fn name_mark(key: &str) -> i64 {
    let name: String = name_of(key).chars().filter(|c| c.is_alphanumeric()).collect();
    Uid::of(&[&name.to_lowercase()]).number()
}

pub fn remote_mark(key: &str) -> RemoteMark {
    RemoteMark { key: Uid::of(&[key]).number(), name: name_mark(key) }
}
