"""What every method is given, and what it hands back."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from permdag import _core
from permdag._util import checks
from permdag.changes import ObservedChanges, measure_changes
from permdag.data import Dataset
from permdag.learning.prior import Knowledge

INTERVENTIONS = ("auto", "hard", "soft")
#: Up to this many variables, restarts cost little beside the rest of any method.
SMALL_GRAPH = 90


@dataclass(kw_only=True)
class FoundNetwork:
    """The model x = xB + fL + e + s, in original units; see `NetworkEstimate` for each part.

    A node is a column, or the number of columns plus a place in `data.outside`.
    """

    #: One entry per candidate arrow, best first. A weight is the effect of the source's activity.
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    probability: np.ndarray
    by_perturbation: np.ndarray
    directed: np.ndarray
    selected: int
    #: Per column: the variance of its own variation, and that of measurement.
    variances: np.ndarray
    noise: np.ndarray
    loadings: np.ndarray
    #: One entry or row per perturbed node.
    perturbed: np.ndarray
    pushes: np.ndarray
    silent: np.ndarray
    moves: np.ndarray
    strong: int
    unexplained: int
    #: The sources, targets and weights of `NetworkEstimate.blind`.
    blind: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None

    def dag(self, is_required: np.ndarray) -> _core.Dag:
        """The selected arrows between columns, less the weakest of each loop.

        An arrow's strength is its expected weight, in standard deviations of its two ends.
        """
        kept = np.flatnonzero(self.sources[: self.selected] < len(self.variances))
        ends = np.column_stack([self.sources, self.targets]).astype(np.int64)[kept]
        spread = np.sqrt(self.variances + self.noise)[ends]
        strength = np.abs(self.probability * self.weights)[kept] * spread[:, 0] / spread[:, 1]
        order = np.lexsort([-strength, ~is_required[kept]])
        return _core.Dag.without_loops(len(self.variances), ends[order])


@dataclass
class Found:
    """A method's answer."""

    dag: _core.Dag
    #: False if a budget ran out.
    complete: bool = True
    #: Each regime's targets, if the method estimated them.
    targets: list[list[int]] | None = None
    details: dict[str, Any] = field(default_factory=dict)
    #: The whole model, if the method has more than a DAG; `dag` is then `network.dag`.
    network: FoundNetwork | None = None


class BestOrder(NamedTuple):
    dag: _core.Dag
    order: list[int]
    complete: bool


class Problem:
    """A data set with its score and prior knowledge. The costly parts are made on first use."""

    def __init__(
        self,
        data: Dataset,
        run: _core.Run,
        *,
        knowledge: Knowledge | None = None,
        penalty: float | None = None,
        intervention: str | None = None,
        seed: int = 0,
    ) -> None:
        self.data, self.run = data, run
        self.knowledge = knowledge or Knowledge(len(data.names))
        if penalty is None:
            penalty = _core.default_penalty(data.rows, len(data.names))
        self.penalty = checks.between("penalty", penalty, high=1e12)
        intervention = "auto" if intervention is None else intervention
        self.intervention = checks.one_of("intervention", intervention, INTERVENTIONS)
        self.seed = checks.whole("seed", seed, most=2**64 - 1)

    @cached_property
    def moments(self) -> _core.Moments:
        return self.data.core(self.run)

    @cached_property
    def changes(self) -> ObservedChanges:
        return measure_changes(self.data, self.run)

    @cached_property
    def score(self) -> _core.Score:
        return _core.Score(self.moments, self.penalty, self.intervention)

    @cached_property
    def constant(self) -> list[int]:
        """The columns that never vary."""
        return np.flatnonzero(self.moments.scale == 0).tolist()

    @property
    def collinear(self) -> list[int]:
        """The columns that others determine exactly."""
        return self._screened[0]

    @property
    def prior(self) -> _core.Prior:
        """The user's knowledge, with constant and collinear columns isolated."""
        return self._screened[1]

    @property
    def candidates(self) -> _core.Candidates:
        return self._screened[2]

    @cached_property
    def _screened(self) -> tuple[list[int], _core.Prior, _core.Candidates]:
        collinear: set[int] = set()
        while True:
            prior = self.knowledge.core(isolated=[*self.constant, *collinear])
            candidates = _core.Candidates(self.score, prior, self.run)
            if collinear.issuperset(candidates.collinear):
                return sorted(collinear), prior, candidates
            collinear.update(candidates.collinear)

    @cached_property
    def ranks(self) -> list[int]:
        """Each column's place among the sorted names. Ties go by it, not by column order."""
        names = self.data.names
        keys = [
            (1, name) if isinstance(name, int) else (0, str(name).casefold(), str(name))
            for name in names
        ]
        return np.argsort(sorted(range(len(names)), key=keys.__getitem__)).tolist()

    @cached_property
    def best_order(self) -> BestOrder:
        """An order for another search to start from; only small graphs get restarts."""
        return self.search_orders(None if len(self.ranks) <= SMALL_GRAPH else 0)

    @property
    def restarts(self) -> int:
        """The order search's by default. Small graphs, where they are cheap, get more."""
        return min(max(1, 180 // len(self.ranks)), 15)

    def search_orders(self, restarts: int | None = None) -> BestOrder:
        """Run the order search."""
        restarts = self.restarts if restarts is None else restarts
        parts = self.score, self.candidates, self.prior, self.ranks
        return BestOrder(*_core.order_search(*parts, restarts, self.seed, self.run))

    def mechanisms(self, dag: _core.Dag) -> dict[int, str]:
        """What each perturbation did to its target, if `dag` is right."""
        perturbations = self.score.model(dag, self.run).perturbations
        return {node: mechanism for node, _, mechanism, _, _ in perturbations}
