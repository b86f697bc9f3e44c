//! The word index on disk: opening it, checking it and writing to it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hansard_model::{Seq, Watermark};
use serde::{Deserialize, Serialize};
use tantivy::directory::MmapDirectory;
use tantivy::index::SegmentMeta;
use tantivy::indexer::{IndexWriterOptions, NoMergePolicy};
use tantivy::query::TermSetQuery;
use tantivy::{IndexMeta, SegmentReader};

use crate::directory::Unlocked;
use crate::merging::Merging;
use crate::passage::Entry;
use crate::schema::{documents, schema, seq_term, settings, tokenizers};
use crate::searcher::Searcher;
use crate::{Error, Result, words};

const MEMORY_PER_THREAD: usize = 36 << 20;
/// How often a reader starts again when a segment vanishes while it is being opened.
const OPEN_RETRIES: usize = 4;

/// Saved with each commit, so that the index and its watermark cannot disagree.
#[derive(Serialize, Deserialize)]
struct Payload {
    mark: Watermark,
    tokenizer: u32,
}

/// The index's last commit.
struct Commit {
    meta: IndexMeta,
    mark: Watermark,
}

pub struct Index {
    inner: tantivy::Index,
    folder: PathBuf,
}

impl Index {
    pub fn create(folder: &Path) -> Result<Self> {
        std::fs::create_dir_all(folder)?;
        let inner = tantivy::Index::create(Self::directory(folder)?, schema(), settings())?;
        Ok(Self::with_tokenizers(inner, folder))
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let inner = tantivy::Index::open(Self::directory(folder)?)?;
        if inner.schema() != schema() {
            return Err(Error::Damaged("the word index has another layout"));
        }
        Ok(Self::with_tokenizers(inner, folder))
    }

    fn directory(folder: &Path) -> tantivy::Result<Unlocked> {
        Ok(Unlocked(MmapDirectory::open(folder)?))
    }

    fn with_tokenizers(mut inner: tantivy::Index, folder: &Path) -> Self {
        inner.set_tokenizers(tokenizers());
        Self { inner, folder: folder.to_owned() }
    }

    fn last_commit(&self) -> Result<Commit> {
        let meta = self.inner.load_metas()?;
        let mark = match meta.payload.as_deref().map(serde_json::from_str) {
            None => Watermark::default(),
            Some(Ok(Payload { mark, tokenizer: words::VERSION })) => mark,
            Some(_) => return Err(Error::Damaged("the word index was made by another version")),
        };
        Ok(Commit { meta, mark })
    }

    pub fn mark(&self) -> Result<Watermark> {
        Ok(self.last_commit()?.mark)
    }

    /// Reads every file and compares its checksum.
    pub fn verify(&self) -> Result<()> {
        self.searcher()?;
        self.compare_checksums()
    }

    /// Files never change once a commit lists them, so one that is younger than the commit has been written to by
    /// something else.
    fn was_touched(&self, meta: &IndexMeta) -> bool {
        let modified = |name: &Path| self.folder.join(name).metadata().and_then(|file| file.modified()).ok();
        let committed = modified(Path::new("meta.json"));
        meta.list_segment_files().iter().any(|name| modified(name) > committed)
    }

    fn compare_checksums(&self) -> Result<()> {
        for name in &self.last_commit()?.meta.list_segment_files() {
            if !self.folder.join(name).exists() {
                continue;
            }
            let is_intact = self.inner.directory().validate_checksum(name).map_err(tantivy::TantivyError::from)?;
            if !is_intact {
                return Err(Error::Damaged("a file of the word index fails its checksum"));
            }
        }
        Ok(())
    }

    /// The index as it now stands. While it is held, the disk of merged files is not freed.
    pub fn searcher(&self) -> Result<Searcher> {
        self.searcher_after(&Searcher::default())
    }

