//! Stores [`Line`](crate::Line)s through the same gate, redaction and checks for duplicates as capture. Loading only
//! ever adds to the record.

mod imported;
mod loader;
mod store;

pub use self::imported::Imported;
pub use self::loader::Loader;
