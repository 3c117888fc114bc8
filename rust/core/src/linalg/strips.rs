//! A square matrix held as strips of a few columns, so that each strip can be solved for in place.

use rayon::prelude::*;

use super::simd::{prefetch, subtract_multiple};
use super::sparse::{LANES, Lanes};

/// How many strips ahead the pieces of a row are asked for, since they lie far apart.
const AHEAD: usize = 4;

pub struct Strips {
    size: usize,
    /// Strip after strip. The columns past the last are padding. As plain numbers, the zeros are
    /// left to the threads that first touch them.
    values: Vec<f64>,
}

impl Strips {
    pub fn zeros(size: usize) -> Self {
        Self { size, values: vec![0.0; size * size.next_multiple_of(LANES)] }
    }

    #[inline(always)]
    fn rows(&self) -> &[Lanes] {
        self.values.as_chunks().0
    }

    #[inline]
    pub fn at(&self, row: usize, column: usize) -> f64 {
        self.rows()[column / LANES * self.size + row][column % LANES]
    }

    /// Each strip, with its first column.
    pub fn each_mut(&mut self) -> impl IndexedParallelIterator<Item = (usize, &mut [Lanes])> {
        let strips = self.values.as_chunks_mut().0.par_chunks_mut(self.size).enumerate();
        strips.map(|(strip, rows)| (strip * LANES, rows))
    }

    /// Writes the strip of the transpose that begins at column `first`, with its rows times `factors`.
    #[inline(always)]
    pub fn transposed_strip(&self, first: usize, factors: &[f64], out: &mut [Lanes]) {
        let (height, mut last) = (LANES.min(self.size - first), [[0.0; LANES]; LANES]);
        let parts = out.chunks_mut(LANES).zip(factors.chunks(LANES));
        for ((out, factors), strip) in parts.zip(self.rows().chunks(self.size)) {
            let tile = strip[first..].first_chunk::<LANES>().unwrap_or_else(|| {
                last[..height].copy_from_slice(&strip[first..]);
                &last
            });
            for (column, (out, factor)) in (0..LANES).zip(out.iter_mut().zip(factors)) {
                out.iter_mut().zip(tile).for_each(|(out, row)| *out = factor * row[column]);
            }
        }
    }

    /// Adds to `out` each of these rows times its factor.
    #[inline(always)]
    pub fn add_rows(&self, rows: &[(usize, f64)], out: &mut [f64]) {
        for (start, out) in (0..).step_by(self.size).zip(out.chunks_mut(LANES)) {
            for &(row, factor) in rows {
                if let Some(later) = self.rows().get(start + AHEAD * self.size + row) {
                    prefetch(later);
                }
                subtract_multiple(out, -factor, &self.rows()[start + row]);
            }
        }
    }
}
