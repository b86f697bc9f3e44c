//! A space in a folder: a network share, or one that Syncthing or Dropbox copies around.
//!
//! Files take the permissions of the space's folder, since teammates must read them and our umask would forbid it.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::remote::{Object, Storage};

/// How the name of a file begins until it is whole.
pub const DRAFT: &str = ".draft";

pub struct Folder {
    root: PathBuf,
    permissions: fs::Permissions,
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    result.map(Some).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(None) } else { Err(error) })
}

impl Folder {
    /// The folder is never created here: a missing one is most likely a share that is not mounted.
    pub fn open(root: &Path) -> Result<Self> {
        let metadata = root.metadata().with_context(|| format!("cannot reach the folder {}", root.display()))?;
        Ok(Self { root: root.to_owned(), permissions: metadata.permissions() })
    }

    /// Some file systems have no permissions to set, which is no reason to fail.
    fn open_up(&self, path: &Path) {
        let permissions = self.permissions.clone();
        #[cfg(unix)]
        let permissions = {
            use std::os::unix::fs::PermissionsExt;
            fs::Permissions::from_mode(permissions.mode() & if path.is_dir() { 0o7777 } else { 0o666 })
        };
        let _ = fs::set_permissions(path, permissions);
    }

    fn create_folder(&self, path: &Path) -> io::Result<()> {
        if path != self.root && !path.is_dir() {
            path.parent().map_or(Ok(()), |parent| self.create_folder(parent))?;
            fs::create_dir(path).or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })?;
            self.open_up(path);
        }
        Ok(())
    }
}

impl Storage for Folder {
    fn list(&self, folder: &str, after: &str, _: Option<String>) -> Result<(Vec<Object>, Option<String>)> {
        let mut objects = Vec::new();
        for entry in unless_missing(self.root.join(folder).read_dir())?.into_iter().flatten() {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.as_str() > after
                && let Some(file) = unless_missing(entry.metadata())?.filter(fs::Metadata::is_file)
            {
                objects.push(Object { name, size: file.len(), version: format!("{:?}", file.modified().ok()) });
            }
        }
        Ok((objects, None))
    }

    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(unless_missing(fs::read(self.root.join(name)))?)
    }

    fn create(&self, name: &str, bytes: &[u8]) -> Result<bool> {
        let path = self.root.join(name);
        let folder = path.parent().unwrap_or(&self.root);
        self.create_folder(folder)?;
        let mut draft = tempfile::Builder::new().prefix(DRAFT).tempfile_in(folder)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        self.open_up(draft.path());
        match draft.persist_noclobber(&path) {
            Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => return Ok(false),
            result => drop(result?),
        }
        // Windows cannot open a folder.
        let _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
        Ok(true)
    }

    fn delete(&self, name: &str) -> Result<()> {
        Ok(unless_missing(fs::remove_file(self.root.join(name))).map(drop)?)
    }
}
