//! Direct effects from the mean changes, with covariation as their prior.
//!
//! Under perturbation k, gene j changes by what its parents pass on, Σ a[k, g] B[g, j], plus the
//! direct effect of k's source, if there is an arrow (Hyttinen, Eberhardt and Hoyer 2012). Here
//! a[k, g] is the true change of g. So each perturbation tests the arrows out of its own source,
//! given those of all others, and the rounds of `Responses::improve` seek the fixed point.
//! Everything that says how far to trust what is estimated along the way, by empirical Bayes.

mod moves;
mod paths;
mod row;
mod scales;
mod support;
mod trust;

use faer::Mat;
use rayon::prelude::*;

pub use support::Support;

use super::Problem;
use super::associations::Association;
use super::costs::Degrees;
use crate::error::Result;
use crate::run::Run;
use moves::{Moves, Programmes};
use paths::Paths;
use row::Direct;
use scales::{Residuals, Scales};
use trust::{Push, Trust};

/// The rows of one task. Sums over rows then do not depend on the number of threads.
const ROWS_AT_ONCE: usize = 16;

/// The share of the way that arrows move in a round.
const STEP: f64 = 0.7;
/// A path passes a change on with at least this relative error.
const LEAST_BEND: f64 = 0.1;
/// It is this uncertain at most, as where no association says otherwise.
const MOST_BEND: f64 = 0.3;

/// An arrow with all the evidence taken together.
#[derive(Clone, Copy, Debug)]
pub struct Arrow {
    pub source: usize,
    pub target: usize,
    pub weight: f64,
    /// The variance of the weight, if the arrow exists.
    pub doubt: f64,
    pub log_odds: f64,
    /// Whether perturbing the source shows the arrow.
    pub shown: bool,
}

impl Arrow {
    pub fn probability(&self) -> f64 {
        1.0 / (1.0 + (-self.log_odds).exp())
    }
}

/// What is known of one perturbation.
#[derive(Clone)]
pub struct Row {
    pub moves: Moves,
    pub push: Push,
    /// By this factor its changes are more scattered than those of the typical perturbation.
    scatter: f64,
    /// The degrees of freedom and the sum of squares behind that.
    scatter_sums: (f64, f64),
    /// The sum of what its `tests` say of its push; see `Push::given`.
    on_push: (f64, f64),
    tests: Vec<trust::Test>,
    /// Sorted by target.
    direct: Vec<Direct>,
    /// The genes that it clearly changes, programmes aside, with their z-scores.
    pub responders: Vec<(usize, f64)>,
}

impl Row {
    fn new(moves: Moves, push: Push) -> Self {
        Self {
            moves,
            push,
            scatter: 1.0,
            scatter_sums: (0.0, 0.0),
            on_push: (0.0, 0.0),
            tests: Vec::new(),
            direct: Vec::new(),
            responders: Vec::new(),
        }
    }
}

pub struct Responses<'a> {
    problem: &'a Problem<'a>,
    associations: Vec<Association>,
    programmes: Programmes,
    scales: Scales,
    trust: Trust,
    pub rows: Vec<Row>,
}

impl<'a> Responses<'a> {
    /// `programmes` holds each programme's total effect on each gene, and `noise` each gene's.
    pub fn new(
        problem: &'a Problem,
        associations: Vec<Association>,
        programmes: Mat<f64>,
        noise: &[f64],
    ) -> Self {
        let (observed, programmes) = (problem.observed, Programmes::new(programmes));
        let moves = programmes.first_moves(observed, noise);
        let scales = Scales::first(observed, &programmes, &moves);
        let pushes = Push::of_own_changes(observed, &scales);
        let row = |(moves, push)| Row::new(moves, push);
        let rows = moves.into_iter().zip(pushes).map(row).collect();
        Self { problem, trust: Trust::new(&associations), associations, programmes, scales, rows }
    }

    /// Drops the suspicion of faint associations, for data that the model is known to fit.
    pub fn trust_faint_associations(&mut self) {
        self.trust.trust_faint();
    }

    fn likely_associations(&self) -> impl Iterator<Item = &Association> {
        self.associations.iter().filter(|each| each.probability > 0.3)
    }

    /// Whether the associations are confirmed, and at most this share of them is faint.
    pub fn bear_out_covariation(&self, most_faint: f64) -> bool {
        let faint = self.likely_associations().filter(|each| self.trust.is_faint(each)).count();
        self.trust.overall() > 0.9
            && faint as f64 <= 2.0 + most_faint * self.likely_associations().count() as f64
    }

    /// Whether the associations announce nearly every direct effect.
    pub fn are_announced(&self) -> bool {
        let direct = self.rows.iter().flat_map(|row| &row.direct);
        let unannounced = direct.filter(|each| each.unannounced > 0.9).count();
        unannounced <= 2 + self.likely_associations().count() / 100
    }

