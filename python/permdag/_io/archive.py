"""The format of saved results: a zip of one JSON header and NumPy arrays, with no pickle."""

import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np

from permdag._io.files import PathLike, atomic, existing
from permdag._util.memory import require_memory
from permdag.errors import InputError

FORMAT = 2
_HEADER = "permdag.json"
#: permdag does not compress, so a file holds no more than its size. One that was zipped again may
#: unpack to so many times that size, plus so many bytes.
_MAX_INFLATION, _SLACK = 4, 2**24


class Archive(NamedTuple):
    header: dict[str, Any]
    members: zipfile.ZipFile

    def array(self, name: str, kinds: str, *shape: int | None) -> np.ndarray:
        """An array, checked to be of one of NumPy's `kinds` and of `shape` (None: any length)."""
        with self.members.open(f"{name}.npy") as member:
            values = np.lib.format.read_array(member, allow_pickle=False)
        pairs = zip(shape, values.shape, strict=True)
        if values.dtype.kind not in kinds or any(want not in (None, has) for want, has in pairs):
            raise ValueError(f"{name} has the wrong type or shape")
        return np.asarray(values)

    def labels(self, name: str) -> tuple[Any, ...]:
        """A list of labels from the header."""
        return tuple(map(decoded, self.field(name, list)))

    def field(self, name: str, kind: Any) -> Any:
        """An entry of the header, checked to be of type `kind`."""
        if not isinstance(self.header[name], kind):
            raise ValueError(f"{name} has the wrong type")
        return self.header[name]


class Stacked(NamedTuple):
    """Blocks of rows that are saved as one float64 array, which is never formed in memory."""

    blocks: Sequence[np.ndarray]

    def write(self, member: IO[bytes]) -> None:
        shape = sum(map(len, self.blocks)), self.blocks[0].shape[1]
        header = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(member, header)
        for block in self.blocks:
            member.write(np.ascontiguousarray(block, "<f8").reshape(-1).view(np.uint8))


def write(
    path: PathLike, kind: str, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray | Stacked]
) -> None:
    """Write atomically; equal contents give equal bytes."""
    text = json.dumps({"format": FORMAT, "kind": kind, **header}, default=_plain)
    with atomic(path, "wb") as file, zipfile.ZipFile(file, "w") as members:
        members.writestr(zipfile.ZipInfo(_HEADER), text)
        for name, values in arrays.items():
            with members.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                if isinstance(values, Stacked):
                    values.write(member)
                else:
                    np.lib.format.write_array(member, np.asarray(values), allow_pickle=False)


@contextmanager
def opened(path: PathLike) -> Iterator[Archive]:
    """Open a saved file. Whatever goes wrong in the block is put down to the file."""
    file = existing(path)
    require_memory(file.stat().st_size, f"Loading {path}", "Use a machine with more.")
    try:
        with zipfile.ZipFile(file) as members:
            _check_size(members, file.stat().st_size)
            with members.open(_HEADER) as member:
                header = json.loads(member.read(members.getinfo(_HEADER).file_size))
            if (version := header["format"]) in range(1, FORMAT + 1):
                yield Archive(header, members)
                return
    except Exception as error:  # zip, JSON and NumPy each fail in many ways
        raise InputError(f"{path} was not saved by permdag, or is damaged ({error}).") from None
    raise InputError(
        f"{path} has format {version!r}; this permdag reads 1 to {FORMAT}. Upgrade it."
    )


def _check_size(members: zipfile.ZipFile, packed: int) -> None:
    """Refuse, before anything is unpacked, what `write` cannot have made."""
    entries = members.infolist()
    if any(
        each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in entries
    ):
        raise ValueError("it is compressed by an unknown method")
    if (size := sum(each.file_size for each in entries)) > _MAX_INFLATION * packed + _SLACK:
        raise ValueError(f"its {packed:,} bytes would unpack to {size:,}")


def decoded(label: Any) -> Any:
    """A label as it was saved: JSON keeps text and numbers, and makes lists of tuples."""
    if isinstance(label, dict):
        raise ValueError("a label is a mapping")
    return tuple(map(decoded, label)) if isinstance(label, list) else label


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError(f"Cannot save {value!r}: labels must be text, numbers or tuples of them.")
