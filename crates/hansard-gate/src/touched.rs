//! The files and addresses that an event has to do with, read from the event as it is stored.
//!
//! Tools name their arguments as they please, so every argument that could be a path is taken for one.

use std::sync::LazyLock;

use hansard_agents::attached_files;
use hansard_model::{Event, Kind};
use hansard_projects::working_folders;
use hansard_shell::path::{expand_braces, join};
use hansard_shell::{Named, Word, named_in_code, named_in_line};
use regex::Regex;
use url::Url;

use crate::exclusions::without_query;

/// No system takes a longer path.
const LONGEST_PATH: usize = 4096;
/// The start of an argument that holds a command line or a program.
static CODE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?m)^(?:commands?|cmd|args|arguments|chars|code|input|script): ").expect("a valid pattern")
});
/// Arguments that hold a regular expression, unless the tool is one that lists files.
const SEARCH_KEYS: &[&str] = &["pattern", "query", "regex"];
/// The ways in which programs name a file at the start of a line, before they show its contents.
const FILE_HEADINGS: &[&str] = &[
    r"((?:[A-Za-z]:)?[^\s:]+):",
    r"([^:\n]+):[0-9]+:",
    r"([^\s:]+)\r?\n[0-9]+[:-]",
    r"==> ([^\n]+) <==",
    r"--- ([^\n]+) ---",
    r#"(?:---|\+\+\+) "?(?:[a-z]/)?([^\t\r\n"]+)"#,
    r"diff --git a/([^\n]+?) b/",
    r"File: ([^\r\n]+)",
];

/// Something that an event names or shows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Touch {
    Path(String),
    Glob(String),
    /// A URL, or `host:path` as git takes it.
    Address(String),
}

/// Resolves what an event names from the folder that it happened in.
pub struct Resolver<'a> {
    /// The user's home folder.
    pub user: &'a str,
    pub folder: String,
}

impl Resolver<'_> {
    /// The whole path, with the home folder written out.
    pub fn path(&self, path: &str) -> String {
        let path = join(&self.folder, path);
        let Some(rest) = path.strip_prefix('~') else { return path };
        // `~name` is that user's home folder, which lies beside ours.
        let beside = if rest.is_empty() || rest.starts_with('/') { "." } else { "../" };
        join(self.user, &format!("{beside}{rest}"))
    }

    /// Adds all that a word could stand for.
    fn add(&self, named: &Named, touches: &mut Vec<Touch>) {
        let Word { text, is_glob } = &named.word;
        if let Ok(url) = Url::parse(text)
            && url.scheme() == "file"
        {
            if let Ok(path) = url.to_file_path() {
                touches.push(Touch::Path(self.path(&path.to_string_lossy())));
            }
            return;
        }
        if text.contains("://") {
            touches.push(Touch::Address(without_query(text).to_owned()));
            return;
        }
        if text.split_once(':').is_some_and(|(host, path)| !host.contains(['/', ' ']) && path.contains('/')) {
            touches.push(Touch::Address(text.clone()));
        }
        let path = self.path(&join(&named.folder, text));
        let has_wildcard = *is_glob || named.folder.contains(['*', '?']);
        touches.push(if has_wildcard { Touch::Glob(path) } else { Touch::Path(path) });
    }

    /// What a call or a prompt names.
    pub fn named_by(&self, event: &Event) -> Vec<Touch> {
        let details = &event.details;
        let mut named: Vec<Named> = details.reads.iter().chain(&details.writes).map(|file| plain(file)).collect();
        // Each name is resolved from the event's folder, and from every other that a call was told to work in.
        let mut bases = vec![String::new()];
        match event.kind {
            Kind::Prompt => named.extend(attached_files(&event.text).iter().flat_map(|file| globs(file))),
            Kind::ToolCall => {
                named.extend(named_by_call(event));
                bases.extend(working_folders(event));
            }
            _ => {}
        }
        let mut touches = Vec::new();
        for base in &bases {
            let resolver = Resolver { user: self.user, folder: self.path(base) };
            for word in &named {
                resolver.add(word, &mut touches);
            }
        }
        touches
    }

    /// The files whose contents a result shows, as a search, a diff or `head` of several files does.
    pub fn shown_by(&self, event: &Event) -> Vec<Touch> {
        static HEADING: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(&format!("(?m)^(?:{})", FILE_HEADINGS.join("|"))).expect("a valid pattern"));
        static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[mK]").expect("a valid pattern"));
        let text = COLOUR.replace_all(&event.text, "");
        let found = HEADING.captures_iter(&text).filter_map(|found| found.iter().skip(1).flatten().next());
        let mut files: Vec<&str> = found.map(|file| file.as_str()).filter(|file| file.len() <= LONGEST_PATH).collect();
        files.dedup();
        files.into_iter().map(|file| Touch::Path(self.path(file))).collect()
    }
}

fn plain(text: &str) -> Named {
    Named { folder: String::new(), word: Word { text: text.to_owned(), is_glob: false } }
}

/// The text as a path, and as the globs that it stands for if it has wildcards.
fn globs(text: &str) -> Vec<Named> {
    let mut named = vec![plain(text)];
    if text.contains(['*', '?', '{']) && !text.contains(' ') {
        let choices = expand_braces(text).into_iter();
        named.extend(choices.map(|text| Named { folder: String::new(), word: Word { text, is_glob: true } }));
    }
    named
}

fn named_by_call(call: &Event) -> Vec<Named> {
    let details = &call.details;
    let tool = details.tool.as_deref().unwrap_or_default().to_ascii_lowercase();
    // Codex's `exec` takes a script, which can run any number of commands.
    if tool == "exec" {
        return named_in_code(&call.text);
    }
    if let Some(line) = &details.command {
        return named_in_line(line);
    }
    if !details.writes.is_empty() {
        // The other arguments are the file's contents.
        return Vec::new();
    }
    named_in_arguments(&call.text, &tool)
}

/// What the `key: value` lines of a call to any other tool could name. `tool` is in lower case.
fn named_in_arguments(arguments: &str, tool: &str) -> Vec<Named> {
    let mut named = Vec::new();
    // A value can have several lines, and nothing shows where it ends.
    if let Some(key) = CODE_KEY.find(arguments) {
        let rest = &arguments[key.end()..];
        named.extend(named_in_line(rest));
        named.extend(named_in_code(rest));
    }
    for line in arguments.lines().filter(|line| line.len() <= LONGEST_PATH) {
        let (key, value) = line.split_once(": ").unwrap_or(("", line));
        let value = value.trim().replace("$HOME", "~");
        if SEARCH_KEYS.contains(&key) && !tool.contains("glob") {
            named.push(plain(&value));
        } else {
            named.extend(globs(&value));
        }
        // A search reads all that is below its path.
        if key == "path" && (tool.contains("grep") || tool.contains("search")) {
            named.extend(globs(&format!("{value}/**")));
        }
    }
    named
}
