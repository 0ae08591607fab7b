"""Euclidean and cosine nearest neighbor search, implemented by the core."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minent import _core
from minent.utils.arrays import MAX_DIMENSION, Doubles, Indices, split_row_ranges
from minent.utils.containers import as_array
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import check_available_memory, check_choice, check_finite, check_integer

METHODS = ("exact", "approximate", "auto")
MAX_POINTS = 2**31 - 1
_BYTES_PER_NEIGHBOR = 24
# Squared distances could overflow or underflow float64 for values outside 2**-300 .. 2**300.
_MAX_SAFE_EXPONENT = 300
# With fewer multiply-adds than this, starting a thread costs more than it saves.
_MIN_PARALLEL_OPERATIONS = 1 << 22
# Above this many input values, exact search takes longer than the rest of t-SNE.
_MAX_EXACT_VALUES = 8_000_000


def validate_points(name: str, values: ArrayLike) -> NDArray[Any]:
    """Return `values` as a finite C-ordered matrix: float32 if that is lossless, and otherwise float64."""
    if hasattr(values, "toarray"):
        raise TypeError(f"{name} is sparse; make it dense with .toarray(), or reduce it with TruncatedSVD")
    array = as_array(name, values)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{name} must contain real numbers, not {array.dtype}")
    if array.ndim != 2 or not 1 <= array.shape[1] <= MAX_DIMENSION or len(array) > MAX_POINTS:
        raise ValueError(
            f"{name} has shape {array.shape}; it must be 2-D, with one row per point and 1 to "
            f"{MAX_DIMENSION:,} columns (for one point, use [point])"
        )
    dtype = np.float32 if np.can_cast(array.dtype, np.float32) else np.float64
    try:
        points = np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])
    except ValueError as error:
        raise TypeError(f"{name} must contain only numbers; remove its text columns ({error})") from error
    check_finite(name, points)
    return points


def check_neighbor_memory(query_count: int, k: int) -> None:
    """Raise MemoryError if `k` neighbors of each of `query_count` points would not fit in memory."""
    description = f"{k:,} neighbors of {query_count:,} points"
    check_available_memory(_BYTES_PER_NEIGHBOR * query_count * k, description, "request fewer per call")


def _compute_row_magnitudes(matrix: NDArray[Any]) -> Doubles:
    return np.concatenate(
        [np.zeros(0), *(np.abs(matrix[block]).max(axis=1) for block in split_row_ranges(*matrix.shape))]
    )


def _rescale_extreme_rows(matrix: NDArray[Any]) -> NDArray[Any]:
    """Divide each row by a power of two, which changes no cosine, if some row's squares are out of range."""
    exponents = np.frexp(_compute_row_magnitudes(matrix))[1]
    is_extreme = np.abs(exponents).max(initial=0) > _MAX_SAFE_EXPONENT
    return np.ldexp(matrix, -exponents[:, None]) if is_extreme else matrix


def _compute_scale_exponent(matrices: list[NDArray[Any]]) -> int:
    """Return the exponent of the power of two to divide by, which is 0 unless the values are extreme."""
    if matrices[0].dtype == np.float32:
        return 0
    row_magnitudes = np.concatenate(list(map(_compute_row_magnitudes, matrices)))
    exponent = int(np.frexp(row_magnitudes.max(initial=0))[1])
    if abs(exponent) <= _MAX_SAFE_EXPONENT:
        return 0
    if (np.frexp(row_magnitudes[row_magnitudes > 0])[1] < exponent - _MAX_SAFE_EXPONENT).any():
        row, point_count = int(row_magnitudes.argmax()), len(matrices[0])
        location = f"row {row} of X" if row < point_count else f"row {row - point_count} of the queries"
        raise ValueError(
            f"{location} has a value of magnitude {row_magnitudes[row]:.3g}, beside which the distances "
            "between other rows underflow to 0; remove or rescale it"
        )
    return exponent


