//! Reads the other devices' new bundles.
//!
//! `plan` lists what is unread. The threads of `fetch` download and decrypt it, and `prepare` redacts and compresses it
//! there, ahead of the one thread that stores. On that one, `load` takes the bundles in order, `queue` hands their
//! entries to the loader, and `apply` writes each as far as its signer has the right.

mod apply;
mod arrivals;
mod fetch;
mod load;
mod plan;
mod prepare;
mod queue;

use anyhow::Result;
use hansard_store::Record;

use crate::peer::Peer;
use crate::visit::SpaceVisit;

/// How often one pull lists a peer at most. A refusal can uncover the bundles that the refused one replaced, and a
/// merge can overtake a listing, so once may not be enough.
const MOST_ROUNDS: usize = 8;

impl SpaceVisit<'_> {
    pub fn pull(&mut self, mut peers: Vec<Peer>) -> Result<()> {
        // A removed device is not listed once all that counts of it has been read.
        let removed = &self.space.roster.removed;
        peers.retain(|peer| removed.get(&peer.id).is_none_or(|last| peer.cursor() < *last));
        for _ in 0..MOST_ROUNDS {
            let unread = self.list_unread(&peers)?;
            self.state.waiting = unread.len() as u64;
            let list_again = self.load(&mut peers, &unread)?;
            if list_again.is_empty() {
                break;
            }
            peers = list_again.into_iter().map(|index| peers[index].clone()).collect();
        }
        Ok(())
    }

    /// Has every bundle read again if the exclusions have changed, since what they kept out is in bundles that count as
    /// read.
    pub fn reread_if_exclusions_changed(&mut self) -> Result<()> {
        let exclusions = self.config.capture.fingerprint();
        let earlier = std::mem::replace(&mut self.state.exclusions, exclusions);
        if earlier != 0 && earlier != exclusions {
            read_all_again(&self.record, &self.space_id)?;
        }
        Ok(())
    }
}

/// Has the next pull take every bundle of a space as unread.
pub fn read_all_again(record: &Record, space_id: &str) -> Result<()> {
    let peers = Peer::all(record, space_id)?;
    record.write(|tx| {
        for mut peer in peers {
            peer.read.clear();
            peer.put(tx, space_id)?;
        }
        Ok(())
    })
}
