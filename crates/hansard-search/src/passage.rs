//! Cutting the text of an event or note into passages, and naming them.

use std::ops::Range;

use hansard_model::{Kind, Seq, SessionId, Time};

const PROSE_BYTES: usize = 800;
const TOOL_BYTES: usize = 2400;
/// A longer text has longer passages in proportion, so that all of it fits the 4,096 parts that a [`PassageKey`] can
/// number.
const USUAL_TEXT_BYTES: usize = 1 << 20;
/// What a passage may end with, from the best.
const BOUNDARIES: [&str; 7] = ["\n\n", "\n", ". ", "。", " ", ",", "/"];

/// An event or a note, as the indexes see it.
#[derive(Clone, Debug)]
pub struct Entry {
    pub seq: Seq,
    /// None for a note.
    pub session: Option<SessionId>,
    pub kind: Kind,
    pub time: Time,
    pub text: String,
}

impl Entry {
    /// The position of its passage with this number.
    pub fn place(&self, part: usize) -> Position {
        Position { key: PassageKey::new(self.seq, part), session: self.session, kind: self.kind, time: self.time }
    }
}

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
    /// None for a note.
    pub session: Option<SessionId>,
    pub kind: Kind,
    pub time: Time,
}

/// An `Option<SessionId>` in half the room, as both indexes store it and as the inner loops compare it. The record
/// numbers its sessions from one, which leaves zero for none.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct PackedSession(pub u32);

impl PackedSession {
    pub const NONE: Self = Self(0);

    pub fn of(session: Option<SessionId>) -> Self {
        session.map_or(Self::NONE, |session| Self(session.0))
    }

    #[inline]
    pub fn id(self) -> Option<SessionId> {
        if self == Self::NONE { None } else { Some(SessionId(self.0)) }
    }
}

/// The byte ranges of a text's passages, which together are all of it.
pub fn passages(text: &str, kind: Kind) -> impl Iterator<Item = Range<usize>> {
    let usual_size = if kind.is_tool() { TOOL_BYTES } else { PROSE_BYTES };
    let size = usual_size.max(PROSE_BYTES * text.len().div_ceil(USUAL_TEXT_BYTES));
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        if start == text.len() {
            return None;
        }
        end += first_passage_length(&text[start..], size);
        Some(start..end)
    })
}

/// Cuts at the best boundary in the second half of `size` bytes: a paragraph, a line, a sentence or a word.
fn first_passage_length(text: &str, size: usize) -> usize {
    // The last passage may be a quarter too long, so that no scrap is left over.
    if text.len() <= size + size / 4 {
        return text.len();
    }
    let shortest = text.ceil_char_boundary(size / 2);
    let longest = text.floor_char_boundary(size);
    for boundary in BOUNDARIES {
        if let Some(at) = text[shortest..longest].rfind(boundary) {
            return shortest + at + boundary.len();
        }
    }
    longest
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
