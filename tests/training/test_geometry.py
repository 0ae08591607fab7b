"""The euclidean geometry and tied vectors."""

import numpy as np
import pytest
from helpers import make_topic_sentences
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, logsumexp

from minent import KeyedVectors, Word2Vec


@pytest.mark.parametrize("tied", [False, True])
def test_euclidean_loss_approaches_exact_softmax_optimum(tied):
    rng, word_count = np.random.default_rng(0), 30
    coordinates = rng.normal(size=(word_count, 2))
    joint = np.exp(-cdist(coordinates, coordinates, "sqeuclidean"))
    pairs = np.column_stack(
        np.divmod(rng.choice(word_count**2, 60_000, p=(joint / joint.sum()).ravel()), word_count)
    )
    pair_probabilities = np.zeros((word_count, word_count))
    np.add.at(pair_probabilities, tuple(pairs.T), 1 / len(pairs))
    pair_probabilities = (pair_probabilities + pair_probabilities.T) / 2

    def compute_loss(inputs, outputs):
        return -(pair_probabilities * log_softmax(-cdist(inputs, outputs, "sqeuclidean"), axis=1)).sum()

    def compute_flat_loss(values):
        matrices = values.reshape(-1, word_count, 2)
        return compute_loss(matrices[0], matrices[-1])

    optimal_loss = minimize(compute_flat_loss, np.tile(coordinates.ravel(), 2 - tied), method="L-BFGS-B").fun
    model = Word2Vec(pairs, geometry="euclidean", tied=tied, vector_size=2, sample=0, workers=1)
    rows = model.wv.get_indices(range(word_count))
    inputs, outputs = model.wv.vectors[rows], model.syn1neg[rows]
    assert compute_loss(inputs, outputs) - optimal_loss < 0.02 * (np.log(word_count) - optimal_loss)
    log_z = logsumexp(-cdist(inputs, outputs, "sqeuclidean"), axis=1)
    assert np.corrcoef(model.biases[rows], -log_z)[0, 1] > 0.95


def test_euclidean_queries_use_distance_after_load(tmp_path):
    model = Word2Vec(make_topic_sentences(), geometry="euclidean", vector_size=16, sample=0)
    model.save(tmp_path / "model")
    assert np.array_equal(Word2Vec.load(tmp_path / "model").biases, model.biases)
    wv = KeyedVectors.load(tmp_path / "model").subset(model.wv)
    keys, distances = wv.index_to_key, cdist(wv.vectors, wv.vectors)
    nearest_indices = np.argsort(distances, axis=1)[:, 1:6]
    assert wv.most_similar(keys[0], topn=5) == [
        (keys[j], pytest.approx(-distances[0, j], rel=1e-4)) for j in nearest_indices[0]
    ]
    assert np.array_equal(wv.neighbors(topn=5)[0], nearest_indices)
    assert wv.distances(keys[0]) == pytest.approx(distances[0], abs=1e-5)
    assert wv.distance(keys[0], keys[1]) == -wv.similarity(keys[0], keys[1]) == pytest.approx(distances[0, 1])
    assert wv.rank(keys[0], keys[nearest_indices[0, 2]]) == 3
    assert wv.doesnt_match(["t0w0", "t0w1", "t1w0", "t0w2"]) == "t1w0"
    expected_index = cdist([wv.vectors[1] - wv.vectors[0] + wv.vectors[2]], wv.vectors[3:]).argmin() + 3
    assert wv.most_similar(keys[1:3], keys[0])[0][0] == keys[expected_index]


@pytest.mark.parametrize(
    "options",
    [
        {"tied": True, "hs": 1},
        {"geometry": "euclidean", "hs": 1},
        {"geometry": "euclidean", "sg": 0},
        {"geometry": "flat"},
    ],
)
def test_invalid_geometry_options_raise_value_error(options):
    with pytest.raises(ValueError, match="tied|geometry"):
        Word2Vec(**options)


def test_auto_vector_size_is_derived_from_vocabulary():
    assert Word2Vec(make_topic_sentences(), vector_size="auto").wv.vectors.shape == (50, 33)
