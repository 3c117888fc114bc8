//! The order of the steps.
//!
//! Values without known noise go to the order search first, whose graph stands if nothing speaks
//! against it, and otherwise to `annealing`. Counts go there too if they are deep or of few genes,
//! and otherwise to `gathering`.

mod annealing;
mod gathering;

use super::associations::Association;
use super::fitter::Fitter;
use super::hubs::Hubs;
use super::misfit::Sought;
use super::ranking;
use super::responses::{Responses, Support};
use crate::error::Result;
use crate::graph::Dag;
use crate::prior::Prior;
use crate::search::order::Gaussian;

/// Any programme that has this many genes.
const ANY_PROGRAMME: Sought = Sought { least: 0.0, breadth: 5.0 };
/// Arrows get another chance against programmes of fewer genes than this.
const NARROW: f64 = 8.0;
/// With more candidates a gene than this, there are likely hidden causes, on which the order search
/// is slow. Among a few genes it is quick enough in any case.
const MOST_CANDIDATES: f64 = 26.0;
const FEW_GENES: usize = 128;
/// The cap on parents that keeps the order search quick if there are hidden causes after all.
const MOST_PLAIN_PARENTS: usize = 24;
/// A graph with more parents a gene than this is dense.
const DENSE: usize = 5;
/// Up to so many genes, a graph that turns out dense is left to the order search.
const MOST_DENSE_GENES: usize = 600;
/// The most of the associations that may be faint, if the model is to be taken at its word: that of
/// the order search, and that which the whole search ends with.
const MOST_FAINT: (f64, f64) = (0.04, 0.1);
/// The rounds over the mean changes: within the search, and at its end.
const ROUNDS: (usize, usize) = (4, 10);

