"""At the default learning rate, no corpus may diverge, however its tokens repeat."""

import numpy as np
import pytest
from helpers import observe_workers
from hypothesis import example, given
from hypothesis import strategies as st

from minent import Corpus, Doc2Vec, TaggedDocument, Word2Vec

pytestmark = pytest.mark.unsanitized

TOKENS_PER_WORKER = 65_536  # the smallest corpus that occupies a worker
SENTENCE_LENGTH = 128
HUFFMAN = {"hs": 1, "negative": 0}
LOSSES = st.one_of(
    st.fixed_dictionaries({"sg": st.integers(0, 1), "negative": st.sampled_from([1, 5, 15, 40])}),
    st.fixed_dictionaries({"sg": st.integers(0, 1), "hs": st.just(1), "negative": st.sampled_from([0, 5])}),
    st.sampled_from([{"cbow_mean": 0}, {"sg": 1, "tied": True}, {"geometry": "euclidean"}]),
)


def make_corpus(word_count, skew, mean_run_length, token_count):
    """Runs of equal tokens, of geometric lengths. A token's probability is its rank to the power -skew."""
    rng = np.random.default_rng(0)
    weights = np.arange(1.0, word_count + 1) ** -skew
    tokens = rng.choice(word_count, token_count, p=weights / weights.sum())
    run_indices = np.cumsum(rng.random(token_count) < 1 / mean_run_length) % token_count
    return Corpus.from_ids(tokens[run_indices].reshape(-1, SENTENCE_LENGTH))


def assert_training_is_stable(corpus, worker_count, **options):
    model = Word2Vec(min_count=1, workers=worker_count, **options)
    model.build_vocab(corpus)
    untrained_loss = model.held_out_loss(corpus)
    with observe_workers(virtual_cores=True) as worker_counts:
        model.train(corpus, epochs=2)
    assert worker_counts == [worker_count] * 2
    # On random tokens there is nothing to learn, and the noise of training adds to the loss.
    assert max(record["loss"] for record in model.history) < 1.25 * untrained_loss
    assert np.linalg.norm(model.wv.vectors, axis=1).max() < 50


@pytest.mark.parametrize(
    ("word_count", "mean_run_length", "options"),
    [
        (40, 10, {"sg": 1, "window": 10, "sample": 0}),
        (10_000, 2, {"sg": 1, "window": 30, "sample": 0, **HUFFMAN}),
        (2000, 10, {"sg": 1, **HUFFMAN}),
        (5, 1, {"sg": 0, "window": 30, "negative": 40, "sample": 0}),
    ],
)
def test_repeated_tokens_do_not_diverge(isa, word_count, mean_run_length, options):
    assert_training_is_stable(make_corpus(word_count, 0, mean_run_length, TOKENS_PER_WORKER), 1, **options)


@pytest.mark.parametrize("options", [{"tied": True}, {"hs": 1, "vector_size": 16}])
def test_runs_of_zipf_distributed_tokens_do_not_diverge(options):
    ids = np.repeat(np.random.default_rng(0).zipf(1.3, 27_000) % 5000, 20).reshape(-1, 1000)
    assert_training_is_stable(Corpus.from_ids(ids), 1, sg=1, sample=0, **options)


@pytest.mark.parametrize("options", [{}, {"dm_mean": 0}, {"dm": 0}, {"hs": 1, "negative": 0}])
def test_repeated_tag_is_stable(options):
    sentences = np.random.default_rng(0).integers(200, size=(50, 40)).tolist()
    documents = [TaggedDocument(words, [tag, "all"] * 300) for tag, words in enumerate(sentences)]
    model = Doc2Vec(documents, workers=1, **options)
    assert model.history[-1]["loss"] < 1.1 * model.history[0]["loss"]
    assert np.linalg.norm(model.dv.vectors, axis=1).max() < 30


@given(
    word_count=st.sampled_from([2, 3, 10, 40, 300, 2000, 10_000]),
    skew=st.sampled_from([0, 1, 2]),
    mean_run_length=st.sampled_from([1, 2, 10, 50]),
    window=st.sampled_from([1, 5, 10, 25]),
    loss=LOSSES,
    sample=st.sampled_from([0, 1e-3]),
    vector_size=st.sampled_from([8, 48]),
    worker_count=st.sampled_from([1, 2, 3, 4, 8]),
)
@example(
    word_count=40,
    skew=1,
    mean_run_length=10,
    window=5,
    loss={"sg": 1},
    sample=0,
    vector_size=8,
    worker_count=64,
)
def test_no_corpus_diverges(
    word_count, skew, mean_run_length, window, loss, sample, vector_size, worker_count
):
    corpus = make_corpus(word_count, skew, mean_run_length, worker_count * TOKENS_PER_WORKER)
    assert_training_is_stable(
        corpus, worker_count, window=window, sample=sample, vector_size=vector_size, **loss
    )
