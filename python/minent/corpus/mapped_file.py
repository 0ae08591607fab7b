"""Verified reads of memory-mapped arrays, whose file another process may overwrite or truncate.

A mapped array changes with its file, and raises SIGBUS beyond the file's end. The core does not check ids, so
it must get private copies. These functions accept any contiguous 1-D slice of a mapped array, since slicing
reads no data. They pass other arrays through.
"""

import mmap
import os
import weakref
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minent.formats.archive import load_archive
from minent.formats.state import State
from minent.utils.arrays import split_row_ranges
from minent.utils.files import PathLike, expand_path
from minent.utils.spill import release_pages

_BLOCK_BYTES = 1 << 16


class _MappedFile:
    """A descriptor of a mapped file, with the CRC-32 of each block at the time of loading."""

    def __init__(self, path: PathLike, descriptor: int, mapping: mmap.mmap) -> None:
        self._path, self._size = os.fspath(path), len(mapping)
        self._address = np.frombuffer(mapping, np.uint8).ctypes.data
        self._descriptor = os.dup(descriptor)
        weakref.finalize(self, os.close, self._descriptor)
        self._verified_status = self._get_status()
        self._checksums = np.fromiter(self._iterate_checksums(), np.uint32)

    def check_unmodified(self) -> None:
        """Verify the whole file if its size or timestamps have changed since it was last verified."""
        if (status := self._get_status()) != self._verified_status:
            self._check_invariant(
                np.array_equal(np.fromiter(self._iterate_checksums(), np.uint32), self._checksums)
            )
            self._verified_status = status

    def read_array(self, array: NDArray[Any]) -> NDArray[Any]:
        """Return a verified copy of `array`, read through the descriptor and not through the mapping."""
        first_block, padding = divmod(array.ctypes.data - self._address, _BLOCK_BYTES)
        blocks = np.empty((-(-(padding + array.nbytes) // _BLOCK_BYTES), _BLOCK_BYTES), np.uint8)
        for index, block in enumerate(blocks, first_block):
            self._check_invariant(self._read_block(index, block.data) == self._checksums[index])
        return blocks.reshape(-1)[padding : padding + array.nbytes].view(array.dtype)

    def _read_block(self, index: int, buffer: memoryview) -> int:
        """Read block `index` into `buffer`, and return its checksum."""
        offset = index * _BLOCK_BYTES
        buffer = buffer[: self._size - offset]
        self._check_invariant(os.preadv(self._descriptor, [buffer], offset) == len(buffer))
        return zlib.crc32(buffer)

    def _iterate_checksums(self) -> Iterator[int]:
        buffer = memoryview(bytearray(_BLOCK_BYTES))
        return (self._read_block(index, buffer) for index in range(-(-self._size // _BLOCK_BYTES)))

    def _get_status(self) -> tuple[int, int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _check_invariant(self, is_unmodified: object) -> None:
        if not is_unmodified:
            raise ValueError(
                f"{self._path} was modified in place after it was loaded; load it again. "
                "To replace a corpus that is in use, call Corpus.save or rename a new file to its path"
            )


# Keyed by the mapping, so that every view of it finds the file, and the descriptor closes with the last view.
_MAPPED_FILES: weakref.WeakKeyDictionary[mmap.mmap, _MappedFile] = weakref.WeakKeyDictionary()


def _find_mapping(array: NDArray[Any]) -> mmap.mmap | None:
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.obj if isinstance(owner, memoryview) else owner.base
    return owner if isinstance(owner, mmap.mmap) else None


def _find_file(array: NDArray[Any]) -> _MappedFile | None:
    mapping = _find_mapping(array)
    return None if mapping is None else _MAPPED_FILES.get(mapping)


def map_archive(path: PathLike, kind: str) -> State:
    """Verify and map an archive, and record the checksums that `read_verified` compares with."""
    while True:
        with open(expand_path(path), "rb") as file:
            state = load_archive(path, (kind,), "r", verify=True)
            if not os.path.samestat(os.fstat(file.fileno()), os.stat(expand_path(path))):
                continue  # `path` was replaced, so the descriptor and the mapping may be different files
            if hasattr(os, "preadv"):  # Windows lacks it
                for mapping in filter(None, set(map(_find_mapping, state.arrays.values()))):
                    _MAPPED_FILES[mapping] = _MappedFile(path, file.fileno(), mapping)
            return state


def check_file_unmodified(array: NDArray[Any]) -> None:
    """Raise ValueError, which names the file, if the file that `array` maps has been modified."""
    if file := _find_file(array):
        file.check_unmodified()


def read_verified[AnyArray: NDArray[Any]](array: AnyArray) -> AnyArray:
    """Return a private copy of a slice of a loaded file, or `array` itself if it is not one.

    Raises:
        ValueError: The data has changed since the file was loaded. The message names the file.
    """
    file = _find_file(array)
    if file is None or not array.size:
        return array
    if array.ndim != 1 or not array.flags.c_contiguous:
        raise ValueError(
            f"array must be 1-D and contiguous, but has shape {array.shape}, strides {array.strides}"
        )
    return file.read_array(array)  # type: ignore[return-value]


def iterate_verified_blocks(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Yield `read_verified` of consecutive blocks, with at most one block of a mapped array in memory."""
    for block in split_row_ranges(len(array), 1):
        yield read_verified(array[block])
        release_pages(array)
