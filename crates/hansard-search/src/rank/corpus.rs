//! What the ranker asks of the record.

use hansard_model::SessionId;

use crate::passage::Position;

/// The record, as the ranker sees it.
pub trait Corpus {
    type Error;

    /// The text of the event or note, or None if it is gone or not wanted.
    fn text(&mut self, place: &Position) -> Result<Option<&str>, Self::Error>;
    /// None if the session is gone.
    fn session(&mut self, id: SessionId) -> Result<Option<SessionFacts>, Self::Error>;
    /// The number of sessions, and their mean size in bytes.
    fn size(&self) -> (u64, f32);
    /// A note's importance, from 1 to 5. None if it no longer holds.
    fn importance(&mut self, place: &Position) -> Result<Option<u8>, Self::Error>;
}

/// What bears on a session's rank besides its words.
#[derive(Clone, Copy, Debug, Default)]
pub struct SessionFacts {
    pub prose_bytes: u64,
    pub tool_bytes: u64,
    pub automated: bool,
    pub in_current_project: bool,
}
