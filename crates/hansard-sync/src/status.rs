//! How far behind a space is, as of the last contact. Nothing here touches the network.

use anyhow::Result;
use hansard_model::Seq;
use hansard_projects::Share;
use hansard_store::Record;

use crate::peer::Peer;
use crate::sharing::Sharing;
use crate::space::Space;
use crate::state::SyncState;
use crate::view::{Refused, SpaceStatus};

impl Sharing<'_> {
    /// How far behind one space is, or with None each, as of the last contact.
    pub fn spaces(&self, name: Option<&str>) -> Result<Vec<SpaceStatus>> {
        let spaces = Space::one_or_all(&self.store.home, name)?;
        spaces.iter().map(|space| of_space(&self.store.record, space)).collect()
    }
}

pub fn of_space(record: &Record, space: &Space) -> Result<SpaceStatus> {
    let state = SyncState::of(record, space)?;
    let peers = Peer::all(record, &space.id.to_string())?;
    Ok(SpaceStatus {
        url: space.location.url(),
        member: space.member_name.clone(),
        devices: peers.iter().filter(|peer| peer.is_active(&space.roster)).count() as u64,
        shares_sessions: space.shared_as(Share::Sessions).cloned().collect(),
        shares_notes: space.shared_as(Share::Notes).cloned().collect(),
        unshared_addresses: space.unshared_addresses(record)?,
        projects: state.projects.iter().cloned().collect(),
        only: space.projects.only.iter().cloned().collect(),
        accepted: space.projects.accepted.iter().cloned().collect(),
        synced: state.synced,
        unsent: unsent(record, space, &state)?,
        unpulled: state.waiting,
        gaps: peers.iter().map(Peer::gaps).sum(),
        refused: refused(&state),
        cloned: state.cloned,
        trouble: state.trouble,
    })
}

pub fn refused(state: &SyncState) -> Vec<Refused> {
    let refusals = state.refused.iter();
    refusals.map(|(path, refused)| Refused { object: path.clone(), reason: refused.reason.clone() }).collect()
}

/// Counts the sessions, notes and facts that have changed since they were last sent.
pub fn unsent(record: &Record, space: &Space, state: &SyncState) -> Result<u64> {
    let mut count = 0;
    for outlet in space.outlets(record)? {
        let cursor = state.cursor(&outlet.cursor_name, outlet.share);
        if let Some(address) = &outlet.address
            && outlet.share == Share::Sessions
        {
            count += record.own_sessions_after(address.id, cursor.seq, cursor.session)?.len() as u64;
        }
        let own = count_own(record, outlet.key(), cursor.seq)?;
        count += own.notes + own.facts;
    }
    Ok(count)
}

#[derive(Default)]
pub struct NotesAndFacts {
    pub notes: u64,
    pub facts: u64,
}

/// Counts the owner's revisions of notes, and facts, that are at the address `key` and numbered above `since`.
pub fn count_own(record: &Record, key: Option<&str>, since: Seq) -> Result<NotesAndFacts> {
    let is_own = |project: &Option<String>, author: &Option<String>| project.as_deref() == key && author.is_none();
    let mut count = NotesAndFacts::default();
    for stored in record.notes_after(since) {
        let note = stored?.note;
        count.notes += u64::from(is_own(&note.project, &note.author));
    }
    for stored in record.facts_after(since) {
        let (_, fact) = stored?;
        count.facts += u64::from(is_own(&fact.project, &fact.author));
    }
    Ok(count)
}
