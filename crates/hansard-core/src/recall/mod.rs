//! Handing the record back: search, reading, digests, the questions that developers ask, and injected context.

mod context;
mod conversation;
mod corpus;
mod digest;
mod ledger;
mod questions;
mod search;
mod sessions;
mod show;

pub use context::{Injection, Moment};
pub use conversation::{Conversation, ConversationRequest, Subagent};
pub(crate) use corpus::is_automated;
pub use digest::{CommandRun, Digest, Handoff};
pub use ledger::Recall;
pub use questions::{Blame, Fix, How, Question};
pub use search::{Hit, Results, Scope, SearchRequest};
pub use sessions::{Paging, ProjectView, SessionView};
pub use show::{EventView, ShowRequest, Shown};
