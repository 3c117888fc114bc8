use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;

use super::Posterior;
use crate::run::Run;
use crate::search::network::equations::Equations;
use crate::search::network::observed::Correlation;

/// More than two strips, and not a whole number of them.
const GENES: usize = 70;
const PROGRAMMES: usize = 3;
const SIZE: usize = GENES + PROGRAMMES;

fn model() -> Equations {
    let mut model = Equations::empty((0..GENES).map(|j| 0.1 + 0.01 * j as f64).collect());
    for (j, equation) in model.genes.iter_mut().enumerate() {
        equation.add_parent((j + 1) % GENES, 0.3);
        equation.add_parent((j + 33) % GENES, -0.2);
        equation.loadings = (1..=PROGRAMMES).map(|f| 0.2 * ((j * f) as f64).cos()).collect();
    }
    model
}

/// The signal and the doubt, by inverting the whole precision matrix.
fn dense(model: &Equations, observed: &Mat<f64>) -> [Mat<f64>; 2] {
    let measured = |a: usize| model.noise.get(a).map_or(1.0, |noise| noise.recip());
    let diagonal = Mat::from_fn(SIZE, SIZE, |a, b| if a == b { measured(a) } else { 0.0 });
    let mut precision = diagonal.clone();
    for (gene, equation) in model.genes.iter().enumerate() {
        for (a, first) in model.contrast(gene) {
            for (b, second) in model.contrast(gene) {
                precision[(a, b)] += first * second / equation.variance;
            }
        }
    }
    let doubt = precision.partial_piv_lu().inverse();
    let gain = &doubt * diagonal.subcols(0, GENES);
    [&gain * observed * gain.transpose(), doubt]
}

#[test]
fn every_view_of_a_noisy_posterior_matches_the_dense_one() {
    let observed = Mat::from_fn(GENES, GENES, |i, j| 0.6_f64.powi(i.abs_diff(j) as i32));
    let (model, correlation) = (model(), Correlation::from_fn(GENES, |i, j| observed[(i, j)]));
    let [signal, doubt] = dense(&model, &observed);
    let moments = &signal + &doubt;
    // The second pass works in the space that the first has left.
    for _ in 0..2 {
        let posterior = Posterior::new(&correlation, &model, &Run::default()).unwrap();
        assert!(
            (Mat::from_fn(SIZE, SIZE, |a, b| posterior.at(a, b).0) - &signal).norm_max() < 1e-10
        );
        assert!(
            (Mat::from_fn(SIZE, SIZE, |a, b| posterior.at(a, b).1) - &doubt).norm_max() < 1e-10
        );

        let mut contrast = Mat::zeros(SIZE, 1);
        model.contrast(40).for_each(|(a, c)| contrast[(a, 0)] = c);
        let (expected, mut products) = (&moments * &contrast, vec![0.0; GENES]);
        assert!((posterior.moments_times(contrast.as_ref()) - &expected).norm_max() < 1e-10);
        posterior.add_products(model.contrast(40), &mut products);
        assert!((0..GENES).all(|j| (products[j] - expected[(j, 0)]).abs() < 1e-6));
        let expected = (contrast.transpose() * &doubt * &contrast)[(0, 0)];
        assert!((posterior.doubt_of(model.contrast(40)) - expected).abs() < 1e-10);
    }
}
