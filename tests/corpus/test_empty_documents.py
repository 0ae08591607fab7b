"""An empty document keeps its row, however the corpus was made."""

import copy
import io
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import make_topic_sentences
from hypothesis import given
from hypothesis import strategies as st

from minent import LDA, LSA, PLSA, Corpus, Doc2Vec, LineSentence, Phrases, TaggedDocument
from minent.corpus.counts import build_count_matrix
from minent.corpus.documents import Documents
from minent.utils.keys import Keys

DOCUMENTS = [[], ["a", "b"], [], [], ["b", "c", "b"], ["d"], []]


def assert_rows_match(corpus, documents):
    """Check the count matrix against `documents`, and that the sentences still omit the empty ones."""
    matrix = build_count_matrix(Documents.from_data(corpus, 1), corpus.key_table)
    assert matrix.toarray().tolist() == [[words.count(key) for key in corpus.keys] for words in documents]
    assert list(corpus) == [words for words in documents if words]
    assert len(corpus) == len(corpus.offsets) - 1 == sum(map(bool, documents))


def reload_corpus(corpus, path):
    corpus.save(path)
    return Corpus.load(path)


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=2), max_size=40))
def test_from_sentences_keeps_empty_documents(documents):
    assert_rows_match(Corpus.from_sentences(iter(documents)), documents)


@given(
    st.lists(st.text("ab \n\r\u2028", max_size=30), min_size=1, max_size=3),
    st.integers(1, 9),
    st.sampled_from([None, str.split]),
)
def test_from_file_keeps_blank_lines(monkeypatch, texts, block_size, tokenizer):
    monkeypatch.setattr("minent.utils.text_files._BLOCK_BYTES", block_size)
    expected = [line.split() for text in texts for line in io.StringIO(text, newline=None)]
    files = [io.BytesIO(text.encode()) for text in texts]
    assert_rows_match(Corpus.from_file(files, tokenizer=tokenizer), expected)


@pytest.mark.parametrize("shift", range(5))
def test_crlf_across_partitions_is_one_line_end(shift):
    corpus = Corpus.from_file(io.BytesIO(b" " * shift + b"a\r\n\r\n" * 60_000), workers=3)
    assert_rows_match(corpus, [["a"], []] * 60_000)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"ids": [[0, 0], [5, 0], [0, 0], [7, 5], [0, 0]], "pad": 0}, [[], [5], [], [7, 5], []]),
        (
            {"ids": [1, 0], "offsets": [0, 0, 0, 1, 1, 2, 2], "keys": ["a", "b"]},
            [[], [], ["b"], [], ["a"], []],
        ),
        ({"ids": np.zeros((3, 0), int)}, [[], [], []]),
        ({"ids": np.zeros((0, 3), int)}, []),
    ],
)
def test_from_ids_keeps_empty_rows(arguments, expected):
    assert_rows_match(Corpus.from_ids(**arguments), expected)


def test_empty_documents_at_block_boundaries_are_counted_once():
    documents = [[], [1] * 2**19, [], [], [2] * 2**15, [], *[[]] * 2**19, [3], []]
    ids, offsets = [key for words in documents for key in words], np.cumsum([0, *map(len, documents)])
    for corpus in (Corpus.from_sentences(documents), Corpus.from_ids(ids, offsets)):
        assert np.array_equal(Documents.from_data(corpus, 1).compute_all_offsets(), offsets)


@given(
    st.lists(st.lists(st.integers(0, 3) | st.integers(0, 400), max_size=4), max_size=40),
    st.integers(1, 3),
    st.sampled_from([1000, 12_000, 1e9]),
)
def test_pruned_and_spilled_corpus_keeps_emptied_documents(monkeypatch, documents, min_count, memory):
    monkeypatch.setattr("minent.utils.text_files._BLOCK_BYTES", 16)
    monkeypatch.setattr("minent.utils.arrays._BLOCK_ITEMS", 7)
    documents = [list(map(str, words)) for words in documents]
    tokens = [token for words in documents for token in words]
    expected = [[token for token in words if tokens.count(token) >= min_count] for words in documents]
    text = io.StringIO("".join(" ".join(words) + "\n" for words in documents))
    assert_rows_match(Corpus.from_file(text, min_count=min_count, memory=memory), expected)
    assert_rows_match(Corpus.from_sentences(Corpus.from_sentences(documents), min_count=min_count), expected)


