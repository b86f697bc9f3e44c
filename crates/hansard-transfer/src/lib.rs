//! Moving the record in and out as files: export and import, backup and restore, salvage, and other tools' stores.

mod backup;
mod export;
mod foreign;
mod import;
mod markdown;
mod salvage;
mod selection;
mod transfer;

pub use self::backup::{Copied, restore};
pub use self::salvage::{Salvaged, salvage};
pub use self::selection::ExportRequest;
pub use self::transfer::Transfer;
