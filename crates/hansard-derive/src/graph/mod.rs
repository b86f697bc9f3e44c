//! The knowledge graph, derived from the record with no model, in a SQLite file of its own.
//!
//! Each edge has an owner, the session or note that it came from, so when events change, that owner's edges are dropped
//! and derived again. A rebuild fills a new file beside the live one; a reset swaps in an empty one.
//!
//! `build` writes a [`Graph`], and `generations` says which one is live. Recall reads it through `lookups`, and people
//! through the methods of [`LiveGraph`] in `query`, `walk` and `export`.

mod build;
mod export;
mod generations;
mod live;
mod lookups;
mod query;
mod rows;
mod store;
mod walk;

pub use self::export::Format;
pub use self::generations::{keep_up_during, purge, start_again, sweep, verify};
pub use self::live::{GraphStats, LiveGraph};
pub use self::query::{EdgeView, NodeView};
pub use self::rows::{Edge, Node, NodeKind, Relation};
pub use self::store::Graph;
pub use self::walk::{Limits, Subgraph};
