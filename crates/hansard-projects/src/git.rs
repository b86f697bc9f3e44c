//! What git's and ssh's configuration say of a repository's remotes, and what git says of its history.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gix_config::file::{Metadata, includes, init};
use gix_config::{File, Source};
use hansard_agents::read_text;
use hansard_model::Environment;
use ssh2_config::{ParseRule, SshConfig};

/// Other names under which the large hosts serve the same repositories.
const SAME_HOSTS: &[(&str, &str)] = &[
    ("ssh.github.com/", "github.com/"),
    ("raw.githubusercontent.com/", "github.com/"),
    ("api.github.com/repos/", "github.com/"),
    ("altssh.gitlab.com/", "gitlab.com/"),
    ("altssh.bitbucket.org/", "bitbucket.org/"),
    ("ssh.dev.azure.com/v3/", "dev.azure.com/"),
    ("www.", ""),
];

/// The git folder that all of a repository's worktrees share, if `folder` is the top of one of them.
pub fn common_folder(folder: &Path) -> Option<PathBuf> {
    let mut git = folder.join(".git");
    if git.is_file() {
        git = folder.join(read_text(&git).ok()?.strip_prefix("gitdir:")?.trim());
        git.push(read_text(&git.join("commondir")).unwrap_or_default().trim());
    }
    dunce::canonicalize(git).ok()
}

/// The key of the remote called `origin`, or else of the first one, as the repository's own file spells it.
pub fn origin(git: &Path) -> Option<String> {
    let config =
        File::from_path_no_includes(Some(git.join("config")).filter(|path| path.is_file())?, Source::Local).ok()?;
    let remotes = values(&config, "remote", "url");
    let (_, url) = remotes.iter().min_by_key(|(name, _)| name != "origin")?;
    remote_key(url)
}

/// The top of the repository whose submodule has its top at `folder`.
pub fn superproject(folder: &Path) -> Option<&Path> {
    let above = folder.ancestors().skip(1).find(|above| common_folder(above).is_some())?;
    let listing = Some(above.join(".gitmodules")).filter(|path| path.is_file())?;
    let paths = values(&File::from_path_no_includes(listing, Source::Local).ok()?, "submodule", "path");
    paths.iter().any(|(_, path)| above.join(path) == folder).then_some(above)
}

/// What git prints for the repository at `folder`. None if there is no git, no repository or no answer.
fn ask(folder: &str, arguments: &[&str], input: Stdio) -> Option<String> {
    let git = common_folder(Path::new(folder)).filter(|git| git.join("HEAD").is_file())?;
    let mut command = Command::new("git");
    command.arg("--git-dir").arg(git).args(arguments).stdin(input);
    // A partial clone would otherwise ask its server for what it lacks.
    command.env("GIT_NO_LAZY_FETCH", "1");
    let output = command.output().ok().filter(|output| output.status.success())?;
    String::from_utf8(output.stdout).ok()
}

/// The first 16 digits of the hash of a repository's first commit.
pub fn first_commit(folder: &str) -> Option<String> {
    let roots = ask(folder, &["rev-list", "--first-parent", "--max-parents=0", "HEAD"], Stdio::null())?;
    Some(roots.get(..16)?.to_owned())
}

/// Those of these commits, given by the first seven digits of their hashes, that the repository has.
pub fn commits_among(folder: &str, commits: &[u32]) -> Option<Vec<u32>> {
    let names: String = commits.iter().map(|commit| format!("{commit:07x}\n")).collect();
    let mut input = tempfile::tempfile().ok()?;
    input.write_all(names.as_bytes()).ok()?;
    input.rewind().ok()?;
    let kinds = ask(folder, &["cat-file", "--batch-check=%(objecttype)"], input.into())?;
    Some(commits.iter().zip(kinds.lines()).filter(|(_, kind)| *kind == "commit").map(|(commit, _)| *commit).collect())
}

/// Each value of `section.NAME.key`, with that name.
fn values(config: &File, section: &str, key: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for section in config.sections_by_name(section).into_iter().flatten() {
        let name = section.header().subsection_name().map(ToString::to_string).unwrap_or_default();
        found.extend(section.values(key).iter().map(|value| (name.clone(), value.to_string())));
    }
    found
}

/// `host/owner/name`, however the address is spelt. A remote on this disk is keyed by its path, as its own sessions are.
pub fn remote_key(url: &str) -> Option<String> {
    let url = url.trim().trim_start_matches("file://").replace('\\', "/");
    let url = url.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
    if url.starts_with('/') || url.get(1..3) == Some(":/") {
        return Some(url.to_owned());
    }
    let (host, path) = url.split_once("://").map_or_else(|| url.split_once(':'), |(_, rest)| rest.split_once('/'))?;
    let host = host.rsplit('@').next()?.split(':').next()?;
    let path = path.trim_matches('/');
    path.contains(|c: char| c.is_alphanumeric() || c == '*').then(|| format!("{host}/{path}").to_lowercase())
}

