//! Keeps the word index up with the record: opens, checks and replaces its generations.

mod indexer;

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, anyhow, bail};
use crossbeam_channel::Sender;
use hansard_home::{Home, Writer, new_generation, platform};
use hansard_search::{Index, Searcher, passages};
use hansard_store::Record;

pub use self::indexer::Signal;
use self::indexer::follow;
use crate::entries::entries;

/// The setting that names the live generation's folder, and the start of that name.
const LIVE: &str = "words";

/// The live index, if it opens and follows this record. None if the record has never had one.
pub fn open(home: &Home, record: &Record) -> Result<Option<Index>> {
    let Some(name) = record.setting(LIVE)? else { return Ok(None) };
    let index = Index::open(&home.folder.join(name))?;
    if !record.follows(index.mark()?)? {
        bail!("the word index was made from another state of the record");
    }
    Ok(Some(index))
}

/// The live index as it now stands.
pub fn searcher(home: &Home, record: &Record) -> Result<Searcher> {
    match open(home, record)? {
        None => Ok(Searcher::default()),
        // A searcher that is kept has its files mapped, and here a merge could then not delete them.
        Some(index) if !platform::DELETES_MAPPED_FILES => Ok(index.searcher()?),
        Some(index) => home.warm.searcher.renew(|earlier| Ok(index.searcher_after(&earlier.unwrap_or_default())?)),
    }
}

/// Compares every file of the index with its checksum.
pub fn verify(home: &Home, record: &Record) -> Result<()> {
    // A merge or a rebuild can delete a file while it is being read, so only a second failure counts.
    verify_once(home, record).or_else(|_| verify_once(home, record))
}

fn verify_once(home: &Home, record: &Record) -> Result<()> {
    if let Some(index) = open(home, record)? {
        index.verify()?;
    }
    Ok(())
}

/// Counts the record's passages, and fails if the index has another number though nothing was written meanwhile.
pub fn compare(home: &Home, record: &Record) -> Result<()> {
    let Some(index) = open(home, record)? else { return Ok(()) };
    let searcher = index.searcher()?;
    let mut reached = 0;
    let mut expected = 0;
    while let Some(delta) = record.delta(reached)? {
        reached = delta.reached.seq;
        for entry in entries(delta.events, delta.notes) {
            expected += passages(&entry.text, entry.kind).count() as u64;
        }
    }
    if reached == searcher.mark.seq && expected != searcher.passage_count() {
        bail!("it has {} passages, and the record {expected}", searcher.passage_count());
    }
    Ok(())
}

/// Makes an empty generation the live one. The next catch-up fills it.
pub fn start_again(writer: &Writer) -> Result<Index> {
    let name = new_generation(LIVE);
    let index = Index::create(&writer.home.folder.join(&name))?;
    make_live(writer, &name)?;
    Ok(index)
}

fn make_live(writer: &Writer, name: &str) -> Result<()> {
    writer.record.write(|tx| tx.set(LIVE, name))?;
    sweep(writer)
}

/// Deletes every generation but the live one, such as what a killed rebuild left.
pub fn sweep(writer: &Writer) -> Result<()> {
    let live = writer.record.setting(LIVE)?.unwrap_or_default();
    Ok(writer.home.sweep(LIVE, &[&live])?)
}

/// Fills a new generation while the old one answers, then swaps. Returns the number of passages.
pub fn rebuild(writer: &Writer) -> Result<u64> {
    let name = new_generation(LIVE);
    let index = Index::create(&writer.home.folder.join(&name))?;
    // With no sender left, following ends when it has caught up.
    let (_, signals) = crossbeam_channel::unbounded();
    let expected_bytes = AtomicU64::new(u64::MAX);
    follow(&writer.home.record_path(), &index, &signals, &expected_bytes, writer.progress)?;
    index.verify()?;
    make_live(writer, &name)?;
    Ok(index.searcher()?.passage_count())
}

/// The live index, or an empty one in its place if there is none or it cannot be searched.
fn open_or_start_again(writer: &Writer) -> Result<Index> {
    match open_searchable(writer) {
        Ok(Some(index)) => return Ok(index),
        Ok(None) => {}
        Err(error) => {
            writer.home.log(&format!("rebuilding the word index: {error:#}"));
        }
    }
    start_again(writer)
}

fn open_searchable(writer: &Writer) -> Result<Option<Index>> {
    let Some(index) = open(writer.home, &writer.record)? else { return Ok(None) };
    index.searcher()?;
    Ok(Some(index))
}

/// A handle on the thread that indexes what is committed while capture goes on.
pub struct Follower<'a> {
    signals: Sender<Signal>,
    expected_bytes: &'a AtomicU64,
}

impl Follower<'_> {
    /// Runs `write` while a thread follows it, and returns with the index up to date.
    pub fn run<T>(writer: &Writer, write: impl FnOnce(&Follower) -> Result<T>) -> Result<T> {
        let index = open_or_start_again(writer)?;
        let (signals, received) = crossbeam_channel::unbounded();
        let expected_bytes = AtomicU64::new(0);
        let record = writer.home.record_path();
        let progress = writer.progress;
        std::thread::scope(|scope| {
            let following = scope.spawn(|| follow(&record, &index, &received, &expected_bytes, progress));
            // The follower is dropped with this statement, which closes the channel and so lets the thread end.
            let written = write(&Follower { signals, expected_bytes: &expected_bytes });
            let joined = following.join();
            let written = written?;
            joined.map_err(|_| anyhow!("indexing crashed; run `hansard doctor`"))??;
            Ok(written)
        })
    }

    pub fn send(&self, signal: Signal) {
        // If the thread has ended, `run` reports why.
        let _ = self.signals.send(signal);
    }

    /// Says roughly how many bytes are coming.
    pub fn expect(&self, bytes: u64) {
        self.expected_bytes.store(bytes, Ordering::Relaxed);
    }
}
