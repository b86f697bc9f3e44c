//! Handing the record back: search, reading, digests, the questions that developers ask, and injected context.

mod blame;
mod context;
mod conversation;
mod corpus;
mod digest;
pub mod ledger;
mod notes;
mod overview;
mod questions;
mod recaller;
mod request;
mod scope;
mod search;
mod sessions;
mod show;

pub use self::blame::Blame;
pub use self::context::{Injection, Moment, leave_room_for_a_prompt};
pub use self::conversation::{Conversation, ConversationRequest, Subagent};
pub use self::corpus::is_automated;
pub use self::digest::{CommandRun, Digest, Handoff};
pub use self::notes::NoteFilter;
pub use self::overview::{Day, Overview, Share};
pub use self::questions::{Fix, How, Question};
pub use self::recaller::Recaller;
pub use self::request::{Hit, Results, SearchRequest};
pub use self::scope::Scope;
pub use self::sessions::SessionView;
pub use self::show::{EventView, ShowRequest, Shown};
