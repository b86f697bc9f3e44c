//! Keeps the vectors up with the record, newest first, and loads the model.
//!
//! Each model has a folder of its own. Since the newest text is embedded first, one watermark is not enough: the
//! vectors also list the gaps below it that are still to do.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use hansard_embed::Embedder;
use hansard_home::config::Config;
use hansard_home::{Flag, Home, Lock};
use hansard_model::{Kind, Seq, Uid};
use hansard_request::{Progress, Step};
use hansard_search::{Code, Coverage, Entry, PassageKey, Position, Vectors, passages};
use hansard_store::{Direction, Record};

use crate::entries::{event_entry, note_entry};

/// The start of each folder's name.
const PREFIX: &str = "vectors";
/// The setting that names the model whose vectors were last complete.
const COMPLETE: &str = "vectors.model";
/// Passages per core between commits: a second or two of work.
const SLICE: usize = 128;
/// How far back in the record's sequence one read of a gap reaches.
const READ_SPAN: Seq = 4000;
/// Of a longer text only the first and last passages get vectors. It is a paste, not something said.
const PASSAGES_PER_ENTRY: usize = 24;
/// Shorter than this, as in "ok" and "go on", a passage means nothing alone.
const LEAST_BYTES: usize = 12;
/// Progress is reported in thousandths.
const PROGRESS_STEPS: u64 = 1000;

/// A passage that is to be embedded.
struct Passage {
    place: Position,
    text: String,
}

fn folder_name(model: &str) -> String {
    format!("{PREFIX}-{:08x}", Uid::of(&[model]).number() as u32)
}

/// Where a model's vectors are kept.
pub fn folder(home: &Home, model: &str) -> PathBuf {
    home.folder.join(folder_name(model))
}

/// The model that searches use: after a change of model, the old one until the new vectors are complete.
pub fn live_model(home: &Home, config: &Config, record: &Record) -> Result<String> {
    match record.setting(COMPLETE)? {
        Some(model) if home.hub().find(&model).is_some() && folder(home, &model).exists() => Ok(model),
        _ => Ok(config.semantic.model.clone()),
    }
}

fn was_completed(record: &Record, model: &str) -> Result<bool> {
    Ok(record.setting(COMPLETE)?.as_deref() == Some(model))
}

/// Opens a model's vectors for reading. Fails if they were deleted, or do not follow this record.
pub fn open(home: &Home, record: &Record, model: &str) -> Result<Vectors> {
    let vectors = Vectors::open(&folder(home, model))?;
    let mark = vectors.coverage().mark;
    let were_deleted = mark.seq == 0 && was_completed(record, model)?;
    ensure!(!were_deleted, "the vectors are missing, and are being made again");
    ensure!(record.follows(mark)?, "the vectors were made from another state of the record");
    Ok(vectors)
}

/// Loads a model that is on this machine, at first need.
pub fn embedder(home: &Home, model: &str) -> Result<Arc<Embedder>> {
    let (_, embedder) = home.warm.model.renew(|loaded| {
        // Another model is let go before this one is loaded, so that the two are never in memory together.
        let same_model = loaded.filter(|(name, _)| name == model);
        if let Some(loaded) = same_model {
            return Ok(loaded);
        }
        let files = home.hub().find(model).with_context(|| format!("the model {model} is not downloaded yet"))?;
        Ok((model.to_owned(), Arc::new(Embedder::load(&files)?)))
    })?;
    Ok(embedder)
}

/// The share of the record that has been embedded, from 0 to 1.
pub fn share_done(vectors: &Vectors, record: &Record) -> Result<f64> {
    let coverage = vectors.coverage();
    let head = record.totals()?.seq;
    let in_gaps: Seq = coverage.gaps.iter().map(|(after, until)| until - after).sum();
    let missing = in_gaps + head - coverage.mark.seq;
    Ok(1.0 - missing as f64 / head.max(1) as f64)
}

/// Opens a folder of vectors for writing, drops the rows of what was edited or deleted, and notes what now lacks them.
pub fn refreshed(record: &Record, folder: &Path) -> Result<Vectors> {
    let sound = Vectors::open(folder).ok().filter(|vectors| vectors.verify().is_ok());
    let mut vectors = match sound {
        Some(vectors) if record.follows(vectors.coverage().mark)? => vectors,
        _ => Vectors::empty(folder),
    };
    let Coverage { mark, mut gaps } = vectors.coverage().clone();
    let head = record.totals()?.seq;
    if head <= mark.seq {
        return Ok(vectors);
    }
    let changes = if mark.seq > 0 { record.changes_between(mark.seq, head)? } else { Vec::new() };
    let changed: foldhash::HashSet<Seq> = changes.iter().filter_map(|change| change.item()).collect();
    gaps.extend(changed.iter().map(|&seq| (seq - 1, seq)));
    gaps.push((mark.seq, head));
    vectors.remove(&changed, Coverage { mark: record.watermark(head)?, gaps: merged(gaps) })?;
    Ok(vectors)
}

/// Sorts gaps, and joins those that touch or overlap.
fn merged(mut gaps: Vec<(Seq, Seq)>) -> Vec<(Seq, Seq)> {
    gaps.sort_unstable();
    let mut merged: Vec<(Seq, Seq)> = Vec::new();
    for (after, until) in gaps {
        match merged.last_mut() {
            Some((_, end)) if after <= *end => *end = until.max(*end),
            _ => merged.push((after, until)),
        }
    }
    merged
}

