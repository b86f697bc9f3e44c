//! What git's and ssh's configuration say of a repository's remotes, and what git says of its history.
//!
//! `gix-discover` is not used to find repositories, because it accepts only whole ones, with `HEAD`, `objects` and
//! `refs`, whereas here any `.git` marks the top of a checkout, and costs a hook only a look at that one name.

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

/// How much of its first commit's hash identifies a repository.
const FIRST_COMMIT_DIGITS: usize = 16;

/// The git folder that all of a repository's worktrees share, if `folder` is the top of one of them.
pub fn common_folder(folder: &Path) -> Option<PathBuf> {
    let mut git = folder.join(".git");
    if git.is_file() {
        // The file of a linked worktree or a submodule names its git folder. A worktree's in turn names the shared one.
        let link = read_text(&git).ok()?;
        git = folder.join(link.strip_prefix("gitdir:")?.trim());
        let shared = read_text(&git.join("commondir")).unwrap_or_default();
        git.push(shared.trim());
    }
    dunce::canonicalize(git).ok()
}

/// The key of the remote called `origin`, or else of the first one, as the repository's own file spells it.
pub fn origin(git: &Path) -> Option<String> {
    let remotes = settings(&read_one_file(git.join("config"))?, "remote", "url");
    let remote = remotes.iter().find(|remote| remote.subsection == "origin").or(remotes.first())?;
    remote_key(&remote.value)
}

/// The top of the repository whose submodule has its top at `folder`.
pub fn superproject(folder: &Path) -> Option<&Path> {
    let above = folder.ancestors().skip(1).find(|above| common_folder(above).is_some())?;
    let submodules = settings(&read_one_file(above.join(".gitmodules"))?, "submodule", "path");
    submodules.iter().any(|path| above.join(&path.value) == folder).then_some(above)
}

/// What git prints for the repository at `folder`. None if there is no git, no repository or no answer.
fn run_git(folder: &str, arguments: &[&str], input: Stdio) -> Option<String> {
    let git = common_folder(Path::new(folder)).filter(|git| git.join("HEAD").is_file())?;
    let mut command = Command::new("git");
    command.arg("--git-dir").arg(git).args(arguments).stdin(input);
    // A partial clone would otherwise ask its server for what it lacks.
    command.env("GIT_NO_LAZY_FETCH", "1");
    let output = command.output().ok().filter(|output| output.status.success())?;
    String::from_utf8(output.stdout).ok()
}

/// The start of the hash of a repository's first commit.
pub fn first_commit(folder: &str) -> Option<String> {
    let roots = run_git(folder, &["rev-list", "--first-parent", "--max-parents=0", "HEAD"], Stdio::null())?;
    Some(roots.get(..FIRST_COMMIT_DIGITS)?.to_owned())
}

/// Those of these commits, given by the first seven digits of their hashes, that the repository has.
pub fn commits_among(folder: &str, commits: &[u32]) -> Option<Vec<u32>> {
    let names: String = commits.iter().map(|commit| format!("{commit:07x}\n")).collect();
    let mut input = tempfile::tempfile().ok()?;
    input.write_all(names.as_bytes()).ok()?;
    input.rewind().ok()?;
    let kinds = run_git(folder, &["cat-file", "--batch-check=%(objecttype)"], input.into())?;
    let found = commits.iter().zip(kinds.lines()).filter(|(_, kind)| *kind == "commit");
    Some(found.map(|(commit, _)| *commit).collect())
}

/// One value of `section.subsection.key` in git's configuration.
struct Setting {
    subsection: String,
    value: String,
}

/// The values of a key in all the subsections of a section.
fn settings(config: &File, section: &str, key: &str) -> Vec<Setting> {
    let Some(sections) = config.sections_by_name(section) else { return Vec::new() };
    let mut found = Vec::new();
    for section in sections {
        let subsection = section.header().subsection_name().map(ToString::to_string).unwrap_or_default();
        for value in section.values(key) {
            found.push(Setting { subsection: subsection.clone(), value: value.to_string() });
        }
    }
    found
}

