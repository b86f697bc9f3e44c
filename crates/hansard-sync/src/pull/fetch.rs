//! Downloads, checks and unpacks bundles, on threads that work ahead of the one that stores.

use std::thread::Scope;
use std::time::Duration;

use anyhow::{Result, anyhow};
use crossbeam_channel::Receiver;
use hansard_home::cores;
use hansard_home::redact::Redactor;

use super::plan::UnreadBundle;
use super::prepare::{ReadyEntry, prepare};
use crate::bundle;
use crate::peer::Peer;
use crate::remote::Remote;
use crate::space::Space;

/// The threads mostly wait for the storage, so even a machine with fewer cores has this many.
const FEWEST_THREADS: usize = 4;
/// The threads that work ahead unpack at most this much between them. A bundle that is too large for one's share waits
/// for the storing thread, so only one such is ever unpacked at a time.
const UNPACKED_AHEAD_BYTES: u64 = 64 << 20;

pub enum Fetched {
    Ready(Vec<ReadyEntry>),
    Refused(anyhow::Error),
    /// The bundle or its lines take more bytes than the fetch was allowed.
    TooLarge,
    /// It was merged into another since the listing.
    Gone,
}

/// What it takes to turn a listed bundle into entries that are ready to store.
pub struct Fetcher<'a> {
    pub remote: &'a Remote,
    pub space: &'a Space,
    pub peers: Vec<Peer>,
    pub redactor: Redactor,
}

impl Fetcher<'_> {
    fn fetch_within(&self, bundle: &UnreadBundle, most_bytes: u64) -> Result<Fetched> {
        if bundle.object.size > most_bytes {
            return Ok(Fetched::TooLarge);
        }
        let Some(sealed) = self.remote.get(&bundle.path)? else { return Ok(Fetched::Gone) };
        let entries = self.unseal(bundle, sealed).and_then(|compressed| bundle::read_within(&compressed, most_bytes));
        Ok(match entries {
            Ok(Some(entries)) => Fetched::Ready(prepare(entries, self.space, &self.redactor)?),
            Ok(None) => Fetched::TooLarge,
            Err(fault) => Fetched::Refused(fault),
        })
    }

    /// Takes the sealed bytes, so that they are freed before the bundle is unpacked.
    fn unseal(&self, bundle: &UnreadBundle, sealed: Vec<u8>) -> Result<Vec<u8>> {
        let peer = &self.peers[bundle.peer_index];
        let roster = &self.space.roster;
        if !roster.counts_bundle(&peer.id, &bundle.path, &sealed) {
            return Err(anyhow!("it is not as it was when its device was removed"));
        }
        bundle::unseal(&self.space.id.to_string(), &bundle.path, &peer.card.signer, &roster.keys, &sealed)
    }

    /// Fetches a bundle after all if it was too large for the thread that worked ahead.
    pub fn complete(&self, bundle: &UnreadBundle, prefetched: Result<Fetched>) -> Result<Fetched> {
        match prefetched? {
            Fetched::TooLarge => self.fetch_within(bundle, bundle::MAX_BYTES),
            fetched => Ok(fetched),
        }
    }
}

/// The threads that work ahead. They take the bundles in turn, and each holds one until it is asked for, so the bundles
/// must be asked for in order. Dropping this ends the threads.
pub struct Prefetch {
    receivers: Vec<Receiver<Result<Fetched>>>,
}

impl Prefetch {
    pub fn start<'s>(scope: &'s Scope<'s, '_>, fetcher: &'s Fetcher, bundles: &'s [UnreadBundle]) -> Self {
        let threads = bundles.len().min(cores().max(FEWEST_THREADS));
        let mut receivers = Vec::new();
        for first in 0..threads {
            let (sender, receiver) = crossbeam_channel::bounded(0);
            let most_bytes = UNPACKED_AHEAD_BYTES / threads as u64;
            scope.spawn(move || {
                for bundle in bundles.iter().skip(first).step_by(threads) {
                    if sender.send(fetcher.fetch_within(bundle, most_bytes)).is_err() {
                        break;
                    }
                }
            });
            receivers.push(receiver);
        }
        Self { receivers }
    }

    /// Waits for the bundle at `index`, however long it takes.
    pub fn wait_for(&self, index: usize) -> Result<Fetched> {
        self.receiver_of(index).recv()?
    }

    /// None if the bundle at `index` has not arrived in time. It can be asked for again.
    pub fn wait_at_most(&self, index: usize, patience: Duration) -> Option<Result<Fetched>> {
        self.receiver_of(index).recv_timeout(patience).ok()
    }

    fn receiver_of(&self, index: usize) -> &Receiver<Result<Fetched>> {
        &self.receivers[index % self.receivers.len()]
    }
}
