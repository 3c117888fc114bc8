//! Values held in single or double precision, chosen at run time.

use std::borrow::Cow;
use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::linalg::simd::Real;

/// A matrix's entries, row after row.
pub enum Matrix {
    Single(Vec<f32>),
    Double(Vec<f64>),
    /// Only some entries, by their places. Nothing may ask for the others.
    Listed(FxHashMap<usize, f64>),
}

/// A type in which a [`Matrix`] may be held.
pub trait Entry: Real + 'static {
    /// The entries, if they are of this type.
    fn held_in(matrix: &Matrix) -> Option<&[Self]>;
}

impl Entry for f32 {
    fn held_in(matrix: &Matrix) -> Option<&[Self]> {
        if let Matrix::Single(values) = matrix { Some(values) } else { None }
    }
}

impl Entry for f64 {
    fn held_in(matrix: &Matrix) -> Option<&[Self]> {
        if let Matrix::Double(values) = matrix { Some(values) } else { None }
    }
}

impl Matrix {
    pub fn collect(values: impl Iterator<Item = f64>, precise: bool) -> Self {
        if precise {
            Self::Double(values.collect())
        } else {
            Self::Single(values.map(f32::of).collect())
        }
    }

    #[inline]
    pub fn at(&self, place: usize) -> f64 {
        match self {
            Self::Single(values) => values[place].into(),
            Self::Double(values) => values[place],
            Self::Listed(values) => listed(values, place),
        }
    }

    /// Some entries; borrowed unless they have to be converted.
    #[inline]
    pub fn slice<T: Entry>(&self, places: Range<usize>) -> Cow<'_, [T]> {
        match T::held_in(self) {
            Some(values) => Cow::Borrowed(&values[places]),
            None => places.map(|place| T::of(self.at(place))).collect(),
        }
    }

    /// Adds to `out` as many of these entries as it holds, times `factor`.
    #[inline(always)]
    pub fn add_to(&self, places: Range<usize>, factor: f64, out: &mut [f64]) {
        #[inline(always)]
        fn add<T: Real>(values: &[T], factor: f64, out: &mut [f64]) {
            out.iter_mut().zip(values).for_each(|(out, &value)| *out += factor * value.into());
        }
        match self {
            Self::Single(values) => add(&values[places], factor, out),
            all => add::<f64>(&all.slice(places), factor, out),
        }
    }

    /// The product of a square matrix with one of few columns.
    pub fn times(&self, thin: MatRef<f64>) -> Mat<f64> {
        match self {
            Self::Single(values) => product(values, thin),
            all => product::<f64>(&all.slice(0..thin.nrows().pow(2)), thin),
        }
    }
}

/// In strips of rows that do not depend on the number of threads.
fn product<T: Real>(matrix: &[T], thin: MatRef<f64>) -> Mat<f64> {
    const STRIP: usize = 64;
    let (size, width) = thin.shape();
    // The transposed product is the faster, since it reads the large matrix as it lies.
    let thin = Mat::from_fn(width, size, |k, i| T::of(thin[(i, k)]));
    let mut out = vec![T::of(0.0); size * width];
    let strips = out.par_chunks_mut((STRIP * width).max(1)).zip(matrix.par_chunks(STRIP * size));
    strips.for_each(|(out, rows)| {
        let rows = MatRef::from_column_major_slice(rows, size, rows.len() / size);
        let out = MatMut::from_column_major_slice_mut(out, width, rows.ncols());
        matmul(out, Accum::Replace, &thin, rows, T::of(1.0), Par::Seq);
    });
    Mat::from_fn(size, width, |i, k| out[i * width + k].into())
}

/// Kept out of line, so that `Matrix::at` stays small enough to inline into the searches.
#[cold]
#[inline(never)]
fn listed(values: &FxHashMap<usize, f64>, place: usize) -> f64 {
    values[&place]
}
