//! Finds many short strings at once, in any letter case. Four bytes at every second place of the text are hashed
//! against a table, which is several times as fast as an automaton for this many strings.

use std::ops::Range;

const HASH_BITS: u32 = 20;
/// Hashes that differ only in this many low bits are a group.
const GROUP_BITS: u32 = 7;
/// Leaves out the bit for letter case, and all but five bits of the outer two bytes. So where an anchor is too short to
/// fill one of those, 32 entries cover all that can stand there.
const HASHED: u32 = 0x1fdf_df1f;
const OUTER_VALUES: u8 = 32;

pub struct Anchors<T> {
    /// A bit for each hash, set if an entry has it.
    used: Box<[u32; (1 << HASH_BITS) / 32]>,
    /// For each group of hashes, where it starts in `entries`. One more marks the end.
    starts: Vec<u16>,
    /// In order of hash.
    entries: Vec<Entry>,
    anchors: Vec<Anchor<T>>,
}

/// One way in which an anchor can lie across the four hashed bytes.
struct Entry {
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
    (u32::from_le_bytes(bytes) & HASHED).wrapping_mul(0x9e37_79b1) >> (32 - HASH_BITS)
}

/// The first bytes of a text, padded with zeros.
fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
    bytes.first_chunk().copied().unwrap_or_else(padded)
}

/// The offsets and hashes by which an anchor is found at an even place, and at an odd one.
fn windows(anchor: &[u8]) -> Vec<(i8, u32)> {
    if let Some((at, five)) = anchor.windows(5).enumerate().max_by_key(|(_, five)| rarity(five)) {
        let offset = -i8::try_from(at).expect("a short anchor");
        return vec![(offset, hash_of(first(five))), (offset - 1, hash_of(first(&five[1..])))];
    }
    assert!(anchor.len() >= 3, "an anchor has at least three bytes");
    let [a, b, c, d] = first(anchor);
    let mut windows: Vec<_> = (0..OUTER_VALUES).map(|any| (1, hash_of([any, a, b, c]))).collect();
    if anchor.len() == 4 {
        windows.push((0, hash_of([a, b, c, d])));
    } else {
        windows.extend((0..OUTER_VALUES).map(|any| (0, hash_of([a, b, c, any]))));
    }
    windows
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
        let mut entries = Vec::new();
        for (text, meaning) in meanings {
            let anchor = u16::try_from(anchors.len()).expect("few anchors");
            entries.extend(windows(text.as_bytes()).into_iter().map(|(offset, hash)| Entry { hash, anchor, offset }));
            let start = u64::from_le_bytes(first(text.as_bytes()));
            let compared = u64::from_le_bytes(first(&[0xdf; 8][..text.len().min(8)]));
            anchors.push(Anchor { text, start, compared, meaning });
        }
        entries.sort_unstable_by_key(|entry| entry.hash);

        let place = |at: usize| u16::try_from(at).expect("few entries");
        let mut used: Box<[u32; _]> = vec![0; (1 << HASH_BITS) / 32].try_into().expect("a place for each hash");
        let mut starts = Vec::new();
        for (at, entry) in entries.iter().enumerate() {
            used[entry.hash as usize / 32] |= 1 << (entry.hash % 32);
            starts.resize((entry.hash >> GROUP_BITS) as usize + 1, place(at));
        }
        starts.push(place(entries.len()));
        Self { used, starts, entries, anchors }
    }

    /// Calls `found` with the place and the meaning of each anchor in the text, roughly from left to right.
    pub fn each(&self, text: &[u8], mut found: impl FnMut(Range<usize>, T)) {
        for block in (0..text.len()).step_by(128) {
            let mut candidates = self.candidates(&text[block..]);
            while candidates != 0 {
                let place = block + 2 * candidates.trailing_zeros() as usize;
                candidates &= candidates - 1;
                let Some(rest) = text.get(place..) else { break };
                for entry in self.entries_with(hash_of(first(rest))) {
                    let anchor = &self.anchors[usize::from(entry.anchor)];
                    let at = place.wrapping_add_signed(entry.offset.into());
                    if text.get(at..).is_some_and(|rest| anchor.starts(rest)) {
                        found(at..at + anchor.text.len(), anchor.meaning);
                    }
                }
            }
        }
    }

    fn entries_with(&self, hash: u32) -> impl Iterator<Item = &Entry> {
        let group = (hash >> GROUP_BITS) as usize;
        let entries = &self.entries[self.starts[group].into()..self.starts[group + 1].into()];
        entries.iter().filter(move |entry| entry.hash == hash)
    }

    /// A bit for each of the first 64 even places, set if its hash is in use. This takes no branch for each place.
    fn candidates(&self, text: &[u8]) -> u64 {
        let Some(block) = text.first_chunk::<130>() else {
            let mut padded = [0; 130];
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
    fn starts(&self, text: &[u8]) -> bool {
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
