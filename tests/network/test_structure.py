"""What the network method finds in screens with hidden causes, loops and knock-outs."""

import numpy as np
import permdag
import pytest

#: Knock-downs of most genes, which keep their parents.
DESIGN = {"controls": 3000, "interventions": 40, "rows_per_intervention": 150, "kept": 1}


def learn_screen(graph=60, **options):
    screen = permdag.simulate(graph, **DESIGN | options)
    return screen, permdag.learn(screen.dataset())


def f1(fit, screen):
    found, true = set(fit.graph.arrows), set(screen.graph.arrows)
    return 2 * len(found & true) / (len(found) + len(true))


@pytest.mark.parametrize("programmes", [0, 1, 3])
def test_programmes_are_counted_and_not_taken_for_arrows(programmes):
    screen, fit = learn_screen(programmes=programmes)
    assert len(fit.programmes) == programmes
    assert f1(fit, screen) > 0.85
    if programmes:
        # Programmes may be mixed, so compare the covariance that they add.
        found, true = (each.T @ each for each in (fit.programmes.loadings, screen.loadings))
        assert np.corrcoef(found.ravel(), true.ravel())[0, 1] > 0.85


@pytest.mark.parametrize("counts", [False, True])
def test_programmes_alone_give_next_to_no_arrows(counts):
    _, fit = learn_screen(parents=0, programmes=2, counts=counts)
    assert len(fit.programmes) >= 2
    assert len(fit.graph.arrows) <= 5


def test_hard_interventions_on_a_textbook_graph():
    screen, fit = learn_screen(30, kept=0, interventions=30)
    assert f1(fit, screen) > 0.95


def test_one_perturbation_directs_a_graph_of_five_genes():
    arrows = [("TF", "A"), ("TF", "B"), ("A", "B"), ("B", "C"), ("D", "TF")]
    screen = permdag.simulate(arrows, interventions=["A"], controls=2000)
    assert permdag.learn(screen.dataset()).essential == screen.essential


def test_one_wild_row_does_not_join_independent_genes():
    values = np.random.default_rng(0).standard_normal((1000, 60))
    values[0] = 999 * (-1) ** np.arange(60)
    assert len(permdag.learn(values).graph.arrows) <= 5


def test_programmes_are_found_without_perturbations():
    screen, fit = learn_screen(programmes=2, interventions=0, controls=8000)
    assert len(fit.programmes) == 2
    assert permdag.compare(fit, screen.graph).skeleton.f1 > 0.8
    assert set(fit.graph.evidence) == {"covariation"}


def test_no_direction_is_claimed_for_an_unperturbed_chain():
    _, fit = learn_screen([("A", "B"), ("B", "C")], interventions=0)
    assert sorted(map(sorted, fit.graph.arrows)) == [["A", "B"], ["B", "C"]]
    assert not fit.graph.directed.any()


def test_a_perturbation_that_moves_a_programme_needs_no_arrows_to_its_genes():
    screen, fit = learn_screen(programmes=2, stress=0.25)
    assert f1(fit, screen) > 0.85
    targets = [node for (node,) in screen.interventions]
    inputs = screen.true_changes(targets) @ (np.eye(60) - screen.graph.to_matrix())
    stressed = {node for node, row in zip(targets, inputs, strict=True) if sum(abs(row) > 0.01) > 1}
    movers = {node for k in range(len(fit.programmes)) for node in fit.programmes.moved_by(k)}
    assert stressed
    assert len(stressed & movers) >= 0.7 * len(stressed | movers)


@pytest.mark.parametrize(("programmes", "least"), [(0, 0.8), (1, 0.7)])
def test_many_guides_in_a_cell(programmes, least):
    screen, fit = learn_screen(40, interventions=30, guides_per_cell=4, programmes=programmes)
    assert f1(fit, screen) > least
    assert fit.graph.by_perturbation.mean() > 0.4


def test_counts_with_everything_at_once():
    flaws = {"programmes": 2, "stress": 0.1, "feedback": 0.05, "silent": 0.2, "escaped": 0.2}
    flaws |= {"counts": True, "overdispersion": 0.1, "hubs": True}
    # Single screens of this size score between 0.55 and 0.9.
    learned = (learn_screen(seed=seed, **flaws) for seed in range(6))
    assert np.mean([f1(fit, screen) for screen, fit in learned]) > 0.65


