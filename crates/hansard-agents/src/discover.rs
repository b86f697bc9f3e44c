//! Finds the files that hold history, in the agents' own folders or below a path that the user names.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use hansard_model::{Environment, Uid};
use ignore::WalkBuilder;

use crate::agents::{DOCUMENTS, SOURCES};
use crate::file::{open_decompressed, stem};
use crate::formats::{chat_export, documents};
use crate::source::Source;

/// A file's format is judged by this much of its start.
const JUDGED_BYTES: u64 = 256 << 10;
/// A walk does not enter these, unless it starts in one.
const SKIPPED_FOLDERS: &[&str] = &[".git", "node_modules", "tool-results"];

/// A file, and the source that can read it.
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

/// Every transcript in a source's own folders. A folder that cannot be listed is an error among the results.
pub fn scan(source: &'static Source, environment: &Environment) -> impl Iterator<Item = io::Result<Found>> + use<> {
    let roots = (source.roots)(environment).into_iter().filter(|root| root.exists());
    let files = roots.flat_map(|root| files(WalkBuilder::new(root).standard_filters(false).follow_links(true)));
    files.filter_map(move |file| match file {
        Ok(path) if (source.owns)(&path) => Some(Ok(Found { path, source })),
        Ok(_) => None,
        Err(error) => Some(Err(error)),
    })
}

/// Every transcript, export and document below `folder` that its ignore files allow.
pub fn walk(folder: &Path) -> impl Iterator<Item = io::Result<Found>> + use<> {
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false).require_git(false);
    walk.filter_entry(|entry| entry.depth() == 0 || !SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name));
    let folder = folder.to_owned();
    files(&walk).filter_map(move |file| file.and_then(|path| identify(path, &folder)).transpose())
}

/// What a file that was met on a walk of `folder` is, if it is worth reading.
fn identify(path: PathBuf, folder: &Path) -> io::Result<Option<Found>> {
    let Some(source) = recognise(&path)? else { return Ok(None) };
    let is_wanted = match source.name {
        documents::NAME => !is_hidden_below(&path, folder) || (DOCUMENTS.owns)(&path),
        chat_export::NAME => !chat_export::is_other_zip(&path),
        _ => true,
    };
    Ok(is_wanted.then_some(Found { path, source }))
}

fn is_hidden_below(path: &Path, folder: &Path) -> bool {
    path.strip_prefix(folder).is_ok_and(|below| below.iter().any(|name| name.as_encoded_bytes().starts_with(b".")))
}

fn files(walk: &WalkBuilder) -> impl Iterator<Item = io::Result<PathBuf>> + use<> {
    walk.build().filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => Some(Ok(entry.into_path())),
        Ok(_) => None,
        // The agent deleted it while we were listing.
        Err(error) if error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::NotFound) => None,
        Err(error) => Some(Err(io::Error::other(error))),
    })
}

/// The format of a file, judged by what is in it.
pub fn recognise(path: &Path) -> io::Result<Option<&'static Source>> {
    let mut start = Vec::new();
    open_decompressed(path)?.take(JUDGED_BYTES).read_to_end(&mut start)?;
    let start = String::from_utf8_lossy(&start);
    let start = start.trim_start_matches(|c: char| c == '\u{feff}' || c.is_whitespace());
    if let Some(source) = SOURCES.iter().find(|source| (source.recognises)(start)) {
        return Ok(Some(source));
    }
    let is_text_document = documents::is_document(path) && !start.contains('\0');
    Ok(is_text_document.then_some(&DOCUMENTS))
}
