"""Properties that hold for every reader of tables."""

import csv
import io
import json
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import run_python
from hypothesis import given, settings
from hypothesis import strategies as st

from minent import Corpus, Item2Vec, KeyedVectors, Node2Vec, arrange
from minent.cli import main
from minent.formats.coordinates import read_catalogue, read_positions, read_slots
from minent.formats.points import read_points
from minent.formats.table_read import CsvOptions, read_table
from minent.formats.word_pairs import read_pairs
from minent.plot import Map

NAMES = st.sampled_from(
    ["oat milk", "a,b", 'say "hi"', "NA", "'@ann", "-x", "007", "7", "x;y", "l1\nl2", "茶", "#ml"]
)
ANY_TEXT = st.one_of(
    NAMES, st.sampled_from(["total", "# a", "#REF!"]), st.text("'=-@ \t\r\n\",;1a.", min_size=1)
)
OPTIONS = {"vector_size": 4, "workers": 1, "epochs": 1}


def list_points(path):
    points = read_points(path)
    return points.values.tolist(), points.labels


def list_events(path):
    return list(Corpus.from_frame(path, group="user", item="sku", order="time"))


READERS = {
    "events": (list_events, "user,sku,time\nu1,b,2024-02-13\nu2,007,2024-01-02\nu1,c,2024-01-25\n"),
    "edges": (lambda path: list(Node2Vec().walks(path)), "source,target,weight\nb,c,1.5\nc,007,4\nb,007,2\n"),
    "points": (list_points, "name,e0,e1\nb,1.5,2\n007,3,4\nc,5,6.25\n"),
    "slots": (lambda path: read_slots(path, False).tolist(), "x,y\n1.5,2\n3,4\n5,6\n"),
    "positions": (lambda path: read_positions(path, False), "item,x,y\nb,1.5,2\n007,3,4\nc,5,6\n"),
    "catalog": (lambda path: read_catalogue(path, ()), "item,price\nb,1.5\n007,3\nc,5\n"),
    "pairs": (lambda path: read_pairs(path, None, "utf-8"), "word1,word2,score\nb,c,1.5\nc,d,4\nb,d,2\n"),
}


