//! The table of formats.

mod chat_export;
mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod database;
mod documents;
mod gemini;
mod generic;
mod hermes;
mod opencode;
mod pi;

pub(crate) use chat_export::{SOURCE as CHAT_EXPORTS, is_other_zip};
pub use database::Database;
pub use documents::SOURCE as DOCUMENTS;
pub(crate) use documents::is_document;

use crate::Source;

/// In the order in which a file is offered to them.
pub static SOURCES: &[&Source] = &[
    &codex::SOURCE,
    &copilot::SOURCE,
    &gemini::SOURCE,
    &claude_code::SOURCE,
    &pi::SOURCE,
    &chat_export::SOURCE,
    &generic::SOURCE,
    &cursor::SOURCE,
    &opencode::SOURCE,
    &hermes::SOURCE,
    &DOCUMENTS,
];
