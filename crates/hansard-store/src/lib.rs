//! The record: SQLite in WAL mode, with event text in zstd blocks. Everything else in a store is derived from it.
//!
//! Reads are methods of [`Record`] and fetch bounded pages, so that no read transaction outlives a call. Writes are
//! methods of [`Tx`].

mod append;
mod block;
mod check;
mod checksums;
mod clues;
mod confine;
mod events;
mod facts;
mod figures;
mod files;
mod follow;
mod jobs;
mod names;
mod notes;
mod projects;
mod record;
mod remove;
mod sessions;
mod sharing;
mod sql;
mod transaction;

pub use append::Appended;
pub use block::Packed;
pub use clues::{Checkout, Clue, Decision, RemoteMark};
pub use events::{Direction, EventRow, StoredEvent};
pub use figures::{Grouping, Sums};
pub use files::{FileState, UnreadRecord};
pub use follow::{Change, Delta};
pub use jobs::{Job, JobKind, ModelCall, Spent};
pub use notes::StoredNote;
pub use projects::{Address, Folder, Project, Tie, name_of};
pub use record::{FORMAT, Record};
pub use remove::{Erasure, Tombstone};
pub use sessions::{Session, SessionFilter, Thread};
pub use transaction::{Totals, Tx};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the record cannot be used: {0}")]
    Sqlite(rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the record is damaged ({0}); run `hansard doctor`")]
    Damaged(String),
    #[error("the disk is full; free some space and run the command again. Nothing that was stored is lost")]
    Full,
    #[error("this store has format {0}, which a newer Hansard wrote; upgrade Hansard to open it")]
    Newer(u32),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{DatabaseCorrupt, DiskFull, NotADatabase};
        match error.sqlite_error_code() {
            Some(DiskFull) => Self::Full,
            Some(DatabaseCorrupt | NotADatabase) => Self::Damaged(error.to_string()),
            _ => Self::Sqlite(error),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(_: serde_json::Error) -> Self {
        Self::Damaged("a row holds unreadable JSON".to_owned())
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
