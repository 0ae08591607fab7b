"""Each component of t-SNE, constructed without an estimator."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from minent import SNE, TSNE
from minent.count_models.svd import compute_truncated_svd
from minent.manifold.affinities import Affinities, compute_conditionals
from minent.manifold.config import SNEConfig
from minent.manifold.initialization import INITIAL_STD, Initializer, compute_principal_components
from minent.manifold.neighbor_graph import NeighborSearch
from minent.manifold.optimizer import Optimizer, OptimizerState
from minent.manifold.placement import PointPlacer
from minent.manifold.schedule import create_schedule

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(200, 30)) * 0.7 ** np.arange(30)
CONTAINERS = [np.asarray, sparse.csr_array]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("center", [False, True])
def test_truncated_svd_matches_numpy(container, center):
    matrix = np.maximum(POINTS, 0)
    matrix[:, 1] += 1e6 if center else 1
    _, expected_values, expected_vectors = np.linalg.svd(matrix - matrix.mean(axis=0) if center else matrix)
    values, vectors = compute_truncated_svd(container(matrix), 3, 0, 2, center=center)
    np.testing.assert_allclose(values, expected_values[:3], rtol=1e-3)
    np.testing.assert_allclose(np.abs(expected_vectors[:3] @ vectors), np.eye(3), atol=1e-3)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e200, 0), (1e-200, 0), (1, 1e9)])
def test_principal_components_are_invariant_to_scale_and_offset(container, scale, offset):
    expected = np.linalg.svd(POINTS - POINTS.mean(axis=0), full_matrices=False)[0][:, :2]
    components = compute_principal_components(container(POINTS * scale + offset), 2)
    components /= np.linalg.norm(components, axis=0)
    np.testing.assert_allclose(np.abs(expected.T @ components), np.eye(2), atol=1e-3)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("X", [np.zeros((50, 4)), np.ones((50, 4)), POINTS[:, :1], POINTS[:2]])
def test_pca_initialization_of_low_rank_input_has_no_constant_column(container, X):
    embedding = Initializer("pca", (len(X), 3)).create_embedding(container(X))
    assert (embedding.std(axis=0) > 0).all()
    assert embedding.std(axis=0).max() < 1.01 * INITIAL_STD


def test_schedule_anneals_exaggeration():
    early, main = create_schedule(SNEConfig(early_exaggeration=16, early_exaggeration_iter=None), 1000)
    assert [stage.exaggeration for stage in early.stages] == pytest.approx([16, 8, 4, 2])
    assert (early.step_count, main.step_count) == (100, 500)


def test_composed_components_match_estimator():
    model = TSNE(perplexity=10, max_iter=120).fit(POINTS)
    config = SNEConfig(**model.get_params())
    search = NeighborSearch()
    conditionals = compute_conditionals(search.build_graph(POINTS, 31), [10.0], 1)
    state = OptimizerState.from_embedding(Initializer("pca", (200, 2)).create_embedding(POINTS))
    optimizer = Optimizer(Affinities.from_conditionals(conditionals, False, 1), state, config)
    for phase in create_schedule(config, 200):
        assert optimizer.run_phase(phase) is None
    assert not state.velocity.any()
    np.testing.assert_array_equal(optimizer.state.embedding, model.embedding_)

    placer = PointPlacer(optimizer.state.embedding, config)
    graph = search.query_neighbors(POINTS, POINTS[:9] + 0.1, placer.neighbor_count)
    np.testing.assert_array_equal(placer.place_points(graph), model.transform(POINTS[:9] + 0.1))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock", "seuclidean"])
def test_neighbor_graph_matches_brute_force(metric):
    options = {"V": POINTS.var(axis=0, ddof=1)} if metric == "seuclidean" else {}
    distances = cdist(POINTS, POINTS, metric, **options)
    graph = NeighborSearch(metric).build_graph(POINTS, 5)
    np.testing.assert_array_equal(graph.indices, np.argsort(distances)[:, 1:6])


def test_unfitted_state_round_trips():
    model = TSNE(perplexity=7)
    assert TSNE.from_state(model.get_state()).get_params() == model.get_params()
    with pytest.raises(ValueError, match="TSNE, not SNE"):
        SNE.from_state(model.get_state())


@pytest.mark.parametrize("name", ["map", "gains", "affinities.columns", "affinities.starts", "points"])
def test_truncated_state_array_raises_value_error(name):
    state = TSNE(max_iter=1).fit(POINTS).get_state(include_data=True)
    state.arrays[name] = state.arrays[name][:-1]
    with pytest.raises(ValueError, match="damaged"):
        TSNE.from_state(state)
