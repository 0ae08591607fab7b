"""Disk-backed arrays, and blockwise access to memory-mapped arrays."""

import mmap
import tempfile
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from minent.utils.arrays import split_row_ranges


class SpillFile:
    """A growable array in an unnamed temporary file, which is deleted even if the process is killed."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._dtype = np.dtype(dtype)
        self.size = 0

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.raw.close()  # discards buffered data, whose flush could fail

    def write(self, values: NDArray[Any], start: int | None = None) -> int:
        """Write `values` at index `start`, or append them if it is None. Return the start index."""
        start = self.size if start is None else start
        try:
            self._file.seek(start * self._dtype.itemsize)
            self._file.write(np.ascontiguousarray(values, self._dtype).view(np.uint8).data)
            self._file.flush()
        except OSError as error:
            raise OSError(
                error.errno,
                f"{error.strerror}; set TMPDIR to a directory with more free space",
                tempfile.gettempdir(),
            ) from None
        self.size = max(self.size, start + len(values))
        return start

    def read(self, start: int, end: int) -> NDArray[Any]:
        values = np.empty(end - start, self._dtype)
        self._file.seek(start * self._dtype.itemsize)
        self._file.readinto(values.view(np.uint8).data)
        return values

    def map_array(self, size: int | None = None) -> NDArray[Any]:
        """Return the first `size` values, or all, as a read-only memory map that outlives this object."""
        size = self.size if size is None else size
        if size == 0:
            return np.zeros(0, self._dtype)
        return np.frombuffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ), self._dtype, size)


def release_pages(array: NDArray[Any]) -> None:
    """Remove a read-only mapped array's pages from the resident set. They may stay in the page cache."""
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.obj if isinstance(owner, memoryview) else owner.base
    if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED") and memoryview(owner).readonly:
        owner.madvise(mmap.MADV_DONTNEED)


def iterate_blocks(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Yield a 1-D array in blocks. If it is memory-mapped, only one block is resident at a time."""
    for block in split_row_ranges(len(array), 1):
        yield array[block]
        release_pages(array)


def compute_checksum(*arrays: NDArray[Any]) -> int:
    """Return the CRC-32 of the concatenated bytes of contiguous arrays."""
    checksum = 0
    for array in arrays:
        for block in iterate_blocks(array.reshape(-1)):
            checksum = zlib.crc32(block.view(np.uint8).data, checksum)
    return checksum
