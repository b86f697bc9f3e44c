//! Paths as text. They may come from another system or name folders that are gone, so nothing here reads the disk.

/// Folders in which agents and people keep a repository's worktrees.
const WORKTREE_FOLDERS: &[&str] = &["/.claude/worktrees/", "/.worktrees/"];

/// Whether the key of an address is a folder's path, and not a remote.
pub fn is_path(key: &str) -> bool {
    key.starts_with('/') || key.get(1..3) == Some(":/")
}

/// A path with forward slashes and none at its end, so that paths from any system compare as text.
pub fn slashed(path: &str) -> String {
    let path = path.replace('\\', "/");
    if path.len() > 1 { path.trim_end_matches('/').to_owned() } else { path }
}

/// Whether the folders below this one may be part of its project. A session in a home folder or a top-level one says
/// nothing about them.
pub fn can_contain(folder: &str) -> bool {
    let parts: Vec<&str> = folder.split('/').filter(|part| !part.is_empty() && !part.ends_with(':')).collect();
    !matches!(parts[..], [] | [_] | ["home" | "Users" | "private" | "var" | "mnt", _])
}

/// The main checkout, if the path lies in one of the folders in which a checkout keeps its worktrees.
pub(crate) fn main_checkout_above(path: &str) -> Option<&str> {
    let (main, _) = WORKTREE_FOLDERS.iter().find_map(|marker| path.split_once(marker))?;
    Some(main)
}

/// The folders above a path, nearest first.
pub(crate) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..at])
}

/// A file's path within its project, which is the same in every worktree and clone. A file outside keeps its own.
pub fn relative(file: &str, cwd: Option<&str>, checkout: Option<&str>) -> String {
    let file = slashed(file);
    let is_absolute = is_path(&file) || file.starts_with('~');
    let whole = match cwd {
        Some(cwd) if !is_absolute => without_dots(&format!("{}/{file}", slashed(cwd))),
        _ => without_dots(&file),
    };
    let main = checkout.and_then(main_checkout_above);
    let mut tops = [checkout, main].into_iter().flatten().filter(|top| !top.is_empty());
    let within = tops.find_map(|top| whole.strip_prefix(top)?.strip_prefix('/'));
    within.unwrap_or(&whole).to_owned()
}

/// Resolves the `.` and `..` in a path.
fn without_dots(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        if part == ".." && parts.len() > 1 {
            parts.pop();
        } else if part != "." {
            parts.push(part);
        }
    }
    parts.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_relative_to_the_checkout() {
        assert_eq!(relative("../lib/./a.rs", Some("/w/shop/web"), Some("/w/shop")), "lib/a.rs");
        assert_eq!(relative("/w/shop/a.rs", None, Some("/w/shop/.worktrees/x")), "a.rs");
        assert_eq!(relative(r"C:\w\shop\a.rs", None, Some("C:/w/shop")), "a.rs");
        assert_eq!(relative("/w/shopping/a.rs", None, Some("/w/shop")), "/w/shopping/a.rs");
    }
}
