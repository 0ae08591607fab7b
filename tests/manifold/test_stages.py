"""Compare the affinities and gradients with float64 NumPy implementations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special
from scipy.spatial.distance import cdist, squareform

from minent import SNE, TSNE, _core, nearest_neighbors
from minent.manifold.affinities import Affinities, ConditionalProbabilities

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(300, 10))


def make_blobs(point_count, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(12, 10))[random.integers(12, size=point_count)] * 3 + random.normal(
        size=(point_count, 10)
    )


def compute_conditionals(X, perplexities, k):
    indices, distances = nearest_neighbors(X, k)
    p, sigmas = _core.calibrate_affinities(distances.astype(float), np.array(perplexities, float), 2)
    return indices.astype(np.int32), distances, p, sigmas


def convert_to_dense(indices, p):
    matrix = np.zeros((len(p), len(p)))
    np.put_along_axis(matrix, indices, p, 1)
    return matrix


def compute_log_similarities(Y, dof):
    squared_distances = cdist(Y, Y, "sqeuclidean") + np.diag(np.full(len(Y), np.inf))
    return -squared_distances if dof == 0 else -dof * np.log1p(squared_distances / dof)


def compute_kl_divergence(P, Y, dof):
    """Return t-SNE's cost for joint P or, if dof is 0, SNE's mean cost per row for conditional P."""
    log_w = compute_log_similarities(np.asarray(Y, float), dof)
    log_q = log_w - special.logsumexp(log_w, axis=1 if dof == 0 else None, keepdims=True)
    return (P[P > 0] * (np.log(P[P > 0]) - log_q[P > 0])).sum() / P.sum()


def create_objective(joint, dimensions, dof, angle):
    return _core.Objective(joint.starts, joint.columns, joint.values, dimensions, dof, angle, 2)


@pytest.mark.parametrize(
    "X",
    [
        POINTS,
        POINTS * 1e25,
        POINTS * 1e-25,
        POINTS[:, :1],
        np.eye(200) * 50 + RANDOM.random((200, 200)) * 0.01,
        np.exp(8 * POINTS[:, :2]),
    ],
    ids=["normal", "huge", "tiny", "line", "simplex", "skewed"],
)
@pytest.mark.parametrize("perplexity", [1.5, 30, 55])
def test_conditionals_are_gaussian_with_requested_perplexity(isa, X, perplexity):
    _, distances, p, sigmas = compute_conditionals(X, [perplexity], int(3 * perplexity + 1))
    assert np.exp(special.entr(p.astype(float)).sum(axis=1)) == pytest.approx(perplexity, rel=2e-4)
    squared_distance_offsets = (distances - distances[:, :1]) * (distances + distances[:, :1])
    np.testing.assert_allclose(
        p, special.softmax(-squared_distance_offsets / (2 * sigmas[:, None] ** 2), axis=1), atol=2e-5
    )


def test_multiple_perplexities_are_averaged():
    averaged, first, second = (compute_conditionals(POINTS, values, 91)[2] for values in ([5, 30], [5], [30]))
    np.testing.assert_allclose(averaged, (first + second) / 2, atol=1e-7)


@given(st.integers(2, 80), st.integers(1, 40), st.integers(1, 5))
def test_symmetrization_matches_dense_formula(point_count, k, thread_count):
    indices, _, p, sigmas = compute_conditionals(
        np.round(make_blobs(point_count, k) / 4), [2], min(k, point_count - 1)
    )
    joint = Affinities.from_conditionals(ConditionalProbabilities(indices, p, sigmas), False, thread_count)
    expected = (convert_to_dense(indices, p) + convert_to_dense(indices, p).T) / (2 * point_count)
    np.testing.assert_allclose(joint.to_matrix().toarray(), expected, rtol=1e-6)
    assert joint.entropy == pytest.approx(special.entr(expected).sum(), rel=1e-5)


@pytest.mark.parametrize(
    ("dimensions", "dof", "angle"),
    [(d, dof, angle) for d in (1, 2, 3) for dof in (1, 0.5, 3) for angle in (0, None)]
    + [(5, 1, None), (2, 0, None), (5, 0, None)],
)
def test_exact_gradient_matches_numerical_gradient(isa, dimensions, dof, angle):
    indices, _, p, sigmas = compute_conditionals(POINTS[:75], [6], 19)
    joint = Affinities.from_conditionals(ConditionalProbabilities(indices, p, sigmas), dof == 0, 1)
    P = convert_to_dense(indices, p) if dof == 0 else joint.to_matrix().toarray().astype(float)
    Y = (2 * np.random.default_rng(1).normal(size=(75, dimensions))).astype(np.float32)
    objective = create_objective(joint, dimensions, dof, angle)
    assert objective.compute_cross_entropy(Y, 2) - joint.entropy == pytest.approx(
        compute_kl_divergence(P, Y, dof), rel=2e-5
    )
    gradient = objective.compute_gradient(Y, 2)
    for direction in np.random.default_rng(2).normal(size=(6, *Y.shape)):
        derivative = (
            compute_kl_divergence(P, Y + 1e-5 * direction, dof)
            - compute_kl_divergence(P, Y - 1e-5 * direction, dof)
        ) / 2e-5
        assert (gradient * direction).sum() == pytest.approx(
            derivative, abs=1e-4 * float(np.linalg.norm(gradient))
        )


@pytest.mark.parametrize("angle", [0, None])
def test_objective_supports_64_bit_offsets(tmp_path, angle):
    """2**32 edges would not fit in memory, so the edges are stored at the end of sparse files."""
    indices, _, p, sigmas = compute_conditionals(POINTS[:75], [6], 19)
    joint = Affinities.from_conditionals(ConditionalProbabilities(indices, p, sigmas), False, 1)
    offset = 2**32 - 100
    mapped_arrays = []
    for name, array in (("columns", joint.columns), ("values", joint.values)):
        mapped_arrays.append(np.memmap(tmp_path / name, array.dtype, "w+", shape=offset + len(array)))
        (tmp_path / name).unlink()
        mapped_arrays[-1][offset:] = array
    Y = POINTS[:75, :2].astype(np.float32)
    gradient = _core.Objective(joint.starts + offset, *mapped_arrays, 2, 1, angle, 2).compute_gradient(Y, 2)
    assert gradient == pytest.approx(create_objective(joint, 2, 1, angle).compute_gradient(Y, 2), abs=1e-7)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize("step_count", [40, 150, 400])
def test_gradient_error_is_bounded_at_default_angle(dimensions, step_count):
    model = TSNE(dimensions, max_iter=step_count, perplexity=10).fit(make_blobs(1500))
    joint, Y = Affinities.from_state(model.get_state(), 1500), model.embedding_
    approximate, exact = (
        create_objective(joint, dimensions, 1, angle).compute_gradient(Y, 2) for angle in (model.angle, None)
    )
    zero_affinities = Affinities(joint.starts, joint.columns, joint.values * 0, 0)
    repulsion = create_objective(zero_affinities, dimensions, 1, None).compute_gradient(Y, 2)
    assert np.linalg.norm(approximate - exact) < 0.05 * np.linalg.norm(repulsion)
    assert model.kl_divergence_ == pytest.approx(
        compute_kl_divergence(model.affinities_.toarray(), Y, 1), rel=0.01
    )


def test_sne_minimizes_sum_of_row_divergences():
    model = SNE(perplexity=10).fit(X := make_blobs(200))
    indices, _, p, _ = compute_conditionals(X, [10], 31)
    P = convert_to_dense(indices, p)
    assert model.kl_divergence_ == pytest.approx(
        200 * compute_kl_divergence(P, model.embedding_, 0), rel=1e-3
    )
    for other_embedding in (
        model.embedding_ * 1.1,
        model.embedding_ * 0.9,
        TSNE(perplexity=10).fit_transform(X),
    ):
        assert model.kl_divergence_ < 200 * compute_kl_divergence(P, other_embedding, 0)


def test_affinities_match_sklearn():
    sklearn_tsne = pytest.importorskip("sklearn.manifold._t_sne")
    expected = squareform(sklearn_tsne._joint_probabilities(cdist(POINTS, POINTS, "sqeuclidean"), 20, 0))
    actual = TSNE(perplexity=20, method="exact", max_iter=1).fit(POINTS).affinities_.toarray()
    np.testing.assert_allclose(actual, expected, rtol=2e-3, atol=1e-9)
