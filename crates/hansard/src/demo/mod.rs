//! `hansard demo`: the real pipeline over a small made-up history, in a temporary store.

mod store;
mod tour;
mod transcripts;

#[cfg(test)]
pub use self::store::build;
pub use self::tour::{run, view};
