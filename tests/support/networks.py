"""Network fits whose model is given, not learned."""

import numpy as np
import permdag
from permdag._util.run import running
from permdag.learning.assembly import assemble
from permdag.learning.problem import Found, FoundNetwork, Problem


def given_fit(data, arrows, *, selected=None, **parts):
    """The fit to `data` with `arrows`, which map (source, target) positions to weights."""
    width, count = len(data.names), len(arrows)
    sources, targets = np.array(list(arrows), dtype=int).reshape(-1, 2).T
    perturbed = np.array(parts.pop("perturbed", ()), dtype=int)
    loadings = np.reshape(parts.pop("loadings", ()), (-1, width))
    blind = parts.pop("blind", None)
    defaults = {
        "probability": np.linspace(1, 0.9, count),
        "by_perturbation": np.isin(sources, perturbed),
        "directed": np.ones(count, bool),
        "variances": np.ones(width),
        "noise": np.zeros(width),
        "pushes": -np.ones(len(perturbed)),
        "silent": perturbed >= width,
        "moves": np.zeros((len(perturbed), len(loadings))),
        "strong": 0,
        "unexplained": 0,
    }
    network = FoundNetwork(
        sources=sources,
        targets=targets,
        weights=np.array(list(arrows.values()), dtype=float),
        selected=count if selected is None else selected,
        blind=blind,
        loadings=loadings,
        perturbed=perturbed,
        **defaults | {name: np.asarray(value) for name, value in parts.items()},
    )
    with running(1) as run:
        found = Found(network.dag(np.zeros(count, bool)), network=network)
        return assemble(Problem(data, run), found, "network", {})


#: A → B → C → A is a loop, and the unmeasured target U, node 5, acts on D.
ARROWS = {(0, 1): 0.8, (5, 3): 1.5, (1, 2): -0.6, (2, 3): 0.5, (2, 0): 0.4, (4, 0): 0.01}
LOADINGS = np.array([[0, 0, 0, 0.8, 1.0]])


def loop_screen(rows=400, seed=0):
    """Data from `ARROWS` but the last, and their true fit. B is knocked down, and moves the
    programme; C is knocked out, with its RNA left alone.
    """
    rng, weights = np.random.default_rng(seed), np.zeros((6, 6))
    for pair in list(ARROWS)[:-1]:
        weights[pair] = ARROWS[pair]
    labels = np.repeat(["control"] * 4 + ["B", "C", "U"], rows)
    programme = rng.standard_normal((len(labels), 1)) + 0.5 * (labels == "B")[:, None]
    inputs = np.zeros((len(labels), 6))
    inputs[:, :5] = 1 + rng.standard_normal((len(labels), 5)) + programme @ LOADINGS
    for label, node, push in (("B", 1, -2), ("C", 2, -1), ("U", 5, -1)):
        inputs[labels == label, node] += push
    values = inputs @ np.linalg.inv(np.eye(6) - weights)
    values[labels == "C", 2] += 1
    data = permdag.Dataset(values[:, :5], labels, names=list("ABCDE"))
    return data, given_fit(
        data,
        ARROWS,
        selected=5,
        loadings=LOADINGS,
        perturbed=[1, 2, 5],
        pushes=[-2.0, -1, -1],
        silent=[False, True, True],
        moves=[[0.5], [0], [0]],
        strong=7,
        unexplained=1,
    )


def true_fit(screen, data=None, *, blind=None):
    """The fit to a simulated screen of numbered nodes that knows its graph and its pushes."""
    data = screen.dataset() if data is None else data
    graph = screen.graph
    perturbed = sorted({node for each in data.regimes if each.rows for node in each.targets})
    pushes = screen.true_changes(perturbed)[np.arange(len(perturbed)), perturbed]
    arrows = dict(zip(graph.arrows, graph.weights, strict=True))
    return given_fit(
        data,
        arrows,
        probability=np.ones(len(arrows)),
        loadings=screen.loadings,
        perturbed=perturbed,
        pushes=pushes,
        blind=(*graph.ends.T, graph.weights) if blind is None else blind,
    )
