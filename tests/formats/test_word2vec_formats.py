import contextlib
import io
import pickle
import tarfile
import warnings
from compression import zstd

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from minent import KeyedVectors
from minent.utils.files import open_output

VECTORS = np.array([[0.1, 0.2], [-3, 4e-5]], np.float32)
TEXT = b"2 2\nelm 0.1 0.2\noak -3 4e-05\n"
BINARY = b"2 2\nelm " + VECTORS[0].tobytes() + b"\noak " + VECTORS[1].tobytes() + b"\n"


@pytest.fixture
def load_bytes(tmp_path):
    def load_bytes(data, name="vectors", **options):
        with open(tmp_path / name, "wb") if name == "vectors" else open_output(tmp_path / name) as stream:
            stream.write(data)
        return KeyedVectors.load_word2vec_format(tmp_path / name, **options)

    return load_bytes


def assert_expected_vectors(wv):
    assert wv.index_to_key == ["elm", "oak"]
    assert np.array_equal(wv.vectors, VECTORS)


def test_output_matches_expected_bytes(tmp_path):
    wv, path = KeyedVectors.from_arrays(["elm", "oak"], VECTORS), tmp_path / "vectors"
    for options, expected in (({}, TEXT), ({"binary": True}, BINARY), ({"write_header": False}, TEXT[4:])):
        wv.save_word2vec_format(path, **options)
        assert path.read_bytes() == expected
    wv.save_word2vec_format(path, total_vec=4)
    wv.save_word2vec_format(path, write_header=False, append=True, prefix="*")
    assert KeyedVectors.load_word2vec_format(path).index_to_key == ["elm", "oak", "*elm", "*oak"]


@pytest.mark.parametrize(
    "data",
    [
        BINARY,
        BINARY.replace(b"\noak", b"oak").rstrip(b"\n"),
        TEXT[4:],
        TEXT.replace(b"\n", b" \n"),
        TEXT.replace(b"\n", b"\r\n"),
        TEXT.replace(b"\n", b"\r"),
        TEXT.replace(b"\n", b"\n\n"),
        TEXT.replace(b" ", b"\t"),
        TEXT.replace(b" ", b"  "),
        TEXT.replace(b"4e-05", b"+.4E-4"),
        TEXT.rstrip(),
        b"\xef\xbb\xbf" + TEXT,
        b"\xef\xbb\xbf" + TEXT[4:],
    ],
)
@pytest.mark.parametrize("name", ["vectors", "v.gz", "v.bz2", "v.xz", "v.zst", "v.zip"])
def test_format_variants_load(load_bytes, data, name):
    assert_expected_vectors(load_bytes(data, name))


@pytest.mark.parametrize("first_bytes", [b"26\r?", b"7\n\x80?", b"1 2\n", b"-.5\n"])
def test_binary_row_that_starts_like_a_line_of_text_is_detected(load_bytes, first_bytes):
    vectors = np.random.default_rng(0).standard_normal((2, 50), np.float32)
    vectors[0, 0] = np.frombuffer(first_bytes, np.float32)[0]
    loaded = load_bytes(b"2 50\nelm " + vectors[0].tobytes() + b"\noak " + vectors[1].tobytes() + b"\n")
    np.testing.assert_array_equal(loaded.vectors, vectors)


def test_non_utf8_encodings_load(load_bytes):
    assert_expected_vectors(load_bytes(TEXT.decode().encode("utf-16"), encoding="utf-16"))
    assert load_bytes("1 2\n榆 1.5 2\n".encode("gbk"), encoding="gbk").index_to_key == ["榆"]


@pytest.mark.parametrize("header", ["", "5 2\n"])
def test_keys_with_spaces_are_preserved(load_bytes, header):
    keys = ["route 66", "a\xa0b", "\u3000", ". . .", "1.5"]
    with pytest.warns(UserWarning, match="row 1 has more fields") if header else contextlib.nullcontext():
        assert load_bytes((header + "".join(f"{key} 0.5 1\n" for key in keys)).encode()).index_to_key == keys


def test_duplicate_key_keeps_first_row(load_bytes):
    with pytest.warns(UserWarning, match="2 rows.*'fig' in row 3") as caught:
        wv = load_bytes(b"4 1\nfig 1\nelm 2\nfig 3\nfig 4\n")
    assert (len(caught), wv.index_to_key, wv.vectors.tolist()) == (1, ["fig", "elm"], [[1], [2]])


def test_limit_reads_only_first_rows(load_bytes):
    assert (
        load_bytes(TEXT + b"junk", limit=1).index_to_key
        == load_bytes(BINARY, limit=1).index_to_key
        == ["elm"]
    )
    assert_expected_vectors(load_bytes(TEXT, limit=9))


