//! Finds the rows nearest to a query by looking at every one.

use super::row::{Row, checksum};
use crate::code::Probe;
use crate::filter::Filter;
use crate::passage::Position;

/// A passage that the vectors put forward.
#[derive(Clone, Copy, Debug)]
pub struct Near {
    pub place: Position,
    pub cosine: f32,
}

pub struct Scan {
    /// In no order.
    pub nearest: Vec<Near>,
    /// Of all rows, whether they passed the filter or not.
    pub checksum: u64,
}

/// Finds the `limit` nearest rows that pass the filter.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn scan(rows: &[u8], row_bytes: usize, probe: &Probe, filter: &Filter, limit: usize) -> Scan {
    // Twice as many as are wanted are gathered and then halved, which is cheaper than a heap.
    let mut nearest = Vec::with_capacity(2 * limit);
    let mut to_beat = 0.0;
    let mut sum = 0_u64;
    for bytes in rows.chunks_exact(row_bytes) {
        sum = sum.wrapping_add(checksum(bytes));
        let Some(row) = Row::read(bytes) else { continue };
        if !filter.allows(&row.place) {
            continue;
        }
        let cosine = probe.cosine(row.nibbles, row.scale);
        if cosine > to_beat {
            nearest.push(Near { place: row.place, cosine });
            if nearest.len() > 2 * limit {
                to_beat = keep_best(&mut nearest, limit);
            }
        }
    }
    if nearest.len() > limit {
        keep_best(&mut nearest, limit);
    }
    Scan { nearest, checksum: sum }
}

/// Keeps the best `limit`, and gives the cosine of the best that was dropped.
fn keep_best(nearest: &mut Vec<Near>, limit: usize) -> f32 {
    let (_, best_dropped, _) = nearest.select_nth_unstable_by(limit, |a, b| b.cosine.total_cmp(&a.cosine));
    let cosine = best_dropped.cosine;
    nearest.truncate(limit);
    cosine
}
