//! Cutting text into passages, naming them, and filtering them.

use std::ops::Range;

use foldhash::HashSet;
use hansard_model::{Kind, Seq, Time};

const PROSE_BYTES: usize = 800;
const TOOL_BYTES: usize = 2400;
/// A longer text has longer passages in proportion, so that all of it fits the 4,096 parts that a [`PassageKey`] can number.
const USUAL_TEXT_BYTES: usize = 1 << 20;

/// A passage: the number of its event or note, and its position there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PassageKey(pub u64);

impl PassageKey {
    const PART_BITS: u32 = 12;

    pub fn new(seq: Seq, part: usize) -> Self {
        Self((seq as u64) << Self::PART_BITS | part as u64)
    }

    pub fn seq(self) -> Seq {
        (self.0 >> Self::PART_BITS) as Seq
    }

    pub fn part(self) -> usize {
        (self.0 & ((1 << Self::PART_BITS) - 1)) as usize
    }
}

/// What an index knows of a passage besides its words or its vector.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub key: PassageKey,
    /// Zero for a note.
    pub session: u32,
    pub kind: Kind,
    pub time: Time,
}

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// None for all. Notes always pass, since they have no session.
    pub sessions: Option<HashSet<u32>>,
    /// Events that pass whichever session held them first: those that a fork inherited.
    pub inherited: HashSet<Seq>,
    pub not_session: Option<u32>,
    /// Empty for all.
    pub kinds: Vec<Kind>,
    pub since: Option<Time>,
    pub until: Option<Time>,
}

impl Filter {
    pub fn allows(&self, place: &Position) -> bool {
        let is_inherited = || self.allows_kind(place.kind) && self.inherited.contains(&place.key.seq());
        self.since.is_none_or(|since| since <= place.time)
            && self.until.is_none_or(|until| place.time < until)
            && (self.allows_owner(place.session, place.kind) || is_inherited())
    }

    /// Whether [`Filter::allows_owner`] is not enough to decide.
    pub(crate) fn needs_place(&self) -> bool {
        self.since.is_some() || self.until.is_some() || !self.inherited.is_empty()
    }

    pub(crate) fn allows_owner(&self, session: u32, kind: Kind) -> bool {
        self.allows_kind(kind)
            && self.not_session != Some(session)
            && (kind == Kind::Note || self.sessions.as_ref().is_none_or(|sessions| sessions.contains(&session)))
    }

    fn allows_kind(&self, kind: Kind) -> bool {
        self.kinds.is_empty() || self.kinds.contains(&kind)
    }
}

/// Cuts at the best boundary in the second half of each stretch: a paragraph, a line, a sentence or a word.
pub fn passages(text: &str, kind: Kind) -> impl Iterator<Item = Range<usize>> {
    let usual_size = if kind.is_tool() { TOOL_BYTES } else { PROSE_BYTES };
    let size = usual_size.max(PROSE_BYTES * text.len().div_ceil(USUAL_TEXT_BYTES));
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let mut end = rest.len();
        if end > size + size / 4 {
            let (half, most) = (rest.ceil_char_boundary(size / 2), rest.floor_char_boundary(size));
            let after = |boundary: &str| rest[half..most].rfind(boundary).map(|at| half + at + boundary.len());
            end = ["\n\n", "\n", ". ", "。", " ", ",", "/"].into_iter().find_map(after).unwrap_or(most);
        }
        start += end;
        Some(start - end..start)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_passages_of_any_text_cover_it_and_can_be_numbered() {
        // A boundary just past the middle of each stretch makes the shortest passages.
        for (bytes, period) in [(1 << 20, 402), (3 << 20, 1202), (40 << 20, 16_002)] {
            let text = ("x".repeat(period - 1) + "\n").repeat(bytes / period);
            let ranges: Vec<_> = passages(&text, Kind::Prompt).collect();
            assert!(ranges.len() <= 1 << PassageKey::PART_BITS);
            assert_eq!(ranges.iter().map(Range::len).sum::<usize>(), text.len());
        }
    }
}
