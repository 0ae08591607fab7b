"""The learning rate's factor for each word."""

import numpy as np
import pytest
from helpers import make_training_config

from minent import Word2Vec
from minent.training.row_rates import compute_row_rates


@pytest.mark.parametrize(("sg", "output_exponent"), [(0, 0.2), (1, 0)])
def test_factors_follow_their_formula(sg, output_exponent):
    counts = np.array([0, 1, 5, 300, 2000, 12_345, 1e6, 1e30])
    rates = compute_row_rates(counts, make_training_config(sg=sg, epochs=1))
    for factors, exponent in ((rates.inputs, 0.35), (rates.outputs, output_exponent)):
        expected = np.clip((np.maximum(counts, 1) / 2000) ** -exponent, 1 / 8, 4)
        assert factors[rates.classes] == pytest.approx(expected, rel=0.035)


@pytest.mark.parametrize("sg", [0, 1])
def test_rare_words_learn_their_topic_sooner(sg, monkeypatch):
    rng = np.random.default_rng(0)
    ranks = np.exp(rng.random((1500, 20)) * np.log(300)).astype(int)
    ids = ranks * 10 + rng.integers(10, size=(len(ranks), 1))  # the last digit is the sentence's topic

    def compute_topic_accuracy():
        wv = Word2Vec(ids, sg=sg, vector_size=32, min_count=2, sample=0, epochs=1, workers=1).wv
        topics = np.array(wv.index_to_key) % 10
        return (topics[wv.neighbors(topn=5)[0]] == topics[:, None]).mean()

    accuracy = compute_topic_accuracy()
    monkeypatch.setattr("minent.training.row_rates._compute_factors", lambda _: np.ones(256, np.float32))
    assert accuracy > compute_topic_accuracy() + 0.05


def test_factors_follow_the_epochs_of_the_call():
    ids = np.random.default_rng(0).integers(50, size=(100, 10))
    model = Word2Vec(vector_size=4, epochs=1, workers=1)
    model.build_vocab(ids)
    model.train(ids, epochs=20)
    assert np.array_equal(model.wv.vectors, Word2Vec(ids, vector_size=4, epochs=20, workers=1).wv.vectors)


def test_cbow_at_a_low_alpha_has_no_factors():
    rates = compute_row_rates(np.array([5, 1e6]), make_training_config(sg=0, alpha=0.025))
    assert set(rates.inputs) == set(rates.outputs) == {1}


def test_cbow_factors_are_continuous_in_alpha():
    configs = [make_training_config(sg=0, alpha=alpha) for alpha in np.linspace(0.025, 0.1, 76).tolist()]
    frequent_word_factors = [compute_row_rates(np.ones(1), config).inputs[48] for config in configs]
    assert frequent_word_factors[-1] < 0.8
    assert np.abs(np.diff(frequent_word_factors)).max() < 0.01
