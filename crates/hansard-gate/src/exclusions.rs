//! The patterns of `capture.exclude`, and what each kind of name has to look like to fall under them.

use std::path::Path;

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use hansard_projects::git::Aliases;
use hansard_projects::slashed;
use hansard_shell::path::{expand_braces, is_absolute};
use regex::RegexSet;

use crate::overlap::overlaps;

/// Where a repository's own address ends in the address of one of its web pages.
const WEB_PAGES: &[&str] = &[
    "-",
    "actions",
    "blob",
    "branches",
    "browse",
    "commit",
    "commits",
    "compare",
    "issues",
    "pull",
    "pull-requests",
    "pulls",
    "releases",
    "settings",
    "src",
    "tree",
    "wiki",
];

/// A key has a host, an owner and a name before any part that could be one of [`WEB_PAGES`].
const LEAST_KEY_PARTS: usize = 3;

/// The patterns, compiled for each kind of name. Matching them does not read the disk.
pub struct Exclusions {
    set: GlobSet,
    /// The same globs, each with one choice for its braces.
    globs: Vec<String>,
    /// The same again, for the slugs that some agents make of a folder's path.
    slugs: RegexSet,
    /// The patterns that are a repository's address, as keys.
    remotes: Vec<String>,
}

impl Exclusions {
    /// As in `.gitignore`, a pattern that is not an absolute path matches at any depth, and covers all that is below.
    pub fn new(patterns: &[String], user: &Path, aliases: &Aliases) -> Result<Self> {
        let mut set = GlobSetBuilder::new();
        let mut globs = Vec::new();
        let mut remotes = Vec::new();
        for pattern in patterns {
            let keys = keys_of(pattern.trim(), aliases);
            let of_keys = keys.iter().map(|key| format!("**/{key}"));
            for glob in path_globs(pattern.trim(), user).into_iter().chain(of_keys) {
                let glob = glob.trim_end_matches("/**");
                for glob in [glob, &format!("{glob}/**")] {
                    let built = GlobBuilder::new(glob).literal_separator(true).case_insensitive(true).build();
                    set.add(built.with_context(|| format!("capture.exclude has a bad pattern, `{pattern}`"))?);
                }
                globs.extend(expand_braces(glob));
            }
            remotes.extend(keys);
        }
        let slugs = RegexSet::new(globs.iter().map(|glob| slug_pattern(glob)))?;
        Ok(Self { set: set.build()?, globs, slugs, remotes })
    }

    pub fn has_remotes(&self) -> bool {
        !self.remotes.is_empty()
    }

    /// The folders that the absolute patterns start in.
    pub fn roots(&self) -> impl Iterator<Item = &str> {
        self.globs.iter().filter(|glob| is_absolute(glob)).map(|glob| split_at_wildcard(glob).0)
    }

    /// Takes a path with forward slashes.
    pub fn covers(&self, path: &str) -> bool {
        self.set.is_match(path)
    }

    pub fn covers_glob(&self, glob: &str) -> bool {
        self.globs.iter().any(|pattern| overlaps(glob, pattern))
    }

    /// Whether some folder with this slug would be covered.
    pub fn covers_slug(&self, slug: &str) -> bool {
        self.slugs.is_match(slug) || self.is_named_like_a_remote(&format!("-{slug}-"), '-')
    }

    /// Takes a remote's key. A host that looks like an alias, and that no setting explains, may stand for any
    /// excluded host.
    pub fn covers_remote(&self, key: &str) -> bool {
        let Some((host, path)) = key.split_once('/') else { return self.covers(key) };
        let is_alias = !host.is_empty() && host.rsplit_once('.').is_none_or(|(_, end)| end.contains(['-', '_']));
        let mut hosts = self.remotes.iter().filter_map(|remote| remote.split('/').next());
        self.covers(key) || (is_alias && hosts.any(|host| self.covers(&format!("{host}/{path}"))))
    }

    /// Whether an excluded repository's name stands in the text between two separators. Once a checkout is gone, its
    /// path is all that is left to know it by.
    pub fn is_named_like_a_remote(&self, text: &str, separator: char) -> bool {
        let dashed = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric() && c != '/', "-");
        let text = dashed(text);
        let mut names = self.remotes.iter().filter_map(|remote| remote.rsplit('/').find(|name| !name.contains('*')));
        names.any(|name| text.contains(&format!("{separator}{}{separator}", dashed(name))))
    }
}

/// The pattern as a glob for paths, and again from where its folder really is, if that is behind a link.
fn path_globs(pattern: &str, user: &Path) -> Vec<String> {
    let pattern = slashed(pattern);
    let glob = match after_home_folder(&pattern) {
        Some(rest) => literal_glob(user) + rest,
        None if is_absolute(&pattern) && !pattern.starts_with('~') => pattern,
        None => return vec![format!("**/{}", pattern.trim_start_matches("./"))],
    };
    let (root, rest) = split_at_wildcard(&glob);
    match dunce::canonicalize(root).map(|real| literal_glob(&real) + rest) {
        Ok(real) if real != glob => vec![glob, real],
        _ => vec![glob],
    }
}

