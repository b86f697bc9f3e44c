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

/// As much of a space's file as trust depends on.
#[derive(Deserialize)]
struct Space {
    id: Uid,
    #[serde(flatten)]
    projects: SharedProjects,
}

impl Space {
    /// Whether the user has shared the project with this space, or accepted it from there.
    fn is_trusted_for(&self, record: &Record, project: &Project) -> Result<bool> {
        for name in self.projects.shares.keys().chain(&self.projects.accepted) {
            let key = self.projects.local_key(record, name)?;
            if record.project_by_key(&key)?.as_ref() == Some(project) {
                return Ok(true);
            }
        }
        Ok(false)
    }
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
            if space.is_trusted_for(record, project)? {
                spaces.push(space.id.to_string());
            }
        }
        Ok(Self { spaces })
    }

    pub fn has_no_teammates(&self) -> bool {
        self.spaces.is_empty()
    }

    /// Whether an item with this author and this number in the record is the user's own, or came from a trusted space.
    pub fn covers(&self, record: &Record, author: Option<&str>, seq: Seq) -> Result<bool> {
        if author.is_none() {
            return Ok(true);
        }
        for space in &self.spaces {
            if record.was_pulled(space, seq)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn covers_note(&self, record: &Record, stored: &StoredNote) -> Result<bool> {
        self.covers(record, stored.note.author.as_deref(), stored.seq)
    }

    pub fn covers_session(&self, record: &Record, session: &Session) -> Result<bool> {
        self.covers(record, session.author.as_deref(), session.last_seq)
    }
}
