"""Array types, and matrices whose rows are aligned to cache lines."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int64]

MAX_DIMENSION = 1_000_000
_CACHE_LINE_BYTES = 64
_CACHE_LINE_FLOATS = 16
_BLOCK_ITEMS = 1 << 20


def make_read_only[AnyArray: NDArray[Any]](array: AnyArray) -> AnyArray:
    view = array.view()
    view.flags.writeable = False
    return view


def split_row_ranges(row_count: int, column_count: int) -> list[slice]:
    """Return row slices small enough to bound temporary arrays and the latency of Ctrl-C."""
    step = _BLOCK_ITEMS // max(column_count, 1) + 1
    return [slice(start, min(start + step, row_count)) for start in range(0, row_count, step)]


def grow_array(array: NDArray[Any], size: int) -> NDArray[Any]:
    """Return a zero-padded copy with at least `size` rows. Geometric growth makes appends amortized O(1)."""
    capacity = max(size, len(array) * 5 // 4) if size > len(array) else len(array)
    grown = np.zeros((capacity, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


def create_random_vectors(count: int, size: int, seed: list[int]) -> Floats:
    """Return `count` vectors, uniform in [-1 / size, 1 / size), as gensim initializes them."""
    random = np.random.default_rng(seed)
    vectors = np.empty((count, size), np.float32)
    for block in split_row_ranges(count, size):
        values = random.random(dtype=np.float32, out=vectors[block])
        values -= 0.5
        values *= 2 / size
    return vectors


def compute_padded_width(column_count: int, with_bias: bool = False) -> int:
    """Return the floats per padded row. A bias has its own cache line, since kernels process whole lines."""
    line_count = (column_count + _CACHE_LINE_FLOATS - 1) // _CACHE_LINE_FLOATS
    return (line_count + with_bias) * _CACHE_LINE_FLOATS


def allocate_padded_matrix(row_count: int, column_count: int) -> Floats:
    """Return a zero matrix in the trainer's layout: each row fills a whole number of cache lines."""
    width = compute_padded_width(column_count)
    memory = np.zeros(row_count * width + _CACHE_LINE_FLOATS, np.float32)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES // memory.itemsize
    return memory[start : start + row_count * width].reshape(row_count, width)


def copy_padded_matrix(matrix: Floats, extra_row_count: int = 0, with_bias: bool = False) -> Floats:
    row_count, column_count = matrix.shape
    padded = allocate_padded_matrix(
        row_count + extra_row_count, compute_padded_width(column_count, with_bias)
    )
    for block in split_row_ranges(row_count, column_count):
        padded[block, :column_count] = matrix[block]
    return padded


def get_csr_arrays(matrix: Any) -> tuple[Indices, NDArray[np.int32], Floats]:
    """Return the row offsets, column indices and values of a CSR matrix, in the core's dtypes."""
    return (
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float32, copy=False),
    )
