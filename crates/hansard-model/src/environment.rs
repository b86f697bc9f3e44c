//! The surroundings of a process, as a value, so that nothing below the binary reads them for itself.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The user's home folder and environment variables, which together say where agents and Hansard keep their files.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub home: PathBuf,
    pub variables: HashMap<OsString, OsString>,
}

impl Environment {
    /// The path in a variable, with a leading `~` expanded. None if it is unset or empty.
    pub fn variable(&self, name: &str) -> Option<PathBuf> {
        let value = self.variables.get(&OsString::from(name)).filter(|value| !value.is_empty())?;
        let path = Path::new(value);
        match path.strip_prefix("~") {
            Ok(below_home) => Some(self.home.join(below_home)),
            Err(_) => Some(path.to_owned()),
        }
    }

    /// The folder that `variable` names, or else `default` below the home folder.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        self.variable(variable).unwrap_or_else(|| self.home.join(default))
    }
}
