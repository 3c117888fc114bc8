//! Sparse vectors in the span of the loadings.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::solvers::{DenseSolveCore, Solve};
use faer::{Accum, Col, Mat, Par, Side};

use crate::search::network::Problem;
use crate::search::network::equations::Equations;

/// A child's loading is at least so many standard errors,
const LEAST_Z: f64 = 4.0;
/// and this share of the typical child's. Many of the smaller ones are grandchildren.
const FAINT_CHILD: f64 = 0.2;
const CLEAR_CHILD: f64 = 0.3;
/// A gene that acted on more than this share of the others would not be told from a programme.
const MOST_CHILDREN: f64 = 0.6;
/// The programmes take up a hub slowly, and may leave it this much variance for each part of theirs.
const OWN_SHARE: f64 = 0.08;
/// The most steps that lower the sum of the loadings' sizes, and then that of their logarithms.
const STEPS: [usize; 2] = [5, 7];

pub struct Regulon {
    pub gene: usize,
    /// The combination of programmes, of length one, that acts on the gene and its children alone.
    pub direction: Col<f64>,
    /// Each child with the weight of its arrow.
    pub children: Vec<(usize, f64)>,
}

pub struct Span<'a> {
    problem: &'a Problem<'a>,
    model: &'a Equations,
    loadings: Mat<f64>,
    /// The standard deviation that the programmes leave each gene, and its loadings in that unit.
    spreads: Vec<f64>,
    pub scaled: Mat<f64>,
    /// The covariance of the errors in a row of `scaled`.
    error: Mat<f64>,
}

impl<'a> Span<'a> {
    pub fn new(problem: &'a Problem, model: &'a Equations, rows: f64) -> Self {
        let (loadings, count) = (model.loadings(), model.programmes());
        let spread = |gene: usize| (model.genes[gene].variance + model.noise[gene]).sqrt();
        let spreads = Vec::from_iter((0..model.size()).map(spread));
        let scaled = Mat::from_fn(model.size(), count, |j, f| loadings[(j, f)] / spreads[j]);
        let identity = Mat::<f64>::identity(count, count);
        let information = scaled.transpose() * &scaled + &identity * 1e-3;
        // Past this many rows, the errors come from misfit and not from sampling.
        let error = (information.partial_piv_lu().inverse() + identity) / rows.min(200_000.0);
        Self { problem, model, loadings, spreads, scaled, error }
    }

    fn error_along(&self, direction: &Col<f64>) -> f64 {
        (direction.transpose() * &self.error * direction).sqrt()
    }

    /// About the standard error of a gene's noise, and so of its own variance.
    fn error_of_noise(&self, gene: usize) -> f64 {
        let (observed, noise) = (self.problem.observed, self.model.noise[gene]);
        let of_sampling = noise * (0.005 + 1.5 * (2.0 / observed.rows).sqrt());
        of_sampling + 0.15 * (noise - observed.sampling[gene]).max(0.0)
    }

    /// The share of a gene's true variance that the programmes make up, with a margin for the error
    /// of its noise. A poorly measured gene would otherwise pass for any programme that it follows.
    pub fn explained(&self, gene: usize) -> f64 {
        let square = self.loadings.row(gene).squared_norm_l2();
        square / (square + self.model.genes[gene].variance + self.error_of_noise(gene) / 2.0)
    }

    /// Whether a gene clearly varies beyond the programmes, and so is none of them.
    pub fn has_own_variation(&self, gene: usize) -> bool {
        let slack = OWN_SHARE * self.loadings.row(gene).squared_norm_l2();
        self.model.genes[gene].variance > slack + self.error_of_noise(gene)
    }

