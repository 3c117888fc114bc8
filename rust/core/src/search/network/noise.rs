//! Noise of measurement beyond Poisson sampling.
//!
//! A gene's true value screens off its children from each other and from its parents. So for two
//! such neighbours a and b, cov(a, b) = cov(a, y) cov(b, y) / v, where y is the gene's measurement
//! and v the variance of its true value (Spearman 1904). What y has beyond v is noise. Few genes
//! have the neighbours to show it well, so each estimate is shrunk to a level common to all.

use faer::Mat;
use rayon::prelude::*;

use super::equations::{Equations, least_variance};
use super::observed::Observed;
use super::reach::Reach;

/// A regulator's true value is at least this share of its variance beyond sampling.
const LEAST_TRUE_SHARE: f64 = 0.2;
/// How much the noise beyond sampling differs between genes, as a share of it.
const EXTRA_SPREAD: f64 = 0.3;
/// The relative error of a gene's Poisson variance.
const SAMPLING_SPREAD: f64 = 0.02;

/// The larger this is, the sooner a gene counts as known from its children.
const LOUD: f64 = 4.0;

/// A sum of genes with weights.
type Sum = Vec<(usize, f64)>;

struct Estimate {
    gene: usize,
    /// The noise beyond sampling, and the variance of that estimate.
    extra: f64,
    doubt: f64,
}

struct Tetrads<'a> {
    observed: &'a Observed,
    model: &'a Equations,
    reach: &'a Reach,
    programmes: Mat<f64>,
}

impl Tetrads<'_> {
    /// The covariance of two sums' true values, given the programmes.
    fn covariance(&self, a: &[(usize, f64)], b: &[(usize, f64)]) -> f64 {
        let entry = |i: usize, j: usize| {
            self.observed.correlation.at(i, j) - if i == j { self.model.noise[i] } else { 0.0 }
        };
        let row = |&(i, c): &(usize, f64)| c * b.iter().map(|&(j, w)| w * entry(i, j)).sum::<f64>();
        let on = |sum: &[(usize, f64)], f: usize| -> f64 {
            sum.iter().map(|&(gene, weight)| weight * self.programmes[(gene, f)]).sum()
        };
        let shared: f64 = (0..self.programmes.ncols()).map(|f| on(a, f) * on(b, f)).sum();
        a.iter().map(row).sum::<f64>() - shared
    }

    /// The noise that a gene's neighbours show, if they show it well enough.
    fn estimate(&self, gene: usize, children: &[(usize, f64)]) -> Option<Estimate> {
        let (genes, own) = (&self.model.genes, [(gene, 1.0)]);
        let without_gene = |child: usize| -> Sum {
            let family = self.model.contrast(child).take(1 + genes[child].parents.len());
            family.filter(|each| each.0 != gene).collect()
        };
        let below = children.iter().filter(|each| self.reach.at(each.0, gene).abs() < 0.02);
        let mut sides = Vec::from_iter(below.map(|each| without_gene(each.0)));
        if !genes[gene].parents.is_empty() && (self.reach.at(gene, gene) - 1.0).abs() < 0.01 {
            sides.push(genes[gene].parents.clone());
        }
        if sides.len() < 2 {
            return None;
        }
        let (mut all, mut diagonal, mut strength, mut squares) = (Sum::new(), 0.0, 0.0, 0.0);
        for side in &sides {
            let (link, signal) = (self.covariance(side, &own), self.covariance(side, side));
            let noise: f64 = side.iter().map(|&(g, w)| w * w * self.model.noise[g]).sum();
            let weight = link / (signal + noise).max(1e-12);
            all.extend(side.iter().map(|&(g, w)| (g, w * weight)));
            diagonal += weight * weight * signal;
            strength += weight * link;
            squares += (weight * link).powi(2);
        }
        let (expected, found) =
            (strength.powi(2) - squares, self.covariance(&all, &all) - diagonal);
        // The variance of its true value, and the squared relative error of that.
        let shown = expected / found;
        let error = (2.0 / expected + 4.0 / strength) / self.observed.rows;
        if !(found > 0.0 && expected > 0.0 && error < 0.25) {
            return None;
        }
        let (present, rows) = (self.covariance(&own, &own), self.observed.rows);
        // Children that share far more than the gene could pass on have a hidden cause.
        if shown
            < LEAST_TRUE_SHARE * (present + self.model.noise[gene] - self.observed.sampling[gene])
        {
            return None;
        }
        let extra = present + self.model.noise[gene] - shown - self.observed.sampling[gene];
        Some(Estimate { gene, extra, doubt: error * present.max(shown).powi(2) + 2.0 / rows })
    }
}

