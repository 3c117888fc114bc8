//! What the network method reads of the data. The unit of each gene is its standard deviation
//! within perturbations.

use std::sync::Mutex;

use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::error::Result;
use crate::linalg::strips::Strips;
use crate::moments::{Entry, Matrix, Moments, cross_products};
use crate::run::Run;

/// The correlations between genes, about each perturbation's own mean.
pub struct Correlation {
    pub size: usize,
    values: Matrix,
    /// Working space that each step leaves to the next: fresh pages cost more than their use.
    spare: Mutex<Vec<Strips>>,
}

impl Correlation {
    #[cfg(test)]
    pub fn from_fn(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        Self {
            size,
            values: Matrix::Double((0..size * size).map(|k| entry(k / size, k % size)).collect()),
            spare: Mutex::default(),
        }
    }

    /// Takes the scatter of the regimes' means, `between`, off the pooled matrix. Also returns each
    /// gene's sum of squares, in the pooled matrix's units.
    fn within(moments: &Moments, between: MatRef<f64>, run: &Run) -> Result<(Self, Vec<f64>)> {
        fn fill<T: Entry>(
            moments: &Moments,
            between: MatRef<f64>,
            factors: &[f64],
            run: &Run,
        ) -> Result<Vec<T>> {
            let size = factors.len();
            let between =
                Mat::from_fn(between.nrows(), size, |k, j| T::of(between[(k, j)] * factors[j]));
            let mut values = cross_products(between.as_ref(), run)?;
            values.par_chunks_mut(size).enumerate().for_each(|(i, row)| {
                for ((out, f), &sum) in
                    row.iter_mut().zip(factors).zip(&*moments.pooled().row::<T>(i))
                {
                    *out = T::of(sum.into() * (f * factors[i])) - *out;
                }
                row[i] = T::of(1.0);
            });
            Ok(values)
        }
        let (pooled, size) = (moments.pooled(), moments.variables());
        let left = |j: usize| {
            Some(pooled.at(j, j) - between.col(j).squared_norm_l2())
                .filter(|&sum| sum > 100.0 * pooled.rounding() * pooled.count)
        };
        let squares = Vec::from_iter((0..size).map(|j| left(j).unwrap_or(0.0)));
        let factors = Vec::from_iter(
            squares.iter().map(|&sum| if sum > 0.0 { sum.sqrt().recip() } else { 0.0 }),
        );
        let values = if pooled.is_precise() {
            Matrix::Double(fill(moments, between, &factors, run)?)
        } else {
            Matrix::Single(fill(moments, between, &factors, run)?)
        };
        Ok((Self { size, values, spare: Mutex::default() }, squares))
    }

    #[inline]
    pub fn at(&self, i: usize, j: usize) -> f64 {
        self.values.at(i * self.size + j)
    }

    /// Adds to `out` a row's entries from column `first` on, times `factor`.
    #[inline(always)]
    pub fn add_entries(&self, (row, first): (usize, usize), factor: f64, out: &mut [f64]) {
        self.values.add_to(row * self.size + first..(row + 1) * self.size, factor, out);
    }

    /// The product with a matrix of few columns.
    pub fn times(&self, thin: MatRef<f64>) -> Mat<f64> {
        self.values.times(thin)
    }

    /// A matrix of this size, holding anything.
    pub fn borrow_space(&self) -> Strips {
        let spare = self.spare.lock().expect("no holder panics").pop();
        spare.unwrap_or_else(|| Strips::zeros(self.size))
    }

    pub fn return_space(&self, space: Strips) {
        self.spare.lock().expect("no holder panics").push(space);
    }
}

/// One perturbation's mean change of every gene.
pub struct Perturbation {
    /// The gene that it targets; unmeasured targets are numbered after the measured genes.
    pub source: usize,
    /// The sampling variance of each change, about one over its number of rows.
    pub variance: f64,
    pub change: Vec<f32>,
}

