//! From the evidence to the graph, and to the candidates past it.

use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Problem;
use super::responses::{Arrow, Responses};
use crate::graph::reached;

/// A change with a larger z-score is a strong response.
const STRONG: f64 = 5.0;
/// The candidates that are kept past the graph: so many, and so many more for each gene.
const PAST_THE_CUT: (usize, usize) = (10_000, 10);

pub struct Ranking {
    /// Best first, but the `selected` ones before all others.
    pub arrows: Vec<Arrow>,
    pub selected: usize,
    /// For each arrow, whether the opposite direction is a serious rival.
    pub is_open: Vec<bool>,
    children: Vec<Vec<usize>>,
}

pub fn rank(problem: &Problem, responses: &Responses) -> Ranking {
    let mut arrows = responses.calibrated();
    arrows.retain(|arrow| arrow.weight.is_finite() && !arrow.log_odds.is_nan());
    require(problem, &mut arrows);
    let order = |a: &Arrow, b: &Arrow| {
        b.log_odds.total_cmp(&a.log_odds).then(b.weight.abs().total_cmp(&a.weight.abs()))
    };
    arrows.par_sort_by(order);
    let (mut kept, rivals) = select(problem, &arrows);
    let mut children = vec![Vec::new(); problem.nodes()];
    for (arrow, _) in arrows.iter().zip(&kept).filter(|each| *each.1) {
        children[arrow.source].push(arrow.target);
    }

    let entries = entries(problem, responses, &mut children);
    let places =
        FxHashMap::from_iter(entries.iter().map(|arrow| ((arrow.source, arrow.target), *arrow)));
    let is_entry = |arrow: &Arrow| places.contains_key(&(arrow.source, arrow.target));
    let (mut graph, mut rest) =
        (Vec::from_iter(entries.iter().map(|&arrow| (arrow, false))), Vec::new());
    for ((mut arrow, kept), rival) in arrows.into_iter().zip(kept.drain(..)).zip(rivals) {
        // Two rival directions exclude each other.
        if !kept && rival > 0.5 && arrow.log_odds > 0.0 {
            arrow.log_odds = (1.0 / rival - 1.0).max(1e-12).ln();
        }
        if !is_entry(&arrow) {
            if kept { &mut graph } else { &mut rest }
                .push((arrow, rival > 0.1 * arrow.probability()));
        }
    }
    graph.sort_by(|a, b| order(&a.0, &b.0));
    rest.sort_by(|a, b| order(&a.0, &b.0));
    let selected = graph.len();
    rest.truncate(PAST_THE_CUT.0 + PAST_THE_CUT.1 * problem.observed.genes());
    let (arrows, is_open) = graph.into_iter().chain(rest).unzip();
    Ranking { arrows, selected, is_open, children }
}

/// Makes the required arrows certain.
fn require(problem: &Problem, arrows: &mut Vec<Arrow>) {
    let mut missing = problem.prior.required.clone();
    for arrow in arrows.iter_mut() {
        if let Some(place) = missing[arrow.target].iter().position(|&parent| parent == arrow.source)
        {
            missing[arrow.target].swap_remove(place);
            arrow.log_odds = f64::INFINITY;
        }
    }
    for (target, sources) in missing.into_iter().enumerate() {
        let arrow = |source| Arrow {
            source,
            target,
            weight: 0.0,
            doubt: 0.0,
            log_odds: f64::INFINITY,
            shown: false,
        };
        arrows.extend(sources.into_iter().map(arrow));
    }
}

