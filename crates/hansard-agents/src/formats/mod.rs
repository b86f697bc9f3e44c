//! The formats that hold history but belong to no agent.

pub mod chat_export;
pub mod documents;
pub mod generic;
