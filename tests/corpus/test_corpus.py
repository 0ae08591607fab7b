import bz2
import collections
import gzip
import io
import itertools
import lzma
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minent import Corpus, LineSentence

TEXT = "the owl sleeps\nthe fox 狐狸 runs\n"
SENTENCES = [line.split() for line in TEXT.splitlines()]


def assert_corpus_equals(corpus, sentences):
    sentences = [list(sentence) for sentence in sentences if len(sentence)]
    assert list(corpus) == sentences
    counts = collections.Counter(token for sentence in sentences for token in sentence)
    assert list(zip(corpus.keys, corpus.counts, strict=True)) == list(counts.items())


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace(" ", "\t"),
        TEXT.replace(" ", "\u3000"),
        TEXT.replace(" ", " \xa0 "),
        "\n\n" + TEXT.replace("\n", " \n\n"),
        TEXT.rstrip(),
    ],
)
@pytest.mark.parametrize("tokenizer", [None, str.split])
def test_from_file_accepts_line_endings_and_whitespace_variants(tmp_path, text, tokenizer):
    path = tmp_path / "text"
    path.write_bytes(text.encode())
    assert_corpus_equals(Corpus.from_file(path, tokenizer=tokenizer), SENTENCES)
    assert list(LineSentence(path)) == SENTENCES


def test_from_file_matches_str_split():
    text = "a".join(chr(code) for code in range(1, sys.maxunicode + 1) if code < 0xD800)
    corpus = Corpus.from_file(io.StringIO("plain " * 5000 + text))
    assert [token for sentence in corpus for token in sentence][5000:] == text.split()


@given(st.text("ab \n\r\té\u2003語", max_size=60), st.integers(1, 9))
def test_from_file_is_independent_of_block_size(monkeypatch, text, block_size):
    monkeypatch.setattr("minent.utils.text_files._BLOCK_BYTES", block_size)
    expected = [line.split() for line in text.replace("\r", "\n").split("\n")]
    assert_corpus_equals(Corpus.from_file(io.BytesIO(text.encode())), expected)
    assert list(LineSentence(io.BytesIO(text.encode()))) == list(filter(None, expected))


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_encoding_is_independent_of_thread_count(workers):
    rng = np.random.default_rng(0)
    tokens = [f"{n}{'x' * (n % 19)}" for n in rng.zipf(1.3, 700_000) % 50_000]
    bounds = [0, *np.sort(rng.integers(0, 100_000, 3000)), len(tokens)]
    sentences = [tokens[start:end] for start, end in itertools.pairwise(bounds)]
    assert_corpus_equals(
        Corpus.from_file(io.StringIO("\n".join(map(" ".join, sentences))), workers=workers), sentences
    )
    assert_corpus_equals(Corpus.from_sentences(sentences, workers=workers), sentences)


def test_long_tokens_are_not_truncated():
    tokens = ["語" * 40, "語" * 41, "x" * 5_000_000, "short"]
    assert list(Corpus.from_file(io.BytesIO(" ".join(["a"] * 500 + tokens).encode()))) == [
        ["a"] * 500 + tokens
    ]


def test_from_file_reads_directories_lists_and_compressed_files(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / ".DS_Store").write_bytes(b"\0\xff")
    (tmp_path / "a.txt").write_bytes(b"one two")
    (tmp_path / "b.gz").write_bytes(gzip.compress(b"three"))
    (tmp_path / "c.bz2").write_bytes(bz2.compress(b"four"))
    (tmp_path / "sub" / "d.xz").write_bytes(lzma.compress(b"five"))
    assert list(Corpus.from_file(tmp_path)) == [["one", "two"], ["three"], ["four"], ["five"]]
    assert list(Corpus.from_file([tmp_path / "b.gz", str(tmp_path / "sub")])) == [["three"], ["five"]]


@pytest.mark.parametrize(
    ("encoding", "location"), [("gbk", "byte 23"), ("utf-16", "byte 0"), ("utf-16-le", "byte")]
)
def test_non_utf8_file_requires_encoding(tmp_path, encoding, location):
    path = tmp_path / "text"
    path.write_bytes(TEXT.encode(encoding))
    assert_corpus_equals(Corpus.from_file(path, encoding=encoding), SENTENCES)
    with pytest.raises(ValueError, match=f"text.*{location}.*encoding="):
        Corpus.from_file(path)