def test_serialization_and_phrases_keep_empty_documents(tmp_path):
    corpus, phrases = Corpus.from_sentences(DOCUMENTS), Phrases(DOCUMENTS)
    for result in (
        reload_corpus(corpus, tmp_path / "corpus"),
        pickle.loads(pickle.dumps(corpus)),
        copy.deepcopy(corpus),
        phrases.transform(corpus),
        Corpus.from_sentences(phrases[DOCUMENTS]),
    ):
        assert_rows_match(result, DOCUMENTS)


def test_line_sentence_corpus_matches_its_iteration():
    reader = LineSentence(io.StringIO("\na b\n\nc\na\n"))
    assert_rows_match(Corpus.from_sentences(reader), list(reader))
    assert_rows_match(Corpus.from_sentences(reader, min_count=2), [["a"], [], ["a"]])


def test_unused_group_category_is_not_a_document():
    frame = pd.DataFrame({"user": pd.Categorical(["b", "d"], list("abcd")), "item": ["x", "y"]})
    assert_rows_match(Corpus.from_frame(frame, group="user", item="item"), [["x"], ["y"]])


def test_format_1_corpus_has_no_empty_documents():
    corpus = Corpus.load(Path(__file__).parent.parent / "fixtures" / "corpus-1.minent")
    assert_rows_match(corpus, list(corpus))


@pytest.mark.parametrize("model_class", [LSA, PLSA, LDA, Doc2Vec])
def test_models_give_the_same_rows_for_list_path_and_corpus(tmp_path, model_class):
    documents = [[], *make_topic_sentences()[:60], [], [], ["t0w0", "t0w1"], []]
    (path := tmp_path / "text").write_text("".join(" ".join(words) + "\n" for words in documents))
    results = []
    for data in (documents, path, Corpus.from_file(path)):
        model = model_class(data, vector_size=4, min_count=1, workers=1)
        if model_class is Doc2Vec:
            results.append([model.dv.vectors, model.infer_vectors(data)])
        else:
            results.append([model.document_vectors, model.transform(data)])
    assert np.shape(results) == (3, 2, len(documents), 4)
    assert np.array_equal(results[0], results[1])
    assert np.array_equal(results[0], results[2])


def test_blank_lines_take_one_bit_each(monkeypatch):
    monkeypatch.setattr("minent.utils.text_files._BLOCK_BYTES", 1 << 14)
    text = io.BytesIO(b"a" + b"\n" * 4_000_000 + b"b")
    tracemalloc.start()
    documents = Documents.from_files(text, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_500_000
    assert (documents.document_count, documents.empty_document_mask.nbytes) == (4_000_001, 500_000)


def test_documents_keep_tags_in_copies():
    documents = Documents.from_data([TaggedDocument([], ["x"]), TaggedDocument(["a"], ["y", 3])], 1)
    keys = Keys.from_iterable(["b"])
    for result in (
        pickle.loads(pickle.dumps(documents)),
        copy.deepcopy(documents),
        documents.replace_keys(keys),
    ):
        starts, tags = result.list_tags_by_sentence()
        assert (type(result), result.has_tags) == (Documents, True)
        assert (starts.tolist(), tags.as_list, result.list_distinct_tags().as_list) == (
            [0, 2],
            ["y", 3],
            [3, "x", "y"],
        )
    assert (list(result), list(documents)) == ([["b"]], [["a"]])
    assert np.shares_memory(result.ids, documents.ids)
    assert not pickle.loads(pickle.dumps(Documents.from_data(DOCUMENTS, 1))).has_tags
