//! Choosing one gene's parents within its cavity, by stepwise regression.
//!
//! With the best weights and variance, a *family* F (the gene, its parents and all programmes) has
//! the deviance -ln(τᵀ S⁻¹ τ) per row, over the members of F. The sweep operator (Goodnight 1979)
//! gives its change for each addition, removal or exchange of a parent in constant time.

use super::cavity::Cavity;
use super::costs::Costs;
use super::equations::Equation;
use crate::linalg::simd::{long_dot, subtract_multiple};

/// The largest gain around a gene's loops. At one they would never settle.
const MOST_FEEDBACK: f64 = 0.9;
/// A candidate that the family determines up to this share of its signal is passed over.
const COLLINEAR: f64 = 1e-7;
/// A smaller gain in deviance is not worth a step.
pub const TOLERANCE: f64 = 0.5;
/// A rival that costs this much more has no say in an arrow's probability.
pub const FAR_BEHIND: f64 = 12.0;

/// A change of parents, by their slots in the cavity, and what it does to the cost.
#[derive(Clone, Copy)]
pub struct Step {
    pub added: Option<usize>,
    pub dropped: Option<usize>,
    pub change: f64,
}

pub struct Selection<'a> {
    cavity: &'a Cavity<'a>,
    costs: &'a Costs<'a>,
    gene: usize,
    own: usize,
    effects: Vec<f64>,
    /// The rows of the programmes once they are eliminated, from which the loadings follow.
    eliminated: Vec<f64>,
    /// The genes' signal given the programmes, bordered by τ and swept on the family.
    swept: Vec<f64>,
    parents: Vec<usize>,
}

impl<'a> Selection<'a> {
    /// `cavity` must lack the equation of `gene`.
    pub fn new(
        cavity: &'a Cavity,
        costs: &'a Costs,
        gene: usize,
        parents: impl Iterator<Item = usize>,
    ) -> Self {
        let (size, programmes, count) = (cavity.size(), cavity.programmes, cavity.genes.len());
        let eliminated = cavity.eliminated();
        let effects = cavity.effects_of(gene);
        let entry = |a: usize, b: usize| match (a.min(b), a.max(b)) {
            (a, b) if b < count => eliminated[(programmes + a) * size + programmes + b],
            (a, _) => effects.get(a).copied().unwrap_or(0.0),
        };
        let mut swept = Vec::with_capacity((count + 1).pow(2));
        (0..count + 1).for_each(|a| swept.extend((0..count + 1).map(|b| entry(a, b))));
        let own = cavity.slot(gene);
        let mut new =
            Self { cavity, costs, gene, own, effects, eliminated, swept, parents: vec![] };
        new.sweep(own);
        for slot in parents.map(|parent| cavity.slot(parent)) {
            if new.is_free(slot) {
                new.toggle(slot);
            }
        }
        new
    }

    #[inline]
    fn at(&self, a: usize, b: usize) -> f64 {
        self.swept[a * (self.border() + 1) + b]
    }

    /// The place of τ.
    #[inline]
    fn border(&self) -> usize {
        self.effects.len()
    }

    fn is_free(&self, slot: usize) -> bool {
        let place = self.cavity.programmes + slot;
        self.at(slot, slot) > COLLINEAR * self.cavity.signal[place * (self.cavity.size() + 1)]
    }

    fn sweep(&mut self, slot: usize) {
        let (width, pivot) = (self.border() + 1, self.at(slot, slot));
        let pivots = self.swept[slot * width..][..width].to_vec();
        for (row, factor) in self.swept.chunks_exact_mut(width).zip(&pivots) {
            subtract_multiple(row, factor / pivot, &pivots);
        }
        for (a, value) in pivots.iter().enumerate() {
            let value = if a == slot { -1.0 / pivot } else { value / pivot.abs() };
            (self.swept[a * width + slot], self.swept[slot * width + a]) = (value, value);
        }
    }

    fn toggle(&mut self, slot: usize) {
        self.sweep(slot);
        match self.parents.binary_search(&slot) {
            Ok(place) => drop(self.parents.remove(place)),
            Err(place) => self.parents.insert(place, slot),
        }
    }

    /// τᵀ S⁻¹ τ
    fn precision(&self) -> f64 {
        -self.at(self.border(), self.border())
    }

    pub fn weight(&self, slot: usize) -> f64 {
        -self.at(slot, self.border()) / self.at(self.own, self.border())
    }

    /// The weight that `slot` has or would get as a parent, and its variance times the rows.
    pub fn estimate(&self, slot: usize) -> (f64, f64) {
        let (pivot, own) = (self.at(slot, slot), self.at(self.own, self.border()));
        if pivot < 0.0 {
            let weight = self.weight(slot);
            let loss = self.at(slot, self.border()).powi(2) / -pivot;
            return (weight, weight * weight * (self.precision() - loss) / loss.max(1e-300));
        }
        let entry = self.at(slot, self.border()) / pivot;
        let weight = -entry / (own - self.at(self.own, slot) * entry);
        (weight, weight * weight * self.precision() / (entry * entry * pivot).max(1e-300))
    }

