//! Where a store lives, and the small files by which its processes coordinate.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;
use hansard_embed::Hub;
use hansard_model::text::one_line;
use hansard_model::{Environment, Time};
use hansard_request::Refusal;
use hansard_store::Record;

use crate::platform;
use crate::reach::Reach;
use crate::redact::Redactor;
use crate::warm::Warm;

const LOG_BYTES: u64 = 256 << 10;
/// A file system can round a time up by this much.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

/// A store's folder, and the surroundings of the process that uses it.
#[derive(Clone, Debug)]
pub struct Home {
    pub folder: PathBuf,
    pub config: PathBuf,
    /// Where the agents keep their files.
    pub environment: Environment,
    /// The folder whose project is the current one.
    pub cwd: PathBuf,
    /// None if no other process may be started. Capture then happens only when it is asked for.
    pub program: Option<Program>,
    pub reach: Reach,
    pub warm: Arc<Warm>,
}

/// How the caller wants the store's other processes to be started. Nothing else is ever run in Hansard's name.
#[derive(Clone, Debug)]
pub struct Program {
    pub path: PathBuf,
    /// The arguments with which it runs the worker.
    pub worker: &'static [&'static str],
    /// The arguments with which it supervises a model's program.
    pub supervisor: &'static [&'static str],
}

/// Kernel file locks, which cannot go stale. Whoever needs several takes them in this order.
#[derive(Clone, Copy, Debug, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Lock {
    /// Held by the background process for its whole life.
    Worker,
    /// Held by whoever decides on and makes a model call.
    Curator,
    /// Held by the process that minds a model's process.
    Model,
    /// Held by whoever talks to a space, or changes what the store knows of one.
    Sync,
    /// Held by a restore, and shared by those who save a note or a fact, who take no other lock meanwhile.
    Restore,
    /// Held while a new graph is filled.
    Rebuild,
    /// Held by the one writer of events, the word index and the graph.
    Capture,
    /// Held by the one writer of vectors.
    Vectors,
}

/// One line of state in a file of its own, for when the record cannot be opened, or a hook cannot afford to.
#[derive(Clone, Copy, Debug, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Flag {
    /// What the holder of the capture lock is doing.
    Activity,
    /// Why the last capture failed.
    Trouble,
    /// Why there is no embedding model.
    ModelTrouble,
    /// How many workers in a row have ended badly.
    Crashes,
    /// The last of them could not use `config.toml`.
    BadConfig,
    /// Its time is that of the last scan of the agents' folders.
    Scanned,
    /// Its time is that of the last check of the indexes' checksums.
    Verified,
}

impl Home {
    /// The user's own store, as `HANSARD_HOME` or the platform places it.
    pub fn from_environment(program: Option<Program>) -> Result<Self> {
        let base =
            etcetera::base_strategy::choose_native_strategy().context("cannot find the home folder; set HOME")?;
        let environment = Environment { home: base.home_dir().to_owned(), variables: std::env::vars_os().collect() };
        let (folder, config) = match environment.variable("HANSARD_HOME") {
            Some(folder) => (std::path::absolute(&folder)?, std::path::absolute(folder)?),
            // The roaming profile is no place for a database.
            None if cfg!(windows) => (base.cache_dir().join("hansard"), base.config_dir().join("hansard")),
            None => (base.data_dir().join("hansard"), base.config_dir().join("hansard")),
        };
        let cwd = std::env::current_dir().unwrap_or_else(|_| environment.home.clone());
        Ok(Self {
            folder,
            config: config.join("config.toml"),
            environment,
            cwd,
            program,
            reach: Reach::default(),
            warm: Arc::default(),
        })
    }

    /// A store that starts no worker, and sees only the agents below `user`.
    pub fn sealed(folder: &Path, user: &Path) -> Self {
        let environment = Environment { home: user.to_owned(), ..Environment::default() };
        Self {
            folder: folder.to_owned(),
            config: folder.join("config.toml"),
            environment,
            cwd: user.to_owned(),
            program: None,
            reach: Reach::default(),
            warm: Arc::default(),
        }
    }

    pub fn create(&self) -> Result<()> {
        platform::create_private_folder(&self.folder)
            .with_context(|| format!("cannot create the store at {}", self.folder.display()))
    }

    /// Whether an absolute path, which need not exist yet, leads into the store's folder.
    pub fn contains(&self, path: &Path) -> bool {
        let real = path.ancestors().find_map(|above| dunce::canonicalize(above).ok());
        real.zip(dunce::canonicalize(&self.folder).ok()).is_some_and(|(real, store)| real.starts_with(store))
    }

    /// It has a file for each space that the store is in, with the keys to it.
    pub fn spaces_folder(&self) -> PathBuf {
        self.folder.join("spaces")
    }

    pub fn record(&self) -> PathBuf {
        self.folder.join("hansard.db")
    }

    /// A record that is gone from a store that has had one must not pass for an empty store.
    fn has_record(&self) -> Result<bool> {
        let is_used = || self.generations("words").is_ok_and(|names| !names.is_empty());
        if self.record().try_exists()? {
            return Ok(true);
        }
        // The record is made before the index, so if the index is there the record must be by now.
        ensure!(
            !is_used() || self.record().exists(),
            "{} is missing; run `hansard restore BACKUP`, or move the folder away to start again",
            self.record().display()
        );
        Ok(false)
    }

    pub fn open_record(&self) -> Result<Record> {
        Ok(if self.has_record()? { Record::open_to_read(&self.record())? } else { Record::empty()? })
    }

