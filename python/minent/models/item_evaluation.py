"""Scores a ranking of items on held-out baskets."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array

from minent.corpus.corpus import Corpus
from minent.corpus.counts import build_count_matrix
from minent.utils.arrays import Doubles, Indices, split_row_ranges
from minent.utils.keys import Keys

# Takes rows of the vocabulary, and returns a new matrix with every item's score after each of them.
Scorer = Callable[[Indices], NDArray[Any]]


class Scores(NamedTuple):
    """The fraction of queries whose target is in the top n, and the mean of 1 / log2(1 + its rank)."""

    hit_rate: float
    ndcg: float


def _find_top_columns(scores: NDArray[Any], count: int) -> Indices:
    """Return the columns of each row's highest scores, best first."""
    count = min(count, scores.shape[1])
    columns = np.sort(np.argpartition(-scores, count - 1, axis=1)[:, :count], axis=1)
    order = np.argsort(-np.take_along_axis(scores, columns, 1), 1, kind="stable")
    return np.take_along_axis(columns, order, 1)


def _list_transitions(corpus: Corpus) -> tuple[Indices, Indices]:
    """Return the ids before and after each step from an item to a different one in the same session."""
    ids, offsets = corpus.read_text()
    is_transition = np.ones(len(ids), bool)
    is_transition[offsets[:-1]] = False
    is_transition[1:] &= ids[1:] != ids[:-1]
    indices = np.flatnonzero(is_transition)
    return ids[indices - 1].astype(np.int64), ids[indices].astype(np.int64)


def create_popularity_scorer(counts: Indices) -> Scorer:
    return lambda rows: np.tile(counts.astype(float), (len(rows), 1))


def create_cooccurrence_scorer(corpus: Corpus, items: Keys, counts: Indices, ordered: bool) -> Scorer:
    """Score by the baskets that two items share, or the transitions between them. Popularity breaks ties."""
    tie_breakers = counts / (counts.max() + 1)
    if ordered:
        sources, targets = items.find_indices(corpus.key_table)[np.array(_list_transitions(corpus))]
        is_known = (sources >= 0) & (targets >= 0)
        transitions = csr_array(
            (np.ones(is_known.sum()), (sources[is_known], targets[is_known])), (len(items),) * 2
        )
        return lambda rows: transitions[rows].toarray() + tie_breakers
    baskets = build_count_matrix(corpus, items).sign()
    baskets_by_item = baskets.T.tocsr()
    return lambda rows: (baskets_by_item[rows] @ baskets).toarray() + tie_breakers


def _rank_items(scorer: Scorer, corpus: Corpus, items: Keys, topn: int) -> Indices:
    """Return the top n other items of each id of the corpus, as ids. -1 stands for any that it lacks."""
    row_by_id, id_by_row = items.find_indices(corpus.key_table), corpus.key_table.find_indices(items)
    rankings = np.full((len(row_by_id), min(topn, len(items))), -1)
    known_ids = np.flatnonzero(row_by_id >= 0)
    for block in split_row_ranges(len(known_ids), len(items) // 4):
        query_rows = row_by_id[known_ids[block]]
        scores = scorer(query_rows)
        has_own_score = query_rows < scores.shape[1]
        scores[np.flatnonzero(has_own_score), query_rows[has_own_score]] = -np.inf
        top_rows = _find_top_columns(scores, topn)
        rankings[known_ids[block], : top_rows.shape[1]] = np.where(
            top_rows == query_rows[:, None], -1, id_by_row[top_rows]
        )
    return rankings


def _count_session_hits(corpus: Corpus, rankings: Indices) -> tuple[Doubles, int]:
    """Return the hits at each rank, and the number of transitions."""
    queries, targets = _list_transitions(corpus)
    return np.array([np.count_nonzero(ranked[queries] == targets) for ranked in rankings.T], float), len(
        queries
    )


def _count_basket_hits(corpus: Corpus, rankings: Indices) -> tuple[Doubles, int]:
    """Return the hits at each rank, where each basket's pairs weigh 1 together, and the number of baskets."""
    ids, offsets = corpus.read_text()
    stride = len(rankings) + 1  # so that the id -1 is in no basket
    memberships = np.unique(np.repeat(np.arange(len(corpus)), np.diff(offsets)) * stride + ids)
    baskets, queries = np.divmod(memberships, stride)
    sizes = np.bincount(baskets)
    pair_weights = 1 / np.maximum(sizes * (sizes - 1), 1)[baskets]
    hits = [
        pair_weights[np.isin(baskets * stride + ranked[queries], memberships)].sum() for ranked in rankings.T
    ]
    return np.array(hits), int(np.count_nonzero(sizes > 1))


def evaluate_scorer(scorer: Scorer, corpus: Corpus, items: Keys, topn: int, ordered: bool) -> Scores:
    """Return the exact mean over all pairs of a query and a target. An item not in `items` is a miss."""
    count_hits = _count_session_hits if ordered else _count_basket_hits
    hits, query_count = count_hits(corpus, _rank_items(scorer, corpus, items, topn))
    if not query_count:
        raise ValueError("the held-out data has no basket with two different items")
    hit_rates = hits / query_count
    ndcg = hit_rates @ (1 / np.log2(2 + np.arange(len(hit_rates))))
    return Scores(min(float(hit_rates.sum()), 1.0), min(float(ndcg), 1.0))  # rounding can exceed 1