pub struct Observed {
    pub correlation: Correlation,
    /// The degrees of freedom of the correlations.
    pub rows: f64,
    /// Each gene's variance from Poisson sampling; zero unless the values are counts.
    pub sampling: Vec<f64>,
    /// Each gene's variance from one unit of further noise. For counts the unit is a squared
    /// coefficient of variation, and otherwise the gene's own variance.
    pub exposure: Vec<f64>,
    /// Each gene's excess kurtosis.
    pub kurtosis: Vec<f64>,
    /// For counts, the skewness that goes with that kurtosis under Poisson's law; otherwise zero.
    pub skewness: Vec<f64>,
    /// Each gene's unit, in those of the table.
    pub units: Vec<f64>,
    /// At most one for each source.
    pub perturbations: Vec<Perturbation>,
}

/// The changes, and what else the moments do not hold, in the table's own units.
pub struct Measured<'a> {
    /// Perturbations by genes, row after row.
    pub changes: &'a [f64],
    pub sources: &'a [usize],
    pub variances: &'a [f64],
    /// Each gene's standard deviation about the fitted changes.
    pub spread: &'a [f64],
    pub kurtosis: &'a [f64],
    /// For counts, each gene's variance from sampling.
    pub sampling: Option<&'a [f64]>,
    /// The number of effects that were taken off the table before its moments were formed. If none,
    /// each regime is taken about its own mean here.
    pub fitted: usize,
}

impl Observed {
    pub fn new(moments: &Moments, measured: &Measured, run: &Run) -> Result<Self> {
        let (size, mean, scale) = (moments.variables(), moments.mean(), moments.scale());
        let regimes = moments
            .regimes()
            .iter()
            .enumerate()
            .filter(|(_, regime)| regime.count > 0.0 && measured.fitted == 0);
        let regimes = Vec::from_iter(regimes.map(|(k, regime)| (k, regime.count.sqrt())));
        let means: Vec<Vec<f64>> = regimes
            .par_iter()
            .map(|&(k, _)| moments.mean_over(&[k], run))
            .collect::<Result<_>>()?;
        let between = Mat::from_fn(regimes.len(), size, |k, j| {
            if scale[j] > 0.0 { regimes[k].1 * (means[k][j] - mean[j]) / scale[j] } else { 0.0 }
        });
        drop(means);
        let (correlation, squares) = Correlation::within(moments, between.as_ref(), run)?;
        let rows = (moments.pooled().count - (regimes.len() + measured.fitted) as f64).max(1.0);
        let unit = |j: usize| {
            let own = scale[j] * (squares[j] / rows).sqrt();
            [own, measured.spread[j], 1.0]
                .into_iter()
                .skip(usize::from(rows < 30.0))
                .find(|&unit| unit > 0.0)
                .unwrap_or(1.0)
        };
        let units = Vec::from_iter((0..size).map(unit));
        let perturbation = |((changes, &source), &variance): ((&[f64], _), _)| Perturbation {
            source,
            variance,
            change: changes
                .iter()
                .zip(&units)
                .map(|(change, unit)| (change / unit) as f32)
                .collect(),
        };
        let perturbations = measured
            .changes
            .par_chunks(size)
            .zip(measured.sources)
            .zip(measured.variances)
            .map(perturbation)
            .collect();
        // The slope of ln(1 + count) in the log of the rate is about 1 - exp(-ln(1 + count)).
        let exposure = |j: usize| {
            if measured.sampling.is_some() {
                ((-mean[j].max(0.0)).exp_m1() / units[j]).powi(2)
            } else {
                1.0
            }
        };
        let skewness = |kurtosis: &f64| measured.sampling.map_or(0.0, |_| kurtosis.max(0.0).sqrt());
        Ok(Self {
            correlation,
            rows,
            sampling: (0..size)
                .map(|j| measured.sampling.map_or(0.0, |all| (all[j] / units[j].powi(2)).min(1.0)))
                .collect(),
            exposure: (0..size).map(exposure).collect(),
            kurtosis: measured.kurtosis.to_vec(),
            skewness: measured.kurtosis.iter().map(skewness).collect(),
            perturbations,
            units,
        })
    }

    pub fn genes(&self) -> usize {
        self.correlation.size
    }
}
