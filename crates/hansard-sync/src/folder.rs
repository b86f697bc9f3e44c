//! A space in a folder: a network share, or one that Syncthing or Dropbox copies around.
//!
//! Files take the permissions of the space's folder, since teammates must read them and our umask would forbid it.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::storage::{Object, Storage};

/// How the name of a file begins until it is whole.
pub const DRAFT: &str = ".draft";

pub struct Folder {
    root: PathBuf,
    permissions: fs::Permissions,
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

impl Folder {
    /// The folder is never created here: a missing one is most likely a share that is not mounted.
    pub fn open(root: &Path) -> Result<Self> {
        let metadata = root.metadata().with_context(|| format!("cannot reach the folder {}", root.display()))?;
        Ok(Self { root: root.to_owned(), permissions: metadata.permissions() })
    }

    /// Gives a path the permissions of the space's folder, except that a file is never executable.
    /// Some file systems have no permissions to set, which is no reason to fail.
    fn copy_permissions_to(&self, path: &Path) {
        let permissions = self.permissions.clone();
        #[cfg(unix)]
        let permissions = {
            use std::os::unix::fs::PermissionsExt;
            const ALL_BITS: u32 = 0o7777;
            const READ_AND_WRITE_BITS: u32 = 0o666;
            let mask = if path.is_dir() { ALL_BITS } else { READ_AND_WRITE_BITS };
            fs::Permissions::from_mode(permissions.mode() & mask)
        };
        let _ = fs::set_permissions(path, permissions);
    }

    fn create_folder(&self, path: &Path) -> io::Result<()> {
        if path == self.root || path.is_dir() {
            return Ok(());
        }
        if let Some(parent) = path.parent() {
            self.create_folder(parent)?;
        }
        // Another device may have just created it.
        if let Err(error) = fs::create_dir(path)
            && !path.is_dir()
        {
            return Err(error);
        }
        self.copy_permissions_to(path);
        Ok(())
    }
}

impl Storage for Folder {
    fn list(&self, folder: &str, after: &str, _: Option<String>) -> Result<(Vec<Object>, Option<String>)> {
        let Some(entries) = unless_missing(self.root.join(folder).read_dir())? else {
            return Ok((Vec::new(), None));
        };
        let mut objects = Vec::new();
        for entry in entries {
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
        self.copy_permissions_to(draft.path());
        match draft.persist_noclobber(&path) {
            Ok(_) => {}
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => return Ok(false),
            Err(failure) => return Err(failure.into()),
        }
        // This puts the new name on the disk. It may fail, since Windows cannot open a folder.
        let _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
        Ok(true)
    }

    fn delete(&self, name: &str) -> Result<()> {
        unless_missing(fs::remove_file(self.root.join(name)))?;
        Ok(())
    }
}
