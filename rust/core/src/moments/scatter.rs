//! The one p × p matrix of cross-products.

use std::borrow::Cow;

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::block::Block;
use super::matrix::{Entry, Matrix};
use super::products::{Source, listed, products, space_per_column};
use super::spread::Spread;
use crate::error::Result;
use crate::linalg::COLLINEAR;
use crate::linalg::simd::Real;
use crate::run::Run;

/// Wider matrices are held in single precision, which halves their time and memory, unless they
/// must be `precise`.
const WIDEST_IN_DOUBLE: usize = 2048;
const SINGLE_ROUNDING: f64 = 1e-5;

/// Row count, means and centred cross-products of all columns, in standardised units.
pub struct Scatter {
    pub count: f64,
    pub mean: Vec<f64>,
    matrix: Matrix,
}

impl Scatter {
    /// The bytes that a matrix over `size` columns takes, with its working space.
    pub fn memory(size: usize, precise: bool) -> usize {
        let bytes = if precise || size <= WIDEST_IN_DOUBLE { 8 } else { 4 };
        size * (size * bytes + space_per_column(size, bytes))
    }

    /// The cross-products of the rows that `spread` describes, whose standardised mean is `mean`.
    pub(super) fn of(
        source: &Source,
        spread: &Spread,
        mean: Vec<f64>,
        precise: bool,
        run: &Run,
    ) -> Result<Self> {
        let matrix = if precise || mean.len() <= WIDEST_IN_DOUBLE {
            Matrix::Double(products::<f64, 32>(source, spread, run)?)
        } else {
            Matrix::Single(products::<f32, 64>(source, spread, run)?)
        };
        Ok(Self { count: spread.count, mean, matrix })
    }

    /// Only the cross-products of all rows within each of `families`.
    pub(super) fn within(
        source: &Source,
        count: f64,
        families: &[Vec<usize>],
        run: &Run,
    ) -> Result<Self> {
        let matrix = Matrix::Listed(listed::products(source, families, run)?);
        Ok(Self { count, mean: vec![0.0; source.centre.len()], matrix })
    }

    /// Standardises cross-products that are already known, in original units.
    pub(super) fn given(known: &dyn super::Table, count: f64, factor: &[f64]) -> Self {
        fn convert<T: Real>(known: &dyn super::Table, factor: &[f64]) -> Vec<T> {
            let columns: Vec<usize> = (0..factor.len()).collect();
            let mut matrix = vec![T::of(0.0); factor.len().pow(2)];
            matrix.par_chunks_mut(factor.len()).enumerate().for_each(|(i, out)| {
                let mut row = vec![0.0; factor.len()];
                known.gather(&[i as u32], &columns, &mut row);
                (0..row.len()).for_each(|j| out[j] = T::of(row[j] * (factor[i] * factor[j])));
            });
            matrix
        }
        let matrix = if factor.len() <= WIDEST_IN_DOUBLE {
            Matrix::Double(convert(known, factor))
        } else {
            Matrix::Single(convert(known, factor))
        };
        Self { count, mean: vec![0.0; factor.len()], matrix }
    }

    pub fn is_precise(&self) -> bool {
        !matches!(self.matrix, Matrix::Single(_))
    }

    /// The share of a sum of squares that may be rounding error.
    pub fn rounding(&self) -> f64 {
        if self.is_precise() { COLLINEAR } else { SINGLE_ROUNDING }
    }

    #[inline]
    pub fn at(&self, i: usize, j: usize) -> f64 {
        self.matrix.at(i * self.mean.len() + j)
    }

    pub fn row<T: Entry>(&self, i: usize) -> Cow<'_, [T]> {
        self.matrix.slice(i * self.mean.len()..(i + 1) * self.mean.len())
    }

    /// The matrix times `thin`, in parallel strips of rows.
    pub fn times(&self, thin: MatRef<f64>) -> Mat<f64> {
        self.matrix.times(thin)
    }

    pub fn block(&self, columns: &[usize]) -> Block {
        let mean = columns.iter().map(|&column| self.mean[column]).collect();
        let mut block = Block::new(self.count, mean, |i, j| self.at(columns[i], columns[j]));
        block.rounding = self.rounding();
        block
    }
}
