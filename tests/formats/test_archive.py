import contextlib
import pickle
import threading
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from helpers import make_topic_sentences
from hypothesis import given
from hypothesis import strategies as st

import minent
from minent import KeyedVectors, Phrases, Word2Vec
from minent.formats import archive
from minent.formats.archive import load_archive, save_archive
from minent.formats.state import State

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.fixture
def saved_path(tmp_path):
    KeyedVectors.from_arrays(["elm", "oak", 7], np.arange(6).reshape(3, 2)).save(tmp_path / "saved")
    return tmp_path / "saved"


@pytest.mark.parametrize("mmap", [None, "r"])
@given(st.lists(st.text(st.characters(), max_size=9) | st.integers(-(2**63), 2**64 - 1), unique=True))
def test_arbitrary_keys_round_trip(tmp_path, mmap, keys):
    vectors = np.random.default_rng(0).normal(size=(3, len(keys))).astype("f4").T
    wv = KeyedVectors.from_arrays(keys, vectors)
    for row, key in enumerate(keys):
        wv.set_vecattr(key, "count", row)
        wv.set_vecattr(key, "note", f"é{row}")
    wv.save(tmp_path / "saved")
    loaded = KeyedVectors.load(tmp_path / "saved", mmap)
    assert loaded.index_to_key == keys
    assert np.array_equal(loaded.vectors, vectors)
    assert {n: v.tolist() for n, v in loaded.expandos.items()} == {
        n: v.tolist() for n, v in wv.expandos.items()
    }


def test_mapped_file_uses_stored_index_and_is_not_modified(tmp_path):
    keys = [f"{i * 7919 % 5000}語" for i in range(5000)]
    KeyedVectors.from_arrays(keys, np.arange(5000)[:, None]).save(tmp_path / "saved")
    before = (tmp_path / "saved").read_bytes()
    wv = KeyedVectors.load(tmp_path / "saved", mmap="r")
    assert [wv[key][0] for key in keys[::250]] == list(range(0, 5000, 250))
    assert not any(key in wv for key in ("", "0", "語語語"))
    assert "dict" not in wv.key_table._cache
    assert not wv.vectors.flags.owndata
    wv[keys[0]] = wv["moss"] = [-1]
    wv.set_vecattr("moss", "count", 3)
    assert (wv[keys[0]][0], wv["moss"][0], len(wv)) == (-1, -1, 5001)
    assert (tmp_path / "saved").read_bytes() == before


def test_archive_is_valid_safetensors(tmp_path):
    model = Word2Vec(make_topic_sentences(), vector_size=10)
    model.save(tmp_path / "saved")
    arrays = safetensors.numpy.load_file(tmp_path / "saved")
    assert np.array_equal(arrays["vectors"], model.wv.vectors)
    assert np.array_equal(arrays["output.words"], model.syn1neg)  # a strided view
    assert np.array_equal(KeyedVectors.load(tmp_path / "saved").vectors, model.wv.vectors)


@pytest.mark.parametrize("mmap", [None, "r"])
def test_truncated_archive_raises_value_error(saved_path, mmap):
    data = saved_path.read_bytes()
    for size in range(len(data)):
        saved_path.write_bytes(data[:size])
        with pytest.raises(ValueError, match="truncated"):
            KeyedVectors.load(saved_path, mmap)


@pytest.mark.parametrize("bit_mask", [1, 0x80])
def test_bit_flip_is_detected_or_harmless(saved_path, bit_mask):
    data, error_count = saved_path.read_bytes(), 0
    for offset in range(len(data)):
        saved_path.write_bytes(data[:offset] + bytes([data[offset] ^ bit_mask]) + data[offset + 1 :])
        for mmap in ("r", None):
            try:
                wv = KeyedVectors.load(saved_path, mmap)
                results = wv.index_to_key, wv.vectors.ravel().tolist(), "elm" in wv
            except ValueError:
                error_count += mmap is None
            else:
                assert mmap or results == (["elm", "oak", 7], [0, 1, 2, 3, 4, 5], True)
    assert error_count > 0.95 * len(data)


