//! The word index as it stood at one commit, and the counts that it can give.

use hansard_model::Watermark;
use tantivy::directory::RamDirectory;
use tantivy::{SegmentReader, Term};

use crate::Result;
use crate::passage::Entry;
use crate::schema::{TextClass, documents, schema, settings, tokenizers};

/// What an index in memory starts with. It grows as needed.
const IN_MEMORY_BYTES: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Searcher {
    pub(crate) segments: Vec<SegmentReader>,
    pub mark: Watermark,
}

impl Searcher {
    /// Also searches entries that the index has not reached, by indexing them in memory.
    pub fn include(&mut self, entries: &[Entry]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let builder = tantivy::Index::builder().schema(schema()).settings(settings()).tokenizers(tokenizers());
        let mut writer = builder.single_segment_index_writer(RamDirectory::create(), IN_MEMORY_BYTES)?;
        for document in entries.iter().flat_map(documents) {
            writer.add_document(document)?;
        }
        for segment in writer.finalize()?.searchable_segments()? {
            self.segments.push(SegmentReader::open(&segment)?);
        }
        Ok(())
    }

    pub fn passage_count(&self) -> u64 {
        self.segments.iter().map(|segment| u64::from(segment.num_docs())).sum()
    }

    pub(crate) fn passages_of(&self, class: TextClass) -> Result<u64> {
        self.count(&class.marker())
    }

    pub(crate) fn passages_with(&self, class: TextClass, term: &str) -> Result<u64> {
        self.count(&Term::from_field_text(class.field(), term))
    }

    /// The summed length of the class's passages, in terms.
    pub(crate) fn tokens_of(&self, class: TextClass) -> Result<u64> {
        let mut tokens = 0;
        for segment in &self.segments {
            tokens += segment.inverted_index(class.field())?.total_num_tokens();
        }
        Ok(tokens)
    }

    /// How many passages have the term. Deleted ones count until their segment is merged.
    fn count(&self, term: &Term) -> Result<u64> {
        let mut count = 0;
        for segment in &self.segments {
            count += u64::from(segment.inverted_index(term.field())?.doc_freq(term)?);
        }
        Ok(count)
    }
}
