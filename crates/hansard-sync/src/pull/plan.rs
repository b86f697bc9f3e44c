//! Lists the peers' folders, and decides which bundles to read and in what order.

use anyhow::{Result, anyhow};

use crate::bundle::{self, BundleName};
use crate::peer::Peer;
use crate::remote::Remote;
use crate::storage::Object;
use crate::visit::SpaceVisit;

const LISTING_THREADS: usize = 16;

/// A listed bundle that the pull is to read.
pub struct UnreadBundle {
    /// Where its device stands among the peers that were listed.
    pub peer_index: usize,
    pub name: BundleName,
    pub path: String,
    pub object: Object,
}

impl SpaceVisit<'_> {
    /// The bundles to read, peer by peer and oldest first.
    pub(super) fn list_unread(&mut self, peers: &[Peer]) -> Result<Vec<UnreadBundle>> {
        let mut unread = Vec::new();
        for (peer_index, listed) in list_in_parallel(&self.remote, peers)?.into_iter().enumerate() {
            let peer = &peers[peer_index];
            self.drop_unlisted_refusals(&bundle::folder(&peer.id), &listed);
            let mut bundles = self.usable_bundles(peer_index, peer, listed);
            bundles.sort_by_key(|bundle| bundle.name.reading_order());
            bundles.dedup_by(|next, kept| kept.name.replaces(next.name));
            // Those after a bundle that comes late are read again, so that the latest text of an event still wins.
            unread.extend(bundles.into_iter().skip_while(|bundle| peer.has_read(bundle.name)));
        }
        Ok(unread)
    }

    /// Leaves out what is no bundle, what was refused, and what a removed device wrote after its removal.
    fn usable_bundles(&self, peer_index: usize, peer: &Peer, listed: Vec<Object>) -> Vec<UnreadBundle> {
        let last_that_counts = self.space.roster.removed.get(&peer.id).copied().unwrap_or(u64::MAX);
        let mut bundles = Vec::new();
        for object in listed {
            let Some(name) = BundleName::parse(&object.name) else { continue };
            let path = name.path(&peer.id);
            if name.last <= last_that_counts && !self.is_refused(&path, &object) {
                bundles.push(UnreadBundle { peer_index, name, path, object });
            }
        }
        bundles
    }
}

/// One listing for each peer, in the peers' order.
fn list_in_parallel(remote: &Remote, peers: &[Peer]) -> Result<Vec<Vec<Object>>> {
    let peers_per_thread = peers.len().div_ceil(LISTING_THREADS).max(1);
    let parts: Vec<Result<Vec<Vec<Object>>>> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            peers.chunks(peers_per_thread).map(|part| scope.spawn(move || list_each(remote, part))).collect();
        // Every thread is joined before an error is returned, or a panic in a later one would take down the scope.
        threads.into_iter().map(|thread| thread.join().map_err(|_| anyhow!("a listing crashed"))?).collect()
    });
    let mut listings = Vec::new();
    for part in parts {
        listings.extend(part?);
    }
    Ok(listings)
}

/// Lists each peer's folder from its first unread bundle on.
fn list_each(remote: &Remote, peers: &[Peer]) -> Result<Vec<Vec<Object>>> {
    peers.iter().map(|peer| remote.list(&bundle::folder(&peer.id), &BundleName::after(peer.cursor()))).collect()
}
