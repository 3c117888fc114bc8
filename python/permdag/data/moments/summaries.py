"""Computing `Moments` from a table, here or on a Dask cluster, and merging them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np

from permdag._io.readers.arrays import gathered, numeric
from permdag._util import matrix
from permdag._util.memory import require_memory
from permdag._util.run import Share, running, sharing
from permdag.data.dataset import Dataset, as_dataset
from permdag.data.guides.calls import GuideMeans, merged_means, tell_more
from permdag.data.guides.design import Guide, GuideDesign, by_target, distinct, incidence
from permdag.data.guides.regression import Observations, regress
from permdag.data.guides.residuals import residuals
from permdag.data.guides.shapes import Shapes, merged_shapes
from permdag.data.guides.sources import observations
from permdag.data.labels.grouping import Regime, label_order
from permdag.data.labels.regimes import GuideCalls, Labelling
from permdag.data.moments.record import MomentRecord
from permdag.data.moments.samples import Sample, Summary, merged, pooled
from permdag.data.preparation import Options, Outline, enough, outline
from permdag.errors import InputError
from permdag.measurement import count_rules
from permdag.measurement.transforms import refuse_missing, transformed

#: How many chunks' moments one task merges.
_FAN_IN = 8


class _Part(NamedTuple):
    """All that is kept of some rows."""

    summary: Summary
    shapes: Shapes | None
    guides: GuideMeans | None


def _merged_parts(parts: Sequence[_Part]) -> _Part:
    summaries, shapes, guides = zip(*parts, strict=True)
    return _Part(merged(summaries), merged_shapes(shapes), merged_means(guides))


def _part(
    summary: Summary, observed: Observations, design: GuideDesign, calls: GuideCalls | None
) -> _Part:
    with running() as run:
        shapes = residuals(observed, regress(observed, design, run), run).shapes
        guides = GuideMeans.of(observed, calls, run) if calls and tell_more(calls) else None
    return _Part(summary, shapes, guides)


def summarise(table: Any, targets: Any, options: dict[str, Any]) -> MomentRecord:
    """See `Moments.of`."""
    fitted = any(options.get(name) is not None for name in ("covariates", "depth"))
    fitted = fitted or options.get("counts") or options.get("transform") == "rank"
    if hasattr(table, "dask") and hasattr(table, "rechunk") and not fitted:
        known = {field.name for field in fields(Labelling)}
        labelling = Labelling(targets, **{k: v for k, v in options.items() if k in known})
        rest = Options(**{k: v for k, v in options.items() if k not in known})
        return _on_cluster(outline(table, labelling, rest, ExitStack()), rest)
    return _of_dataset(as_dataset(table, targets, **options))


def _of_dataset(data: Dataset) -> MomentRecord:
    held = data._held
    if held.moments is not None:
        return held.moments
    _require_room(data.regimes, len(data.names))
    columns = np.arange(len(data.names))
    summary = _summary(lambda rows: data.columns(columns, rows), data.regime_of_row, len(columns))
    treatment = held.treatment or "no transform"
    if held.adjustment is not None or held.treatment in ("counts", "rank"):
        fitted = held.adjustment.coefficients.tobytes() if held.adjustment else b""
        digest = hashlib.sha256(matrix.fingerprint(held.table) + fitted).hexdigest()[:12]
        treatment += f", fitted to table {digest}"
    design = by_target(data.regimes, data.regime_of_row, data.names)
    part = _part(summary, observations(held), design, held.calls)
    record = _assembled(data.names, data.regimes, part, held.noise, treatment)
    if held.adjustment is None:
        return record
    count = len(data.regimes)
    sums = (
        incidence([[k] for k in range(count)], data.regime_of_row, count).T @ held.adjustment.design
    )
    means = sums.toarray() / _sizes(record).clip(1)
    return replace(record, adjustment=held.adjustment._replace(design=means))


def _sizes(record: MomentRecord) -> np.ndarray:
    """Each regime's rows, as a column."""
    return np.array([[regime.rows] for regime in record.regimes])


def _require_room(regimes: Sequence[Regime], width: int) -> None:
    stored = sum(min(regime.rows, width + 1) for regime in regimes)
    working = 8 * width if any(regime.rows > width + 1 for regime in regimes) else 3 * width
    remedy = "Learn from the table itself, which needs far less, or choose fewer with genes=."
    require_memory(8 * width * (stored + working), f"Moments of {width:,} variables", remedy)


def _summary(
    read: Callable[[np.ndarray], np.ndarray], regime_of_row: np.ndarray, width: int
) -> Summary:
    """The moments of each regime that has rows, read in blocks."""
    sizes = np.bincount(regime_of_row + 1)[1:]
    order = np.argsort(regime_of_row, kind="stable")[len(regime_of_row) - sizes.sum() :]
    # A small regime is held as its own rows. Combinations make many, so they are read together.
    small = sizes <= width + 1
    together = order[np.repeat(small, sizes)]
    kept = np.empty((len(together), width))
    for span in matrix.spans(*kept.shape):
        kept[span] = read(together[span])
    own_rows, found = np.split(kept, np.cumsum(sizes * small)[:-1]), {}
    for regime, rows in enumerate(np.split(order, sizes.cumsum()[:-1])):
        if not small[regime]:
            blocks = (read(rows[span]) for span in matrix.spans(len(rows), min(width, 512)))
            found[regime] = pooled(Sample(len(block), block) for block in blocks)
        elif len(rows):
            found[regime] = Sample(len(rows), own_rows[regime])
    return Summary.of(found)


