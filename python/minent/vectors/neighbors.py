"""The nearest keys of many keys at once."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from minent import _core
from minent.neighbors.search import check_neighbor_memory
from minent.utils.arrays import Doubles, Floats, Indices, split_row_ranges
from minent.utils.keys import Key, Keys
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import check_integer, check_real
from minent.vectors.table import VectorTable

# NumPy and lists would take -1 for the last row. This raises IndexError when it is used as an index.
NO_NEIGHBOR = int(np.iinfo(np.int64).max)


def find_neighbors(
    table: VectorTable,
    query_rows: Indices | None,
    candidate_rows: Indices | None,
    topn: int,
    min_similarity: float | None,
) -> tuple[Indices, Floats]:
    """Return the indices and similarities of each query's neighbors. None stands for all rows."""
    topn = check_integer("topn", topn, 1)
    bounds = (-1, 1) if table.metric.is_cosine else (-np.inf, 0)
    threshold = -np.inf if min_similarity is None else check_real("min_similarity", min_similarity, *bounds)
    query_count = len(table) if query_rows is None else len(query_rows)
    candidate_count = len(table) if candidate_rows is None else len(candidate_rows)
    check_neighbor_memory(query_count, topn)
    indices = np.full((query_count, topn), NO_NEIGHBOR)
    similarities = np.full((query_count, topn), np.nan, np.float32)
    if not query_count or not candidate_count:
        return indices, similarities

    if query_rows is None and candidate_rows is None:
        neighbor_rows, distances = _core.search_self_join(
            table.matrix, min(topn, query_count - 1), table.metric.is_cosine, False, resolve_thread_count()
        )
    else:
        neighbor_rows, distances = _search_candidates(table, query_rows, candidate_rows, topn)
    scores = table.metric.convert_distance(distances).astype(np.float32)
    is_kept = scores >= threshold
    np.copyto(indices[:, : scores.shape[1]], neighbor_rows, where=is_kept)
    np.copyto(similarities[:, : scores.shape[1]], scores, where=is_kept)
    return indices, similarities


def _search_candidates(
    table: VectorTable, query_rows: Indices | None, candidate_rows: Indices | None, topn: int
) -> tuple[NDArray[np.int32], Doubles]:
    """Return rows and distances. A query's own row comes last, with a distance of NaN, if it is included."""
    thread_count = resolve_thread_count()
    if candidate_rows is None:
        index, candidate_count = table.indexed.get_batch_index(table.metric), len(table)
    else:
        index = _core.NeighborIndex(table.matrix, candidate_rows, table.metric.is_cosine, thread_count)
        candidate_count = len(candidate_rows)
    queries = table.matrix if query_rows is None else table.matrix[query_rows]
    rows, distances = index.find_neighbors(
        queries, min(topn + 1, candidate_count), 0, candidate_count, thread_count
    )
    is_own_row = rows == (np.arange(len(table)) if query_rows is None else query_rows)[:, None]
    distances[is_own_row] = np.nan
    order = np.argsort(is_own_row, axis=1, kind="stable")[:, :topn]
    return np.take_along_axis(rows, order, 1), np.take_along_axis(distances, order, 1)


def iterate_triples(
    keys: Keys, query_rows: Indices | None, indices: Indices, similarities: Floats
) -> Iterator[tuple[Key, Key, float]]:
    """Yield `(key, neighbor, similarity)` for the result of `find_neighbors`."""
    query_rows = np.arange(len(indices)) if query_rows is None else query_rows
    for block in split_row_ranges(*indices.shape):
        has_neighbor = indices[block] != NO_NEIGHBOR
        query_keys = keys.get_keys(np.repeat(query_rows[block], has_neighbor.sum(axis=1)))
        neighbor_keys = keys.get_keys(indices[block][has_neighbor])
        yield from zip(query_keys, neighbor_keys, similarities[block][has_neighbor].tolist(), strict=True)
