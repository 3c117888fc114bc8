//! The model of covariation while it is being fitted, and the steps that improve it.

use faer::Mat;

use super::associations::{self, Association};
use super::costs::Costs;
use super::equations::Equations;
use super::ordering::Deconfounded;
use super::posterior::Posterior;
use super::reach::Reach;
use super::responses::{Responses, Support};
use super::state::State;
use super::{Problem, noise, programmes};
use crate::error::Result;
use crate::graph::Dag;
use crate::run::Run;

/// The most arrows that the mean changes put forward for one gene.
const MOST_NOMINATED: usize = 8;
/// A sweep that raises the deviance by this much per row and gene is undone.
const SETBACK: f64 = 2e-4;
/// Up to so many genes, with and without noise, steps are repeated until they settle.
const THOROUGH_GENES: (usize, usize) = (600, 2_000);

pub struct Fitter<'a> {
    pub problem: &'a Problem<'a>,
    pub run: &'a Run,
    pub model: Equations,
    pub reach: Reach,
    /// The number of independent rows that the correlations are worth.
    pub rows: f64,
    /// The covariation's evidence is discounted to that of so many rows.
    pub most_rows: f64,
    /// The noise beyond sampling, per unit of exposure.
    pub noise_level: f64,
    /// The genes that were found among the programmes.
    pub hubs: Vec<usize>,
    support: Option<Support>,
    /// For each gene, the parents that the mean changes put forward.
    nominated: Vec<Vec<usize>>,
}

impl<'a> Fitter<'a> {
    /// Begins with independent genes.
    pub fn new(problem: &'a Problem, run: &'a Run) -> Self {
        let model = Equations::empty(problem.observed.sampling.clone());
        Self {
            problem,
            run,
            reach: Reach::new(&model, 1.0),
            rows: problem.observed.rows,
            most_rows: f64::INFINITY,
            noise_level: 0.0,
            hubs: Vec::new(),
            support: None,
            nominated: vec![Vec::new(); model.size()],
            model,
        }
    }

    /// Whether steps are cheap enough to be repeated until they settle. Each costs p², and in a large
    /// graph the later stages make up for what the earlier ones leave.
    pub fn is_thorough(&self) -> bool {
        self.model.size() <= if self.model.is_noisy() { THOROUGH_GENES.0 } else { THOROUGH_GENES.1 }
    }

    /// Takes `model`, with its loops damped until they settle.
    pub fn adopt(&mut self, mut model: Equations) {
        // Smaller total effects lie far within the sampling error of any test that reads them.
        let least = 0.03 / self.problem.observed.rows.min(50_000.0).sqrt();
        for _ in 0..30 {
            self.reach = Reach::new(&model, least);
            if self.reach.is_stable() {
                break;
            }
            // Only the arrows of the loops that carry most are damped.
            let carried = |gene: usize, &(parent, weight): &(usize, f64)| {
                (weight * self.reach.at(gene, parent)).abs()
            };
            let into =
                |gene: usize| model.genes[gene].parents.iter().map(move |each| carried(gene, each));
            let least = 0.3 * (0..model.size()).flat_map(into).fold(0.0, f64::max);
            for (gene, equation) in model.genes.iter_mut().enumerate() {
                let closing =
                    equation.parents.iter_mut().filter(|each| carried(gene, each) > least);
                closing.for_each(|each| each.1 *= 0.8);
            }
        }
        self.model = model;
    }

    /// Takes these arrows, best first, with weights by regression given the present programmes.
    pub fn adopt_arrows(&mut self, arrows: &[(usize, usize)]) -> Result<()> {
        let (dag, hidden) = (Dag::without_loops(self.model.size(), arrows)?, self.hidden()?);
        let mut model = self.deconfounded(&hidden).equations(&dag);
        arrows.iter().for_each(|&(parent, child)| model.genes[child].add_parent(parent, 0.0));
        self.adopt(model);
        Ok(())
    }