def test_utf16_that_is_valid_utf8_raises_value_error():
    with pytest.raises(ValueError, match="NUL.*encoding="):
        Corpus.from_file(io.BytesIO("plain words".encode("utf-16-le")))


def test_unsegmented_text_warning_names_tokenizer():
    text = "今天早上我们一起去公园散步看见很多花\n" * 5
    with pytest.warns(UserWarning, match="tokenizer="):
        Corpus.from_file(io.StringIO(text))
    assert_corpus_equals(Corpus.from_file(io.StringIO(text + "a b"), tokenizer=list), [*text.split(), "ab"])


def test_line_sentence_applies_length_and_line_limits(tmp_path):
    path = tmp_path / "text"
    path.write_text("a b c\n\nd e\nf\n")
    assert list(Corpus.from_sentences(LineSentence(path, 2, limit=3))) == [["a", "b"], ["c"], ["d", "e"]]
    with open(path) as file:
        reader = LineSentence(file)
        assert list(reader) == list(Corpus.from_sentences(reader)) == [["a", "b", "c"], ["d", "e"], ["f"]]


@given(st.lists(st.lists(st.text(st.characters(), max_size=12) | st.integers(-(2**64) + 1, 2**64 - 1))))
def test_string_and_integer_tokens_round_trip(sentences):
    assert_corpus_equals(Corpus.from_sentences(iter(sentences)), sentences)


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        (["the owl sleeps", "the fox runs"], "sentence 0.*split"),
        ([["a"], None], "sentence 1 is None"),
        ([["a", 1.5]], "1.5"),
        ([["a", b"b"]], "strings or integers"),
        ([[["a"]]], "strings or integers"),
    ],
)
def test_invalid_sentence_raises_type_error(sentences, message):
    with pytest.raises(TypeError, match=message):
        Corpus.from_sentences(sentences)


def test_iterator_exception_propagates():
    def generate_then_raise():
        yield from [["a", "b"]] * 49
        raise ZeroDivisionError("item 50")

    with pytest.raises(ZeroDivisionError, match="item 50"):
        Corpus.from_sentences(generate_then_raise())


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8", ">i8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_from_ids_removes_padding(dtype, order):
    ids = np.array([[5, 7, 0], [0, 0, 0], [0, 9, 5]], dtype, order=order)
    assert_corpus_equals(Corpus.from_ids(ids, pad=0), [[5, 7], [9, 5]])


def test_sparse_64_bit_ids_stay_integers():
    ids = np.array([2**64 - 1, 3, 2**63, 3], np.uint64)
    assert_corpus_equals(Corpus.from_ids(ids, [0, 0, 1, 4], pad=-1), [[2**64 - 1], [3, 2**63, 3]])


def test_from_ids_keeps_sentences_across_blocks():
    ids = np.random.default_rng(0).integers(-1, 50, (1100, 1024))
    assert_corpus_equals(Corpus.from_ids(ids, pad=-1), [row[row >= 0].tolist() for row in ids])


def test_from_ids_maps_ids_to_keys():
    assert_corpus_equals(Corpus.from_ids([[2, 0, -1]], keys=["a", "b", "c"], pad=-1), [["c", "a"]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ids": [[1, 2], [3, -1]]}, r"ids\[1, 1\] is -1.*pad=-1"),
        ({"ids": [0, 2], "keys": ["a", "b"]}, "only 2 keys"),
        ({"ids": [0, 1], "keys": ["a", "a"]}, "twice"),
        ({"ids": [1, 2, 3], "offsets": [0, 2]}, "ends at len"),
        ({"ids": [1, 2, 3], "offsets": [0, 2, 1, 3]}, "must not decrease"),
        ({"ids": [[[1]]]}, "shape"),
        ({"ids": [1.5]}, "integers"),
    ],
)
def test_invalid_ids_raise_error(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Corpus.from_ids(**arguments)


def test_to_file_writes_lines_and_rejects_tokens_with_spaces(tmp_path):
    Corpus.from_sentences(SENTENCES).to_file(tmp_path / "text")
    assert (tmp_path / "text").read_bytes() == TEXT.encode()
    with pytest.raises(ValueError, match="sea salt"):
        Corpus.from_sentences([["sea salt"]]).to_file(tmp_path / "text")


def test_from_sentences_allocates_no_object_per_token():
    tracemalloc.start()
    Corpus.from_sentences([["榆树"] * 100] * 2000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000
