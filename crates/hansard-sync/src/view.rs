//! What sharing reports. Nothing here touches the network.

use anyhow::Result;
use hansard_engine::Imported;
use hansard_model::Time;
use hansard_projects::Share;
use hansard_store::Record;
use schemars::JsonSchema;
use serde::Serialize;

use crate::remote::Traffic;
use crate::roster::{PEERS, Peer};
use crate::sharing::Sharing;
use crate::space::{Space, State};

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
        let sum = |part: fn(&Traffic) -> u64| spaces.iter().map(|space| part(&space.traffic)).sum();
        let traffic = Traffic {
            requests: sum(|of| of.requests),
            bytes_up: sum(|of| of.bytes_up),
            bytes_down: sum(|of| of.bytes_down),
        };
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

pub(crate) fn refused(state: &State) -> Vec<Refused> {
    let each = state.refused.iter();
    each.map(|(object, (reason, _))| Refused { object: object.clone(), reason: reason.clone() }).collect()
}

/// Counts the owner's revisions of notes, and facts, that are numbered above `since`.
pub(crate) fn own_notes_and_facts(record: &Record, key: Option<&str>, since: i64) -> Result<(u64, u64)> {
    let (mut notes, mut facts) = (0, 0);
    let is_own = |project: &Option<String>, author: &Option<String>| project.as_deref() == key && author.is_none();
    for stored in record.notes_after(since) {
        notes += u64::from(stored.map(|stored| is_own(&stored.note.project, &stored.note.author))?);
    }
    for stored in record.facts_after(since) {
        facts += u64::from(stored.map(|(_, fact)| is_own(&fact.project, &fact.author))?);
    }
    Ok((notes, facts))
}

pub(crate) fn unsent(record: &Record, space: &Space, state: &State) -> Result<u64> {
    let mut count = 0;
    for outlet in space.outlets(record)? {
        let mark = state.mark(&outlet.mark, outlet.share);
        if let Some(address) = outlet.address.as_ref().filter(|_| outlet.share == Share::Sessions) {
            count += record.own_sessions_after(address.id, mark.seq, mark.session)?.len() as u64;
        }
        let (notes, facts) = own_notes_and_facts(record, outlet.key(), mark.seq)?;
        count += notes + facts;
    }
    Ok(count)
}

pub(crate) fn status(record: &Record, space: &Space) -> Result<SpaceStatus> {
    let state = State::of(record, space)?;
    let peers: Vec<Peer> = record.sharing_below(&space.id.to_string(), PEERS)?;
    let shared = |wanted| {
        space.projects.shares.iter().filter(|(_, share)| **share == wanted).map(|(name, _)| name.clone()).collect()
    };
    let gaps = |peer: &Peer| {
        peer.read.last().map_or(0, |(_, last)| *last)
            - peer.read.iter().map(|(first, last)| last + 1 - first).sum::<u64>()
    };
    Ok(SpaceStatus {
        url: space.location.url(),
        member: space.member_name.clone(),
        devices: peers.iter().filter(|peer| peer.is_active(&space.roster)).count() as u64,
        shares_sessions: shared(Share::Sessions),
        shares_notes: shared(Share::Notes),
        unshared_addresses: space.unshared_addresses(record)?,
        projects: state.projects.iter().cloned().collect(),
        only: space.projects.only.iter().cloned().collect(),
        accepted: space.projects.accepted.iter().cloned().collect(),
        synced: state.synced,
        unsent: unsent(record, space, &state)?,
        unpulled: state.waiting,
        gaps: peers.iter().map(gaps).sum(),
        refused: refused(&state),
        cloned: state.cloned,
        trouble: state.trouble,
    })
}

impl Sharing<'_> {
    /// How far behind one space is, or with None each, as of the last contact.
    pub fn spaces(&self, name: Option<&str>) -> Result<Vec<SpaceStatus>> {
        Space::one_or_all(&self.store.home, name)?.iter().map(|space| status(&self.store.record, space)).collect()
    }
}
