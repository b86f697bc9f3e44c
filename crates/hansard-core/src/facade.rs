//! An open store, with a handle for each thing that can be asked of it.

use anyhow::Result;
use hansard_curate::Curator;
use hansard_derive::graph::LiveGraph;
use hansard_engine::{Decisions, Forgetter};
use hansard_home::config::Config;
use hansard_home::{Home, Store, platform};
use hansard_notes::{Facts, Notes};
use hansard_projects::Projects;
use hansard_recall::Recaller;
use hansard_sync::Sharing;
use hansard_transfer::Transfer;

/// A store, opened for one request. It has the settings as they were at that moment.
pub struct Hansard {
    pub(crate) store: Store,
}

impl Hansard {
    pub fn open(home: Home) -> Result<Self> {
        Ok(Self { store: Store::open(home)? })
    }

    /// Does one request's work on the store and its settings as they now are, with a connection that an earlier request
    /// has left if there is one.
    pub fn serving<T>(home: Home, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let written = home.record_path().metadata().and_then(|file| file.modified());
        // A confined connection is one token's own, and on Windows an idle one would keep its file from being replaced.
        let may_reuse = platform::DELETES_MAPPED_FILES && !home.reach.is_confined();
        let (Ok(written), true) = (written, may_reuse) else {
            return work(&Self::open(home)?);
        };
        let store = match home.warm.take_connection(written) {
            Some(record) => Store { config: Config::load(&home.config)?, record: record.refreshed()?, home },
            None => Store::open(home)?,
        };
        let opened = Self { store };
        let reply = work(&opened)?;
        let Store { home, record, .. } = opened.store;
        home.warm.put_back(record, written);
        Ok(reply)
    }

    pub fn home(&self) -> &Home {
        &self.store.home
    }

    pub fn config(&self) -> &Config {
        &self.store.config
    }

    /// Search, reading, questions and injected context.
    pub fn recall(&self) -> Recaller<'_> {
        Recaller::of(&self.store)
    }

    /// Reading notes and undoing changes to them. [`Hansard::remember`] and its kin save them.
    pub fn notes(&self) -> Notes<'_> {
        Notes::of(&self.store)
    }

    pub fn facts(&self) -> Facts<'_> {
        Facts::of(&self.store)
    }

    pub fn graph(&self) -> LiveGraph<'_> {
        LiveGraph::of(&self.store)
    }

    pub fn projects(&self) -> Projects<'_> {
        Projects::of(&self.store)
    }

    /// Merging, renaming and splitting projects.
    pub fn decisions(&self) -> Decisions<'_> {
        Decisions::of(&self.store)
    }

    pub fn forgetter(&self) -> Forgetter<'_> {
        Forgetter::of(&self.store)
    }

    pub fn curator(&self) -> Curator<'_> {
        Curator::of(&self.store)
    }

    pub fn sharing(&self) -> Sharing<'_> {
        Sharing::of(&self.store)
    }

    /// Export, import and backup.
    pub fn transfer(&self) -> Transfer<'_> {
        Transfer::of(&self.store)
    }
}
