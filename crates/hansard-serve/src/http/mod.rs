//! The viewer, the JSON API, MCP and metrics on one port.
//!
//! One thread does all the networking. A request passes `guard`, then opens the back end on a blocking thread, which
//! builds the whole reply before any of it is sent. So a slow client never holds a read transaction.

mod api;
mod assets;
mod body;
mod caller;
mod connections;
mod diff;
mod endpoint;
mod failure;
mod guard;
mod limits;
mod listener;
mod markup;
mod mcp;
mod metrics;
mod openapi;
mod scrape;
mod server;

pub use self::listener::{HttpServer, HttpSettings};
