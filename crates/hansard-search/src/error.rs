//! What can go wrong with either index.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the word index: {0}")]
    Index(tantivy::TantivyError),
    #[error("the word index could not be written; if the disk is full, free some space and run the command again")]
    Unwritten,
    #[error("{0}")]
    Damaged(&'static str),
}

impl From<tantivy::TantivyError> for Error {
    fn from(error: tantivy::TantivyError) -> Self {
        match error {
            // All that Tantivy says of a failed write on one of its threads is that the thread has ended.
            tantivy::TantivyError::ErrorInThread(_) => Self::Unwritten,
            error => Self::Index(error),
        }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
