//! Which characters belong to words, and where in a text the words may be.

use std::ops::Range;

/// The bytes whose flags fit one `u64`.
const BLOCK_BYTES: usize = 64;

/// Calls `found` with each stretch of bytes that are of a word or not ASCII. It takes a block at a time, without a
/// branch for each byte, since guessing wrong where a word ends would cost more than all else.
pub fn each_stretch(bytes: &[u8], mut found: impl FnMut(Range<usize>)) {
    let (blocks, rest) = bytes.as_chunks::<BLOCK_BYTES>();
    // The last block is padded with at least one zero, which ends the last stretch.
    let mut last = [0; BLOCK_BYTES];
    last[..rest.len()].copy_from_slice(rest);
    let mut open_start = None;
    for (number, block) in blocks.iter().chain([&last]).enumerate() {
        let inside = stretch_bits(block);
        let previous_inside = inside << 1 | u64::from(open_start.is_some());
        let mut edges = inside ^ previous_inside;
        while edges != 0 {
            let at = BLOCK_BYTES * number + edges.trailing_zeros() as usize;
            edges &= edges - 1;
            match open_start.take() {
                Some(start) => found(start..at),
                None => open_start = Some(at),
            }
        }
    }
}

/// One bit for each byte that belongs to a stretch, with the first byte's lowest.
#[inline(always)]
fn stretch_bits(block: &[u8; BLOCK_BYTES]) -> u64 {
    /// Multiplying by this moves the lowest bits of eight bytes into the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let flags: [u8; BLOCK_BYTES] = std::array::from_fn(|at| u8::from(is_word_byte(block[at]) | !block[at].is_ascii()));
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56;
    flags.as_chunks().0.iter().rfold(0, |bits, eight| bits << 8 | gather(eight))
}

/// An ASCII letter, a digit or an underscore. It is written without branches so that it can be vectorised.
#[inline(always)]
fn is_word_byte(byte: u8) -> bool {
    let lowercase = byte | 0x20;
    (lowercase.wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte == b'_')
}

/// Whether it is of a script whose words are not found by spaces.
#[inline]
pub fn is_unspaced(c: char) -> bool {
    matches!(
        c,
        // Thai and Lao
        '\u{0e00}'..='\u{0eff}'
        // Hangul
        | '\u{1100}'..='\u{11ff}' | '\u{3130}'..='\u{318f}' | '\u{ac00}'..='\u{d7af}'
        // Kana, without the middle dot
        | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}'
        // Han, and its sign for a repeat
        | '\u{3005}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}'
    )
}

/// Whether it can be part of a word in a script with spaces.
#[inline]
pub fn is_letter(c: char) -> bool {
    const EMOJI_SELECTOR: char = '\u{fe0f}';
    // Arrows, dashes and box drawing are most of what is not ASCII in tool output, so they are ruled out first.
    !matches!(c, '\u{2190}'..='\u{2bff}' | '\u{2000}'..='\u{206f}')
        && (c.is_alphanumeric() || c == '_' || unicode_normalization::char::is_combining_mark(c))
        && !is_unspaced(c)
        && c != EMOJI_SELECTOR
}