    /// Opens the record for writing, and creates the store if need be.
    pub fn write_record(&self) -> Result<Record> {
        self.create()?;
        self.has_record()?;
        Ok(Record::open_to_write(&self.record())?)
    }

    pub fn hub(&self) -> Hub {
        let cache = self.environment.variable("HF_HUB_CACHE").unwrap_or_else(|| {
            let default = || self.environment.folder("XDG_CACHE_HOME", ".cache").join("huggingface");
            self.environment.variable("HF_HOME").unwrap_or_else(default).join("hub")
        });
        let endpoint = self.variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned());
        Hub { cache, endpoint, offline: self.is_set("HF_HUB_OFFLINE") }
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.environment
            .variables
            .get(std::ffi::OsStr::new(name))
            .and_then(|value| value.to_str())
            .filter(|value| !value.is_empty())
            .map(str::to_owned)
    }

    /// Whether an environment variable is switched on.
    pub fn is_set(&self, name: &str) -> bool {
        self.variable(name).is_some_and(|value| !matches!(value.to_lowercase().as_str(), "0" | "false" | "no" | "off"))
    }

    fn lock_file(&self, lock: Lock) -> io::Result<File> {
        File::options().create(true).append(true).read(true).open(self.folder.join(format!("{lock}.lock")))
    }

    /// Waits for the lock. It is held until the file is dropped.
    pub fn lock(&self, lock: Lock) -> Result<File> {
        self.create()?;
        let file = self.lock_file(lock)?;
        file.lock()?;
        Ok(file)
    }

    /// As [`Home::lock`], but others may share it.
    pub fn lock_shared(&self, lock: Lock) -> Result<File> {
        self.create()?;
        let file = self.lock_file(lock)?;
        file.lock_shared()?;
        Ok(file)
    }

    /// None if another process holds it.
    pub fn try_lock(&self, lock: Lock) -> io::Result<Option<File>> {
        let file = self.lock_file(lock)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn is_locked(&self, lock: Lock) -> bool {
        matches!(self.try_lock(lock), Ok(None))
    }

    fn flag_path(&self, flag: Flag) -> PathBuf {
        self.folder.join(format!("{flag}.flag"))
    }

    pub fn flag(&self, flag: Flag) -> Option<String> {
        fs::read_to_string(self.flag_path(flag)).ok()
    }

    /// None if it is not raised. One that was raised before the clock was set back counts as ancient, or whatever waits
    /// for it to age would wait until the clock had caught up.
    pub fn flag_age(&self, flag: Flag) -> Option<Duration> {
        let raised = self.flag_path(flag).metadata().ok()?.modified().ok()?;
        Some(match raised.elapsed() {
            Ok(age) => age,
            Err(ahead) if ahead.duration() < CLOCK_SLACK => Duration::ZERO,
            Err(_) => Duration::MAX,
        })
    }

    /// Flags are advisory, so a failure to write one is not an error.
    pub fn raise(&self, flag: Flag, text: &str) {
        let _ = fs::write(self.flag_path(flag), text);
    }

    pub fn lower(&self, flag: Flag) {
        let _ = fs::remove_file(self.flag_path(flag));
    }

    /// Logs a failure, and keeps it for `status` to show.
    pub fn report(&self, flag: Flag, error: &anyhow::Error) {
        self.raise(flag, &self.log(&format!("{error:#}")));
    }

    /// What a server tells its client of an error. A failure of the store is logged, and since its cause can name files,
    /// it is kept from a client that is confined to projects.
    pub fn explain(&self, error: &anyhow::Error) -> String {
        if let Some(Refusal::NotFound(_) | Refusal::Invalid(_) | Refusal::Conflict(_)) = error.downcast_ref() {
            return one_line(&format!("{error:#}"), 1000);
        }
        let logged = self.log(&format!("serving: {error:#}"));
        if self.reach.is_confined() {
            "the store cannot answer now; its owner's log says why".to_owned()
        } else {
            logged
        }
    }

    pub fn log_files(&self) -> [PathBuf; 2] {
        ["hansard.log", "hansard.log.old"].map(|name| self.folder.join(name))
    }

    /// Appends a line to the log, of which the last two files are kept. Returns it as written, without secrets.
    pub fn log(&self, message: &str) -> String {
        let [path, old] = self.log_files();
        if path.metadata().is_ok_and(|log| log.len() > LOG_BYTES) {
            let _ = fs::rename(&path, old);
        }
        let line = one_line(&Redactor::default().cleaned(message), 1000);
        let _ = File::options()
            .create(true)
            .append(true)
            .open(path)
            .and_then(|mut log| log.write_all(format!("{} {line}\n", Time::now()).as_bytes()));
        line
    }

    /// Deletes the generations of something derived that `keep` does not name.
    pub fn sweep(&self, prefix: &str, keep: &[&str]) -> io::Result<()> {
        for name in self.generations(prefix)? {
            if !keep.contains(&name.as_str()) {
                // Windows refuses while a search has the files open. The next sweep tries again.
                let _ = fs::remove_dir_all(self.folder.join(name));
            }
        }
        Ok(())
    }

    pub fn generations(&self, prefix: &str) -> io::Result<Vec<String>> {
        let names = fs::read_dir(&self.folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        names.filter(|name| name.as_ref().map_or(true, |name| name.starts_with(&format!("{prefix}-")))).collect()
    }
}

/// A name for a new generation's folder.
pub fn new_generation(prefix: &str) -> String {
    format!("{prefix}-{:08x}", fastrand::u32(..))
}
