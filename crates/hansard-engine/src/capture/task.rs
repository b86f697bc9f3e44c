//! A file that capture has to read, with what the record knows of it.

use std::time::SystemTime;

use anyhow::Result;
use hansard_agents::{DOCUMENTS, Found, Stamp};
use hansard_home::redact::Redactor;
use hansard_model::Cursor;
use hansard_store::{FileState, Record};

/// The name under which the record knows a file. A document's must lead back to it, since no scan finds it again.
pub fn stored_path(source: &str, path: &str, redactor: &Redactor) -> String {
    if source == DOCUMENTS.name { path.to_owned() } else { redactor.masked(path) }
}

/// A file that has changed since it was last read.
pub(super) struct Task {
    pub(super) found: Found,
    /// It is taken before the read, so that whatever is written during the read counts as a change.
    pub(super) stamp: Stamp,
    /// Such a file is read before any fork of it, so that its events are barred by the time that their copies come.
    pub(super) is_off_the_record: bool,
    pub(super) stored_path: String,
    /// The file as it was last read. None if it has to be read from its start.
    pub(super) before: Option<FileState>,
}

impl Task {
    pub(super) fn is_new(&self) -> bool {
        self.before.is_none()
    }

    /// When the file was made. A copy is made later than it was last changed, and then that time says more.
    pub(super) fn began(&self) -> Option<SystemTime> {
        let file = self.found.path.metadata().ok()?;
        [file.created(), file.modified()].into_iter().flatten().min()
    }

    /// About how much there is to read: what the file has gained, or all of one that is new or has shrunk.
    pub(super) fn bytes(&self) -> u64 {
        let gained = self.before.as_ref().and_then(|before| self.stamp.size.checked_sub(before.size));
        gained.unwrap_or(self.stamp.size)
    }

    /// Where the read begins.
    pub(super) fn start(&self, record: &Record) -> Result<Cursor> {
        if self.is_new() {
            return Ok(Cursor::default());
        }
        let cursor = record.cursor(&self.stored_path)?;
        // A file that changed without growing was edited in place.
        let is_edited_in_place = cursor.offset == self.stamp.size;
        Ok(if is_edited_in_place { Cursor::default() } else { cursor })
    }
}
