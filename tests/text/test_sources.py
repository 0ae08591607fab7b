import csv
import gzip
import io
import json
import sys
import zipfile

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import run_python
from hypothesis import given, settings
from hypothesis import strategies as st

from minent import Corpus, LineSentence, Word2Vec

TEXTS = ['The "old" castle, at night', "", "two\nlines; one | row", 'café 5" disk']
WORDS = [["the", "old", "castle", "at", "night"], [], ["two", "lines", "one", "row"], ["café", "5", "disk"]]
FRAME = pd.DataFrame({"id": range(4), "body": TEXTS, "kind": "book"})
OPTIONS = {"tokenizer": "words", "lowercase": True}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_documents(source, **options):
    return list(Corpus.from_file(source, **OPTIONS | options).iterate_documents())


@pytest.mark.parametrize(
    ("name", "write_frame"),
    [
        ("a.csv", lambda frame, path: frame.to_csv(path)),
        ("a.CSV.gz", lambda frame, path: frame.to_csv(path, sep=";", index=False, lineterminator="\r\n")),
        ("a.tsv", lambda frame, path: frame.to_csv(path, sep="\t", index=False)),
        ("a.parquet", lambda frame, path: frame.to_parquet(path, row_group_size=3)),
        ("a.jsonl", lambda frame, path: frame.to_json(path, orient="records", lines=True)),
        ("a.ndjson.xz", lambda frame, path: frame.to_json(path, orient="records", lines=True)),
    ],
)
def test_text_column_is_read_from_each_format(name, write_frame):
    write_frame(FRAME, name)
    assert read_documents(name, text_column="Body") == WORDS
    assert read_documents(name, text_column="body", tokenizer=str.splitlines, lowercase=False) == list(
        map(str.splitlines, TEXTS)
    )
    with pytest.raises(ValueError, match="'id', 'body', 'kind'.*--text-column"):
        Word2Vec(name)
    with pytest.raises(ValueError, match=f"{name} has no column 'review'.*'body'"):
        read_documents(name, text_column="review")
    for frame in (FRAME.rename(columns={"body": "text"}), FRAME[["body"]].rename(columns={"body": "review"})):
        write_frame(frame, name)
        assert read_documents(name) == WORDS


def test_containers_of_texts_are_read():
    for frame in (FRAME, pl.from_pandas(FRAME).lazy(), pa.table(FRAME), FRAME.astype("category")):
        assert list(Corpus.from_frame(frame, text_column=2, **OPTIONS).iterate_documents()) == WORDS
    mixed = [TEXTS[0], (), iter(WORDS[2]), TEXTS[3]]
    for texts in (TEXTS, iter(TEXTS), FRAME["body"], pl.Series(TEXTS), pa.array(TEXTS), mixed):
        assert list(Corpus.from_sentences(texts, **OPTIONS).iterate_documents()) == WORDS


