//! Where common tools put a repository's worktrees, which is all that the path of a deleted one still tells.

use hansard_store::name_of;

use crate::paths::{can_contain, is_path};

/// Each is followed by a folder that is named after the repository and holds its worktrees.
const POOLS: &[&str] = &[
    "/conductor/workspaces/",
    "/.claude-worktrees/",
    "/.cursor/worktrees/",
    "/.windsurf/worktrees/",
    "/.superset/worktrees/",
    "/copilot-worktrees/",
    "/emdash/worktrees/",
    "/opencode/worktree/",
];
/// Each is followed by a folder for one task, and that by the repository's name.
const TASK_FOLDERS: &[&str] = &["/.codex/worktrees/", "/vibe-kanban/worktrees/"];
/// Each follows the path of the main checkout.
const SUFFIXES: &[&str] = &["/.conductor/", "/.gemini/worktrees/", "/.worktrees/", ".worktrees/", "__worktrees/"];
/// The same, but people also give such names to folders that hold the worktrees of many repositories.
const DOUBTFUL_SUFFIX: &str = "-worktrees/";

#[derive(Debug, PartialEq)]
pub enum Worktree<'a> {
    /// Of the checkout at `main`. If it is doubtful, that holds only where `main` is known to be a repository.
    Of { main: &'a str, is_doubtful: bool },
    /// Of a repository of which only the name is known. All the worktrees below `pool` are its own.
    Pooled { pool: &'a str, name: &'a str },
}

/// The pool that ends with the `depth`th folder after the marker, and is named after that folder.
fn pool_after<'a>(path: &'a str, marker: &str, depth: usize) -> Option<Worktree<'a>> {
    let (_, rest) = path.split_once(marker)?;
    let mut parts = rest.splitn(depth + 1, '/');
    let name = parts.nth(depth - 1)?;
    let beyond = parts.next().map_or(0, |beyond| beyond.len() + 1);
    Some(Worktree::Pooled { pool: &path[..path.len() - beyond], name })
}

/// Whose worktree a folder is, if it lies where a known tool puts them.
pub fn worktree_at(path: &str) -> Option<Worktree<'_>> {
    if let Some(pooled) = POOLS.iter().find_map(|marker| pool_after(path, marker, 1)) {
        return Some(pooled);
    }
    if let Some(pooled) = TASK_FOLDERS.iter().find_map(|marker| pool_after(path, marker, 2)) {
        return Some(pooled);
    }
    for marker in SUFFIXES.iter().chain([&DOUBTFUL_SUFFIX]) {
        let Some((main, _)) = path.split_once(marker) else { continue };
        if can_contain(main) {
            return Some(Worktree::Of { main, is_doubtful: *marker == DOUBTFUL_SUFFIX });
        }
        // In the home folder, such a folder holds the worktrees of all repositories.
        return pool_after(path, marker, 1);
    }
    None
}

/// What a project with this key is called. A worktree's own name is that of a task, not of the repository.
pub fn natural_name(key: &str) -> &str {
    if !is_path(key) {
        return name_of(key);
    }
    match worktree_at(key) {
        Some(Worktree::Of { main, is_doubtful: false }) => name_of(main),
        Some(Worktree::Pooled { name, .. }) => name,
        _ => name_of(key),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_tells_whose_worktree_it_was() {
        let pooled = |pool| Some(Worktree::Pooled { pool, name: "shop" });
        let of = |is_doubtful| Some(Worktree::Of { main: "/home/me/shop", is_doubtful });
        for (path, expected) in [
            ("/home/me/conductor/workspaces/shop/oslo/web", pooled("/home/me/conductor/workspaces/shop")),
            ("/home/me/.codex/worktrees/1f2e/shop", pooled("/home/me/.codex/worktrees/1f2e/shop")),
            ("/home/me/.worktrees/shop/fix", pooled("/home/me/.worktrees/shop")),
            ("/home/me/shop/.conductor/oslo", of(false)),
            ("/home/me/shop.worktrees/fix", of(false)),
            ("/home/me/shop__worktrees/fix", of(false)),
            ("/home/me/shop-worktrees/fix", of(true)),
            ("/home/me/worktrees/fix", None),
        ] {
            assert_eq!(worktree_at(path), expected, "{path}");
        }
    }
}
