//! Search by word and by meaning: the tokenizer, the two indexes, the ranker and snippets.
//!
//! The unit of both indexes is the passage, a piece of an event or a note. Neither index holds text: the ranker asks
//! its caller for it, so every hit is checked against the record.

mod code;
mod dates;
mod directory;
mod index;
mod matching;
mod merging;
mod passage;
mod query;
mod rank;
mod snippet;
mod tokens;
mod vectors;
mod words;

pub use code::Code;
pub use index::{Entry, Index, IndexWriter, Searcher};
pub use matching::{Effort, Matches};
pub use passage::{Filter, PassageKey, Position, passages};
pub use query::Query;
pub use rank::{Corpus, Evidence, Ranked, Ranking, SessionFacts, Wanted, rank};
pub use snippet::Snippet;
pub use vectors::{Coverage, Near, Vectors};
pub use words::terms;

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
