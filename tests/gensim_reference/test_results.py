import gzip

import numpy as np
import pytest

import minent
from gensim_reference import cases, convert_to_json, read_recording


def assert_matches(actual, expected):
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        for key in expected:
            assert_matches(actual[key], expected[key])
    elif isinstance(expected, list):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_matches(actual_item, expected_item)
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, abs=2e-6, rel=2e-5)
    else:
        assert actual == expected


@pytest.mark.parametrize("name", cases.CASES)
def test_result_matches_gensim(name, tmp_path):
    assert_matches(convert_to_json(cases.CASES[name](minent, tmp_path)), read_recording()[name])


@pytest.mark.parametrize("binary", [False, True])
def test_file_written_by_gensim_loads(binary, tmp_path):
    paths = tmp_path / "vectors", tmp_path / "vocabulary"
    for path, content in zip(paths, read_recording()[f"written file: binary={binary}"], strict=True):
        path.write_bytes(bytes.fromhex(content))
    keys, vectors, counts = cases.read_vector_file(minent, paths, binary)
    rows = [cases.KEYS.index(key) for key in keys]
    assert rows == sorted(range(cases.FILE_ROW_COUNT), key=lambda row: -(row % 5))
    assert np.array_equal(vectors, cases.VECTORS[rows])
    assert counts == [row % 5 for row in rows]


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(("extension", "decompress"), [("", bytes), (".gz", gzip.decompress)])
def test_written_file_equals_the_file_that_gensim_read(binary, extension, decompress, tmp_path):
    vector_path, vocabulary_path = cases.write_vector_file(minent, tmp_path, binary, extension)
    contents = decompress(vector_path.read_bytes()), vocabulary_path.read_bytes()
    assert contents == cases.format_reference_file(binary)