impl<'a> Fitter<'a> {
    /// Fits the model of covariation, and returns the mean changes in its light.
    pub fn fit(&mut self) -> Result<Responses<'a>> {
        let (observed, size) = (self.problem.observed, self.model.size());
        // With a row or two per perturbation, what varies within them is mostly their dose.
        let measured = observed.perturbations.iter().filter(|each| each.source < size);
        if observed.rows < 2.0 * measured.count() as f64 {
            return self.responses(Vec::new(), ROUNDS.1);
        }
        if !self.model.is_noisy() {
            return self.fit_values(size <= FEW_GENES);
        }
        let mut hubs = self.start_from_changes()?;
        self.estimate_noise();
        if size > FEW_GENES && !self.costs().is_reliable() {
            self.gather(&mut hubs)?;
        } else {
            self.anneal(&mut hubs, false)?;
        }
        self.finish_noisy()
    }

    /// If the graph `may_be_dense`, the order search goes first whatever the candidates say.
    fn fit_values(&mut self, may_be_dense: bool) -> Result<Responses<'a>> {
        let (observed, size, empty) =
            (self.problem.observed, self.model.size(), self.model.clone());
        let candidates =
            self.problem.candidates.iter().map(Vec::len).sum::<usize>() as f64 / size as f64;
        let mut plain = None;
        if candidates <= MOST_CANDIDATES || may_be_dense {
            let most_parents = if may_be_dense { usize::MAX } else { MOST_PLAIN_PARENTS };
            let dag = plain.insert(self.plain_order(most_parents)?);
            self.adopt_arrows(&Vec::from_iter(dag.arrows()))?;
            // A dense graph can hide a programme, which only perturbations would give away.
            let is_open =
                observed.perturbations.is_empty() && self.model.arrows().len() > DENSE * size;
            if !is_open && let Some(responses) = self.if_textbook()? {
                return Ok(responses);
            }
            self.adopt(empty);
        }
        let mut hubs = self.start_from_changes()?;
        if !self.anneal(&mut hubs, plain.is_none() && size <= MOST_DENSE_GENES)? {
            *self = Self::new(self.problem, self.run);
            return self.fit_values(true);
        }
        if self.model.is_noisy() {
            return self.finish_noisy();
        }
        self.attempt(|fitter| Ok(fitter.thin_hubs()? && fitter.sweep(4).map(|()| true)?))?;
        self.attempt(Self::reorder)?;
        let is_plain = self.prefers_plain(plain)?;
        if is_plain {
            self.listen(&self.responses(Vec::new(), 0)?);
        }
        let associations = self.associations()?;
        if is_plain || self.is_calibrated() {
            let responses = self.trusting(associations.clone())?;
            if is_plain && observed.perturbations.is_empty()
                || responses.bear_out_covariation(MOST_FAINT.1)
            {
                return Ok(responses);
            }
        }
        self.responses(associations, ROUNDS.1)
    }

    fn finish_noisy(&mut self) -> Result<Responses<'a>> {
        if self.model.size() <= FEW_GENES {
            self.attempt(Self::start_from_order)?;
        }
        self.responses(self.associations()?, ROUNDS.1)
    }

    /// The result of the order search, which knows of no programmes, loops or further noise.
    fn plain_order(&self, most_parents: usize) -> Result<Dag> {
        let (problem, required) = (self.problem, self.problem.most_required());
        let prior = Prior {
            max_parents: problem.prior.max_parents.min(most_parents.max(required)),
            ..problem.prior.clone()
        };
        let method = Gaussian { score: problem.score, prior: &prior };
        Ok(method
            .search(problem.candidates, problem.ranks, problem.restarts, problem.seed, self.run)?
            .dag)
    }

    /// Whether the statistics of pairs without an arrow are about as large as chance makes them.
    fn is_calibrated(&self) -> bool {
        self.rows > 0.8 * self.problem.observed.rows
    }

    /// The mean changes, if even the faintest of these associations is taken at its word.
    fn trusting(&self, associations: Vec<Association>) -> Result<Responses<'a>> {
        let mut responses = self.responses(associations, 0)?;
        responses.trust_faint_associations();
        responses.settle(ROUNDS.1, self.run).map(|()| responses)
    }

    /// The mean changes, if they and the covariation leave nothing to add to the present graph.
    fn if_textbook(&mut self) -> Result<Option<Responses<'a>>> {
        self.listen(&self.responses(Vec::new(), 0)?);
        let (model, responses) = (self.model.clone(), self.trusting(self.associations()?)?);
        if self.run.expired() {
            return Ok(Some(responses));
        }
        let fits = responses.bear_out_covariation(MOST_FAINT.0)
            && responses.are_announced()
            && !self.add_programmes(ANY_PROGRAMME)?
            && self.is_calibrated();
        self.rows = self.problem.observed.rows;
        self.adopt(model);
        Ok(fits.then_some(responses))
    }

    /// Takes the required arrows and those that the mean changes show on their own, and returns
    /// the record of hubs that those changes will judge.
    fn start_from_changes(&mut self) -> Result<Hubs> {
        let responses = self.responses(Vec::new(), ROUNDS.0)?;
        self.listen(&responses);
        let (ranked, size) = (ranking::rank(self.problem, &responses), self.model.size());
        let measured = ranked.arrows[..ranked.selected].iter().filter(|arrow| arrow.source < size);
        // A gene that responds to very many perturbations would start with as many parents.
        let mut room = vec![12.max(self.problem.most_required()); size];
        let within = measured.filter(|arrow| {
            room[arrow.target].checked_sub(1).map(|left| room[arrow.target] = left).is_some()
        });
        self.adopt_arrows(&Vec::from_iter(within.map(|arrow| (arrow.source, arrow.target))))?;
        Ok(Hubs::new(Support::new(&responses)))
    }

    fn listen_again(&mut self) -> Result<Responses<'a>> {
        let responses = self.responses(self.associations()?, ROUNDS.0)?;
        self.listen(&responses);
        Ok(responses)
    }

    /// Tries arrows in place of the narrow programmes.
    fn try_without_narrow(&mut self) -> Result<()> {
        self.attempt(|fitter| Ok(fitter.drop_programmes(NARROW) && fitter.sweep(4).map(|()| true)?))
    }

    /// Lets the order search, whose moves reach further than a sweep's, improve the arrows.
    fn reorder(&mut self) -> Result<bool> {
        let (hidden, start) =
            (self.hidden()?, Dag::without_loops(self.model.size(), &self.model.arrows())?);
        let deconfounded = self.deconfounded(&hidden);
        let inflation = self.problem.observed.rows / self.rows.min(self.most_rows);
        let dag = deconfounded.search(&start, inflation, self.run)?;
        let model = deconfounded.equations(&dag);
        self.adopt(model);
        self.refit(2)?;
        self.sweep(4).map(|()| true)
    }

    /// Starts again from the order search's graph, which is often the better start among few genes.
    fn start_from_order(&mut self) -> Result<bool> {
        self.adopt_arrows(&Vec::from_iter(self.plain_order(MOST_PLAIN_PARENTS)?.arrows()))?;
        self.refit(3)?;
        self.sweep(4).map(|()| true)
    }

    /// Takes the order search's own graph, and says so, if that is the better model. Programmes can
    /// stand in for a dense graph, which alone makes that search worth its time here.
    fn prefers_plain(&mut self, plain: Option<Dag>) -> Result<bool> {
        let size = self.model.size();
        if plain.is_none() && self.model.arrows().len() < DENSE * size || self.run.expired() {
            return Ok(false);
        }
        let dag = if let Some(dag) = plain { dag } else { self.plain_order(usize::MAX)? };
        let (old, before) = (self.model.clone(), self.cost()?);
        let none = faer::Mat::zeros(size, 0);
        self.adopt(self.deconfounded(&none).equations(&dag));
        let is_better = self.cost()? < before;
        if !is_better {
            self.adopt(old);
        }
        Ok(is_better)
    }
}
