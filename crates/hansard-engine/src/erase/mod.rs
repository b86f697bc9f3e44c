//! Carries out tombstones and erasures, whether they come from the user, a teammate or the retention settings.
//!
//! The decision is stored first, as a tombstone or a rule, and carried out afterwards. A kill in between leaves work
//! that the next capture finishes. The same tombstones and rules keep the text from coming back. There are three steps:
//!
//! 1. [`enforce()`] takes out of the record what the new rules cover.
//! 2. The second copy gets a second copy of the rules and tombstones, for a restore after the record is lost.
//! 3. [`purge()`] removes the deleted text from the indexes, the logs and the copies of the record.
//!
//! Capture builds on this module. A user's request to forget has to capture first, so it lies above both, in
//! [`Forgetter`](crate::Forgetter).

mod enforce;
mod eraser;
mod finish;
mod forgotten;
mod off_marks;
mod preview;
mod purge;
mod retellings;
mod retention;
mod rows;
mod scrub;
mod second_copy;
mod span;
mod taken_back;

pub use self::enforce::enforce;
pub use self::finish::{finish_and_expire, is_unfinished};
pub use self::forgotten::Forgotten;
pub use self::purge::{purge, request_purge, request_purge_but_keep_copies, without_losing_copies};
pub use self::retellings::{drop_title_and_summary, is_stale_summary};
pub use self::rows::{erase_item, erase_rows};
pub use self::second_copy::{carry_over, carry_over_second_copy};
pub use self::taken_back::{count_cuts, note_cuts, note_retraction, take_back_again, take_back_edits, take_back_span};

pub(crate) use self::enforce::mark_enforced;
pub(crate) use self::eraser::erase_span;
pub(crate) use self::preview::{preview_item, preview_span};
pub(crate) use self::purge::{copies_of_record, mark_expired};
pub(crate) use self::retellings::is_emptied_title;
pub(crate) use self::rows::Cause;
pub(crate) use self::scrub::{preview_scrub, scrub};
pub(crate) use self::second_copy::update_second_copy;
pub(crate) use self::span::Span;
