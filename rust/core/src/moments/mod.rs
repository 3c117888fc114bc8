//! First and second moments: all that the Gaussian tests and scores know of the data.
//!
//! One matrix holds the cross-products of all rows. Those of a single regime are formed on
//! demand, over the few columns wanted, from the table itself. Everything is in standardised
//! units, in which each column has mean 0 and variance 1 over all rows, or is all zero.

mod block;
pub mod counts;
mod covariates;
mod matrix;
mod number;
mod products;
mod samples;
mod scatter;
mod spread;
mod table;
#[cfg(test)]
mod tests;
mod values;

pub use block::{Block, Deviations};
pub use covariates::Covariates;
pub use matrix::{Entry, Matrix};
pub use number::Number;
pub use products::cross_products;
pub use samples::{Regime, Samples};
pub use scatter::Scatter;
pub use spread::Spread;
pub use table::{Dense, Entries, LANES, Lanes, Layout, Logged, Sparse, Table};
pub use values::Values;

use crate::covariance::Noise;
use crate::error::Result;
use crate::run::Run;
use products::Source;
use samples::{group_rows, shifts};

/// Rows gathered at once for a block.
const BLOCK_ROWS: usize = 2048;

pub struct Moments {
    values: Values,
    regimes: Vec<Regime>,
    targeting: Vec<Vec<usize>>,
    mean: Vec<f64>,
    scale: Vec<f64>,
    /// The reciprocal of `scale`, or zero for a constant column.
    factor: Vec<f64>,
    noise: Noise,
    pooled: Scatter,
}

impl Moments {
    pub fn new(samples: Samples, run: &Run) -> Result<Self> {
        let Samples {
            table,
            regime_of_row,
            targets,
            centred,
            counts,
            covariates,
            scatter,
            noise,
            precise,
            families,
        } = samples;
        let size = table.columns();
        let regimes = group_rows(&regime_of_row, targets, counts.as_deref());
        let weight = |&k: &i32| {
            let regime = &regimes[k.max(0) as usize];
            regime.count / regime.rows.len().max(1) as f64
        };
        let weights = counts.map(|_| regime_of_row.iter().map(weight).collect());
        let rows: Vec<u32> = (0..).zip(&regime_of_row).filter(|r| *r.1 >= 0).map(|r| r.0).collect();
        let mut values = Values { table, weights, covariates };
        if !centred.is_empty() {
            run.begin("centring", 0);
            let shifts = shifts(&values, &regimes, &centred, run)?;
            values.covariates = values.covariates.with_shifts(&regime_of_row, &centred, shifts);
        }

        run.begin("reading", rows.len());
        let spread = values.spread(&rows, run)?;
        let (count, mean, squares) = (spread.count, spread.mean.clone(), &spread.squares);
        let scale: Vec<f64> = squares.iter().map(|s| (s / count.max(1.0)).sqrt()).collect();
        let factor: Vec<f64> = scale.iter().map(|&s| if s > 0.0 { 1.0 / s } else { 0.0 }).collect();

        let source = Source { values: &values, rows: &rows, centre: &mean, factor: &factor };
        let pooled = match (scatter, families) {
            (Some(known), _) => Scatter::given(&*known, count, &factor),
            (None, Some(families)) => Scatter::within(&source, count, &families, run)?,
            (None, None) => Scatter::of(&source, &spread, vec![0.0; size], precise, run)?,
        };
        let mut targeting = vec![Vec::new(); size];
        for (k, regime) in regimes.iter().enumerate().filter(|(_, regime)| regime.count > 0.0) {
            regime.targets.iter().for_each(|&node| targeting[node].push(k));
        }
        let noise = noise.map_or_else(Noise::default, |variances| {
            let share = |c: usize| (factor[c] > 0.0).then(|| variances[c] * factor[c].powi(2));
            Noise::new(&Vec::from_iter((0..size).map(share)), &mean, count)
        });
        Ok(Self { values, regimes, targeting, mean, scale, factor, noise, pooled })
    }

    pub fn variables(&self) -> usize {
        self.mean.len()
    }

    pub fn regimes(&self) -> &[Regime] {
        &self.regimes
    }

    /// The regimes with rows that target `node`.
    pub fn targeting(&self, node: usize) -> &[usize] {
        &self.targeting[node]
    }

