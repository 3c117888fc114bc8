//! What an arrow must gain in deviance to be part of the model of covariation.

use super::equations::{Equation, Equations};
use super::observed::Observed;
use super::responses::Support;
use crate::prior::Prior;

/// The least that an arrow's free weight costs, however little power there is.
const LEAST_OCCAM: f64 = 4.0;
/// What an arrow costs more if it closes a loop: prior odds of about 1 to 20.
const LOOP_COST: f64 = 6.0;
/// The largest terms of a heavy-tailed product are about this much larger than kurtosis says.
const TAIL_MARGIN: f64 = 2.0;
/// The prior's shape is at least this, so that a gene with no known target can get one.
const LEAST_SHAPE: f64 = 0.4;
/// Where less than this share of the variance is signal, so is misfit, and evidence is discounted less.
const DEEP: f64 = 0.3;
/// Genes with this share of signal are known well enough from their own measurements.
const RELIABLE: f64 = 0.45;

pub struct Costs<'a> {
    pub prior: &'a Prior,
    /// The number of independent rows that the correlations are worth.
    pub rows: f64,
    pub most_parents: usize,
    model: &'a Equations,
    pub evidence: Option<&'a Support>,
    penalty: f64,
    degrees: Degrees,
    /// Each gene's share of variance that is not noise.
    pub reliability: Vec<f64>,
    /// The evidence is discounted to that of so many rows.
    pub most_rows: f64,
    /// The square root of each gene's excess kurtosis, over the fourth root of the rows.
    tails: Vec<f64>,
}

impl<'a> Costs<'a> {
    pub fn new(
        problem: &'a super::Problem,
        model: &'a Equations,
        support: Option<&'a Support>,
        rows: f64,
        most_rows: f64,
    ) -> Self {
        let Observed { kurtosis, rows: all_rows, .. } = problem.observed;
        let degrees = model.children().iter().map(|children| children.len() as f64).collect();
        let signal: f64 = model.noise.iter().map(|noise| 1.0 - noise).sum();
        Self {
            prior: problem.prior,
            rows,
            most_parents: problem.prior.max_parents.min(128).min((all_rows / 2.0) as usize),
            model,
            evidence: support,
            penalty: problem.penalty,
            degrees: Degrees::new(degrees, model.size()),
            most_rows: most_rows * (DEEP * model.size() as f64 / signal).clamp(1.0, 10.0),
            reliability: model
                .genes
                .iter()
                .zip(&model.noise)
                .map(|(gene, noise)| {
                    let left = 1.0 - crate::linalg::cholesky::dot(&gene.loadings, &gene.loadings);
                    let signal = (left - noise).max(gene.variance);
                    signal / (signal + noise)
                })
                .collect(),
            tails: kurtosis.iter().map(|k| (k.max(0.0) / all_rows.sqrt()).sqrt()).collect(),
        }
    }

    /// Twice the log of the prior odds against an arrow, and of the Occam factor of its weight under
    /// a moment prior (Johnson and Rossell 2010). `back` is the child's total effect on the parent.
    pub fn of(&self, (parent, child): (usize, usize), back: f64) -> f64 {
        let present = self.model.genes[child].weight(parent).is_some();
        let odds = -2.0 * self.degrees.rate(parent, f64::from(present)).ln();
        let power = self.worth((parent, child)).min(self.most_rows) * 0.05;
        let occam = (3.0 * power.ln_1p() - 5.5).max(LEAST_OCCAM);
        let closing = if back.abs() > 1e-3 { LOOP_COST } else { 0.0 };
        let cost = odds + occam + closing;
        self.penalty
            * bennett(cost, TAIL_MARGIN * self.tails[parent] * self.tails[child])
                .max(cost * self.tempering((parent, child)))
    }

    /// The cost of all a gene's arrows, less their support. `back` is its total effect on a parent.
    pub fn of_parents(&self, gene: usize, equation: &Equation, back: impl Fn(usize) -> f64) -> f64 {
        let cost = |&(parent, weight): &(usize, f64)| {
            self.of((parent, gene), back(parent))
                - self.support((parent, gene), weight, equation.others(parent))
        };
        equation.parents.iter().map(cost).sum()
    }