/// `host/owner/name`, however the address is spelt. A remote on this disk is keyed by its path, as the
/// sessions that ran in it are.
pub fn remote_key(url: &str) -> Option<String> {
    let url = url.trim().trim_start_matches("file://").replace('\\', "/");
    let url = url.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
    let starts_with_drive = url.get(1..3) == Some(":/");
    if url.starts_with('/') || starts_with_drive {
        return Some(url.to_owned());
    }
    let (authority, path) = match url.split_once("://") {
        Some((_scheme, rest)) => rest.split_once('/')?,
        None => url.split_once(':')?,
    };
    let host_and_port = authority.rsplit('@').next()?;
    let host = host_and_port.split(':').next()?;
    let path = path.trim_matches('/');
    let names_something = path.contains(|c: char| c.is_alphanumeric() || c == '*');
    names_something.then(|| format!("{host}/{path}").to_lowercase())
}

/// The start of an address, and what git puts in its place.
struct Rewrite {
    prefix: String,
    base: String,
}

fn rewrites(config: &File) -> Vec<Rewrite> {
    let all = ["insteadOf", "pushInsteadOf"].into_iter().flat_map(|key| settings(config, "url", key));
    all.map(|setting| Rewrite { prefix: setting.value, base: setting.subsection }).collect()
}

/// The user's settings that give a repository more addresses than the one that is written down.
pub struct Aliases {
    user_home: PathBuf,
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
        let ssh = read_ssh_config(&environment.home);
        let rewrites = read_config(&files, &environment.home, None).as_ref().map(rewrites).unwrap_or_default();
        Self { rewrites, user_home: environment.home.clone(), files, ssh }
    }

    /// The keys of all of a repository's remotes. None if its configuration cannot be read.
    pub fn keys_of_repository(&self, git: &Path) -> Option<Vec<String>> {
        let own = [git.join("config")];
        let all = [&self.files[..], &own].concat();
        // A mistake in the user's files must not hide the remotes in the repository's own.
        let read = |files: &[PathBuf]| read_config(files, &self.user_home, Some(git));
        let config = read(&all).or_else(|| read(&own))?;
        let urls = ["url", "pushurl"].into_iter().flat_map(|key| settings(&config, "remote", key));
        let rewrites = rewrites(&config);
        Some(urls.flat_map(|url| self.keys(&rewrites, &url.value)).collect())
    }

    /// The keys of the repositories that an address may lead to.
    pub fn keys_of_address(&self, url: &str) -> Vec<String> {
        self.keys(&self.rewrites, url)
    }

    fn keys(&self, rewrites: &[Rewrite], url: &str) -> Vec<String> {
        let mut urls = vec![url.to_owned()];
        for Rewrite { prefix, base } in rewrites {
            if let Some(rest) = url.strip_prefix(prefix) {
                urls.push(format!("{base}{rest}"));
            }
        }
        urls.iter().filter_map(|url| remote_key(url)).map(|key| self.with_real_host(&key)).collect()
    }

    /// The key without an ssh alias, and under the name by which its host is best known.
    pub fn with_real_host(&self, key: &str) -> String {
        let Some((alias, path)) = key.split_once('/').filter(|(host, _)| !host.is_empty()) else {
            return key.to_owned();
        };
        let host = match self.ssh.query(alias).host_name {
            Some(name) => name.replace("%h", alias),
            None => alias.to_owned(),
        };
        with_usual_host(&format!("{}/{path}", host.to_lowercase()))
    }
}

/// A key as it is best known, where its host serves one repository under several.
pub fn with_usual_host(key: &str) -> String {
    // Azure DevOps has `_git` in a repository's web address, but not in its ssh address.
    let key = key.replace("/_git/", "/");
    for (other_name, best_known) in SAME_HOSTS {
        if let Some(rest) = key.strip_prefix(other_name) {
            return format!("{best_known}{rest}");
        }
    }
    key
}

fn read_ssh_config(user_home: &Path) -> SshConfig {
    let text = read_text(&user_home.join(".ssh/config")).unwrap_or_default();
    let lenient = ParseRule::ALLOW_UNKNOWN_FIELDS | ParseRule::ALLOW_UNSUPPORTED_FIELDS;
    SshConfig::default().home_dir(user_home).parse(&mut text.as_bytes(), lenient).unwrap_or_default()
}

/// Reads one of a repository's files, without those that it includes.
fn read_one_file(path: PathBuf) -> Option<File> {
    if !path.is_file() {
        return None;
    }
    File::from_path_no_includes(path, Source::Local).ok()
}

/// Reads the files that exist, with those that they include. None if one is not valid.
fn read_config(files: &[PathBuf], user_home: &Path, git_dir: Option<&Path>) -> Option<File> {
    let mut includes = includes::Options::follow_without_conditional(Some(user_home));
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
