//! Results as text, for a person at a terminal and for a model over MCP alike. Nothing here prints.
//!
//! Each module but `style`, `text` and `words` implements [`Render`] for one family of results.

mod curation;
mod data;
mod graph;
mod notes;
mod recall;
mod store;
mod style;
mod sync;
mod text;
mod tokens;
mod words;

pub use self::data::describe_forgotten;
pub use self::style::{BAD, BOLD, DIM, MATCH, PLAIN, REF};
pub use self::text::{Render, Text};
