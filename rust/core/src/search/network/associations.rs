//! The arrows that covariation suggests, each weighed against its rivals: no arrow, another
//! parent in its place, and the opposite direction.

use rayon::prelude::*;

use super::selection::{FAR_BEHIND, Selection};
use super::state::State;
use crate::error::Result;
use crate::run::Run;

/// The probabilities that a noisy, untested hub is the cause that it seems to be.
const DOUBTFUL: f64 = 0.4;
const BELIEVED: f64 = 0.75;
/// The most of a hub's weights that may lie in the span of the loadings.
const MOST_OVERLAP: f64 = 0.5;

#[derive(Clone, Copy, Debug)]
pub struct Association {
    pub source: usize,
    pub target: usize,
    pub weight: f64,
    /// The variance of the weight's estimate.
    pub doubt: f64,
    /// The squared partial correlation of the true values.
    pub strength: f64,
    /// The probability of the arrow if all covariation is causal. It leaves out what the source's
    /// own perturbation says.
    pub probability: f64,
}

/// Sorted by source and target. `hubs` have already been told from hidden causes.
pub fn weigh(state: &State, hubs: &[usize], run: &Run) -> Result<Vec<Association>> {
    let genes = (0..state.model.size()).into_par_iter();
    let each = genes.map_init(Vec::new, |scores, gene| {
        run.check().map(|()| of_gene(state, gene, scores, !run.expired()))
    });
    let mut all = each.collect::<Result<Vec<_>>>()?.concat();
    all.sort_by(|a, b| {
        (a.source, a.target)
            .cmp(&(b.source, b.target))
            .then(b.probability.total_cmp(&a.probability))
    });
    all.dedup_by_key(|each| (each.source, each.target));
    let belief = beliefs(state, hubs);
    all.iter_mut().for_each(|each| each.probability *= belief[each.source]);
    Ok(all)
}

/// For each gene, the probability that it is the cause that it seems to be. A noisy, unperturbed hub
/// is placed by its children rather than by its own measurement, and may stand in for a sibling or
/// a hidden cause. It is believed if it is one of `hubs`, or else if other hubs have been confirmed
/// and its children are not those of the programmes.
fn beliefs(state: &State, hubs: &[usize]) -> Vec<f64> {
    let State { model, costs, .. } = state;
    if !model.is_noisy() {
        return vec![1.0; model.size()];
    }
    let (span, has_record) = (model.loadings().qr().compute_thin_Q(), costs.confirmed_hubs() >= 2);
    let belief = |(gene, children): (usize, &Vec<(usize, f64)>)| {
        let along = |f: usize| {
            children.iter().map(|&(child, weight)| weight * span[(child, f)]).sum::<f64>().powi(2)
        };
        let overlap = || {
            (0..span.ncols()).map(along).sum::<f64>()
                / children.iter().map(|each| each.1.powi(2)).sum::<f64>()
        };
        if children.len() < 5 || costs.is_perturbed(gene) {
            return 1.0;
        }
        let is_doubtful = !has_record && costs.reliability[gene] < 0.5 || overlap() > MOST_OVERLAP;
        if is_doubtful && !hubs.contains(&gene) { DOUBTFUL } else { BELIEVED }
    };
    model.children().iter().enumerate().map(belief).collect()
}

/// Turning arrows round is the costly part, so it is left out unless there `is_time`.
fn of_gene(state: &State, gene: usize, scores: &mut Vec<f64>, is_time: bool) -> Vec<Association> {
    let (cavity, rows) = (state.cavity(gene, scores), state.costs.rows);
    let present = &state.model.genes[gene];
    let selection = Selection::new(&cavity, state.costs, gene, present.sources());
    let mut steps = Vec::new();
    selection.steps(FAR_BEHIND * (rows / state.costs.most_rows).max(1.0), |step| steps.push(step));
    let reliability = |gene: usize| state.costs.reliability[gene].max(0.05);
    let scale = |slot: Option<usize>| {
        slot.map_or(1.0, |slot| state.costs.tempering((cavity.genes[slot], gene)))
    };
    steps.iter_mut().for_each(|step| step.change /= scale(step.dropped.or(step.added)));
    let odds = |change: f64| (-change / 2.0).min(30.0).exp();
    let association = |source: usize,
                       target: usize,
                       (weight, doubt): (f64, f64),
                       probability: f64,
                       support: f64| {
        let kept = probability * odds(support / state.costs.tempering((source, target)));
        let probability = kept / (kept + (1.0 - probability).max(0.0));
        Association {
            source,
            target,
            weight,
            doubt: doubt / rows,
            strength: weight * weight / doubt / (reliability(source) * reliability(target)),
            probability,
        }
    };
    let (mut found, mut shares) = (Vec::new(), vec![0.0; cavity.genes.len()]);
    for parent in present.sources() {
        let slot = cavity.slot(parent);
        let rivals = steps.iter().filter(|step| step.dropped == Some(slot));
        let may_turn = is_time && state.model.genes[parent].weight(gene).is_none();
        let mut reversal = may_turn.then(|| state.reversal(parent, gene)).flatten();
        reversal.iter_mut().for_each(|change| change.gain /= scale(Some(slot)));
        let turned = reversal.as_ref().map_or(f64::INFINITY, |change| -change.gain);
        // All odds are against the best rival, which can be far ahead of the arrow.
        let best = rivals.clone().map(|step| step.change).fold(turned.min(0.0), f64::min);
        let (kept, reversed) = (odds(-best), odds(turned - best));
        let total =
            kept + reversed + rivals.clone().map(|step| odds(step.change - best)).sum::<f64>();
        for (added, step) in rivals.filter_map(|step| Some((step.added?, step))) {
            shares[added] += odds(step.change - best) / total;
        }
        let (weight, doubt) = selection.estimate(slot);
        found.push(association(
            parent,
            gene,
            (weight, doubt),
            kept / total,
            selection.support(slot),
        ));
        if let Some(change) = reversal.filter(|change| change.gain > -FAR_BEHIND) {
            let equation = &change.equations[1].1;
            let back = equation.weight(gene).unwrap_or(0.0);
            let support = state.costs.support((gene, parent), back, equation.others(gene));
            let estimate = (back, doubt * (back / weight).powi(2));
            found.push(association(gene, parent, estimate, reversed / total, support));
        }
    }
    for step in steps.iter().filter(|step| step.dropped.is_none()) {
        shares[step.added.expect("a step adds or drops")] += 1.0 / (1.0 + 1.0 / odds(step.change));
    }
    for (slot, &share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
        let (source, estimate) = (cavity.genes[slot], selection.estimate(slot));
        found.push(association(source, gene, estimate, share.min(0.9), selection.support(slot)));
    }
    found.retain(|each| each.strength.is_finite() && each.probability.is_finite());
    found
}
