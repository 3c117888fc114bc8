//! A model with all that follows from it, and the candidate parents that this suggests.

use super::cavity::Cavity;
use super::costs::Costs;
use super::equations::Equations;
use super::posterior::Posterior;
use super::reach::Reach;

/// The squared score statistic that makes a gene a candidate.
const LEAST_SCORE: f64 = 6.0;
/// The most new candidates that screening offers a gene.
const SCREENED: usize = 8;
/// The most of its grandparents that a gene is offered.
const GRANDPARENTS: usize = 12;

pub struct State<'a> {
    pub model: &'a Equations,
    pub posterior: &'a Posterior<'a>,
    pub reach: &'a Reach,
    pub costs: &'a Costs<'a>,
    /// Further candidates for each gene.
    pub nominated: &'a [Vec<usize>],
    /// Each gene's signal, given the programmes.
    signal: Vec<f64>,
}

impl<'a> State<'a> {
    pub fn new(
        model: &'a Equations,
        posterior: &'a Posterior,
        reach: &'a Reach,
        costs: &'a Costs,
        nominated: &'a [Vec<usize>],
    ) -> Self {
        // The programmes are all but uncorrelated, so their shares simply add up.
        let left = |gene: usize| {
            let share = |f: usize| posterior.at(gene, f).0.powi(2) / posterior.at(f, f).0;
            let all = posterior.at(gene, gene).0;
            let shared: f64 = (model.size()..).take(model.programmes()).map(share).sum();
            (all - shared).max(0.05 * all)
        };
        let signal = (0..model.size()).map(left).collect();
        Self { model, posterior, reach, costs, nominated, signal }
    }

    /// The deviance, with the costs of all arrows.
    pub fn cost(&self) -> f64 {
        let arrows = |(gene, equation)| {
            self.costs.of_parents(gene, equation, |parent| self.reach.at(gene, parent))
        };
        self.costs.rows * (self.posterior.deviance - 2.0 * self.reach.ln_determinant)
            + self.model.genes.iter().enumerate().map(arrows).sum::<f64>()
    }

    /// The variance that the model expects of a gene's ê / ψ.
    pub fn precision(&self, gene: usize) -> f64 {
        let (contrast, variance) = (self.model.contrast(gene), self.model.genes[gene].variance);
        (1.0 - self.posterior.doubt_of(contrast) / variance).max(1e-9) / variance
    }

    /// The genes with the largest score statistics for being a further parent of `gene`.
    fn screened(&self, gene: usize, scores: &mut Vec<f64>) -> Vec<usize> {
        let equation = &self.model.genes[gene];
        scores.clear();
        scores.resize(self.model.size(), 0.0);
        let contrast = self.model.contrast(gene).map(|(a, c)| (a, c / equation.variance));
        self.posterior.add_products(contrast, scores);
        self.reach.row(gene).for_each(|(below, effect)| scores[below] -= effect);
        let least = LEAST_SCORE * self.costs.tempering((gene, gene)).sqrt() * self.precision(gene)
            / self.costs.rows;
        let mut strong = Vec::new();
        for (other, (score, signal)) in scores.iter().zip(&self.signal).enumerate() {
            if score * score > least * signal {
                strong.push((score * score / signal, other));
            }
        }
        strong.retain(|&(_, other)| {
            self.costs.prior.allows(other, gene) && equation.weight(other).is_none()
        });
        strongest(strong, SCREENED)
    }

    /// The cavity of `gene`, over all that might be its parents.
    pub fn cavity(&self, gene: usize, scores: &mut Vec<f64>) -> Cavity<'a> {
        let equation = &self.model.genes[gene];
        let above = |&(parent, weight): &(usize, f64)| {
            self.model.genes[parent].parents.iter().map(move |&(up, w)| ((w * weight).abs(), up))
        };
        let mut genes = self.screened(gene, scores);
        genes.extend(strongest(equation.parents.iter().flat_map(above).collect(), GRANDPARENTS));
        genes.extend(equation.sources().chain([gene]).chain(self.nominated[gene].iter().copied()));
        let mut cavity = self.cavity_over(genes);
        cavity.remove(gene, equation);
        cavity
    }

    pub fn cavity_over(&self, mut genes: Vec<usize>) -> Cavity<'a> {
        genes.sort_unstable();
        genes.dedup();
        Cavity::new(self.model, self.posterior, self.reach, genes)
    }
}

/// The genes with the `most` largest values.
pub fn strongest(mut ranked: Vec<(f64, usize)>, most: usize) -> Vec<usize> {
    if ranked.len() > most {
        ranked.select_nth_unstable_by(most, |a, b| b.0.total_cmp(&a.0));
        ranked.truncate(most);
    }
    ranked.into_iter().map(|each| each.1).collect()
}
