//! What the environment's variables say to a store.

use std::ffi::OsStr;
use std::path::PathBuf;

use hansard_embed::Hub;

use crate::home::Home;

const DEFAULT_HUB: &str = "https://huggingface.co";

impl Home {
    /// None if it is unset, empty or not text.
    pub fn variable(&self, name: &str) -> Option<String> {
        let value = self.environment.variables.get(OsStr::new(name))?.to_str()?;
        if value.is_empty() { None } else { Some(value.to_owned()) }
    }

    /// Whether an environment variable is switched on.
    pub fn is_set(&self, name: &str) -> bool {
        self.variable(name).is_some_and(|value| !matches!(value.to_lowercase().as_str(), "0" | "false" | "no" | "off"))
    }

    /// Where models come from and are kept, by the same variables that Hugging Face's own tools read.
    pub fn hub(&self) -> Hub {
        Hub {
            cache: self.hub_cache(),
            endpoint: self.variable("HF_ENDPOINT").unwrap_or_else(|| DEFAULT_HUB.to_owned()),
            offline: self.is_set("HF_HUB_OFFLINE"),
        }
    }

    fn hub_cache(&self) -> PathBuf {
        if let Some(cache) = self.environment.variable("HF_HUB_CACHE") {
            return cache;
        }
        let default = || self.environment.folder("XDG_CACHE_HOME", ".cache").join("huggingface");
        self.environment.variable("HF_HOME").unwrap_or_else(default).join("hub")
    }
}
