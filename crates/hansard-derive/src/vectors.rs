//! Keeps the vectors up with the record, newest first, and loads the model.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, anyhow};
use hansard_embed::Embedder;
use hansard_home::config::Config;
use hansard_home::{Flag, Home, Lock};
use hansard_model::{Kind, Seq, Uid};
use hansard_request::{Progress, Step};
use hansard_search::{Code, Coverage, Entry, PassageKey, Position, Vectors, passages};
use hansard_store::{Direction, Record};

use crate::entries::{event_entry, note_entry};

const PREFIX: &str = "vectors";
/// The setting that names the model whose vectors were last complete.
const COMPLETE: &str = "vectors.model";
/// Passages per core between commits: a second or two of work.
const SLICE: usize = 128;
/// Of a longer text only the first and last passages get vectors. It is a paste, not something said.
const PASSAGES_PER_ENTRY: usize = 24;
/// Shorter than this, as in "ok" and "go on", a passage means nothing alone.
const LEAST_BYTES: usize = 12;

fn name(model: &str) -> String {
    format!("{PREFIX}-{:08x}", Uid::of(&[model]).number() as u32)
}

pub fn folder(home: &Home, model: &str) -> PathBuf {
    home.folder.join(name(model))
}

/// The model that searches use: after a change of model, the old one until the new vectors are complete.
pub fn live_model(home: &Home, config: &Config, record: &Record) -> Result<String> {
    let complete =
        record.setting(COMPLETE)?.filter(|model| home.hub().find(model).is_some() && folder(home, model).exists());
    Ok(complete.unwrap_or_else(|| config.semantic.model.clone()))
}

pub fn open(home: &Home, record: &Record, model: &str) -> Result<Vectors> {
    let vectors = Vectors::open(&folder(home, model))?;
    let were_deleted = vectors.coverage().mark.seq == 0 && record.setting(COMPLETE)?.as_deref() == Some(model);
    anyhow::ensure!(!were_deleted, "the vectors are missing, and are being made again");
    record
        .follows(vectors.coverage().mark)?
        .then_some(vectors)
        .context("the vectors were made from another state of the record")
}

/// Loads a model that is on this machine, at first need.
pub fn embedder(home: &Home, model: &str) -> Result<Arc<Embedder>> {
    let load = || {
        let files = home.hub().find(model).with_context(|| format!("the model {model} is not downloaded yet"))?;
        Ok((model.to_owned(), Arc::new(Embedder::load(&files)?)))
    };
    Ok(home.warm.model.renew(|loaded| loaded.filter(|(name, _)| name == model).map_or_else(load, Ok))?.1)
}

/// The share of the record that has been embedded, from 0 to 1.
pub fn share_done(vectors: &Vectors, record: &Record) -> Result<f64> {
    let (coverage, total) = (vectors.coverage(), record.totals()?.seq.max(1));
    let missing = coverage.gaps.iter().map(|(after, until)| until - after).sum::<Seq>() + record.totals()?.seq
        - coverage.mark.seq;
    Ok(1.0 - missing as f64 / total as f64)
}

/// Opens a folder of vectors for writing, drops the rows of what was edited or deleted, and notes what now lacks them.
pub fn refreshed(record: &Record, folder: &std::path::Path) -> Result<Vectors> {
    let sound = Vectors::open(folder).ok().filter(|vectors| vectors.verify().is_ok());
    let mut vectors = match sound {
        Some(vectors) if record.follows(vectors.coverage().mark)? => vectors,
        _ => Vectors::empty(folder),
    };
    let (Coverage { mark, mut gaps }, head) = (vectors.coverage().clone(), record.totals()?.seq);
    if head > mark.seq {
        let changes = if mark.seq > 0 { record.changes_between(mark.seq, head)? } else { Vec::new() };
        let changed = changes.iter().filter(|change| change.is_of_an_item()).map(|change| change.target);
        gaps.extend(changed.clone().map(|target| (target - 1, target)).chain([(mark.seq, head)]));
        gaps.sort_unstable();
        gaps.dedup_by(|next, last| (next.0 <= last.1).then(|| last.1 = last.1.max(next.1)).is_some());
        vectors.remove(&changed.collect(), Coverage { mark: record.watermark(head)?, gaps })?;
    }
    Ok(vectors)
}

