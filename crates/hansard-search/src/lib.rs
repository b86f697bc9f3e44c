//! Search by word and by meaning: the tokenizer, the two indexes, the ranker and snippets.
//!
//! The unit of both indexes is the passage, a piece of an event or a note. Neither index holds text: the ranker asks
//! its caller for it, so every hit is checked against the record.
//!
//! A search reads a [`Query`], gets [`Matches`] from a [`Searcher`] and [`Near`] passages from the [`Vectors`], joins
//! them with [`rank()`], and cuts a [`Snippet`] for each hit. The weights and thresholds are all in `tuning.rs`.

mod code;
mod dates;
mod directory;
mod error;
mod evidence;
mod filter;
mod index;
mod matches;
mod matching;
mod merging;
mod passage;
mod query;
mod rank;
mod schema;
mod searcher;
mod snippet;
#[cfg(test)]
mod testing;
mod tokens;
mod tuning;
mod vectors;
mod word_order;
mod words;

pub use code::Code;
pub use error::{Error, Result};
pub use evidence::{Evidence, Ranked};
pub use filter::Filter;
pub use index::{Index, IndexWriter};
pub use matches::Matches;
pub use matching::Effort;
pub use passage::{Entry, PassageKey, Position, passages};
pub use query::Query;
pub use rank::{Corpus, Ranking, SessionFacts, Wanted, rank};
pub use searcher::Searcher;
pub use snippet::Snippet;
pub use vectors::{Coverage, Near, Vectors};
pub use words::terms;
