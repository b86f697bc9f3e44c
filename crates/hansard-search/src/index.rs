//! The word index: one Tantivy document per passage, with frequencies but no positions and no text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hansard_model::{Kind, Seq, Time, Watermark};
use serde::{Deserialize, Serialize};
use tantivy::directory::{MmapDirectory, RamDirectory};
use tantivy::index::SegmentMeta;
use tantivy::indexer::IndexWriterOptions;
use tantivy::query::TermSetQuery;
use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::TokenizerManager;
use tantivy::{IndexMeta, IndexSettings, SegmentReader, TantivyDocument, Term};

use crate::directory::Unlocked;
use crate::merging::Merging;
use crate::tokens::Terms;
use crate::{Error, PassageKey, Position, Result, passages, words};

/// Prose and tool text are apart so that each has its own average length.
pub(crate) const PROSE: Field = Field::from_field_id(0);
pub(crate) const TOOL: Field = Field::from_field_id(1);
const SEQ: Field = Field::from_field_id(2);
/// Counts the passages that are prose (0) and tool text (1).
pub(crate) const CLASS: Field = Field::from_field_id(3);
const KEY: Field = Field::from_field_id(4);
/// The session, and the kind in the lowest byte.
const OWNER: Field = Field::from_field_id(5);
const TIME: Field = Field::from_field_id(6);

const MEMORY_PER_THREAD: usize = 36 << 20;

/// Each text field, with whether a word counts again in one passage. In code and logs a repeat says nothing more, and
/// leaving repeats out halves the work of indexing.
const TEXT_FIELDS: [(&str, bool); 2] = [("prose", true), ("tool", false)];

fn tokenizers() -> TokenizerManager {
    let tokenizers = TokenizerManager::default();
    TEXT_FIELDS.into_iter().for_each(|(name, with_repeats)| tokenizers.register(name, Terms::new(with_repeats)));
    tokenizers
}

fn schema() -> Schema {
    let mut schema = Schema::builder();
    for (name, _) in TEXT_FIELDS {
        let indexing = TextFieldIndexing::default().set_tokenizer(name).set_index_option(IndexRecordOption::WithFreqs);
        schema.add_text_field(name, TextOptions::default().set_indexing_options(indexing));
    }
    schema.add_u64_field("seq", INDEXED);
    schema.add_u64_field("class", INDEXED);
    for name in ["key", "owner", "time"] {
        schema.add_u64_field(name, FAST);
    }
    schema.build()
}

/// An event or a note, as the indexes see it.
#[derive(Clone, Debug)]
pub struct Entry {
    pub seq: Seq,
    pub session: u32,
    pub kind: Kind,
    pub time: Time,
    pub text: String,
}

impl Entry {
    pub fn place(&self, part: usize) -> Position {
        Position { key: PassageKey::new(self.seq, part), session: self.session, kind: self.kind, time: self.time }
    }

    fn documents(&self) -> impl Iterator<Item = TantivyDocument> {
        passages(&self.text, self.kind).enumerate().map(|(part, range)| {
            let mut document = TantivyDocument::with_capacity(range.len() + 64);
            document.add_text(if self.kind.is_tool() { TOOL } else { PROSE }, &self.text[range]);
            document.add_u64(SEQ, self.seq as u64);
            document.add_u64(CLASS, self.kind.is_tool().into());
            document.add_u64(KEY, PassageKey::new(self.seq, part).0);
            document.add_u64(OWNER, u64::from(self.session) << 8 | self.kind as u64);
            document.add_u64(TIME, self.time.0.max(0) as u64);
            document
        })
    }
}

/// Saved with each commit, so that the index and its watermark cannot disagree.
#[derive(Serialize, Deserialize)]
struct Payload {
    mark: Watermark,
    tokenizer: u32,
}

pub struct Index(tantivy::Index, PathBuf);

impl Index {
    pub fn create(folder: &Path) -> Result<Self> {
        std::fs::create_dir_all(folder)?;
        Ok(Self::with_tokenizer(tantivy::Index::create(Self::directory(folder)?, schema(), Self::settings())?, folder))
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let index = tantivy::Index::open(Self::directory(folder)?)?;
        if index.schema() != schema() {
            return Err(Error::Damaged("the word index has another layout"));
        }
        Ok(Self::with_tokenizer(index, folder))
    }

    fn directory(folder: &Path) -> tantivy::Result<Unlocked> {
        Ok(Unlocked(MmapDirectory::open(folder)?))
    }

