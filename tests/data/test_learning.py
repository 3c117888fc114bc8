"""Input seen from the far end: the graph that is learned from it."""

import tracemalloc

import numpy as np
import permdag
import pytest
import scipy.sparse as sp
from permdag import Dataset, InputError, Moments
from permdag._util import memory

SCREEN = permdag.simulate(15, seed=1)
X, TARGETS = SCREEN.data, SCREEN.targets


def learn(table=X, targets=TARGETS, **options):
    return permdag.learn(table, targets, control=-1, **options)


@pytest.fixture(scope="module")
def clean():
    return learn()


def test_sparse_tables_and_moments_give_the_same_fit(clean):
    halves = [Moments.of(X[k::2], TARGETS[k::2], control=-1) for k in (0, 1)]
    for fit in (learn(sp.csr_array(X)), permdag.learn(halves[0].merge(halves[1]))):
        assert fit.dag == clean.dag
        assert fit.score == pytest.approx(clean.score)
        np.testing.assert_allclose(fit.dag.weights, clean.dag.weights)


@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e-9)])
@pytest.mark.parametrize("covariates", [None, np.arange(len(X)) % 3])
def test_offsets_and_units_change_nothing(offset, unit, covariates, clean):
    table = X * unit + offset
    assert learn(table, covariates=covariates).essential == clean.essential
    moments = Moments.of(table, TARGETS, control=-1, covariates=covariates)
    assert permdag.learn(moments).essential == clean.essential


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_array])
def test_constant_and_repeated_columns_are_isolated_and_listed(convert, clean):
    table = np.column_stack([X, np.zeros(len(X)), np.full(len(X), 0.1), 2 * X[:, 3]])
    for fit in (learn(convert(table)), permdag.learn(Moments.of(table, TARGETS, control=-1))):
        assert (fit.constant, fit.collinear) == ((15, 16), (17,))
        assert fit.essential.arrows == clean.essential.arrows


def test_a_gene_may_be_constant_in_its_own_knock_out():
    screen = permdag.simulate(15, seed=1, spread=1e-300)
    assert permdag.compare(learn(screen.data, screen.targets), screen.dag).skeleton.f1 > 0.95


@pytest.mark.parametrize("method", ["order", "igsp"])
def test_a_gene_may_be_constant_in_the_controls(method):
    """A gene that only its own activation turns on."""
    table = np.random.default_rng(0).normal(size=(900, 3))
    table[:600, 0] = 0
    table[600:, 0] += 3
    table[:, 1] += table[:, 0]
    fit = learn(table, np.repeat([-1, 0], [600, 300]), method=method)
    assert (fit.dag.arrows, fit.constant) == ([(0, 1)], ())


def test_batches_make_no_false_edges(clean):
    rng = np.random.default_rng(0)
    batch = rng.integers(4, size=len(X))
    table = X + rng.normal(size=(4, 15))[batch]
    assert learn(table, method="order").essential != learn(method="order").essential
    assert learn(table, covariates=batch).essential == clean.essential


def test_an_unmeasured_target_makes_no_false_edges():
    table = np.random.default_rng(0).normal(size=(1000, 4))
    table[500:900, :3] += 2
    table[900:, 3] -= 2
    labels = np.repeat(["NT", "MYC", "D"], [500, 400, 100])
    fit = permdag.learn(table, labels, names=list("ABCD"))
    assert (fit.dag.arrows, fit.outside) == ([], ("MYC",))


def test_a_missing_value_is_named():
    table = X.copy()
    table[700, 2] = np.inf
    with pytest.raises(InputError, match=r"(?=.*'c')(?=.*700)"):
        learn(table, names=list("abcdefghijklmno"))


def test_too_many_variables_are_refused_with_the_estimate(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 1e8)
    with pytest.raises(InputError, match=r"20,000 variables needs about \d\.\d GB"):
        permdag.learn(Dataset(sp.eye_array(20_000, format="csr") / 2))


def test_depth_is_the_search_s_if_a_number_and_else_the_cells():
    assert learn(method="igsp", depth=3).settings["depth"] == 3
    counts = permdag.simulate(15, seed=1, counts=True)
    fit = learn(counts.data, method="igsp", depth=counts.depth)
    assert fit.score == permdag.learn(counts.dataset(depth=counts.depth), method="igsp").score


@pytest.mark.parametrize("rows", [1, 4])
def test_many_rare_unmeasured_targets_do_not_spoil_the_graph(rows):
    screen = permdag.simulate(40, seed=1, controls=10_000, interventions=10, counts=True)
    labels = screen.targets.astype(object)
    rare = np.flatnonzero(labels == -1)[2000:]
    labels[rare] = [f"U{k // rows}" for k in range(len(rare))]
    fit = permdag.learn(screen.data, labels, control=-1, counts=True)
    found, true = (set(map(frozenset, each.dag.arrows)) for each in (fit, screen))
    assert len(found & true) > 0.75 * max(len(found), len(true))


def test_depth_from_a_few_genes_draws_a_warning(recwarn):
    table = np.random.default_rng(0).poisson(3, (100, 60))
    permdag.Dataset(table, counts=True, genes=range(5))
    permdag.Dataset(table[:, :5], depth=table.sum(axis=1))
    assert not recwarn
    with pytest.warns(UserWarning, match="5 genes measures sequencing depth poorly"):
        permdag.Dataset(table[:, :5], counts=True)


@pytest.mark.parametrize("kind", [bool, int])
def test_regulators_may_be_flags(kind):
    flags = np.array([0, 0, 1, 0, 1], kind)
    fit = permdag.learn(permdag.simulate(5).dataset(), regulators=flags)
    assert fit.settings["regulators"] == [2, 4]


def test_moments_are_saved_without_a_copy_and_refused_if_they_cannot_be_loaded(
    tmp_path, monkeypatch
):
    rows = np.random.default_rng(0).normal(size=(4_000, 100))
    moments, path = permdag.Moments.of(rows, np.arange(4_000) % 50 - 1, control=-1), tmp_path / "m"
    tracemalloc.start()
    moments.save(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 2
    monkeypatch.setattr(memory, "SMALL", 0)
    monkeypatch.setattr(memory, "available", lambda: rows.nbytes / 2)
    with pytest.raises(InputError, match=r"Loading .* needs about"):
        permdag.load(path)
