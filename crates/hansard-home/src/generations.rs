//! The generations of what is derived from the record. Each is a folder in the store, named `PREFIX-ID`.

use std::{fs, io};

use crate::home::Home;

/// A name for a new generation's folder.
pub fn new_generation(prefix: &str) -> String {
    format!("{prefix}-{:08x}", fastrand::u32(..))
}

impl Home {
    /// Deletes the folders named `PREFIX-…` that `keep` does not name: old generations, and leftover scratch folders.
    pub fn sweep(&self, prefix: &str, keep: &[&str]) -> io::Result<()> {
        for name in self.generations(prefix)? {
            if !keep.contains(&name.as_str()) {
                // Windows refuses while a search has the files open. The next sweep tries again.
                let _ = fs::remove_dir_all(self.folder.join(name));
            }
        }
        Ok(())
    }

    /// The names in the store's folder that start with the prefix and a dash.
    pub fn generations(&self, prefix: &str) -> io::Result<Vec<String>> {
        let start = format!("{prefix}-");
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if name.starts_with(&start) {
                names.push(name);
            }
        }
        Ok(names)
    }
}