/// Removes what was forgotten from the vectors of every model.
pub fn purge(home: &Home, record: &Record) -> Result<()> {
    let _lock = home.lock(Lock::Vectors)?;
    for name in home.generations(PREFIX)? {
        refreshed(record, &home.folder.join(name))?;
    }
    Ok(())
}

/// Embeds one slice of the newest prose that lacks vectors. False once there is none. Call it with the vectors' lock.
pub fn embed_some(home: &Home, config: &Config, record: &Record, threads: usize, progress: Progress) -> Result<bool> {
    let model = &config.semantic.model;
    let mut vectors = refreshed(record, &folder(home, model))?;
    let mut coverage = vectors.coverage().clone();
    let mut work = take_from_gaps(record, &mut coverage, SLICE * threads)?;
    if coverage == *vectors.coverage() {
        if vectors.count() > 0 && !was_completed(record, model)? {
            make_live(home, model)?;
        }
        return Ok(false);
    }
    // Some passages in a gap can already have vectors, which came through a space.
    let wanted: HashSet<PassageKey> = work.iter().map(|passage| passage.place.key).collect();
    let present: HashSet<PassageKey> = vectors.keys().filter(|key| wanted.contains(key)).collect();
    work.retain(|passage| !present.contains(&passage.place.key));
    let rows = if work.is_empty() {
        Vec::new()
    } else {
        let embedder = obtain_embedder(home, model, progress)?;
        embed_all(&embedder, &work, threads)?
    };
    vectors.append(&rows, coverage)?;
    let done = PROGRESS_STEPS as f64 * share_done(&vectors, record)?;
    progress(Step::Embedding { done: done as u64, total: PROGRESS_STEPS });
    Ok(true)
}

/// Has searches use a model whose vectors are complete, and deletes those of other models.
fn make_live(home: &Home, model: &str) -> Result<()> {
    Record::open_to_write(&home.record_path())?.write(|tx| tx.set(COMPLETE, model))?;
    Ok(home.sweep(PREFIX, &[&folder_name(model)])?)
}

/// About `count` of the newest passages in the gaps, which shrink by what is taken.
fn take_from_gaps(record: &Record, coverage: &mut Coverage, count: usize) -> Result<Vec<Passage>> {
    let mut work = Vec::new();
    while work.len() < count
        && let Some((after, until)) = coverage.gaps.pop()
    {
        let (entries, reached) = newest_entries(record, after, until, count - work.len())?;
        if reached > after {
            coverage.gaps.push((after, reached));
        }
        work.extend(entries.iter().flat_map(passages_to_embed));
    }
    Ok(work)
}

/// About `count` passages' worth of the newest entries in a gap, and the number above which they are all there is.
fn newest_entries(record: &Record, after: Seq, until: Seq, count: usize) -> Result<(Vec<Entry>, Seq)> {
    let kinds: Vec<Kind> = (0..).map_while(Kind::from_repr).filter(|kind| kind.is_embedded()).collect();
    let floor = after.max(until - READ_SPAN);
    let mut entries = Vec::new();
    let mut taken = 0;
    for entry in record.events_between(floor, until, Direction::Backward, &kinds)?.into_iter().map(event_entry) {
        if taken >= count {
            break;
        }
        taken += passages(&entry.text, entry.kind).count().min(PASSAGES_PER_ENTRY);
        entries.push(entry);
    }
    let reached = entries.last().map_or(floor, |oldest| oldest.seq - 1);
    entries.extend(record.notes_between(reached, until, READ_SPAN as usize)?.into_iter().map(note_entry));
    Ok((entries, reached))
}

fn passages_to_embed(entry: &Entry) -> impl Iterator<Item = Passage> {
    let count = passages(&entry.text, entry.kind).count();
    let is_near_an_end = move |part: usize| part.min(count - 1 - part) < PASSAGES_PER_ENTRY / 2;
    passages(&entry.text, entry.kind)
        .map(|range| entry.text[range].trim())
        .enumerate()
        .filter(move |(part, text)| text.len() >= LEAST_BYTES && is_near_an_end(*part))
        .map(|(part, text)| Passage { place: entry.place(part), text: text.to_owned() })
}

/// Loads the model, downloading it first if need be. A failure is kept for `status`.
fn obtain_embedder(home: &Home, model: &str, progress: Progress) -> Result<Arc<Embedder>> {
    let loaded = download_if_missing(home, model, progress).and_then(|()| embedder(home, model));
    match &loaded {
        Ok(_) => home.lower(Flag::ModelTrouble),
        Err(error) => home.report(Flag::ModelTrouble, error),
    }
    loaded
}

fn download_if_missing(home: &Home, model: &str, progress: Progress) -> Result<()> {
    if home.hub().find(model).is_none() {
        progress(Step::Downloading(model));
        home.hub().download(model)?;
        home.log(&format!("downloaded {model} into {}", home.hub().cache.display()));
    }
    Ok(())
}

/// Embeds on this thread and `threads - 1` others, each of which takes the next passage when it is free.
fn embed_all(embedder: &Embedder, work: &[Passage], threads: usize) -> Result<Vec<(Position, Code)>> {
    let next = AtomicUsize::new(0);
    let embed = || -> Result<Vec<(Position, Code)>> {
        let mut rows = Vec::new();
        while let Some(passage) = work.get(next.fetch_add(1, Ordering::Relaxed)) {
            rows.push((passage.place, Code::of(&embedder.embed(&passage.text)?.vector)));
        }
        Ok(rows)
    };
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(embed)).collect();
        let mut rows = embed()?;
        for other in others {
            rows.extend(other.join().map_err(|_| anyhow!("the model crashed"))??);
        }
        Ok(rows)
    })
}
