//! The model of covariation: x = xB + fL + e, measured as y = x + m.

use faer::Mat;

use super::pace::Pace;
use crate::linalg::cholesky::dot;

/// A gene's own variance is at least this share of its noise, since less cannot be estimated.
const LEAST_OWN: f64 = 0.004;
/// The least own variance of a gene without noise.
const EXACT: f64 = 1e-9;
/// It is also at least this share of what the programmes add, lest one of them become the gene.
const LEAST_BESIDE_PROGRAMMES: f64 = 0.02;

/// One gene's column of B and of L, and the variance of its e.
#[derive(Clone, Debug)]
pub struct Equation {
    /// Parents with their weights, sorted.
    pub parents: Vec<(usize, f64)>,
    pub loadings: Vec<f64>,
    pub variance: f64,
    pub pace: Pace,
}

impl Equation {
    pub fn weight(&self, parent: usize) -> Option<f64> {
        self.parents.iter().find(|each| each.0 == parent).map(|each| each.1)
    }

    /// Adds to the weight of `parent`, which may be new.
    pub fn add_parent(&mut self, parent: usize, weight: f64) {
        match self.parents.binary_search_by_key(&parent, |each| each.0) {
            Ok(place) => self.parents[place].1 += weight,
            Err(place) => self.parents.insert(place, (parent, weight)),
        }
    }

    /// The parents but one, with their weights.
    pub fn others(&self, parent: usize) -> impl Iterator<Item = (usize, f64)> {
        self.parents.iter().copied().filter(move |each| each.0 != parent)
    }

    pub fn sources(&self) -> impl Iterator<Item = usize> + Clone {
        self.parents.iter().map(|each| each.0)
    }
}

#[derive(Clone)]
pub struct Equations {
    pub genes: Vec<Equation>,
    /// The variance of each gene's m.
    pub noise: Vec<f64>,
}

impl Equations {
    /// Independent genes.
    pub fn empty(noise: Vec<f64>) -> Self {
        let gene = |noise: &f64| Equation {
            parents: Vec::new(),
            loadings: Vec::new(),
            pace: Default::default(),
            variance: (1.0 - noise).max(least_variance(*noise, &[])),
        };
        Self { genes: noise.iter().map(gene).collect(), noise }
    }

    pub fn size(&self) -> usize {
        self.genes.len()
    }

    pub fn programmes(&self) -> usize {
        self.genes.first().map_or(0, |gene| gene.loadings.len())
    }

    pub fn is_noisy(&self) -> bool {
        self.noise.iter().any(|&noise| noise > 0.0)
    }

    /// The coefficients with which a gene's e is formed from x and, after the genes, f.
    pub fn contrast(&self, gene: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let equation = &self.genes[gene];
        let loadings = (self.size()..).zip(equation.loadings.iter().copied());
        let causes = equation.parents.iter().copied().chain(loadings);
        std::iter::once((gene, 1.0)).chain(causes.map(|(cause, weight)| (cause, -weight)))
    }

    pub fn children(&self) -> Vec<Vec<(usize, f64)>> {
        let mut children = vec![Vec::new(); self.size()];
        for (child, equation) in self.genes.iter().enumerate() {
            equation.parents.iter().for_each(|&(parent, w)| children[parent].push((child, w)));
        }
        children
    }

    /// As (parent, child), the strongest first.
    pub fn arrows(&self) -> Vec<(usize, usize)> {
        let into = |(child, equation): (usize, &Equation)| {
            Vec::from_iter(equation.parents.iter().map(|&(parent, w)| (w.abs(), parent, child)))
        };
        let mut arrows = Vec::from_iter(self.genes.iter().enumerate().flat_map(into));
        arrows.sort_by(|a, b| b.0.total_cmp(&a.0));
        arrows.into_iter().map(|(_, parent, child)| (parent, child)).collect()
    }

    /// Lᵀ: genes by programmes.
    pub fn loadings(&self) -> Mat<f64> {
        Mat::from_fn(self.size(), self.programmes(), |gene, f| self.genes[gene].loadings[f])
    }

    /// Sets the loadings that give the programmes these total effects: L = Λ (I - B).
    pub fn set_total_effects(&mut self, total: &Mat<f64>) {
        for (gene, equation) in self.genes.iter_mut().enumerate() {
            let passed =
                |f: usize| equation.parents.iter().map(|&(g, w)| w * total[(g, f)]).sum::<f64>();
            equation.loadings = (0..total.ncols()).map(|f| total[(gene, f)] - passed(f)).collect();
        }
    }

    pub fn set_loadings(&mut self, loadings: &Mat<f64>) {
        for (gene, row) in self.genes.iter_mut().zip(loadings.row_iter()) {
            gene.loadings = row.iter().copied().collect();
        }
    }
}

/// No gene is given less own variance than this.
pub fn least_variance(noise: f64, loadings: &[f64]) -> f64 {
    (LEAST_OWN * noise + LEAST_BESIDE_PROGRAMMES * dot(loadings, loadings)).max(EXACT)
}
