//! What a store knows of a space: its keys, and the user's choices of what to share.
//!
//! They are in a file of their own, which no export or backup holds.

use std::path::PathBuf;

use anyhow::{Context, Result};
use hansard_agents::DOCUMENTS;
use hansard_home::{Home, platform};
use hansard_model::Uid;
use hansard_projects::{SharedProjects, read_spaces};
use hansard_request::Refusal;
use hansard_store::Session;
use serde::{Deserialize, Serialize};

use crate::join_key::JoinKey;
use crate::remote::Location;
use crate::roster::Roster;
use crate::seal::SecretKey;

/// The name in a space of the notes and facts that belong to no project.
pub const GLOBAL: &str = "";

#[derive(Clone, Serialize, Deserialize)]
pub struct Space {
    pub id: Uid,
    pub location: Location,
    /// The public key of the member who made it, and who alone changes its key.
    pub owner: String,
    /// The newest roster that this device has taken up.
    pub roster: Roster,
    /// The key of the store's owner, which all their devices have.
    pub member: SecretKey,
    pub member_name: String,
    /// The key of this store alone, which signs its bundles.
    pub device: SecretKey,
    /// This store's earlier identities, whose bundles it can still rewrite.
    pub former: Vec<SecretKey>,
    #[serde(flatten)]
    pub projects: SharedProjects,
}

/// Only the owner's own conversations go: nothing of a teammate's, and no documents.
pub fn is_shareable(session: &Session) -> bool {
    session.author.is_none() && session.agent != DOCUMENTS.name
}

/// Whether something was forgotten from the session, which leaves it an empty title in place of its own.
pub fn is_untitled(session: &Session) -> bool {
    session.title.as_deref() == Some("")
}

impl Space {
    pub fn all(home: &Home) -> Result<Vec<Self>> {
        let mut spaces: Vec<Self> = read_spaces(home)?;
        spaces.sort_by_key(|space| space.location.url());
        Ok(spaces)
    }

    /// The space with this address or last part of one. Without a name, the only one.
    pub fn called(home: &Home, name: Option<&str>) -> Result<Self> {
        let mut spaces = Self::all(home)?;
        let urls = spaces.iter().map(|space| space.location.url()).collect::<Vec<_>>().join(", ");
        let named_url = name.and_then(|name| Location::parse(name, home).ok()).map(|location| location.url());
        spaces.retain(|space| {
            let url = space.location.url();
            name.is_none() || url.rsplit(['/', '\\']).next() == name || Some(url) == named_url
        });
        if spaces.len() == 1 {
            Ok(spaces.remove(0))
        } else if urls.is_empty() {
            Err(no_space())
        } else {
            Err(Refusal::invalid(format!("name a space with --space; this store is in {urls}")))
        }
    }

    pub fn one_or_all(home: &Home, name: Option<&str>) -> Result<Vec<Self>> {
        if name.is_some() { Ok(vec![Self::called(home, name)?]) } else { Self::all(home) }
    }

    pub fn file(&self, home: &Home) -> PathBuf {
        home.spaces_folder().join(format!("{}.json", self.id))
    }

    /// Call it with the sync lock. It reaches the disk before it returns, since a lost key cannot be made again.
    pub fn save(&self, home: &Home) -> Result<()> {
        platform::create_private_folder(&home.spaces_folder())?;
        platform::write_durably(&self.file(home), |file| Ok(serde_json::to_writer_pretty(file, self)?))
    }

    /// Whether the store's owner is the member who made the space.
    pub fn is_owned_here(&self) -> bool {
        self.member.signer() == self.owner
    }

    /// The key that new cards and bundles are encrypted with.
    pub fn present_key(&self) -> Result<&SecretKey> {
        self.roster.keys.last().context("the space has no key; join it again")
    }

    /// The key for a teammate, or with `as_member` for another machine of one's own.
    pub fn join_key(&self, as_member: bool) -> Result<JoinKey> {
        Ok(JoinKey {
            space: self.id,
            owner: self.owner.clone(),
            secret: self.present_key()?.clone(),
            member: as_member.then(|| self.member.clone()),
        })
    }
}

pub fn no_space() -> anyhow::Error {
    Refusal::not_found(
        "this store is in no space; `hansard sync init URL` makes one, and `hansard sync join URL` joins one",
    )
}
