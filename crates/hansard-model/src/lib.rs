//! The types that every part of Hansard shares. Nothing here reads or writes a store.

#[macro_use]
mod serialise;

mod batch;
mod environment;
mod event;
pub mod fault;
mod id;
mod note;
mod row_id;
mod session;
pub mod shell;
pub mod text;
mod time;
mod watermark;

pub use batch::{Batch, Cursor, FolderClue, Omissions, Run, Unread, Withheld};
pub use environment::Environment;
pub use event::{Details, Event, Kind};
pub use id::{Ref, RefKind, Uid};
pub use note::{Fact, Note, NoteKind, NoteState, Origin, TaskStatus};
pub use row_id::{AddressId, ProjectId, SessionId, ThreadId};
pub use session::{SessionInfo, Tokens};
pub use time::Time;
pub use watermark::{Seq, Watermark};

/// The tag around everything that Hansard injects, by which capture knows to leave it out.
pub const RECALL_TAG: &str = "hansard-recall";
