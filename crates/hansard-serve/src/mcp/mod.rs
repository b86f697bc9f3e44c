//! The Model Context Protocol, on the official SDK.

mod incoming;
mod server;
mod stdio;
pub mod tools;

pub use self::server::ToolServer;
pub use self::stdio::serve_stdio;
