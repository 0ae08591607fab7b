import numpy as np
import pytest
from helpers import assert_interruptible
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from minent import _core, nearest_neighbors

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(700, 10))
DATASETS = {
    "normal": POINTS.astype("f4"),
    "one column": POINTS[:, :1],
    "wide": RANDOM.normal(size=(300, 1001)).astype("f4"),
    "huge": (POINTS * 1e25).astype("f4"),
    "tiny": (POINTS * 1e-25).astype("f4"),
    "offset": POINTS + 1e9,
    "offset in float32": (POINTS + 3e4).astype("f4"),
    "far clusters": POINTS + 1e6 * RANDOM.integers(0, 2, (700, 1)),
    "outliers": POINTS * np.where(np.arange(700) % 100 == 0, 1e8, 1)[:, None],
    "heavy tails": RANDOM.standard_cauchy((700, 3)),
    "ties": RANDOM.integers(0, 3, (900, 4)),
    "duplicates": np.repeat(POINTS[:9], 70, axis=0),
    "constant": np.full((300, 4), 7.0),
    "Fortran order": np.asfortranarray(POINTS),
}


def search_brute_force(X, k, queries=None, metric="euclidean"):
    distances = cdist(np.asarray(X if queries is None else queries, float), np.asarray(X, float), metric)
    if queries is None:
        np.fill_diagonal(distances, np.inf)
    indices = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return indices, np.take_along_axis(distances, indices, 1)


def assert_matches_brute_force(X, k, **options):
    indices, distances = nearest_neighbors(X, k, **options)
    expected_indices, expected_distances = search_brute_force(X, k, **options)
    assert np.array_equal(indices, expected_indices)
    np.testing.assert_allclose(distances, expected_distances, rtol=2e-7, atol=1e-15 * ("metric" in options))


@pytest.mark.parametrize("name", DATASETS)
def test_euclidean_search_matches_brute_force(isa, name):
    X = DATASETS[name]
    assert_matches_brute_force(X, 12)
    assert_matches_brute_force(X[50:], 12, queries=X[:70])
    assert_matches_brute_force(X[50:], 3, queries=X[:1])


def assert_byte_index_matches_float_index(X, queries, k, cosine):
    byte_index, float_index = _core.ByteIndex(X, cosine, 2), _core.NeighborIndex(X, None, cosine, 2)
    for query in queries:
        actual = byte_index.find_neighbors(query, k, 0, len(X), 2)
        expected = float_index.find_neighbors(query[None], k, 0, len(X), 2)
        assert all(map(np.array_equal, actual, expected, strict=False))


@pytest.mark.parametrize("cosine", [False, True])
@pytest.mark.parametrize("name", DATASETS)
def test_byte_index_matches_float_index(isa, name, cosine):
    X = np.ascontiguousarray(DATASETS[name], "f4")
    assert_byte_index_matches_float_index(X[20:], np.vstack([X[:40], -50 * X[:3], 0 * X[:1]]), 7, cosine)


@given(st.integers(1, 900), st.integers(1, 40), st.integers(1, 30), st.integers(0, 99))
def test_byte_index_matches_float_index_for_any_shape(isa, point_count, dimension, k, seed):
    """Column 0 sets the quantization step, so the columns that determine the ranking lose precision."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(point_count + 5, dimension)).astype("f4")
    X[:, 0] = random.choice([-1, 1], point_count + 5) * 2.0 ** (seed % 10)
    assert_byte_index_matches_float_index(X[5:], X[:5], min(k, point_count), seed > 70)


@pytest.mark.parametrize("name", ["normal", "wide", "huge", "tiny", "offset in float32", "outliers"])
def test_cosine_search_matches_brute_force(isa, name):
    X = DATASETS[name] if name != "offset in float32" else (POINTS + 100).astype("f4")
    assert_matches_brute_force(X, 12, metric="cosine")
    assert_matches_brute_force(X[50:], 12, queries=X[:70], metric="cosine")


@given(st.integers(2, 600), st.integers(1, 40), st.integers(1, 600), st.integers(0, 99))
def test_search_matches_brute_force_for_any_shape(point_count, dimension, k, seed):
    X = np.random.default_rng(seed).integers(-4, 5, (point_count + 5, dimension)).astype("f4")
    assert_matches_brute_force(X[5:], min(k, point_count - 1))
    assert_matches_brute_force(X[5:], min(k, point_count), queries=X[: 1 + seed % 5] * 100)


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_extreme_scales_do_not_overflow_or_underflow(scale):
    indices, distances = nearest_neighbors(POINTS * scale, 5)
    assert np.array_equal(indices, search_brute_force(POINTS, 5)[0])
    np.testing.assert_allclose(distances / scale, search_brute_force(POINTS, 5)[1])


def test_zero_row_has_cosine_distance_one():
    indices, distances = nearest_neighbors([[0, 0], [1, 0], [-1, 0], [0, 0], [2, 0]], 4, metric="cosine")
    assert indices[:2].tolist() == [[1, 2, 3, 4], [4, 0, 3, 2]]
    assert distances[:2].tolist() == [[1, 1, 1, 1], [0, 1, 1, 2]]


@pytest.mark.parametrize("query_count", [None, 1, 600])
def test_search_is_bitwise_identical_for_any_n_jobs(query_count):
    X = RANDOM.integers(0, 9, (3000 if query_count != 1 else 200_000, 33)).astype("f4") / 7
    queries = None if query_count is None else X[:query_count]
    expected, *results = (nearest_neighbors(X, 20, queries=queries, n_jobs=n) for n in (1, 2, 5))
    for result in results:
        assert all(map(np.array_equal, result, expected, strict=False))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": POINTS[:5], "k": 5}, "at most 4"),
        ({"X": POINTS, "k": 0}, "k=0"),
        ({"X": POINTS[0], "k": 1}, "2-D"),
        ({"X": [[1, 2], [3, np.nan]], "k": 1}, "NaN at row 1, column 1"),
        ({"X": POINTS, "k": 1, "queries": POINTS[:, :3]}, "3 columns"),
        ({"X": POINTS, "k": 1, "metric": "manhattan"}, "manhattan"),
    ],
)
def test_invalid_arguments_raise_value_error(arguments, message):
    with pytest.raises(ValueError, match=message):
        nearest_neighbors(**arguments)


def test_search_is_interruptible():
    X = RANDOM.standard_normal((1_000_000, 20), "f4")
    with assert_interruptible():
        nearest_neighbors(X, 5)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("dimension", "k"), [(4, 10), (40, 10), (6, 300)])
def test_approximate_search_reaches_target_recall(metric, dimension, k):
    X = np.random.default_rng(0).standard_normal((7937, dimension), "f4")
    exact_distances = nearest_neighbors(X, k, metric=metric)[1]
    (indices, distances), parallel_result = (
        nearest_neighbors(X, k, metric=metric, method="approximate", n_jobs=n) for n in (1, 3)
    )
    assert (distances <= exact_distances[:, -1:]).mean() > 0.95
    assert np.array_equal(indices, parallel_result[0])
    assert (np.diff(np.sort(indices)) > 0).all()
    np.testing.assert_allclose(distances[5], cdist(X[5:6], X[indices[5]], metric)[0], rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("point_count", [11, 1500])
def test_parallel_rows_tie_under_cosine(point_count):
    indices, _ = nearest_neighbors(np.arange(1, point_count + 1)[:, None] * [1, 2, 3], 4, metric="cosine")
    assert indices[0].tolist() == [1, 2, 3, 4]
    assert (indices[4:] == np.arange(4)).all()
