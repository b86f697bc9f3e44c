//! Finds many short strings at once, in any letter case. Text is hashed four bytes at a time against a table, which is
//! several times as fast as an automaton for this many strings.

use std::ops::Range;

const HASH_BITS: u32 = 18;
/// Leaves out the bit for letter case, and all but four bits of the fourth byte, so that an anchor of only three bytes
/// needs just sixteen entries.
const HASHED: u32 = 0x0fdf_dfdf;

/// Hashes that differ only in this many low bits are a group.
const GROUP_BITS: u32 = 6;

pub struct Anchors<T> {
    /// One for each hash that an anchor has, and zero for all others.
    is_used: Box<[u8; 1 << HASH_BITS]>,
    /// For each group of hashes, where its anchors start in `entries`. One more marks the end.
    starts: Vec<usize>,
    /// In order of hash.
    entries: Vec<Entry<T>>,
}

struct Entry<T> {
    hash: usize,
    /// The anchor's first eight bytes, with the ending that this entry gives to an anchor of three.
    start: u64,
    /// The bits of `start` that a text must have too. This spares most candidates the full comparison.
    compared: u64,
    anchor: &'static str,
    meaning: T,
}

fn hash_of(bytes: u32) -> usize {
    ((bytes & HASHED).wrapping_mul(0x9e37_79b1) >> (32 - HASH_BITS)) as usize
}

/// The first eight bytes as a number, padded with zeros.
fn eight(bytes: &[u8]) -> u64 {
    let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
    u64::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(padded))
}

impl<T: Copy> Anchors<T> {
    /// Each anchor has at least three bytes.
    pub fn new(anchors: Vec<(&'static str, T)>) -> Self {
        let mut entries = Vec::new();
        for (anchor, meaning) in anchors {
            assert!(anchor.len() >= 3, "{anchor} is too short for an anchor");
            let compared = eight(&[0xdf; 8][..anchor.len().min(8)]) | u64::from(HASHED);
            let endings = if anchor.len() == 3 { 16 } else { 1 };
            for fourth in 0..endings {
                let start = eight(anchor.as_bytes()) | (fourth << 24);
                entries.push(Entry { hash: hash_of(start as u32), start, compared, anchor, meaning });
            }
        }
        entries.sort_by_key(|entry| entry.hash);
        let mut is_used: Box<[u8; _]> = vec![0; 1 << HASH_BITS].try_into().expect("an entry for each hash");
        let mut starts = Vec::new();
        for (at, entry) in entries.iter().enumerate() {
            is_used[entry.hash] = 1;
            starts.resize((entry.hash >> GROUP_BITS) + 1, at);
        }
        starts.push(entries.len());
        Self { is_used, starts, entries }
    }

    /// Calls `found` with the place and the meaning of each anchor in the text, from left to right.
    pub fn each(&self, text: &[u8], mut found: impl FnMut(Range<usize>, T)) {
        for block in (0..text.len()).step_by(64) {
            let mut candidates = self.candidates(&text[block..]);
            while candidates != 0 {
                let at = block + candidates.trailing_zeros() as usize;
                candidates &= candidates - 1;
                let Some(rest) = text.get(at..) else { break };
                let bytes = eight(rest);
                let group = hash_of(bytes as u32) >> GROUP_BITS;
                for entry in &self.entries[self.starts[group]..self.starts[group + 1]] {
                    let anchor = entry.anchor.as_bytes();
                    if (bytes ^ entry.start) & entry.compared == 0
                        && rest.get(..anchor.len()).is_some_and(|here| here.eq_ignore_ascii_case(anchor))
                    {
                        found(at..at + anchor.len(), entry.meaning);
                    }
                }
            }
        }
    }

    /// A bit for each of the first 64 places, set if its hash is an anchor's. This takes no branch for each byte.
    fn candidates(&self, text: &[u8]) -> u64 {
        let mut padded;
        let block: &[u8; 67] = match text.first_chunk() {
            Some(block) => block,
            None => {
                padded = [0; 67];
                padded[..text.len()].copy_from_slice(text);
                &padded
            }
        };
        let mut candidates = 0;
        for group in (0..64).step_by(8) {
            let mut bits = 0;
            for at in (group..group + 8).rev() {
                let bytes = u32::from_le_bytes(block[at..at + 4].try_into().expect("four bytes"));
                bits = bits * 2 + self.is_used[hash_of(bytes)];
            }
            candidates |= u64::from(bits) << group;
        }
        candidates
    }
}
