//! Hints for the worker. There is one file per transcript and kind of hint, so a thousand hooks make one job.
//!
//! A hint can get lost, or come before its transcript is written. That does no harm, since a scan finds whatever was
//! missed.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use hansard_model::Uid;
use serde::{Deserialize, Serialize};

use crate::home::Home;
use crate::platform;

/// The extension of a hint that a worker has taken.
const CLAIMED: &str = "claimed";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hint {
    /// Look at every agent's folders.
    Scan,
    /// Look at this file now.
    Changed {
        source: String,
        path: PathBuf,
        /// The session whose hook named it, unless that is off the record.
        session: Option<Uid>,
    },
    /// The session is over, so it can be curated.
    Ended(Uid),
    /// How a store of format 1 may still say that a session is off the record.
    Private(Uid),
}

/// Hints that a worker has taken. If it dies before [`Claim::finish`], the next one takes them again.
#[derive(Default)]
pub struct Claim {
    pub hints: Vec<Hint>,
    files: Vec<PathBuf>,
}

impl Claim {
    pub fn finish(self) {
        for file in self.files {
            let _ = fs::remove_file(file);
        }
    }
}

impl Home {
    fn spool(&self) -> PathBuf {
        self.folder.join("spool")
    }

    fn spooled(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(self.spool()).into_iter().flatten().flatten();
        entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")).map(|entry| entry.path())
    }

    pub fn has_hints(&self) -> bool {
        self.spooled().next().is_some()
    }

    /// How long the oldest hint has waited.
    pub(crate) fn oldest_hint(&self) -> Option<Duration> {
        self.spooled().filter_map(|file| file.metadata().ok()?.modified().ok()?.elapsed().ok()).max()
    }

    /// Puts a hint into the spool, unless the same is waiting there already.
    pub fn leave_hint(&self, hint: &Hint) -> io::Result<()> {
        let json = serde_json::to_string(hint)?;
        let path = self.spool().join(Uid::of(&[&json]).to_string());
        if path.exists() {
            return Ok(());
        }
        let write = || platform::write_atomically(&path, |mut file| file.write_all(json.as_bytes()));
        if write().is_ok() {
            return Ok(());
        }
        // The folders are nearly always there, so they are made only after a failure.
        platform::create_private_folder(&self.folder)?;
        platform::create_private_folder(&self.spool())?;
        write()
    }

    /// Takes every hint by renaming it, so that one left from now on is a new file. Call it with the capture lock.
    pub fn claim(&self) -> io::Result<Claim> {
        let mut claim = Claim::default();
        for file in self.spooled().collect::<Vec<_>>() {
            let claimed = file.with_extension(CLAIMED);
            fs::rename(file, &claimed)?;
            if let Ok(hint) = serde_json::from_slice(&fs::read(&claimed)?) {
                claim.hints.push(hint);
            }
            claim.files.push(claimed);
        }
        Ok(claim)
    }
}
