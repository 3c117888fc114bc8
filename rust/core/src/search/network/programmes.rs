//! Adding, rotating and weighing the programmes of a model.

use faer::{Mat, Side};

use super::equations::{Equation, Equations, least_variance};
use super::posterior::Posterior;
use crate::linalg::cholesky::dot;

/// About what an arrow costs, and so a clear loading too.
const LOADING_COST: f64 = 15.0;
/// Arrows can stand for a programme of so many genes.
const FEW_GENES: usize = 3;

pub fn add(model: &mut Equations, loadings: &[f64]) {
    for ((gene, &noise), &loading) in model.genes.iter_mut().zip(&model.noise).zip(loadings) {
        gene.loadings.push(loading);
        let least = least_variance(noise, &gene.loadings).max(0.3 * gene.variance);
        gene.variance = (gene.variance - loading * loading).max(least);
    }
}

pub fn remove(model: &mut Equations, programme: usize) {
    for gene in &mut model.genes {
        gene.variance += gene.loadings.remove(programme).powi(2);
    }
}

/// Rescales the programmes to the variance that the data give them, which speeds up convergence
/// (Liu, Rubin and Wu 1998).
pub fn rescale(model: &mut Equations, posterior: &Posterior) {
    let (genes, count) = (model.size(), model.programmes());
    let moments = Mat::from_fn(count, count, |f, g| {
        let (signal, doubt) = posterior.at(genes + f, genes + g);
        signal + doubt
    });
    if let Ok(factor) = moments.llt(Side::Lower) {
        model.set_loadings(&(model.loadings() * factor.L()));
    }
}

/// Rotates the programmes so that each acts on few genes (Kaiser's quartimax, 1958), strongest
/// first and with their largest loadings positive.
pub fn rotate(model: &mut Equations) {
    let (genes, count) = (model.size(), model.programmes());
    if count == 0 {
        return;
    }
    let loadings = model.loadings();
    let spread = |j: usize| {
        (model.genes[j].variance + model.noise[j] + loadings.row(j).squared_norm_l2()).sqrt()
    };
    let spreads = Vec::from_iter((0..genes).map(spread));
    let weighed = Mat::from_fn(genes, count, |j, f| loadings[(j, f)] / spreads[j]);
    let (mut rotation, mut criterion) = (Mat::<f64>::identity(count, count), 0.0);
    for _ in 0..100 {
        let turned = &weighed * &rotation;
        let cubes = Mat::from_fn(genes, count, |j, f| turned[(j, f)].powi(3));
        let Ok(svd) = (weighed.transpose() * cubes).svd() else { break };
        rotation = svd.U() * svd.V().transpose();
        let before = std::mem::replace(&mut criterion, svd.S().column_vector().sum());
        if criterion < before * (1.0 + 1e-4) {
            break;
        }
    }
    let (turned, loadings) = (weighed * &rotation, loadings * rotation);
    let mut order = Vec::from_iter(0..count);
    let strength = |f: usize| turned.col(f).squared_norm_l2();
    order.sort_by(|&f, &g| strength(g).total_cmp(&strength(f)));
    let sign = |f: usize| turned.col(f).iter().map(|l| l.powi(3)).sum::<f64>().signum();
    let signs = Vec::from_iter(order.iter().map(|&f| sign(f)));
    model.set_loadings(&Mat::from_fn(genes, count, |j, f| signs[f] * loadings[(j, order[f])]));
}

/// Each gene's squared z-score for its loading on a programme.
fn evidence(model: &Equations, programme: usize, rows: f64) -> Vec<f64> {
    let ratio = |(gene, noise): (&Equation, &f64)| {
        gene.loadings[programme].powi(2) / (gene.variance + noise)
    };
    let ratios = Vec::from_iter(model.genes.iter().zip(&model.noise).map(ratio));
    let total: f64 = ratios.iter().sum();
    let squared = |ratio: &f64| rows * ratio * (total - ratio) / (1.0 + total - ratio);
    ratios.iter().map(squared).collect()
}

/// Whether a programme has clear loadings on more than a few genes, or faint ones on many.
pub fn is_needed(model: &Equations, programme: usize, rows: f64) -> bool {
    let mut evidence = evidence(model, programme, rows);
    evidence.sort_by(|a, b| b.total_cmp(a));
    let rest = evidence.get(FEW_GENES..).unwrap_or_default();
    let cost = rows.ln() + 2.0 * (model.size() as f64).ln();
    rest.iter().map(|z| (z - cost).max(0.0)).sum::<f64>() > 2.0 * cost
        || rest.iter().map(|z| z.min(cost)).sum::<f64>() > 4.0 * model.size() as f64
}

/// E[x fᵀ] E[f fᵀ]^(-1/2). Taking its outer product off the covariance is the E step of EM.
pub fn covariances(posterior: &Posterior, model: &Equations) -> Mat<f64> {
    let (genes, count) = (model.size(), model.programmes());
    let moment = |a: usize, f: usize| {
        let (signal, doubt) = posterior.at(a, genes + f);
        signal + doubt
    };
    let among = Mat::from_fn(count, count, |f, g| moment(genes + f, g));
    let Ok(eigen) = among.self_adjoint_eigen(Side::Lower) else { return Mat::zeros(genes, count) };
    let scaled = Mat::from_fn(count, count, |f, g| eigen.U()[(f, g)] / eigen.S()[g].sqrt());
    Mat::from_fn(genes, count, moment) * (scaled * eigen.U().transpose())
}

/// What the loadings cost: each clear one as much as an arrow, whose evidence has this `discount`,
/// and the others what they gain.
pub fn cost(model: &Equations, rows: f64, discount: f64) -> f64 {
    let mut model = model.clone();
    rotate(&mut model);
    let each = (0..model.programmes()).flat_map(|f| evidence(&model, f, rows));
    each.map(|z| z.min(LOADING_COST * discount)).sum()
}

/// The effective number of genes on which a programme acts. One marker, however strong, counts as one.
pub fn breadth(model: &Equations, programme: usize) -> f64 {
    let mut squares =
        Vec::from_iter(model.genes.iter().map(|gene| gene.loadings[programme].powi(2)));
    let (_, &mut second, largest) =
        squares.select_nth_unstable_by(model.size() - 2, f64::total_cmp);
    largest[0] = second;
    squares.iter().sum::<f64>().powi(2) / dot(&squares, &squares)
}