def test_wrong_file_type_error_names_remedy(saved_path, monkeypatch):
    with pytest.raises(ValueError, match="KeyedVectors.load"):
        Word2Vec.load(saved_path)
    with pytest.raises(ValueError, match="KeyedVectors.load"):
        KeyedVectors.load_word2vec_format(saved_path)
    with monkeypatch.context() as patch:
        patch.setattr(archive, "VERSION", archive.VERSION + 1)
        KeyedVectors(2).save(saved_path)
    with pytest.raises(ValueError, match="upgrade minent"):
        KeyedVectors.load(saved_path)
    for data, message in (
        (pickle.dumps(print), "pickle.*gensim"),
        (b"<html><body>404", "web page"),
        (b"1 1\nelm 1\n", "load_word2vec_format"),
        (safetensors.numpy.save({"weight": np.zeros(3)}), "from_arrays"),
    ):
        saved_path.write_bytes(data)
        with pytest.raises(ValueError, match=message):
            KeyedVectors.load(saved_path)


def test_cyclic_huffman_tree_raises_value_error(tmp_path):
    model = Word2Vec([list("abc")], min_count=1, hs=1, sample=0)
    model._weights.output.tree[:] = [0, 1, 2, -1, 3]
    model.save(tmp_path / "saved")
    with pytest.raises(ValueError, match="tree"):
        Word2Vec.load(tmp_path / "saved")


@pytest.mark.parametrize("mmap", [None, "r"])
def test_version_1_vectors_word2vec_and_phrases_load(mmap):
    wv = KeyedVectors.load(FIXTURES / "vectors-1.minent", mmap)
    assert wv.index_to_key == ["elm", "sea salt", "榆", 2**40, -3]
    assert wv.vectors.tolist() == np.arange(10).reshape(5, 2).tolist()
    assert (wv.get_vecattr("榆", "count"), wv.get_vecattr("elm", "kind")) == (4, "tree")

    model = Word2Vec.load(FIXTURES / "word2vec-1.minent", mmap)
    text = [["the", "owl", "sleeps"], ["the", "fox", "runs"]] * 20
    assert (model.sg, model.hs, model.vector_size, len(model.history)) == (1, 1, 4, 5)
    assert model.held_out_loss(text) == pytest.approx(model.history[-1]["validation_loss"], rel=0.1)
    assert model.train(text, epochs=1) == (120, 120)

    assert Phrases.load(FIXTURES / "phrases-1.minent")[["bank", "of", "ice", "x"]] == ["bank_of_ice", "x"]


@pytest.mark.parametrize("name", ["Item2Vec", "Node2Vec", "Doc2Vec", "PMIVectors", "LSA", "PLSA", "LDA"])
def test_version_1_models_preserve_all_arrays(tmp_path, name):
    model = getattr(minent, name).load(path := FIXTURES / f"{name.lower()}-1.minent")
    assert set(model.wv) == {"elm", "oak", "fig", "ash"}
    model.save(tmp_path / "again")
    old, new = (load_archive(file, (name,), None).arrays for file in (path, tmp_path / "again"))
    assert all(np.array_equal(array, new[label]) for label, array in old.items())


def test_version_1_corpus_loads():
    assert list(minent.Corpus.load(FIXTURES / "corpus-1.minent"))[:2] == [
        ["elm", "oak", "fig"],
        ["oak", "ash", "elm"],
    ]


@pytest.mark.parametrize("mmap", [None, "r"])
@pytest.mark.parametrize("byte_order", "<>")
def test_numeric_dtypes_and_shapes_round_trip(tmp_path, byte_order, mmap):
    arrays = {}
    for code in "?bBhHiIlLqQefd":
        matrix = np.arange(15).reshape(3, 5).astype(byte_order + code)
        views = matrix, matrix.T, matrix[::-1, ::2], matrix[1, 2, ...], matrix[:0], matrix[:, :0]
        arrays |= {f"{code}.{index}": view for index, view in enumerate(views)}
    save_archive(tmp_path / "saved", State("Test", arrays, {}))
    loaded = load_archive(tmp_path / "saved", ("Test",), mmap, verify=True).arrays
    reference = safetensors.numpy.load_file(tmp_path / "saved")
    for name, array in arrays.items():
        expected = array.astype(array.dtype.newbyteorder("="))
        np.testing.assert_array_equal(loaded[name], expected, strict=True)
        np.testing.assert_array_equal(reference[name], expected, strict=True)