/// The start of an address, and what git puts in its place.
struct Rewrite {
    prefix: String,
    base: String,
}

fn rewrites(config: &File) -> Vec<Rewrite> {
    let pairs = ["insteadOf", "pushInsteadOf"].into_iter().flat_map(|key| values(config, "url", key));
    pairs.map(|(base, prefix)| Rewrite { prefix, base }).collect()
}

/// The user's settings that give a repository more addresses than the one that is written down.
pub struct Aliases {
    user: PathBuf,
    /// Git's files for the system and the user.
    files: Vec<PathBuf>,
    rewrites: Vec<Rewrite>,
    ssh: SshConfig,
}

impl Aliases {
    pub fn of(environment: &Environment) -> Self {
        let files = vec![
            environment.variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into()),
            environment.folder("XDG_CONFIG_HOME", ".config").join("git/config"),
            environment.folder("GIT_CONFIG_GLOBAL", ".gitconfig"),
        ];
        let text = read_text(&environment.home.join(".ssh/config")).unwrap_or_default();
        let lenient = ParseRule::ALLOW_UNKNOWN_FIELDS | ParseRule::ALLOW_UNSUPPORTED_FIELDS;
        let ssh =
            SshConfig::default().home_dir(&environment.home).parse(&mut text.as_bytes(), lenient).unwrap_or_default();
        let rewrites = read_config(&files, &environment.home, None).as_ref().map(rewrites).unwrap_or_default();
        Self { rewrites, user: environment.home.clone(), files, ssh }
    }

    /// The keys of all of a repository's remotes. None if its configuration cannot be read.
    pub fn keys_of_repository(&self, git: &Path) -> Option<Vec<String>> {
        let own = [git.join("config")];
        let whole = read_config(&[&self.files[..], &own].concat(), &self.user, Some(git));
        let config = whole.or_else(|| read_config(&own, &self.user, Some(git)))?;
        let urls = ["url", "pushurl"].into_iter().flat_map(|key| values(&config, "remote", key));
        let rewrites = rewrites(&config);
        Some(urls.flat_map(|(_, url)| self.keys(&rewrites, &url)).collect())
    }

    /// The keys of the repositories that an address may lead to.
    pub fn keys_of_address(&self, url: &str) -> Vec<String> {
        self.keys(&self.rewrites, url)
    }

    fn keys(&self, rewrites: &[Rewrite], url: &str) -> Vec<String> {
        let mut urls = vec![url.to_owned()];
        for Rewrite { prefix, base } in rewrites {
            urls.extend(url.strip_prefix(prefix).map(|rest| format!("{base}{rest}")));
        }
        urls.iter().filter_map(|url| remote_key(url)).map(|key| self.with_real_host(&key)).collect()
    }

    /// The key without an ssh alias, and under the name by which its host is best known.
    pub fn with_real_host(&self, key: &str) -> String {
        let Some((alias, path)) = key.split_once('/').filter(|(host, _)| !host.is_empty()) else {
            return key.to_owned();
        };
        let host = self.ssh.query(alias).host_name.map_or_else(|| alias.to_owned(), |name| name.replace("%h", alias));
        with_usual_host(&format!("{}/{path}", host.to_lowercase()))
    }
}

/// A key as it is best known, where its host serves one repository under several.
pub fn with_usual_host(key: &str) -> String {
    let key = key.replace("/_git/", "/");
    let renamed = SAME_HOSTS.iter().find_map(|(other, known)| Some(format!("{known}{}", key.strip_prefix(other)?)));
    renamed.unwrap_or(key)
}

/// Reads the files that exist, with those that they include. None if one is not valid.
fn read_config(files: &[PathBuf], user: &Path, git_dir: Option<&Path>) -> Option<File> {
    let mut includes = includes::Options::follow_without_conditional(Some(user));
    includes.conditional.git_dir = git_dir;
    includes.err_on_missing_config_path = false;
    let options = init::Options { includes, lossy: true, ignore_io_errors: false };
    let existing = files.iter().filter(|file| file.is_file());
    let config = File::from_paths_metadata(existing.map(|file| Metadata::from(Source::User).at(file)), options).ok()?;
    Some(config.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_has_one_key() {
        for url in [
            "git@example.com:Dev/Shop.git",
            "https://me:pw@example.com/dev/shop/",
            "ssh://git@example.com:2222/dev/shop.git",
        ] {
            assert_eq!(remote_key(url).as_deref(), Some("example.com/dev/shop"));
        }
    }
}
