//! Looking at one file: its name, whether it has changed, and opening it safely.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use hansard_model::Time;

/// What changes when a file does, without reading it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    /// Nanoseconds since the epoch.
    pub modified: i64,
}

impl Stamp {
    /// A database's stamp covers its write-ahead log, where new rows land first.
    pub fn of(path: &Path) -> io::Result<Self> {
        let own = Self::of_one_file(path)?;
        if has_extension(path, "db")
            && let Ok(log) = Self::of_one_file(&path.with_extension("db-wal"))
            && log.size > 0
        {
            return Ok(Self { size: own.size + log.size, modified: own.modified.max(log.modified) });
        }
        Ok(own)
    }

    fn of_one_file(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        let since_epoch = metadata.modified()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
        Ok(Self { size: metadata.len(), modified: since_epoch.as_nanos() as i64 })
    }

    pub fn time(self) -> Time {
        const NANOSECONDS_PER_MILLISECOND: i64 = 1_000_000;
        Time(self.modified / NANOSECONDS_PER_MILLISECOND)
    }
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The name of the folder `levels` above the file.
pub fn folder_name(path: &Path, levels: usize) -> String {
    path.ancestors().nth(levels).and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned()
}

/// Check any path that a transcript, a hook or a repository names, because reading a pipe or a device may never end.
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

pub fn is_compressed(path: &Path) -> bool {
    has_extension(path, "zst")
}

/// The file's contents, decompressed if its name says so.
pub fn open_decompressed(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = File::open(path)?;
    Ok(if is_compressed(path) { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) })
}
