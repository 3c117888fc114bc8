//! The steps for genes that are measured well.
//!
//! Greedy changes of parents go astray when they trust all the covariation at once, since any
//! missing arrow or programme then pays for dozens of false ones. So the search starts from the
//! arrows that perturbations show, and admits ever weaker covariation, as in deterministic annealing
//! (Rose 1998). Before each stage it takes out the programmes that would pass for arrows in it.

use rustc_hash::FxHashSet;

use super::ANY_PROGRAMME;
use crate::error::Result;
use crate::search::network::fitter::Fitter;
use crate::search::network::hubs::Hubs;
use crate::search::network::misfit::Sought;
use crate::search::network::responses::Responses;

/// For each stage: the least eigenvalue of a new programme, the rows that the covariation counts
/// for, and the most sweeps. In the last, an arrow needs a partial correlation of about 0.04.
const STAGES: [(f64, f64, usize); 5] =
    [(4.0, 300.0, 3), (2.0, 700.0, 3), (1.0, 2_000.0, 4), (0.5, 5_000.0, 4), (0.0, 12_000.0, 4)];
/// The programmes that are sought where perturbations have refuted arrows.
const SMALL_PROGRAMME: Sought = Sought { least: 0.0, breadth: 3.5 };
/// So many parents a gene at any stage suggest a dense graph.
const EARLY_DENSE: usize = 4;
/// Where it is safe, programmes are taken out down to this share of a stage's eigenvalue.
const HASTE: f64 = 0.3;
/// The most passes that add programmes before a stage.
const PASSES: usize = 2;

impl Fitter<'_> {
    /// Returns false if it `gives_way` to the order search, because the graph turns out dense.
    pub(super) fn anneal(&mut self, hubs: &mut Hubs, gives_way: bool) -> Result<bool> {
        self.run.begin("fitting the network", STAGES.len() + 1);
        let size = self.model.size();
        let perturbed =
            self.problem.observed.perturbations.iter().filter(|each| each.source < size).count();
        for (stage, (least, most_rows, sweeps)) in STAGES.into_iter().enumerate() {
            if stage == 2 || stage == 4 {
                self.listen_again()?;
            }
            // Until the programmes are out, they would pass for noise where there is none.
            if self.model.is_noisy() && stage == 0 {
                self.refit(2)?;
            } else if self.model.is_noisy() || stage > 2 {
                self.estimate_noise();
            }
            self.revise_programmes(Sought { least, ..ANY_PROGRAMME }, hubs)?;
            // Going further at once risks taking hubs for programmes. That risk is small if nearly
            // all of them are known from their perturbations, or if those show hardly any.
            if 5 * perturbed > 4 * size || perturbed > 0 && self.costs().confirmed_hubs() < 2 {
                self.revise_programmes(Sought { least: HASTE * least, ..ANY_PROGRAMME }, hubs)?;
            }
            if stage >= 2 {
                self.thin_hubs()?;
            }
            self.most_rows = most_rows;
            self.sweep(if self.is_thorough() { sweeps } else { sweeps - 1 })?;
            self.run.advance(1);
            if self.run.expired() {
                return Ok(true);
            }
            if gives_way && self.model.arrows().len() > EARLY_DENSE * size {
                return Ok(false);
            }
        }
        if self.is_thorough() {
            self.estimate_noise();
            let responses = self.listen_again()?;
            self.attempt(|fitter| {
                if !fitter.drop_refuted(&responses) {
                    return Ok(false);
                }
                fitter.refit(2)?;
                fitter.revise_programmes(SMALL_PROGRAMME, hubs)?;
                fitter.sweep(4).map(|()| true)
            })?;
            self.try_without_narrow()?;
        }
        Ok(true)
    }

    fn revise_programmes(&mut self, sought: Sought, hubs: &mut Hubs) -> Result<()> {
        for _ in 0..PASSES {
            let before = self.model.programmes();
            let added = self.add_programmes(sought)?;
            self.drop_programmes(0.0);
            self.hand_over(hubs)?;
            if !added || !self.is_thorough() && self.model.programmes() < before + 8 {
                break;
            }
        }
        Ok(())
    }

    /// Drops the arrows that perturbations speak against, in both directions, and those that could
    /// not be tested if the tested ones mostly fail. Returns whether there were any.
    fn drop_refuted(&mut self, responses: &Responses) -> bool {
        let arrows = responses.arrows().into_iter().filter(|arrow| arrow.log_odds > -1.0);
        let likely =
            FxHashSet::from_iter(arrows.flat_map(|a| [(a.source, a.target), (a.target, a.source)]));
        let (mut model, costs) = (self.model.clone(), self.costs());
        for (gene, equation) in model.genes.iter_mut().enumerate() {
            equation.parents.retain(|&(parent, _)| {
                likely.contains(&(parent, gene))
                    || self.problem.prior.requires(parent, gene)
                    || !costs.is_perturbed(parent) && costs.is_trusted()
            });
        }
        let dropped = model.arrows().len() < self.model.arrows().len();
        self.adopt(model);
        dropped
    }
}
