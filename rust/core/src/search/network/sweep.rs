//! One round of changes to the equations: every gene reconsiders its parents, and every arrow its
//! direction. All do so in parallel, and the changes that do not interfere are made together.

use rayon::prelude::*;

use super::cavity::Cavity;
use super::equations::{Equation, Equations};
use super::selection::{Selection, TOLERANCE};
use super::state::State;
use crate::error::Result;
use crate::run::Run;

/// New equations for one or two genes.
pub struct Change {
    pub equations: Vec<(usize, Equation)>,
    pub gain: f64,
}

impl State<'_> {
    /// The gene's equation moved towards the best one with its present parents, and its cost with
    /// those. Neighbours that all take a full step would overshoot.
    fn refitted(&self, gene: usize, cavity: &Cavity, selection: &Selection) -> (Equation, f64) {
        let (best, cost) = selection.equation();
        let mut present = self.model.genes[gene].clone();
        if best.parents.len() < present.parents.len() {
            return (best, cost);
        }
        let (variance, deviance) = (present.variance, cavity.settle(gene, &mut present));
        present.pace = present.pace.towards(&self.model.genes[gene], &best);
        let full = if self.model.is_noisy() || self.reach.at(gene, gene) != 1.0 {
            present.pace.step
        } else if self.model.programmes() > 0 {
            0.9
        } else {
            1.0
        };
        // Where the bound on the variance binds, the regression's weights are not the best.
        let towards = |step: f64| {
            let mut moved = between(&present, &best, step);
            (cavity.settle(gene, &mut moved), moved)
        };
        let mut tries =
            [full, full / 3.0].into_iter().filter(|_| selection.is_stable()).map(towards);
        let (deviance, mut moved) =
            tries.find(|each| each.0 <= deviance).unwrap_or((deviance, present.clone()));
        moved.variance += (1.0 - full) * (variance - moved.variance);
        (moved, cost.min(self.costs.rows * deviance + selection.arrow_costs()))
    }

    /// The model with its arrows kept, and every equation refitted.
    pub fn refit(&self, run: &Run) -> Result<Equations> {
        let refit = |gene: usize| {
            run.check()?;
            let present = &self.model.genes[gene];
            let mut cavity = self.cavity_over(present.sources().chain([gene]).collect());
            cavity.remove(gene, present);
            Ok(self
                .refitted(
                    gene,
                    &cavity,
                    &Selection::new(&cavity, self.costs, gene, present.sources()),
                )
                .0)
        };
        let genes = (0..self.model.size()).into_par_iter().map(refit).collect::<Result<_>>()?;
        let mut next = Equations { genes, noise: self.model.noise.clone() };
        self.move_together(&mut next);
        Ok(next)
    }

    /// The gene's equation refitted with its present parents, and with better ones if there are any.
    fn reconsider(&self, gene: usize, scores: &mut Vec<f64>) -> (Equation, Option<Change>) {
        let cavity = self.cavity(gene, scores);
        let mut selection =
            Selection::new(&cavity, self.costs, gene, self.model.genes[gene].sources());
        let (kept, before) = self.refitted(gene, &cavity, &selection);
        selection.descend(|_| true);
        let (new, after) = selection.equation();
        let is_better = before - after > TOLERANCE && !new.sources().eq(kept.sources());
        (kept, is_better.then(|| Change { equations: vec![(gene, new)], gain: before - after }))
    }

    /// The next model, and whether it changes each gene's parents. Only arrows at a gene in `focus`
    /// are turned, and only the best `boldness` share of the changes is made.
    pub fn sweep(
        &self,
        focus: &[bool],
        boldness: f64,
        run: &Run,
    ) -> Result<(Equations, Vec<bool>)> {
        let model = self.model;
        let visit = |scores: &mut Vec<f64>, gene: usize| {
            run.check()?;
            if run.expired() {
                return Ok((model.genes[gene].clone(), Vec::new()));
            }
            let (kept, change) = self.reconsider(gene, scores);
            let turned = model.genes[gene].sources().filter(|&parent| focus[gene] || focus[parent]);
            let turned = turned.filter_map(|parent| self.reversal(parent, gene));
            Ok((kept, turned.filter(|change| change.gain > TOLERANCE).chain(change).collect()))
        };
        let visited = (0..model.size()).into_par_iter().map_init(Vec::new, visit);
        let (kept, changes): (Vec<_>, Vec<Vec<_>>) = visited.collect::<Result<_>>()?;
        let mut next = Equations { genes: kept, noise: model.noise.clone() };
        let changed = self.apply(&mut next, changes.into_iter().flatten().collect(), boldness);
        self.move_together(&mut next);
        Ok((next, changed))
    }

    /// Makes the changes, best first, but none that rests on an equation that another has changed,
    /// and none that closes a loop which it did not reckon with.
    fn apply(&self, model: &mut Equations, mut changes: Vec<Change>, boldness: f64) -> Vec<bool> {
        changes.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        changes.truncate((boldness * changes.len() as f64).ceil() as usize);
        // New children of a poorly measured gene are taken to share its hidden value, so each changes the case for the next.
        let room = |(children, reliability): (&Vec<_>, &f64)| {
            2 + children.len()
                + (50.0 * reliability * reliability / (1.0 - reliability).max(1e-3)) as usize
        };
        let mut room =
            Vec::from_iter(model.children().iter().zip(&self.costs.reliability).map(room));
        let (mut changed, mut relied_on) = (vec![false; model.size()], vec![false; model.size()]);
        for Change { mut equations, .. } in changes {
            let (mut differing, mut added) = (Vec::new(), Vec::new());
            for (gene, new) in &equations {
                let old = &model.genes[*gene];
                differing.extend(old.sources().filter(|&parent| new.weight(parent).is_none()));
                added.extend(
                    new.sources()
                        .filter(|&parent| old.weight(parent).is_none())
                        .map(|parent| (parent, *gene)),
                );
            }
            differing.extend(added.iter().map(|each| each.0));
            if equations.iter().any(|(gene, _)| changed[*gene] || relied_on[*gene])
                || differing.iter().any(|&parent| changed[parent])
                || added.iter().any(|each| room[each.0] == 0)
            {
                continue;
            }
            let mut exchange = |model: &mut Equations| {
                equations
                    .iter_mut()
                    .for_each(|(gene, other)| std::mem::swap(&mut model.genes[*gene], other));
            };
            exchange(model);
            let is_unforeseen = |&(parent, gene): &(usize, usize)| {
                effect(model, gene, parent).abs() > 0.05 + 1.5 * self.reach.at(gene, parent).abs()
            };
            if added.iter().any(is_unforeseen) {
                exchange(model);
                continue;
            }
            added.iter().for_each(|each| room[each.0] = room[each.0].saturating_sub(1));
            differing.iter().for_each(|&parent| relied_on[parent] = true);
            equations.iter().for_each(|(gene, _)| changed[*gene] = true);
        }
        changed
    }
}

/// The sum over the short, strong paths from `cause` to `gene` of the products of their weights.
fn effect(model: &Equations, cause: usize, gene: usize) -> f64 {
    let (mut total, mut wave) = (0.0, vec![(gene, 1.0)]);
    for _ in 0..8 {
        let up = |&(gene, product): &(usize, f64)| {
            model.genes[gene].parents.iter().map(move |&(parent, w)| (parent, product * w))
        };
        wave = wave.iter().flat_map(up).filter(|each| each.1.abs() > 0.005).take(2000).collect();
        total += wave.iter().filter(|each| each.0 == cause).map(|each| each.1).sum::<f64>();
        wave.retain(|each| each.0 != cause);
    }
    total
}

/// The equation that lies `step` of the way from `old` to `new`, which has the same parents.
fn between(old: &Equation, new: &Equation, step: f64) -> Equation {
    let mut moved = old.clone();
    let weights = moved.parents.iter_mut().zip(&new.parents).map(|(old, new)| (&mut old.1, &new.1));
    for (old, new) in weights.chain(moved.loadings.iter_mut().zip(&new.loadings)) {
        *old += step * (new - *old);
    }
    moved
}
