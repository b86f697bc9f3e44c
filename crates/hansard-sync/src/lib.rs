//! Sharing, through storage that people already have. `docs/sharing.md` describes the protocol.
//!
//! Each device appends sealed bundles to a folder of its own, and reads the others' from a cursor. One sync follows a
//! change of key, meets new devices, pulls, pushes, and then rewrites or merges this device's older bundles.
//!
//! - `steps` has that order, and is the place to start reading. `schedule` says when the worker syncs.
//! - `chain`, `cards`, `clones`, `pull`, `push` and `rewrite` are the steps. Each is a method of `visit::SpaceVisit`.
//! - `seal`, `bundle`, `roster`, `peer` and `join_key` are the formats, and `remote` is the storage that holds them.
//! - `space` and `state` are what a store keeps of a space.
//! - `manage`, `share` and `status` are the methods of [`Sharing`], and `view` has their answers.

mod append;
mod bundle;
mod cards;
mod chain;
mod clones;
mod folder;
mod join_key;
mod manage;
mod peer;
mod projects;
mod pull;
mod push;
mod remote;
mod rewrite;
mod roster;
mod s3;
mod s3_http;
mod schedule;
mod seal;
mod share;
mod sharing;
mod space;
mod state;
mod status;
mod steps;
mod storage;
mod vectors;
mod view;
mod visit;

pub use self::bundle::{BundleEntry, Vector, read_bundle, read_lines};
pub use self::remote::Traffic;
pub use self::schedule::chore;
pub use self::share::ShareRequest;
pub use self::sharing::Sharing;
pub use self::steps::sync;
pub use self::view::{DeviceView, Joined, Refused, SharePreview, SpaceStatus, SpaceSynced, Synced};
