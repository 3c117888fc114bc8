//! The steps for many genes that are measured poorly.
//!
//! A noisy hub is known mostly from its children, so a wrong set of children makes a hidden cause of
//! it, and no change of one gene's parents undoes that. So the programmes first gather all that many
//! genes share, hubs included. Only then are the hubs told apart, and the other arrows sought.

use super::{ANY_PROGRAMME, NARROW};
use crate::error::Result;
use crate::search::network::equations::Equations;
use crate::search::network::fitter::Fitter;
use crate::search::network::hubs::Hubs;
use crate::search::network::misfit::Sought;

/// The least eigenvalue of the programmes that are gathered first, and the most passes.
const GATHERED: (f64, usize) = (0.5, 5);
/// For each stage: the rows that the covariation counts for, and the fewest genes of a programme.
const STAGES: [(f64, f64); 3] = [(5_000.0, NARROW), (12_000.0, NARROW), (12_000.0, 0.0)];
const SWEEPS: usize = 3;
/// With no programme, and under one arrow in so many genes, further stages have nothing to mend.
const BARE: usize = 20;

impl Fitter<'_> {
    pub(super) fn gather(&mut self, hubs: &mut Hubs) -> Result<()> {
        self.run.begin("fitting the network", STAGES.len() + 2);
        // The arrows that perturbations show have served to estimate the noise.
        let mut model = Equations::empty(self.model.noise.clone());
        for (gene, required) in model.genes.iter_mut().zip(&self.problem.prior.required) {
            required.iter().for_each(|&parent| gene.add_parent(parent, 0.0));
        }
        self.adopt(model);
        for _ in 0..GATHERED.1 {
            if !self.add_programmes(Sought { least: GATHERED.0, ..ANY_PROGRAMME })? {
                break;
            }
        }
        self.run.advance(1);

        for (stage, (most_rows, breadth)) in STAGES.into_iter().enumerate() {
            // Early caution guards against what the programmes may have left.
            self.most_rows = if self.model.programmes() > 0 { most_rows } else { STAGES[2].0 };
            if stage > 0 {
                self.listen_again()?;
                self.add_programmes(ANY_PROGRAMME)?;
                if self.noise_level == 0.0 {
                    self.estimate_noise();
                    self.refit(1)?;
                }
            }
            self.hand_over(hubs)?;
            if stage > 0 {
                self.thin_hubs()?;
            }
            self.drop_programmes(breadth);
            self.estimate_noise();
            self.refit(1)?;
            self.sweep(SWEEPS)?;
            self.run.advance(1);
            let is_bare = self.model.programmes() == 0
                && BARE * self.model.arrows().len() < self.model.size();
            if is_bare || self.run.expired() {
                return Ok(());
            }
        }
        if self.is_thorough() {
            self.try_without_narrow()?;
        }
        self.refit(2)
    }
}
