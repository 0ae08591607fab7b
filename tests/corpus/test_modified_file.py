"""A saved corpus is modified in place after `Corpus.load` has mapped it."""

import os
import pickle
import tracemalloc

import numpy as np
import pytest
from helpers import make_topic_sentences, run_python

from minent import LSA, Corpus, Phrases, PMIVectors
from minent.corpus import chunks

SENTENCES = make_topic_sentences() * 10
ERROR_MESSAGE = "saved.corpus was modified"

# It runs in a subprocess, because a regression ends in SIGBUS or SIGSEGV.
TRAINING_SCRIPT = """
import os, sys
from minent import Word2Vec
from minent.corpus import chunks

path, modification, chunks.CHUNK_TOKENS = sys.argv[1], sys.argv[2], int(sys.argv[3])

class ModifyFile:
    def on_epoch_end(self, model):
        size = os.path.getsize(path)
        with open(path, "wb" if modification == "truncate" else "r+b") as file:
            file.write(b"" if modification == "truncate" else b"\\x7f" * size)

try:
    Word2Vec(path, callbacks=[ModifyFile()])
except ValueError as error:
    print(error)
"""


@pytest.fixture
def path(tmp_path):
    Corpus.from_sentences(SENTENCES).save(tmp_path / "saved.corpus")
    return tmp_path / "saved.corpus"


def overwrite_ids(path):
    """Set some ids to 0, which is in range, so that only a checksum detects the change."""
    with open(path, "r+b") as file:
        file.seek(-2000, os.SEEK_END)
        file.write(bytes(400))


@pytest.mark.parametrize(("modification", "chunk_tokens"), [("overwrite", 2**25), ("truncate", 20_000)])
def test_training_error_names_the_modified_file(path, modification, chunk_tokens):
    assert ERROR_MESSAGE in run_python(TRAINING_SCRIPT, path, modification, str(chunk_tokens)).stdout


@pytest.mark.parametrize("chunk_count", [1, 3])
def test_chunks_are_private_copies(path, chunk_count):
    iterator = chunks.iterate_chunks(Corpus.load(path), chunk_count, 0)
    ids, offsets = next(iterator)
    expected = ids.tolist(), offsets.tolist()
    with open(path, "r+b") as file:
        file.write(b"\x7f" * path.stat().st_size)
    assert (ids.tolist(), offsets.tolist()) == expected
    if chunk_count > 1:
        with pytest.raises(ValueError, match=ERROR_MESSAGE):
            next(iterator)


@pytest.mark.parametrize(
    "consume",
    [
        list,
        pickle.dumps,
        Phrases,
        Phrases().transform,
        Corpus.pair_entropy,
        lambda corpus: corpus.to_file(os.devnull),
        lambda corpus: LSA(corpus, vector_size=2),
        lambda corpus: PMIVectors(corpus, vector_size=2),
    ],
)
def test_consumer_error_names_the_modified_file(path, consume):
    corpus = Corpus.load(path)
    overwrite_ids(path)
    with pytest.raises(ValueError, match=ERROR_MESSAGE):
        consume(corpus)


def test_shard_of_loaded_corpus_is_verified(path):
    corpus = Corpus.load(path)
    shard = Corpus(corpus.ids[-1200:], np.arange(0, 1201, 12), corpus.key_table, corpus.counts)
    assert list(shard) == SENTENCES[-100:]
    overwrite_ids(path)
    with pytest.raises(ValueError, match=ERROR_MESSAGE):
        next(chunks.iterate_chunks(shard, 1, 0))


def test_touching_replacing_or_deleting_the_file_has_no_effect(path):
    corpus = Corpus.load(path)
    os.utime(path, (0, 0))
    assert list(corpus) == SENTENCES
    Corpus.from_sentences([["other"]]).save(path)
    assert list(corpus) == SENTENCES
    path.unlink()
    assert list(corpus) == SENTENCES


def test_chunk_memory_is_bounded(path, monkeypatch):
    Corpus.from_ids(np.arange(2_000_000).reshape(-1, 4) % 50).save(path)
    monkeypatch.setattr("minent.utils.arrays._BLOCK_ITEMS", 1 << 14)
    tracemalloc.start()
    token_count = sum(len(ids) for ids, _ in chunks.iterate_chunks(Corpus.load(path), 8, 0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert token_count == 2_000_000
    assert peak < path.stat().st_size / 3
