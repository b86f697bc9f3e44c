//! The command line: `commands` defines it, `dispatch` runs it, and most other modules hold one group of commands.

mod actor;
mod arguments;
mod commands;
mod curation;
mod data;
mod dispatch;
mod graph;
mod ingest;
mod manual;
mod notes;
mod projects;
mod recall;
mod serve;
mod setup;
mod sync;
mod tokens;

pub use self::dispatch::run;
