import itertools

import numpy as np
import pytest
from helpers import assert_interruptible
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from minent import quadratic_assignment


def compute_cost(flow, distance, permutation):
    return (flow * distance[np.ix_(permutation, permutation)]).sum()


@pytest.mark.unsanitized
@given(st.integers(1, 7), st.integers(0, 99), st.booleans(), st.booleans(), st.sampled_from([1, 1e-60, 1e60]))
def test_small_problems_match_brute_force(size, seed, symmetric_flow, symmetric_distance, scale):
    flow, distance = np.random.default_rng(seed).integers(-3, 9, (2, size, size))
    flow, distance = (flow + symmetric_flow * flow.T) * scale, distance + symmetric_distance * distance.T
    permutation, cost = quadratic_assignment(flow, distance)
    assert sorted(permutation) == list(range(size))
    min_cost = min(compute_cost(flow, distance, other) for other in itertools.permutations(range(size)))
    assert (
        cost / scale
        == pytest.approx(compute_cost(flow, distance, permutation) / scale)
        == pytest.approx(min_cost / scale)
    )


@pytest.mark.unsanitized
def test_shuffled_grid_is_recovered(isa):
    points = np.indices((5, 4)).reshape(2, -1).T
    distance = cdist(points, points, "cityblock")
    order = np.random.default_rng(0).permutation(20)
    flow = (distance == 1)[np.ix_(order, order)]
    assert quadratic_assignment(flow, distance, time_limit=2)[1] == flow.sum()


def test_sparse_flow_reaches_low_cost():
    points = np.arange(300.0)[:, None]
    flow = sparse.csr_array((np.ones(150), (np.arange(150), np.arange(150, 300))), (300, 300))
    permutation, cost = quadratic_assignment(flow, cdist(points, points), time_limit=0.5)
    assert cost == compute_cost(flow.toarray(), cdist(points, points), permutation) < 3 * 150


def test_invalid_matrices_raise_value_error():
    with pytest.raises(ValueError, match="must be equal"):
        quadratic_assignment(np.eye(2), np.eye(3))
    with pytest.raises(ValueError, match="NaN at row 0"):
        quadratic_assignment([[np.nan]], [[1]])
    with pytest.raises(ValueError, match="the limit is"):
        quadratic_assignment(sparse.csr_array((10**6, 10**6)), np.eye(3))


def test_search_is_interruptible():
    with assert_interruptible():
        quadratic_assignment(*np.random.default_rng(0).random((2, 200, 200)), time_limit=1000)


@pytest.mark.unsanitized
@pytest.mark.parametrize("size", [4, 6])
def test_restarts_are_independent(size):
    for seed in range(20):
        flow, distance = np.random.default_rng(seed).integers(10, size=(2, size, size))
        min_cost = min(compute_cost(flow, distance, other) for other in itertools.permutations(range(size)))
        assert quadratic_assignment(flow, distance, workers=1)[1] == min_cost
