"""Whether each perturbation worked: the content of `Fit.report`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import starmap
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from permdag._util import checks, matrix
from permdag._util.tables import Table, listing
from permdag.changes import discoveries

if TYPE_CHECKING:
    from permdag.changes.observed import ObservedChanges

#: A perturbation with a larger p-value is taken to have done nothing.
LEVEL = 0.01
#: Its target's mean, its target's equation and the other variables are tested (Bonferroni).
_TESTS = 3
#: An excess kurtosis up to this may be an error of measurement.
_NEARLY_NORMAL = 0.25
#: The columns of a report.
BY_TARGET = ("target", "rows", "worked", "mechanism", "shift", "p_value", "change", "moved")
BY_GUIDE = ("guide", "target", "rows", "worked", "p_value", "change", "moved")
_NORMAL = NormalDist()

#: What a linear model says of a target's equation: its mechanism, shift and p-value.
type Equation = tuple[str, float | None, float]


@dataclass(frozen=True)
class Perturbation:
    """What the data say that perturbing one target did."""

    target: Hashable
    rows: int
    #: "none", "shifted" (same slopes), "cut" (parents lost), "free" (new slopes) or "unmeasured".
    mechanism: str
    #: The change in the target's mean given its parents, in standard deviations of its residual.
    shift: float | None
    #: For the hypothesis that nothing changed.
    p_value: float
    #: The change in the target's own mean.
    change: float | None = None
    #: How many other variables moved. None in a file of format 1, which does not say.
    moved: int | None = None
    #: The guide, if these are the rows of just one of the target's.
    guide: Hashable | None = None

    @classmethod
    def checked(cls, *fields: Any) -> Perturbation:
        """From the fields in a saved file. Format 1 has the first five."""
        target, rows, mechanism, shift, p_value, change, moved, guide = astuple(cls(*fields))
        shift, change = (None if each is None else float(each) for each in (shift, change))
        moved = None if moved is None else int(moved)
        return cls(target, int(rows), str(mechanism), shift, float(p_value), change, moved, guide)

    @property
    def worked(self) -> bool:
        """Whether it changed its target or any other variable."""
        return self.mechanism != "none" if self.moved is None else self.p_value <= LEVEL


@dataclass(frozen=True)
class Findings:
    """What a fit reports besides its measured targets."""

    unmeasured: tuple[Perturbation, ...] = ()
    #: Each guide of a target on its own; empty if the labels name targets alone.
    guides: tuple[Perturbation, ...] = ()
    #: What the control guides showed, in words.
    controls: str = ""

    @classmethod
    def checked(cls, unmeasured: Any, guides: Any, controls: Any) -> Findings:
        """From the fields in a saved file."""
        lists = (tuple(starmap(Perturbation.checked, each)) for each in (unmeasured, guides))
        return cls(next(lists), next(lists), str(controls))

    def table(self, measured: Sequence[Perturbation], by: Literal["target", "guide"]) -> Table:
        """One row per target or per guide."""
        targets = (*measured, *self.unmeasured)
        if checks.one_of("by", by, ("target", "guide")) == "guide":
            guides = self.guides or [replace(each, guide=each.target) for each in targets]
            return tabulated(guides, BY_GUIDE)
        table = tabulated(targets, BY_TARGET)
        if not self.guides:
            return table
        given = Counter(each.target for each in self.guides)
        working = Counter(each.target for each in self.guides if each.worked)
        counts = {"guides": given, "guides_worked": working}
        columns = {name: [of[each.target] for each in targets] for name, of in counts.items()}
        return Table(table.columns | columns)

    def notes(self, measured: Sequence[Perturbation]) -> list[str]:
        """Lines for a summary."""
        working = {each.target for each in self.guides if each.worked}
        failed = {
            "Perturbations with no detectable effect": [
                each.target for each in (*measured, *self.unmeasured) if not each.worked
            ],
            "Guides with no detectable effect, where another of the target has one": [
                each.guide for each in self.guides if each.target in working and not each.worked
            ],
        }
        lines = [f"{note}: {listing(labels)}" for note, labels in failed.items() if labels]
        return lines + [self.controls] * bool(self.controls)


def tabulated(entries: Sequence[Perturbation], header: Sequence[str]) -> Table:
    columns: dict[str, Any] = {name: [getattr(each, name) for each in entries] for name in header}
    for name in {"shift", "p_value", "change"} & set(header):
        columns[name] = np.array(columns[name], float)  # with NaN for None
    return Table(columns)


def outcomes(changes: ObservedChanges) -> list[tuple[int, float, Perturbation]]:
    """For each target of each cause: its column or -1, its own p-value, and what the means say."""
    others = np.ones(len(changes.causes))
    for span in matrix.spans(*changes.z.shape):
        others[span] = discoveries.any_differs(*changes.others(span))
    p_values, found = others.tolist(), []
    summaries = zip(changes.guides, changes.rows.tolist(), changes.moved.sum(axis=1), strict=True)
    for k, (guide, rows, moved) in enumerate(summaries):
        named = [(column, changes.effects[column]) for column in guide.targets]
        for column, name in named + [(-1, each) for each in guide.outside] or [(-1, guide.label)]:
            own = 1.0 if column < 0 else discoveries.two_sided(changes.z[k, column]).item()
            change = None if column < 0 else changes.change.item(k, column)
            p_value = min(1.0, _TESTS * min(own, p_values[k]))
            entry = Perturbation(
                name, rows, "unmeasured", None, p_value, change, int(moved), guide.label
            )
            found.append((column, own, entry))
    return found


def with_equation(
    entry: Perturbation, own: float, equation: Equation, kurtosis: float, may_be_idle: bool
) -> Perturbation:
    """Adds what a linear model says of the target's `equation`, whose residuals have `kurtosis`.

    That test assumes normal residuals. With excess kurtosis κ, the square of its statistic
    overstates the evidence by up to 1 + κ/2 (Box 1953).
    """
    (mechanism, shift, tested), p_value = equation, entry.p_value
    if not math.isnan(tested):
        z = _NORMAL.inv_cdf(max(tested, 1e-300) / 2) / math.sqrt(1 + kurtosis / 2)
        own = min(own, discoveries.two_sided(z).item())
        p_value = min(p_value, _TESTS * own)
        mechanism = "none" if may_be_idle and _TESTS * own > LEVEL else mechanism
    return Perturbation(
        entry.target, entry.rows, mechanism, shift, p_value, entry.change, entry.moved
    )


def heavy_tails(changes: ObservedChanges) -> np.ndarray:
    """The excess kurtosis that each variable clearly has."""
    return np.maximum(changes.kurtosis - _NEARLY_NORMAL, 0)


def residual_kurtosis(changes: ObservedChanges, variances: np.ndarray) -> np.ndarray:
    """About the excess kurtosis of residuals with these `variances`, from the variables' own.

    A sum of k like terms has 1/k of their excess kurtosis.
    """
    with np.errstate(all="ignore"):
        terms = np.nan_to_num(changes.spread**2 / variances, nan=1, posinf=1).clip(1, 10)
    return np.asarray(heavy_tails(changes) * terms)