    /// As [`Index::searcher`], but shares the segments that `earlier` has open and that have not changed.
    pub fn searcher_after(&self, earlier: &Searcher) -> Result<Searcher> {
        let mut retries_left = OPEN_RETRIES;
        loop {
            let Commit { meta, mark } = self.last_commit()?;
            if self.was_touched(&meta) {
                self.compare_checksums()?;
            }
            match meta.segments.into_iter().map(|segment| self.open_segment(segment, earlier)).collect() {
                Ok(segments) => return Ok(Searcher { segments, mark }),
                // A merge may have deleted a segment, and then the next commit lists its replacement.
                Err(_) if retries_left > 0 => retries_left -= 1,
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn open_segment(&self, meta: SegmentMeta, earlier: &Searcher) -> tantivy::Result<SegmentReader> {
        for open in &earlier.segments {
            if open.segment_id() == meta.id() && open.delete_opstamp() == meta.delete_opstamp() {
                return Ok(open.clone());
            }
        }
        SegmentReader::open(&self.inner.segment(meta))
    }

    /// The caller must be the only writer.
    pub fn writer(&self, threads: usize) -> Result<IndexWriter> {
        self.delete_unlisted_files()?;
        let options = IndexWriterOptions::builder()
            .num_worker_threads(threads)
            .memory_budget_per_thread(MEMORY_PER_THREAD)
            .num_merge_threads(threads)
            .build();
        let inner = self.inner.writer_with_options(options)?;
        inner.set_merge_policy(Box::new(Merging::new(self.folder.clone())));
        Ok(IndexWriter { inner })
    }

    /// Deletes the files that no commit lists. One that a killed commit left would block the next commit, which picks
    /// the same name. Tantivy's own collector knows only the files in its list, which may have been lost.
    fn delete_unlisted_files(&self) -> Result<()> {
        let listed = self.last_commit()?.meta.list_segment_files();
        for entry in std::fs::read_dir(&self.folder)?.flatten() {
            let name = PathBuf::from(entry.file_name());
            let is_metadata = name.extension().is_some_and(|extension| extension == "json");
            if !listed.contains(&name) && !is_metadata {
                // Windows refuses while a search has it mapped. The next writer tries again.
                let _ = std::fs::remove_file(self.folder.join(name));
            }
        }
        Ok(())
    }

    /// Rewrites the segments that still hold the terms of deleted passages, and deletes the old files.
    pub fn purge(&self, threads: usize) -> Result<()> {
        let mut writer = self.writer(threads)?;
        writer.inner.set_merge_policy(Box::new(NoMergePolicy));
        let ids: Vec<_> = {
            // Tantivy keeps a segment's files while its metadata is held, so that is dropped before the merges.
            let segments = self.last_commit()?.meta.segments;
            segments.iter().filter(|segment| segment.has_deletes()).map(SegmentMeta::id).collect()
        };
        // All the merges are started before any is waited for, so that they run side by side.
        let merges: Vec<_> = ids.into_iter().map(|id| writer.inner.merge(&[id])).collect();
        for merge in merges {
            merge.wait()?;
        }
        writer.finish()?;
        self.delete_unlisted_files()
    }
}

pub struct IndexWriter {
    inner: tantivy::IndexWriter,
}

impl IndexWriter {
    pub fn add(&self, entries: impl IntoIterator<Item = Entry>) -> Result<()> {
        for entry in entries {
            for document in documents(&entry) {
                self.inner.add_document(document)?;
            }
        }
        Ok(())
    }

    /// Removes these events and notes. One query for all of them takes far less time and memory than one for each.
    pub fn remove(&self, seqs: &BTreeSet<Seq>) -> Result<()> {
        if !seqs.is_empty() {
            let terms = seqs.iter().copied().map(seq_term);
            self.inner.delete_query(Box::new(TermSetQuery::new(terms)))?;
        }
        Ok(())
    }

    pub fn commit(&mut self, mark: Watermark) -> Result<()> {
        let mut commit = self.inner.prepare_commit()?;
        let payload = Payload { mark, tokenizer: words::VERSION };
        commit.set_payload(&serde_json::to_string(&payload).map_err(std::io::Error::from)?);
        commit.commit()?;
        Ok(())
    }

    /// Waits for merges, which dropping the writer would abandon.
    pub fn finish(self) -> Result<()> {
        Ok(self.inner.wait_merging_threads()?)
    }
}
