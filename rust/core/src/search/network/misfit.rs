//! What the model leaves of the covariation, and the programmes that this calls for.
//!
//! The *misfit* is the matrix of observed less expected correlations between the genes' ê. A missing
//! programme shows as a large eigenvalue whose vector is spread over many genes.

use faer::{Mat, MatRef, Side};
use rand::RngExt;
use rayon::prelude::*;

use super::state::{State, strongest};
use super::{MEDIAN_SQUARE, Problem};
use crate::error::Result;
use crate::random::stream;
use crate::run::Run;

/// The fewest and most directions in which one pass looks for programmes, and its steps.
const DIRECTIONS: (usize, usize) = (20, 48);
const POWER_STEPS: usize = 6;
/// The pairs of genes from which the inflation is estimated.
const PAIRS: usize = 1500;
/// The fewest children of a hub.
const LEAST_CHILDREN: usize = 4;
/// An untested noisy hub is credible if it leaves less than this share as misfit.
const NOISY_SLACK: f64 = 0.3;
/// A tested hub is credible unless it leaves this many times its own variation as misfit.
const MOST_LEFT: f64 = 1.5;
/// One pass adds programmes down to this share of the strongest, which may distort the rest.
/// Past a thousand genes, where passes are dear, it goes further.
const BATCH: f64 = 0.3;
/// By this factor a programme's eigenvalue must exceed the largest that noise gives.
const MARGIN: f64 = 1.3;

/// What a new programme must have: this eigenvalue, and this effective number of genes.
#[derive(Clone, Copy)]
pub struct Sought {
    pub least: f64,
    pub breadth: f64,
}

pub struct Misfit<'a> {
    state: &'a State<'a>,
    problem: &'a Problem<'a>,
    /// What turns each gene's e into a variable whose estimate has variance one.
    scale: Vec<f64>,
}

impl<'a> Misfit<'a> {
    pub fn new(state: &'a State, problem: &'a Problem) -> Self {
        let scale = |j: usize| 1.0 / (state.model.genes[j].variance * state.precision(j).sqrt());
        Self { state, problem, scale: (0..state.model.size()).map(scale).collect() }
    }

    /// For two different genes.
    fn at(&self, i: usize, j: usize) -> f64 {
        let State { model, posterior, .. } = self.state;
        let term = |a: usize, b: usize| {
            let (signal, doubt) = posterior.at(b, a);
            signal + doubt
        };
        let row =
            |(a, c): (usize, f64)| c * model.contrast(j).map(|(b, w)| w * term(a, b)).sum::<f64>();
        self.scale[i] * self.scale[j] * model.contrast(i).map(row).sum::<f64>()
    }

    /// By which factor the test statistics of pairs without an arrow exceed their nominal size,
    /// from their median (Devlin and Roeder 1999) less the error of that.
    pub fn inflation(&self) -> f64 {
        let (Problem { ranks, observed, .. }, genes) = (self.problem, &self.state.model.genes);
        let (mut columns, mut random) = (Vec::from_iter(0..genes.len()), stream(0, u64::MAX));
        columns.sort_unstable_by_key(|&column| ranks[column]);
        let mut draw = || columns[random.random_range(0..genes.len())];
        let pairs = Vec::from_iter((0..genes.len().pow(2).min(PAIRS)).map(|_| (draw(), draw())));
        let is_absent = |&&(i, j): &&(usize, usize)| {
            i != j && genes[i].weight(j).or(genes[j].weight(i)).is_none()
        };
        let mut squares: Vec<f64> = pairs
            .par_iter()
            .filter(is_absent)
            .map(|&(i, j)| self.at(i, j).powi(2) * observed.rows)
            .collect();
        squares.sort_by(f64::total_cmp);
        let margin = 1.0 + 3.0 / (squares.len().min(genes.len().pow(2) / 2) as f64).sqrt();
        squares
            .get(squares.len() / 2)
            .map_or(1.0, |median| (median / MEDIAN_SQUARE / margin).max(1.0))
    }

    fn times(&self, thin: MatRef<f64>) -> Mat<f64> {
        let State { model, posterior, .. } = self.state;
        let (genes, width) = (model.size(), thin.ncols());
        let (loadings, mut spread) =
            (model.loadings(), Mat::zeros(genes + model.programmes(), width));
        let scaled = Mat::from_fn(genes, width, |gene, d| self.scale[gene] * thin[(gene, d)]);
        spread.as_mut().subrows_mut(0, genes).copy_from(&scaled);
        spread.as_mut().split_at_row_mut(genes).1.copy_from(-(loadings.transpose() * &scaled));
        for (mut spread, scaled) in spread.col_iter_mut().zip(scaled.col_iter()) {
            for (gene, equation) in model.genes.iter().enumerate() {
                equation.parents.iter().for_each(|&(a, w)| spread[a] -= w * scaled[gene]);
            }
        }
        let moments = posterior.moments_times(spread.as_ref());
        let hidden = loadings * moments.as_ref().split_at_row(genes).1;
        Mat::from_fn(genes, width, |gene, d| {
            let equation = &model.genes[gene];
            let inherited: f64 = equation.parents.iter().map(|&(a, w)| w * moments[(a, d)]).sum();
            let observed = moments[(gene, d)] - inherited - hidden[(gene, d)];
            self.scale[gene] * (observed - equation.variance * scaled[(gene, d)])
        })
    }