    /// With `scale`, gives original units: `mean + scale * standardised`.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    pub fn scale(&self) -> &[f64] {
        &self.scale
    }

    pub fn noise(&self) -> &Noise {
        &self.noise
    }

    /// The moments of all rows.
    pub fn pooled(&self) -> &Scatter {
        &self.pooled
    }

    /// Each column's mean over the rows of `regimes`, in original units.
    pub fn mean_over(&self, regimes: &[usize], run: &Run) -> Result<Vec<f64>> {
        Ok(self.values.spread(&self.rows_of(regimes), run)?.mean)
    }

    /// A new p × p matrix over the rows of `regimes`.
    pub fn scatter(&self, regimes: &[usize], run: &Run) -> Result<Scatter> {
        let rows = self.rows_of(regimes);
        let spread = self.values.spread(&rows, run)?;
        let centre = &spread.mean;
        let mean = (0..centre.len()).map(|c| (centre[c] - self.mean[c]) * self.factor[c]).collect();
        let source = Source { values: &self.values, rows: &rows, centre, factor: &self.factor };
        Scatter::of(&source, &spread, mean, self.pooled.is_precise(), run)
    }

    /// The moments of `columns` over the rows of `regimes`, in double precision.
    pub fn block(&self, regimes: &[usize], columns: &[usize]) -> Block {
        // A regime of a narrow table is summed once, if that takes less room than its rows.
        let is_long = |k: &usize| {
            self.variables() <= 128 && self.regimes[*k].rows.len() >= 2 * self.variables()
        };
        let (long, short): (Vec<usize>, Vec<usize>) = regimes.iter().partition(|k| is_long(k));
        let summed = long.iter().map(|&k| {
            let Regime { rows, whole, .. } = &self.regimes[k];
            let all = || self.block_of_rows(rows, &Vec::from_iter(0..self.variables()));
            let whole = whole.get_or_init(all);
            let mean = columns.iter().map(|&column| whole.mean[column]).collect();
            Block::new(whole.count, mean, |i, j| whole.at(columns[i], columns[j]))
        });
        let gathered =
            (!short.is_empty()).then(|| self.block_of_rows(&self.rows_of(&short), columns));
        merge(summed.chain(gathered), columns.len())
    }

    /// The moments of `columns` over all rows.
    pub fn total(&self, columns: &[usize]) -> Block {
        self.refined(columns).unwrap_or_else(|| self.pooled.block(columns))
    }

    /// If `columns` are so nearly collinear that the pooled matrix's single precision blurs them,
    /// their moments computed again from the table.
    pub fn refined(&self, columns: &[usize]) -> Option<Block> {
        if self.pooled.is_precise() {
            return None;
        }
        // Gathering the entries first lets their cache misses overlap.
        let rough = self.pooled.block(columns);
        let factor = rough.cholesky();
        let blurred = |i: usize| factor.residual(i) < 100.0 * rough.rounding() * rough.at(i, i);
        let all = || self.block(&Vec::from_iter(0..self.regimes.len()), columns);
        (0..columns.len()).any(blurred).then(all)
    }

    /// The moments of `columns` over the rows that target none of `nodes`.
    pub fn untargeted(&self, nodes: &[usize], columns: &[usize]) -> Block {
        let mut regimes: Vec<usize> =
            nodes.iter().flat_map(|&n| self.targeting(n)).copied().collect();
        regimes.sort_unstable();
        regimes.dedup();
        let total = self.total(columns);
        if regimes.is_empty() { total } else { total.without(&self.block(&regimes, columns)) }
    }

    /// The centred rows of `regimes`, for when `columns` are too many for a block.
    pub fn deviations(&self, regimes: &[usize], columns: &[usize]) -> Deviations {
        self.deviations_of_rows(&self.rows_of(regimes), columns)
    }

    fn rows_of(&self, regimes: &[usize]) -> Vec<u32> {
        let mut rows: Vec<u32> =
            regimes.iter().flat_map(|&k| &self.regimes[k].rows).copied().collect();
        rows.sort_unstable();
        rows
    }

    fn block_of_rows(&self, rows: &[u32], columns: &[usize]) -> Block {
        let blocks =
            rows.chunks(BLOCK_ROWS).map(|rows| self.deviations_of_rows(rows, columns).block());
        merge(blocks, columns.len())
    }

    fn deviations_of_rows(&self, rows: &[u32], columns: &[usize]) -> Deviations {
        let mut values = vec![0.0; rows.len() * columns.len()];
        self.values.read(rows, columns, &mut values);
        for (values, &column) in values.chunks_exact_mut(rows.len().max(1)).zip(columns) {
            let (mean, factor) = (self.mean[column], self.factor[column]);
            values.iter_mut().for_each(|value| *value = (*value - mean) * factor);
        }
        Deviations::new(values, &self.values.weights_of(rows), columns.len())
    }
}

fn merge(blocks: impl Iterator<Item = Block>, size: usize) -> Block {
    blocks.reduce(|all, next| all.merged(&next)).unwrap_or_else(|| Block::empty(size))
}
