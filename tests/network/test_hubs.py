"""Genes with many targets, beside the hidden causes that look like them."""

from collections import Counter

import numpy as np
import permdag
import pytest

GENES, HUB = 150, 0
CHILDREN, MEMBERS = np.arange(1, 41), np.arange(60, 110)


def screen(seed, perturbed, *, hub_follows=0.0):
    """Log expression and targets, for one hub and one hidden cause with genes of its own."""
    rng = np.random.default_rng(seed)
    targets = np.repeat([-1] * 100 + list(perturbed), 150)
    values = rng.standard_normal((len(targets), GENES))
    values -= 4.0 * (targets[:, None] == np.arange(GENES))
    hidden = rng.standard_normal(len(targets))
    values[:, HUB] += hub_follows * hidden
    for cause, genes in (hidden, MEMBERS), (values[:, HUB], CHILDREN):
        weights = rng.choice([-1, 1], len(genes)) * rng.uniform(0.5, 0.9, len(genes))
        values[:, genes] += np.outer(cause, weights)
    return values, targets


def assert_only_the_hub_has_children(fit):
    found = set(fit.graph.arrows)
    right = found & {(HUB, child) for child in CHILDREN}
    assert len(right) >= 0.9 * len(CHILDREN)
    assert len(found - right) <= 5
    assert len(fit.programmes) >= 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("first", [0, 1], ids=["perturbed", "unperturbed"])
def test_a_hub_does_not_take_over_the_programme_that_drives_it(seed, first):
    values, targets = screen(seed, range(first, GENES, 5), hub_follows=2.0)
    assert_only_the_hub_has_children(permdag.learn(values, targets, control=-1))


@pytest.mark.parametrize("seed", range(3))
def test_a_hub_is_told_from_a_programme_in_shallow_counts(seed):
    values, targets = screen(seed, range(0, GENES, 5))
    counts = np.random.default_rng(seed).poisson(2 * np.exp(0.3 * values))
    depth = np.ones(len(counts))
    fit = permdag.learn(counts, targets, control=-1, counts=True, depth=depth)
    assert_only_the_hub_has_children(fit)


def test_a_marker_of_one_of_many_hidden_causes_is_no_hub():
    rng = np.random.default_rng(0)
    causes = rng.standard_normal((10_000, 8))
    loadings = 0.3 * rng.standard_normal((8, GENES)) * (rng.random((8, GENES)) < 0.25)
    values = causes @ loadings + 0.3 * rng.standard_normal((len(causes), GENES))
    values[:, 0] = 0.8 * causes[:, 0] + 0.3 * rng.standard_normal(len(causes))
    fit = permdag.learn(rng.poisson(np.exp(values)), counts=True, depth=np.ones(len(causes)))
    assert max(Counter(source for source, _ in fit.graph.arrows).values(), default=0) <= 5
