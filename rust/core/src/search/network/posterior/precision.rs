//! The precision of z = (x, f) given the measurements: M⁻¹ for x, I for f, and ccᵀ/ψ for each
//! gene's contrast c.

use faer::Mat;
use rustc_hash::FxHashMap;

use crate::linalg::sparse::SparseSolver;
use crate::search::network::equations::Equations;

/// The genes' block, which is sparse, if their measurements have these precisions.
pub fn of_genes(model: &Equations, measured: &[f64]) -> Option<SparseSolver> {
    let (mut diagonal, mut rows) = (measured.to_vec(), vec![FxHashMap::default(); model.size()]);
    for (gene, equation) in model.genes.iter().enumerate() {
        let family = model.contrast(gene).take(1 + equation.parents.len());
        for (a, first) in family.clone() {
            for (b, second) in family.clone() {
                let entry = if a == b { &mut diagonal[a] } else { rows[a].entry(b).or_default() };
                *entry += first * second / equation.variance;
            }
        }
    }
    SparseSolver::new(diagonal, rows)
}

/// (I - B) Ψ⁻¹ Lᵀ, the negative of the block between genes and programmes; and the programmes' own
/// block, I + L Ψ⁻¹ Lᵀ.
pub fn of_programmes(model: &Equations) -> (Mat<f64>, Mat<f64>) {
    let (count, loadings) = (model.programmes(), model.loadings());
    let scaled =
        Mat::from_fn(model.size(), count, |j, f| loadings[(j, f)] / model.genes[j].variance);
    let mut coupling = scaled.clone();
    for (mut coupling, scaled) in coupling.col_iter_mut().zip(scaled.col_iter()) {
        for (child, equation) in model.genes.iter().enumerate() {
            equation.parents.iter().for_each(|&(parent, w)| coupling[parent] -= w * scaled[child]);
        }
    }
    (coupling, Mat::<f64>::identity(count, count) + scaled.transpose() * &loadings)
}
