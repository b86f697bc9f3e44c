//! Finds where the rules can start. Text is scanned three bytes at a time against a small table, which is several times
//! as fast as an automaton for this many short strings in any letter case.

use std::sync::LazyLock;

use super::assignment;
use super::rules::RULES;

pub struct Anchors {
    /// For each hash of three bytes, one more than the place in `all` of the first anchor that starts so, or zero.
    starts: Box<[u8; 1 << 15]>,
    /// Each anchor with its hash and its rule, in order of hash. None stands for the assignments.
    all: Vec<(usize, &'static str, Option<usize>)>,
}

/// Of the lowest three bytes, in any letter case.
fn hash_of(bytes: u32) -> usize {
    ((bytes | 0x20_2020).wrapping_mul(0x9e37_79b1 << 8) >> 17) as usize
}

/// The first eight bytes as a number, padded with zeros.
fn eight(bytes: &[u8]) -> u64 {
    let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
    u64::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(padded))
}

pub static ANCHORS: LazyLock<Anchors> = LazyLock::new(|| {
    let of_rules =
        RULES.iter().enumerate().flat_map(|(at, rule)| rule.anchors.iter().map(move |anchor| (*anchor, Some(at))));
    let anchors = of_rules.chain(assignment::ANCHORS.iter().map(|anchor| (*anchor, None)));
    let mut all: Vec<_> =
        anchors.map(|(anchor, rule)| (hash_of(eight(anchor.as_bytes()) as u32), anchor, rule)).collect();
    all.sort_by_key(|(hash, ..)| *hash);
    let mut starts = Box::new([0; 1 << 15]);
    for (at, (hash, ..)) in all.iter().enumerate().rev() {
        starts[*hash] = u8::try_from(at + 1).expect("fewer than 256 anchors");
    }
    Anchors { starts, all }
});

impl Anchors {
    /// Calls `found` with the place and the rule of each anchor in the text.
    pub fn each(&self, text: &[u8], mut found: impl FnMut(usize, Option<usize>)) {
        // Eight bytes hold six places, which cost one branch together.
        for block in (0..text.len()).step_by(6) {
            let bytes = eight(&text[block..]);
            let hashes: [usize; 6] = std::array::from_fn(|at| hash_of((bytes >> (8 * at)) as u32));
            if hashes.iter().fold(0, |any, hash| any | self.starts[*hash]) == 0 {
                continue;
            }
            for (at, hash) in (block..).zip(hashes).filter(|(_, hash)| self.starts[*hash] > 0) {
                let alike = self.all[usize::from(self.starts[hash]) - 1..].iter().take_while(|(own, ..)| *own == hash);
                for (_, anchor, rule) in alike {
                    if text.get(at..at + anchor.len()).is_some_and(|here| here.eq_ignore_ascii_case(anchor.as_bytes()))
                    {
                        found(at, *rule);
                    }
                }
            }
        }
    }
}
