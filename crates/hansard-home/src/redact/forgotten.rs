//! Finds the strings that the user has asked a store to forget, which it knows only by their lengths and hashes.
//!
//! A rolling hash picks out the places where one may be, and the full hash decides.

use std::ops::Range;

use hansard_model::Uid;
use hansard_store::Erasure;

const ROLLING_BASE: u32 = 0x0100_0193;

pub fn rule_for(text: &str) -> Erasure {
    let rolling = text.bytes().fold(0, rolled);
    Erasure::Literal { len: text.len(), rolling: stored_bits(rolling), hash: Uid::of(&["forgotten", text]) }
}

/// Adds each span of the text that the rule removes.
pub fn find(text: &str, rule: &Erasure, spans: &mut Vec<Range<usize>>) {
    let Erasure::Literal { len, rolling, .. } = *rule else { return };
    let bytes = text.as_bytes();
    // By the time a byte leaves the window, it has been multiplied by this.
    let leaving_factor = ROLLING_BASE.wrapping_pow(len as u32);
    let mut hash = 0;
    for (at, byte) in bytes.iter().enumerate() {
        let leaving = at.checked_sub(len).map_or(0, |old| u32::from(bytes[old]).wrapping_mul(leaving_factor));
        hash = rolled(hash, *byte).wrapping_sub(leaving);
        if stored_bits(hash) == rolling
            && let Some(start) = (at + 1).checked_sub(len)
            && text.get(start..=at).is_some_and(|candidate| rule_for(candidate) == *rule)
        {
            spans.push(start..at + 1);
        }
    }
}

/// The rolling hash with one more byte.
fn rolled(hash: u32, byte: u8) -> u32 {
    hash.wrapping_mul(ROLLING_BASE).wrapping_add(byte.into())
}

/// The part of a rolling hash that a rule holds.
fn stored_bits(hash: u32) -> u16 {
    (hash >> 8) as u16
}
