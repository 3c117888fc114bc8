//! What the measurements say about the hidden variables z = (x, f), as in the E step of EM.
//!
//! Given a cell's measurements, z is normal with a mean ẑ that is linear in them, and a covariance
//! that is the same in every cell. *Signal* is the second moment of ẑ over the cells, and *doubt*
//! is that covariance.

mod noisy;
mod precision;
#[cfg(test)]
mod tests;

use std::array::from_fn;
use std::sync::OnceLock;

use faer::{Mat, MatRef};

use super::equations::Equations;
use super::observed::Correlation;
use crate::error::{Error, Result};
use crate::linalg::simd::{combination, long_dot, subtract_multiple, vectorised};
use crate::linalg::sparse::inverted;
use crate::run::Run;
use noisy::Noisy;

/// The genes whose products are summed at once.
const WIDTH: usize = 64;

pub struct Posterior<'a> {
    correlation: &'a Correlation,
    /// Programmes by all variables.
    signal: Mat<f64>,
    doubt: Mat<f64>,
    /// The mean product of each measurement with each programme's estimate.
    pub measured: Mat<f64>,
    /// Without noise the genes are known, and their signal is the correlation.
    noisy: Option<Noisy<'a>>,
    /// See `low_rank`.
    low_rank: OnceLock<Vec<[f32; WIDTH]>>,
    /// Per row, -2 ln of the likelihood, but for ln 2π and the determinant of I - B.
    pub deviance: f64,
}

impl<'a> Posterior<'a> {
    pub fn new(correlation: &'a Correlation, model: &Equations, run: &Run) -> Result<Self> {
        let (genes, count) = (model.size(), model.programmes());
        let mut noisy =
            model.is_noisy().then(|| Noisy::new(correlation, model, run)).transpose()?;
        // With the genes integrated out, f has this precision, and f̂ = y × coupling × doubt.
        let (coupling, precision) = match &noisy {
            Some(noisy) => noisy.of_programmes(),
            None => precision::of_programmes(model),
        };
        let (among_doubt, ln_determinant) = inverted(&precision).ok_or_else(breakdown)?;
        let weights = &coupling * &among_doubt;
        let measured = correlation.times(weights.as_ref());
        let among = weights.transpose() * &measured;
        let among = (&among + among.transpose()) * 0.5;
        let explained =
            coupling.col_iter().zip(measured.col_iter()).map(|(a, b)| a.transpose() * b);
        let deviance = model.genes.iter().map(|gene| gene.variance.ln()).sum::<f64>()
            + noisy.as_ref().map_or_else(|| squares(correlation, model), |noisy| noisy.deviance)
            + (ln_determinant - explained.sum::<f64>());

        let [mut signal, mut doubt] = [(); 2].map(|()| Mat::zeros(count, genes + count));
        let mut with_genes = signal.as_mut().subcols_mut(0, genes);
        if let Some(noisy) = &mut noisy {
            noisy.meet_programmes(&measured);
            with_genes.copy_from(&noisy.direct + &among * &noisy.lean);
            doubt.as_mut().subcols_mut(0, genes).copy_from(&among_doubt * &noisy.lean);
        } else {
            with_genes.copy_from(measured.transpose());
        }
        signal.as_mut().subcols_mut(genes, count).copy_from(among);
        doubt.as_mut().subcols_mut(genes, count).copy_from(among_doubt);
        Ok(Self {
            correlation,
            signal,
            doubt,
            measured,
            noisy,
            low_rank: OnceLock::new(),
            deviance,
        })
    }

    /// The signal and the doubt of two variables.
    #[inline(always)]
    pub fn at(&self, a: usize, b: usize) -> (f64, f64) {
        let (a, b) = (a.min(b), a.max(b));
        if let Some(f) = b.checked_sub(self.correlation.size) {
            return (self.signal[(f, a)], self.doubt[(f, a)]);
        }
        let Some(noisy) = &self.noisy else { return (self.correlation.at(a, b), 0.0) };
        let product = |left: &Mat<f64>, right: &Mat<f64>| {
            long_dot(left.col_as_slice(a), right.col_as_slice(b))
        };
        let (signal, doubt) = noisy.at(a, b);
        (
            signal + product(&noisy.lean, &self.signal) + product(&noisy.direct, &noisy.lean),
            doubt + product(&noisy.lean, &self.doubt),
        )
    }

    /// The signal and the doubt of the programmes and then these genes, as square matrices.
    pub fn block(&self, genes: &[usize]) -> [Vec<f64>; 2] {
        let (first, count) = (self.correlation.size, self.signal.nrows());
        let size = count + genes.len();
        let [mut signal, mut doubt] = [&self.signal, &self.doubt].map(|thin| {
            let mut block = vec![0.0; size * size];
            for (a, variable) in (first..first + count).chain(genes.iter().copied()).enumerate() {
                let column = thin.col_as_slice(variable);
                block[a * size..][..count].copy_from_slice(column);
                if a >= count {
                    column.iter().enumerate().for_each(|(f, &value)| block[f * size + a] = value);
                }
            }
            block
        });
        vectorised(
            #[inline(always)]
            || {
                for (a, &first) in (count..).zip(genes) {
                    for (b, &second) in (count..=a).zip(genes) {
                        let (s, v) = self.at(first, second);
                        (signal[a * size + b], signal[b * size + a]) = (s, s);
                        (doubt[a * size + b], doubt[b * size + a]) = (v, v);
                    }
                }
            },
        );
        [signal, doubt]
    }

