//! One perturbation's changes, followed down the arrows to find what acts directly.

use super::paths::Paths;
use super::scales::{CLEAR, Residuals};
use super::trust::{Push, Test, log_normal, log_sum};
use super::{Arrow, Responses, Row};
use crate::search::network::associations::Association;
use crate::search::network::costs::Degrees;

/// A residual with a smaller squared z-score is no arrow, unless covariation suggests one.
const FAINT: f64 = 4.0;
/// The relative error of a change that moved programmes foretell.
const MOVE_ERROR: f64 = 0.2;
/// The probability that a path passes nothing on, as when a regulator is saturated.
const PATH_FAILS: f64 = 0.1;

/// A possible arrow out of a perturbation's source.
#[derive(Clone, Copy)]
pub struct Direct {
    pub target: usize,
    pub probability: f64,
    /// The part of `probability` that does not rest on covariation.
    pub unannounced: f64,
    log_odds: f64,
    weight: f64,
    doubt: f64,
    shown: bool,
}

impl Direct {
    pub fn arrow(&self, source: usize) -> Arrow {
        let Self { target, weight, doubt, probability, shown, .. } = *self;
        let is_sure = !(0.001..0.999).contains(&probability);
        let log_odds =
            if is_sure { self.log_odds } else { (probability / (1.0 - probability)).ln() };
        Arrow { source, target, weight, doubt, log_odds, shown }
    }
}

pub fn find(sorted: &[Direct], target: usize) -> Option<&Direct> {
    sorted.binary_search_by_key(&target, |each| each.target).ok().map(|place| &sorted[place])
}

/// The mean and variance of each gene's true change, and of what its parents pass on to it.
struct Flow<'a> {
    paths: &'a Paths,
    change: Vec<(f64, f64)>,
    passed: Vec<(f64, f64)>,
}

impl Flow<'_> {
    fn set(&mut self, gene: usize, (mean, variance): (f64, f64)) {
        let (old, old_variance) = std::mem::replace(&mut self.change[gene], (mean, variance));
        let square = mean * mean - old * old;
        for link in &self.paths.links[gene] {
            let passed = &mut self.passed[link.target];
            passed.0 += link.mean * (mean - old);
            passed.1 +=
                link.square * (square + variance - old_variance) - link.mean.powi(2) * square;
        }
    }
}

/// One gene's change under one perturbation.
#[derive(Clone, Copy)]
struct Entry {
    gene: usize,
    /// Less what the programmes account for, and the variance of its measurement.
    change: f64,
    noise: f64,
    /// Less what its parents pass on too, and the variance of that if there is no arrow.
    residual: f64,
    variance: f64,
}

/// The direct effect, if there is one: its mean, and the share of its estimate that the entry gives.
#[derive(Clone, Copy, Default)]
struct Effect {
    mean: f64,
    from_entry: f64,
}

impl Entry {
    /// The share of the residual's variance that is owed to the paths.
    fn path_share(&self) -> f64 {
        1.0 - self.noise / self.variance
    }

    /// The mean and variance of the true change, which lies between what is foretold and seen.
    fn true_change(&self, probability: f64, effect: Effect) -> (f64, f64) {
        let kept = self.path_share();
        let gap = effect.mean * (1.0 - kept);
        let mean = self.change - (1.0 - kept) * self.residual + probability * gap;
        let measured = self.noise * (kept + probability * effect.from_entry * (1.0 - kept));
        (mean, measured + probability * (1.0 - probability) * gap * gap)
    }
}