def test_truncated_utf8_key_follows_unicode_errors(load_bytes):
    data = BINARY.replace(b"oak", "橡树".encode()[:-1])
    with pytest.raises(ValueError, match="row 2.*unicode_errors"):
        load_bytes(data)
    assert load_bytes(data, unicode_errors="ignore").index_to_key == ["elm", "橡"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"2 2\nelm 0.1 0.2\nfig 0.3 N/A\n", "row 2 has 'N/A'"),
        (b"1 2\nelm 0.1 0.2 fig 0.3 0.4\n", "too many"),
        (b"5" + TEXT[1:], "says 5 rows.*row 3"),
        (b"1000000000000" + BINARY[1:], "says 1,000,000,000,000 rows.*row 3"),
        (b"1" + TEXT[1:], "more follow"),
        (b"2 1000000000000\nelm 1\n", "dimension"),
        (BINARY[:-3], "before row 2"),
        (TEXT.replace(b" 0.2", b""), "row 1 has 2 fields"),
        (TEXT.replace(b"0.2", b"0.2 0.3"), "row 1 has too many"),
        (TEXT.replace(b"-3", b"nan"), "row 2 has 'nan'"),
        (TEXT.replace(b"-3", b"1e39"), "row 2 has '1e39'"),
        (TEXT.replace(b".", b","), "row 1 has '0,2'"),
        (BINARY.replace(VECTORS[1].tobytes(), b"\xff" * 8), "row 2 has a NaN"),
        (b"some plain words\n", "neither a header"),
        (pickle.dumps({"a": 1}), "pickle.*save_word2vec_format"),
        (b"word 0 1 2 3\nelm 0.5 1 2 3\n", "row 1 looks like column names"),
        (b"\t0\t1\t2\nelm\t0.5\t1\t1\n", "row 1 looks like column names"),
        (b"0.1234 0.5 0.25\n-1.500e+00 1 2\n", "matrix without keys"),
        (b"PAR1\x15\x04\x15", "Parquet"),
        (b"\x28\xb5\x2f\xfd\x04", "Zstandard"),
        (b"\x01\x02\xf0\x9f binary", "starts with binary data"),
        (b"<!DOCTYPE html>\n<html>", "web page"),
        (TEXT.decode().encode("utf-16"), "encoding='utf-16'"),
    ],
)
def test_invalid_file_raises_value_error(load_bytes, data, message):
    with pytest.raises(ValueError, match=message):
        load_bytes(data)


FINITE_FLOATS = st.floats(width=32, allow_nan=False, allow_infinity=False)
EDGE_CASE_KEYS = st.text(" \t\n\r\xa0\ufeff\ud800\0.1e-nafi語", max_size=5)


@settings(max_examples=300)
@given(
    st.lists(EDGE_CASE_KEYS, min_size=1, max_size=3, unique=True),
    st.sampled_from(["text", "binary", "glove"]),
    st.data(),
)
def test_save_round_trips_or_raises_value_error(tmp_path, keys, file_format, data):
    vectors = data.draw(arrays(np.float32, (len(keys), data.draw(st.integers(1, 3))), elements=FINITE_FLOATS))
    path, glove = tmp_path / "vectors", file_format == "glove"
    path.write_bytes(b"old")
    try:
        KeyedVectors.from_arrays(keys, vectors).save_word2vec_format(
            path, binary=file_format == "binary", write_header=not glove
        )
    except ValueError:
        assert path.read_bytes() == b"old"
        assert not all(key.isalpha() for key in keys)
    else:
        loaded = KeyedVectors.load_word2vec_format(path, binary=file_format == "binary", no_header=glove)
        assert (loaded.index_to_key, loaded.vectors.tobytes()) == (keys, vectors.tobytes())


def test_key_with_space_requires_headerless_format(tmp_path):
    wv = KeyedVectors.from_arrays(["sea salt"], VECTORS[:1])
    with pytest.raises(ValueError, match="sea salt"):
        wv.save_word2vec_format(tmp_path / "vectors")
    wv.save_word2vec_format(tmp_path / "vectors", write_header=False)
    assert KeyedVectors.load_word2vec_format(tmp_path / "vectors").index_to_key == ["sea salt"]


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("name", ["vectors", "vectors.gz"])
def test_random_floats_round_trip_across_blocks(tmp_path, monkeypatch, binary, name):
    monkeypatch.setattr("minent.formats.word2vec_read._BLOCK_BYTES", 100_003)
    bits = np.random.default_rng(0).integers(0, 2**32, (4000, 50), np.uint32).view(np.float32)
    wv = KeyedVectors.from_arrays([f"w{i}" for i in range(4000)], np.where(np.isfinite(bits), bits, 0))
    wv.save_word2vec_format(tmp_path / name, binary=binary)
    assert KeyedVectors.load_word2vec_format(tmp_path / name).vectors.tobytes() == wv.vectors.tobytes()


@settings(max_examples=200)
@given(
    st.from_regex(
        r"[-+]?([0-9]{1,25}(\.[0-9]{0,25})?|\.[0-9]{1,60})([eE](-[0-9]{1,4}|\+?[0-9]))?", fullmatch=True
    )
)
def test_number_parsing_matches_python_float(load_bytes, text):
    assert load_bytes(f"1 1\nx {text}\n".encode())["x"].tobytes() == np.float32(float(text)).tobytes()


