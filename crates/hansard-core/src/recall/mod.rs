//! Handing the record back: search, reading, digests, the questions that developers ask, and injected context.

mod blame;
mod context;
mod conversation;
mod corpus;
mod digest;
mod ledger;
mod questions;
mod request;
mod scope;
mod search;
mod sessions;
mod show;

pub use blame::Blame;
pub use context::{Injection, Moment};
pub use conversation::{Conversation, ConversationRequest, Subagent};
pub(crate) use corpus::is_automated;
pub use digest::{CommandRun, Digest, Handoff};
pub use ledger::Recall;
pub use questions::{Fix, How, Question};
pub use request::{Hit, Results, SearchRequest};
pub use scope::Scope;
pub use sessions::SessionView;
pub use show::{EventView, ShowRequest, Shown};

pub use crate::paging::Paging;