impl Responses<'_> {
    /// Row `k` given the present arrows out of all other sources. Its arrows move `step` of the way.
    pub(super) fn revised(
        &self,
        k: usize,
        paths: &Paths,
        rates: &Degrees,
        step: f64,
        residuals: &mut Residuals,
    ) -> Row {
        let (old, perturbation) = (&self.rows[k], &self.problem.observed.perturbations[k]);
        let (source, genes, seen) = (perturbation.source, paths.order.len(), self.seen(k));
        let mut flow =
            Flow { paths, change: vec![(0.0, 0.0); genes], passed: vec![(0.0, 0.0); genes] };
        let mut row = Row::new(old.moves.clone(), old.push);
        for (gene, &(change, noise)) in seen.iter().enumerate().filter(|each| each.0 != source) {
            // Genes that come later in a loop start from their own measurements.
            if change * change > 12.0 * noise {
                flow.set(gene, (change, noise));
            }
            let own_noise = if old.moves.moved { noise } else { noise / old.scatter };
            if change * change > CLEAR * own_noise {
                row.responders.push((gene, change / own_noise.sqrt()));
            }
        }

        let (mut announced, mut pulls) = (vec![None; genes], vec![0.0; genes]);
        self.associations_of(source).iter().for_each(|each| announced[each.target] = Some(each));
        for &gene in paths.order.iter().filter(|&&gene| gene != source) {
            let ((change, noise), (passed, spread)) = (seen[gene], flow.passed[gene]);
            let entry = Entry {
                gene,
                change,
                noise,
                residual: change - passed,
                variance: noise + spread.max(0.0),
            };
            let z_squared = entry.residual.powi(2) / entry.variance;
            let (mut probability, mut effect) = (0.0, Effect::default());
            if (announced[gene].is_some() || z_squared > FAINT) && self.problem.allows(source, gene)
            {
                let before = find(&old.direct, gene);
                let rate = rates.rate(k, before.map_or(0.0, |each| each.unannounced));
                let mut verdict = self.unannounced(entry, rate, old.push);
                if let Some(&association) = announced[gene] {
                    row.tests.push(self.test(association, entry, old, &mut verdict));
                }
                let mut direct = verdict.direct;
                (probability, effect) = (direct.probability, verdict.effect);
                (0..3).for_each(|c| residuals.sizes[c] += probability * verdict.sizes[c]);
                if let Some(before) = before {
                    direct.probability += (1.0 - step) * (before.probability - direct.probability);
                    direct.weight +=
                        (1.0 - step) * (before.weight - direct.weight) * before.probability;
                }
                row.direct.push(direct);
            }

            let (mean, doubt) = entry.true_change(probability, effect);
            if mean * mean + doubt > 0.01 * noise || flow.change[gene].1 > 0.0 {
                flow.set(gene, (mean, doubt));
            }
            let sampling = perturbation.variance * old.scatter * self.scales.variance[gene];
            pulls[gene] = (1.0 - probability) * entry.residual * sampling / entry.variance;
            if entry.path_share() < 0.5 {
                let weight = (1.0 - probability) * (1.0 - entry.path_share()).powi(2);
                residuals.add(gene, weight, entry.residual, z_squared);
                row.scatter_sums.0 += weight;
                row.scatter_sums.1 += weight * z_squared * old.scatter;
            }
        }
        row.direct.sort_unstable_by_key(|each| each.target);
        row.moves = self.programmes.improved(&old.moves, pulls, perturbation.variance);
        row.on_push = row
            .tests
            .iter()
            .fold((0.0, 0.0), |sum, test| (sum.0 + test.on_push.0, sum.1 + test.on_push.1));
        row.push = old.push.given(row.on_push);
        row
    }

    /// Each gene's change in row `k` less the programmes' part, and its variance.
    fn seen(&self, k: usize) -> Vec<(f64, f64)> {
        let (row, perturbation, moved) =
            (&self.rows[k], &self.problem.observed.perturbations[k], self.moved(k));
        let error = if row.moves.moved { MOVE_ERROR } else { 0.0 };
        let seen = |gene: usize| {
            let change =
                f64::from(perturbation.change[gene]) - self.scales.offset[gene] - moved[gene];
            // A rare gene's mean rises by chance more often than a normal one would (Bernstein's bound).
            let skew = 1.0 + self.problem.observed.skewness[gene] * change.max(0.0) / 3.0;
            let sampling = perturbation.variance * row.scatter * self.scales.variance[gene];
            (change, sampling * skew + (error * moved[gene]).powi(2))
        };
        (0..moved.len()).map(seen).collect()
    }

    /// Weighs no arrow against one of any size, which has the prior probability `rate`.
    fn unannounced(&self, entry: Entry, rate: f64, push: Push) -> Verdict {
        let Entry { gene, change, noise, residual, variance } = entry;
        let passed_on = (1.0 - PATH_FAILS).ln() + log_normal(residual, variance);
        let absent = log_sum(passed_on, PATH_FAILS.ln() + log_normal(change, noise));
        let (density, shrink, sizes) = self.scales.slab.weigh(residual, variance);
        let present = density + self.problem.penalty * (rate / (1.0 - rate)).ln();
        let (probability, (unit, unit_error)) =
            ((present - log_sum(absent, present)).exp(), push.unit());
        let direct = Direct {
            target: gene,
            probability,
            unannounced: probability,
            log_odds: present - absent,
            weight: shrink * residual / unit,
            doubt: (shrink * variance + unit_error * (shrink * residual).powi(2)) / (unit * unit),
            shown: residual * residual > FAINT * variance,
        };
        Verdict {
            direct,
            effect: Effect { mean: shrink * residual, from_entry: shrink },
            absent,
            present,
            sizes,
        }
    }

    /// Adds a third possibility to `verdict`: the arrow that `association` foretells.
    fn test(
        &self,
        association: Association,
        entry: Entry,
        old: &Row,
        verdict: &mut Verdict,
    ) -> Test {
        let (Entry { residual, variance, .. }, Verdict { direct, effect, .. }) =
            (entry, verdict.clone());
        let before = old.tests.iter().find(|test| test.association.target == entry.gene);
        let own = before.map_or((0.0, 0.0), |test| test.on_push);
        let push = old.push.given((old.on_push.0 - own.0, old.on_push.1 - own.1));
        let otherwise = log_sum(verdict.absent, verdict.present);
        let mut test = Test {
            association,
            push: (push.mean, push.variance),
            residual,
            variance,
            otherwise,
            on_push: (0.0, 0.0),
        };

        let (prior, (weight, doubt)) =
            (self.trust.prior(&association).max(1e-12), self.trust.weight(&association));
        // Direct effects are seldom slight, so an association that foretells one is suspect. So is
        // one that adds little to what the paths pass on, since it may only make up for their error.
        let size = if self.trust.is_wary() {
            let (foretold, passed) = (weight * old.push.unit().0, entry.change - residual);
            let share = foretold / foretold.hypot(passed).max(f64::MIN_POSITIVE);
            self.scales.slab.plausibility(foretold) * share.powi(4)
        } else {
            1.0
        };
        let causal = self.trust.log_density(&test) + (size * prior / (1.0 - prior)).ln();
        let (share, present) =
            ((causal - log_sum(causal, otherwise)).exp(), log_sum(causal, verdict.present));

        let (foretold, slack) = self.trust.foretold(&test);
        let (gain, from_entry) =
            (doubt * push.mean / (slack + variance), slack / (slack + variance));
        let mixed =
            |other: f64, announced: f64| other + (causal - present).exp() * (announced - other);
        verdict.direct = Direct {
            probability: share + direct.unannounced * (1.0 - share),
            unannounced: direct.unannounced * (1.0 - share),
            log_odds: present - verdict.absent,
            weight: mixed(direct.weight, weight + gain * (residual - foretold)),
            doubt: mixed(direct.doubt, doubt * (1.0 - gain * push.mean)),
            ..direct
        };
        verdict.effect = Effect {
            mean: mixed(effect.mean, foretold + (residual - foretold) * from_entry),
            from_entry: mixed(effect.from_entry, from_entry),
        };
        let precision = share / (variance + doubt * (push.mean.powi(2) + push.variance));
        test.on_push = (precision * weight * weight, precision * weight * residual);
        test
    }
}

/// What an entry says of an arrow.
#[derive(Clone)]
struct Verdict {
    direct: Direct,
    effect: Effect,
    /// The log probabilities of the entry with no arrow, and with an unannounced one.
    absent: f64,
    present: f64,
    /// Each of the slab's sizes' share in it.
    sizes: [f64; 3],
}
