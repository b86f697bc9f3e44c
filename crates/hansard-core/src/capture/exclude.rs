//! What the user has asked never to be recorded.

use std::path::Path;

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::config::Config;
use crate::home::Home;
use crate::project::slashed;

pub struct Exclusions(GlobSet);

impl Exclusions {
    /// As in `.gitignore`, a pattern that is not an absolute path matches at any depth, and covers all that is below.
    pub fn new(config: &Config, home: &Home) -> Result<Self> {
        let mut set = GlobSetBuilder::new();
        for pattern in &config.capture.exclude {
            let glob = match slashed(pattern.trim()) {
                glob if glob == "~" || glob.starts_with("~/") => {
                    globset::escape(&slashed(&home.places.home.to_string_lossy())) + &glob[1..]
                }
                glob if Path::new(&glob).has_root() => glob,
                glob => format!("**/{glob}"),
            };
            for glob in [format!("{glob}/**"), glob.trim_end_matches("/**").to_owned()] {
                let built = GlobBuilder::new(&glob).literal_separator(true).case_insensitive(true).build();
                set.add(built.with_context(|| format!("capture.exclude has a bad pattern, `{pattern}`"))?);
            }
        }
        Ok(Self(set.build()?))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes a path, or a remote as in `github.com/owner/name`.
    pub fn covers(&self, name: &str) -> bool {
        !self.is_empty() && self.0.is_match(slashed(name))
    }
}
