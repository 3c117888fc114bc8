//! Moves that many equations must make together when genes are measured poorly.
//!
//! A hub's true value is then known mostly from its children. Changed one gene at a time, the model
//! hardly finds the hub's scale, and every gene along a path mends the same misfit of a programme.
//! So the programmes' *total* effects are fitted on their own, and each gene's scale by parameter
//! expansion (Liu, Rubin and Wu 1998).

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Side};
use rayon::prelude::*;

use super::equations::{Equations, least_variance};
use super::programmes::rescale;
use super::state::State;

/// The share of a full step that the programmes take, as the arrows mend the same misfit.
const STEP: f64 = 0.75;
/// Weak programmes take shorter steps. At one, those would be the steps of EM.
const CAUTION: f64 = 0.3;

impl State<'_> {
    /// Completes `next`, whose genes have each moved on their own.
    pub fn move_together(&self, next: &mut Equations) {
        let (model, posterior) = (self.model, self.posterior);
        if self.costs.is_reliable() {
            return rescale(next, posterior);
        }
        let (size, count) = (model.size(), model.programmes());
        let among = |part: fn((f64, f64)) -> f64| {
            Mat::from_fn(count, count, |f, g| part(posterior.at(size + f, size + g)))
        };
        let (signal, doubt) = (among(|each| each.0), among(|each| each.1));
        self.rescale_genes(next, &(&signal + &doubt));
        if count > 0 {
            let total = self.reach.of_programmes(model);
            next.set_total_effects(&scored(total, &posterior.measured, &signal, &doubt));
        }
    }

    /// Scales each regulator's true value by the slope of its measurement on it, given the
    /// programmes, whose second `moments` are these. Its children stay as they are.
    fn rescale_genes(&self, next: &mut Equations, moments: &Mat<f64>) {
        let (model, posterior) = (self.model, self.posterior);
        let with_programmes = Mat::from_fn(model.size(), model.programmes(), |j, f| {
            let (signal, doubt) = posterior.at(j, model.size() + f);
            signal + doubt
        });
        let regression = &with_programmes * moments.partial_piv_lu().inverse();
        let scale = |(gene, children): (usize, &Vec<(usize, f64)>)| {
            if children.is_empty() {
                return 1.0;
            }
            // y = x̂ + M (I - B) Ψ⁻¹ ê, which gives the product of y with x̂.
            let with_own = |other: usize| {
                let each = model.contrast(other).map(|(a, c)| c * posterior.at(a, gene).0);
                each.sum::<f64>() / model.genes[other].variance
            };
            let below: f64 = children.iter().map(|&(child, w)| w * with_own(child)).sum();
            let (signal, doubt) = posterior.at(gene, gene);
            let shared = |with: &Mat<f64>| regression.row(gene) * with.row(gene).transpose();
            let product = signal + model.noise[gene] * (with_own(gene) - below);
            let slope = (product - shared(&posterior.measured))
                / (signal + doubt - shared(&with_programmes));
            if slope.is_nan() { 1.0 } else { slope.clamp(0.7, 1.4) }
        };
        let scales: Vec<f64> = model.children().par_iter().enumerate().map(scale).collect();
        for ((equation, &noise), scale) in next.genes.iter_mut().zip(&model.noise).zip(&scales) {
            let least = least_variance(noise, &equation.loadings);
            equation.variance = (equation.variance * scale * scale).max(least);
            equation.parents.iter_mut().for_each(|each| each.1 *= scale / scales[each.0]);
        }
    }
}

/// The programmes' `total` effects after a damped step of Fisher scoring.
fn scored(total: Mat<f64>, measured: &Mat<f64>, signal: &Mat<f64>, doubt: &Mat<f64>) -> Mat<f64> {
    let identity = Mat::<f64>::identity(doubt.nrows(), doubt.nrows());
    let inverse = |matrix: Mat<f64>| matrix.partial_piv_lu().inverse();
    let expected = &identity - doubt;
    let caution = doubt * CAUTION;
    let outside = measured - &total * (inverse(&expected + &identity * 1e-9) * signal);
    let turned = total + outside * inverse(signal + &caution) * STEP;
    let gain = inverse(&expected + caution);
    let Ok(eigen) = (&gain * (signal - expected) * &gain).self_adjoint_eigen(Side::Lower) else {
        return turned;
    };
    let stretch = |g: usize| (1.0 + STEP * eigen.S()[g]).clamp(0.4, 4.0).sqrt();
    let stretched = Mat::from_fn(gain.nrows(), gain.nrows(), |f, g| eigen.U()[(f, g)] * stretch(g));
    turned * (stretched * eigen.U().transpose())
}
