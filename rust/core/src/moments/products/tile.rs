//! A symmetric matrix, cut into squares that threads can fill independently.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

use crate::error::Result;
use crate::linalg::simd::Real;
use crate::run::Run;

/// A square of the lower triangle, with its mirror image unless it lies on the diagonal.
pub struct Tile<'a, T> {
    corner: (usize, usize),
    lower: MatMut<'a, T>,
    upper: Option<MatMut<'a, T>>,
}

impl<'a, T: Real> Tile<'a, T> {
    pub fn cover(mut rest: MatMut<'a, T>) -> Vec<Self> {
        let size = rest.nrows();
        let side = if size <= 362 { size } else { (size / 8).next_multiple_of(64).clamp(128, 768) };
        let (mut off_diagonal, mut diagonal) = (Vec::new(), Vec::new());
        for start in (0..size).step_by(side) {
            let width = side.min(size - start);
            let (lower, mut right, mut below, remainder) = rest.split_at_mut(width, width);
            diagonal.push(Self { corner: (start, start), lower, upper: None });
            for row in (start + width..size).step_by(side) {
                let (lower, upper);
                (lower, below) = below.split_at_row_mut(side.min(size - row));
                (upper, right) = right.split_at_col_mut(side.min(size - row));
                off_diagonal.push(Self { corner: (row, start), lower, upper: Some(upper) });
            }
            rest = remainder;
        }
        off_diagonal.extend(diagonal);
        off_diagonal
    }

    pub fn accumulate(&mut self, panel: MatRef<T>, space: &mut Vec<T>) {
        let left = panel.subcols(self.corner.0, self.lower.nrows()).transpose();
        let right = panel.subcols(self.corner.1, self.lower.ncols());
        let (mut out, one) = (self.lower.as_mut(), T::of(1.0));
        if self.upper.is_some() {
            // The product is summed in a compact space, since the tile's columns lie far apart.
            space.resize(out.nrows() * out.ncols(), one);
            let mut product = MatMut::from_column_major_slice_mut(space, out.nrows(), out.ncols());
            matmul(product.as_mut(), Accum::Replace, left, right, one, Par::Seq);
            out += product;
        } else {
            add_lower_products(out, right);
        }
    }

    pub fn mirror(mut self) {
        if let Some(mut upper) = self.upper {
            return upper.copy_from(self.lower.transpose());
        }
        for j in 0..self.lower.ncols() {
            (0..j).for_each(|i| self.lower[(i, j)] = self.lower[(j, i)]);
        }
    }
}

/// The full symmetric matrix of the cross-products of the columns of `values`.
pub fn cross_products<T: Real>(values: MatRef<T>, run: &Run) -> Result<Vec<T>> {
    let size = values.ncols();
    let mut matrix = vec![T::of(0.0); size * size];
    let tiles = Tile::cover(MatMut::from_column_major_slice_mut(&mut matrix, size, size));
    tiles.into_par_iter().try_for_each_init(Vec::new, |space, mut tile| {
        tile.accumulate(values, space);
        tile.mirror();
        run.check()
    })?;
    Ok(matrix)
}

/// Adds the cross-products of the columns of `values` to the lower triangle of `out`.
pub fn add_lower_products<T: Real>(out: MatMut<T>, values: MatRef<T>) {
    let (half, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    let (left, one) = (values.transpose(), T::of(1.0));
    triangular::matmul(out, half, Accum::Add, left, full, values, full, one, Par::Seq);
}