/// The rest of a pattern that starts with the home folder, as a shell would write that.
fn after_home_folder(pattern: &str) -> Option<&str> {
    let mut rests = ["~", "$HOME", "${HOME}"].iter().filter_map(|home| pattern.strip_prefix(home));
    rests.find(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A glob that matches this path alone.
fn literal_glob(path: &Path) -> String {
    globset::escape(&slashed(&path.to_string_lossy()))
}

/// The folders before the first wildcard, and the rest from its slash on.
fn split_at_wildcard(glob: &str) -> (&str, &str) {
    let wildcard = glob.find(['*', '?', '[', '{']);
    glob.split_at(wildcard.map_or(glob.len(), |at| glob[..at].rfind('/').unwrap_or(0)))
}

/// The keys of the repositories that a pattern names, if it is an address as git or a browser would show it.
fn keys_of(pattern: &str, aliases: &Aliases) -> Vec<String> {
    if is_absolute(&pattern.replace('\\', "/")) {
        return Vec::new();
    }
    let (start, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
    let is_host = !rest.is_empty() && start.trim_start_matches('.').contains('.') && !start.starts_with(['.', '*']);
    let address = if pattern.contains("://") {
        without_query(pattern).to_owned()
    } else if start.contains(':') {
        pattern.to_owned()
    } else if is_host {
        format!("https://{pattern}")
    } else {
        return Vec::new();
    };
    aliases.keys_of_address(&address).iter().map(|key| without_web_page(key)).collect()
}

/// A URL up to its query or its fragment.
pub fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or_default()
}

fn without_web_page(key: &str) -> String {
    let parts = key.split('/').enumerate();
    let own = parts.take_while(|(at, part)| *at < LEAST_KEY_PARTS || !WEB_PAGES.contains(part));
    own.map(|(_, part)| part).collect::<Vec<_>>().join("/")
}

/// A regular expression for the slugs of the paths that a glob covers.
fn slug_pattern(glob: &str) -> String {
    let mut pattern = String::from(if is_absolute(glob) { "(?i)^-*" } else { "(?i)(?:^|-)" });
    let named = glob.trim_start_matches("**/").trim_matches(|c: char| !c.is_ascii_alphanumeric() && c != '*');
    for character in named.chars() {
        match character {
            '*' | '?' | '[' | ']' => pattern.push_str(".*"),
            _ if character.is_ascii_alphanumeric() => pattern.push(character),
            _ if pattern.ends_with("-+") => {}
            _ => pattern.push_str("-+"),
        }
    }
    pattern + "(?:-|$)"
}

#[cfg(test)]
mod tests {
    use hansard_model::Environment;

    use super::*;

    fn excluding(pattern: &str) -> Exclusions {
        let environment = Environment { home: "/nowhere/me".into(), ..Environment::default() };
        Exclusions::new(&[pattern.to_owned()], &environment.home, &Aliases::of(&environment)).unwrap()
    }

    #[test]
    fn a_repository_can_be_named_by_any_of_its_addresses() {
        for pattern in [
            "github.com/acme/payroll",
            "github.com/acme/payroll.git",
            "github.com/acme/*",
            "GitHub.com/acme",
            "git@github.com:acme/payroll.git",
            "ssh://git@ssh.github.com:443/acme/payroll.git",
            "https://www.github.com/acme/payroll/",
            "https://github.com/acme/payroll/tree/main/src",
            "https://github.com/acme/payroll?tab=readme",
        ] {
            let exclusions = excluding(pattern);
            assert!(exclusions.covers_remote("github.com/acme/payroll"), "{pattern}");
            assert!(exclusions.covers_remote("github-work/acme/payroll"), "{pattern}");
            assert!(!exclusions.covers_remote("github.com/other/payroll"), "{pattern}");
            assert!(!exclusions.covers_remote("gitlab.com/acme/payroll"), "{pattern}");
        }
    }

    #[test]
    fn a_slug_is_covered_if_a_folder_that_has_it_would_be() {
        assert!(excluding("~/work/secret_client").covers_slug("nowhere-me-work-secret-client-api"));
        assert!(excluding("$HOME/work/.x y").covers_slug("-nowhere-me-work--x-y"));
        assert!(excluding("clients/*").covers_slug("srv-clients-acme"));
        assert!(excluding("github.com/acme/payroll").covers_slug("srv-payroll-api"));
        assert!(!excluding("~/work/secret").covers_slug("nowhere-me-work-secrets"));
    }
}