def test_big_endian_attribute_and_long_key_round_trip(tmp_path):
    state = KeyedVectors.from_arrays(["elm", "x" * 5_000_000], np.eye(2)).get_state()
    state.arrays["attribute.height"] = np.array([1, 2], ">i4")
    wv = KeyedVectors.from_state(state)
    wv.save(tmp_path / "saved")
    loaded = KeyedVectors.load(tmp_path / "saved")
    assert loaded.index_to_key == wv.index_to_key
    assert loaded.expandos["height"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("arrays", "fields", "message"),
    [
        *(
            ({"values": np.zeros(2, dtype)}, {}, "'values' has dtype")
            for dtype in ("c8", "c16", "U3", "S3", "O", "M8[s]", "m8[s]", "V4", "i4,f4", "T")
        ),
        ({"values": np.ma.masked_equal([1, 2], 1)}, {}, "'values' has masked"),
        ({"__metadata__": np.zeros(2)}, {}, "'__metadata__'"),
        ({1: np.zeros(2)}, {}, "array name 1"),
        ({}, {"options": {"values": {1, 2}}}, "field 'options'"),
        ({}, {"count": 10**5000}, "field 'count'"),
        ({}, {"text": "x" * 10_000}, "header.*limit is 5,000"),
    ],
)
def test_unsupported_state_raises_and_preserves_file(saved_path, monkeypatch, arrays, fields, message):
    monkeypatch.setattr(archive, "_MAX_HEADER_BYTES", 5000)
    original_bytes = saved_path.read_bytes()
    with pytest.raises((TypeError, ValueError), match=message):
        save_archive(saved_path, State("Test", arrays, fields))
    assert [path.read_bytes() for path in saved_path.parent.iterdir()] == [original_bytes]


@pytest.mark.parametrize("restore", [False, True])
def test_array_modified_during_save_raises_and_preserves_file(saved_path, monkeypatch, restore):
    values = np.zeros(100, np.uint8)
    changes = iter([1, -1] if restore else [1])

    def modify_after_checksum(data, *arguments, crc32=zlib.crc32):
        checksum = crc32(data, *arguments)
        if len(data) == len(values):
            values[0] = int(values[0]) + next(changes, 0)
        return checksum

    original_bytes = saved_path.read_bytes()
    monkeypatch.setattr(zlib, "crc32", modify_after_checksum)
    with pytest.raises(RuntimeError, match="'values' was modified"):
        save_archive(saved_path, State("Test", {"values": values}, {}))
    assert [path.read_bytes() for path in saved_path.parent.iterdir()] == [original_bytes]


def test_archive_loads_after_save_with_concurrent_writer_thread(tmp_path):
    state = State("Test", {"values": np.zeros(3_000_000, np.float32)}, {})
    save_archive(tmp_path / "saved", state)
    stop = threading.Event()

    def modify_values():
        while not stop.wait(0.0005):
            state.arrays["values"][::1000] += 1

    with ThreadPoolExecutor(1) as pool:
        pool.submit(modify_values)
        try:
            for _ in range(3):
                with contextlib.suppress(RuntimeError):
                    save_archive(tmp_path / "saved", state)
                load_archive(tmp_path / "saved", ("Test",), None)
        finally:
            stop.set()


@pytest.mark.parametrize("shape", [(8000, 1000), (1, 8_000_000)])
def test_save_does_not_copy_strided_array(tmp_path, shape):
    values = np.random.default_rng(0).random(shape, np.float32)[:, :-1]
    tracemalloc.start()
    try:
        save_archive(tmp_path / "saved", State("Test", {"values": values}, {}))
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < values.nbytes / 3
    assert np.array_equal(load_archive(tmp_path / "saved", ("Test",), None).arrays["values"], values)


def test_saved_archive_has_version_2(saved_path):
    with safetensors.safe_open(saved_path, "numpy") as file:
        assert file.metadata()["minent"] == "2"