/// Whether each of the sorted `arrows` is likelier than not, and the probability of its opposite
/// where the two are rivals. A likely link whose direction is open is kept in the likelier one.
fn select(problem: &Problem, arrows: &[Arrow]) -> (Vec<bool>, Vec<f64>) {
    let likely = arrows.iter().take_while(|arrow| arrow.log_odds > -6.0);
    let places = FxHashMap::from_iter(
        likely.zip(0..).map(|(a, place): (_, usize)| ((a.source, a.target), place)),
    );
    let mut room = vec![problem.prior.max_parents; problem.observed.genes()];
    let decide = |(place, arrow): (usize, &Arrow)| {
        let back = places.get(&(arrow.target, arrow.source)).copied();
        let rival = back
            .filter(|&back| !(arrow.shown && arrows[back].shown))
            .map_or(0.0, |back| arrows[back].probability());
        let lent = if back.is_some_and(|back| back > place) { rival } else { 0.0 };
        let is_beaten = rival > 0.5
            && back.is_some_and(|back| back < place)
            && !arrow.shown
            && arrow.log_odds.is_finite();
        let is_kept = arrow.probability() + lent > 0.5 && !is_beaten && room[arrow.target] > 0;
        room[arrow.target] -= usize::from(is_kept);
        (is_kept, rival)
    };
    arrows.iter().enumerate().map(decide).unzip()
}

/// Arrows to the strong responders that no path reaches, which are added to `children`. Genes in a
/// loop can account for each other's changes with no arrow that leads into it.
fn entries(problem: &Problem, responses: &Responses, children: &mut [Vec<usize>]) -> Vec<Arrow> {
    let (mut found, mut parents) = (Vec::new(), vec![0; children.len()]);
    children.iter().flatten().for_each(|&child| parents[child] += 1);
    let mut rows = Vec::from_iter(responses.rows.iter().zip(&problem.observed.perturbations));
    // In a small screen less is beyond chance, whose largest of n z-scores is about √(2 ln n).
    let tests = (rows.len() * problem.observed.genes()) as f64;
    let least = ((2.0 * tests.ln()).sqrt() + 0.3).min(STRONG);
    // Those with few responders lie downstream, and others may reach theirs through them.
    rows.sort_by_key(|(row, each)| (row.responders.len(), problem.ranks.get(each.source)));
    for (row, each) in rows {
        let mut strong = Vec::from_iter(
            row.responders
                .iter()
                .filter(|(gene, z)| z.abs() > least && problem.allows(each.source, *gene)),
        );
        strong.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let mut below =
            if strong.is_empty() { FixedBitSet::new() } else { descendants(children, each.source) };
        for &(target, z) in strong {
            if !below[target] && parents[target] < problem.prior.max_parents {
                children[each.source].push(target);
                parents[target] += 1;
                below.union_with(&descendants(children, target));
                let weight = f64::from(each.change[target]) / row.push.unit().0;
                // Some arrow leads in, and the strongest responder is only the best guess.
                found.push(Arrow {
                    source: each.source,
                    target,
                    weight,
                    doubt: (weight / z).powi(2),
                    log_odds: 0.1,
                    shown: true,
                });
            }
        }
    }
    found
}

fn descendants(children: &[Vec<usize>], node: usize) -> FixedBitSet {
    reached(children.len(), &[node], |parent| &children[parent])
}

impl Ranking {
    /// The number of strong responses, and of those that neither a path nor a programme explains.
    pub fn count_responses(&self, problem: &Problem, responses: &Responses) -> (usize, usize) {
        let count = |(k, each): (usize, &super::Perturbation)| {
            let least = (STRONG * each.variance.sqrt()) as f32;
            let strong = Vec::from_iter(
                (0..each.change.len())
                    .filter(|&j| j != each.source && each.change[j].abs() > least),
            );
            if strong.is_empty() {
                return (0, 0);
            }
            let (below, moved) = (descendants(&self.children, each.source), responses.moved(k));
            let is_left = |&&j: &&usize| !below[j] && moved[j] / f64::from(each.change[j]) < 0.5;
            (strong.len(), strong.iter().filter(is_left).count())
        };
        let perturbations = problem.observed.perturbations.par_iter().enumerate();
        perturbations.map(count).reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1))
    }
}
