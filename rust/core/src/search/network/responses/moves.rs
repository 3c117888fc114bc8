//! The part of each perturbation's changes that comes from the programmes.
//!
//! Any sample of cells has its programmes a little off their mean, and taking that out lessens
//! the noise of every gene. A perturbation may also *move* programmes, much further.

use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side};
use rayon::prelude::*;

use crate::linalg::cholesky::dot;
use crate::linalg::simd::{long_dot, subtract_multiple, vectorised};
use crate::search::network::observed::{Observed, Perturbation};

/// The programmes account for a gene's own change if they foretell this share of it.
const OWN_CHANGE: f64 = 0.8;
/// In counts this share is enough, if they are also the second share of its true variance.
const OWN_IN_COUNTS: (f64, f64) = (0.6, 0.1);
/// This share of its variance is asked where the gene has no noise, or no change of its own.
const ALL_BUT: f64 = 0.7;
/// Knock-outs cut RNA unevenly, so this share of its change is enough for a leading gene.
const OWN_CHANGE_IF_LEADING: f64 = 0.3;
/// A gene leads a programme if fewer others than this follow it more closely.
const LEADING: usize = 5;
/// The share of a move's squared changes that genes may miss.
const MOST_MISFIT: f64 = 0.1;
/// The squared cosine above which two perturbations move the programmes alike.
const ALIGNED: f64 = 0.5;

#[derive(Clone)]
pub struct Moves {
    /// Each programme's mean in the perturbation's rows.
    pub means: Vec<f64>,
    pub moved: bool,
    /// Whether the means are held at zero, because arrows would otherwise be mistaken for them.
    is_held: bool,
}

pub struct Programmes {
    /// Total effects, as genes by programmes.
    effects: Mat<f64>,
    /// Each gene's share of variance that the programmes leave.
    pub left: Vec<f64>,
    /// The information on the programmes in one cell.
    information: Mat<f64>,
}

impl Programmes {
    pub fn new(effects: Mat<f64>) -> Self {
        let left =
            Vec::from_iter(effects.row_iter().map(|row| (1.0 - row.squared_norm_l2()).max(0.02)));
        let scaled = Mat::from_fn(left.len(), effects.ncols(), |j, f| effects[(j, f)] / left[j]);
        Self { information: scaled.transpose() * &effects, effects, left }
    }

    /// The change of every gene that `moves` accounts for.
    pub fn changes(&self, moves: &Moves) -> Vec<f64> {
        let mut changes = vec![0.0; self.left.len()];
        let terms = moves.means.iter().enumerate();
        vectorised(
            #[inline(always)]
            || {
                terms.for_each(|(f, m)| {
                    subtract_multiple(&mut changes, -m, self.effects.col_as_slice(f))
                })
            },
        );
        changes
    }

    /// One step of weighted least squares. `pulls` are the genes' residuals, each times its weight
    /// between zero and one.
    pub fn improved(&self, moves: &Moves, mut pulls: Vec<f64>, variance: f64) -> Moves {
        let count = moves.means.len();
        if count == 0 || moves.is_held {
            return moves.clone();
        }
        pulls.iter_mut().zip(&self.left).for_each(|(pull, left)| *pull /= left);
        let ridge = if moves.moved { variance / (1.0 + variance) } else { 1.0 };
        let pull = |f: usize| {
            vectorised(
                #[inline(always)]
                || long_dot(self.effects.col_as_slice(f), &pulls),
            )
        };
        let gradient = |f: usize| pull(f) - ridge * moves.means[f];
        let curvature = &self.information + Mat::<f64>::identity(count, count) * ridge;
        let Ok(factor) = curvature.llt(Side::Lower) else { return moves.clone() };
        let step = factor.solve(Col::from_fn(count, gradient));
        Moves { means: moves.means.iter().zip(step.iter()).map(|(a, b)| a + b).collect(), ..*moves }
    }

    /// The programmes' means in a perturbation's rows, by a regression that its direct effects do
    /// not lead. They are moved if they lie further out than sampling puts them.
    fn fitted(&self, perturbation: &Perturbation) -> Moves {
        let (count, variance) = (self.effects.ncols(), perturbation.variance);
        let mut moves = Moves { means: vec![0.0; count], moved: true, is_held: false };
        for step in 0..if count == 0 { 0 } else { 5 } {
            let mut pulls = residuals(perturbation, &self.changes(&moves));
            for (pull, left) in pulls.iter_mut().zip(&self.left).filter(|_| step > 0) {
                *pull /= 1.0 + (*pull * *pull / (9.0 * variance * left)).powi(2);
            }
            moves = self.improved(&moves, pulls, variance);
        }
        let sampling = |f: usize| variance * (1.0 + 1.0 / self.information[(f, f)].max(1e-12));
        let distance: f64 = (0..count).map(|f| moves.means[f].powi(2) / sampling(f)).sum();
        Moves { moved: distance > count as f64 + 3.0 * (2.0 * count as f64).sqrt(), ..moves }
    }

