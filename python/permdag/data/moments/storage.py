"""Moments in a saved file.

Format 1 has one array for each regime's rows. Format 2 has one for all, and may add the residuals'
shapes, the guides' means and the adjustment.
"""

from typing import Any

import numpy as np

from permdag._io import archive
from permdag._io.archive import Archive
from permdag._io.files import PathLike
from permdag._util import checks
from permdag.data.guides.calls import GuideMeans
from permdag.data.guides.shapes import Shapes
from permdag.data.labels.grouping import Regime
from permdag.data.labels.regimes import GuideCalls
from permdag.data.moments.record import MomentRecord
from permdag.measurement.covariates import Adjustment

_CALLS = ("guides_of_label", "guides", "genes")


def save_moments(moments: MomentRecord, path: PathLike) -> None:
    header: dict[str, Any] = {
        "names": moments.names,
        "regimes": moments.regimes,
        "treatment": moments.treatment,
    }
    arrays: dict[str, Any] = {
        "rows": archive.Stacked(moments.rows),
        "lengths": np.array([len(rows) for rows in moments.rows], np.int64),
        "scatter": moments.scatter,
        "noise": moments.noise,
    }
    if moments.shapes is not None:
        arrays |= moments.shapes._asdict()
    if (guides := moments.guides) is not None:
        header |= {name: getattr(guides.calls, name) for name in _CALLS}
        arrays |= {"label-rows": guides.rows, "label-means": guides.means}
    if (adjustment := moments.adjustment) is not None:
        header["parameters"] = adjustment.parameters
        arrays |= {
            "covariates": adjustment.design,
            "coefficients": adjustment.coefficients,
            "covariate-scatter": adjustment.scatter,
        }
    known = {name: values for name, values in arrays.items() if values is not None}
    archive.write(path, "moments", header, known)


def read_moments(saved: Archive) -> MomentRecord:
    names = saved.labels("names")
    regimes = tuple(Regime(*each) for each in saved.labels("regimes"))
    has, width = saved.members.namelist(), len(names)
    rows = _rows(saved, len(regimes), width)
    for regime, stored in zip(regimes, rows, strict=True):
        checks.whole("rows", regime.rows, len(stored), 2**53 if len(stored) else 0)
        for target in regime.targets:
            checks.whole("a target", target, 0, width - 1)
    if len(set(names)) < width or regimes[0].targets:
        raise ValueError("names repeat, or the controls have targets")
    return MomentRecord(
        names,
        regimes,
        rows,
        scatter=_finite(saved, "scatter", width, width) if "scatter.npy" in has else None,
        noise=_finite(saved, "noise", width) if "noise.npy" in has else None,
        treatment=saved.field("treatment", str),
        shapes=_shapes(saved, width) if "atoms.npy" in has else None,
        guides=_guides(saved, width) if "guides" in saved.header else None,
        adjustment=_adjustment(saved, len(regimes), width) if "covariates.npy" in has else None,
    )


def _rows(saved: Archive, regimes: int, width: int) -> tuple[np.ndarray, ...]:
    if saved.header["format"] == 1:
        return tuple(saved.array(f"rows-{k}", "f", None, width) for k in range(regimes))
    lengths = saved.array("lengths", "i", regimes)
    if (lengths < 0).any():
        raise ValueError("a regime has fewer rows than none")
    rows = saved.array("rows", "f", int(lengths.sum()), width)
    return tuple(np.split(rows, lengths.cumsum()[:-1]))


def _shapes(saved: Archive, width: int) -> Shapes:
    sums = (_finite(saved, name, width) for name in Shapes._fields[1:])
    return Shapes(_finite(saved, "atoms", width, None, 2), *sums)


def _guides(saved: Archive, width: int) -> GuideMeans:
    members, guides, genes = map(saved.labels, _CALLS)
    rows = _finite(saved, "label-rows", len(members))
    if len(genes) != len(guides) or not all(isinstance(each, tuple) for each in genes):
        raise ValueError("a guide has no list of genes")
    if not (rows > 0).all():
        raise ValueError("a label has no rows")
    for place in (place for listed in members for place in listed):
        checks.whole("a guide", place, 0, len(guides) - 1)
    calls = GuideCalls(np.arange(len(members)), members, guides, genes)
    return GuideMeans(calls, rows, _finite(saved, "label-means", len(members), width))


def _adjustment(saved: Archive, regimes: int, width: int) -> Adjustment:
    means = _finite(saved, "covariates", regimes, None)
    count = means.shape[1]
    return Adjustment(
        means,
        _finite(saved, "coefficients", count, width),
        checks.whole("parameters", saved.header["parameters"], 0, count),
        _finite(saved, "covariate-scatter", count, count),
    )


def _finite(saved: Archive, name: str, *shape: int | None) -> np.ndarray:
    values = np.ascontiguousarray(saved.array(name, "f", *shape), np.float64)
    if not np.isfinite(values).all():
        raise ValueError("a moment is not finite")
    return values
