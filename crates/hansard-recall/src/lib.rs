//! Hands the record back: search, reading, digests, the questions that developers ask, and injected context.
//!
//! Every request is a method of [`Recaller`]. The numbers by which a hit counts as a match, or as worth injecting,
//! stand together in `thresholds`.

mod automated;
mod blame;
mod context;
mod conversation;
mod digest;
mod event_view;
mod fix;
mod how;
pub mod injections;
mod latest;
mod moment;
mod notes;
mod overview;
mod question;
mod recaller;
mod scope;
mod search;
mod sessions;
mod show;
mod threads;
mod thresholds;
mod touches;

pub use self::automated::is_automated;
pub use self::blame::Blame;
pub use self::context::{Injection, leave_room_for_a_prompt};
pub use self::conversation::{Conversation, ConversationRequest, Subagent};
pub use self::digest::{CommandRun, Digest, Handoff};
pub use self::event_view::EventView;
pub use self::fix::Fix;
pub use self::how::How;
pub use self::moment::Moment;
pub use self::notes::NoteFilter;
pub use self::overview::{Day, Overview, Share};
pub use self::question::Question;
pub use self::recaller::Recaller;
pub use self::scope::Scope;
pub use self::search::{Hit, Results, SearchRequest};
pub use self::sessions::SessionView;
pub use self::show::{ShowRequest, Shown};
