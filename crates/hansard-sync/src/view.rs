//! The answers that sharing gives.

use hansard_engine::Imported;
use hansard_model::Time;
use schemars::JsonSchema;
use serde::Serialize;

use crate::remote::Traffic;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Joined {
    pub url: String,
    /// The name that others see.
    pub member: String,
    /// For teammates. Only a new space gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Refused {
    pub object: String,
    pub reason: String,
}

/// What one sync of one space did.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct SpaceSynced {
    pub url: String,
    #[serde(flatten)]
    pub traffic: Traffic,
    pub bundles_pushed: u64,
    pub bundles_pulled: u64,
    pub bundles_rewritten: u64,
    pub bundles_merged: u64,
    pub pulled: Imported,
    pub vectors_pulled: u64,
    pub refused: Vec<Refused>,
    /// This device turned out to be a copy of another, and has taken a new identity.
    pub cloned: bool,
    /// The addresses that have joined a shared project since it was shared. Nothing goes out from them.
    pub unshared_addresses: Vec<String>,
    /// Why it did not finish.
    pub trouble: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Synced {
    /// Of all the spaces together.
    #[serde(flatten)]
    pub traffic: Traffic,
    pub spaces: Vec<SpaceSynced>,
}

impl Synced {
    pub fn of(spaces: Vec<SpaceSynced>) -> Self {
        let mut traffic = Traffic::default();
        for space in &spaces {
            traffic.requests += space.traffic.requests;
            traffic.bytes_up += space.traffic.bytes_up;
            traffic.bytes_down += space.traffic.bytes_down;
        }
        Self { traffic, spaces }
    }
}

/// What sharing a project sends at first.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct SharePreview {
    pub url: String,
    /// Its name in the space. Empty for the notes that belong to no project.
    pub project: String,
    /// The keys of its remotes and folders, all of which it covers.
    pub addresses: Vec<String>,
    pub sessions: u64,
    pub events: u64,
    /// Of their text, before compression.
    pub bytes: u64,
    pub summaries: u64,
    pub notes: u64,
    pub facts: u64,
    /// The other members who are known to be in the space.
    pub readers: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DeviceView {
    pub device: String,
    pub device_name: String,
    pub member: String,
    pub joined: Time,
    pub is_mine: bool,
    pub is_this_device: bool,
    pub is_owner: bool,
    pub removed: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SpaceStatus {
    pub url: String,
    pub member: String,
    pub devices: u64,
    /// The projects whose sessions go out from here.
    pub shares_sessions: Vec<String>,
    /// Those of which only notes, skills, facts and summaries do.
    pub shares_notes: Vec<String>,
    /// The addresses that have joined a shared project since it was shared. Nothing goes out from them.
    pub unshared_addresses: Vec<String>,
    /// Every project that has been seen in the space.
    pub projects: Vec<String>,
    /// Those that are pulled. Empty for all.
    pub only: Vec<String>,
    /// Those in which teammates' history is injected, besides the shared ones.
    pub accepted: Vec<String>,
    pub synced: Option<Time>,
    /// Sessions, notes and facts that have changed since they were last sent.
    pub unsent: u64,
    /// Bundles that the last sync saw and did not get to.
    pub unpulled: u64,
    /// Bundles that are missing or refused, although later ones have been read.
    pub gaps: u64,
    pub trouble: Option<String>,
    pub refused: Vec<Refused>,
    /// When this device last turned out to be a copy of another.
    pub cloned: Option<Time>,
}
