//! Solving a sparse positive definite system for very many right-hand sides.
//!
//! Variables with few neighbours are eliminated one by one, least degree first (Tinney and Walker
//! 1967). In a gene network that leaves a small, well connected core, which is inverted densely.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::DenseSolveCore;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use rustc_hash::FxHashMap;

use super::simd::{subtract_multiple, vectorised};

/// The right-hand sides that are solved together.
pub const LANES: usize = 32;
/// One variable's entries of those.
pub type Lanes = [f64; LANES];
/// Elimination stops once every variable left is joined to this share of the others.
const DENSE: f64 = 0.1;

struct Eliminated {
    variable: usize,
    pivot: f64,
    /// The entries of its column, divided by the pivot.
    neighbours: Vec<(usize, f64)>,
}

pub struct SparseSolver {
    steps: Vec<Eliminated>,
    core: Vec<usize>,
    inverse: Mat<f64>,
    pub ln_determinant: f64,
}

impl SparseSolver {
    /// For the matrix with this `diagonal`, and these other entries in each row. `None` if it is
    /// not positive definite.
    pub fn new(mut diagonal: Vec<f64>, mut rows: Vec<FxHashMap<usize, f64>>) -> Option<Self> {
        let size = diagonal.len();
        let mut queue = BinaryHeap::from_iter((0..size).map(|a| Reverse((rows[a].len(), a))));
        let (mut steps, mut is_left) = (Vec::new(), vec![true; size]);
        while let Some(Reverse((degree, variable))) = queue.pop() {
            if !is_left[variable] || degree != rows[variable].len() {
                continue;
            }
            if degree as f64 > (DENSE * (size - steps.len()) as f64).clamp(8.0, 64.0) {
                break;
            }
            let pivot = Some(diagonal[variable]).filter(|&pivot| pivot > 0.0)?;
            let mut neighbours =
                Vec::from_iter(rows[variable].drain().map(|(a, x)| (a, x / pivot)));
            neighbours.sort_unstable_by_key(|each| each.0);
            for &(a, first) in &neighbours {
                rows[a].remove(&variable);
                diagonal[a] -= first * first * pivot;
                for &(b, second) in neighbours.iter().filter(|each| each.0 != a) {
                    *rows[a].entry(b).or_default() -= first * second * pivot;
                }
                queue.push(Reverse((rows[a].len(), a)));
            }
            is_left[variable] = false;
            steps.push(Eliminated { variable, pivot, neighbours });
        }
        let core = Vec::from_iter((0..size).filter(|&a| is_left[a]));
        let mut dense = Mat::zeros(core.len(), core.len());
        for (i, &a) in core.iter().enumerate() {
            dense[(i, i)] = diagonal[a];
            rows[a].iter().for_each(|(b, &x)| dense[(core.partition_point(|c| c < b), i)] = x);
        }
        let (inverse, of_core) = inverted(&dense)?;
        let ln_determinant = of_core + steps.iter().map(|step| step.pivot.ln()).sum::<f64>();
        Some(Self { steps, core, inverse, ln_determinant })
    }

    /// Overwrites `sides`, which has one entry for each variable, with the solutions.
    pub fn solve(&self, sides: &mut [Lanes]) {
        vectorised(
            #[inline(always)]
            || {
                for Eliminated { variable, neighbours, .. } in &self.steps {
                    let own = sides[*variable];
                    neighbours.iter().for_each(|&(a, x)| subtract_multiple(&mut sides[a], x, &own));
                }
            },
        );
        let given = Vec::from_iter(self.core.iter().map(|&a| sides[a]));
        let given = MatRef::from_column_major_slice(given.as_flattened(), LANES, self.core.len());
        let mut solved = vec![[0.0; LANES]; self.core.len()];
        let out =
            MatMut::from_column_major_slice_mut(solved.as_flattened_mut(), LANES, self.core.len());
        matmul(out, Accum::Replace, given, &self.inverse, 1.0, Par::Seq);
        self.core.iter().zip(solved).for_each(|(&a, solved)| sides[a] = solved);
        vectorised(
            #[inline(always)]
            || {
                for Eliminated { variable, pivot, neighbours } in self.steps.iter().rev() {
                    let mut own = sides[*variable].map(|side| side * pivot.recip());
                    neighbours.iter().for_each(|&(a, x)| subtract_multiple(&mut own, x, &sides[a]));
                    sides[*variable] = own;
                }
            },
        );
    }

    /// The solutions for the columns of `sides`.
    pub fn solved(&self, sides: MatRef<f64>) -> Mat<f64> {
        let (size, width) = sides.shape();
        let mut out = Mat::zeros(size, width);
        for first in (0..width).step_by(LANES) {
            let (mut strip, count) = (vec![[0.0; LANES]; size], LANES.min(width - first));
            let view = MatMut::from_row_major_slice_mut(strip.as_flattened_mut(), size, LANES);
            view.subcols_mut(0, count).copy_from(sides.subcols(first, count));
            self.solve(&mut strip);
            let view = MatRef::from_row_major_slice(strip.as_flattened(), size, LANES);
            out.as_mut().subcols_mut(first, count).copy_from(view.subcols(0, count));
        }
        out
    }
}

/// The inverse and the log determinant of a positive definite matrix.
pub fn inverted(matrix: &Mat<f64>) -> Option<(Mat<f64>, f64)> {
    let factor = matrix.llt(Side::Lower).ok()?;
    let half: f64 = factor.L().diagonal().column_vector().iter().map(|pivot| pivot.ln()).sum();
    Some((factor.inverse(), 2.0 * half))
}
