//! The exact likelihood of changes to the equations of a few genes, all else being kept.
//!
//! The likelihood is a product of one factor per equation, integrated over the hidden variables.
//! Dividing a gene's factor out of the posterior leaves its *cavity* (Opper and Winther 2000), with
//! signal S and doubt V. An equation with contrast c and variance ψ then adds, per row, the deviance
//!
//! ```text
//! ln(ψ + cᵀVc) + cᵀSc / (ψ + cᵀVc) - 2 ln |τᵀc|
//! ```
//!
//! where τ holds the gene's total effects, scaled to one on itself. The last term is the change in
//! ln |det(I - B)|, which is zero unless a parent closes a loop (Drton, Fox and Wang 2019).

use super::equations::{Equation, Equations, least_variance};
use super::posterior::Posterior;
use super::reach::Reach;
use crate::linalg::simd::{COMBINED, combine, long_dot, subtract_multiple, vectorised};

/// The posterior of the programmes, and then of a few genes.
#[derive(Clone)]
pub struct Cavity<'a> {
    model: &'a Equations,
    /// Sorted.
    pub genes: Vec<usize>,
    pub programmes: usize,
    pub signal: Vec<f64>,
    doubt: Vec<f64>,
    /// Total effects among the genes, row on column.
    reach: Vec<f64>,
}

impl<'a> Cavity<'a> {
    pub fn new(
        model: &'a Equations,
        posterior: &Posterior,
        reach: &Reach,
        genes: Vec<usize>,
    ) -> Self {
        let (programmes, [signal, doubt]) = (model.programmes(), posterior.block(&genes));
        let reach = reach.among(&genes);
        Self { model, genes, programmes, signal, doubt, reach }
    }

    pub fn size(&self) -> usize {
        self.programmes + self.genes.len()
    }

    /// A gene's place among `genes`.
    pub fn slot(&self, gene: usize) -> usize {
        self.genes.binary_search(&gene).expect("the cavity covers every gene that it is asked for")
    }

    /// τ, over `genes`.
    pub fn effects_of(&self, gene: usize) -> Vec<f64> {
        let (slot, count) = (self.slot(gene), self.genes.len());
        let row = &self.reach[slot * count..][..count];
        row.iter().map(|effect| effect / row[slot]).collect()
    }

    fn contrast(&self, gene: usize, equation: &Equation) -> Vec<f64> {
        let mut contrast = Vec::from_iter(equation.loadings.iter().map(|loading| -loading));
        contrast.resize(self.size(), 0.0);
        for (cause, weight) in equation.parents.iter().copied().chain([(gene, -1.0)]) {
            contrast[self.programmes + self.slot(cause)] = -weight;
        }
        contrast
    }

    /// Sc and Vc.
    fn products(&self, contrast: &[f64]) -> [Vec<f64>; 2] {
        [&self.signal, &self.doubt].map(|matrix| {
            let mut out = vec![0.0; contrast.len()];
            combine(&mut out, contrast, matrix, contrast.len());
            out
        })
    }

    /// The signal after Gaussian elimination of the programmes. Only the upper triangle is valid.
    pub fn eliminated(&self) -> Vec<f64> {
        let (mut matrix, size) = (self.signal.clone(), self.size());
        let [mut reciprocals, mut factors]: [Vec<f64>; 2] =
            [(); 2].map(|()| Vec::with_capacity(self.programmes));
        let mut part = vec![0.0; size];
        for a in (0..size).filter(|_| self.programmes > 0) {
            // Whole vectors are quicker than stopping at the diagonal.
            let start = size.saturating_sub((size - a).next_multiple_of(COMBINED));
            factors.clear();
            factors.extend(reciprocals.iter().enumerate().map(|(f, r)| matrix[f * size + a] * r));
            combine(&mut part[start..], &factors, &matrix[start..], size);
            subtract_multiple(&mut matrix[a * size..][a..size], 1.0, &part[a..]);
            if a < self.programmes {
                reciprocals.push(matrix[a * size + a].recip());
            }
        }
        matrix
    }

    /// Gives `equation` its best variance, and returns its deviance per row. The gene's present
    /// equation must have been removed.
    pub fn settle(&self, gene: usize, equation: &mut Equation) -> f64 {
        let contrast = self.contrast(gene, equation);
        let [signal, doubt] = self.products(&contrast).map(|product| long_dot(&product, &contrast));
        equation.variance =
            (signal - doubt).max(least_variance(self.model.noise[gene], &equation.loadings));
        let jacobian = long_dot(&self.effects_of(gene), &contrast[self.programmes..]);
        let total = equation.variance + doubt;
        total.ln() + signal / total - 2.0 * jacobian.abs().ln()
    }

    pub fn remove(&mut self, gene: usize, equation: &Equation) {
        self.multiply(gene, equation, -1.0);
    }

    pub fn insert(&mut self, gene: usize, equation: &Equation) {
        self.multiply(gene, equation, 1.0);
    }

    /// Multiplies the posterior by the equation's factor to the power `sign`, a Kalman update,
    /// and updates the total effects by the formula of Sherman and Morrison.
    fn multiply(&mut self, gene: usize, equation: &Equation, sign: f64) {
        let (contrast, size) = (self.contrast(gene, equation), self.size());
        let [mut signal, doubt] = self.products(&contrast);
        let total = sign * equation.variance + long_dot(&doubt, &contrast);
        let gain = Vec::from_iter(doubt.iter().map(|doubt| doubt / total));
        let half = long_dot(&signal, &contrast) / 2.0;
        subtract_multiple(&mut signal, half, &gain);
        let rows = self.signal.chunks_exact_mut(size).zip(self.doubt.chunks_exact_mut(size));
        vectorised(
            #[inline(always)]
            || {
                for (a, (signal_row, doubt_row)) in rows.enumerate() {
                    let (own_signal, own_gain) = (signal[a], gain[a]);
                    for ((entry, gain), signal) in signal_row.iter_mut().zip(&gain).zip(&signal) {
                        *entry -= own_signal * gain + own_gain * signal;
                    }
                    if own_gain != 0.0 {
                        subtract_multiple(doubt_row, own_gain, &doubt);
                    }
                }
            },
        );

        let (slot, count) = (self.slot(gene), self.genes.len());
        let mut into = vec![0.0; count];
        for &(parent, weight) in &equation.parents {
            let parent = self.slot(parent);
            (0..count).for_each(|a| into[a] += sign * weight * self.reach[a * count + parent]);
        }
        let onward = self.reach[slot * count..][..count].to_vec();
        for (row, through) in self.reach.chunks_exact_mut(count).zip(&into) {
            subtract_multiple(row, -through / (1.0 - into[slot]), &onward);
        }
    }
}
