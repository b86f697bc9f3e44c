//! The record: SQLite in WAL mode, with event text in zstd blocks. Everything else in a store is derived from it.
//!
//! Reads are methods of [`Record`] and fetch bounded pages, so that no read transaction outlives a call. Writes are
//! methods of [`Tx`]. Those two types are defined in `record` and `transaction`, and each other module adds the
//! methods for its own tables.

mod append;
mod block;
mod change;
mod check;
mod checksums;
mod clues;
mod confine;
mod copy;
mod erasure;
mod error;
mod events;
mod facts;
mod figures;
mod files;
mod follow;
mod jobs;
mod names;
mod notes;
mod open;
mod projects;
mod record;
mod remove;
mod resolve;
mod sessions;
mod settings;
mod sharing;
mod sql;
mod tally;
mod tombstones;
mod transaction;
mod turnstile;
mod upkeep;

pub use append::Appended;
pub use block::Packed;
pub use change::{Change, Changed};
pub use clues::{Checkout, Clue, Decision, RemoteMark};
pub use erasure::Erasure;
pub use error::{Error, Result};
pub use events::{Direction, EventRow, StoredEvent};
pub use figures::{Grouping, Sums};
pub use files::{FileState, UnreadRecord};
pub use follow::Delta;
pub use jobs::{Job, JobKind, JobSubject, ModelCall, Spent};
pub use notes::StoredNote;
pub use open::FORMAT;
pub use projects::{Address, Folder, Project, Tie, name_of};
pub use record::Record;
pub use sessions::{Session, SessionFilter, Thread};
pub use tombstones::Tombstone;
pub use transaction::{Totals, Tx};
