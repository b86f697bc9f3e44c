//! Reads the other devices' new bundles. Threads fetch, decrypt, parse, redact and compress ahead of the one that stores.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use crossbeam_channel::Receiver;
use hansard_engine::{Loader, erase};
use hansard_home::Writer;
use hansard_home::redact::Redactor;
use hansard_request::Step;
use hansard_store::Record;

use crate::apply::{self, Origin, Ready};
use crate::bundle::{self, MAX_BYTES, Name};
use crate::link::Link;
use crate::remote::{Object, Remote};
use crate::roster::{PEERS, Peer};
use crate::space::{Space, State};
use crate::vectors::Arrivals;

const ROUNDS: usize = 8;
const LISTERS: usize = 16;
/// The capture lock is given up when the next bundle takes longer than this to arrive.
const PATIENCE: Duration = Duration::from_secs(2);
/// It is also given up after this long, if a live turn is waiting.
const TURN: Duration = Duration::from_secs(5);

/// The threads that work ahead unpack at most this much between them. A bundle that is too large for one's share waits
/// for the storing thread, so only one such is ever unpacked at a time.
const UNPACKED_AHEAD_BYTES: u64 = 64 << 20;

struct Wanted {
    peer: usize,
    name: Name,
    path: String,
    object: Object,
}

enum Fetched {
    Ready(Vec<Ready>),
    Refused(anyhow::Error),
    /// It was merged into another since the listing.
    Gone,
}

/// What it takes to turn a listed bundle into entries that are ready to store.
struct Fetcher<'a> {
    remote: &'a Remote,
    space: &'a Space,
    peers: Vec<Peer>,
    redactor: Redactor,
}

impl Fetcher<'_> {
    /// None if the bundle or its lines take more than `most` bytes.
    fn fetch_within(&self, wanted: &Wanted, most: u64) -> Result<Option<Fetched>> {
        if wanted.object.size > most {
            return Ok(None);
        }
        let Some(sealed) = self.remote.get(&wanted.path)? else { return Ok(Some(Fetched::Gone)) };
        let Peer { id, card, .. } = &self.peers[wanted.peer];
        let roster = &self.space.roster;
        if !roster.counts(id, &wanted.path, &sealed) {
            return Ok(Some(Fetched::Refused(anyhow!("it is not as it was when its device was removed"))));
        }
        let compressed = bundle::unseal(&self.space.id.to_string(), &wanted.path, &card.signer, &roster.keys, &sealed);
        drop(sealed);
        Ok(match compressed.and_then(|compressed| bundle::read_within(&compressed, most)) {
            Ok(Some(entries)) => Some(Fetched::Ready(apply::prepare(entries, self.space, &self.redactor)?)),
            Ok(None) => None,
            Err(fault) => Some(Fetched::Refused(fault)),
        })
    }

    /// Finishes a fetch that a thread ahead had to leave.
    fn complete(&self, wanted: &Wanted, ahead: Result<Option<Fetched>>) -> Result<Fetched> {
        if let Some(fetched) = ahead? {
            return Ok(fetched);
        }
        let too_large = || Fetched::Refused(anyhow!("it holds more than {} MB", MAX_BYTES >> 20));
        Ok(self.fetch_within(wanted, MAX_BYTES)?.unwrap_or_else(too_large))
    }
}

