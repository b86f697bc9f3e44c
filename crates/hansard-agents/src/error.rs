//! How reading fails: an [`Error`] ends the read of a file, and a [`Skip`] passes over one record.

use hansard_model::text::one_line;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Zip(#[from] zip::result::ZipError),
    #[error("{0}")]
    Malformed(String),
    #[error("the reader was told to stop")]
    Stopped,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A record's type is quoted in a report only if it has at most this many bytes.
const LONGEST_TYPE: usize = 60;

/// Why a record gave nothing.
pub enum Skip {
    Json(serde_json::Error),
    /// A type that this version has never seen, which may hold conversation.
    Unknown(String),
    Invalid(&'static str),
}

impl From<serde_json::Error> for Skip {
    fn from(error: serde_json::Error) -> Self {
        Self::Json(error)
    }
}

impl Skip {
    /// Says what is wrong without quoting the record, which may hold a secret.
    pub fn reason(&self) -> String {
        match self {
            Self::Json(error) if error.is_data() => "a field has an unexpected type".to_owned(),
            Self::Json(_) => "not valid JSON, or nested over 128 deep".to_owned(),
            // A long type is left out and not cut short, since redaction would not recognise half of a secret.
            Self::Unknown(kind) if kind.len() > LONGEST_TYPE => "unknown record type".to_owned(),
            Self::Unknown(kind) => format!("unknown record type `{}`", one_line(kind, 4 * LONGEST_TYPE)),
            Self::Invalid(reason) => (*reason).to_owned(),
        }
    }
}
