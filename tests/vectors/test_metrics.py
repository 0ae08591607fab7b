"""Norms, means and cosines, against float64 NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minent import KeyedVectors
from minent.vectors.metrics import find_top_k_indices


@given(row_count=st.integers(1, 70), dimension=st.integers(1, 70), scale=st.sampled_from([1e-30, 1, 1e30]))
def test_vector_operations_match_float64(row_count, dimension, scale):
    matrix = (scale * np.random.default_rng(dimension).normal(size=(row_count, dimension))).astype("f4")
    wv, matrix64 = KeyedVectors.from_arrays(range(row_count), matrix), matrix.astype(float)
    norms = np.linalg.norm(matrix64, axis=1)
    unit_vectors = matrix64 / norms[:, None]
    assert wv.norms == pytest.approx(norms, rel=1e-6, abs=0)
    assert wv.get_normed_vectors() == pytest.approx(unit_vectors, abs=1e-6)
    for cosines in (wv.most_similar(0, topn=None), wv.cosine_similarities(matrix[0], matrix)):
        assert cosines == pytest.approx(unit_vectors @ unit_vectors[0], abs=1e-6)
    weights = np.arange(row_count) - 2.5
    assert wv.get_mean_vector(range(row_count), weights) == pytest.approx(
        weights @ unit_vectors / np.abs(weights).sum(), abs=1e-6
    )


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_clipped_and_indexed_search_match_brute_force(metric):
    matrix = np.random.default_rng(0).normal(size=(40_000, 37)).astype("f4")
    wv, matrix64 = KeyedVectors.from_arrays(range(len(matrix)), matrix), matrix.astype(float)
    wv.metric = metric
    if metric == "cosine":
        matrix64 /= np.linalg.norm(matrix64, axis=1, keepdims=True)
    distances = np.linalg.norm(matrix64 - matrix64[5], axis=1)
    assert wv.most_similar(5, topn=None) == pytest.approx(
        1 - distances**2 / 2 if metric == "cosine" else -distances, abs=1e-5
    )
    for start, end in ((0, 300), (100, 300), (100, 39_000)):
        expected = [row for row in start + distances[start:end].argsort() if row != 5][:10]
        assert [key for key, _ in wv.most_similar(5, clip_start=start, clip_end=end)] == expected


@given(st.lists(st.integers(-3, 3), max_size=30), st.integers(0, 35))
def test_top_k_indices_match_stable_argsort(scores, count):
    array = np.array(scores, "f4")
    assert find_top_k_indices(array, count).tolist() == np.argsort(-array, kind="stable")[:count].tolist()


def test_restrict_vocab_reflects_count_changes():
    wv = KeyedVectors(2)
    wv.add_vectors(list("abcd"), [[1, 0], [0, 1], [1, 1], [2, 1]], {"count": [9, 8, 7, 6]})
    assert [key for key, _ in wv.most_similar("a", restrict_vocab=2)] == ["b"]
    wv.set_vecattr("d", "count", 20)
    assert [key for key, _ in wv.most_similar("a", restrict_vocab=2)] == ["d"]
    wv.add_vectors(["e"], [[3, 1]], {"count": [30]})
    assert [key for key, _ in wv.most_similar("a", restrict_vocab=2)] == ["e", "d"]
