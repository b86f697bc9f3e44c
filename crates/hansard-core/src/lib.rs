//! The library behind every interface. It never prints, never ends its process, and starts another only if it is told
//! how. The command line, the hook, MCP and HTTP are thin layers over [`Hansard`].
//!
//! The crates that do the work are re-exported here, so that a caller needs only this one.

mod access;
pub mod doctor;
mod facade;
pub mod hook;
mod ingest;
pub mod requests;
mod saving;
pub mod status;
pub mod worker;

pub use hansard_agents::{SOURCES, mended_json};
pub use hansard_curate as curate;
pub use hansard_derive as derive;
pub use hansard_engine as engine;
pub use hansard_home as home;
pub use hansard_model::Environment;
pub use hansard_notes as notes;
pub use hansard_projects as projects;
pub use hansard_recall as recall;
pub use hansard_request as request;
pub use hansard_sync as sync;
pub use hansard_transfer as transfer;

pub use self::facade::Hansard;
pub use self::ingest::ingest;
