//! The network method: a graph that may have loops, with hidden programmes, from both the mean
//! changes and the covariation.
//!
//! The model is x = xB + fL + e + s, measured as y = x + m. B holds the arrows, f the programmes, e
//! each gene's own variation, s a perturbation's push and m the noise. It is fitted in two halves,
//! each of which lends the other its evidence.
//!
//! | Half | Reads | Gives | Modules |
//! |---|---|---|---|
//! | Covariation | The correlations within perturbations | Programmes, noise and *associations*: arrows if all covariation is causal | `schedule` orders the steps of `fitter`, `hidden` and `hubs`; `cavity` has the likelihood |
//! | Responses | Each perturbation's mean changes | *Support* for or against arrows, how far to trust associations, and each arrow's probability | `responses` |

mod associations;
mod cavity;
mod costs;
mod equations;
mod fitter;
mod hidden;
mod hubs;
mod misfit;
mod noise;
mod observed;
mod ordering;
mod outcome;
mod pace;
mod posterior;
mod programmes;
mod ranking;
mod reach;
mod responses;
mod reversal;
mod schedule;
mod selection;
mod state;
mod sweep;
#[cfg(test)]
mod tests;
mod together;

pub use observed::{Measured, Observed, Perturbation};
pub use outcome::Outcome;
pub use responses::Arrow;

use crate::error::Result;
use crate::prior::Prior;
use crate::run::Run;
use crate::score::GaussianScore;
use fitter::Fitter;

/// The median of χ² with one degree of freedom.
const MEDIAN_SQUARE: f64 = 0.455;

pub struct Problem<'a> {
    pub observed: &'a Observed,
    pub prior: &'a Prior,
    /// The factor on the cost of every arrow.
    pub penalty: f64,
    /// The rest is for the order search; see its own `Problem`.
    pub score: &'a GaussianScore,
    pub candidates: &'a [Vec<usize>],
    pub ranks: &'a [usize],
    pub restarts: usize,
    pub seed: u64,
}

impl Problem<'_> {
    /// The genes, and then the unmeasured targets.
    fn nodes(&self) -> usize {
        let sources = self.observed.perturbations.iter().map(|each| each.source + 1);
        sources.fold(self.observed.genes(), usize::max)
    }

    fn allows(&self, source: usize, target: usize) -> bool {
        if source < self.observed.genes() {
            self.prior.allows(source, target)
        } else {
            self.prior.regulated[target]
        }
    }

    /// The most parents that are required of one gene.
    fn most_required(&self) -> usize {
        self.prior.required.iter().map(Vec::len).max().unwrap_or(0)
    }
}

pub fn search(problem: &Problem, run: &Run) -> Result<Outcome> {
    let mut fitter = Fitter::new(problem, run);
    let responses = fitter.fit()?;
    Ok(Outcome::new(problem, &fitter.model, &responses, !run.expired()))
}
