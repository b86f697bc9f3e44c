//! The hashes by which clues name a remote or a checkout.

use hansard_model::Uid;
use hansard_store::{Clue, RemoteMark, name_of};

use crate::git;

/// The hash of a key's last part, whatever its case and punctuation: `git-sync` and `GitSync` are one name.
pub fn name_mark(key: &str) -> i64 {
    let name: String = name_of(key).chars().filter(|c| c.is_alphanumeric()).collect();
    Uid::of(&[&name.to_lowercase()]).number()
}

/// A remote's mark, which is the same for all the addresses under which a host serves one repository.
pub fn remote_mark(key: &str) -> RemoteMark {
    let mut usual = git::with_usual_host(key);
    // Bitbucket Server has this word in a repository's web address, and not in that for ssh.
    let parts: Vec<&str> = usual.split('/').collect();
    if let [host, "scm", project, name] = parts[..] {
        usual = format!("{host}/{project}/{name}");
    }
    RemoteMark { key: Uid::of(&[&usual]).number(), name: name_mark(key) }
}

/// What tells a checkout from every other, even once it has been moved: when and where its git folder was made.
#[cfg(unix)]
pub fn git_folder_clue(checkout: &str) -> Option<Clue> {
    use std::os::unix::fs::MetadataExt;
    let folder = git::common_folder(checkout.as_ref())?.metadata().ok()?;
    let made = folder.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    Some(Clue::GitFolder(Uid::of(&[&format!("{} {}", made.as_nanos(), folder.ino())]).number()))
}

/// Elsewhere a moved checkout is known by its first commit, once a session in it has been captured.
#[cfg(not(unix))]
pub fn git_folder_clue(_checkout: &str) -> Option<Clue> {
    None
}