impl Link<'_> {
    /// Has every bundle read again if the exclusions have changed, since what they kept out is in bundles that count as
    /// read.
    pub fn heed_exclusions(&mut self) -> Result<()> {
        let exclusions = self.config.capture.fingerprint();
        let earlier = std::mem::replace(&mut self.state.exclusions, exclusions);
        if earlier != 0 && earlier != exclusions {
            read_all_again(&self.record, &self.id)?;
        }
        Ok(())
    }

    pub fn pull(&mut self, mut peers: Vec<Peer>) -> Result<()> {
        let removed = &self.space.roster.removed;
        peers.retain(|peer| removed.get(&peer.id).is_none_or(|last| peer.cursor() < *last));
        // A refusal can uncover the bundles that the refused one replaced, and a merge can overtake a listing.
        for _ in 0..ROUNDS {
            let wanted = self.plan(&peers)?;
            self.state.waiting = wanted.len() as u64;
            let again = self.load(&mut peers, &wanted)?;
            if again.is_empty() {
                break;
            }
            peers =
                peers.into_iter().enumerate().filter_map(|(at, peer)| again.contains(&at).then_some(peer)).collect();
        }
        Ok(())
    }

    /// One listing for each peer, from its first unread bundle on.
    fn plan(&mut self, peers: &[Peer]) -> Result<Vec<Wanted>> {
        let remote = &self.remote;
        let list = |peer: &Peer| remote.list(&bundle::folder(&peer.id), &Name::after(peer.cursor()));
        let listings: Vec<Result<_>> = std::thread::scope(|scope| {
            let parts = peers.chunks(peers.len().div_ceil(LISTERS).max(1));
            let threads: Vec<_> =
                parts.map(|part| scope.spawn(|| part.iter().map(list).collect::<Result<Vec<_>>>())).collect();
            threads.into_iter().map(|thread| thread.join().map_err(|_| anyhow!("a listing crashed"))?).collect()
        });
        let mut plan = Vec::new();
        for (at, listed) in listings.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().enumerate() {
            let peer = &peers[at];
            self.forgive_missing(&bundle::folder(&peer.id), &listed);
            let limit = self.space.roster.removed.get(&peer.id).copied().unwrap_or(u64::MAX);
            let named = listed.into_iter().filter_map(|object| {
                let name = Name::parse(&object.name).filter(|name| name.last <= limit)?;
                Some(Wanted { peer: at, name, path: name.path(&peer.id), object })
            });
            let mut wanted: Vec<Wanted> =
                named.filter(|wanted| !self.is_refused(&wanted.path, &wanted.object)).collect();
            wanted.sort_by_key(|wanted| (wanted.name.first, Reverse(wanted.name.edition)));
            wanted.dedup_by(|next, kept| kept.name.replaces(next.name));
            // Those after a bundle that comes late are read again, so that the latest text of an event still wins.
            let is_read = |name: Name| peer.read.iter().any(|(first, last)| *first <= name.first && name.last <= *last);
            plan.extend(wanted.into_iter().skip_while(|wanted| is_read(wanted.name)));
        }
        Ok(plan)
    }

    /// Returns the peers that are worth another listing.
    fn load(&mut self, peers: &mut [Peer], wanted: &[Wanted]) -> Result<BTreeSet<usize>> {
        let space = self.space.clone();
        let redactor = Redactor::of(&self.record)?;
        let (lanes, total) =
            (wanted.len().min(hansard_home::cores().max(4)), wanted.iter().map(|wanted| wanted.object.size).sum());
        let Self { home, config, progress, remote, state, done, id, .. } = self;
        let fetcher = &Fetcher { remote, space: &space, peers: peers.to_vec(), redactor };
        let (mut again, mut refusals, mut bytes) = (BTreeSet::new(), BTreeMap::new(), 0);
        let outcome = std::thread::scope(|scope| {
            let start = |lane: usize| {
                let (sender, receiver) = crossbeam_channel::bounded(0);
                let share = UNPACKED_AHEAD_BYTES / lanes as u64;
                let mut own = wanted.iter().skip(lane).step_by(lanes);
                scope.spawn(move || own.all(|wanted| sender.send(fetcher.fetch_within(wanted, share)).is_ok()));
                receiver
            };
            let lanes: Vec<Receiver<Result<Option<Fetched>>>> = (0..lanes).map(start).collect();
            let (mut at, mut failure) = (0, None);
            while at < wanted.len() && failure.is_none() {
                let mut next = Some(Ok(lanes[at % lanes.len()].recv()??));
                let (writer, since) = (Writer::acquire(home, config, *progress)?, Instant::now());
                // A string may have been forgotten while the lock was free, and the threads do not know of it.
                if Redactor::of(&writer.record)? != fetcher.redactor {
                    again.extend(wanted[at..].iter().map(|wanted| wanted.peer));
                    break;
                }
                let mut arrivals = Arrivals::new(home, config)?;
                let pulled = Loader::run(&writer, |loader| {
                    while let Some(fetched) = next.take() {
                        let Wanted { peer, name, path, object } = &wanted[at];
                        match fetcher.complete(&wanted[at], fetched) {
                            // What has arrived is kept.
                            Err(error) => failure = Some(error),
                            Ok(Fetched::Gone) => again.extend([*peer]),
                            Ok(Fetched::Refused(fault)) => {
                                again.extend((name.edition > 0).then_some(*peer));
                                refusals.insert(at, fault);
                            }
                            Ok(Fetched::Ready(ready)) => {
                                let author = peers[*peer].author.clone();
                                let is_former =
                                    space.former.iter().any(|former| former.signer() == peers[*peer].card.signer);
                                let origin = Origin { space: id.clone(), author, is_former, gate: loader.gate.clone() };
                                apply::store(loader, &origin, &space, ready, &mut state.projects, &mut arrivals)?;
                                state.refused.remove(path);
                                let mut read = peers[*peer].clone();
                                read.mark_read(name.first, name.last);
                                peers[*peer] = read.clone();
                                let state = state.clone();
                                loader.defer(0, move |tx, _| {
                                    tx.put_sharing(&origin.space, State::KEY, &state)?;
                                    Ok(tx.put_sharing(&origin.space, &read.key(), &read)?)
                                })?;
                                done.bundles_pulled += 1;
                            }
                        }
                        (at, bytes) = (at + 1, bytes + object.size);
                        state.waiting -= u64::from(failure.is_none());
                        progress(Step::Reading { done: bytes, total });
                        let must_yield = (since.elapsed() > TURN && home.has_hints()) || arrivals.is_full();
                        if at < wanted.len() && failure.is_none() && !must_yield {
                            next = lanes[at % lanes.len()].recv_timeout(PATIENCE).ok();
                        }
                    }
                    Ok(())
                })?;
                done.pulled.add(&pulled);
                done.vectors_pulled += arrivals.store(&writer)?;
                erase::enforce(&writer)?;
            }
            failure.map_or(Ok(()), Err)
        });
        for (at, fault) in refusals {
            self.refuse(wanted[at].path.clone(), &wanted[at].object, &fault);
        }
        outcome.map(|()| again)
    }
}

/// Forgets which bundles of a space have been read.
pub fn read_all_again(record: &Record, space: &str) -> Result<()> {
    let peers: Vec<Peer> = record.sharing_below(space, PEERS)?;
    record.write(|tx| {
        for peer in peers {
            tx.put_sharing(space, &peer.key(), &Peer { read: Vec::new(), ..peer })?;
        }
        Ok(())
    })
}