    /// The doubt of a sum of variables times their factors.
    pub fn doubt_of(&self, sum: impl Iterator<Item = (usize, f64)>) -> f64 {
        let (of_genes, mut of_programmes) = self.split(sum);
        let mut total = 0.0;
        if let Some(noisy) = &self.noisy {
            for &(a, first) in &of_genes {
                subtract_multiple(&mut of_programmes, -first, noisy.lean.col_as_slice(a));
                total += first * of_genes.iter().map(|&(b, w)| w * noisy.at(a, b).1).sum::<f64>();
            }
        }
        let rows = (self.correlation.size..).zip(&of_programmes);
        let row = |(f, w): (usize, &f64)| w * long_dot(self.doubt.col_as_slice(f), &of_programmes);
        total + rows.map(row).sum::<f64>()
    }

    /// The genes of a sum with their factors, and the factor of every programme.
    fn split(&self, sum: impl Iterator<Item = (usize, f64)>) -> (Vec<(usize, f64)>, Vec<f64>) {
        let (mut of_genes, mut of_programmes) = (Vec::new(), vec![0.0; self.signal.nrows()]);
        sum.for_each(|(variable, factor)| match variable.checked_sub(self.correlation.size) {
            Some(f) => of_programmes[f] += factor,
            None => of_genes.push((variable, factor)),
        });
        (of_genes, of_programmes)
    }

    /// Adds to `out` each gene's expected product with a sum of variables times their factors.
    pub fn add_products(&self, sum: impl Iterator<Item = (usize, f64)>, out: &mut [f64]) {
        let (of_genes, mut factors) = self.split(sum);
        let (count, low_rank) = (factors.len(), self.low_rank());
        vectorised(
            #[inline(always)]
            || {
                if let Some(noisy) = &self.noisy {
                    noisy.add_products(&of_genes, out);
                    factors.resize(2 * count, 0.0);
                    let (first, second) = factors.split_at_mut(count);
                    for &(gene, factor) in &of_genes {
                        subtract_multiple(first, -factor, noisy.lean.col_as_slice(gene));
                        subtract_multiple(second, -factor, noisy.direct.col_as_slice(gene));
                    }
                } else {
                    for &(gene, factor) in &of_genes {
                        self.correlation.add_entries((gene, 0), factor, out);
                    }
                }
                let factors = Vec::from_iter(factors.iter().map(|&factor| factor as f32));
                for (out, rows) in out.chunks_mut(WIDTH).zip(low_rank.chunks(factors.len().max(1)))
                {
                    let sums = combination::<_, WIDTH>(&factors, rows.as_flattened(), WIDTH);
                    out.iter_mut().zip(&sums).for_each(|(out, &sum)| *out += f64::from(sum));
                }
            },
        );
    }

    /// The rows of E[fᵀx] and then of `lean`, in strips of genes. Single precision is enough for
    /// the screening that reads them.
    fn low_rank(&self) -> &[[f32; WIDTH]] {
        self.low_rank.get_or_init(|| {
            let (genes, moments) = (self.correlation.size, &self.signal + &self.doubt);
            let lean = self.noisy.iter().flat_map(|noisy| noisy.lean.row_iter());
            let (rows, mut strips) = (Vec::from_iter(moments.row_iter().chain(lean)), Vec::new());
            for first in (0..genes).step_by(WIDTH) {
                let gene = |lane: usize| (first + lane).min(genes - 1);
                strips.extend(rows.iter().map(|row| from_fn(|lane| row[gene(lane)] as f32)));
            }
            strips
        })
    }

    /// E[zzᵀ] times a matrix of few columns.
    pub fn moments_times(&self, thin: MatRef<f64>) -> Mat<f64> {
        let (genes, count) = (self.correlation.size, self.signal.nrows());
        let (moments, (upper, lower)) = (&self.signal + &self.doubt, thin.split_at_row(genes));
        let across = moments.subcols(0, genes).transpose();
        let of_genes = match &self.noisy {
            Some(noisy) => {
                noisy.moments_times(upper)
                    + across * (lower + &noisy.lean * upper)
                    + noisy.lean.transpose() * (&noisy.direct * upper)
            }
            None => self.correlation.times(upper) + across * lower,
        };
        let mut out = Mat::zeros(genes + count, thin.ncols());
        out.as_mut().subrows_mut(0, genes).copy_from(of_genes);
        out.as_mut().subrows_mut(genes, count).copy_from(&moments * thin);
        out
    }
}

/// Σ E[e²] / ψ over genes without noise, if there were no programmes.
fn squares(correlation: &Correlation, model: &Equations) -> f64 {
    let mut total = 0.0;
    for (gene, equation) in model.genes.iter().enumerate() {
        let family = model.contrast(gene).take(1 + equation.parents.len());
        let row = |(a, c): (usize, f64)| {
            c * family.clone().map(|(b, w)| w * correlation.at(a, b)).sum::<f64>()
        };
        total += family.clone().map(row).sum::<f64>() / equation.variance;
    }
    total
}

fn breakdown() -> Error {
    Error::input("The variables are too nearly collinear for this method. Use method='order'.", &[])
}
