//! Finds many short strings at once, in any letter case. Four bytes at every second place of the text are hashed
//! against a table, and only where the hash is in use is the text compared with an anchor.
//!
//! This is not left to the `aho-corasick` crate, because it is slower for this many strings. With its fastest
//! automaton, finding the secrets in real transcripts takes about 2.4 times as long, and the automaton takes over ten
//! times as long to build as this table, which each process does anew.

use std::ops::Range;

const HASH_BITS: u32 = 20;
/// Hashes that differ only in this many low bits are a group.
const GROUP_BITS: u32 = 7;
/// Leaves out the bit for letter case, and all but five bits of the outer two bytes. So where an anchor is too short to
/// fill one of those, 32 alignments cover all that can stand there.
const HASHED: u32 = 0x1fdf_df1f;
const OUTER_VALUES: u8 = 32;
/// The bits of an ASCII letter that are the same in both cases.
const WITHOUT_CASE: u8 = 0xdf;
/// An odd number near 2³² divided by the golden ratio, which spreads similar inputs over all hashes.
const HASH_MULTIPLIER: u32 = 0x9e37_79b1;
/// The text is read in blocks of this many bytes, so that one `u64` has a bit for each even place of a block.
const BLOCK: usize = 128;
/// The four bytes at a block's last even place reach two bytes past it.
const BLOCK_WITH_OVERHANG: usize = BLOCK + 2;

/// A table of anchors, each with a meaning of type `T`.
pub struct Anchors<T> {
    /// A bit for each hash, set if an alignment has it.
    used: Box<[u32; (1 << HASH_BITS) / 32]>,
    /// For each group of hashes, where it starts in `alignments`. One more marks the end.
    starts: Vec<u16>,
    /// In order of hash.
    alignments: Vec<Alignment>,
    anchors: Vec<Anchor<T>>,
}

/// One way in which an anchor can lie across the four hashed bytes.
struct Alignment {
    hash: u32,
    /// Its place in `anchors`.
    anchor: u16,
    /// Where the anchor starts, counted from the first hashed byte.
    offset: i8,
}

struct Anchor<T> {
    text: &'static str,
    /// The first eight bytes, and the bits of them that a text must have too. This spares most candidates the full
    /// comparison.
    start: u64,
    compared: u64,
    meaning: T,
}

fn hash_of(bytes: [u8; 4]) -> u32 {
    (u32::from_le_bytes(bytes) & HASHED).wrapping_mul(HASH_MULTIPLIER) >> (32 - HASH_BITS)
}

/// The first bytes of a text, padded with zeros.
fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
    bytes.first_chunk().copied().unwrap_or_else(padded)
}

/// The alignments by which an anchor is found at an even place, and at an odd one. `number` is its place in the table.
fn alignments_of(anchor: &[u8], number: u16) -> Vec<Alignment> {
    let aligned = |offset: i8, bytes: [u8; 4]| Alignment { hash: hash_of(bytes), anchor: number, offset };
    // Of any five bytes, either the first four or the last four start at an even place.
    if let Some((at, five)) = anchor.windows(5).enumerate().max_by_key(|(_, five)| rarity(five)) {
        let offset = -i8::try_from(at).expect("a short anchor");
        return vec![aligned(offset, first(five)), aligned(offset - 1, first(&five[1..]))];
    }
    assert!(anchor.len() >= 3, "an anchor has at least three bytes");
    let [a, b, c, d] = first(anchor);
    let mut alignments: Vec<_> = (0..OUTER_VALUES).map(|any| aligned(1, [any, a, b, c])).collect();
    if anchor.len() == 4 {
        alignments.push(aligned(0, [a, b, c, d]));
    } else {
        alignments.extend((0..OUTER_VALUES).map(|any| aligned(0, [a, b, c, any])));
    }
    alignments
}

/// Roughly how seldom the bytes occur in text. An anchor is looked for by its rarest part.
fn rarity(bytes: &[u8]) -> usize {
    const COMMONEST_FIRST: &[u8] = b" etrsnioa-cldpum./hfg_";
    let rank = |byte: &u8| COMMONEST_FIRST.iter().position(|own| own.eq_ignore_ascii_case(byte));
    bytes.iter().map(|byte| rank(byte).unwrap_or(COMMONEST_FIRST.len())).sum()
}

