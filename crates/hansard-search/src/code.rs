//! Vectors at four bits per dimension, and their cosine with a query.

use serde::{Deserialize, Serialize};

/// A vector at four bits per dimension: the first half of the dimensions in the low nibbles, the rest in the high.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub scale: f32,
    pub nibbles: Vec<u8>,
}

/// Bytes per code, padded to whole vector registers.
pub fn width(dimensions: usize) -> usize {
    dimensions.div_ceil(64) * 32
}

impl Code {
    pub fn of(vector: &[f32]) -> Self {
        // The best uniform step for 16 levels of a normal distribution is a third of its deviation.
        let step = 0.335 * (vector.iter().map(|value| value * value).sum::<f32>() / vector.len() as f32).sqrt();
        let level = |at: usize| vector.get(at).map_or(8.0, |value| (value / step + 8.0).floor().clamp(0.0, 15.0));
        let length = (0..vector.len()).map(|at| (level(at) - 7.5).powi(2)).sum::<f32>().sqrt();
        let width = width(vector.len());
        Self {
            scale: 1.0 / length,
            nibbles: (0..width).map(|at| level(at) as u8 | (level(at + width) as u8) << 4).collect(),
        }
    }
}

/// A query's unit vector at eight bits per dimension.
pub struct Probe {
    /// The dimensions in the first, second, third and fourth nibble of each 16-bit word of a code.
    planes: [Vec<i16>; 4],
    unit: f32,
    /// What the codes' zero, which lies at 7.5, adds to every product.
    offset: f32,
}

impl Probe {
    pub fn of(vector: &[f32]) -> Self {
        let unit = vector.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs())) / 127.0;
        let (width, level) =
            (width(vector.len()), |at: usize| vector.get(at).map_or(0.0, |value| (value / unit).round()));
        let plane = |first: usize| (first..).step_by(2).take(width / 2).map(|at| level(at) as i16).collect();
        Self {
            planes: [0, width, 1, width + 1].map(plane),
            unit,
            offset: 7.5 * (0..vector.len()).map(level).sum::<f32>(),
        }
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
