//! The files that a capture is to look at.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hansard_agents::{Found, SOURCES, Source};
use hansard_request::Refusal;

/// What to look at, besides the hints in the spool.
#[derive(Clone, Debug, Default)]
pub struct Targets {
    /// Whether to look through every agent's own folders.
    pub scan: bool,
    pub files: Vec<Found>,
    /// Folders whose deleted documents are to go.
    pub folders: Vec<PathBuf>,
    /// Why some files or folders could not be listed.
    pub failures: Vec<String>,
}

impl Targets {
    /// Every agent's own folders, and the known documents.
    pub fn full_scan() -> Self {
        Self { scan: true, ..Self::default() }
    }

    /// The files at and below the paths that a user named, each recognised by what is in it. No paths mean a scan.
    pub fn named(paths: &[PathBuf]) -> Result<Self> {
        let mut targets = Self { scan: paths.is_empty(), ..Self::default() };
        for path in paths {
            let path = dunce::canonicalize(path).with_context(|| format!("cannot read {}", path.display()))?;
            if path.is_dir() {
                targets.add(hansard_agents::walk(&path));
                targets.folders.push(path);
            } else {
                let source = source_of(&path)?;
                targets.files.push(Found { path, source });
            }
        }
        Ok(targets)
    }

    pub(super) fn add(&mut self, listing: impl Iterator<Item = io::Result<Found>>) {
        for found in listing {
            match found {
                Ok(found) => self.files.push(found),
                Err(error) => self.failures.push(error.to_string()),
            }
        }
    }
}

/// The source that reads a file which the user named, or a refusal that lists the formats.
fn source_of(path: &Path) -> Result<&'static Source> {
    if path.is_file()
        && let Some(source) = hansard_agents::recognise(path)?
    {
        return Ok(source);
    }
    let supported = SOURCES.iter().map(|source| source.label).collect::<Vec<_>>().join("; ");
    let path = path.display();
    Err(Refusal::invalid(format!("{path} is in no format that Hansard reads. It reads, as UTF-8: {supported}")))
}
