//! Finds the files that hold history, in the agents' own folders or below a path that the user names.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use hansard_model::{Environment, Time, Uid};
use ignore::WalkBuilder;

use crate::formats::{CHAT_EXPORTS, is_document, is_other_zip};
use crate::{DOCUMENTS, SOURCES, Source, lines};

pub trait AgentFolders {
    fn claude(&self) -> PathBuf;
    fn codex(&self) -> PathBuf;
    fn gemini(&self) -> PathBuf;
    fn pi(&self) -> PathBuf;
    fn hermes(&self) -> PathBuf;
}

impl AgentFolders for Environment {
    fn claude(&self) -> PathBuf {
        self.folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn codex(&self) -> PathBuf {
        self.folder("CODEX_HOME", ".codex")
    }

    fn gemini(&self) -> PathBuf {
        self.folder("GEMINI_CLI_HOME", "").join(".gemini")
    }

    fn pi(&self) -> PathBuf {
        self.folder("PI_CODING_AGENT_DIR", ".pi/agent")
    }

    fn hermes(&self) -> PathBuf {
        self.folder("HERMES_HOME", ".hermes")
    }
}

/// What changes when a file does, without reading it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    /// Nanoseconds since the epoch.
    pub modified: i64,
}

impl Stamp {
    /// A database's stamp covers its write-ahead log, where new rows land first.
    pub fn of(path: &Path) -> io::Result<Self> {
        let of_one = |path: &Path| -> io::Result<Self> {
            let metadata = fs::metadata(path)?;
            let age = metadata.modified()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
            Ok(Self { size: metadata.len(), modified: age.as_nanos() as i64 })
        };
        let own = of_one(path)?;
        let log = has_extension(path, "db").then(|| of_one(&path.with_extension("db-wal")).ok()).flatten();
        Ok(log
            .filter(|log| log.size > 0)
            .map_or(own, |log| Self { size: own.size + log.size, modified: own.modified.max(log.modified) }))
    }

    pub fn time(self) -> Time {
        Time(self.modified / 1_000_000)
    }
}

#[derive(Clone, Debug)]
pub struct Found {
    pub path: PathBuf,
    pub source: &'static Source,
}

impl Found {
    /// The session that the file is named after, which for most agents is the one in it.
    pub fn named_session(&self) -> Uid {
        Uid::session(self.source.name, stem(&self.path).rsplit('_').next().unwrap_or_default())
    }
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The name of the folder `levels` above the file.
pub(crate) fn folder_name(path: &Path, levels: usize) -> String {
    path.ancestors().nth(levels).and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned()
}

/// Every transcript in a source's own folders. A folder that cannot be listed is an error among the results.
pub fn scan(source: &'static Source, environment: &Environment) -> impl Iterator<Item = io::Result<Found>> + use<> {
    let roots = (source.roots)(environment).into_iter().filter(|root| root.exists());
    let files = roots.flat_map(|root| files(WalkBuilder::new(root).standard_filters(false).follow_links(true)));
    files.filter_map(move |file| file.map(|path| (source.owns)(&path).then_some(Found { path, source })).transpose())
}

/// Every transcript, export and document below `folder` that its ignore files allow.
pub fn walk(folder: &Path) -> impl Iterator<Item = io::Result<Found>> + use<> {
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false).require_git(false).filter_entry(|entry| {
        !matches!(entry.file_name().to_str(), Some(".git" | "node_modules" | "tool-results")) || entry.depth() == 0
    });
    let folder = folder.to_owned();
    let identify = move |path: PathBuf| -> io::Result<Option<Found>> {
        let is_hidden = |part: &std::ffi::OsStr| part.as_encoded_bytes().starts_with(b".");
        let hidden = path.strip_prefix(&folder).is_ok_and(|below| below.iter().any(is_hidden));
        let wanted = |source: &&Source| match source.name {
            name if name == DOCUMENTS.name => !hidden || (DOCUMENTS.owns)(&path),
            name => name != CHAT_EXPORTS.name || !is_other_zip(&path),
        };
        Ok(recognise(&path)?.filter(wanted).map(|source| Found { path, source }))
    };
    files(&walk).filter_map(move |file| file.and_then(&identify).transpose())
}

fn files(walk: &WalkBuilder) -> impl Iterator<Item = io::Result<PathBuf>> + use<> {
    walk.build().filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_some_and(|kind| kind.is_file()).then(|| Ok(entry.into_path())),
        // The agent deleted it while we were listing.
        Err(error) if error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::NotFound) => None,
        Err(error) => Some(Err(io::Error::other(error))),
    })
}

/// The format of a file, judged by what is in it.
pub fn recognise(path: &Path) -> io::Result<Option<&'static Source>> {
    let mut start = Vec::new();
    lines::open(path)?.take(256 << 10).read_to_end(&mut start)?;
    let start = String::from_utf8_lossy(&start);
    let start = start.trim_start_matches(|c: char| c == '\u{feff}' || c.is_whitespace());
    let known = SOURCES.iter().copied().find(|source| (source.recognises)(start));
    Ok(known.or_else(|| (is_document(path) && !start.contains('\0')).then_some(&DOCUMENTS)))
}
