"""The default method: a network with loops and hidden programmes, from changes and covariation."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from permdag import _core
from permdag._util import checks
from permdag._util.memory import require_memory
from permdag.data.guides.design import has_rare_combinations
from permdag.learning.methods import order
from permdag.learning.problem import Found, FoundNetwork, Problem


def search(problem: Problem, *, restarts: int | None = None) -> Found:
    """The network. `restarts` are those of the order search, which proposes acyclic graphs."""
    restarts = problem.restarts if restarts is None else checks.whole("restarts", restarts)
    data, width = problem.data, len(problem.data.names)
    needed = _core.Moments.memory(width, False) * (6 if data.holds_counts else 2)
    require_memory(needed, f"A network of {width:,} variables", "Choose fewer with genes=.")
    combined = has_rare_combinations(data.regimes)
    if combined:
        problem.moments = data.core(problem.run, centre=True)
    changes, perturbed = problem.changes, _perturbed(problem)
    places = list(perturbed.values())
    every = places == list(range(len(changes.causes)))
    found = _core.network_search(
        problem.score,
        problem.candidates,
        problem.prior,
        problem.run,
        changes=np.ascontiguousarray(changes.change if every else changes.change[places]),
        sources=list(perturbed),
        variances=changes.variances[places].tolist(),
        spread=changes.spread,
        kurtosis=changes.kurtosis,
        sampling=data.noise,
        fitted=len(changes.causes) if combined else 0,
        ranks=problem.ranks,
        penalty=problem.penalty / _core.default_penalty(data.rows, width),
        restarts=restarts,
        seed=problem.seed,
    )
    complete, is_open = found.pop("complete"), found.pop("is_open")
    network = _network(found, width, list(perturbed))
    # Targets that were only perturbed together give this method nothing to test, but the order
    # search can use them. With nothing hidden, its model is the one that fits.
    is_untestable = not perturbed and any(each.targets and each.rows for each in data.regimes)
    if is_untestable and complete and not len(network.loadings) and not data.holds_counts:
        return order.search(problem, restarts=restarts)
    is_required = _is_among(network, problem.knowledge.required)
    dag = network.dag(is_required)
    directed = is_required | _directed(problem, network, dag, is_open)
    return Found(dag, complete, network=replace(network, directed=directed))


def _perturbed(problem: Problem) -> dict[int, int]:
    """Each node whose perturbation can be told from all others, with its row of the changes."""
    changes, data = problem.changes, problem.data
    outside = {label: len(data.names) + k for k, label in enumerate(data.outside)}
    rows: dict[int, int] = {}
    for k, guide in enumerate(changes.guides):
        nodes = [*guide.targets, *(outside[label] for label in guide.outside)]
        if len(nodes) == 1 and np.isfinite(changes.variances[k]):
            rows.setdefault(nodes[0], k)
    return rows


def _network(found: dict[str, Any], width: int, perturbed: list[int]) -> FoundNetwork:
    sources, targets, weights = np.reshape(found["blind"], (-1, 3)).T
    found["blind"] = sources.astype(np.int64), targets.astype(np.int64), weights
    found["loadings"] = found["loadings"].reshape(width, -1).T
    nodes = np.array(perturbed, np.int64)
    return FoundNetwork(**found, perturbed=nodes, directed=found["by_perturbation"])


def _directed(
    problem: Problem, network: FoundNetwork, dag: _core.Dag, is_open: np.ndarray
) -> np.ndarray:
    """The arrows whose direction a perturbation shows, or no equivalent graph disputes. Both fail
    where the opposite arrow is a rival, which `is_open` says.
    """
    working = [[node] for node in network.perturbed[~network.silent].tolist()]
    edges = problem.knowledge.narrowed(dag.essential([[], *working]), dag).edge_array()
    is_equivalent = _is_among(network, np.vstack([edges, edges[:, ::-1]]))
    return ~is_open & (network.by_perturbation | ~is_equivalent)


def _is_among(network: FoundNetwork, arrows: ArrayLike) -> np.ndarray:
    """Whether each candidate is one of these arrows between columns."""
    flat = [len(network.variances), 1]
    ends = np.column_stack([network.sources, network.targets]).astype(np.int64)
    return np.isin(ends @ flat, np.array(arrows, np.int64).reshape(-1, 2) @ flat)