    pub fn costs(&self) -> Costs<'_> {
        Costs::new(self.problem, &self.model, self.support.as_ref(), self.rows, self.most_rows)
    }

    pub fn with_state<R>(&self, work: impl FnOnce(&State) -> Result<R>) -> Result<R> {
        let posterior = Posterior::new(&self.problem.observed.correlation, &self.model, self.run)?;
        work(&State::new(&self.model, &posterior, &self.reach, &self.costs(), &self.nominated))
    }

    /// Each programme's covariance with each gene, as genes by programmes.
    pub fn hidden(&self) -> Result<Mat<f64>> {
        if self.model.is_noisy() || self.model.programmes() == 0 {
            return Ok(self.reach.of_programmes(&self.model));
        }
        self.with_state(|state| Ok(programmes::covariances(state.posterior, &self.model)))
    }

    pub fn deconfounded<'s>(&'s self, hidden: &'s Mat<f64>) -> Deconfounded<'s> {
        Deconfounded { problem: self.problem, hidden: hidden.as_ref(), noise: &self.model.noise }
    }

    /// Improves the weights, loadings and variances, and keeps the arrows.
    pub fn refit(&mut self, times: usize) -> Result<()> {
        for _ in 0..times {
            if self.run.expired() {
                break;
            }
            let model = self.with_state(|state| state.refit(self.run))?;
            self.adopt(model);
        }
        Ok(())
    }

    /// Sweeps until hardly any gene changes its parents, or `most` times.
    pub fn sweep(&mut self, most: usize) -> Result<()> {
        let (size, mut boldness) = (self.model.size(), 1.0);
        let (mut focus, mut last) = (vec![true; size], None::<(f64, Equations)>);
        for _ in 0..most {
            if self.run.expired() {
                break;
            }
            let bound = last.as_ref().map(|last| last.0 + SETBACK * self.rows * size as f64);
            let swept = self.with_state(|state| {
                let cost = state.cost();
                if bound.is_some_and(|bound| cost.is_nan() || cost > bound) {
                    return Ok(None);
                }
                Ok(Some((cost, state.sweep(&focus, boldness, self.run)?)))
            })?;
            match (swept, last.take()) {
                (Some((cost, (model, changed))), _) => {
                    (last, focus) = (Some((cost, self.model.clone())), changed);
                    self.adopt(model);
                    if 100 * focus.iter().filter(|&&changed| changed).count() <= size {
                        break;
                    }
                }
                // The changes got in each other's way, so fewer are made at once.
                (None, Some((_, mut model))) => {
                    model.genes.iter_mut().for_each(|gene| gene.pace.step /= 2.0);
                    self.adopt(model);
                    boldness /= 3.0;
                }
                (None, None) => break,
            }
        }
        Ok(())
    }

    pub fn estimate_noise(&mut self) {
        let (mut model, observed) = (self.model.clone(), self.problem.observed);
        self.noise_level =
            noise::estimate(&mut model, observed, &self.reach, &self.costs(), self.noise_level);
        self.adopt(model);
    }

    /// The deviance, with the costs of all arrows and loadings.
    pub fn cost(&self) -> Result<f64> {
        let discount = (self.rows / self.most_rows).max(1.0);
        Ok(self.with_state(|state| Ok(state.cost()))?
            + programmes::cost(&self.model, self.rows, discount))
    }

    /// Makes `change`, and keeps what it leads to only if that lowers the cost.
    pub fn attempt(&mut self, change: impl FnOnce(&mut Self) -> Result<bool>) -> Result<()> {
        if self.run.expired() {
            return Ok(());
        }
        let (old, rows) = (self.model.clone(), self.rows);
        let changed = change(self)?;
        let (new, new_rows) = (self.model.clone(), std::mem::replace(&mut self.rows, rows));
        let after = if changed { self.cost()? } else { f64::INFINITY };
        self.adopt(old);
        if changed && after < self.cost()? {
            self.adopt(new);
            self.rows = new_rows;
        }
        Ok(())
    }

    pub fn associations(&self) -> Result<Vec<Association>> {
        self.with_state(|state| associations::weigh(state, &self.hubs, self.run))
    }

    /// The mean changes in the light of these associations and of the present programmes.
    pub fn responses(
        &self,
        associations: Vec<Association>,
        rounds: usize,
    ) -> Result<Responses<'a>> {
        let mut responses = Responses::new(
            self.problem,
            associations,
            self.reach.of_programmes(&self.model),
            &self.model.noise,
        );
        responses.settle(rounds, self.run)?;
        Ok(responses)
    }

    /// From now on, counts `responses` as evidence for and against arrows.
    pub fn listen(&mut self, responses: &Responses) {
        self.support = Some(Support::new(responses));
        self.nominated.iter_mut().for_each(Vec::clear);
        let mut arrows = responses.arrows();
        arrows.retain(|arrow| {
            arrow.shown && arrow.log_odds > -2.0 && arrow.source < self.model.size()
        });
        arrows.sort_by(|a, b| b.log_odds.total_cmp(&a.log_odds));
        for arrow in arrows {
            if self.nominated[arrow.target].len() < MOST_NOMINATED {
                self.nominated[arrow.target].push(arrow.source);
            }
        }
    }
}
