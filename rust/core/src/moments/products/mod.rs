//! The kernels that form the p × p cross-products: one for dense columns and one for sparse ones.
//!
//! No split of the work depends on the number of threads, so neither does the rounding.

pub(super) mod dense;
pub(super) mod listed;
mod sparse;
mod tile;

pub(super) use tile::add_lower_products;
pub use tile::cross_products;

use super::spread::Spread;
use super::values::Values;
use crate::error::Result;
use crate::linalg::simd::Real;
use crate::run::Run;

/// Rows of a table, and the centre and factor that standardise each column.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub values: &'a Values,
    pub rows: &'a [u32],
    pub centre: &'a [f64],
    pub factor: &'a [f64],
}

/// The full symmetric matrix, by whichever kernels suit the zeros that `spread` has counted.
/// `W` values of `T` fill the vector registers that the sparse kernel sums in.
pub(super) fn products<T: Real, const W: usize>(
    source: &Source,
    spread: &Spread,
    run: &Run,
) -> Result<Vec<T>> {
    run.begin("cross-products", source.rows.len());
    match sparse::Plan::if_faster(source, spread) {
        Some(plan) => sparse::products::<T, W>(source, &plan, run),
        None => dense::products(source, run),
    }
}

/// The bytes of working space for each column, beside the matrix.
pub(super) fn space_per_column(size: usize, bytes_per_value: usize) -> usize {
    dense::panel_rows(size) * bytes_per_value
}
