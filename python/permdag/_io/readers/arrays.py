"""Arrays of any library: checking them, and bringing them into the form that the core reads."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from permdag._io.readers.stored import check_indices, check_pointers
from permdag._util import matrix
from permdag._util.levels import is_masked
from permdag._util.matrix import Matrix
from permdag.errors import InputError

#: Values per read from a file or a cluster.
_LAZY_BLOCK = 2**23


def gathered(parts: Sequence[Any], kept: Sequence[int] | None) -> tuple[Matrix, np.ndarray | None]:
    """The `kept` columns as the core reads them and, if some were left, each row's full sum."""
    first = parts[0]
    if len(parts) == 1 and kept is None and matrix.is_readable_in_place(first):
        return first, None
    dtype = np.result_type(*map(_float_type, parts))
    if len(parts) == 1 and kept is None and matrix.is_canonical(first):
        return matrix.with_type(first, dtype), None
    if getattr(first, "format", None) == "csc" and len(parts) == 1:
        return _store_columns(first, kept, dtype)
    sums, columns = [], None if kept is None else np.array(kept)

    def narrowed(block: Matrix) -> Matrix:
        if columns is None:
            return block
        sums.append(matrix.block_sums(block))
        return block[:, columns]

    blocks = (narrowed(block) for part in parts for block in _blocks(part))
    rows = sum(part.shape[0] for part in parts)
    return matrix.collect(blocks, dtype, rows), np.concatenate(sums) if sums else None


def _float_type(part: Any) -> type[np.floating]:
    """float32 where it loses nothing."""
    dtype = np.dtype(part.dtype)
    if dtype.itemsize <= (4 if dtype.kind == "f" else 2):
        return np.float32
    values = part.data if matrix.is_sparse(part) else part
    if dtype.kind != "f" and isinstance(values, np.ndarray):
        exact = int(values.min(initial=0)) >= -(2**24) and int(values.max(initial=0)) <= 2**24
        return np.float32 if exact else np.float64
    # Sparse integers in a file are counts, for which a second pass or twice the memory is too dear.
    return np.float32 if dtype.kind != "f" and getattr(part, "format", None) else np.float64


def _blocks(part: Any) -> Any:
    if isinstance(part, np.ndarray) or matrix.is_sparse(part):
        part = part.tocsr() if matrix.is_sparse(part) else part
        return (part[span] for span in matrix.row_spans(part))
    if hasattr(part, "dask"):
        rows = part.rechunk({1: -1})
        return (numeric(rows.blocks[k].compute()) for k in range(rows.numblocks[0]))
    chunk = (getattr(part, "chunks", None) or (1,))[0]  # never unpack a stored chunk twice
    step = chunk * max(1, _LAZY_BLOCK // (chunk * part.shape[1]))
    return (part[span] for span in matrix.spans(part.shape[0], 1, step))


def _store_columns(
    part: Any, kept: Sequence[int] | None, dtype: Any
) -> tuple[Matrix, np.ndarray | None]:
    """As `gathered`, for a sparse table that can only be read well by columns."""
    rows, width = part.shape
    columns = np.arange(width) if kept is None else np.sort(kept)
    sums = np.zeros(rows)

    def transposed(span: slice) -> Matrix:
        block = part[:, span]
        if kept is None:
            return block.T
        sums[:] += matrix.block_sums(block)
        return block[:, columns[(span.start <= columns) & (columns < span.stop)] - span.start].T

    genes = matrix.collect(map(transposed, matrix.spans(width, rows, _LAZY_BLOCK)), dtype)
    if kept is None:
        return genes.T.tocsr(), None
    return genes[np.searchsorted(columns, kept)].T.tocsr(), sums


def numeric(table: Any) -> Any:
    """An array of any library, checked to be a matrix of real numbers."""
    masked = sys.modules.get("numpy.ma")
    if masked is not None and isinstance(table, list | tuple) and any(map(is_masked, table)):
        table = masked.array(table)
    if masked is not None and isinstance(table, masked.MaskedArray):
        table = table.astype(float).filled(np.nan)
    elif isinstance(table, np.matrix) or not isinstance(getattr(table, "dtype", 0), np.dtype):
        table = _converted(table)
    if table.dtype.kind == "O":
        table = _converted(table)
    if len(table.shape) != 2:
        raise InputError(
            f"The table must have rows (cells) and columns (variables), not shape {table.shape}."
        )
    if table.dtype.kind not in "biuf":
        raise InputError(f"The table must hold real numbers, not {table.dtype}.")
    if np.isnan(sum(table.shape)):
        table = table.compute_chunk_sizes()  # a filtered Dask array
    if not matrix.is_sparse(table):
        return table
    if table.format not in ("csr", "csc"):
        return table.tocsr()
    lines, across = table.shape if table.format == "csr" else table.shape[::-1]
    check_pointers(table.indptr, lines, min(len(table.data), len(table.indices)))
    check_indices(table.indices[: table.nnz], across)
    return table


def _converted(table: Any) -> np.ndarray:
    try:
        values = np.asarray(table)
        return values.astype(float) if values.dtype.kind == "O" else values
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Cannot read this {type(table).__name__} as a table of numbers ({error}). Pass an "
            "array, a sparse matrix, a dataframe, AnnData or a file's path."
        ) from None
