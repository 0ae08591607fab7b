"""The nearest neighbors of each point and their distances, for any metric."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
lazy from sklearn.neighbors import NearestNeighbors

from minent.neighbors.search import (
    check_neighbor_memory,
    search_neighbors,
    should_approximate,
    validate_points,
)
from minent.utils.arrays import Doubles, split_row_ranges
from minent.utils.containers import as_array
from minent.utils.validation import check_finite

_NATIVE_METRICS = ("euclidean", "l2", "cosine")
# Sparse input up to this size is converted to dense for the native search.
_MAX_DENSE_COLUMNS = 2000
_MAX_DENSE_VALUES = 1 << 28


class NeighborGraph(NamedTuple):
    """One row per point, sorted by increasing distance."""

    indices: NDArray[np.int32]
    distances: Doubles


@dataclass(frozen=True)
class NeighborSearch:
    """Builds neighbor graphs with the native search, with scikit-learn or from precomputed distances."""

    metric: str | Callable[..., float] = "euclidean"
    metric_params: dict[str, Any] | None = None
    thread_count: int = 1

    def build_graph(self, X: Any, k: int, method: str = "exact") -> NeighborGraph:
        """Return the k nearest other rows of each row of X."""
        check_neighbor_memory(X.shape[0], k)
        if self.metric == "precomputed":
            return _select_precomputed_neighbors(X, k, exclude_self=True)
        if self._supports_native_search(X):
            return self._search_native([X], k, should_approximate(method, *X.shape))
        return _concatenate_graphs(self._search_sklearn(X, X, k, exclude_self=True))

    def query_neighbors(self, X: Any, queries: Any, k: int) -> NeighborGraph:
        """Return the k nearest rows of X for each query. Precomputed queries are distances; X is unused."""
        check_neighbor_memory(queries.shape[0], k)
        if self.metric == "precomputed":
            return _select_precomputed_neighbors(queries, k, exclude_self=False)
        if self._supports_native_search(X):
            return self._search_native([X, queries], k, approximate=False)
        return _concatenate_graphs(self._search_sklearn(X, queries, k, exclude_self=False))

    def _supports_native_search(self, X: Any) -> bool:
        row_count, column_count = X.shape
        fits_as_dense = column_count <= _MAX_DENSE_COLUMNS and row_count * column_count <= _MAX_DENSE_VALUES
        is_native_metric = self.metric in _NATIVE_METRICS and not self.metric_params
        return is_native_metric and (fits_as_dense or not sparse.issparse(X))

    def _search_native(self, matrices: list[Any], k: int, approximate: bool) -> NeighborGraph:
        dense_matrices = [
            validate_points("X", matrix.toarray() if sparse.issparse(matrix) else matrix)
            for matrix in matrices
        ]
        cosine = self.metric == "cosine"
        return NeighborGraph(*search_neighbors(dense_matrices, k, cosine, approximate, self.thread_count))

    def _resolve_metric_params(self, X: Any) -> dict[str, Any] | None:
        """Supply SciPy's defaults for the two metrics whose parameters scikit-learn requires."""
        if not self.metric_params and not sparse.issparse(X):
            if self.metric == "seuclidean":
                return {"V": X.var(axis=0, ddof=1)}
            if self.metric == "mahalanobis":
                return {"V": np.atleast_2d(np.cov(X.T))}
        return self.metric_params

    def _search_sklearn(self, X: Any, queries: Any, k: int, exclude_self: bool) -> Iterator[NeighborGraph]:
        # scikit-learn's Mahalanobis distance shares one buffer between threads, which is a data race.
        thread_count = 1 if self.metric == "mahalanobis" else self.thread_count
        metric_params = self._resolve_metric_params(X)
        index = NearestNeighbors(metric=self.metric, metric_params=metric_params, n_jobs=thread_count).fit(X)
        for block in split_row_ranges(queries.shape[0], X.shape[0] // 4):
            distances, indices = index.kneighbors(queries[block], k + 1 if exclude_self else k)
            if not (np.isfinite(distances) & (distances >= 0)).all():
                raise ValueError(
                    "All distances must be finite and non-negative, "
                    f"but metric={self.metric!r} returned a negative or non-finite value"
                )
            yield _select_nearest_neighbors(indices, distances, k, block if exclude_self else None)


def _concatenate_graphs(graphs: Iterable[NeighborGraph]) -> NeighborGraph:
    indices, distances = zip(*graphs, strict=True)
    return NeighborGraph(np.concatenate(indices), np.concatenate(distances))


def _select_nearest_neighbors(
    indices: NDArray[Any], distances: NDArray[Any], k: int, own_rows: slice | None
) -> NeighborGraph:
    """Keep the first k entries of each row, by distance and then index.

    `own_rows` is the range of points that the rows describe. If it is given, each point excludes itself.
    """
    sort_keys = distances
    if own_rows is not None:
        is_self = indices == np.arange(own_rows.start, own_rows.stop)[:, None]
        sort_keys = np.where(is_self, np.inf, distances)
    order = np.lexsort((indices, sort_keys))[:, :k]
    return NeighborGraph(
        np.take_along_axis(indices, order, 1).astype(np.int32),
        np.take_along_axis(distances, order, 1).astype(np.float64),
    )


def _select_precomputed_neighbors(matrix: Any, k: int, exclude_self: bool) -> NeighborGraph:
    select_blocks = _select_sparse_blocks if sparse.issparse(matrix) else _select_dense_blocks
    return _concatenate_graphs(select_blocks(matrix, k, exclude_self))


def _select_dense_blocks(matrix: Any, k: int, exclude_self: bool) -> Iterator[NeighborGraph]:
    candidate_count = k + 1 if exclude_self else k
    for block in split_row_ranges(*matrix.shape):
        indices = np.argpartition(matrix[block], candidate_count - 1)[:, :candidate_count]
        distances = np.take_along_axis(matrix[block], indices, 1)
        yield _select_nearest_neighbors(indices, distances, k, block if exclude_self else None)


def _select_sparse_blocks(matrix: Any, k: int, exclude_self: bool) -> Iterator[NeighborGraph]:
    """If the shortest row stores fewer than k distances, select that many from every row."""

    def get_entries(block: slice) -> tuple[Any, Any, Any]:
        entries = matrix[block].tocoo()
        selection = entries.row + block.start != entries.col if exclude_self else slice(None)
        return entries.row[selection], entries.col[selection], entries.data[selection]

    row_count = matrix.shape[0]
    blocks = split_row_ranges(row_count, 4 * matrix.nnz // row_count)
    row_lengths = np.concatenate(
        [np.bincount(get_entries(block)[0], minlength=block.stop - block.start) for block in blocks]
    )
    if not row_lengths.all():
        raise ValueError(f"row {row_lengths.argmin()} of the sparse distance matrix stores no neighbor")
    k = min(k, int(row_lengths.min()))
    for block in blocks:
        rows, columns, distances = get_entries(block)
        order = np.lexsort((columns, distances, rows))
        row_starts = np.cumsum(row_lengths[block]) - row_lengths[block]
        selection = order[row_starts[:, None] + np.arange(k)]
        yield NeighborGraph(columns[selection].astype(np.int32), distances[selection].astype(np.float64))


def validate_neighbor_graph(neighbors: Any, point_count: int | None, *, exclude_self: bool) -> NeighborGraph:
    """Return a user's `(indices, distances)` as a sorted graph.

    Args:
        neighbors: The pair of matrices.
        point_count: The number of points that the indices refer to. None means one for each row.
        exclude_self: Whether row i describes point i, which is then removed from its own neighbors.
    """
    if len(neighbors) != 2:
        raise TypeError("neighbors must be a pair (indices, distances), as nearest_neighbors returns")
    indices, distances = as_array("neighbors", neighbors[0]), as_array("neighbors", neighbors[1], float)
    is_index_matrix = indices.dtype.kind in "iu" and indices.ndim == 2 and indices.size > 0
    if not is_index_matrix or indices.shape != distances.shape:
        raise ValueError(
            "neighbors must be (indices, distances), in that order: two matrices of equal shape, "
            f"but indices is {indices.dtype} of shape {indices.shape} and distances has {distances.shape}"
        )
    check_finite("the distance matrix of neighbors", distances)
    row_count, k = indices.shape
    point_count = row_count if point_count is None else point_count
    if exclude_self and row_count != point_count:
        raise ValueError(f"neighbors has {row_count} rows, but X has {point_count}")
    error_masks = {
        f"an index outside 0..{point_count - 1}": (indices < 0) | (indices >= point_count),
        "a negative distance": distances < 0,
        "a duplicate index": np.diff(np.sort(indices)) == 0,
    }
    for description, mask in error_masks.items():
        if mask.any():
            raise ValueError(f"row {mask.any(axis=1).argmax()} of neighbors has {description}")
    if exclude_self and (indices == np.arange(row_count)[:, None]).any():
        k -= 1
    return _select_nearest_neighbors(indices, distances, k, slice(0, row_count) if exclude_self else None)
