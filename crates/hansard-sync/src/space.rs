//! What a store knows of a space. Secrets and the user's choices are in a file of their own, which no export or backup
//! holds. Progress is in the record, where it commits with what it describes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use hansard_home::{Home, platform};
use hansard_model::{Seq, SessionId, Time, Uid};
use hansard_projects::{Share, SharedProjects, read_spaces};
use hansard_request::Refusal;
use hansard_store::{Record, Session};
use serde::{Deserialize, Serialize};

use crate::remote::Location;
use crate::roster::Roster;
use crate::seal::Secret;

const KEY_PREFIX: &str = "hansard1";
/// Stands for the notes and facts that belong to no project.
pub const GLOBAL: &str = "";

#[derive(Clone, Serialize, Deserialize)]
pub struct Space {
    pub id: Uid,
    pub location: Location,
    /// The public key of the member who made it, and who alone changes its key.
    pub owner: String,
    pub roster: Roster,
    pub member: Secret,
    pub member_name: String,
    pub device: Secret,
    /// This store's earlier identities, whose bundles it can still rewrite.
    pub former: Vec<Secret>,
    #[serde(flatten)]
    pub projects: SharedProjects,
}

/// Only the owner's own conversations go: nothing of a teammate's, and no documents.
pub fn is_shareable(session: &Session) -> bool {
    session.author.is_none() && session.agent != hansard_agents::DOCUMENTS.name
}

/// The text that lets a device in.
pub struct Key {
    pub id: Uid,
    pub owner: String,
    pub secret: Secret,
    /// With this it joins as that member, and without as a new one.
    pub member: Option<Secret>,
}

impl Key {
    pub fn parse(text: &str) -> Result<Self> {
        let parse = || {
            let parts: Vec<&str> = text.trim_start_matches('\u{feff}').trim().split('.').collect();
            let [KEY_PREFIX, id, owner, secret, ref member @ ..] = parts[..] else { return None };
            let member = match member {
                [] => None,
                [member] => Some(Secret::parse(member)?),
                _ => return None,
            };
            Some(Self { id: id.parse().ok()?, owner: owner.to_owned(), secret: Secret::parse(secret)?, member })
        };
        parse().ok_or_else(|| {
            Refusal::invalid(format!(
                "that is not a whole key; `hansard sync key` prints one, which starts with {KEY_PREFIX}."
            ))
        })
    }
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
        let location = name.and_then(|name| Location::parse(name, home).ok()).map(|location| location.url());
        spaces.retain(|space| {
            let url = space.location.url();
            name.is_none() || url.rsplit(['/', '\\']).next() == name || Some(url) == location
        });
        match (spaces.pop(), spaces.is_empty()) {
            (Some(only), true) => Ok(only),
            _ if urls.is_empty() => Err(no_space()),
            _ => Err(Refusal::invalid(format!("name a space with --space; this store is in {urls}"))),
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

    pub fn secret(&self) -> Result<&Secret> {
        self.roster.keys.last().context("the space has no key; join it again")
    }

    pub fn key(&self, as_member: bool) -> Result<String> {
        let key = format!("{KEY_PREFIX}.{}.{}.{}", self.id, self.owner, self.secret()?.expose());
        Ok(if as_member { format!("{key}.{}", self.member.expose()) } else { key })
    }
}

pub fn no_space() -> anyhow::Error {
    Refusal::not_found(
        "this store is in no space; `hansard sync init URL` makes one, and `hansard sync join URL` joins one",
    )
}

/// This device's progress in a space.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The device that `number` and `pending` belong to.
    pub device: String,
    /// Of the last bundle that it wrote.
    pub number: u64,
    /// The hash of the next, stored before it is written, by which a kill is told from a clone.
    pub pending: Option<String>,
    /// Bundles written since small ones were last merged.
    pub unmerged: usize,
    pub marks: BTreeMap<String, Mark>,
    /// Tombstones and rules up to here have been sent.
    pub retracted: Seq,
    /// What was forgotten up to here is in none of its bundles.
    pub rewritten: Seq,
    /// Every project that has been seen in the space.
    pub projects: BTreeSet<String>,
    /// The first commit of local repositories without a remote, by folder.
    pub roots: BTreeMap<String, String>,
    /// Why each object was refused, and the version of it that was.
    pub refused: BTreeMap<String, (String, String)>,
    /// The version of the stored roster that was last seen to be this device's.
    pub roster_version: String,
    /// The fingerprint of the exclusions under which bundles have been read.
    pub exclusions: u32,
    pub attempted: Option<Time>,
    pub pulled: Option<Time>,
    pub synced: Option<Time>,
    /// Where the record stood after that.
    pub synced_seq: Seq,
    pub failures: u32,
    pub trouble: Option<String>,
    /// Bundles that were listed and not yet pulled.
    pub waiting: u64,
    /// When it last turned out to be a copy of another device.
    pub cloned: Option<Time>,
}

impl State {
    pub const KEY: &str = "state";

    pub fn of(record: &Record, space: &Space) -> Result<Self> {
        Ok(record.sharing(&space.id.to_string(), Self::KEY)?.unwrap_or_default())
    }

    /// A project starts again when more of it is to be shared.
    pub fn mark(&self, name: &str, share: Share) -> Mark {
        let mark = self.marks.get(name).filter(|mark| mark.has_sessions || share == Share::Notes);
        Mark { has_sessions: share == Share::Sessions, ..mark.cloned().unwrap_or_default() }
    }
}

/// How much of a project has been sent.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    pub has_sessions: bool,
    pub seq: Seq,
    /// A session above this is new, so even the events that it inherited have yet to go.
    pub session: SessionId,
    /// A push that broke off had sent the sessions up to this one, as far as this number.
    pub partial: (SessionId, Seq),
    /// How many vectors there were, and the keys of the last few, by which the place is found again after a removal.
    pub vectors: (usize, Vec<u64>),
}
