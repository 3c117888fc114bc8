//! The mean changes as evidence within the search for covariation.

use rayon::prelude::*;

use super::Responses;
use super::trust::{Push, log_normal};

/// However well tests go, an arrow may fail its own with this probability.
const LEAST_DISTRUST: f64 = 0.001;
/// The largest log Bayes factor, about half an arrow's cost. With more, an arrow to a distant
/// responder would hold out against the unperturbed gene that passes the change on.
const MOST_SUPPORT: f64 = 7.0;

struct Changes {
    /// Without the programmes.
    change: Vec<f32>,
    variance: f64,
    push: Push,
}

pub struct Support {
    /// For each gene that was perturbed.
    of_gene: Vec<Option<Changes>>,
    variance: Vec<f64>,
    ratio: f64,
    error: f64,
    /// The share of associations that perturbations are not expected to bear out.
    distrust: f64,
    pub trust: f64,
}

impl Support {
    pub fn new(responses: &Responses) -> Self {
        let Responses { problem, programmes, scales, trust, rows, .. } = responses;
        let changes = |(row, each): (&super::Row, &crate::search::network::Perturbation)| {
            let moved = programmes.changes(&row.moves);
            let own = |gene: usize| each.change[gene] - (moved[gene] + scales.offset[gene]) as f32;
            let change = (0..moved.len()).map(own).collect();
            (each.source, Changes { change, variance: each.variance * row.scatter, push: row.push })
        };
        let all: Vec<_> =
            rows.par_iter().zip(&problem.observed.perturbations).map(changes).collect();
        let mut of_gene = Vec::from_iter(scales.variance.iter().map(|_| None));
        for (source, changes) in all.into_iter().filter(|each| each.0 < scales.variance.len()) {
            of_gene[source] = Some(changes);
        }
        let distrust = (1.0 - trust.overall()).clamp(LEAST_DISTRUST, 0.5);
        Self {
            of_gene,
            variance: scales.variance.clone(),
            ratio: trust.ratio,
            error: trust.error,
            distrust,
            trust: trust.overall(),
        }
    }

    pub fn covers(&self, gene: usize) -> bool {
        self.of_gene[gene].is_some()
    }

    /// The z-score with which perturbing `gene` changed others along its own programmes.
    pub fn echo(&self, gene: usize, loadings: &faer::Mat<f64>) -> f64 {
        let Some(Changes { change, variance, push }) = &self.of_gene[gene] else { return 0.0 };
        let (mut sum, mut squares) = (0.0, 0.0);
        let clear = (0..change.len())
            .filter(|&j| j != gene)
            .map(|j| (j, f64::from(change[j]) / (variance * self.variance[j]).sqrt()));
        for (j, z) in clear.filter(|each| each.1.abs() > 2.5) {
            let (alike, z) = (loadings.row(j) * loadings.row(gene).transpose(), z.clamp(-4.0, 4.0));
            sum += alike * z * push.mean.signum();
            squares += (alike * z).powi(2);
        }
        sum / f64::sqrt(squares + 1e-300)
    }

    /// The regression of the children's changes, when `gene` is perturbed, on those that their
    /// weights foretell: its slope and standard error.
    pub fn slope(&self, gene: usize, children: &[(usize, f64)]) -> Option<(f64, f64)> {
        let Changes { change, variance, push } = self.of_gene[gene].as_ref()?;
        let (mut foretold, mut across, mut found) = (1e-300, 0.0, 0.0);
        for &(child, weight) in children {
            let (x, y, unit) =
                (weight * push.unit().0, f64::from(change[child]), self.variance[child]);
            foretold += x * x / unit;
            across += x * y / unit;
            found += y * y / unit;
        }
        let scatter = (found - across * across / foretold) / children.len() as f64;
        Some((across / foretold, (variance.max(scatter) / foretold).sqrt()))
    }

    /// Twice the log Bayes factor for an arrow of this weight, beside the child's other parents.
    pub fn of(
        &self,
        (parent, child): (usize, usize),
        weight: f64,
        others: impl Iterator<Item = (usize, f64)>,
    ) -> f64 {
        let Some(Changes { change, variance: sampling, push }) = &self.of_gene[parent] else {
            return 0.0;
        };
        let (mut residual, mut variance) =
            (f64::from(change[child]), sampling * self.variance[child]);
        let error = self.error.max(0.2).powi(2);
        for (other, weight) in others {
            let (change, noise) = (f64::from(change[other]), sampling * self.variance[other]);
            // A change that might be noise counts for little, and a large weight does not amplify it.
            let kept = change * change / (change * change + 2.0 * noise);
            residual -= self.ratio * weight * kept * change;
            variance +=
                (self.ratio * weight).powi(2) * (kept * noise + error * (kept * change).powi(2));
        }
        let weight = self.ratio * weight;
        let spread = weight * weight * (push.variance + error * push.mean.powi(2));
        let log_ratio = log_normal(residual - weight * push.mean, variance + spread)
            - log_normal(residual, variance);
        let most = MOST_SUPPORT;
        2.0 * (self.distrust + (1.0 - self.distrust) * log_ratio.min(most).exp()).ln()
    }
}
