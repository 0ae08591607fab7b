"""Spilling, counting within a bound, saved corpora, and training in chunks."""

import itertools
import mmap
import os
import tempfile

import numpy as np
import pytest
from helpers import compute_topic_purity, make_topic_sentences, run_python
from hypothesis import given
from hypothesis import strategies as st

from minent import LDA, Corpus, Word2Vec
from minent.cli import main
from minent.corpus import chunks

SENTENCES = make_topic_sentences()


def is_mapped(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(getattr(array, "obj", None), mmap.mmap)


@pytest.fixture
def mock_block_sizes(monkeypatch):
    monkeypatch.setattr("minent.utils.text_files._BLOCK_BYTES", 64)
    monkeypatch.setattr("minent.utils.arrays._BLOCK_ITEMS", 7)


@given(
    st.lists(st.lists(st.integers(0, 5) | st.integers(0, 400), max_size=60), max_size=12),
    st.integers(1, 3),
    st.sampled_from([1000, 12_000, 1e9]),
)
def test_corpus_is_independent_of_memory_budget(tmp_path, mock_block_sizes, sentences, min_count, memory):
    sentences = [list(map(str, sentence)) for sentence in sentences]
    (path := tmp_path / "text").write_text("\n".join(map(" ".join, sentences)))
    tokens = [token for sentence in sentences for token in sentence]
    counts = {token: tokens.count(token) for token in tokens if tokens.count(token) >= min_count}
    corpus = Corpus.from_file(path, min_count=min_count, memory=memory)
    assert list(zip(corpus.keys, corpus.counts, strict=True)) == list(counts.items())
    assert list(corpus) == [kept for sentence in sentences if (kept := [t for t in sentence if t in counts])]


def test_model_prunes_rare_tokens_and_keeps_known_keys(tmp_path, mock_block_sizes, monkeypatch):
    sentences = [[*sentence, f"rare{i}"] for i, sentence in enumerate(SENTENCES[:200])]
    (path := tmp_path / "text").write_text("\n".join(map(" ".join, sentences)))
    unpruned_model = Word2Vec(path, epochs=1)
    monkeypatch.setattr("minent.corpus.builder._TABLE_MEMORY_FRACTION", 4e-6)
    model = Word2Vec(path, epochs=1)
    assert (list(model.wv), model.corpus_total_words) == (list(unpruned_model.wv), 2600)
    assert np.array_equal(model.wv.expandos["count"], unpruned_model.wv.expandos["count"])
    path.write_text("t0w0 " + " ".join(f"x{i}" for i in range(500)) + " t0w1")
    model.sample = 0
    assert (
        model.update(path).wv.get_vecattr("t0w0", "count")
        == unpruned_model.wv.get_vecattr("t0w0", "count") + 1
    )


def test_spilling_leaves_no_temporary_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def generate_then_interrupt():
        yield from SENTENCES * 80
        assert os.listdir(tmp_path) == []
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Corpus.from_sentences(generate_then_interrupt(), memory=1e5)
    corpus = Corpus.from_sentences(SENTENCES, memory=1e5)
    assert (is_mapped(corpus.ids), list(corpus), os.listdir(tmp_path)) == (True, SENTENCES, [])


def test_saved_corpus_is_mapped_and_accepted_by_models(tmp_path):
    Corpus.from_sentences(SENTENCES).save(path := tmp_path / "corpus")
    assert is_mapped(Corpus.load(path).ids)
    for train in (lambda data: Word2Vec(data, workers=1), lambda data: LDA(data, vector_size=5)):
        assert np.array_equal(train(path).wv.vectors, train(SENTENCES).wv.vectors)
    assert main(["train", "-train", str(path), "-o", str(tmp_path / "v")]) == 0
    assert (
        run_python("import minent, sys; print(len(minent.Corpus.load(sys.argv[1])))", path).stdout == "600\n"
    )


def test_corrupt_corpus_file_raises_value_error(tmp_path):
    corpus, path = Corpus.from_sentences(SENTENCES), tmp_path / "corpus"
    Corpus(corpus.ids + 1, corpus.offsets, corpus.key_table, corpus.counts).save(path)
    with pytest.raises(ValueError, match="do not agree"):
        Corpus.load(path)
    corpus.save(path)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    with pytest.raises(ValueError, match="checksum"):
        Corpus.load(path)


@given(st.lists(st.integers(1, 3000), min_size=1, max_size=30), st.integers(1, 4))
def test_chunks_partition_tokens_and_keep_sentence_boundaries(lengths, chunk_count):
    corpus = Corpus.from_ids(np.arange(sum(lengths)), np.cumsum([0, *lengths]))
    segments = [
        ids[start:end].copy()
        for ids, offsets in chunks.iterate_chunks(corpus, chunk_count, 1)
        for start, end in itertools.pairwise(offsets)
    ]
    assert np.array_equal(np.sort(np.concatenate(segments)), corpus.ids)
    sentence_indices = np.repeat(np.arange(len(lengths)), lengths)
    assert all(
        (np.diff(segment) == 1).all() and sentence_indices[segment[0]] == sentence_indices[segment[-1]]
        for segment in segments
    )


def test_chunked_training_visits_all_tokens_and_learns_topics(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_TOKENS", 10_000)
    model = Word2Vec(SENTENCES * 5, sample=0, sg=1)
    assert [record["words"] for record in model.history] == [36_000] * 5
    assert compute_topic_purity(model.wv) > 0.99


def test_read_vocab_words_are_not_pruned(tmp_path, mock_block_sizes, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("minent.corpus.builder._TABLE_MEMORY_FRACTION", 4e-6)
    (tmp_path / "text").write_text("owl " + " ".join(f"x{i}" for i in range(500)) + " fox")
    (tmp_path / "listed").write_text("owl 9\nfox 9\n")
    flags = ["-train", "text", "-read-vocab", "listed", "-sample", "0", "-save-model", "model"]
    assert main(["train", *flags]) == 0
    assert Word2Vec.load("model").history[0]["words"] == 2
