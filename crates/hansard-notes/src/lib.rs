//! Notes and facts: what someone chose to keep, as opposed to what capture found.
//!
//! [`Notes`] and [`Facts`] serve requests, and check who is asking. [`save`], [`supersede`] and [`assert()`] write
//! within a transaction that their caller has opened, and do not check that.

mod assertion;
mod facts;
mod fields;
mod handle;
mod permission;
mod rebase;
mod revisions;
mod text;
mod undo;
mod view;
mod write;

pub use self::assertion::assert;
pub use self::facts::{FactRequest, FactView, Facts};
pub use self::fields::NoteFields;
pub use self::handle::{Notes, SHORT_REVISION};
pub use self::revisions::{save, supersede};
pub use self::text::{NEAR_DUPLICATE, clean, similarity, tags, title_and_body};
pub use self::view::{NoteHistory, NoteView, Saved};
