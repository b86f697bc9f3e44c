//! One row of the vectors' file: a header of three little-endian words, and then a code's nibbles.
//!
//! | Word | High bits | Low bits |
//! |-|-|-|
//! | first | the passage's key (64) | |
//! | second | its time (56) | its kind (8) |
//! | third | the code's scale (32) | its session (32) |

use hansard_model::{Kind, Time};

use crate::code::Code;
use crate::passage::{PackedSession, PassageKey, Position};

pub const HEADER_BYTES: usize = 24;

pub struct Row<'a> {
    pub place: Position,
    pub scale: f32,
    pub nibbles: &'a [u8],
}

impl<'a> Row<'a> {
    /// None if the row is damaged.
    #[inline(always)]
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let (&[key, time_and_kind, scale_and_session, ..], _) = bytes.as_chunks::<8>() else { return None };
        let time_and_kind = i64::from_le_bytes(time_and_kind);
        let scale_and_session = u64::from_le_bytes(scale_and_session);
        let place = Position {
            key: PassageKey(u64::from_le_bytes(key)),
            session: PackedSession(scale_and_session as u32).id(),
            kind: Kind::from_repr(time_and_kind as u8)?,
            time: Time(time_and_kind >> u8::BITS),
        };
        let scale = f32::from_bits((scale_and_session >> u32::BITS) as u32);
        Some(Self { place, scale, nibbles: &bytes[HEADER_BYTES..] })
    }
}

pub fn write_row(place: &Position, code: &Code, bytes: &mut Vec<u8>) {
    let time_and_kind = place.time.0 << u8::BITS | place.kind as i64;
    let session = PackedSession::of(place.session);
    let scale_and_session = u64::from(code.scale.to_bits()) << u32::BITS | u64::from(session.0);
    bytes.extend(place.key.0.to_le_bytes());
    bytes.extend(time_and_kind.to_le_bytes());
    bytes.extend(scale_and_session.to_le_bytes());
    bytes.extend(&code.nibbles);
}

/// A plain sum, so that it can be kept up as rows are appended and checked during a scan.
#[inline(always)]
pub fn checksum(rows: &[u8]) -> u64 {
    rows.as_chunks().0.iter().fold(0, |sum, word| sum.wrapping_add(u64::from_le_bytes(*word)))
}