    /// The cost of the arrow from `slot`, beside the present parents other than `dropped`.
    fn arrow_cost(&self, slot: usize, weight: f64, dropped: Option<usize>) -> f64 {
        let others = self.parents.iter().filter(|&&other| other != slot && Some(other) != dropped);
        let others = others.map(|&other| (self.cavity.genes[other], self.weight(other)));
        let arrow = (self.cavity.genes[slot], self.gene);
        self.costs.of(arrow, self.effects[slot]) - self.costs.support(arrow, weight, others)
    }

    /// What the mean changes add to the evidence for the arrow from `slot`.
    pub fn support(&self, slot: usize) -> f64 {
        let arrow = (self.cavity.genes[slot], self.gene);
        self.costs.of(arrow, self.effects[slot])
            - self.arrow_cost(slot, self.estimate(slot).0, None)
    }

    pub fn arrow_costs(&self) -> f64 {
        self.parents.iter().map(|&slot| self.arrow_cost(slot, self.weight(slot), None)).sum()
    }

    fn cost(&self) -> f64 {
        self.arrow_costs() - self.costs.rows * self.precision().ln()
    }

    /// Reports every step that the prior knowledge allows, and that costs less than `most`.
    pub fn steps(&self, most: f64, mut report: impl FnMut(Step)) {
        let (border, genes, prior) = (self.border(), &self.cavity.genes, self.costs.prior);
        let deviance = |gain: f64| -self.costs.rows * (gain / self.precision()).max(-1.0).ln_1p();
        let mut offer = |added, dropped, change: f64| {
            if change < most {
                report(Step { added, dropped, change });
            }
        };
        let droppable = self.parents.iter().filter(|&&d| !prior.requires(genes[d], self.gene));
        let saved =
            Vec::from_iter(droppable.map(|&d| (d, self.arrow_cost(d, self.weight(d), None))));
        for &(d, saved) in &saved {
            offer(None, Some(d), deviance(self.at(d, border).powi(2) / self.at(d, d)) - saved);
        }
        for a in (0..border).filter(|&a| self.is_free(a) && prior.allows(genes[a], self.gene)) {
            let entry = self.at(a, border) / self.at(a, a);
            let gain = entry * self.at(a, border);
            let own = self.at(self.own, border) - self.at(self.own, a) * entry;
            if !is_stable(self.precision() + gain, own) {
                continue;
            }
            if self.parents.len() < self.costs.most_parents {
                offer(Some(a), None, deviance(gain) + self.arrow_cost(a, -entry / own, None));
            }
            for &(d, saved) in &saved {
                let theirs = self.at(d, border) - self.at(d, a) * entry;
                let ratio = theirs / (self.at(d, d) - self.at(d, a).powi(2) / self.at(a, a));
                let (gain, across) = (gain + theirs * ratio, self.at(d, a) / self.at(a, a));
                let own = own - (self.at(self.own, d) - self.at(self.own, a) * across) * ratio;
                // An exchange that loses more than an arrow's cost is hardly ever worth its support.
                if -self.costs.rows * gain / self.precision() < saved.max(0.0) + most
                    && is_stable(self.precision() + gain, own)
                {
                    let cost = self.arrow_cost(a, -(entry - across * ratio) / own, Some(d));
                    offer(Some(a), Some(d), deviance(gain) + cost - saved);
                }
            }
        }
    }

    /// Takes the best step that `permits` until none gains.
    pub fn descend(&mut self, permits: impl Fn(&Step) -> bool) {
        let mut cost = self.cost();
        loop {
            let mut best: Option<Step> = None;
            self.steps(-TOLERANCE, |step| {
                if permits(&step) && best.is_none_or(|best| step.change < best.change) {
                    best = Some(step);
                }
            });
            let Some(Step { added, dropped, .. }) = best else { return };
            added.into_iter().chain(dropped).for_each(|slot| self.toggle(slot));
            let before = std::mem::replace(&mut cost, self.cost());
            // A step also moves the other parents' weights, and with them their support.
            if cost.is_nan() || cost > before - TOLERANCE {
                return dropped.into_iter().chain(added).for_each(|slot| self.toggle(slot));
            }
        }
    }

    pub fn is_stable(&self) -> bool {
        is_stable(self.precision(), self.at(self.own, self.border()))
    }

    /// The present equation, and its deviance with the costs of its arrows.
    pub fn equation(&self) -> (Equation, f64) {
        let (size, programmes) = (self.cavity.size(), self.cavity.programmes);
        let mut contrast = vec![0.0; size];
        self.parents.iter().for_each(|&slot| contrast[programmes + slot] = -self.weight(slot));
        contrast[programmes + self.own] = 1.0;
        for f in (0..programmes).rev() {
            let row = &self.eliminated[f * size..][..size];
            contrast[f] = -long_dot(&row[f + 1..], &contrast[f + 1..]) / row[f];
        }
        let mut equation = Equation {
            parents: self.parents.iter().map(|&s| (self.cavity.genes[s], self.weight(s))).collect(),
            loadings: contrast[..programmes].iter().map(|c| -c).collect(),
            variance: 0.0,
            pace: Default::default(),
        };
        let deviance = self.cavity.settle(self.gene, &mut equation);
        (equation, self.costs.rows * deviance + self.arrow_costs())
    }
}

/// `precision / own` is τᵀc, or one less the gain around the gene's loops.
fn is_stable(precision: f64, own: f64) -> bool {
    (1.0 - precision / own).abs() < MOST_FEEDBACK
}