def should_approximate(method: str, point_count: int, dimension: int) -> bool:
    """Return whether `method` selects the approximate search for an input of this shape."""
    is_large = point_count * max(dimension, 32) > _MAX_EXACT_VALUES
    return method == "approximate" or (method == "auto" and is_large)


def search_neighbors(
    matrices: list[NDArray[Any]], k: int, cosine: bool, approximate: bool, thread_count: int
) -> tuple[NDArray[np.int32], Doubles]:
    """Return `(indices, distances)`. `matrices` is `[points]` or `[points, queries]`, already validated."""
    check_neighbor_memory(len(matrices[-1]), k)
    if matrices[0].size * len(matrices[-1]) <= _MIN_PARALLEL_OPERATIONS:
        thread_count = 1
    matrices = [matrix.astype(np.result_type(*matrices), copy=False) for matrix in matrices]
    if cosine and matrices[0].dtype == np.float64:
        matrices = list(map(_rescale_extreme_rows, matrices))
    if exponent := 0 if cosine else _compute_scale_exponent(matrices):
        matrices = [np.ldexp(matrix, -exponent) for matrix in matrices]
    if len(matrices) == 1:
        indices, distances = _core.search_self_join(matrices[0], k, cosine, approximate, thread_count)
    else:
        index = _core.NeighborIndex(matrices[0], None, cosine, thread_count)
        indices, distances = index.find_neighbors(matrices[1], k, 0, len(matrices[0]), thread_count)
    if exponent:
        distances = np.ldexp(distances, exponent)
    return indices, distances


def nearest_neighbors(
    X: ArrayLike,
    k: int,
    *,
    queries: ArrayLike | None = None,
    metric: Literal["euclidean", "cosine"] = "euclidean",
    method: Literal["exact", "approximate", "auto"] = "exact",
    n_jobs: int | None = None,
) -> tuple[Indices, NDArray[np.floating[Any]]]:
    """Find the k nearest rows of X for each row of X or of `queries`.

    Args:
        X: The points, one per row.
        k: The number of neighbors.
        queries: The points to search for. By default they are the rows of X, each excluding itself.
        metric: "euclidean", or "cosine" for 1 - cosine similarity. A zero row has similarity 0 with all.
        method: "approximate" stops once a sample of rows has 97% of its true neighbors. "auto" chooses it for
            large inputs. A search with `queries` is always exact.
        n_jobs: Threads to use. The default is every usable core. It does not affect the result.

    Returns:
        The arrays `indices` and `distances`, with a row for each query: nearest first, and the lower index
        first among ties.
        Distances are float32 if that type represents the input exactly, and otherwise float64.

    Raises:
        ValueError: If `k` is too large, a value is not finite, or `queries` has another width.
        TypeError: If X is sparse, or not numeric.

    Examples:
        >>> indices, distances = nearest_neighbors([[0, 0], [3, 4], [0, 1]], 1)
        >>> indices.tolist(), distances.round(2).tolist()[0]
        ([[2], [2], [0]], [1.0])
    """
    check_choice("metric", metric, ("euclidean", "cosine"))
    check_choice("method", method, METHODS)
    thread_count = resolve_thread_count(n_jobs, "n_jobs")
    matrices = [validate_points("X", X)]
    if queries is not None:
        matrices.append(validate_points("queries", queries))
    point_count, dimension = matrices[0].shape
    if matrices[-1].shape[1] != dimension:
        raise ValueError(f"queries has {matrices[-1].shape[1]} columns, but X has {dimension}")
    max_neighbors = point_count - 1 if queries is None else point_count
    if check_integer("k", k, 1) > max_neighbors:
        raise ValueError(
            f"k={k} is too large: X has {point_count} rows, "
            f"so a point has at most {max(max_neighbors, 0)} neighbors"
        )
    approximate = should_approximate(method, point_count, dimension) and queries is None
    indices, distances = search_neighbors(matrices, k, metric == "cosine", approximate, thread_count)
    return indices.astype(np.int64), distances.astype(np.result_type(*matrices), copy=False)
