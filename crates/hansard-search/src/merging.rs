//! Which segments of the word index are merged.

use std::path::PathBuf;

use tantivy::index::{SegmentComponent, SegmentMeta};
use tantivy::indexer::{LogMergePolicy, MergeCandidate, MergePolicy};

/// A merge maps all that it reads, so a segment with more postings is left alone, or memory would grow with the history.
const FULL_BYTES: u64 = 10 << 20;

#[derive(Debug)]
pub struct Merging {
    levels: LogMergePolicy,
    folder: PathBuf,
}

impl Merging {
    pub fn new(folder: PathBuf) -> Self {
        let mut levels = LogMergePolicy::default();
        // By default all segments under 10,000 documents are one level, so each few turns would rewrite that many.
        levels.set_min_layer_size(200);
        levels.set_min_num_segments(10);
        levels.set_level_log_size(2.0);
        levels.set_del_docs_ratio_before_merge(0.3);
        Self { levels, folder }
    }

    fn bytes(&self, segment: &SegmentMeta) -> u64 {
        let postings = self.folder.join(segment.relative_path(SegmentComponent::Postings));
        postings.metadata().map_or(0, |file| file.len())
    }
}

impl MergePolicy for Merging {
    fn compute_merge_candidates(&self, segments: &[SegmentMeta]) -> Vec<MergeCandidate> {
        let small: Vec<_> = segments.iter().filter(|segment| self.bytes(segment) < FULL_BYTES).cloned().collect();
        self.levels.compute_merge_candidates(&small)
    }
}
