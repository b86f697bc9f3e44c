//! Replaces this store's older bundles: `forgotten` those that hold something forgotten, and `merge` runs of small
//! ones.
//!
//! The replacement is written before the originals are deleted, so a kill leaves both, and the next run finishes.

mod clean;
mod forgotten;
mod merge;
mod own_bundles;
