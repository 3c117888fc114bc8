"""How much memory is free, and arrays that move to disk when it is short."""

import math
import mmap
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from permdag._util import cgroups
from permdag._util.run import default_threads
from permdag.errors import InputError

#: Below this many bytes it is not worth asking the system.
SMALL = 2**26
#: The share of free memory that one array may take before it moves to disk.
COMFORTABLE = 0.3
#: The address space of one of the core's threads: its stack and its arena in glibc's malloc.
_THREAD_BYTES = 80 * 2**20


def available() -> float:
    """The bytes that this process can still use, within any limit of its container or shell."""
    import psutil

    return max(0, min(psutil.virtual_memory().available, _cgroup_headroom(), _ulimit_headroom()))


def require_memory(needed: float, what: str, remedy: str) -> None:
    """Refuse, with the estimate, work that needs more bytes than are free."""
    if needed > SMALL and needed > (free := available()):
        raise InputError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            f"is free. {remedy}"
        )


def _ulimit_headroom() -> float:
    """The room under `ulimit -v` and `ulimit -d`, past which the core's allocations would abort."""
    if sys.platform != "linux":  # others do not enforce them
        return math.inf
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    limits = {psutil.RLIMIT_AS: used.vms, psutil.RLIMIT_DATA: used.data}
    caps = ((process.rlimit(kind)[0], taken) for kind, taken in limits.items())
    rooms = [cap - taken for cap, taken in caps if cap != psutil.RLIM_INFINITY]
    return min(rooms, default=math.inf) - _THREAD_BYTES * default_threads()


def _cgroup_headroom(root: Path = cgroups.ROOT, membership: Path = cgroups.MEMBERSHIP) -> float:
    """The least room under the limits of this process's Linux control groups, v1 or v2.

    Cached files give way on demand, but for those of tmpfs (`shmem`), such as /dev/shm.
    """
    room = math.inf
    for folder, version in cgroups.enclosing("memory", root, membership):
        limit = "memory.max" if version == 2 else "memory.limit_in_bytes"
        used = ("anon", "shmem") if version == 2 else ("total_rss", "total_shmem")
        with suppress(OSError, ValueError):  # not mounted here, or "max"
            most = int((folder / limit).read_text())
            words = (folder / "memory.stat").read_text().split()
            sizes = dict(zip(words[::2], words[1::2], strict=True))
            room = min(room, most - sum(int(sizes.get(kind, 0)) for kind in used))
    return room


class Spool:
    """A flat array built by appending: in memory while that is comfortable, then on disk.

    If the `expected` number of values is too large for memory, they go to disk from the start.
    """

    def __init__(self, dtype: DTypeLike, expected: int = 0) -> None:
        self._dtype = np.dtype(dtype)
        self._expected_bytes = expected * self._dtype.itemsize
        self._buffer = bytearray()
        self._file: IO[bytes] | None = None
        self._room: float | None = None

    def append(self, values: np.ndarray) -> None:
        """Add `values`, row by row."""
        data = np.ascontiguousarray(values, self._dtype).reshape(-1).data
        size = max(len(self._buffer) + data.nbytes, self._expected_bytes)
        if self._file is None and self._outgrows(size):
            import tempfile

            self._file = tempfile.TemporaryFile(prefix="permdag-")  # noqa: SIM115
            self._file.write(self._buffer)
            self._buffer = bytearray()
        if self._file is None:
            self._buffer.extend(data)
        else:
            self._file.write(data)

    def _outgrows(self, size: int) -> bool:
        if size <= SMALL:
            return False
        if self._room is None:
            self._room = COMFORTABLE * available()
        return size > self._room

    def finish(self) -> np.ndarray:
        """Everything appended. A file on disk has no name, and goes when the array does."""
        if self._file is None:
            return np.frombuffer(self._buffer, self._dtype)
        with self._file as file:
            file.flush()
            return np.memmap(file, self._dtype, "r+")


def portable(array: np.ndarray) -> np.ndarray:
    """`array`, or a view of it that joblib sends to other processes as it sends any array.

    For a view of a memory map joblib sends the file's name and a layout. That fails for a file
    with no name, scrambles a transposed view, and misses changes that were never written.
    """
    mapped: object = array
    while not isinstance(getattr(mapped, "base", None), mmap.mmap | None):
        mapped = mapped.base  # type: ignore[attr-defined]
    if not isinstance(mapped, np.memmap):
        return array
    named = isinstance(mapped.filename, str | os.PathLike) and os.path.isfile(mapped.filename)
    if named and mapped.mode != "c" and mapped.flags.c_contiguous and array.flags.c_contiguous:
        return array
    return np.asarray(array.data)  # a memoryview hides the map
