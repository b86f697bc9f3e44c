//! Stores fetched bundles in their order.
//!
//! Storing needs the capture lock, and live sessions need it too. So the bundles are stored in batches: the lock is
//! taken only once a bundle has arrived, and given up when the next is slow to come or capture has waited long enough.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use hansard_engine::{Loader, erase};
use hansard_home::config::Config;
use hansard_home::redact::Redactor;
use hansard_home::{Home, Writer};
use hansard_request::{Progress, Step};

use super::apply::Origin;
use super::arrivals::ArrivedVectors;
use super::fetch::{Fetched, Fetcher, Prefetch};
use super::plan::UnreadBundle;
use super::prepare::ReadyEntry;
use super::queue::queue_entries;
use crate::bundle;
use crate::peer::Peer;
use crate::state::SyncState;
use crate::view::SpaceSynced;
use crate::visit::SpaceVisit;

/// The capture lock is given up when the next bundle takes longer than this to arrive.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// It is also given up after this long, if a live turn is waiting.
const LONGEST_BATCH: Duration = Duration::from_secs(5);

impl SpaceVisit<'_> {
    /// Fetches and stores the bundles. Returns the indexes of the peers that are worth another listing.
    pub(super) fn load(&mut self, peers: &mut [Peer], bundles: &[UnreadBundle]) -> Result<BTreeSet<usize>> {
        let redactor = Redactor::of(&self.record)?;
        let fetcher = Fetcher { remote: &self.remote, space: &self.space, peers: peers.to_vec(), redactor };
        let mut load = Load {
            home: self.home,
            config: self.config,
            progress: self.progress,
            space_id: &self.space_id,
            state: &mut self.state,
            done: &mut self.done,
            fetcher: &fetcher,
            peers,
            bundles,
            next: 0,
            bytes_done: 0,
            bytes_total: bundles.iter().map(|bundle| bundle.object.size).sum(),
            list_again: BTreeSet::new(),
            refusals: BTreeMap::new(),
            failure: None,
        };
        let outcome = std::thread::scope(|scope| load.store_all(&Prefetch::start(scope, &fetcher, bundles)));
        // The refusals are kept even if the load failed.
        let Load { refusals, list_again, .. } = load;
        for (index, fault) in refusals {
            self.refuse(bundles[index].path.clone(), &bundles[index].object, &fault);
        }
        outcome?;
        Ok(list_again)
    }
}

/// One pass over the bundles of a listing.
struct Load<'a> {
    home: &'a Home,
    config: &'a Config,
    progress: Progress<'a>,
    space_id: &'a str,
    state: &'a mut SyncState,
    done: &'a mut SpaceSynced,
    fetcher: &'a Fetcher<'a>,
    peers: &'a mut [Peer],
    bundles: &'a [UnreadBundle],
    /// The index of the bundle that is to be stored next.
    next: usize,
    bytes_done: u64,
    bytes_total: u64,
    /// The indexes of the peers that are worth another listing.
    list_again: BTreeSet<usize>,
    /// Why bundles were refused, by their index.
    refusals: BTreeMap<usize, anyhow::Error>,
    /// A fetch that failed in the middle of a batch. It is returned once what arrived before it has been committed.
    failure: Option<anyhow::Error>,
}

impl Load<'_> {
    fn has_more(&self) -> bool {
        self.next < self.bundles.len() && self.failure.is_none()
    }

    fn store_all(&mut self, prefetch: &Prefetch) -> Result<()> {
        while self.has_more() {
            let first = prefetch.wait_for(self.next)?;
            let writer = Writer::acquire(self.home, self.config, self.progress)?;
            let locked_at = Instant::now();
            // A string may have been forgotten while the lock was free. The threads have not cut it out of what they
            // prepared, so the rest is left to the next round.
            if Redactor::of(&writer.record)? != self.fetcher.redactor {
                self.list_again.extend(self.bundles[self.next..].iter().map(|bundle| bundle.peer_index));
                break;
            }
            self.store_batch(&writer, locked_at, first, prefetch)?;
        }
        match self.failure.take() {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// Stores `first`, and the bundles after it until it is time to give up the lock.
    fn store_batch(&mut self, writer: &Writer, locked_at: Instant, first: Fetched, prefetch: &Prefetch) -> Result<()> {
        let mut vectors = ArrivedVectors::new(self.home, self.config)?;
        let pulled = Loader::run(writer, |loader| {
            self.take_next(loader, &mut vectors, Ok(first))?;
            while !self.must_yield(locked_at, &vectors) && self.has_more() {
                let Some(prefetched) = prefetch.wait_at_most(self.next, LONGEST_WAIT) else { break };
                self.take_next(loader, &mut vectors, prefetched)?;
            }
            Ok(())
        })?;
        self.done.pulled.add(&pulled);
        self.done.vectors_pulled += vectors.store(writer)?;
        erase::enforce(writer)?;
        Ok(())
    }

    fn must_yield(&self, locked_at: Instant, vectors: &ArrivedVectors) -> bool {
        (locked_at.elapsed() > LONGEST_BATCH && self.home.has_hints()) || vectors.is_full()
    }

    /// Stores, refuses or passes over the next bundle.
    fn take_next(
        &mut self,
        loader: &mut Loader,
        vectors: &mut ArrivedVectors,
        prefetched: Result<Fetched>,
    ) -> Result<()> {
        let bundle = &self.bundles[self.next];
        match self.fetcher.complete(bundle, prefetched) {
            Ok(Fetched::Ready(entries)) => self.store_bundle(loader, vectors, bundle, entries)?,
            Ok(Fetched::Refused(fault)) => self.refuse_next(fault),
            Ok(Fetched::TooLarge) => self.refuse_next(bundle::too_large()),
            Ok(Fetched::Gone) => {
                self.list_again.insert(bundle.peer_index);
            }
            Err(error) => self.failure = Some(error),
        }
        self.next += 1;
        self.bytes_done += bundle.object.size;
        if self.failure.is_none() {
            self.state.waiting -= 1;
        }
        (self.progress)(Step::Reading { done: self.bytes_done, total: self.bytes_total });
        Ok(())
    }

    fn refuse_next(&mut self, fault: anyhow::Error) {
        let bundle = &self.bundles[self.next];
        // The bundles that it claimed to replace may still be there.
        if bundle.name.edition > 0 {
            self.list_again.insert(bundle.peer_index);
        }
        self.refusals.insert(self.next, fault);
    }

    fn store_bundle(
        &mut self,
        loader: &mut Loader,
        vectors: &mut ArrivedVectors,
        bundle: &UnreadBundle,
        entries: Vec<ReadyEntry>,
    ) -> Result<()> {
        let space = self.fetcher.space;
        let peer = &mut self.peers[bundle.peer_index];
        let origin = Origin {
            space_id: self.space_id.to_owned(),
            author: peer.author.clone(),
            is_former: space.former.iter().any(|former| former.signer() == peer.card.signer),
            gate: loader.gate.clone(),
        };
        queue_entries(loader, &origin, space, entries, &mut self.state.projects, vectors)?;
        self.state.refused.remove(&bundle.path);
        peer.mark_read(bundle.name);
        // This is queued after the entries, so a bundle never counts as read before all of it is committed.
        let peer = peer.clone();
        let state = self.state.clone();
        loader.defer(0, move |tx, _| {
            state.put(tx, &origin.space_id)?;
            peer.put(tx, &origin.space_id)
        })?;
        self.done.bundles_pulled += 1;
        Ok(())
    }
}