    /// Whether the moves account for the change in the perturbed gene itself. The programme is then
    /// that gene's regulon, and not a hidden cause.
    fn is_regulon(
        &self,
        perturbation: &Perturbation,
        moves: &Moves,
        observed: &Observed,
        noise: &[f64],
    ) -> bool {
        let (gene, count) = (perturbation.source, moves.means.len());
        let Some(&own) = perturbation.change.get(gene).filter(|_| moves.moved) else {
            return false;
        };
        // The gene's loadings as its correlations show them, whatever part the model gives to arrows.
        let mut correlations =
            Vec::from_iter((0..observed.genes()).map(|j| observed.correlation.at(gene, j)));
        correlations[gene] = 0.0;
        let loadings = self
            .improved(
                &Moves { means: vec![0.0; count], moved: true, is_held: false },
                correlations,
                1e-3,
            )
            .means;
        let (own, foretold) = (f64::from(own), dot(&loadings, &moves.means));
        let square = foretold * foretold / dot(&moves.means, &moves.means);
        let share = square / (square + (self.left[gene] - noise[gene]).max(0.02));
        let changes = self.changes(moves);
        let ahead =
            (0..changes.len()).filter(|&j| j != gene && changes[j].abs() > foretold.abs()).count();
        if own * own < 8.0 * perturbation.variance * self.left[gene] {
            // With no change of its own to go by, the gene has to be all but the programme.
            return foretold < 0.0 && share > ALL_BUT;
        }
        if noise[gene] == 0.0 {
            return foretold / own > OWN_CHANGE && share > ALL_BUT;
        }
        foretold / own > OWN_IN_COUNTS.0 && share > OWN_IN_COUNTS.1
            || foretold / own > OWN_CHANGE_IF_LEADING && ahead < LEADING
    }

    /// Whether the genes that should follow the moved programmes do so.
    fn is_followed(&self, perturbation: &Perturbation, moves: &Moves, most_misfit: f64) -> bool {
        let (changes, (mut size, mut misfit)) = (self.changes(moves), (0.0, 0.0));
        for ((change, residual), left) in
            changes.iter().zip(residuals(perturbation, &changes)).zip(&self.left)
        {
            let noise = perturbation.variance * left;
            let (expected, missed) = (change * change / noise, residual * residual / noise);
            size += expected;
            misfit += expected / (expected + 4.0) * (missed.min(expected + 9.0) - 1.0);
        }
        misfit <= most_misfit * size
    }

    /// Each perturbation's moves. There are none where the change is better put down to arrows:
    /// where the programmes fit it badly, or where it runs through a gene whose regulon they are.
    pub fn first_moves(&self, observed: &Observed, noise: &[f64]) -> Vec<Moves> {
        let perturbations = &observed.perturbations;
        let all: Vec<Moves> = perturbations.par_iter().map(|each| self.fitted(each)).collect();
        let regulons: Vec<_> = all
            .par_iter()
            .zip(perturbations)
            .filter(|(moves, each)| self.is_regulon(each, moves, observed, noise))
            .filter(|(moves, each)| self.is_followed(each, moves, MOST_MISFIT))
            .collect();
        // Without the noise of counts, a perturbation's own arrows stand out more as misfit.
        let most_misfit =
            MOST_MISFIT * if noise.iter().any(|&noise| noise > 0.0) { 1.0 } else { 3.0 };
        let decided = |(moves, each): (&Moves, &Perturbation)| {
            let runs_through = |&(own, hub): &(&Moves, &Perturbation)| {
                let (along, change) = (
                    dot(&own.means, &moves.means),
                    f64::from(each.change[hub.source] * hub.change[hub.source].signum()),
                );
                along * along
                    > ALIGNED * dot(&own.means, &own.means) * dot(&moves.means, &moves.means)
                    && change * along.signum()
                        > 2.0 * (each.variance * self.left[hub.source]).sqrt()
            };
            let is_kept = !moves.moved
                || self.is_followed(each, moves, most_misfit) && !regulons.iter().any(runs_through);
            if is_kept {
                moves.clone()
            } else {
                Moves { means: vec![0.0; moves.means.len()], moved: false, is_held: true }
            }
        };
        all.par_iter().zip(perturbations).map(decided).collect()
    }
}

/// The changes less those `expected`; the perturbed gene's own is left out.
fn residuals(perturbation: &Perturbation, expected: &[f64]) -> Vec<f64> {
    let each = perturbation.change.iter().zip(expected);
    let mut residuals = Vec::from_iter(each.map(|(&found, expected)| f64::from(found) - expected));
    if let Some(own) = residuals.get_mut(perturbation.source) {
        *own = 0.0;
    }
    residuals
}
