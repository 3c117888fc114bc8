//! The total effects T = (I - B)⁻¹, without the entries that are too small to matter.

use faer::Mat;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::equations::Equations;

/// Loops that have not died down after so many steps are cut off.
const MOST_STEPS: usize = 200;
/// So many effects are searched without an index.
const FEW_EFFECTS: usize = 12;

pub struct Reach {
    rows: Vec<Effects>,
    /// ln det(I - B) = -Σ tr(Bᵏ) / k; NaN if some loop does not die down.
    pub ln_determinant: f64,
}

/// One cause's effects.
struct Effects {
    /// In the order of the genes.
    all: Vec<(u32, f32)>,
    /// Unless they are few: for each 32 genes, which of them have one, and how many came before.
    index: Vec<(u32, u32)>,
}

impl Effects {
    fn new(all: Vec<(u32, f32)>) -> Self {
        let mut index = Vec::new();
        if all.len() > FEW_EFFECTS {
            index.resize(all[all.len() - 1].0 as usize / 32 + 1, (0, 0));
            for (place, &(gene, _)) in all.iter().enumerate().rev() {
                let word = &mut index[gene as usize / 32];
                *word = (word.0 | 1 << (gene % 32), place as u32);
            }
        }
        Self { all, index }
    }

    #[inline(always)]
    fn on(&self, gene: usize) -> f64 {
        let place = if self.index.is_empty() {
            self.all.iter().position(|each| each.0 as usize == gene)
        } else {
            let (bit, word) = (1 << (gene % 32), self.index.get(gene / 32));
            let word = word.filter(|(present, _)| present & bit != 0);
            word.map(|(present, before)| (before + (present & (bit - 1)).count_ones()) as usize)
        };
        place.map_or(0.0, |place| self.all[place].1.into())
    }
}

/// Follows a change from one gene to all others, in waves. Its vectors are zero between calls.
struct Waves<'a> {
    /// Every gene's children and their weights, and where each gene's begin.
    arrows: &'a [(usize, f64)],
    starts: &'a [usize],
    total: Vec<f64>,
    pending: Vec<f64>,
    touched: FixedBitSet,
    /// The genes of the next wave, with room for one more.
    next: Vec<usize>,
}

impl Waves<'_> {
    /// The total effects of `source`, and its share of -ln det(I - B).
    fn follow(&mut self, source: usize, least: f64) -> (Effects, f64) {
        let Self { arrows, starts, total, pending, touched, next } = self;
        let (mut wave, mut returns) = (vec![(source, 1.0)], 0.0);
        for steps in 0..MOST_STEPS {
            // Entries are written first and kept afterwards, since no branch could be predicted.
            let mut count = 0;
            for &(gene, change) in &wave {
                touched.insert(gene);
                total[gene] += change;
                for &(child, weight) in &arrows[starts[gene]..starts[gene + 1]] {
                    next[count] = child;
                    count += usize::from(pending[child] == 0.0);
                    pending[child] += change * weight;
                }
            }
            returns += pending[source] / (steps + 1) as f64;
            let mut persists = steps > 30 && pending[source].abs() > 0.2;
            wave.resize(count, (0, 0.0));
            let mut kept = 0;
            for &gene in &next[..count] {
                let change = std::mem::take(&mut pending[gene]);
                wave[kept] = (gene, change);
                kept += usize::from(change.abs() > least);
                persists |= change.abs() > 1e6;
            }
            wave.truncate(kept);
            if wave.is_empty() || persists {
                break;
            }
        }
        let mut row = Vec::with_capacity(touched.count_ones(..));
        row.extend(touched.ones().map(|g| (g as u32, std::mem::take(&mut total[g]) as f32)));
        touched.clear();
        let dies_down = wave.iter().all(|each| each.1.abs() < 0.01) || returns == 0.0;
        (Effects::new(row), if dies_down { returns } else { f64::NAN })
    }
}

impl Reach {
    /// Sums the series I + B + B² + …, dropping terms below `least`.
    pub fn new(model: &Equations, least: f64) -> Self {
        let (children, size) = (model.children(), model.size());
        let (arrows, mut starts) = (children.concat(), vec![0]);
        children.iter().for_each(|each| starts.push(starts[starts.len() - 1] + each.len()));
        let waves = || Waves {
            arrows: &arrows,
            starts: &starts,
            total: vec![0.0; size],
            pending: vec![0.0; size],
            touched: FixedBitSet::with_capacity(size),
            next: vec![0; arrows.len() + 1],
        };
        let sources = (0..size).into_par_iter().with_min_len(16);
        let (rows, returns): (_, Vec<f64>) =
            sources.map_init(waves, |waves, source| waves.follow(source, least)).collect();
        Self { rows, ln_determinant: -returns.iter().sum::<f64>() }
    }

    pub fn is_stable(&self) -> bool {
        self.ln_determinant.is_finite()
    }

    #[inline]
    pub fn at(&self, cause: usize, effect: usize) -> f64 {
        self.rows[cause].on(effect)
    }

    /// The effects among some genes, row on column.
    pub fn among(&self, genes: &[usize]) -> Vec<f64> {
        let mut out = Vec::with_capacity(genes.len().pow(2));
        genes.iter().for_each(|&a| out.extend(genes.iter().map(|&b| self.at(a, b))));
        out
    }

    pub fn row(&self, cause: usize) -> impl Iterator<Item = (usize, f64)> {
        self.rows[cause].all.iter().map(|&(effect, value)| (effect as usize, value.into()))
    }

    /// (LT)ᵀ: each programme's total effect on each gene, as genes by programmes.
    pub fn of_programmes(&self, model: &Equations) -> Mat<f64> {
        let width = model.programmes();
        let mut total = vec![0.0; model.size() * width];
        for (cause, equation) in model.genes.iter().enumerate().filter(|_| width > 0) {
            for (effect, value) in self.row(cause) {
                let out = total[effect * width..].iter_mut();
                out.zip(&equation.loadings).for_each(|(out, loading)| *out += value * loading);
            }
        }
        Mat::from_fn(model.size(), width, |gene, f| total[gene * width + f])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn effects_are_found_with_and_without_an_index() {
        for step in [3, 17, 70] {
            let effects = Effects::new((5..300).step_by(step).map(|g| (g, g as f32)).collect());
            for gene in 0..400 {
                let is_present = (5..300).contains(&gene) && (gene - 5) % step == 0;
                assert_eq!(effects.on(gene), if is_present { gene as f64 } else { 0.0 });
            }
        }
    }
}
