//! What can go wrong with the record.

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

pub(crate) fn damaged(what: impl std::fmt::Display) -> Error {
    Error::Damaged(what.to_string())
}
