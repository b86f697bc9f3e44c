//! A store's folder, and how the processes that use it get along: settings, locks, the spool, and opening the record.
//!
//! A [`Home`] says where a store is. A [`Store`] is one that has been opened for a request, and a [`Writer`] holds the
//! right to write its events.

pub mod config;
mod due;
mod flags;
mod generations;
mod health;
mod home;
mod locks;
mod log;
pub mod off_record;
pub mod platform;
mod reach;
mod record;
pub mod redact;
mod spool;
mod store;
mod threads;
mod tokens;
mod variables;
mod wake;
mod warm;
mod writer;

pub use self::due::Due;
pub use self::flags::Flag;
pub use self::generations::new_generation;
pub use self::home::{Home, Program};
pub use self::locks::Lock;
pub use self::reach::Reach;
pub use self::spool::Hint;
pub use self::store::Store;
pub use self::threads::{cores, half_the_cores, locked};
pub use self::tokens::{Token, TokenSecret};
pub use self::warm::Warm;
pub use self::writer::Writer;