    /// The largest eigenvalues, descending, and their vectors, by subspace iteration.
    fn leading(&self, avoided: &Mat<f64>, run: &Run) -> Result<(Vec<f64>, Mat<f64>)> {
        let ranks = self.problem.ranks;
        let width = (ranks.len() / 100).clamp(DIRECTIONS.0, DIRECTIONS.1).min(ranks.len());
        let mut basis = Mat::from_fn(ranks.len(), width, |gene, d| {
            stream(0, (ranks[gene] * width + d) as u64).random::<f64>() - 0.5
        });
        for _ in 0..POWER_STEPS {
            run.check()?;
            // Eigenvalues lie above -1, and the shift keeps the negative ones from leading.
            let next = self.times(basis.as_ref()) + &basis * 0.3;
            basis = (&next - avoided * (avoided.transpose() * &next)).qr().compute_thin_Q();
        }
        let small = basis.transpose() * self.times(basis.as_ref());
        let Ok(eigen) = small.self_adjoint_eigen(Side::Lower) else {
            return Ok((Vec::new(), basis));
        };
        let values = eigen.S().column_vector().iter().rev().copied().collect();
        Ok((values, basis * eigen.U().reverse_cols()))
    }

    /// For each hub, the direction in which it acts, and the misfit there as a share of what its own
    /// variation passes on.
    fn left_by(&self, hubs: &[usize]) -> (Vec<f64>, Mat<f64>) {
        let (model, children) = (self.state.model, self.state.model.children());
        let mut vectors = Mat::zeros(model.size(), hubs.len());
        for (column, &hub) in hubs.iter().enumerate() {
            for &(child, weight) in &children[hub] {
                vectors[(child, column)] =
                    weight / (self.scale[child] * model.genes[child].variance);
            }
        }
        let misfit = self.times(vectors.as_ref());
        let left = |(column, &hub): (usize, &usize)| {
            let length = vectors.col(column).squared_norm_l2();
            vectors.col(column).transpose() * misfit.col(column)
                / (length * length * model.genes[hub].variance)
        };
        (hubs.iter().enumerate().map(left).collect(), vectors)
    }

    /// An orthonormal basis of the directions in which credible hubs act. Misfit there comes from
    /// how a hub is measured, and a programme beside it would only take over its targets.
    pub fn regulons(&self) -> (Vec<usize>, Mat<f64>) {
        let State { model, costs, .. } = self.state;
        let children = model.children();
        let sizes = children.iter().enumerate().filter(|each| each.1.len() >= LEAST_CHILDREN);
        let hubs = strongest(
            sizes.map(|(hub, to)| (to.len() as f64, hub)).collect(),
            (model.size() / 6).min(200),
        );
        let (left, vectors) = self.left_by(&hubs);
        let is_credible = |&column: &usize| {
            let (hub, left) = (hubs[column], left[column]);
            let support = costs.support_of(hub, &children[hub]);
            let slack = if model.is_noisy() { NOISY_SLACK } else { 0.03 };
            support > 8.0 && left < MOST_LEFT
                || support > -8.0 && costs.is_trusted() && left < slack
        };
        let credible = Vec::from_iter((0..hubs.len()).filter(is_credible));
        let basis = Mat::from_fn(model.size(), credible.len(), |j, c| vectors[(j, credible[c])])
            .qr()
            .compute_thin_Q();
        (credible.iter().map(|&column| hubs[column]).collect(), basis)
    }

    /// The loadings of the programmes that the misfit calls for, strongest first.
    pub fn programmes(
        &self,
        sought: Sought,
        rows: f64,
        avoided: &Mat<f64>,
        run: &Run,
    ) -> Result<Vec<Vec<f64>>> {
        let model = self.state.model;
        let (values, vectors) = self.leading(avoided, run)?;
        // The largest eigenvalue of pure noise (Marchenko and Pastur 1967), less one.
        let ratio = model.size() as f64 / rows;
        let edge = 2.0 * ratio.sqrt() + ratio;
        // Among thousands of genes, missing arrows widen that bulk, as the last eigenvalue shows.
        let last = values.get(DIRECTIONS.0..).and_then(<[f64]>::last).filter(|&&last| last < edge);
        let bulk = (MARGIN * edge).max(last.map_or(0.0, |last| 2.0 * last));
        let batch = BATCH * (1000.0 / model.size() as f64).min(1.0).sqrt();
        let mut found: Vec<(f64, Vec<f64>)> = Vec::new();
        for (&value, vector) in values.iter().zip(vectors.col_iter()) {
            let least = found.first().map_or(0.0, |first| first.0 * batch).max(sought.least);
            if value < least.max(bulk) {
                break;
            }
            if vector.iter().map(|v| v.powi(4)).sum::<f64>().recip() > sought.breadth {
                let loading = |(j, v): (usize, &f64)| {
                    value.sqrt() * v * self.scale[j] * model.genes[j].variance
                };
                found.push((value, vector.iter().enumerate().map(loading).collect()));
            }
        }
        Ok(found.into_iter().map(|each| each.1).collect())
    }
}