/// Removes what was forgotten from the vectors of every model.
pub fn purge(home: &Home, record: &Record) -> Result<()> {
    let _lock = home.lock(Lock::Vectors)?;
    home.generations(PREFIX)?.into_iter().try_for_each(|name| refreshed(record, &home.folder.join(name)).map(drop))
}

/// Embeds one slice of the newest prose that lacks vectors. False once there is none. Call it with the vectors' lock.
pub fn embed_some(home: &Home, config: &Config, record: &Record, threads: usize, progress: Progress) -> Result<bool> {
    let model = &config.semantic.model;
    let mut vectors = refreshed(record, &folder(home, model))?;
    let mut coverage = vectors.coverage().clone();
    let mut work: Vec<(Position, String)> = Vec::new();
    while work.len() < SLICE * threads
        && let Some((after, until)) = coverage.gaps.pop()
    {
        let (entries, reached) = newest(record, after, until, SLICE * threads - work.len())?;
        coverage.gaps.extend((reached > after).then_some((after, reached)));
        work.extend(entries.iter().flat_map(embedded_passages));
    }
    if coverage == *vectors.coverage() {
        if vectors.count() > 0 && record.setting(COMPLETE)?.as_ref() != Some(model) {
            Record::open_to_write(&home.record())?.write(|tx| tx.set(COMPLETE, model))?;
            home.sweep(PREFIX, &[&name(model)])?;
        }
        return Ok(false);
    }
    let wanted: HashSet<PassageKey> = work.iter().map(|(place, _)| place.key).collect();
    let present: HashSet<PassageKey> = vectors.keys().filter(|key| wanted.contains(key)).collect();
    work.retain(|(place, _)| !present.contains(&place.key));
    let rows = if work.is_empty() { Vec::new() } else { embed_all(&*obtain(home, model, progress)?, &work, threads)? };
    vectors.append(&rows, coverage)?;
    progress(Step::Embedding { done: (1000.0 * share_done(&vectors, record)?) as u64, total: 1000 });
    Ok(true)
}

/// About `count` passages' worth of the newest entries in a gap, and the number above which they are all there is.
fn newest(record: &Record, after: Seq, until: Seq, count: usize) -> Result<(Vec<Entry>, Seq)> {
    let kinds: Vec<Kind> = (0..).map_while(Kind::from_repr).filter(|kind| kind.is_embedded()).collect();
    let (mut entries, mut taken, mut reached) = (Vec::new(), 0, after.max(until - 4000));
    for entry in record.events_between(reached, until, Direction::Backward, &kinds)?.into_iter().map(event_entry) {
        if taken < count {
            taken += passages(&entry.text, entry.kind).count().min(PASSAGES_PER_ENTRY);
            entries.push(entry);
        }
    }
    reached = entries.last().map_or(reached, |last| last.seq - 1);
    entries.extend(record.notes_between(reached, until, 4000)?.into_iter().map(note_entry));
    Ok((entries, reached))
}

fn embedded_passages(entry: &Entry) -> impl Iterator<Item = (Position, String)> {
    let count = passages(&entry.text, entry.kind).count();
    let all = passages(&entry.text, entry.kind).map(|range| entry.text[range].trim()).enumerate();
    let kept = all.filter(move |(part, text)| {
        text.len() >= LEAST_BYTES && (*part).min(count - 1 - part) < PASSAGES_PER_ENTRY / 2
    });
    kept.map(|(part, text)| (entry.place(part), text.to_owned()))
}

/// Loads the model, downloading it first if need be. A failure is kept for `status`.
fn obtain(home: &Home, model: &str, progress: Progress) -> Result<Arc<Embedder>> {
    let load = || {
        if home.hub().find(model).is_none() {
            progress(Step::Downloading(model));
            home.hub().download(model)?;
            home.log(&format!("downloaded {model} into {}", home.hub().cache.display()));
        }
        embedder(home, model)
    };
    load().inspect(|_| home.lower(Flag::ModelTrouble)).inspect_err(|error| home.report(Flag::ModelTrouble, error))
}

fn embed_all(embedder: &Embedder, work: &[(Position, String)], threads: usize) -> Result<Vec<(Position, Code)>> {
    let next = AtomicUsize::new(0);
    let embed = || -> Result<Vec<(Position, Code)>> {
        let taken = std::iter::from_fn(|| work.get(next.fetch_add(1, Ordering::Relaxed)));
        taken.map(|(place, text)| Ok((*place, Code::of(&embedder.embed(text)?.vector)))).collect()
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
