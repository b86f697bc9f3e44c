//! Where a store lives. The other modules of this crate each add the methods for their own files in it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use etcetera::base_strategy::choose_native_strategy;
use hansard_model::Environment;

use crate::platform;
use crate::reach::Reach;
use crate::warm::Warm;

/// A store's folder, and the surroundings of the process that uses it.
#[derive(Clone, Debug)]
pub struct Home {
    pub folder: PathBuf,
    /// The path of `config.toml`.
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

impl Home {
    /// The user's own store, as `HANSARD_HOME` or the platform places it.
    pub fn from_environment(program: Option<Program>) -> Result<Self> {
        let base = choose_native_strategy().context("cannot find the home folder; set HOME")?;
        let environment = Environment { home: base.home_dir().to_owned(), variables: std::env::vars_os().collect() };
        let (folder, config_folder) = match environment.variable("HANSARD_HOME") {
            Some(folder) => (std::path::absolute(&folder)?, std::path::absolute(folder)?),
            // The roaming profile is no place for a database.
            None if cfg!(windows) => (base.cache_dir().join("hansard"), base.config_dir().join("hansard")),
            None => (base.data_dir().join("hansard"), base.config_dir().join("hansard")),
        };
        let cwd = std::env::current_dir().unwrap_or_else(|_| environment.home.clone());
        Ok(Self {
            folder,
            config: config_folder.join("config.toml"),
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

    /// Makes the store's folder, which only the user may read, unless it is there.
    pub fn create(&self) -> Result<()> {
        platform::create_private_folder(&self.folder)
            .with_context(|| format!("cannot create the store at {}", self.folder.display()))
    }

    /// Whether an absolute path, which need not exist yet, leads into the store's folder.
    pub fn contains(&self, path: &Path) -> bool {
        let Some(real) = path.ancestors().find_map(|above| dunce::canonicalize(above).ok()) else { return false };
        dunce::canonicalize(&self.folder).is_ok_and(|store| real.starts_with(store))
    }

    /// The folder with a file for each space that the store is in, with the keys to it.
    pub fn spaces_folder(&self) -> PathBuf {
        self.folder.join("spaces")
    }
}
