//! The files that a capture is to look at.

use std::path::PathBuf;

use anyhow::{Context, Result};
use hansard_agents::{Found, SOURCES};
use hansard_request::Refusal;

/// What to look at, besides the hints in the spool.
#[derive(Clone, Debug, Default)]
pub struct Targets {
    /// Every agent's own folders.
    pub scan: bool,
    pub files: Vec<Found>,
    /// Folders whose deleted documents are to go.
    pub folders: Vec<PathBuf>,
    pub failures: Vec<String>,
}

impl Targets {
    /// The files at and below the paths that a user named, each recognised by what is in it.
    pub fn named(paths: &[PathBuf]) -> Result<Self> {
        let mut targets = Self { scan: paths.is_empty(), ..Self::default() };
        for path in paths {
            let path = dunce::canonicalize(path).with_context(|| format!("cannot read {}", path.display()))?;
            if path.is_dir() {
                targets.add(hansard_agents::walk(&path));
                targets.folders.push(path);
            } else if let Some(source) = path.is_file().then(|| hansard_agents::recognise(&path)).transpose()?.flatten()
            {
                targets.files.push(Found { path, source });
            } else {
                let supported = SOURCES.iter().map(|source| source.label).collect::<Vec<_>>().join("; ");
                return Err(Refusal::invalid(format!(
                    "{} is in no format that Hansard reads. It reads, as UTF-8: {supported}",
                    path.display()
                )));
            }
        }
        Ok(targets)
    }

    pub fn add(&mut self, found: impl Iterator<Item = std::io::Result<Found>>) {
        for found in found {
            match found {
                Ok(found) => self.files.push(found),
                Err(error) => self.failures.push(error.to_string()),
            }
        }
    }
}
