"""Training must give one worker's result on any number of workers."""

import signal
import time
from functools import cache

import numpy as np
import pytest
from helpers import observe_workers

from minent import Corpus, Doc2Vec, Item2Vec, Node2Vec, Word2Vec

pytestmark = pytest.mark.unsanitized

TOKEN_COUNT = 64 * 65_536  # the smallest corpus on which 64 workers start


def normalize_rows(matrix):
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


@cache
def make_text():
    """Zipf-distributed words. Half of the tokens of a sentence come from one of 20 topics."""
    rng = np.random.default_rng(0)
    shape = (TOKEN_COUNT // 32, 32)
    ranks = np.exp(rng.random(shape) * np.log(5000)).astype(int) - 1
    topical_ids = ranks // 20 * 20 + rng.integers(20, size=(shape[0], 1))
    return Corpus.from_ids(np.where(rng.random(shape) < 0.5, topical_ids, ranks))


@cache
def make_item_positions():
    return normalize_rows(np.random.default_rng(1).normal(size=(256, 8)))


@cache
def make_baskets(popularity_exponent=0.8):
    """Baskets of 8 of 256 items. A customer prefers popular items, and those near its own position."""
    rng = np.random.default_rng(0)
    customers = normalize_rows(rng.normal(size=(2048, 8)))
    weights = np.exp(5 * customers @ make_item_positions().T) / np.arange(1, 257) ** popularity_exponent
    shape = (TOKEN_COUNT // (8 * len(customers)), 8)
    return Corpus.from_ids(np.concatenate([rng.choice(256, shape, p=row / row.sum()) for row in weights]))


@cache
def make_walks():
    """Random walks on 2,048 nodes in communities of 64, of which half the edges lead to hubs."""
    rng = np.random.default_rng(0)
    sources = np.arange(2048).repeat(8)
    neighbors = sources // 64 * 64 + rng.integers(64, size=len(sources))
    hubs = (2048 * rng.random(len(sources)) ** 3).astype(int)
    edges = np.column_stack([sources, np.where(rng.random(len(sources)) < 0.5, neighbors, hubs)])
    return Node2Vec(walk_length=64, num_walks=TOKEN_COUNT // (2048 * 64)).walks(edges)


CASES = {
    "skip-gram": (Word2Vec, make_text, {"sg": 1}),
    "cbow": (Word2Vec, make_text, {}),
    "skip-gram-hs": (Word2Vec, make_text, {"sg": 1, "hs": 1, "negative": 0}),
    "cbow-hs": (Word2Vec, make_text, {"hs": 1, "negative": 0}),
    "window-10": (Word2Vec, make_text, {"sg": 1, "window": 10}),
    "tied": (Word2Vec, make_text, {"sg": 1, "tied": True}),
    "euclidean": (Word2Vec, make_text, {"geometry": "euclidean"}),
    "item2vec": (Item2Vec, make_baskets, {}),
    "node2vec": (Node2Vec, make_walks, {}),
    "doc2vec-dm": (Doc2Vec, make_text, {}),
    "doc2vec-dbow": (Doc2Vec, make_text, {"dm": 0, "dbow_words": 1}),
}


def train_one_epoch(model_class, corpus, worker_count, virtual_cores, **options):
    """Return the model, after checking that exactly `worker_count` workers trained."""
    with observe_workers(virtual_cores) as worker_counts:
        model = model_class(corpus, workers=worker_count, epochs=1, vector_size=16, **options)
    assert worker_counts == [worker_count]
    return model


@cache
def compute_first_epoch_loss(case, worker_count, virtual_cores):
    model_class, make_corpus, options = CASES[case]
    model = train_one_epoch(model_class, make_corpus(), worker_count, virtual_cores, **options)
    return model.history[0]["loss"]


def compute_neighbor_recall(wv):
    """Return the fraction of each item's 10 true neighbors that are among its vector's 10 neighbors."""
    expected, actual = (
        np.argsort(-points @ points.T, axis=1)[:, 1:11]
        for points in (make_item_positions(), normalize_rows(wv[range(256)]))
    )
    return (expected[:, :, None] == actual[:, None, :]).any(axis=2).mean()


parametrize_schedulers = pytest.mark.parametrize("virtual_cores", [True, False], ids=["virtual", "threads"])


@parametrize_schedulers
@pytest.mark.parametrize("worker_count", [2, 3, 4, 8, 64])
@pytest.mark.parametrize("case", CASES)
def test_first_epoch_loss_matches_one_worker(case, worker_count, virtual_cores):
    expected = compute_first_epoch_loss(case, 1, False)
    assert compute_first_epoch_loss(case, worker_count, virtual_cores) == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("case", CASES)
def test_one_virtual_core_equals_one_thread(case):
    assert compute_first_epoch_loss(case, 1, True) == pytest.approx(compute_first_epoch_loss(case, 1, False))


@pytest.mark.parametrize("popularity_exponent", [0, 0.8])
@pytest.mark.parametrize(("model_class", "options"), [(Item2Vec, {}), (Word2Vec, {"sg": 1}), (Word2Vec, {})])
def test_small_vocabulary_recall_is_independent_of_worker_count(model_class, options, popularity_exponent):
    corpus = make_baskets(popularity_exponent)
    expected, *recalls = (
        compute_neighbor_recall(train_one_epoch(model_class, corpus, worker_count, True, **options).wv)
        for worker_count in (1, 4, 64)
    )
    assert expected > 0.75
    assert min(recalls) > expected - 0.04


def test_virtual_cores_are_deterministic():
    first, second = (train_one_epoch(Word2Vec, make_text(), 8, True) for _ in range(2))
    assert np.array_equal(first.wv.vectors, second.wv.vectors)


@pytest.mark.parametrize("workers", [2, 4, 64])
def test_descheduled_worker_does_not_apply_an_outdated_learning_rate(workers):
    rng = np.random.default_rng(0)
    ids = rng.integers(5, size=(440_000, 1)) * 10 + rng.integers(10, size=(440_000, 10))  # 10 words per topic
    corpus = Corpus.from_ids(ids)
    options = {"sg": 1, "hs": 1, "negative": 0, "vector_size": 16, "sample": 0, "epochs": 1}

    suspensions = []

    def suspend_worker(signal_number, frame):
        """The core polls for signals while the calling thread has a job."""
        if frame.f_code.co_name == "train_text":
            signal.setitimer(signal.ITIMER_REAL, 0)
            suspensions.append(signal_number)
            time.sleep(2.5)  # the other workers finish the epoch

    previous_handler = signal.signal(signal.SIGALRM, suspend_worker)
    try:
        signal.setitimer(signal.ITIMER_REAL, 1e-3, 1e-3)
        model = Word2Vec(corpus, workers=workers, **options)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)
    assert suspensions or workers > 2  # many cores can finish before the first poll
    assert model.held_out_loss(Corpus.from_ids(ids[:10_000])) == pytest.approx(np.log(10), rel=0.02)
