//! Hints for the worker. There is one file per transcript and kind of hint, so a thousand hooks make one job.
//!
//! Hints get lost and race the transcript. The transcripts are the truth, and a scan finds whatever was missed.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use hansard_model::Uid;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::home::{Flag, Home, Lock};
use crate::platform;

const CLAIMED: &str = "claimed";
/// This many bad ends in a row are put down to chance. After that each doubles the wait.
const FORGIVEN_CRASHES: u32 = 3;
const LONGEST_BACK_OFF: Duration = Duration::from_secs(600);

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
        self.files.into_iter().for_each(|file| drop(fs::remove_file(file)));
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
    pub fn oldest_hint(&self) -> Option<Duration> {
        self.spooled().filter_map(|file| file.metadata().ok()?.modified().ok()?.elapsed().ok()).max()
    }

    pub fn leave(&self, hint: &Hint) -> io::Result<()> {
        let json = serde_json::to_string(hint)?;
        let path = self.spool().join(Uid::of(&[&json]).to_string());
        if path.exists() {
            return Ok(());
        }
        let write = || platform::write_atomically(&path, |mut file| file.write_all(json.as_bytes()));
        write().or_else(|_| {
            platform::create_private_folder(&self.folder)?;
            platform::create_private_folder(&self.spool())?;
            write()
        })
    }

    /// Takes every hint by renaming it, so that one left from now on is a new file. Call it with the capture lock.
    pub fn claim(&self) -> io::Result<Claim> {
        let mut claim = Claim::default();
        for file in self.spooled().collect::<Vec<_>>() {
            let claimed = file.with_extension(CLAIMED);
            fs::rename(file, &claimed)?;
            claim.hints.extend(serde_json::from_slice::<Hint>(&fs::read(&claimed)?));
            claim.files.push(claimed);
        }
        Ok(claim)
    }

    /// Starts the worker if none runs. Leave the hint first: a worker looks at the spool once more after it unlocks.
    pub fn wake(&self) -> io::Result<()> {
        let Some(program) = &self.program else { return Ok(()) };
        if self.try_lock(Lock::Worker)?.is_none() {
            return Ok(());
        }
        if self.flag(Flag::BadConfig).is_some() && Config::load(&self.config).is_ok() {
            [Flag::BadConfig, Flag::Trouble, Flag::Crashes].into_iter().for_each(|flag| self.lower(flag));
        }
        let wait = self
            .crashes()
            .checked_sub(FORGIVEN_CRASHES)
            .map(|crashes| Duration::from_secs(2 << crashes.min(16)).min(LONGEST_BACK_OFF));
        if wait.zip(self.flag_age(Flag::Crashes)).is_none_or(|(wait, waited)| waited >= wait) {
            let mut worker = platform::spawn_detached(
                Command::new(&program.path)
                    .args(program.worker)
                    .current_dir(&self.folder)
                    .envs(self.variable("HANSARD_HOME").map(|_| ("HANSARD_HOME", &self.folder))),
            )?;
            // A server that lives on must collect the worker's exit, or it would stay as a zombie.
            std::thread::Builder::new().stack_size(64 << 10).spawn(move || worker.wait())?;
        }
        Ok(())
    }

    pub fn crashes(&self) -> u32 {
        self.flag(Flag::Crashes).and_then(|count| count.parse().ok()).unwrap_or(0)
    }

    /// Asks for a scan in the background. A sandbox may forbid that, which is no reason for a read to fail.
    pub fn nudge(&self) {
        let _ = self.leave(&Hint::Scan).and_then(|()| self.wake());
    }
}
