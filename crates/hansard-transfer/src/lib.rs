//! Moves the record in and out as files: export and import, backup and restore, salvage, and other tools' stores.
//!
//! Most of it is reached through [`Transfer`]. [`restore()`] and [`salvage()`] take only the store's folder, since they
//! must work when its record cannot be opened.

mod backup;
mod copied;
mod destination;
mod export;
mod foreign;
mod format;
mod import;
mod lines;
mod markdown;
mod restore;
mod salvage;
mod selection;
mod transfer;

pub use self::copied::Copied;
pub use self::restore::restore;
pub use self::salvage::{Salvaged, salvage};
pub use self::selection::ExportRequest;
pub use self::transfer::Transfer;
