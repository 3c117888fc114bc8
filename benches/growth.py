"""Jobs whose cost should follow their size: many levels, parents or priors, and time budgets."""

import argparse
from functools import partial
from typing import Any

import numpy as np
import permdag
from permdag.benchmarking.measure import measure

from benches.harness import chosen, report, timed

SEARCHES = "network", "order"


def levels(rng: np.random.Generator, threads: int) -> None:
    for rows, count in (50_000, 200), (50_000, 2_000), (1_000_000, 1_000):
        table, batch = rng.standard_normal((rows, 100)), rng.integers(count, size=rows).astype(str)
        found = timed(partial(permdag.learn, table, covariates={"batch": batch}, threads=threads))
        report(
            "levels", rows=rows, levels=count, seconds=found.seconds, peak_mb=found.peak_bytes / 1e6
        )


def parents(rng: np.random.Generator, threads: int) -> None:
    for hubs in False, True:
        screen = _screen(rng, 300, parents=20, hubs=hubs)
        for method in SEARCHES:
            data = screen.dataset()
            found = measure(partial(permdag.learn, data, method=method, threads=threads))
            f1 = permdag.compare(found.value, screen.dag).arrows.f1
            report("parents", method=method, hubs=hubs, seconds=found.seconds, f1=f1)


def budget(rng: np.random.Generator, threads: int) -> None:
    """Hidden causes make the graph dense, and so every step of a search slow."""
    data = _screen(rng, 2000, programmes=10).dataset()
    learn = partial(permdag.learn, data, threads=threads)
    learn(method="order", time_budget=0.01)  # forms and keeps the cross-products
    for method in *SEARCHES, "igsp", "score-sp", "gies":
        for seconds in 1, 3:
            taken = measure(partial(learn, method=method, time_budget=seconds)).seconds
            report("budget", method=method, budget=seconds, over=taken - seconds)


def forbidden(rng: np.random.Generator, threads: int) -> None:
    names = [f"G{k}" for k in range(1000)]
    data = permdag.Dataset(rng.standard_normal((2000, len(names))), names=names)
    pairs = [(names[a], names[b]) for a, b in rng.integers(1000, size=(80_000, 2)).tolist()]
    for method in SEARCHES:
        learn = partial(permdag.learn, data, method=method, threads=threads)
        added = timed(partial(learn, forbidden=pairs)).seconds - timed(learn).seconds
        report("forbidden", method=method, added=added)


def score(rng: np.random.Generator, threads: int) -> None:
    for nodes in 1_000, 10_000:
        table, tree = rng.standard_normal((3000, nodes)), [(k // 2, k) for k in range(1, nodes)]
        found = timed(partial(permdag.score, table, tree, threads=threads))
        report("score", nodes=nodes, seconds=found.seconds)


def star(rng: np.random.Generator, threads: int) -> None:
    for nodes in 2_000, 20_000:
        hub, *leaves = rng.permutation(nodes).tolist()
        graph = permdag.DAG(range(nodes), [(hub, leaf) for leaf in leaves]).essential()
        report("star", nodes=nodes, seconds=timed(lambda g=graph: next(g.members())).seconds)


def _screen(rng: np.random.Generator, nodes: int, **options: Any) -> permdag.Simulation:
    seed = int(rng.integers(2**32))
    design = {"controls": 3000, "interventions": 150, "rows_per_intervention": 50}
    return permdag.simulate(nodes, seed=seed, **design, **options)


def run(args: argparse.Namespace) -> None:
    cases = {case.__name__: case for case in (levels, parents, budget, forbidden, score, star)}
    for name in chosen(args, cases):
        cases[name](np.random.default_rng(args.seeds[0]), args.threads)
