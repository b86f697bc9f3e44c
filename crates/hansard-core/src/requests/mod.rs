//! What a server may ask of whatever stands behind it.
//!
//! A server holds a [`Backend`], which opens [`Requests`] for each caller. [`LocalBackend`] answers from a store on
//! this machine. Another back end needs no record: it only has to give the same replies.

mod backend;
mod inputs;
mod interface;
mod local;

pub use self::backend::{Backend, Work};
pub use self::inputs::{
    EventRequest, FactsRequest, NeighboursRequest, NodesRequest, NoteEdit, NotesRequest, PathRequest, SeenNote,
    SessionsRequest, WalkRequest,
};
pub use self::interface::{IsWired, Requests};
pub use self::local::LocalBackend;
