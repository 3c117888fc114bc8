//! Turning programmes into arrows and back, with the covariances all but unchanged.

use faer::{Col, Mat};

use super::span::{Regulon, Span};
use crate::error::Result;
use crate::linalg::cholesky::Cholesky;
use crate::linalg::simd::subtract_multiple;
use crate::run::Run;
use crate::search::network::Problem;
use crate::search::network::costs::Costs;
use crate::search::network::equations::{Equations, least_variance};

/// A hub gets another as a parent if that adds this share of its own variance.
const LEAST_FROM_HUB: f64 = 0.02;
/// Hubs with so many children are thinned, if that leaves at most the second share of them.
const THINNED: (usize, f64) = (8, 0.8);

/// `model` with one programme fewer for each regulon, and the regulons' arrows.
pub fn with_arrows(model: &Equations, mut regulons: Vec<Regulon>, costs: &Costs) -> Equations {
    // Small regulons tend to lie downstream.
    regulons.sort_by_key(|each| std::cmp::Reverse(each.children.len()));
    let (mut next, count) = (model.clone(), regulons.len());
    let hubs = Vec::from_iter(regulons.iter().map(|each| each.gene));
    let join = |next: &mut Equations, hub: usize, (child, weight): (usize, f64)| {
        let (source, equation) = (&model.genes[hub], &mut next.genes[child]);
        let has_room =
            equation.weight(hub).is_some() || equation.parents.len() < costs.most_parents;
        if has_room && costs.prior.allows(hub, child) && source.weight(child).is_none() {
            equation.add_parent(hub, weight);
            // All that acts on the hub now reaches the child through it.
            subtract_multiple(&mut equation.loadings, weight, &source.loadings);
            for (parent, old) in &mut equation.parents {
                *old -= weight * source.weight(*parent).unwrap_or(0.0);
            }
        }
    };
    for Regulon { gene, children, .. } in &regulons {
        let children = children.iter().filter(|each| !hubs.contains(&each.0));
        children.for_each(|&child| join(&mut next, *gene, child));
    }

    // What the hubs share beyond the remaining programmes becomes arrows among them.
    let directions = Mat::from_fn(model.programmes(), count, |f, h| regulons[h].direction[f]);
    let basis = directions.qr().compute_Q();
    let (removed, kept) = basis.split_at_col(count);
    let own = Mat::from_fn(count, basis.nrows(), |h, f| model.genes[hubs[h]].loadings[f]) * removed;
    let shared = &own * own.transpose();
    for (h, &hub) in hubs.iter().enumerate() {
        let (parents, variance) = regression(&shared, h);
        parents.into_iter().for_each(|(g, weight)| join(&mut next, hubs[g], (hub, weight)));
        next.genes[hub].variance = variance;
    }
    next.set_loadings(&(next.loadings() * kept));
    for (gene, &noise) in next.genes.iter_mut().zip(&model.noise) {
        gene.variance = gene.variance.max(least_variance(noise, &gene.loadings));
    }
    next
}

/// The weights of the earlier variables that matter to variable `last`, and the variance left.
fn regression(covariance: &Mat<f64>, last: usize) -> (Vec<(usize, f64)>, f64) {
    let mut family = Vec::from_iter(0..=last);
    loop {
        let entry = |a, b| covariance[(family[a], family[b])] * if a == b { 1.001 } else { 1.0 };
        let (factor, count) = (Cholesky::new(family.len(), entry), family.len() - 1);
        let left = factor.residual(count);
        let matters = |&(g, w): &(usize, f64)| w * w * covariance[(g, g)] > LEAST_FROM_HUB * left;
        let weights = family.iter().copied().zip(factor.coefficients(count));
        let kept = Vec::from_iter(weights.filter(matters));
        if kept.len() == count {
            return (kept, left);
        }
        family = kept.iter().map(|each| each.0).chain([last]).collect();
    }
}

/// `model` with the own variation of `hub` as a last programme, in place of its arrows.
fn with_programme(model: &Equations, hub: usize, children: &[(usize, f64)]) -> Equations {
    let mut next = model.clone();
    for (gene, equation) in next.genes.iter_mut().enumerate() {
        equation.loadings.push(if gene == hub { equation.variance.sqrt() } else { 0.0 });
    }
    let source = next.genes[hub].clone();
    for &(child, weight) in children {
        let equation = &mut next.genes[child];
        equation.parents.retain(|each| each.0 != hub);
        subtract_multiple(&mut equation.loadings, -weight, &source.loadings);
        for (parent, old) in &mut equation.parents {
            *old += weight * source.weight(*parent).unwrap_or(0.0);
        }
    }
    next
}

/// `model` without the children that hubs have only in place of a programme, if there are any. Any
/// mixture of a hub's own variation with the programmes fits alike, and the sparsest one is taken.
pub fn thin(
    problem: &Problem,
    model: &Equations,
    costs: &Costs,
    run: &Run,
) -> Result<Option<Equations>> {
    let (mut thinned, last) = (None::<Equations>, model.programmes());
    for (hub, children) in model.children().iter().enumerate().take_while(|_| !run.expired()) {
        run.check()?;
        if children.len() < THINNED.0 || children.iter().any(|c| problem.prior.requires(hub, c.0)) {
            continue;
        }
        let present = thinned.as_ref().unwrap_or(model);
        let weight = |&(child, _): &(usize, f64)| Some((child, present.genes[child].weight(hub)?));
        let wider =
            with_programme(present, hub, &Vec::from_iter(children.iter().filter_map(weight)));
        let span = Span::new(problem, &wider, costs.rows);
        let before = span.children(hub, &Col::from_fn(last + 1, |f| f64::from(f == last))).len();
        let is_thinner = |each: &Regulon| (each.children.len() as f64) < THINNED.1 * before as f64;
        if let Some(regulon) = span.regulon(hub).filter(is_thinner) {
            thinned = Some(with_arrows(&wider, vec![regulon], costs));
        }
    }
    Ok(thinned)
}
