//! Imports the stores of other memory tools.
//!
//! To add a tool, write a file that defines a `Tool`, and list it in `TOOLS` in `recognise.rs`. Its reader takes rows
//! from a `ForeignStore`, and hands events, notes and facts to an `Importer`.

mod agentmemory;
mod claude_mem;
mod fields;
mod import;
mod importer;
mod mempalace;
mod recognise;
mod rememora;
mod store;
mod tool;

pub(crate) use self::import::import;
pub(crate) use self::recognise::stores_at;
