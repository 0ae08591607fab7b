"""Interaction between Python threads and native worker threads."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import run_python

from minent import Corpus, KeyedVectors, Word2Vec


@pytest.mark.parametrize(
    "read_model", [lambda model: model.wv[5], lambda model: model.held_out_loss([[1, 2, 3]])]
)
def test_concurrent_reads_do_not_affect_training(read_model):
    ids, options = np.arange(60_000).reshape(-1, 4), {"min_count": 1, "workers": 1, "epochs": 1}
    expected, model = Word2Vec(ids, **options), Word2Vec(**options)
    model.build_vocab(ids)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(model.train, ids)
        while not future.done():
            read_model(model)
        future.result()
    assert np.array_equal(model.wv.vectors, expected.wv.vectors)


def test_index_built_during_modification_is_discarded():
    vectors = np.random.default_rng(0).standard_normal((200_000, 30), "f4")
    wv = KeyedVectors.from_arrays(range(len(vectors)), vectors)
    query_thread = threading.Thread(target=wv.most_similar, args=(0,))
    query_thread.start()
    wv.add_vectors(range(-3000, 0), np.tile(vectors[0], (3000, 1)))
    query_thread.join()
    assert wv.most_similar(0, topn=1)[0][0] == -3000


@pytest.mark.parametrize("key_type", [str, int])
def test_concurrent_lookups_after_load_return_correct_rows(tmp_path, key_type):
    keys = list(map(key_type, range(30_000)))
    KeyedVectors.from_arrays(keys, np.arange(30_000)[:, None]).save(tmp_path / "saved")
    wv = KeyedVectors.load(tmp_path / "saved", mmap="r")
    assert wv[keys[7]] == 7
    assert "dict" not in wv.key_table._cache
    with ThreadPoolExecutor(4) as pool:
        assert [row[0] for row in pool.map(wv.__getitem__, keys[::10])] == list(range(0, 30_000, 10))


def test_daemon_training_thread_does_not_block_exit():
    code = """
import threading, time, numpy, minent
model = minent.Word2Vec(window=5000, sg=1, sample=0, alpha=1e-5)
threading.Thread(target=model.fit, args=(numpy.arange(400_000) % 50,), daemon=True).start()
time.sleep(0.3)
"""
    result = run_python(code)
    assert (result.returncode, result.stderr) == (0, "")


def test_query_from_finalizer_does_not_block_exit():
    code = """
import os, numpy, minent
class Service:
    def __init__(self):
        self.wv = minent.KeyedVectors.from_arrays(range(9000), numpy.ones((9000, 128)))
        self.write = os.write
        self.wv.most_similar(0)  # NumPy imports on first use, which fails during exit
    def __del__(self):
        self.write(1, b"%d" % len(self.wv.most_similar(0)))
service = Service()
"""
    result = run_python(code, timeout=60)
    assert (result.returncode, result.stdout, result.stderr) == (0, "10", "")


@pytest.mark.unsanitized
@pytest.mark.parametrize("workers", [4, 15])
def test_frequent_word_norms_are_independent_of_worker_count(workers):
    rng = np.random.default_rng(0)
    ranks = (np.exp(rng.random((100_000, 10)) * np.log(100)) - 1).astype(int)
    corpus = Corpus.from_ids(ranks * 10 + rng.integers(10, size=(100_000, 1)))
    single_worker_model, parallel_model = (
        Word2Vec(corpus, workers=worker_count, vector_size=16, epochs=3) for worker_count in (1, workers)
    )
    norm_ratios = [
        model.wv.norms[108:128].mean() / model.wv.norms[128:148].mean()
        for model in (single_worker_model, parallel_model)
    ]
    assert norm_ratios[1] == pytest.approx(norm_ratios[0], rel=0.15)
    assert parallel_model.held_out_loss(corpus) == pytest.approx(
        single_worker_model.held_out_loss(corpus), rel=0.02
    )
