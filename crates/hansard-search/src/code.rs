//! Vectors at four bits per dimension, and their cosine with a query.

use serde::{Deserialize, Serialize};

/// Codes are padded to whole vector registers of this size.
pub const REGISTER_BYTES: usize = 32;

/// The best uniform step for 16 levels of a normal distribution is a third of its deviation.
const STEP_PER_DEVIATION: f32 = 0.335;
const TOP_LEVEL: f32 = 15.0;
/// The level of the smallest positive values, and of the padding.
const MIDDLE_LEVEL: f32 = 8.0;
/// Zero lies halfway between two levels.
const ZERO_LEVEL: f32 = 7.5;

/// A vector at four bits per dimension: the first half of the dimensions in the low nibbles, the rest in the high.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    /// What brings the levels, as a vector, to unit length.
    pub scale: f32,
    pub nibbles: Vec<u8>,
}

/// Bytes per code, with the padding.
pub fn width(dimensions: usize) -> usize {
    dimensions.div_ceil(2 * REGISTER_BYTES) * REGISTER_BYTES
}

impl Code {
    pub fn of(vector: &[f32]) -> Self {
        let deviation = (vector.iter().map(|value| value * value).sum::<f32>() / vector.len() as f32).sqrt();
        let step = STEP_PER_DEVIATION * deviation;
        let level = |at: usize| match vector.get(at) {
            Some(value) => (value / step + MIDDLE_LEVEL).floor().clamp(0.0, TOP_LEVEL),
            None => MIDDLE_LEVEL,
        };
        let length = (0..vector.len()).map(|at| (level(at) - ZERO_LEVEL).powi(2)).sum::<f32>().sqrt();
        let width = width(vector.len());
        let nibbles = (0..width).map(|at| level(at) as u8 | (level(at + width) as u8) << 4).collect();
        Self { scale: 1.0 / length, nibbles }
    }
}

/// A query's unit vector at eight bits per dimension.
pub struct Probe {
    /// The dimensions in the first, second, third and fourth nibble of each 16-bit word of a code.
    planes: [Vec<i16>; 4],
    /// The value of one of the probe's levels.
    unit: f32,
    /// What every product gains because the codes' zero is not at level 0.
    offset: f32,
}

impl Probe {
    pub fn of(vector: &[f32]) -> Self {
        let largest = vector.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()));
        let unit = largest / f32::from(i8::MAX);
        let width = width(vector.len());
        let level = |at: usize| vector.get(at).map_or(0.0, |value| (value / unit).round());
        let plane_from = |first: usize| (first..).step_by(2).take(width / 2).map(|at| level(at) as i16).collect();
        let planes = [plane_from(0), plane_from(width), plane_from(1), plane_from(width + 1)];
        let offset = ZERO_LEVEL * (0..vector.len()).map(level).sum::<f32>();
        Self { planes, unit, offset }
    }

    /// A plain loop over 16-bit words, which the compiler turns into the caller's vector instructions.
    #[inline(always)]
    pub fn cosine(&self, nibbles: &[u8], scale: f32) -> f32 {
        let words = nibbles.as_chunks().0;
        let [first, second, third, fourth] = &self.planes;
        let mut dot = 0;
        for ((((word, first), second), third), fourth) in words.iter().zip(first).zip(second).zip(third).zip(fourth) {
            let level = |shift: u32| (u16::from_le_bytes(*word) >> shift & 15) as i16;
            dot += i32::from(level(0) * first + level(4) * second + level(8) * third + level(12) * fourth);
        }
        (dot as f32 - self.offset) * scale * self.unit
    }
}
