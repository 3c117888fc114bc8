"""The stored table: a float array or a canonical SciPy CSR array, always walked in row blocks."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from permdag._util import memory
from permdag._util.memory import Spool

type Matrix = Any

#: Values per block: small enough to stay in cache and to let Ctrl-C through.
BLOCK = 2**20
#: Wider rows still come so many to a block; a few would read a column-major table badly.
_WIDEST = 2**12


def is_sparse(table: object) -> bool:
    # Another thread may be halfway through the import, and then the table is not of that module.
    issparse = getattr(sys.modules.get("scipy.sparse"), "issparse", None)
    return issparse is not None and bool(issparse(table))


def is_readable_in_place(table: Any) -> bool:
    """Whether the core can read this table as it is."""
    if table.dtype not in (np.float32, np.float64):
        return False
    if is_sparse(table):
        return is_canonical(table)
    return isinstance(table, np.ndarray) and table.flags.aligned


def is_canonical(table: Any) -> bool:
    """Whether this is a CSR matrix in memory, with each row's columns sorted and distinct."""
    return is_sparse(table) and table.format == "csr" and bool(table.has_canonical_format)


def with_type(table: Matrix, dtype: Any) -> Matrix:
    """A canonical table with values of another type, and the same indices."""
    values, indices = table.data[: table.nnz].astype(dtype), table.indices[: table.nnz]
    return _csr(values, indices, table.indptr, table.shape[1])


def for_core(table: Matrix, logged: bool = False) -> Any:
    """The table as the core takes it; if `logged`, to be read as ln(1 + count)."""
    if logged:
        return (for_core(table),)
    if not is_sparse(table):
        return table
    data = np.ascontiguousarray(table.data[: table.nnz])
    indices = np.ascontiguousarray(table.indices[: table.nnz], np.int32)
    return data, indices, table.indptr.astype(np.int64), table.shape[1]


def rows_for_core(used: np.ndarray) -> np.ndarray:
    """The positions of the rows that `used` flags."""
    return np.flatnonzero(used).astype(np.uint32)


def spans(length: int, width: float, block: int | None = None) -> Iterator[slice]:
    """Slices that cover `length` rows of `width` values, about `block` values at a time."""
    step = max(1, int((block or BLOCK) / max(width, 1)))
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


def row_spans(table: Matrix) -> Iterator[slice]:
    rows, columns = table.shape
    if is_sparse(table):
        return spans(rows, table.nnz / max(rows, 1))
    return spans(rows, min(columns, _WIDEST))


def dense(block: Matrix) -> np.ndarray:
    return block.toarray() if is_sparse(block) else np.asarray(block)


def collect(blocks: Iterable[Matrix], dtype: Any, rows: int = 0) -> Matrix:
    """One table from its row blocks, `rows` in all if known. It is sparse if the first one is."""
    rest = iter(blocks)
    first = next(rest)
    expected = first.size * rows // max(first.shape[0], 1)  # of a sparse block, what is stored
    width, values = first.shape[1], Spool(dtype, expected)
    if not is_sparse(first):
        for block in itertools.chain([first], rest):
            values.append(dense(block))
        return values.finish().reshape(-1, width)

    from scipy.sparse import csr_array

    indices, lengths = Spool(np.int32, expected), [np.zeros(1, np.int64)]
    for block in map(csr_array, itertools.chain([first], rest)):
        if not block.has_canonical_format:
            block = block.astype(dtype, copy=True)
            block.sum_duplicates()
        values.append(block.data[: block.nnz])
        indices.append(block.indices[: block.nnz])
        lengths.append(np.diff(block.indptr))
    return _csr(values.finish(), indices.finish(), np.concatenate(lengths).cumsum(), width)


def _csr(data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, width: int) -> Matrix:
    """A CSR array over canonical parts. They are set directly, since SciPy would copy them."""
    from scipy.sparse import csr_array

    table = csr_array((len(indptr) - 1, width), dtype=data.dtype)
    index = indices.dtype if indptr[-1] < 2**31 else np.dtype(np.int64)
    table.data, table.indices = data, indices.astype(index, copy=False)
    table.indptr = indptr.astype(index, copy=False)
    table.has_canonical_format = True
    return table


