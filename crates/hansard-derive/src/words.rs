//! Keeps the word index up with the record.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use crossbeam_channel::{Receiver, Sender};
use hansard_home::{Home, Writer, new_generation, platform};
use hansard_model::Seq;
use hansard_request::{Progress, Step};
use hansard_search::{Index, IndexWriter, Searcher};
use hansard_store::Record;

use crate::entries::{entry, event_entry, note_entry};

/// The setting that names the live generation's folder, and the start of that name.
const NAME: &str = "words";
/// A long backfill becomes searchable this often, and a kill costs no more than this.
const COMMIT_EVERY: Duration = Duration::from_secs(15);
/// Work below this is not worth a second thread's memory.
const BULK_BYTES: u64 = 16 << 20;

/// The live index, if it opens and follows this record. None if the record has never had one.
pub fn open(home: &Home, record: &Record) -> Result<Option<Index>> {
    let Some(name) = record.setting(NAME)? else { return Ok(None) };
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
        Some(index) if !platform::DELETES_MAPPED_FILES => Ok(index.searcher()?),
        Some(index) => home.warm.searcher.renew(|earlier| Ok(index.searcher_after(&earlier.unwrap_or_default())?)),
    }
}

/// Compares every file of the index with its checksum.
pub fn verify(home: &Home, record: &Record) -> Result<()> {
    let verify = || open(home, record)?.map_or(Ok(()), |index| Ok(index.verify()?));
    // A merge or a rebuild can delete a file while it is being read.
    verify().or_else(|_| verify())
}

/// Counts the record's passages, and fails if the index has another number though nothing was written meanwhile.
pub fn compare(home: &Home, record: &Record) -> Result<()> {
    let Some(searcher) = open(home, record)?.map(|index| index.searcher()).transpose()? else { return Ok(()) };
    let (mut after, mut expected) = (0, 0);
    while let Some(delta) = record.delta(after)? {
        after = delta.reached.seq;
        let entries = delta.events.into_iter().map(event_entry).chain(delta.notes.into_iter().map(note_entry));
        expected += entries.map(|entry| hansard_search::passages(&entry.text, entry.kind).count() as u64).sum::<u64>();
    }
    if after == searcher.mark.seq && expected != searcher.passage_count() {
        bail!("it has {} passages, and the record {expected}", searcher.passage_count());
    }
    Ok(())
}

/// Makes an empty generation the live one. The next catch-up fills it.
pub fn start_again(writer: &Writer) -> Result<Index> {
    let name = new_generation(NAME);
    let index = Index::create(&writer.home.folder.join(&name))?;
    make_live(writer, &name)?;
    Ok(index)
}

fn make_live(writer: &Writer, name: &str) -> Result<()> {
    writer.record.write(|tx| tx.set(NAME, name))?;
    sweep(writer)
}

/// Deletes what a killed rebuild left.
pub fn sweep(writer: &Writer) -> Result<()> {
    Ok(writer.home.sweep(NAME, &[&writer.record.setting(NAME)?.unwrap_or_default()])?)
}

/// Fills a new generation while the old one answers, then swaps. Returns the number of passages.
pub fn rebuild(writer: &Writer) -> Result<u64> {
    let name = new_generation(NAME);
    let index = Index::create(&writer.home.folder.join(&name))?;
    // With no sender left, following ends when it has caught up.
    let (_, signals) = crossbeam_channel::unbounded();
    follow(&writer.home.record(), &index, &signals, &AtomicU64::new(u64::MAX), writer.progress)?;
    index.verify()?;
    make_live(writer, &name)?;
    Ok(index.searcher()?.passage_count())
}

pub enum Signal {
    /// The record has more.
    Wrote,
    /// Someone is waiting to find what was just written.
    Commit,
    /// Nothing more will be written.
    Finish,
}

/// A thread that indexes what is committed while capture goes on.
pub struct Follower<'a> {
    signals: Sender<Signal>,
    expected: &'a AtomicU64,
}

impl Follower<'_> {
    pub fn run<T>(writer: &Writer, write: impl FnOnce(&Follower) -> Result<T>) -> Result<T> {
        let usable = open(writer.home, &writer.record)
            .and_then(|index| Ok(index.map(|index| index.searcher().map(|_| index)).transpose()?));
        let index = match usable {
            Ok(Some(index)) => index,
            unusable => {
                unusable.err().map(|error| writer.home.log(&format!("rebuilding the word index: {error:#}")));
                start_again(writer)?
            }
        };
        let ((signals, received), expected) = (crossbeam_channel::unbounded(), AtomicU64::new(0));
        let (path, progress) = (writer.home.record(), writer.progress);
        std::thread::scope(|scope| {
            let following = scope.spawn(|| follow(&path, &index, &received, &expected, progress));
            let written = write(&Follower { signals, expected: &expected });
            let followed = following.join().map_err(|_| anyhow!("indexing crashed; run `hansard doctor`"));
            written.and_then(|written| followed?.map(|()| written))
        })
    }

    pub fn send(&self, signal: Signal) {
        let _ = self.signals.send(signal);
    }

    /// Says roughly how many bytes are coming.
    pub fn expect(&self, bytes: u64) {
        self.expected.store(bytes, Ordering::Relaxed);
    }
}

fn follow(
    record: &Path,
    index: &Index,
    signals: &Receiver<Signal>,
    expected: &AtomicU64,
    progress: Progress,
) -> Result<()> {
    let record = Record::open_to_read(record)?;
    let (mut mark, mut writer) = (index.mark()?, None::<IndexWriter>);
    let (mut committed, mut committed_at, mut wanted, mut finishing) = (mark, Instant::now(), None, false);
    loop {
        let delta = record.delta(mark.seq)?;
        let is_idle = delta.is_none();
        if let Some(delta) = delta {
            let total = record.totals()?.seq;
            let threads = match expected.load(Ordering::Relaxed) {
                BULK_BYTES.. => hansard_home::half_the_cores(),
                _ if total - mark.seq > 10_000 => hansard_home::cores().min(4),
                _ => 1,
            };
            let writer = match &mut writer {
                Some(writer) => writer,
                None => writer.insert(index.writer(threads)?),
            };
            let changed: BTreeSet<Seq> =
                delta.changes.iter().filter(|change| change.is_of_an_item()).map(|change| change.target).collect();
            writer.remove(&changed)?;
            for seq in record.still_there(changed.range(..=mark.seq).copied())? {
                writer.add(entry(&record, seq)?)?;
            }
            writer.add(delta.events.into_iter().map(event_entry).chain(delta.notes.into_iter().map(note_entry)))?;
            mark = delta.reached;
            progress(Step::Indexing { done: mark.seq as u64, total: total as u64 });
        }
        let is_due = wanted.is_some_and(|seq| seq <= mark.seq)
            || (is_idle && finishing)
            || committed_at.elapsed() > COMMIT_EVERY;
        if let Some(writer) = writer.as_mut().filter(|_| is_due && mark != committed) {
            writer.commit(mark)?;
            (committed, committed_at, wanted) = (mark, Instant::now(), None);
        }
        if is_idle && finishing {
            return Ok(writer.map_or(Ok(()), IndexWriter::finish)?);
        }
        let waited = is_idle.then(|| signals.recv().unwrap_or(Signal::Finish));
        for signal in waited.into_iter().chain(signals.try_iter()) {
            match signal {
                Signal::Wrote => {}
                Signal::Commit => wanted = wanted.or(Some(record.totals()?.seq)),
                Signal::Finish => finishing = true,
            }
        }
    }
}