def _assembled(
    names: tuple[Hashable, ...],
    regimes: Sequence[Regime],
    part: _Part,
    noise: np.ndarray | None,
    treatment: str,
) -> MomentRecord:
    summary, shapes, guides = part
    ordered = [
        summary.samples.get(k, Sample(0, np.empty((0, len(names))))) for k in range(len(regimes))
    ]
    sized = (regime._replace(rows=each.size) for regime, each in zip(regimes, ordered, strict=True))
    rows = tuple(each.rows for each in ordered)
    return MomentRecord(
        names, tuple(sized), rows, summary.scatter, noise, treatment, shapes, guides
    )


def _on_cluster(found: Outline, options: Options) -> MomentRecord:
    """One task per chunk of rows, and a tree of merges; only moments come back."""
    import dask

    table, names = found.source.parts[0].rechunk({1: -1}), found.names.labels
    enough(found.regime_of_row >= 0)
    labels = np.split(found.regime_of_row, np.cumsum(table.chunks[0])[:-1])
    said = count_rules.declared(options.counts, None, options.transform)
    shared = dask.delayed((names, found.kept, options.transform, found.calls), traverse=False)
    tasks, start = [], 0
    for chunk, regimes in zip(table.to_delayed().ravel(), labels, strict=True):
        if (regimes >= 0).any():  # the first chunk decides whether the values may be counts
            tasks.append(dask.delayed(_chunk)(chunk, regimes, start, shared, said))
            said = False
        start += len(regimes)
    while len(tasks) > 1:
        groups = range(0, len(tasks), _FAN_IN)
        tasks = [dask.delayed(_merged_parts)(tasks[k : k + _FAN_IN]) for k in groups]
    treatment = options.transform or "no transform"
    return _assembled(names, found.regimes, tasks[0].compute(), None, treatment)


def _chunk(block: Any, regimes: np.ndarray, start: int, shared: Any, said: bool | None) -> _Part:
    names, kept, transform, calls = shared
    values, _ = gathered([numeric(block)], kept)
    used, columns = regimes >= 0, np.arange(len(names))
    count_rules.holds_counts(values, said, used, names, annotated=False)
    try:
        refuse_missing(values, used, names)
        if transform is not None:
            values = transformed(values, transform, used, names)
    except InputError as error:
        raise InputError(f"In the chunk that starts at row {start}: {error}") from None
    summary = _summary(lambda rows: matrix.read(values, rows, columns), regimes, len(names))
    # Each regime of the chunk has its own mean, which the shapes of the residuals are taken about.
    count = int(regimes.max())
    carried = incidence([[], *([k] for k in range(count))], regimes, count)
    design = distinct([Guide(k) for k in range(count)], carried)
    if calls is not None:
        calls = calls._replace(label_of_row=calls.label_of_row[start : start + len(used)])
    with sharing(Share(threads=1)):  # Dask runs a task on each core
        return _part(summary, Observations(values, names, used.astype(float)), design, calls)


def merge(parts: Sequence[MomentRecord]) -> MomentRecord:
    """See `Moments.merge`. Regimes are the same if they have the same targets."""
    first = parts[0]
    for part in parts:
        if not isinstance(part, MomentRecord) or part.names != first.names:
            raise InputError("Only Moments of the same variables, in the same order, can merge.")
        if part.treatment != first.treatment:
            raise InputError(
                f"These moments were treated differently ({first.treatment}; {part.treatment}), "
                "which would show as false edges. Counts, ranks and covariates must be fitted to "
                "all rows at once: make one Dataset, and summarise parts of it with take()."
            )
    repeats = Counter[Any]()
    for part in parts:
        repeats |= Counter((regime.targets, regime.outside) for regime in part.regimes[1:])
    regimes: dict[Any, Regime] = {}
    keyed: list[dict[Any, Sample]] = [{} for _ in parts]
    for part, samples in zip(parts, keyed, strict=True):
        for k, (regime, rows) in enumerate(zip(part.regimes, part.rows, strict=True)):
            cause = (regime.targets, regime.outside)
            key = None if k == 0 else (cause, regime.label if repeats[cause] > 1 else None)
            regimes.setdefault(key, regime)
            samples[key] = Sample(regime.rows, rows)
    keys = [None, *sorted(list(regimes)[1:], key=lambda key: label_order(regimes[key].label))]
    samples, scatter = merged(
        [
            Summary.of(own) if part.scatter is None else Summary(own, part.scatter)
            for part, own in zip(parts, keyed, strict=True)
        ]
    )
    numbered = Summary({k: samples[key] for k, key in enumerate(keys)}, scatter)
    ordered = [regimes[key] for key in keys]
    shapes = merged_shapes([part.shapes for part in parts])
    whole = _Part(numbered, shapes, merged_means([part.guides for part in parts]))
    record = _assembled(first.names, ordered, whole, first.noise, first.treatment)
    adjustments = [part.adjustment for part in parts if part.adjustment is not None]
    if len(adjustments) < len(parts):
        return record
    place = {key: k for k, key in enumerate(keys)}
    sums = np.zeros((len(keys), adjustments[0].design.shape[1]))
    for part, adjustment, own in zip(parts, adjustments, keyed, strict=True):
        sums[[place[key] for key in own]] += adjustment.design * _sizes(part)
    return replace(record, adjustment=adjustments[0]._replace(design=sums / _sizes(record).clip(1)))