def wired(arrows, pushes, *, silent=(), unmeasured=()):
    """The fit to genes A to H with weighted `arrows`, under a knock-down of each of `pushes`."""
    names = list("ABCDEFGH")
    weights = permdag.Network(names, arrows, list(arrows.values())).to_matrix()
    labels = np.repeat(["control"] * 4 + list(pushes), 400)
    shifts = -2.0 * (labels[:, None] == np.array(names))
    inputs = np.random.default_rng(0).standard_normal(shifts.shape) + shifts
    values = inputs @ np.linalg.inv(np.eye(len(names)) - weights)
    values -= shifts * np.isin(names, list(silent))
    kept = [k for k, name in enumerate(names) if name not in unmeasured]
    return permdag.learn(values[:, kept], labels, names=[names[k] for k in kept])


@pytest.mark.parametrize("loop", ["AB", "ABC"])
def test_a_feedback_loop(loop):
    arrows = dict.fromkeys(zip(loop, loop[1:] + loop[0], strict=True), 0.6)
    arrows |= {("D", "A"): 0.7, ("B", "E"): -0.8}
    fit = wired(arrows, "ABCDE")
    true = permdag.Network(fit.variables, arrows, list(arrows.values()))
    np.testing.assert_allclose(fit.graph.to_matrix(), true.to_matrix(), atol=0.2)
    assert len(fit.graph.arrows) <= len(arrows) + 1
    assert [sorted(each) for each in fit.graph.loops()] == [list(loop)]
    assert set(fit.dag.arrows) < set(fit.graph.arrows)
    assert len(fit.dag.arrows) == len(fit.graph.arrows) - 1


#: A has four children, one of which has a child of its own.
FAN = {("A", "B"): 0.8, ("A", "C"): -0.7, ("A", "D"): 0.9, ("A", "E"): 0.6, ("E", "F"): 0.8}


def test_a_knock_out_that_leaves_its_rna_alone_gets_its_arrows():
    fit = wired(FAN, "AEG", silent="A")
    assert set(fit.graph.arrows) == set(FAN)
    assert fit.graph.directed.all()
    assert fit.graph.by_perturbation.all()
    assert fit.silent.tolist() == [name == "A" for name in fit.graph.nodes]
    assert np.sign(fit.graph.weights).tolist() == [np.sign(FAN[each]) for each in fit.graph.arrows]


def test_an_unmeasured_target_gets_arrows_and_its_responders_are_not_joined():
    rng = np.random.default_rng(0)
    labels = np.repeat(["control"] * 4 + ["U", "G"], 400)
    values = rng.standard_normal((len(labels), 8))
    values[labels == "U", :4] -= [1.5, -1.5, 2, 1]
    values[labels == "G", 6] -= 2
    fit = permdag.learn(values, labels, names=list("ABCDEFGH"))
    assert set(fit.graph.arrows) == {("U", gene) for gene in "ABCD"}
    assert set(fit.graph.evidence) == {"perturbation"}
    assert fit.outside == ("U",)
    assert not fit.dag.arrows


def test_covariation_that_the_perturbations_refute_gives_no_arrow():
    fit = wired({("H", "A"): 1.0, ("H", "B"): 1.0, ("C", "D"): 0.8}, "ABCD", unmeasured="H")
    assert fit.graph.arrows == [("C", "D")]


def test_targets_that_are_only_perturbed_together_still_direct_arrows(tmp_path):
    arrows = [("A", "B"), ("B", "C"), ("D", "E"), ("E", "F")]
    screen = permdag.simulate(arrows, interventions=[("B", "E")], rows_per_intervention=2000)
    fit = permdag.learn(screen.dataset())
    fit.save(tmp_path / "fit.permdag")
    assert set(fit.graph.arrows) == set(arrows)
    assert permdag.load(tmp_path / "fit.permdag").essential == screen.essential


def test_heavy_tails_do_not_join_independent_genes():
    values = np.random.default_rng(0).standard_t(2, (2000, 200))
    assert len(permdag.learn(values, counts=False).graph.arrows) <= 2


def test_rare_genes_that_rise_by_chance_get_no_arrows():
    rng = np.random.default_rng(0)
    targets = np.repeat([-1] * 20 + list(range(300)), 40)
    counts = rng.poisson(0.05, (len(targets), 600))
    assert len(permdag.learn(counts, targets, control=-1, counts=True).graph.arrows) <= 2
