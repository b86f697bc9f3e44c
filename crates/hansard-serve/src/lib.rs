//! Hansard's servers: the JSON API, the viewer and MCP over HTTP, and MCP on stdin and stdout.
//!
//! They answer from a [`Backend`](hansard_core::requests::Backend), and know nothing of how it keeps its data. The
//! program that runs them handles signals, tells the user where they listen, and ends the process.

mod http;
mod idle;
mod mcp;
mod needs;
mod schema;

pub use self::http::{HttpServer, HttpSettings};
pub use self::mcp::serve_stdio;