    /// The number of noise-free rows that would say as much about an arrow.
    fn worth(&self, (parent, child): (usize, usize)) -> f64 {
        self.rows * self.reliability[parent] * self.reliability[child]
    }

    /// By this factor the covariation's evidence for an arrow is discounted.
    pub fn tempering(&self, arrow: (usize, usize)) -> f64 {
        ((self.rows * self.worth(arrow)).sqrt() / self.most_rows).max(1.0)
    }

    pub fn mean_reliability(&self) -> f64 {
        self.reliability.iter().sum::<f64>() / self.reliability.len() as f64
    }

    pub fn is_reliable(&self) -> bool {
        self.mean_reliability() > RELIABLE
    }

    pub fn is_perturbed(&self, gene: usize) -> bool {
        self.evidence.is_some_and(|support| support.covers(gene))
    }

    /// Whether perturbations mostly bear out the covariation, or have not been asked.
    pub fn is_trusted(&self) -> bool {
        self.evidence.is_none_or(|support| support.trust > 0.6)
    }

    /// The support for arrows from `parent` to these children, with these weights. No single one
    /// decides it.
    pub fn support_of(&self, parent: usize, children: &[(usize, f64)]) -> f64 {
        let of_child = |&(child, weight): &(usize, f64)| {
            let others = self.model.genes[child].others(parent);
            self.evidence
                .map_or(0.0, |support| support.of((parent, child), weight, others))
                .clamp(-6.0, 6.0)
        };
        children.iter().map(of_child).sum()
    }

    /// The number of hubs whose perturbation changed their children about as the weights foretell.
    pub fn confirmed_hubs(&self) -> usize {
        let is_confirmed = |(gene, to): &(usize, &Vec<(usize, f64)>)| {
            to.len() >= 5
                && self.support_of(*gene, to) > 2.0 * to.len() as f64
                && self
                    .evidence
                    .and_then(|support| support.slope(*gene, to))
                    .is_some_and(|(slope, _)| (0.5..3.0).contains(&slope))
        };
        self.model.children().iter().enumerate().filter(is_confirmed).count()
    }

    /// Twice the log Bayes factor with which the parent's own perturbation supports the arrow.
    pub fn support(
        &self,
        arrow: (usize, usize),
        weight: f64,
        others: impl Iterator<Item = (usize, f64)>,
    ) -> f64 {
        self.evidence.map_or(0.0, |support| support.of(arrow, weight, others))
            * self.tempering(arrow)
    }
}

/// The squared z-score that is as rare as `deviance` for normal data, if its terms come in jumps
/// of `jump` standard errors: it solves 2 h(z · jump) / jump² = deviance, with Bennett's (1962)
/// h(u) = (1 + u) ln(1 + u) - u.
fn bennett(deviance: f64, jump: f64) -> f64 {
    let level = deviance * jump * jump / 2.0;
    let mut u = (2.0 * level).sqrt() + level / 3.0;
    if level < 1e-8 {
        return deviance;
    }
    for _ in 0..if level < 0.1 { 0 } else { 3 } {
        u = (level + u) / u.ln_1p() - 1.0;
    }
    (u / jump).powi(2)
}

/// Arrows per source, under a gamma-Poisson prior whose spread is estimated by moments. A gene
/// with many known targets is likelier to have one more.
pub struct Degrees {
    counts: Vec<f64>,
    shape: f64,
    scale: f64,
}

impl Degrees {
    /// Each source has `counts` arrows, among so many possible `targets`.
    pub fn new(counts: Vec<f64>, targets: usize) -> Self {
        let sources = counts.len().max(1) as f64;
        let mean = (counts.iter().sum::<f64>() + 1.0) / sources;
        let variance = counts.iter().map(|count| (count - mean).powi(2)).sum::<f64>() / sources;
        let shape = (mean * mean / (variance - mean).max(1e-9)).clamp(LEAST_SHAPE, 10.0);
        Self { counts, shape, scale: (1.0 + shape / mean) * targets as f64 }
    }

    /// The prior probability of an arrow from `source`, which itself counts for `own` so far.
    pub fn rate(&self, source: usize, own: f64) -> f64 {
        (((self.counts[source] - own).max(0.0) + self.shape) / self.scale).min(0.5)
    }
}
