//! Opening the files that a transcript, a hook or a repository names. A pipe or a device would never give its end.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub fn check_is_regular(path: &Path) -> io::Result<()> {
    if path.metadata()?.is_file() { Ok(()) } else { Err(io::Error::other("it is not a regular file")) }
}

pub fn open_regular(path: &Path) -> io::Result<File> {
    check_is_regular(path)?;
    File::open(path)
}

/// All of a small file.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    open_regular(path)?.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
