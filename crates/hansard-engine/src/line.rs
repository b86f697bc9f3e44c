//! One item of the record in the form in which it leaves or enters a store: in an export, a bundle or a salvage.

use hansard_model::{Event, Fact, Note, SessionInfo, Uid};
use hansard_store::{Erasure, Session, Thread};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
    /// The first line.
    Hansard {
        format: u32,
    },
    Erasure(Erasure),
    Tombstone {
        id: Uid,
        project: Option<String>,
        local: bool,
    },
    Folder {
        path: String,
        project: String,
        versioned: bool,
        certain: bool,
    },
    /// Addresses that are one project, or one that has a name of the user's. The first is the project's key.
    Project {
        name: Option<String>,
        addresses: Vec<String>,
        /// The user has split its first address off another project.
        is_split: bool,
    },
    /// One thread of a session. The events that follow belong to it.
    Session {
        project: String,
        root: Option<String>,
        info: SessionInfo,
    },
    Event(Event),
    Note(Note),
    Fact(Fact),
    /// The last line, by which a file that was cut short is known.
    End {},
}

impl Line {
    /// The line that goes before a thread's events.
    pub fn of_thread(session: &Session, thread: &Thread) -> Self {
        Self::Session { project: session.address.key.clone(), root: session.root.clone(), info: session.info(thread) }
    }
}
