//! What the steps of a sync share: the open storage, the space's keys, and this device's progress.

use anyhow::Result;
use hansard_home::Home;
use hansard_home::config::Config;
use hansard_request::Progress;
use hansard_store::Record;

use crate::bundle;
use crate::peer::Card;
use crate::remote::Remote;
use crate::space::Space;
use crate::state::{RefusedObject, SyncState};
use crate::storage::Object;
use crate::view::SpaceSynced;

/// One visit to a space's storage. Whoever has one holds the sync lock.
pub struct SpaceVisit<'a> {
    pub home: &'a Home,
    pub config: &'a Config,
    pub progress: Progress<'a>,
    /// For small writes. Events go through a `Writer`.
    pub record: Record,
    pub remote: Remote,
    pub space: Space,
    /// The space's id as text.
    pub space_id: String,
    pub state: SyncState,
    /// What the visit has done so far, for its report.
    pub done: SpaceSynced,
}

impl<'a> SpaceVisit<'a> {
    pub fn open(home: &'a Home, config: &'a Config, space: Space, progress: Progress<'a>) -> Result<Self> {
        let record = home.write_record()?;
        let remote = Remote::open(&space.location, home)?;
        let space_id = space.id.to_string();
        let state = SyncState::of(&record, &space)?;
        Ok(Self { home, config, progress, record, remote, space, space_id, state, done: SpaceSynced::default() })
    }

    pub fn save_state(&self) -> Result<()> {
        self.record.write(|tx| self.state.put(tx, &self.space_id))
    }

    pub fn device_id(&self) -> Result<String> {
        Ok(Card::of(&self.space, &self.space.device)?.id())
    }

    /// Remembers why an object cannot be used. It is fetched again only once it has changed, or Hansard has.
    pub fn refuse(&mut self, path: String, object: &Object, fault: &anyhow::Error) {
        let refused = RefusedObject { reason: format!("{fault:#}"), version: refused_version(object) };
        self.state.refused.insert(path, refused);
    }

    pub fn is_refused(&self, path: &str, object: &Object) -> bool {
        self.state.refused.get(path).is_some_and(|refused| refused.version == refused_version(object))
    }

    /// Drops the refusals of the objects in `folder` that are no longer listed.
    pub fn drop_unlisted_refusals(&mut self, folder: &str, listed: &[Object]) {
        let is_listed = |name: &str| listed.iter().any(|object| name.strip_prefix('/') == Some(&object.name));
        self.state.refused.retain(|path, _| path.strip_prefix(folder).is_none_or(is_listed));
    }
}

fn refused_version(object: &Object) -> String {
    format!("{} by {} for format {}", object.fingerprint(), env!("CARGO_PKG_VERSION"), bundle::FORMAT)
}
