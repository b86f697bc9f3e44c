//! The terminal browser: type to search, see the hit in context, and read, copy or resume it.

mod browser;
mod draw;
mod event_loop;
mod finder;
mod highlight;
mod keys;
mod reader;

pub use self::event_loop::{has_terminal, run};