    /// The share of a gene's true variance that these children follow. They inherit all the
    /// programmes that act on their parent, and none that act only on a sibling.
    pub fn followed(&self, gene: usize, children: &[(usize, f64)]) -> f64 {
        let (count, own) = (children.len(), self.loadings.row(gene));
        let rows = Mat::from_fn(count, own.ncols(), |c, f| self.scaled[(children[c].0, f)]);
        let slopes = Col::from_fn(count, |c| children[c].1 / self.spreads[children[c].0]);
        let (mut weights, mut gap) = (slopes.clone(), 0.0);
        // Their common cause, by a regression in which those with other strong parents count less.
        for _ in 0..8 {
            let information = weights.transpose() * &slopes;
            let cause = weights.transpose() * &rows / information;
            let left = &rows - &slopes * &cause;
            let missed = Vec::from_iter(left.row_iter().map(|row| row.squared_norm_l2()));
            let error: f64 = missed.iter().zip(weights.iter()).map(|(m, w)| m * w * w).sum();
            gap = (cause - own).squared_norm_l2() - error / information.powi(2);
            let median = *missed.clone().select_nth_unstable_by(count / 2, f64::total_cmp).1;
            weights = Col::from_fn(count, |c| slopes[c] / (missed[c] + 0.3 * median + 1e-12));
        }
        self.explained(gene) * (1.0 - gap.max(0.0) / own.squared_norm_l2())
    }

    /// The direction in which the loadings are sparsest, given that of `gene`, by reweighted least
    /// squares (Gorodnitsky and Rao 1997).
    fn sparsest(&self, gene: usize) -> Option<Col<f64>> {
        let (size, count) = self.scaled.shape();
        let own = self.scaled.row(gene).transpose().to_owned();
        let mut direction = &own / own.norm_l2();
        let (mut weighed, mut normal) = (Mat::<f32>::zeros(size, count), Mat::zeros(count, count));
        for (phase, steps) in STEPS.into_iter().enumerate() {
            for _ in 0..steps {
                let (scores, floor) =
                    (&self.scaled * &direction, 2.0 * self.error_along(&direction));
                let weight = |score: &f64| {
                    let size = (score * score + floor * floor).sqrt();
                    if phase == 0 { size.sqrt() } else { size }.recip()
                };
                let mut weights = Vec::from_iter(scores.iter().map(weight));
                weights[gene] = 0.0;
                for f in 0..count {
                    let each = self.scaled.col_as_slice(f).iter().zip(&weights);
                    let out = weighed.col_as_slice_mut(f).iter_mut();
                    out.zip(each).for_each(|(out, (loading, w))| *out = (loading * w) as f32);
                }
                let (half, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
                let (out, left) = (normal.as_mut(), weighed.transpose());
                triangular::matmul(
                    out,
                    half,
                    Accum::Replace,
                    left,
                    full,
                    &weighed,
                    full,
                    1.0,
                    Par::Seq,
                );
                // The ridge makes up for rounding.
                let entry = |f, g| f64::from(normal[(f, g)]) * if f == g { 1.000_002 } else { 1.0 };
                let mut next = Mat::from_fn(count, count, entry).llt(Side::Lower).ok()?.solve(&own);
                next /= next.norm_l2();
                if (std::mem::replace(&mut direction, next) - &direction).norm_l2() < 0.01 {
                    break;
                }
            }
        }
        Some(direction)
    }

    /// The sparsest regulon that `gene` is part of, if it has a clear one.
    pub fn regulon(&self, gene: usize) -> Option<Regulon> {
        let direction = self.sparsest(gene)?;
        let children = self.children(gene, &direction);
        let own = (self.scaled.row(gene) * &direction).abs();
        (own > LEAST_Z * self.error_along(&direction)
            && (children.len() as f64) < MOST_CHILDREN * self.model.size() as f64)
            .then_some(Regulon { gene, direction, children })
    }

    /// The children that `gene` would have if it were this combination of programmes.
    pub fn children(&self, gene: usize, direction: &Col<f64>) -> Vec<(usize, f64)> {
        self.children_above(gene, direction, FAINT_CHILD)
    }

    pub fn clear_children(&self, regulon: &Regulon) -> Vec<(usize, f64)> {
        self.children_above(regulon.gene, &regulon.direction, CLEAR_CHILD)
    }

    fn children_above(&self, gene: usize, direction: &Col<f64>, share: f64) -> Vec<(usize, f64)> {
        let mut scores = &self.scaled * direction;
        let own = std::mem::take(&mut scores[gene]) * self.spreads[gene];
        let typical =
            scores.iter().map(|score| score.powi(4)).sum::<f64>().sqrt() / scores.norm_l2();
        let least = (LEAST_Z * self.error_along(direction)).max(share * typical);
        let children = (0..self.model.size()).filter(|&j| scores[j].abs() > least);
        children.map(|j| (j, scores[j] * self.spreads[j] / own)).collect()
    }
}
