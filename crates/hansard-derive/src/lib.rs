//! All that follows the record by watermark: the word index, the vectors and the graph.
//!
//! Each keeps its watermark in its own commit, so catching up after a crash is the ordinary path. [`commands`] reads
//! what a shell command and its output say, from which most of the graph is made.
//!
//! Something new here must be called from the engine's `indexing` and `erase::purge`, or forgotten text stays in it,
//! and from the core's upkeep, doctor and status.

pub mod commands;
mod entries;
pub mod graph;
pub mod vectors;
pub mod words;

pub use self::entries::{event_entry, note_entry};