def portable(table: Matrix) -> Matrix:
    """The same table, in a form that joblib passes to other processes intact."""
    if not is_sparse(table):
        return memory.portable(table)
    data, indices, indptr = map(memory.portable, (table.data, table.indices, table.indptr))
    return _csr(data, indices, indptr, table.shape[1])


def mapped(table: Matrix, function: Callable[[np.ndarray], np.ndarray]) -> Matrix:
    """A new table of `function` of each value. For a sparse table it must keep zero at zero."""
    if is_sparse(table):
        values = Spool(table.dtype)
        for span in spans(table.nnz, 1):
            values.append(function(table.data[span]))
        return _csr(values.finish(), table.indices[: table.nnz], table.indptr, table.shape[1])
    if table.flags.f_contiguous and not table.flags.c_contiguous:
        return mapped(table.T, function).T
    return collect((function(table[span]) for span in spans(*table.shape)), table.dtype)


def centre(values: np.ndarray) -> np.ndarray:
    """Centre float columns in place, leaving a constant one exactly zero; returns the means."""
    origin = values[:1].sum(axis=0)
    values -= origin
    offset = values.sum(axis=0) / max(1, len(values))
    values -= offset
    return np.asarray(origin + offset)


def block_sums(block: Matrix) -> np.ndarray:
    """The sum of each row of one block, in float64."""
    if is_sparse(block):
        return np.asarray(block @ np.ones(block.shape[1]))
    return np.asarray(block.sum(axis=1, dtype=np.float64))


def find(
    table: Matrix, test: Callable[[np.ndarray], np.ndarray], used: np.ndarray
) -> tuple[int, int, float] | None:
    """The row, column and value of a stored entry that meets `test`, in a `used` row.

    It stops at the first, and looks at a single row before it reads whole blocks.
    """
    start = int(used.argmax())
    for span in itertools.chain([slice(start, start + 1)], row_spans(table)):
        if is_sparse(table):
            offset = table.indptr[span.start]
            hits = offset + np.flatnonzero(test(table.data[offset : table.indptr[span.stop]]))
            rows = np.searchsorted(table.indptr, hits, side="right") - 1
            columns = table.indices[hits]
        elif (met := test(table[span])).any():
            rows, columns = np.nonzero(met)
            rows = rows + span.start
        else:
            continue
        for hit in np.flatnonzero(used[rows])[:1]:
            row, column = int(rows[hit]), int(columns[hit])
            return row, column, float(table[row, column])
    return None


def read(table: Matrix, rows: np.ndarray | slice, columns: np.ndarray) -> np.ndarray:
    """A new float64 array of some rows and columns."""
    if is_sparse(table):
        if isinstance(rows, slice) and len(columns) and (np.diff(columns) == 1).all():
            return _adjacent_columns(table, rows, columns[0], len(columns))
        picked = table[:, columns] if isinstance(rows, slice) else table[rows][:, columns]
        return np.asarray(picked.toarray(), np.float64)
    index = (rows, columns) if isinstance(rows, slice) else np.ix_(rows, columns)
    return np.asarray(table[index], np.float64)


def _adjacent_columns(table: Matrix, rows: slice, first: int, count: int) -> np.ndarray:
    """By bisection in every row at once. SciPy would pass over all entries for each few columns."""

    def place_of(column: int) -> np.ndarray:
        low, high = table.indptr[:-1][rows].astype(np.int64), table.indptr[1:][rows]
        while (is_open := low < high).any():
            middle = (low + high) // 2
            is_before = is_open & (table.indices.take(middle, mode="clip") < column)
            low, high = np.where(is_before, middle + 1, low), np.where(is_before, high, middle)
        return low

    starts = place_of(first)
    lengths = place_of(first + count) - starts
    indptr = np.r_[0, lengths.cumsum()]
    entries = np.repeat(starts - indptr[:-1], lengths) + np.arange(indptr[-1])
    values, indices = table.data[entries].astype(np.float64), table.indices[entries] - int(first)
    return np.asarray(_csr(values, indices, indptr, count).toarray())


def fingerprint(table: Matrix) -> bytes:
    """A few rows' bytes: enough to notice that a borrowed table was transformed in place."""
    rows = range(0, table.shape[0], table.shape[0] // 8 + 1)
    if is_sparse(table):
        ends = table.indptr
        return b"".join(table.data[ends[row] : ends[row + 1]].tobytes() for row in rows)
    return b"".join(table[row].tobytes() for row in rows)