    /// Each perturbed gene's arrows as covariation alone has them, with their expected weights.
    pub fn blind(&self) -> Vec<(usize, usize, f64)> {
        let each = self
            .problem
            .observed
            .perturbations
            .iter()
            .flat_map(|each| self.associations_of(each.source));
        let expected = |each: &Association| {
            (each.source, each.target, self.trust.prior(each) * self.trust.weight(each).0)
        };
        each.filter(|each| each.probability > 0.3).map(expected).collect()
    }

    /// The change of every gene that perturbation `k` owes to the programmes.
    pub fn moved(&self, k: usize) -> Vec<f64> {
        self.programmes.changes(&self.rows[k].moves)
    }

    /// The associations out of `source`.
    fn associations_of(&self, source: usize) -> &[Association] {
        let start = self.associations.partition_point(|each| each.source < source);
        let count = self.associations[start..].partition_point(|each| each.source == source);
        &self.associations[start..][..count]
    }

    /// Makes rounds until the arrows stop changing, or `most` of them.
    pub fn settle(&mut self, most: usize, run: &Run) -> Result<()> {
        for round in 0..if self.rows.is_empty() { 0 } else { most } {
            let change = self.improve(if round == 0 { 1.0 } else { STEP }, run)?;
            if run.expired() || round > 0 && change < 0.005 {
                break;
            }
        }
        Ok(())
    }

    /// One round, in which arrows move by `step` of the way. Returns by which share they changed.
    fn improve(&mut self, step: f64, run: &Run) -> Result<f64> {
        let genes = self.problem.observed.genes();
        let bend = self.trust.error.clamp(LEAST_BEND, MOST_BEND);
        let (paths, rates) = (Paths::new(genes, &self.arrows(), bend), self.rates());
        let places = Vec::from_iter(0..self.rows.len());
        let batch = |places: &[usize]| {
            run.check()?;
            let mut residuals = Residuals::new(genes);
            let row = |&k: &usize| self.revised(k, &paths, &rates, step, &mut residuals);
            Ok((places.iter().map(row).collect(), residuals))
        };
        let length = ROWS_AT_ONCE.max(places.len().div_ceil(64));
        let batches = places.par_chunks(length).map(batch);
        let (rows, residuals): (Vec<Vec<Row>>, Vec<Residuals>) = batches.collect::<Result<_>>()?;
        let old = std::mem::replace(&mut self.rows, rows.concat());
        self.scales.update(residuals, &mut self.rows, &self.programmes);
        self.trust.update(&self.rows);

        let count = |rows: &[Row]| {
            rows.iter().flat_map(|row| &row.direct).map(|d| d.probability).sum::<f64>()
        };
        let moved = |(old, new): (&Row, &Row)| -> f64 {
            let before =
                |d: &Direct| row::find(&old.direct, d.target).map_or(0.0, |old| old.probability);
            new.direct.iter().map(|d| (d.probability - before(d)).abs()).sum()
        };
        Ok(old.iter().zip(&self.rows).map(moved).sum::<f64>() / (count(&self.rows) + 1.0))
    }

    /// How often each perturbation has an arrow that covariation did not announce.
    fn rates(&self) -> Degrees {
        let count = |row: &Row| row.direct.iter().map(|each| each.unannounced).sum::<f64>();
        let first = self.rows.iter().all(|row| row.direct.is_empty());
        let counts = self.rows.iter().map(|row| if first { 1.0 } else { count(row) });
        Degrees::new(counts.collect(), self.problem.observed.genes())
    }

    /// `arrows`, with the evidence for the tested ones tempered where the model may not fit (as in
    /// Grünwald and van Ommen 2017). Both halves share that misfit, so their evidence overlaps.
    pub fn calibrated(&self) -> Vec<Arrow> {
        let mut arrows = self.arrows();
        if self.trust.is_wary() {
            let tested = self.rows.iter().map(|row| row.direct.len()).sum();
            for arrow in &mut arrows[..tested] {
                arrow.log_odds = arrow.log_odds.min((arrow.log_odds - 0.5) / 2.0);
            }
        }
        arrows
    }

    /// Every arrow for which there is any evidence, the tested ones first.
    pub fn arrows(&self) -> Vec<Arrow> {
        let mut tested = vec![false; self.problem.observed.genes()];
        let mut arrows = Vec::new();
        for (row, each) in self.rows.iter().zip(&self.problem.observed.perturbations) {
            arrows.extend(row.direct.iter().map(|direct| direct.arrow(each.source)));
            if let Some(tested) = tested.get_mut(each.source) {
                *tested = !row.direct.is_empty();
            }
        }
        let untested = self.associations.iter().filter(|each| !tested[each.source]);
        arrows.extend(untested.map(|each| {
            let (probability, (weight, doubt)) = (self.trust.prior(each), self.trust.weight(each));
            let log_odds = (probability / (1.0 - probability)).ln();
            Arrow {
                source: each.source,
                target: each.target,
                weight,
                doubt,
                log_odds,
                shown: false,
            }
        }));
        arrows
    }
}
