"""gensim's similarity queries, as functions of a `VectorTable`."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minent.utils.arrays import Floats, Indices, split_row_ranges
from minent.utils.containers import as_array, as_python_values
from minent.utils.keys import Key, is_key
from minent.utils.threads import choose_scan_thread_count
from minent.utils.validation import check_finite, check_integer
from minent.vectors.metrics import COSINE, find_top_k_indices, normalize_vector
from minent.vectors.table import VectorTable

Term = Key | NDArray[Any]
Terms = Term | Iterable[Term | tuple[Term, float]] | None
Ranking = list[tuple[Key, float]]
# A row index (-1 for a missing key), or a validated vector.
ResolvedTerm = int | Floats

_COSMUL_EPSILON = 1e-6


def list_terms(terms: Terms, vector_kinds: str = "f") -> list[Any]:
    """Return the terms as a list. A 1-D array is a single vector if its dtype has one of `vector_kinds`."""
    if terms is None:
        return []
    if isinstance(terms, dict):
        raise TypeError(
            "the keys are a dict; give list(d), or to weigh them in most_similar, list(d.items())"
        )
    is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind in vector_kinds
    return [terms] if is_vector or is_key(terms) else list(as_python_values(terms))


def check_weights(weights: list[float], term_count: int) -> list[float]:
    if len(weights) != term_count or not math.isfinite(sum(weights)):
        raise ValueError(f"weights must be {term_count} finite numbers, one for each key")
    return weights


def parse_weighted_terms(positive: Terms, negative: Terms) -> tuple[list[Term], list[float]]:
    terms, weights = [], []
    for signed_terms, default_weight in ((positive, 1.0), (negative, -1.0)):
        for term in list_terms(signed_terms, "fiu"):
            is_pair = isinstance(term, tuple | list)
            if is_pair and len(term) != 2:
                raise TypeError("a term is a key, a NumPy vector, or a pair of one of those and a weight")
            terms.append(term[0] if is_pair else term)
            weights.append(float(term[1]) if is_pair else default_weight)
    return terms, check_weights(weights, len(terms))


def validate_query_vector(table: VectorTable, values: Any) -> Floats:
    vector = as_array("the query", values, np.float32)
    if vector.shape != (table.vector_size,):
        raise ValueError(f"the query has shape {vector.shape}, but the vectors have size {table.vector_size}")
    check_finite("the query", vector[None])
    return vector


def resolve_terms(table: VectorTable, terms: list[Any], default_row: int | None = None) -> list[ResolvedTerm]:
    if not terms:
        raise ValueError("cannot compute mean with no input")
    return [
        table.get_row(term, default_row)
        if is_key(term) or not np.ndim(term)
        else validate_query_vector(table, term)
        for term in terms
    ]


def compute_mean_vector(
    table: VectorTable, terms: Sequence[ResolvedTerm], weights: Sequence[float] | None, normalize_keys: bool
) -> Floats:
    """Return sum(w * v) / sum(|w|), without the missing keys. Raw vectors are never normalized."""
    weights = [1.0] * len(terms) if weights is None else weights
    present = [
        pair for pair in zip(terms, weights, strict=True) if not isinstance(pair[0], int) or pair[0] >= 0
    ]
    if not (total_weight := sum(abs(weight) for _, weight in present)):
        return np.zeros(table.vector_size, np.float32)
    matrix = table.matrix
    vectors = np.array([matrix[term] if isinstance(term, int) else term for term, _ in present], np.float64)
    # A query has a few terms, for which Python's arithmetic is faster than NumPy's calls.
    scales = []
    for (term, weight), square in zip(present, np.vecdot(vectors, vectors).tolist(), strict=True):
        norm = math.sqrt(square) if normalize_keys and isinstance(term, int) and square else 1
        scales.append(weight / (norm * total_weight))
    mean: Floats = np.dot(scales, vectors).astype(np.float32)
    return mean


def build_query(table: VectorTable, terms: list[ResolvedTerm], weights: list[float]) -> Floats:
    """Return the point that `most_similar` searches around."""
    if weights == [1]:  # skips normalization, whose rounding would break ties between parallel rows
        return table.matrix[terms[0]] if isinstance(terms[0], int) else terms[0]
    query = compute_mean_vector(table, terms, weights, table.metric.is_cosine)
    if not table.metric.is_cosine:
        # Only weights that sum to 1 give a point that is independent of the origin.
        absolute_sum = sum(map(abs, weights))
        if sum(weights) <= 1e-6 * absolute_sum:
            raise ValueError("under the euclidean metric, the positive terms must outweigh the negative ones")
        query *= absolute_sum / sum(weights)
    return query


def compute_similarities(table: VectorTable, query: Floats, rows: slice | Indices = slice(None)) -> Floats:
    """Return the query's similarity with each of `rows`."""
    uses_cached_norms = table.metric.is_cosine and isinstance(rows, slice)
    norms = table.indexed.norms[rows] if uses_cached_norms else None
    return table.metric.compare_rows(table.matrix[rows], query, norms)


