"""The Huffman tree, negative sampling, subsampling and window sampling."""

import heapq

import numpy as np
import pytest
from gensim_reference import read_recording
from gensim_reference.cases import SUBSAMPLING_COUNTS, SUBSAMPLING_THRESHOLDS
from helpers import make_training_config
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from minent import Word2Vec, _core
from minent.training.row_rates import compute_row_rates

COUNTS = st.lists(st.integers(1, 10**12) | st.integers(1, 4), min_size=1, max_size=60)


def compute_leaf_statistics(tree, scores):
    """Return each word's depth and probability, given the branch logit of each node in `scores`."""
    word_count = (len(tree) + 1) // 2
    depths, probabilities = np.zeros(word_count, int), np.ones(word_count)
    for word in range(word_count):
        link = tree[word]
        while link >= 0:
            depths[word] += 1
            probabilities[word] *= special.expit(scores[link // 2] * (1 if link % 2 else -1))
            link = tree[word_count + link // 2]
    return depths, probabilities


@given(COUNTS)
def test_huffman_code_is_optimal_and_normalized(counts):
    depths, probabilities = compute_leaf_statistics(
        _core.build_huffman_tree(np.array(counts)), np.random.default_rng(0).normal(size=60)
    )
    heap, optimal_cost = sorted(counts), 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        optimal_cost += merged
    assert depths @ counts == optimal_cost
    assert probabilities.sum() == pytest.approx(1)


@given(COUNTS, COUNTS)
def test_tree_extension_rescales_only_moved_leaves(old_counts, new_counts):
    scores = np.random.default_rng(0).normal(size=120)
    tree = _core.build_huffman_tree(np.array(old_counts))
    (old_depths, old_probabilities), (depths, new_probabilities) = (
        compute_leaf_statistics(tree, scores),
        compute_leaf_statistics(_core.extend_huffman_tree(tree, np.array(old_counts + new_counts)), scores),
    )
    assert new_probabilities.sum() == pytest.approx(1)
    depth_increases = depths[: len(old_counts)] - old_depths
    assert new_probabilities[: len(old_counts)] == pytest.approx(
        old_probabilities * special.expit(-scores[len(old_counts + new_counts) - 2]) ** depth_increases
    )
    assert depth_increases @ old_counts <= sum(old_counts)


def make_counting_model(counts, **settings):
    """Return a model in which an output changes by +alpha / 2 per target and -alpha / 2 per negative."""
    model = Word2Vec(
        vector_size=1, alpha=2**-40, min_alpha=2**-40, min_count=1, epochs=1, workers=1, **settings
    )
    model.build_vocab_from_freq(counts)
    model.wv.vectors = np.ones((len(counts), 1))
    return model


def count_net_updates(model):
    """Requires `sample=0`, so that the rate factors follow the counts."""
    rates = compute_row_rates(
        model.wv.expandos["count"], make_training_config(sg=model.sg, alpha=model.alpha, epochs=1)
    )
    return np.round(model.syn1neg[:, 0].astype(float) / rates.outputs[rates.classes] * 2**41)


@pytest.mark.parametrize("exponent", [0.75, 1, 0, -0.5])
def test_negatives_follow_smoothed_unigram_distribution(exponent):
    counts = np.array([900, 500, 400, 200, 90, 50, 20, 9, 5, 5, 5])
    model = make_counting_model(dict(enumerate(counts.tolist())), negative=1, ns_exponent=exponent, sample=0)
    model.train(np.full((100_000, 2), 10))
    draw_counts, weights = -count_net_updates(model)[:10], counts.astype(float) ** exponent
    assert draw_counts.sum() == pytest.approx(200_000 * (1 - weights[10] / weights.sum()), rel=0.01)
    assert stats.chisquare(draw_counts, draw_counts.sum() * weights[:10] / weights[:10].sum()).pvalue > 1e-3


@pytest.mark.parametrize("negative", [5, 13])
def test_reused_negatives_preserve_distribution(negative):
    counts = np.array([900, 500, 200, 90, 50, 1])
    model = make_counting_model(dict(enumerate(counts.tolist())), negative=negative, sample=0)
    model.train(np.full((100_000, 2), 5))
    expected = 200_000 * negative * counts**0.75 / (counts**0.75).sum()
    assert -count_net_updates(model)[:5] == pytest.approx(expected[:5], rel=0.03)


@pytest.mark.parametrize("sample", SUBSAMPLING_THRESHOLDS)
def test_subsampling_matches_gensim_probabilities(sample):
    model = make_counting_model(SUBSAMPLING_COUNTS, sample=sample)
    for word, probability in read_recording()[f"keep probabilities: {sample}"].items():
        kept_count, token_count = model.train([[word] * 200] * 500)
        assert stats.binomtest(kept_count, token_count, probability).pvalue > 1e-3


def test_window_radius_is_uniform():
    """Only word 0 has a vector, so each output counts how often word 0 was in its window."""
    model = make_counting_model(
        dict.fromkeys(range(7), 1) | {7: 10**9}, sg=1, window=5, negative=1, ns_exponent=9, sample=0
    )
    model.wv.vectors = np.array([[key == 0] for key in model.wv.index_to_key])
    model.train(np.tile(np.arange(7), (20_000, 1)))
    context_counts = count_net_updates(model)[model.wv.get_indices(range(1, 7))]
    assert context_counts / 20_000 == pytest.approx([1, 0.8, 0.6, 0.4, 0.2, 0], abs=0.012)


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("lengths", [[300_000], [3] * 70_000, [1, 255, 256, 257, 513, 2, 12_100]])
def test_each_pair_is_trained_once_per_epoch(workers, lengths):
    sentences = [np.arange(length) % 50 for length in lengths]
    model = Word2Vec(
        sentences, sg=1, window=2, shrink_windows=False, sample=0, vector_size=4, epochs=2, workers=workers
    )
    assert [record["words"] for record in model.history] == [sum(lengths)] * 2
    pair_count = sum(2 * (max(length - 1, 0) + max(length - 2, 0)) for length in lengths)
    assert model.get_latest_training_loss() / sum(
        record["loss"] for record in model.history
    ) == pytest.approx(pair_count, abs=0.01)


def test_sentences_are_shuffled_each_epoch():
    """The learning rate decays within an epoch, so a word's update size gives its sentence's position."""
    model = make_counting_model(
        dict.fromkeys(range(2000), 1) | {-1: 10**9}, negative=1, ns_exponent=9, sample=0
    )
    sentences, steps = np.arange(2000).repeat(2).reshape(-1, 2), []
    for _ in range(2):
        model.syn1neg[:] = 0
        model.train(sentences, end_alpha=0)
        steps.append(model.syn1neg[1:, 0].copy())
    assert all(len(np.unique(step)) >= 500 for step in steps)  # 8 windows share a rate
    correlations = np.corrcoef([np.arange(2000), *steps])
    assert np.abs(correlations - np.eye(3)).max() < 0.1