def test_parquet_parts_and_token_lists_are_read(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/_SUCCESS").touch()
    for number, tokens in zip((1, 2, 10, 11), WORDS, strict=True):
        pl.DataFrame({"text": [tokens]}, {"text": pl.List(str)}).write_parquet(f"parts/{number}.parquet")
    assert read_documents("parts") == WORDS


@settings(max_examples=100)
@given(
    st.lists(st.text('ab ,;\t"\n', max_size=9), min_size=1, max_size=9),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(1, 40),
)
def test_streamed_rows_match_the_csv_module(monkeypatch, texts, delimiter, line_end, part_bytes):
    monkeypatch.setattr("minent.formats.table_read._PART_BYTES", part_bytes)
    monkeypatch.setattr("minent.formats.csv_text._BLOCK_BYTES", 7)
    monkeypatch.setattr("minent.formats.csv_text._SAMPLE_BYTES", 40)
    # With tabs, such a cell could also be two rows with literal quotation marks.
    texts = ["first"] * 12 + [text.replace("\t", " ") if "\n" in text else text for text in texts]
    with open("a.csv", "w", newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator=line_end).writerows(
            [("id", "text"), *enumerate(texts)]
        )
    assert read_documents("a.csv", tokenizer="whitespace") == list(map(str.split, texts))
    with open("a.csv", "a") as file:
        file.write(delimiter.join("123"))
    with pytest.raises(ValueError, match=f"line {len(texts) + ''.join(texts).count('\n') + 2} has 3 cells"):
        read_documents("a.csv")


def test_long_cell_does_not_decide_the_delimiter(tmp_path):
    pd.DataFrame({"id": [1, 2], "text": ["```\n" + "a|b\tc\n" * 300, "d"]}).to_csv("a.csv", index=False)
    assert read_documents("a.csv") == [list("abc") * 300, ["d"]]


def test_unknown_header_raises_value_error(tmp_path):
    (tmp_path / "a.csv").write_text("Urteil,Rezension\ngut,sehr gut\nmies,gar nicht gut\n")
    with pytest.raises(ValueError, match="line 1.*header=True"):
        read_documents("a.csv", text_column=2)
    assert len(read_documents("a.csv", text_column=2, header=True)) == 2


def test_lines_of_a_table_file_can_be_read(tmp_path):
    (tmp_path / "a.csv").write_text("a,b c\n")
    assert list(Corpus.from_file("a.csv", text_column=False)) == [["a,b", "c"]]
    assert list(Corpus.from_sentences(LineSentence("a.csv"))) == [["a,b", "c"]]


def test_null_cell_error_names_its_location(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "a"}\n\n{"text": null}\n{"id": 3}\n')
    (frame := pd.DataFrame({"text": ["a", None, None]})).to_parquet("a.parquet")
    for source, location in (
        ("a.jsonl", "a.jsonl, line 3"),
        ("a.parquet", "a.parquet, row 1"),
        (frame, "row 1"),
    ):
        with pytest.raises(ValueError, match=f"{location}, column 'text' has no text.*skip_missing"):
            read_documents(source)
        assert read_documents(source, skip_missing=True) == [["a"], [], []]
    with pytest.raises(TypeError, match="text 1 is nan.*fillna"):
        Corpus.from_sentences(frame["text"], **OPTIONS)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.jsonl", b'{"text": "a"}\n{"text": "b\n', "a.jsonl, line 2.*is not JSON"),
        ("a.jsonl", b'{"text": "a"}\n{"text": 5}\n', "a.jsonl, line 2.*5, which is not text"),
        ("a.jsonl", b"[" * 100_000, "a.jsonl, line 1.*is not JSON"),
        ("a.json", b'[{"text": "a"}]', "a.json, line 1.*is not an object.*lines=True"),
        ("a.jsonl", b"\n", "a.jsonl is empty"),
        ("a.csv", b"id,text\n", "a.csv has no rows"),
        ("a.csv", b"id,text\n1,caf\xe9\n", "a.csv, line 2.*unicode_errors"),
        ("a.txt", b"a\nb\nc \xe4\xb8 d\n", "a.txt, line 3.*--unicode-errors"),
        ("a.txt", b"a\n\0", "a.txt, line 2.*NUL"),
    ],
)
def test_invalid_file_error_names_its_line(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(ValueError, match=message):
        read_documents(name)


def test_decoder_gets_encoding_and_unicode_errors(tmp_path):
    for name, text in (("a.txt", "茶 𠀀"), ("a.csv", "text\n茶 𠀀"), ("a.jsonl", '{"text": "茶 𠀀"}')):
        (tmp_path / name).write_bytes(text.encode("gb18030"))
        assert read_documents(name, encoding="gb18030") == [["茶", "𠀀"]]
        assert read_documents(name, encoding="gbk", unicode_errors="replace")[0][0] == "茶"
    with pytest.raises(ValueError, match="is not gbk") as error:
        read_documents("a.txt", encoding="gbk")
    assert "'gb18030'" in str(error.value)
    assert "'gbk'" not in str(error.value)


def test_each_file_of_a_directory_is_a_document(tmp_path):
    (tmp_path / "docs/sub").mkdir(parents=True)
    for name, text in zip(("a.txt", "b.txt", "c [1].txt", "sub/d.txt"), TEXTS, strict=True):
        (tmp_path / "docs" / name).write_text(text.replace(" ", "\r\n"), "utf-8")
    for paths in ("docs", "docs/**", tmp_path / "docs/**/*.txt"):
        assert read_documents(paths, document_per_file=True) == WORDS
    assert read_documents("docs/c [1].txt", document_per_file=True) == WORDS[2:3]
    (tmp_path / "docs/logo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    for errors in ("strict", "replace"):
        with pytest.raises(ValueError, match=r"logo.png.*'docs/\*\*/\*.txt'"):
            read_documents("docs", document_per_file=True, unicode_errors=errors)
    assert read_documents("docs/**/*.txt", document_per_file=True) == WORDS
    with pytest.raises(FileNotFoundError, match="No file matches"):
        Word2Vec("docs/*.md")


def test_open_file_is_a_table_only_with_a_text_column():
    assert read_documents(io.StringIO(FRAME.to_csv()), text_column="body") == WORDS


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("extension", ["csv", "jsonl"])
def test_table_is_streamed_in_bounded_memory(tmp_path, extension):
    note = "x, " * 3000
    row = f'"{note}",a b\n' if extension == "csv" else json.dumps({"note": note, "text": "a b"}) + "\n"
    header = gzip.compress(b"note,text\n" * (extension == "csv"))
    (tmp_path / f"a.{extension}.gz").write_bytes(header + gzip.compress(row.encode() * 1000) * 30)
    code = """
import re, sys, pandas, minent.formats.text_column
from minent import Corpus
def read_peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
peak = read_peak()
print(len(Corpus.from_file(sys.argv[1])), (read_peak() - peak) // 1000)
"""
    row_count, megabytes = map(int, run_python(code, f"a.{extension}.gz").stdout.split())
    assert row_count == 30_000
    assert megabytes < 135  # half of the table


@pytest.mark.parametrize(("name", "text"), [("评论", "酒店的位置很好"), ("Review Text", "a long text " * 5)])
def test_unknown_header_of_one_column_raises_value_error(name, text):
    pd.DataFrame({name: [text] * 3}).to_csv("a.csv", index=False)
    with pytest.raises(ValueError, match="line 1.*header=True"):
        read_documents("a.csv")


def test_doubled_quotes_show_that_a_tsv_file_is_quoted():
    pd.DataFrame({"id": [1, 2], "text": ['a "b"', "c\nd\te"]}).to_csv("a.tsv", sep="\t", index=False)
    assert read_documents("a.tsv") == [["a", "b"], ["c", "d", "e"]]


def test_one_column_keeps_a_cell_that_equals_its_name(tmp_path):
    (tmp_path / "a.csv").write_text("text\na\ntext\nText\n")
    assert read_documents("a.csv") == [["a"], ["text"], ["text"]]


def test_name_of_an_open_file_or_a_zip_member_selects_the_format():
    FRAME.to_json("a.jsonl", orient="records", lines=True)
    with zipfile.ZipFile("archive.zip", "w") as archive:
        archive.write("a.jsonl")
    with open("a.jsonl") as file:
        assert read_documents(file, text_column="body") == WORDS
    assert read_documents("archive.zip", text_column="body") == WORDS
    with pytest.raises(ValueError, match="JSON Lines.*jsonl"):
        read_documents(io.StringIO('{"id": 1, "body": "a"}'), text_column="body")


def test_json_nan_is_missing(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": NaN}\n{"text": "a"}')
    assert read_documents("a.jsonl", skip_missing=True) == [[], ["a"]]
