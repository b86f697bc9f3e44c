//! Whose history may be put in front of an agent unasked.
//!
//! Any member can write into any project of a space, also one that only has the name of a private repository here. So a
//! teammate's history is injected only where the user has shared the project with that space, or accepted it.

use anyhow::Result;
use hansard_home::Home;
use hansard_model::{Seq, Uid};
use hansard_store::{Project, Record, Session, StoredNote};
use serde::Deserialize;

use crate::shared::{SharedProjects, read_spaces};

#[derive(Deserialize)]
struct Space {
    id: Uid,
    #[serde(flatten)]
    projects: SharedProjects,
}

/// The spaces that are trusted for one project.
#[derive(Clone, Default)]
pub struct Trust {
    spaces: Vec<String>,
}

impl Trust {
    pub fn of(home: &Home, record: &Record, project: Option<&Project>) -> Result<Self> {
        let Some(project) = project else { return Ok(Self::default()) };
        let mut spaces = Vec::new();
        for space in read_spaces::<Space>(home)? {
            for name in space.projects.shares.keys().chain(&space.projects.accepted) {
                if record.project_by_key(&space.projects.local_key(record, name)?)?.as_ref() == Some(project) {
                    spaces.push(space.id.to_string());
                    break;
                }
            }
        }
        Ok(Self { spaces })
    }

    pub fn has_no_teammates(&self) -> bool {
        self.spaces.is_empty()
    }

    /// Takes an item's author and its number in the record.
    pub fn covers(&self, record: &Record, author: Option<&str>, seq: Seq) -> Result<bool> {
        for space in self.spaces.iter().filter(|_| author.is_some()) {
            if record.was_pulled(space, seq)? {
                return Ok(true);
            }
        }
        Ok(author.is_none())
    }

    pub fn covers_note(&self, record: &Record, stored: &StoredNote) -> Result<bool> {
        self.covers(record, stored.note.author.as_deref(), stored.seq)
    }

    pub fn covers_session(&self, record: &Record, session: &Session) -> Result<bool> {
        self.covers(record, session.author.as_deref(), session.last_seq)
    }
}