@pytest.mark.parametrize("reader", READERS)
@given(
    delimiter=st.sampled_from([",", ";", "\t", "|", ", "]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    change_case=st.sampled_from([str, str.upper, str.title]),
    title=st.sampled_from(
        ["", "\ufeff", "Report 2024\n\n", "# made, at last\n", "Report,,\nDate,2024-01-05,\n,,\n"]
    ),
    empty_row=st.sampled_from(["", "\n", ",\n", " \n"]),
    quote=st.sampled_from(["", '"']),
    padding=st.sampled_from(["", ","]),
)
def test_spelling_of_a_file_does_not_change_the_result(
    tmp_path, reader, delimiter, line_end, change_case, title, empty_row, quote, padding
):
    read_file, text = READERS[reader]
    (path := tmp_path / "table.csv").write_text(text)
    expected = read_file(path)
    header, *rows = text.splitlines()
    lines = [
        ",".join(quote + cell + quote for cell in row.split(",")) for row in [change_case(header), *rows]
    ]
    text = (title + "".join(f"{padding}{line}{padding}\n{empty_row}" for line in lines)).replace(
        ",", delimiter
    )
    path.write_bytes((text.replace(".", ",") if delimiter == ";" else text).replace("\n", line_end).encode())
    assert read_file(path) == expected


@pytest.mark.parametrize("reader", READERS)
@given(
    name=st.sampled_from(["note", "batch", "word_count", "Unnamed: 0", "created"]),
    values=st.sampled_from([[1, 2, 3], [0.5, 7, 7], ["p", "q", "r"], ["", "", "z"], ["2024-01-01"] * 3]),
    index=st.integers(0, 2),
)
def test_unrelated_column_does_not_change_the_result(tmp_path, reader, name, values, index):
    read_file, text = READERS[reader]
    (path := tmp_path / "table.csv").write_text(text)
    expected = read_file(path)
    frame = pd.read_csv(path, dtype=str)
    frame.insert(index, name, values)
    frame.to_csv(path, index=False)
    assert read_file(path) == expected


@given(
    st.lists(st.tuples(NAMES, NAMES, st.floats(0.01, 1e12)), min_size=2, max_size=12), st.sampled_from(",;\t")
)
def test_frame_and_its_exports_give_the_same_model(tmp_path, rows, delimiter):
    rows = [("first", "second", 1.0), ("first", "third", 2.5), *rows]
    frame = pd.DataFrame(rows, columns=["source", "target", "weight"])
    frame.to_csv(tmp_path / "table.csv", sep=delimiter)
    frame.to_parquet(tmp_path / "table.parquet")
    (tmp_path / "table.jsonl").write_text("\n".join(map(json.dumps, frame.to_dict("records"))))
    for train_model in (
        lambda data: Node2Vec(data, walk_length=5, **OPTIONS),
        lambda data: Item2Vec(data, group="source", item="target", order="weight", **OPTIONS),
    ):
        expected = train_model(frame).wv
        for name in ("table.csv", "table.parquet", "table.jsonl"):
            wv = train_model(tmp_path / name).wv
            assert wv.index_to_key == expected.index_to_key
            np.testing.assert_array_equal(wv.vectors, expected.vectors)


@given(st.lists(ANY_TEXT, min_size=3, max_size=6, unique=True), st.sampled_from([".csv", ".tsv", ".csv.zst"]))
def test_written_tables_read_back(tmp_path, keys, extension):
    path, vectors = (
        tmp_path / f"table{extension}",
        np.random.default_rng(0).random((len(keys), 2), np.float32),
    )
    (layout := arrange([keys], time_limit=0)).save(path)
    assert read_positions(path, False) == layout.positions
    assert read_catalogue(path, ()) == keys

    Map(vectors, keys, classes=keys[::-1], positions=vectors).save(path)
    points = read_points(path)
    assert (points.labels, points.classes) == (keys, keys[::-1])
    np.testing.assert_array_equal(points.values.astype(np.float32), vectors)

    KeyedVectors.from_arrays(keys, vectors).save(tmp_path / "vectors")
    assert main(["neighbors", str(tmp_path / "vectors"), "-o", str(path)]) == 0
    baskets = Corpus.from_frame(path, group="key", item="neighbor")
    assert [set(keys) - set(basket) for basket in baskets] == [{key} for key in keys]


@settings(max_examples=150)
@given(
    st.lists(
        st.lists(st.from_regex(r'\Aa[ab,;" \n]{0,4}b\Z'), min_size=1, max_size=3), min_size=1, max_size=6
    ),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from(",;"),
)
def test_cells_match_the_csv_module(tmp_path, rows, quoting, delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows([list("xyz"), *rows])
    (path := tmp_path / "table.csv").write_bytes(text.getvalue().encode())
    table = read_table(path, CsvOptions(selectors="xyz", delimiter=delimiter))
    columns = [column.to_strings() for column in table.load_columns(range(3))]
    assert list(map(list, zip(*columns, strict=True))) == [(row + 2 * [""])[:3] for row in rows]
    line_number = 2 + sum(1 + "".join(row).count("\n") for row in rows[:-1])
    assert table.origin.locate_row(len(rows) - 1) == f"line {line_number}"


@settings(max_examples=150)
@pytest.mark.parametrize("reader", READERS)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 60),
            st.sampled_from([0, 1, 3, 20, 60]),
            st.sampled_from(
                ["", ",", '"', "\n", "\r", " ", "\t", "# ", "::", "1e999", "[1 2]", "é", "total", "sep=a\n"]
            ),
        ),
        max_size=4,
    )
)
def test_mutated_table_is_read_or_raises_value_error(tmp_path, reader, edits):
    read_file, text = READERS[reader]
    for offset, removed_count, inserted_text in edits:
        text = text[:offset] + inserted_text + text[offset + removed_count :]
    (path := tmp_path / "table.csv").write_bytes(text.encode())
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            assert read_file(path)
    except ValueError as error:
        assert "table.csv" in str(error) or "edge" in str(error)  # noqa: PT017


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("line", "message"),
    [("x,", "16,000,000 characters"), ("x," * 10**5 + "x\n", "100,000")],
    ids=["line", "columns"],
)
def test_endless_oversized_table_is_refused_in_bounded_memory(line, message, tmp_path):
    (tmp_path / "line").write_text(line)
    code = """
import io, re, resource, sys
from minent import Corpus
import minent.corpus.events

class EndlessStream:
    def read(self, size, line=open(sys.argv[1], "rb").read()):
        return line * (size // len(line))

sys.stdin = type("Stdin", (), {"buffer": EndlessStream()})
used_bytes = 1024 * int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1])
resource.setrlimit(resource.RLIMIT_DATA, (used_bytes + 200 * 2**20,) * 2)
Corpus.from_frame("-", group=1, item=2)
"""
    assert message in run_python(code, tmp_path / "line").stderr
