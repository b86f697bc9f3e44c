//! Notes and facts: what someone chose to keep, as opposed to what capture found.

mod facts;
mod fields;
mod note;
mod undo;
mod write;

pub use self::facts::{FactRequest, FactView, Facts, assert};
pub use self::fields::NoteFields;
pub use self::note::{
    NEAR_DUPLICATE, NoteHistory, NoteView, Notes, SHORT_REVISION, Saved, clean, save, similarity, supersede, tags,
    titled,
};
