//! From transcripts to the record, and on to what is derived from it.
//!
//! Readers parse, redact and compress on many cores; one thread commits; the word index follows the record on threads
//! of its own. Whoever holds the capture lock runs this, be it the worker or a command in the foreground.
//!
//! `run` has the order of the steps. A file that has changed becomes a `Task`, which `read` turns into batches of
//! [`ReadyRun`]s, which `commit` stores.

mod backfill;
mod commit;
mod documents;
mod hints;
mod ingested;
mod read;
mod ready;
mod run;
mod state;
mod targets;
mod task;

pub use self::ingested::Ingested;
pub use self::ready::{ReadyRun, store_run};
pub use self::run::capture;
pub use self::targets::Targets;
pub use self::task::stored_path;