    fn settings() -> IndexSettings {
        IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() }
    }

    fn with_tokenizer(mut index: tantivy::Index, folder: &Path) -> Self {
        index.set_tokenizers(tokenizers());
        Self(index, folder.to_owned())
    }

    fn state(&self) -> Result<(IndexMeta, Watermark)> {
        let meta = self.0.load_metas()?;
        let mark = match meta.payload.as_deref().map(serde_json::from_str) {
            None => Watermark::default(),
            Some(Ok(Payload { mark, tokenizer: words::VERSION })) => mark,
            Some(_) => return Err(Error::Damaged("the word index was made by another version")),
        };
        Ok((meta, mark))
    }

    pub fn mark(&self) -> Result<Watermark> {
        Ok(self.state()?.1)
    }

    /// Reads every file and compares its checksum.
    pub fn verify(&self) -> Result<()> {
        self.searcher()?;
        self.compare_checksums()
    }

    /// Files never change once a commit lists them, so one that is younger than the commit has been written to by
    /// something else.
    fn was_touched(&self, meta: &IndexMeta) -> bool {
        let modified = |name: &Path| self.1.join(name).metadata().and_then(|file| file.modified()).ok();
        let committed = modified(Path::new("meta.json"));
        meta.list_segment_files().iter().any(|name| modified(name) > committed)
    }

    fn compare_checksums(&self) -> Result<()> {
        for name in self.state()?.0.list_segment_files().iter().filter(|name| self.1.join(name).exists()) {
            if !self.0.directory().validate_checksum(name).map_err(tantivy::TantivyError::from)? {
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
        let open = |meta: SegmentMeta| {
            let is_same = |open: &&SegmentReader| {
                (open.segment_id(), open.delete_opstamp()) == (meta.id(), meta.delete_opstamp())
            };
            earlier
                .segments
                .iter()
                .find(is_same)
                .cloned()
                .map_or_else(|| SegmentReader::open(&self.0.segment(meta)), Ok)
        };
        let mut tries = 0..4;
        loop {
            let (meta, mark) = self.state()?;
            if self.was_touched(&meta) {
                self.compare_checksums()?;
            }
            match meta.segments.into_iter().map(open).collect() {
                Ok(segments) => return Ok(Searcher { segments, mark }),
                // A merge deleted it, and the next list of segments has its replacement.
                Err(_) if tries.next().is_some() => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// The caller must be the only writer.
    pub fn writer(&self, threads: usize) -> Result<IndexWriter> {
        self.sweep()?;
        let options =
            IndexWriterOptions::builder().num_worker_threads(threads).memory_budget_per_thread(MEMORY_PER_THREAD);
        let writer = self.0.writer_with_options(options.num_merge_threads(threads).build())?;
        writer.set_merge_policy(Box::new(Merging::new(self.1.clone())));
        Ok(IndexWriter(writer))
    }

    /// Deletes the files that no commit lists. One that a killed commit left would block the next commit, which picks
    /// the same name. Tantivy's own collector knows only the files in its list, which may have been lost.
    fn sweep(&self) -> Result<()> {
        let live = self.state()?.0.list_segment_files();
        for name in std::fs::read_dir(&self.1)?.flatten().map(|entry| PathBuf::from(entry.file_name())) {
            if !live.contains(&name) && name.extension().is_none_or(|extension| extension != "json") {
                // Windows refuses while a search has it mapped. The next sweep tries again.
                let _ = std::fs::remove_file(self.1.join(name));
            }
        }
        Ok(())
    }

    /// Rewrites the segments that still hold the terms of deleted passages, and deletes the old files.
    pub fn purge(&self, threads: usize) -> Result<()> {
        let mut writer = self.writer(threads)?;
        writer.0.set_merge_policy(Box::new(tantivy::indexer::NoMergePolicy));
        let ids: Vec<_> = self
            .state()?
            .0
            .segments
            .iter()
            .filter(|segment| segment.has_deletes())
            .map(|segment| segment.id())
            .collect();
        let merges: Vec<_> = ids.into_iter().map(|id| writer.0.merge(&[id])).collect();
        merges.into_iter().try_for_each(|merge| merge.wait().map(drop))?;
        writer.finish()?;
        self.sweep()
    }
}

pub struct IndexWriter(tantivy::IndexWriter);

impl IndexWriter {
    pub fn add(&self, entries: impl IntoIterator<Item = Entry>) -> Result<()> {
        for entry in entries {
            entry.documents().try_for_each(|document| self.0.add_document(document).map(drop))?;
        }
        Ok(())
    }

    /// One query for all of them takes far less time and memory than one for each.
    pub fn remove(&self, seqs: &BTreeSet<Seq>) -> Result<()> {
        if !seqs.is_empty() {
            let terms = seqs.iter().map(|seq| Term::from_field_u64(SEQ, *seq as u64));
            self.0.delete_query(Box::new(TermSetQuery::new(terms)))?;
        }
        Ok(())
    }

    pub fn commit(&mut self, mark: Watermark) -> Result<()> {
        let mut commit = self.0.prepare_commit()?;
        commit.set_payload(
            &serde_json::to_string(&Payload { mark, tokenizer: words::VERSION }).map_err(std::io::Error::from)?,
        );
        Ok(commit.commit().map(drop)?)
    }

    /// Waits for merges, which dropping the writer would abandon.
    pub fn finish(self) -> Result<()> {
        Ok(self.0.wait_merging_threads()?)
    }
}

#[derive(Clone, Default)]
pub struct Searcher {
    pub(crate) segments: Vec<SegmentReader>,
    pub mark: Watermark,
}

impl Searcher {
    /// Also searches entries that the index has not reached, by indexing them in memory.
    pub fn include(&mut self, entries: &[Entry]) -> Result<()> {
        if !entries.is_empty() {
            let builder =
                tantivy::Index::builder().schema(schema()).settings(Index::settings()).tokenizers(tokenizers());
            let mut writer = builder.single_segment_index_writer(RamDirectory::create(), 1 << 20)?;
            entries.iter().flat_map(Entry::documents).try_for_each(|document| writer.add_document(document))?;
            for segment in writer.finalize()?.searchable_segments()? {
                self.segments.push(SegmentReader::open(&segment)?);
            }
        }
        Ok(())
    }

    pub fn passage_count(&self) -> u64 {
        self.segments.iter().map(|segment| u64::from(segment.num_docs())).sum()
    }
}
