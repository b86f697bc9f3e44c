//! Which segments of the word index are merged.

use std::path::PathBuf;

use tantivy::index::{SegmentComponent, SegmentMeta};
use tantivy::indexer::{LogMergePolicy, MergeCandidate, MergePolicy};

/// A segment with this many bytes of postings is left alone. A merge maps all that it reads, so memory would otherwise
/// grow with the history.
const FULL_BYTES: u64 = 10 << 20;
/// Segments with fewer documents are all of one level. With Tantivy's 10,000, every few turns would rewrite that many.
const LOWEST_LEVEL_DOCUMENTS: u32 = 200;
const SEGMENTS_PER_MERGE: usize = 10;
/// The binary logarithm of the ratio between the sizes of one level and the next.
const LEVEL_LOG_SIZE: f64 = 2.0;
/// A segment is rewritten once more than this share of it is deleted.
const MOST_DELETED_SHARE: f32 = 0.3;

/// Tantivy's merging by levels of size, applied only to the segments that are not yet full.
#[derive(Debug)]
pub struct Merging {
    levels: LogMergePolicy,
    folder: PathBuf,
}

impl Merging {
    pub fn new(folder: PathBuf) -> Self {
        let mut levels = LogMergePolicy::default();
        levels.set_min_layer_size(LOWEST_LEVEL_DOCUMENTS);
        levels.set_min_num_segments(SEGMENTS_PER_MERGE);
        levels.set_level_log_size(LEVEL_LOG_SIZE);
        levels.set_del_docs_ratio_before_merge(MOST_DELETED_SHARE);
        Self { levels, folder }
    }

    fn postings_bytes(&self, segment: &SegmentMeta) -> u64 {
        let postings = self.folder.join(segment.relative_path(SegmentComponent::Postings));
        postings.metadata().map_or(0, |file| file.len())
    }
}

impl MergePolicy for Merging {
    fn compute_merge_candidates(&self, segments: &[SegmentMeta]) -> Vec<MergeCandidate> {
        let small: Vec<_> =
            segments.iter().filter(|segment| self.postings_bytes(segment) < FULL_BYTES).cloned().collect();
        self.levels.compute_merge_candidates(&small)
    }
}