def find_most_similar(
    table: VectorTable, query: Floats, terms: list[ResolvedTerm], rows: slice | Indices, topn: int
) -> Ranking:
    """Return the `topn` of `rows` that are nearest to the query, without the keys among `terms`."""
    if not isinstance(rows, slice):
        return rank_scores(table, compute_similarities(table, query, rows), rows, terms, topn)
    begin, end, _ = rows.indices(len(table))
    if (topn := _check_topn(topn)) == 0 or begin >= end:
        return []
    thread_count = choose_scan_thread_count((end - begin) * table.vector_size)
    candidate_count = min(topn + len(terms), end - begin)
    index = table.indexed.get_query_index(table.metric, end)
    (candidates,), (distances,) = index.find_neighbors(query, candidate_count, begin, end, thread_count)
    similarities = table.metric.convert_distance(distances).astype(np.float32)
    return _format_ranking(table, candidates, similarities, terms, topn)


def compute_cosmul_scores(
    table: VectorTable, terms: list[ResolvedTerm], positive_count: int, rows: slice | Indices
) -> Floats:
    """Return 3CosMul: the product of (1 + cos) / 2 over the positive terms, over that of the negative."""
    if table.metric is not COSINE:
        raise ValueError("3CosMul needs metric='cosine'; use most_similar")
    queries = np.array(
        [normalize_vector(table.matrix[term]) if isinstance(term, int) else term for term in terms]
    )
    matrix, norms = table.matrix[rows], table.indexed.norms[rows]
    factors = np.empty((len(queries), len(matrix)), np.float32)
    for block in split_row_ranges(len(matrix), 4 * table.vector_size):  # BLAS is faster on a cached block
        factors[:, block] = (matrix[block] @ queries.T).T
    factors /= np.where(norms > 0, 2 * norms, 1)
    factors += 0.5
    scores: Floats = factors[:positive_count].prod(axis=0) / (
        factors[positive_count:].prod(axis=0) + _COSMUL_EPSILON
    )
    return scores


def rank_scores(
    table: VectorTable, scores: Floats, rows: slice | Indices, terms: list[ResolvedTerm], topn: int
) -> Ranking:
    """Return the keys of `rows` with the `topn` highest scores, without the keys among `terms`."""
    topn = _check_topn(topn)
    best = find_top_k_indices(scores, topn + len(terms))
    best_rows = best + rows.indices(len(table))[0] if isinstance(rows, slice) else rows[best]
    return _format_ranking(table, best_rows, scores[best], terms, topn)


def find_closer_rows(table: VectorTable, key: Key, boundary_key: Key) -> Indices:
    """Return the other rows that are nearer to `key` than `boundary_key` is."""
    row = table.get_row(key)
    similarities = compute_similarities(table, table.matrix[row])
    is_closer = similarities > similarities[table.get_row(boundary_key)]
    is_closer[row] = False
    return np.flatnonzero(is_closer)


def compute_centralities(table: VectorTable, rows: Indices, normalize: bool) -> Floats:
    """Return each row's similarity with the mean of them all."""
    is_cosine = table.metric.is_cosine
    mean = compute_mean_vector(table, rows.tolist(), None, normalize and is_cosine)
    if is_cosine and not normalize:
        products: Floats = table.matrix[rows] @ normalize_vector(mean)
        return products
    return compute_similarities(table, mean, rows)


def _check_topn(topn: int) -> int:
    return max(check_integer("topn", topn, -(2**63)), 0)


def _format_ranking(
    table: VectorTable, rows: NDArray[Any], scores: Floats, terms: list[ResolvedTerm], topn: int
) -> Ranking:
    score_by_row = dict(zip(rows.tolist(), scores.tolist(), strict=True))
    for term in terms:
        if isinstance(term, int):
            score_by_row.pop(term, None)
    return list(zip(table.keys.get_keys(list(score_by_row)), score_by_row.values(), strict=True))[:topn]
