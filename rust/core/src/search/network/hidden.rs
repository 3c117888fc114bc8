//! The steps that change the number of programmes.

use super::fitter::Fitter;
use super::hubs::{self, Hubs};
use super::misfit::{Misfit, Sought};
use super::programmes;
use crate::error::Result;

/// With fewer degrees of freedom, no programme can be told from the arrows.
const LEAST_ROWS: f64 = 200.0;
/// The most programmes, and the fewest genes for each.
const MOST_PROGRAMMES: usize = 100;
const GENES_PER_PROGRAMME: usize = 5;
/// The number of genes for which the stages state their eigenvalues.
const SMALL_SCREEN: f64 = 300.0;
/// A gene with this share of a new programme must earn its untested parents anew.
const INVOLVED: f64 = 0.015;

impl Fitter<'_> {
    /// Adds the programmes that the misfit calls for, and returns whether there were any.
    pub fn add_programmes(&mut self, mut sought: Sought) -> Result<bool> {
        let (size, all_rows) = (self.model.size(), self.problem.observed.rows);
        if all_rows < LEAST_ROWS || self.run.expired() {
            return Ok(false);
        }
        // Noise shrinks every eigenvalue. Without it, hubs are best left to the sweeps, and a
        // programme's eigenvalue grows faster with the number of genes than a hub's.
        sought.least *= if self.model.is_noisy() {
            self.costs().mean_reliability().sqrt()
        } else {
            (size as f64 / SMALL_SCREEN).max(1.0).powf(2.0 / 3.0)
        };
        let (mut new, rows, hubs) = self.with_state(|state| {
            let misfit = Misfit::new(state, self.problem);
            let (rows, (hubs, regulons)) = (all_rows / misfit.inflation(), misfit.regulons());
            Ok((misfit.programmes(sought, rows, &regulons, self.run)?, rows, hubs))
        })?;
        let most = (size / GENES_PER_PROGRAMME).min(MOST_PROGRAMMES);
        new.truncate(most.saturating_sub(self.model.programmes()));
        if new.is_empty() {
            if sought.least == 0.0 {
                self.rows = rows;
            }
            return Ok(false);
        }

        let (mut model, mut involved) = (self.model.clone(), vec![false; size]);
        for loadings in &new {
            let share = |j: usize| loadings[j].powi(2) / (model.genes[j].variance + model.noise[j]);
            let total: f64 = (0..size).map(share).sum();
            (0..size).for_each(|j| involved[j] |= share(j) > INVOLVED * total);
            programmes::add(&mut model, loadings);
        }
        // Arrows may have stood in for the new programmes, and would hide the rest of them.
        let costs = self.costs();
        for (gene, equation) in model.genes.iter_mut().enumerate().filter(|each| involved[each.0]) {
            let is_sure = |&(parent, weight): &(usize, f64)| {
                self.problem.prior.requires(parent, gene)
                    || hubs.contains(&parent)
                    || costs.support_of(parent, &[(gene, weight)]) > 4.0
            };
            let (kept, dropped): (Vec<_>, Vec<_>) =
                equation.parents.iter().partition(|each| is_sure(each));
            equation.parents = kept;
            equation.variance += dropped
                .iter()
                .map(|&(g, w)| w * w * (1.0 - self.model.noise[g]) / 2.0)
                .sum::<f64>();
        }
        self.adopt(model);
        self.refit(if self.is_thorough() { 3 } else { 2 })?;
        Ok(true)
    }

    /// Drops the programmes that hardly matter, or that have fewer genes than `least_breadth`.
    /// Returns whether it dropped any.
    pub fn drop_programmes(&mut self, least_breadth: f64) -> bool {
        let (count, model) = (self.model.programmes(), &mut self.model);
        programmes::rotate(model);
        for f in (0..count).rev() {
            if !programmes::is_needed(model, f, self.rows)
                || programmes::breadth(model, f) < least_breadth
            {
                programmes::remove(model, f);
            }
        }
        model.programmes() < count
    }

    /// Turns into arrows the programmes that are measured genes.
    pub fn hand_over(&mut self, hubs: &mut Hubs) -> Result<()> {
        let is_due = self.model.programmes() > 0;
        if is_due
            && let Some(model) =
                hubs.hand_over(self.problem, &self.model, &self.costs(), self.run)?
        {
            self.hubs.clone_from(&hubs.genes);
            self.adopt(model);
            self.refit(if self.model.is_noisy() { 3 } else { 2 })?;
        }
        Ok(())
    }

    /// Takes from the hubs the children that belong to a programme. Returns whether there were any.
    pub fn thin_hubs(&mut self) -> Result<bool> {
        let is_due = self.model.programmes() > 0;
        if is_due
            && let Some(model) = hubs::thin(self.problem, &self.model, &self.costs(), self.run)?
        {
            self.adopt(model);
            return self.refit(2).map(|()| true);
        }
        Ok(false)
    }
}