BYTE_FRAGMENTS = st.sampled_from(
    [b" ", b"\n", b"\r", b"\t", b"-", b".", b"e", b"9" * 25, b"0", b"\xff", b"\0", b""]
)


@settings(max_examples=500)
@given(
    st.sampled_from([TEXT, BINARY, TEXT[4:]]),
    st.lists(
        st.tuples(st.integers(0, 30), st.integers(0, 3), BYTE_FRAGMENTS | st.binary(max_size=4)), max_size=4
    ),
    st.sampled_from([None, False, True]),
)
def test_mutated_files_load_or_raise_value_error(load_bytes, data, edits, binary):
    for offset, removed_count, inserted_bytes in edits:
        data = data[:offset] + inserted_bytes + data[offset + removed_count :]
    with warnings.catch_warnings(action="ignore"):
        try:
            wv = load_bytes(data, binary=binary)
        except ValueError:
            return
    assert np.isfinite(wv.vectors).all()
    assert len(set(wv.index_to_key)) == len(wv.vectors)


def test_append_adds_missing_final_newline(load_bytes, tmp_path):
    load_bytes(b"elm 0.1 0.2")
    KeyedVectors.from_arrays(["oak"], VECTORS[1:]).save_word2vec_format(
        tmp_path / "vectors", write_header=False, append=True
    )
    assert_expected_vectors(KeyedVectors.load_word2vec_format(tmp_path / "vectors"))


@pytest.mark.parametrize("options", [{}, {"binary": True}, {"write_header": False}])
def test_long_key_round_trips_or_raises_value_error(tmp_path, options):
    path = tmp_path / "vectors"
    keys = [letter * 2**20 for letter in "abcdefghi"]
    vectors = np.tile(VECTORS[0], (len(keys), 1))
    KeyedVectors.from_arrays(keys, vectors).save_word2vec_format(path, **options)
    for long_key in ("x" * 5_000_000, "é" * (2**19 + 1)):
        with pytest.raises(ValueError, match="1,048,576 bytes"):
            KeyedVectors.from_arrays([long_key], VECTORS[:1]).save_word2vec_format(path, **options)
    loaded = KeyedVectors.load_word2vec_format(path)
    assert loaded.index_to_key == keys
    assert np.array_equal(loaded.vectors, vectors)


@pytest.mark.parametrize("key", ["", " ", "new york", "a abc", "end "])
@pytest.mark.parametrize("row_end", [b"", b"\n"])
def test_binary_key_with_a_space_raises_value_error_at_its_row(load_bytes, key, row_end):
    for seed in range(40):
        vectors, keys = np.random.default_rng(seed).standard_normal((3, 20), np.float32), ["elm", key, "oak"]
        rows = [
            f"{name} ".encode() + row.tobytes() + row_end for name, row in zip(keys, vectors, strict=True)
        ]
        if " " in key:
            with pytest.raises(ValueError, match="row 2 has a space"):
                load_bytes(b"3 20\n" + b"".join(rows), unicode_errors="ignore")
        else:
            wv = load_bytes(b"3 20\n" + b"".join(rows))
            assert (wv.index_to_key, wv.vectors.tobytes()) == (keys, vectors.tobytes())


def test_binary_rows_without_newlines_load(load_bytes):
    random = np.random.default_rng(0)
    vectors = (random.standard_normal((20_000, 8)) * 10.0 ** random.integers(-8, 4, (20_000, 8))).astype(
        np.float32
    )
    data = b"".join(b"w%d %b" % (row, vector.tobytes()) for row, vector in enumerate(vectors))
    np.testing.assert_array_equal(load_bytes(b"20000 8\n" + data).vectors, vectors)


@pytest.mark.parametrize("header", ["", "3 2\n"])
def test_text_row_with_an_empty_key_loads(load_bytes, header):
    wv = load_bytes(f"{header}elm 1 2\n 0.5 4\n  oak 5 6\n".encode())
    assert (wv.index_to_key, wv[""].tolist()) == (["elm", "", "oak"], [0.5, 4])


def test_tar_archive_is_refused_by_name(tmp_path):
    with tarfile.open(tmp_path / "vectors.tar.gz", "w:gz") as archive:
        (member := tarfile.TarInfo("vectors.txt")).size = len(TEXT)
        archive.addfile(member, io.BytesIO(TEXT))
    (tmp_path / "vectors.gz").hardlink_to(tmp_path / "vectors.tar.gz")
    for name in ("vectors.tar.gz", "vectors.gz"):
        with pytest.raises(ValueError, match="tar archive"):
            KeyedVectors.load_word2vec_format(tmp_path / name)


def test_paths_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    wv = KeyedVectors.from_arrays(["elm", "oak"], VECTORS)
    wv.save_word2vec_format("~/vectors.zst")
    wv.save("~/vectors.minent")
    assert zstd.decompress((tmp_path / "vectors.zst").read_bytes()) == TEXT
    assert_expected_vectors(KeyedVectors.load_word2vec_format("~/vectors.zst"))
    assert_expected_vectors(KeyedVectors.load("~/vectors.minent", mmap="r"))
