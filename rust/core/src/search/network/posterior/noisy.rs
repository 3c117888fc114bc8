//! The posterior of noisy genes, given the programmes.
//!
//! With A the genes' block of the precision and W = M⁻¹, x has the covariance A⁻¹ and the mean
//! x₀ + fU, where x₀ = yWA⁻¹. So the two p × p matrices take only sparse solves, and all that the
//! programmes add to them is of low rank.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::{breakdown, precision};
use crate::error::Result;
use crate::linalg::simd::vectorised;
use crate::linalg::sparse::{LANES, Lanes, SparseSolver};
use crate::linalg::strips::Strips;
use crate::run::Run;
use crate::search::network::equations::Equations;
use crate::search::network::observed::Correlation;

/// Where some genes are noisy, the others count as having this much noise.
const LEAST_NOISE: f64 = 1e-6;

pub struct Noisy<'a> {
    correlation: &'a Correlation,
    /// The diagonal of W.
    weights: Vec<f64>,
    solver: SparseSolver,
    /// E[x₀ᵀx₀] + A⁻¹
    moments: Strips,
    /// A⁻¹
    doubt: Strips,
    /// U, as programmes by genes.
    pub lean: Mat<f64>,
    /// E[f̂ᵀx₀], once `meet_programmes` has been called.
    pub direct: Mat<f64>,
    /// The programmes' precision, with the genes integrated out.
    complement: Mat<f64>,
    /// The deviance if there were no programmes, but for Σ ln ψ.
    pub deviance: f64,
}

impl<'a> Noisy<'a> {
    pub fn new(correlation: &'a Correlation, model: &Equations, run: &Run) -> Result<Self> {
        let weights = Vec::from_iter(model.noise.iter().map(|m| m.max(LEAST_NOISE).recip()));
        let solver = precision::of_genes(model, &weights).ok_or_else(breakdown)?;
        let (coupling, among) = precision::of_programmes(model);
        let lean = solver.solved(coupling.as_ref()).transpose().to_owned();
        let (mut moments, mut doubt) = (correlation.borrow_space(), correlation.borrow_space());
        let solve = |sides: &mut [Lanes]| {
            solver.solve(sides);
            run.check()
        };
        let add_identity = |first: usize, sides: &mut [Lanes]| {
            sides[first..].iter_mut().zip(0..LANES).for_each(|(side, lane)| side[lane] += 1.0);
        };

        // E[x₀ᵀy] is kept where the doubt will be.
        doubt.each_mut().try_for_each(|(first, sides)| {
            vectorised(
                #[inline(always)]
                || {
                    for (gene, side) in sides.iter_mut().enumerate() {
                        *side = [0.0; LANES];
                        correlation.add_entries((gene, first), weights[gene], side);
                    }
                },
            );
            solve(sides)
        })?;
        let measurement = |(j, w): (usize, &f64)| w * (1.0 - doubt.at(j, j)) - w.ln();
        let deviance =
            solver.ln_determinant + weights.iter().enumerate().map(measurement).sum::<f64>();
        moments.each_mut().try_for_each(|(first, sides)| {
            vectorised(
                #[inline(always)]
                || doubt.transposed_strip(first, &weights, sides),
            );
            add_identity(first, sides);
            solve(sides)
        })?;
        doubt.each_mut().try_for_each(|(first, sides)| {
            sides.fill([0.0; LANES]);
            add_identity(first, sides);
            solve(sides)
        })?;
        let (complement, direct) = (among - &lean * coupling, Mat::new());
        Ok(Self {
            correlation,
            weights,
            solver,
            moments,
            doubt,
            lean,
            direct,
            complement,
            deviance,
        })
    }

    /// As `precision::of_programmes`, but with the measurements in the place of the genes.
    pub fn of_programmes(&self) -> (Mat<f64>, Mat<f64>) {
        (self.weighed(self.lean.transpose()), self.complement.clone())
    }

    /// Takes E[yᵀf̂].
    pub fn meet_programmes(&mut self, measured: &Mat<f64>) {
        let sides = self.weighed(measured.as_ref());
        self.direct = self.solver.solved(sides.as_ref()).transpose().to_owned();
    }

    /// The signal of x₀, and the doubt.
    #[inline(always)]
    pub fn at(&self, a: usize, b: usize) -> (f64, f64) {
        let doubt = self.doubt.at(a, b);
        (self.moments.at(a, b) - doubt, doubt)
    }

    /// Adds to `out` these rows of `moments`, times their factors.
    #[inline(always)]
    pub fn add_products(&self, rows: &[(usize, f64)], out: &mut [f64]) {
        self.moments.add_rows(rows, out);
    }

    /// `moments` times a matrix of few columns.
    pub fn moments_times(&self, thin: MatRef<f64>) -> Mat<f64> {
        let inner = self.weighed(self.solver.solved(thin).as_ref());
        let outer = self.weighed(self.correlation.times(inner.as_ref()).as_ref());
        self.solver.solved((outer + thin).as_ref())
    }

    fn weighed(&self, thin: MatRef<f64>) -> Mat<f64> {
        Mat::from_fn(thin.nrows(), thin.ncols(), |j, d| self.weights[j] * thin[(j, d)])
    }
}

impl Drop for Noisy<'_> {
    fn drop(&mut self) {
        for space in [&mut self.moments, &mut self.doubt] {
            self.correlation.return_space(std::mem::replace(space, Strips::zeros(0)));
        }
    }
}
