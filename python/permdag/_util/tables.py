"""The one way in which results become dataframes, text, HTML and files."""

import csv
import html
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO, Any, Literal, TypeGuard, get_args

import numpy as np

from permdag._io.files import PathLike, as_path, atomic, check_csv_name
from permdag._util import checks

type Backend = Literal["pandas", "polars", "pyarrow"]

SHOWN_ROWS = 20
#: A larger table is written so many cells at a time, but never fewer rows than the second.
_BLOCK_CELLS, _LEAST_ROWS = 500_000, 1_000
#: What a `Table` borrows from its pandas dataframe.
_FRAME_READERS = (
    *("shape", "empty", "loc", "iloc", "head", "tail", "query", "sort_values", "set_index"),
    *("groupby", "nlargest", "nsmallest", "itertuples", "iterrows"),
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


class Table:
    """Named columns of equal length: `Table({"source": [...], "weight": array})`.

    It indexes as a pandas dataframe does, and gives pandas copies: `table[table["weight"] > 0]`.
    """

    def __init__(self, columns: Mapping[str, Sequence[Any] | np.ndarray]) -> None:
        self.columns = dict(columns)
        if len({len(column) for column in self.columns.values()}) > 1:
            raise ValueError("A table's columns must have equal lengths.")

    @classmethod
    def from_rows(cls, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
        """A table from one sequence of cells per row."""
        listed = list(rows)
        return cls({name: [row[k] for row in listed] for k, name in enumerate(header)})

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __getitem__(self, key: Any) -> Any:
        return self.to_frame()[key]

    def __getattr__(self, name: str) -> Any:
        if name in _FRAME_READERS or name in vars(self).get("columns", ()):
            return getattr(self.to_frame(), name)
        raise AttributeError(f"A Table has no {name!r}; to_frame() gives a whole dataframe.")

    def to_frame(self, backend: Backend = "pandas") -> Any:
        """A dataframe of "pandas", "polars" or "pyarrow"."""
        if checks.one_of("backend", backend, get_args(Backend.__value__)) == "pandas":
            import pandas as pd

            return pd.DataFrame(self.columns)
        import pyarrow as pa

        table = pa.table({name: _one_type(column) for name, column in self.columns.items()})
        if backend == "pyarrow":
            return table
        import polars as pl

        return pl.from_arrow(table)

    def to_csv(self, path: PathLike) -> None:
        """Write CSV, or TSV if the name says .tsv; gzipped if it ends in .gz."""
        check_csv_name(path)
        suffixes = [suffix.lower() for suffix in as_path(path).suffixes[-2:]]
        delimiter = "\t" if ".tsv" in suffixes else ","
        if suffixes[-1:] == [".gz"]:
            import gzip

            with atomic(path, "wb") as file, gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                text = io.TextIOWrapper(packed, "utf-8", newline="", write_through=True)
                self.write(text, delimiter)
        else:
            with atomic(path) as file:
                self.write(file, delimiter)

    def write(self, stream: IO[str], delimiter: str = ",") -> None:
        """Write CSV to an open stream. Text that a spreadsheet would run gets a leading `'`."""
        if len(self) * len(self.columns) > _BLOCK_CELLS:
            return self._write_long(stream, delimiter)
        writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
        writer.writerow(map(_inert, self.columns))
        writer.writerows(zip(*map(_inert_column, self.columns.values()), strict=True))

    def _write_long(self, stream: IO[str], delimiter: str) -> None:
        """A block at a time by Arrow, which is far faster and quotes all text."""
        import pyarrow as pa
        from pyarrow.csv import WriteOptions, write_csv

        def block(cells: Sequence[Any] | np.ndarray) -> Any:
            if _is_numbers(cells) and cells.dtype != bool:
                return pa.array(cells)
            if set(map(type, cells)) == {str}:  # names, which repeat
                coded = pa.array(cells, pa.string()).dictionary_encode()
                return pa.array(map(_inert, coded.dictionary.to_pylist())).take(coded.indices)
            texts = (None if cell is None else str(_inert(cell)) for cell in cells)
            return pa.array(texts, pa.string())

        header = [str(_inert(name)) for name in self.columns]
        step = max(_BLOCK_CELLS // len(header), _LEAST_ROWS)
        for start in range(0, len(self), step):
            columns = [block(each[start : start + step]) for each in self.columns.values()]
            written = io.BytesIO()
            options = WriteOptions(include_header=not start, delimiter=delimiter)
            write_csv(pa.table(columns, header), written, options)
            stream.write(written.getvalue().decode())

    def text(self, rows: int | None = SHOWN_ROWS) -> str:
        """The first `rows` rows (None: all), aligned for a terminal."""
        columns = []
        for name, column in self.columns.items():
            cells = [printable(name), *map(printable, column[:rows])]
            numeric = len(column) and isinstance(column[0], float | np.floating)
            pad, width = str.rjust if numeric else str.ljust, max(map(len, cells))
            columns.append([pad(cell, width) for cell in cells])
        lines = ["  ".join(line).rstrip() for line in zip(*columns, strict=True)]
        return "\n".join(lines + self._rest(rows))

    def html(self, rows: int | None = SHOWN_ROWS) -> str:
        """The first `rows` rows (None: all), for a notebook."""

        def line(tag: str, cells: Iterable[Any]) -> str:
            inner = "".join(f"<{tag}>{html.escape(printable(cell))}</{tag}>" for cell in cells)
            return f"<tr>{inner}</tr>"

        shown = zip(*(column[:rows] for column in self.columns.values()), strict=True)
        head, body = line("th", self.columns), "".join(line("td", cells) for cells in shown)
        rest = "".join(f"<p>{note}</p>" for note in self._rest(rows))
        return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{rest}"

    def _rest(self, rows: int | None) -> list[str]:
        hidden = 0 if rows is None else len(self) - rows
        return [f"... and {hidden:,} more"] if hidden > 0 else []

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return self.html()


class Tabular(ABC):
    """A result that is a table under a few lines of summary.

    A dataclass that inherits from it needs `repr=False`.
    """

    @abstractmethod
    def table(self) -> Table:
        """The result's rows."""

    @abstractmethod
    def summary(self) -> str:
        """The lines shown above the rows."""

    def to_frame(self, backend: Backend = "pandas") -> Any:
        """The rows as a dataframe of "pandas", "polars" or "pyarrow"."""
        return self.table().to_frame(backend)

    def to_csv(self, path: PathLike) -> None:
        """Write the rows as CSV, or TSV if the name says .tsv; gzipped if it ends in .gz."""
        self.table().to_csv(path)

    def __getitem__(self, key: Any) -> Any:
        """A column, or some rows, of the pandas dataframe: `result[result["weight"] > 0]`."""
        if isinstance(key, int):
            raise TypeError(f"A {type(self).__name__} is not a list; to_frame() gives its rows.")
        return self.table()[key]

    def __repr__(self) -> str:
        table = self.table()
        return f"{self.summary()}\n{table.text()}" if len(table) else self.summary()

    def _repr_html_(self) -> str:
        table = self.table()
        lines = "<br>".join(map(html.escape, self.summary().splitlines()))
        return f"<div><p>{lines}</p>{table.html() if len(table) else ''}</div>"


def printable(cell: Any) -> str:
    """A cell for the eye: numbers rounded, control characters spelled out."""
    if isinstance(cell, float | np.floating):
        return f"{cell:.4g}"
    text = "" if cell is None else str(cell)
    return text if text.isprintable() else repr(text)[1:-1]


def listing(labels: Sequence[Any], most: int = 8) -> str:
    """Labels for a sentence: "A, B, C and 5 more"."""
    shown = ", ".join(map(printable, labels[:most]))
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most:,} more"


def _inert(cell: Any) -> Any:
    runs = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if runs else cell


def _is_numbers(column: object) -> TypeGuard[np.ndarray]:
    return isinstance(column, np.ndarray) and column.dtype.kind in "biuf"


def _inert_column(column: Sequence[Any] | np.ndarray) -> Iterable[Any]:
    return column.tolist() if _is_numbers(column) else map(_inert, column)


def _one_type(column: Sequence[Any] | np.ndarray) -> Any:
    """An Arrow column; labels of mixed types, which Arrow cannot hold, become text."""
    import pyarrow as pa

    try:
        return pa.array(column)
    except pa.ArrowInvalid, pa.ArrowTypeError:
        return pa.array(list(map(str, column)))