/// Estimates each gene's noise anew, and returns its common level.
pub fn estimate(
    model: &mut Equations,
    observed: &Observed,
    reach: &Reach,
    costs: &super::costs::Costs,
    before: f64,
) -> f64 {
    let (children, programmes) = (model.children(), reach.of_programmes(model));
    let tetrads = Tetrads { observed, model, reach, programmes };
    // A gene that stands in for a programme looks noisy, so only credible regulators count.
    let is_credible = |(gene, to): &(usize, &Vec<(usize, f64)>)| {
        costs.support_of(*gene, to) > if costs.is_trusted() { -6.0 } else { 6.0 }
    };
    let each = children.par_iter().enumerate().filter(is_credible);
    let estimates: Vec<Estimate> =
        each.filter_map(|(gene, to)| tetrads.estimate(gene, to)).collect();
    let programmes = tetrads.programmes;
    let (level, error) = common_level(&estimates, &observed.exposure);
    let counts = observed.sampling.iter().any(|&variance| variance > 0.0);
    let is_clear = estimates.len() >= 5
        && if counts { level > 2.0 * error } else { level > 5.0 * error && level > 0.01 };
    let level = if is_clear {
        level
    } else if (level - before).abs() < 2.0 * error || estimates.len() < 5 {
        before
    } else {
        0.0
    };
    let mut extra = Vec::from_iter(observed.exposure.iter().map(|exposure| level * exposure));
    for Estimate { gene, extra: own, doubt } in estimates {
        let spread = (EXTRA_SPREAD * extra[gene] + SAMPLING_SPREAD * observed.sampling[gene])
            .powi(2)
            + 2.0 * observed.sampling[gene].powi(2) / observed.rows;
        extra[gene] += (own - extra[gene]) * spread / (spread + doubt);
    }
    for gene in 0..model.size() {
        let old = model.noise[gene];
        let room = model.genes[gene].variance - least_variance(old, &model.genes[gene].loadings);
        let wanted = (observed.sampling[gene] + extra[gene]).clamp(0.0, 1.0) - old;
        // As far as its children show its true value, that is left as it is.
        let heard = |&(child, weight): &(usize, f64)| {
            weight * weight / (model.genes[child].variance + model.noise[child])
        };
        let signal =
            (1.0 - old - programmes.row(gene).squared_norm_l2()).max(model.genes[gene].variance);
        let loudness: f64 = children[gene].iter().map(heard).sum();
        let share = if old > 0.0 && children[gene].len() > 1 {
            (1.0 + LOUD * loudness * signal).powi(-2)
        } else {
            1.0
        };
        let step = (share * wanted).min(0.8 * room.max(0.0));
        // Its covariances with its neighbours stay as they are.
        let gain = signal / (signal - step);
        model.noise[gene] += step / share;
        model.genes[gene].variance -= step;
        for &(child, weight) in &children[gene] {
            let equation = &mut model.genes[child];
            equation
                .parents
                .iter_mut()
                .filter(|each| each.0 == gene)
                .for_each(|each| each.1 *= gain);
            let through = programmes.row(gene).iter().map(|l| l * weight * (gain - 1.0));
            equation.loadings.iter_mut().zip(through).for_each(|(l, through)| *l -= through);
            let lost = weight * weight * signal * (gain - 1.0);
            equation.variance = (equation.variance - lost).max(0.3 * equation.variance);
        }
    }
    level
}

/// The noise per unit of exposure, by a regression that outlying genes do not lead, and its
/// standard error.
fn common_level(estimates: &[Estimate], exposure: &[f64]) -> (f64, f64) {
    let (mut level, mut information): (f64, f64) = (0.0, 0.0);
    for step in 0..10 {
        let mut sum = 0.0;
        information = 0.0;
        for Estimate { gene, extra, doubt } in estimates {
            let x = exposure[*gene];
            let variance = doubt + (x * (0.3 * level.abs() + 0.01)).powi(2);
            let distance = if step == 0 { 0.0 } else { (extra - level * x).powi(2) / variance };
            let weight = 1.0 / (variance * (1.0 + distance / 4.0));
            sum += weight * x * extra;
            information += weight * x * x;
        }
        level = sum / information.max(1e-300);
    }
    (level, information.sqrt().recip())
}
