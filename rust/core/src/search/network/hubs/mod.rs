//! Measured regulators among the programmes.
//!
//! A gene with many targets, a *hub*, looks like a programme. Its arrows are then a sparse vector in
//! the span of the loadings. `span` finds that vector, this module decides whose it is, and
//! `handover` turns it into arrows.

mod handover;
mod span;

use faer::Col;
use rayon::prelude::*;

use super::Problem;
use super::costs::Costs;
use super::equations::Equations;
use super::responses::Support;
use super::state::strongest;
use crate::error::Result;
use crate::run::Run;
use span::{Regulon, Span};

pub use handover::thin;

/// A gene may be a hub if its children follow this share of its true variance.
const LEAST_SHARE: f64 = 0.6;
/// Without noise a gene needs this share, or the second if its perturbation moves the children.
const EXACT: (f64, f64) = (0.9, 0.8);
/// With noise it needs this share, and more the more such claims fail. At `MOST_DOUBT` none will do.
const NOISY: f64 = 0.65;
const MOST_DOUBT: f64 = 0.75;
/// Less is enough if its perturbation moves the children, unless it is a hub already.
const NOISY_IF_SHOWN: f64 = 0.3;
const NOISY_AGAIN: f64 = 0.75;
/// An untested hub has at most so many children, or a quarter of all genes.
const MOST_UNTESTED: usize = 120;
/// A perturbation shows a hub if the children change by this share of what their weights foretell,
/// and refutes it if they clearly change by less than the second share.
const SLOPES: (f64, f64) = (0.6, 0.8);

/// A gene as the cause of a regulon.
struct Claim {
    regulon: Regulon,
    /// The share of the gene's true variance that its children follow.
    share: f64,
    /// Whether perturbing the gene moved its children, if that can be told.
    verdict: Option<bool>,
}

/// The hubs so far, and how the claims to be one have fared.
pub struct Hubs {
    pub genes: Vec<usize>,
    /// The mean changes with no programme taken out, since a programme may be a hub.
    changes: Support,
    confirmed: usize,
    refuted: usize,
}

impl Hubs {
    pub fn new(changes: Support) -> Self {
        Self { genes: Vec::new(), changes, confirmed: 0, refuted: 0 }
    }

    /// `model` with arrows in place of the programmes that are measured genes, if there are any.
    pub fn hand_over(
        &mut self,
        problem: &Problem,
        model: &Equations,
        costs: &Costs,
        run: &Run,
    ) -> Result<Option<Equations>> {
        let span = Span::new(problem, model, costs.rows);
        let suspects = self.suspects(problem, &span).into_par_iter();
        let suspects = suspects.filter(|_| !run.expired());
        let claims = suspects.map(|gene| run.check().map(|()| self.claim(&span, gene)));
        let mut claims: Vec<Claim> = claims.filter_map(Result::transpose).collect::<Result<_>>()?;
        let if_shown = if model.is_noisy() { NOISY_IF_SHOWN } else { EXACT.1 };
        claims.retain(|each| {
            let least = if each.verdict == Some(true) { if_shown } else { LEAST_SHARE };
            let is_again = model.is_noisy() && self.genes.contains(&each.regulon.gene);
            each.share > if is_again { NOISY_AGAIN } else { least }
        });
        keep_unrivalled(&mut claims, &span);
        let doubt = self.doubt(&claims);
        let noisy = NOISY + (1.0 - NOISY) * (doubt / MOST_DOUBT).powi(2);
        let least = if !costs.is_reliable() {
            noisy
        } else if model.is_noisy() {
            noisy.min(EXACT.0)
        } else {
            EXACT.0
        };
        let most = MOST_UNTESTED.max(model.size() / 4);
        let is_believed = |each: &Claim| each.share > least && each.regulon.children.len() < most;
        claims.retain(|each| each.verdict.unwrap_or_else(|| is_believed(each)));
        let regulons = Vec::from_iter(claims.into_iter().map(|each| each.regulon));
        self.genes.extend(regulons.iter().map(|each| each.gene));
        Ok((!regulons.is_empty()).then(|| handover::with_arrows(model, regulons, costs)))
    }

    /// The genes whose perturbation runs along their own programmes, and those that the programmes
    /// leave least of. The perturbed ones among the latter show how often that misleads.
    fn suspects(&self, problem: &Problem, span: &Span) -> Vec<usize> {
        let (size, count) = span.scaled.shape();
        let regulators = (0..size).filter(|&gene| problem.prior.regulators[gene]);
        let mut genes = Vec::from_iter(regulators.map(|gene| (span.explained(gene), gene)));
        let echo = |&(share, gene): &(f64, usize)| {
            let echo = (share > NOISY_IF_SHOWN).then(|| self.changes.echo(gene, &span.scaled));
            echo.filter(|&z| z > 2.0).map(|z| (z, gene))
        };
        let mut suspects = strongest(genes.par_iter().filter_map(echo).collect(), count);
        genes.retain(|&(share, gene)| {
            share > LEAST_SHARE && !span.has_own_variation(gene) && !suspects.contains(&gene)
        });
        let (tested, untested) = genes.into_iter().partition(|each| self.changes.covers(each.1));
        suspects.extend(strongest(untested, 5 + count));
        suspects.extend(strongest(tested, count / 2));
        suspects
    }

    fn claim(&self, span: &Span, gene: usize) -> Option<Claim> {
        let regulon = span.regulon(gene)?;
        let clear = span.clear_children(&regulon);
        let verdict = self.changes.slope(gene, &clear).and_then(|(slope, error)| {
            let is_shown = slope > SLOPES.0 && slope > 3.0 * error;
            (is_shown || slope + 2.0 * error < SLOPES.1).then_some(is_shown)
        });
        (clear.len() >= 4).then(|| Claim { share: span.followed(gene, &clear), regulon, verdict })
    }

    /// The share of claims that are expected to fail, as the perturbed genes show it. Without them
    /// no claim is believed, since among many genes every hidden cause has a near perfect marker.
    fn doubt(&mut self, claims: &[Claim]) -> f64 {
        let count = |verdict: bool| {
            let is_such = |each: &&Claim| each.verdict == Some(verdict) && each.share > LEAST_SHARE;
            claims.iter().filter(is_such).count()
        };
        self.confirmed = self.confirmed.max(count(true));
        self.refuted = self.refuted.max(count(false));
        (self.refuted as f64 + 2.0 * MOST_DOUBT) / (self.confirmed + self.refuted + 2) as f64
    }
}

/// A hub's children find its regulon too, so each regulon goes to its best claim alone.
fn keep_unrivalled(claims: &mut Vec<Claim>, span: &Span) {
    let merit = |each: &Claim| {
        each.share + if each.verdict == Some(true) { LEAST_SHARE - NOISY_IF_SHOWN } else { 0.0 }
    };
    claims.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
    let mut taken: Vec<Col<f64>> = Vec::new();
    claims.retain(|each| {
        let mut left = &span.scaled * &each.regulon.direction;
        left /= left.norm_l2();
        for other in &taken {
            left -= other * (other.transpose() * &left);
        }
        let is_new = left.squared_norm_l2() > 0.5;
        taken.extend((is_new && each.verdict != Some(false)).then(|| &left / left.norm_l2()));
        is_new
    });
}
