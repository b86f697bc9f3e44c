//! Sharing, through storage that people already have. `docs/sharing.md` describes the protocol.
//!
//! Each device appends sealed bundles to a folder of its own, and reads the others' from a cursor. One sync follows a
//! change of key, meets new devices, pulls, pushes, and then rewrites or merges this device's older bundles.

mod apply;
mod bundle;
mod chain;
mod folder;
mod link;
mod manage;
mod projects;
mod pull;
mod push;
mod remote;
mod rewrite;
mod roster;
mod s3;
mod s3_http;
mod screen;
mod seal;
mod share;
mod sharing;
mod space;
mod vectors;
mod view;

pub use self::bundle::{Entry, Vector, read_bundle, read_lines};
pub use self::link::{chore, sync};
pub use self::remote::Traffic;
pub use self::share::ShareRequest;
pub use self::sharing::Sharing;
pub use self::view::{DeviceView, Joined, Refused, SharePreview, SpaceStatus, SpaceSynced, Synced};
