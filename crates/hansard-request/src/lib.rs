//! What all requests share: who asks, pages of lists, times as people type them, refusals and progress.

mod actor;
mod paging;
mod progress;
mod refusal;
pub mod when;

pub use self::actor::Actor;
pub use self::paging::{MAX_LIMIT, Page, Paging, SortKey, page_size, read_cursor};
pub use self::progress::{Progress, Step};
pub use self::refusal::Refusal;