impl<T: Copy> Anchors<T> {
    pub fn new(meanings: Vec<(&'static str, T)>) -> Self {
        let mut anchors = Vec::new();
        let mut alignments = Vec::new();
        for (text, meaning) in meanings {
            let number = u16::try_from(anchors.len()).expect("few anchors");
            alignments.extend(alignments_of(text.as_bytes(), number));
            let start = u64::from_le_bytes(first(text.as_bytes()));
            let compared = u64::from_le_bytes(first(&[WITHOUT_CASE; 8][..text.len().min(8)]));
            anchors.push(Anchor { text, start, compared, meaning });
        }
        alignments.sort_unstable_by_key(|alignment| alignment.hash);

        let place = |at: usize| u16::try_from(at).expect("few alignments");
        let mut used: Box<[u32; _]> = vec![0; (1 << HASH_BITS) / 32].try_into().expect("a place for each hash");
        let mut starts = Vec::new();
        for (at, alignment) in alignments.iter().enumerate() {
            used[alignment.hash as usize / 32] |= 1 << (alignment.hash % 32);
            starts.resize((alignment.hash >> GROUP_BITS) as usize + 1, place(at));
        }
        starts.push(place(alignments.len()));
        Self { used, starts, alignments, anchors }
    }

    /// Calls `found` with the place and the meaning of each anchor in the text, roughly from left to right.
    pub fn each(&self, text: &[u8], mut found: impl FnMut(Range<usize>, T)) {
        for block in (0..text.len()).step_by(BLOCK) {
            let mut candidates = self.candidates(&text[block..]);
            while candidates != 0 {
                let place = block + 2 * candidates.trailing_zeros() as usize;
                // This clears the lowest bit that is set.
                candidates &= candidates - 1;
                let Some(rest) = text.get(place..) else { break };
                for alignment in self.alignments_with(hash_of(first(rest))) {
                    let anchor = &self.anchors[usize::from(alignment.anchor)];
                    let at = place.wrapping_add_signed(alignment.offset.into());
                    if text.get(at..).is_some_and(|rest| anchor.is_start_of(rest)) {
                        found(at..at + anchor.text.len(), anchor.meaning);
                    }
                }
            }
        }
    }

    fn alignments_with(&self, hash: u32) -> impl Iterator<Item = &Alignment> {
        let group = (hash >> GROUP_BITS) as usize;
        let alignments = &self.alignments[self.starts[group].into()..self.starts[group + 1].into()];
        alignments.iter().filter(move |alignment| alignment.hash == hash)
    }

    /// A bit for each of the first 64 even places, set if its hash is in use. This takes no branch for each place.
    fn candidates(&self, text: &[u8]) -> u64 {
        let Some(block) = text.first_chunk::<BLOCK_WITH_OVERHANG>() else {
            let mut padded = [0; BLOCK_WITH_OVERHANG];
            padded[..text.len()].copy_from_slice(text);
            return self.candidates(&padded);
        };
        let mut candidates = 0;
        for group in (0..64).step_by(8) {
            let mut bits = 0;
            for place in (group..group + 8).rev() {
                let hash = hash_of(first(&block[2 * place..]));
                bits = bits * 2 + ((self.used[hash as usize / 32] >> (hash % 32)) & 1);
            }
            candidates |= u64::from(bits) << group;
        }
        candidates
    }
}

impl<T> Anchor<T> {
    fn is_start_of(&self, text: &[u8]) -> bool {
        (u64::from_le_bytes(first(text)) ^ self.start) & self.compared == 0
            && text.get(..self.text.len()).is_some_and(|start| start.eq_ignore_ascii_case(self.text.as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_anchor_of_any_length_is_found_once_at_any_place() {
        for anchor in ["key", "pass", "token", "authorization", "密码"] {
            let anchors = Anchors::new(vec![(anchor, ())]);
            for before in 0..260 {
                for after in ["", "é", "  ="] {
                    let text = format!("{}{}{after}", "-".repeat(before), anchor.to_uppercase());
                    let mut found = Vec::new();
                    anchors.each(text.as_bytes(), |span, ()| found.push((span.start, span.len())));
                    assert_eq!(found, [(before, anchor.len())]);
                }
            }
        }
    }
}
