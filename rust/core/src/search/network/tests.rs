//! The sparse and local likelihoods against the dense Gaussian formula.

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;
use rand::RngExt;

use super::cavity::Cavity;
use super::equations::Equations;
use super::observed::Correlation;
use super::posterior::Posterior;
use super::programmes;
use super::reach::Reach;
use crate::random::stream;
use crate::run::Run;

const GENES: usize = 60;

/// A model with loops and two programmes.
fn model(seed: u64, noise: f64) -> Equations {
    let (mut model, mut random) = (Equations::empty(vec![noise; GENES]), stream(seed, 0));
    for (gene, equation) in model.genes.iter_mut().enumerate() {
        for _ in 0..3 {
            equation.add_parent(
                (gene + random.random_range(1..GENES)) % GENES,
                random.random_range(-0.4..0.4),
            );
        }
        equation.loadings = vec![random.random_range(-0.5..0.5), random.random_range(-0.5..0.5)];
    }
    model
}

/// Tᵀ(LᵀL + Ψ)T + M
fn covariance(model: &Equations) -> Mat<f64> {
    let diagonal =
        |of: &dyn Fn(usize) -> f64| Mat::from_fn(GENES, GENES, |i, j| f64::from(i == j) * of(i));
    let weights = Mat::from_fn(GENES, GENES, |i, j| model.genes[j].weight(i).unwrap_or(0.0));
    let total = (diagonal(&|_| 1.0) - weights).partial_piv_lu().inverse();
    let inputs =
        model.loadings() * model.loadings().transpose() + diagonal(&|i| model.genes[i].variance);
    total.transpose() * inputs * &total + diagonal(&|i| model.noise[i])
}

/// ln det Σ + tr(Σ⁻¹S)
fn dense_deviance(model: &Equations, observed: &Mat<f64>) -> f64 {
    let expected = covariance(model);
    expected.determinant().ln()
        + (expected.partial_piv_lu().inverse() * observed).diagonal().column_vector().sum()
}

#[test]
fn deviances_match_the_dense_formula() {
    let raw = covariance(&model(1, 0.2));
    let observed =
        Mat::from_fn(GENES, GENES, |i, j| raw[(i, j)] / (raw[(i, i)] * raw[(j, j)]).sqrt());
    let correlation = Correlation::from_fn(GENES, |i, j| observed[(i, j)]);
    for noise in [0.0, 0.3] {
        let mut model = model(2, noise);
        let (posterior, reach) = (
            Posterior::new(&correlation, &model, &Run::default()).unwrap(),
            Reach::new(&model, 1e-12),
        );
        let whole = posterior.deviance - 2.0 * reach.ln_determinant;
        assert!((whole - dense_deviance(&model, &observed)).abs() < 1e-6, "noise {noise}");

        // Gene 0 takes one of its own children for a parent, which closes a loop.
        let (mut old, child) = (model.genes[0].clone(), model.children()[0][0].0);
        let mut genes = Vec::from_iter(old.sources().chain([0, child]));
        genes.sort_unstable();
        genes.dedup();
        let mut cavity = Cavity::new(&model, &posterior, &reach, genes);
        cavity.remove(0, &old);
        let mut new = old.clone();
        new.add_parent(child, 0.5);
        let local = cavity.settle(0, &mut new) - cavity.settle(0, &mut old);
        let [before, after] = [old, new].map(|equation| {
            model.genes[0] = equation;
            dense_deviance(&model, &observed)
        });
        assert!((local - (after - before)).abs() < 1e-5, "noise {noise}");
    }
}

#[test]
fn many_new_programmes_leave_a_noisy_gene_some_variance() {
    let mut model = Equations::empty(vec![0.99; GENES]);
    let mut random = stream(3, 0);
    for _ in 0..40 {
        let loadings = Vec::from_iter((0..GENES).map(|_| random.random_range(-0.1..0.1)));
        programmes::add(&mut model, &loadings);
    }
    let observed = Mat::identity(GENES, GENES);
    let correlation = Correlation::from_fn(GENES, |i, j| observed[(i, j)]);
    let posterior = Posterior::new(&correlation, &model, &Run::default()).unwrap();
    assert!((posterior.deviance - dense_deviance(&model, &observed)).abs() < 1e-6);
}

#[test]
fn total_effects_can_be_set_through_loops() {
    let (mut model, wanted) = (model(0, 0.5), model(1, 0.5).loadings());
    model.set_total_effects(&wanted);
    assert!((Reach::new(&model, 1e-9).of_programmes(&model) - wanted).norm_max() < 1e-5);
}
