import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minent import Corpus, Item2Vec

COLUMN_NAMES = {"group": "user", "item": "sku", "order": "when"}
EVENTS_CSV = "user,sku,when\nu1,007,2024-02-13 09:30\nu2,7,2024-01-02 08:00\nu1,b,2024-01-25 17:05\n"
EVENTS_CSV += "u2,007,2024-02-01 00:00\n"
BASKETS = [["b", "007"], ["7", "007"]]


@pytest.fixture
def read_events(tmp_path):
    def read_events(text, **options):
        (path := tmp_path / "events.csv").write_bytes(text.encode())
        return list(Corpus.from_frame(path, **COLUMN_NAMES | options))

    return read_events


def make_csv_with_dates(*dates):
    lines = EVENTS_CSV.splitlines()
    return "\n".join(
        [
            lines[0],
            *(f'{line.rpartition(",")[0]},"{date}"' for line, date in zip(lines[1:], dates, strict=True)),
        ]
    )


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(-3, 2**62), st.integers(0, 3)), min_size=1),
    st.sampled_from([pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table]),
    st.sampled_from([int, str]),
)
def test_from_frame_matches_reference_grouping(rows, make_frame, key_type):
    rows = [(key_type(user), key_type(sku), when) for user, sku, when in rows]
    frame = make_frame(dict(zip(COLUMN_NAMES.values(), map(list, zip(*rows, strict=True)), strict=True)))
    for order, ordered_rows in ((None, rows), ("when", sorted(rows, key=lambda row: row[2]))):
        expected = [
            [sku for user, sku, _ in ordered_rows if user == group]
            for group in dict.fromkeys(row[0] for row in rows)
        ]
        assert list(Corpus.from_frame(frame, **COLUMN_NAMES | {"order": order})) == expected


def test_order_column_accepts_dates_numbers_and_categories(tmp_path):
    frame = pd.DataFrame(
        {"user": [1.0, 2, 1, 2], "sku": pd.Categorical(["007", "7", "b", "007"], ["x", "b", "7", "007"])}
    )
    times = ["2024-02-13", "2024-01-02", "2024-01-25", "2024-02-01"]
    steps = pd.Categorical(["last", "first", "first", "last"], ["first", "last"], ordered=True)
    for when in (
        times,
        pd.to_datetime(times, utc=True),
        pd.to_datetime(times).date,
        [10.5, 1, 9, 2],
        ["10", "1", "9", "2"],
        steps,
    ):
        frame.assign(when=when).to_parquet(path := tmp_path / "events.parquet")
        for table in (frame.assign(when=when), path, pl.read_parquet(path))[: 2 if when is steps else 3]:
            assert list(Corpus.from_frame(table, **COLUMN_NAMES)) == BASKETS


@pytest.mark.parametrize(
    "text",
    [
        EVENTS_CSV,
        "\ufeff" + EVENTS_CSV.replace(",", ";").replace("\n", "\r\n"),
        "Orders, by day, 2024\n\n" + EVENTS_CSV.replace("user,sku,when", " User ,SKU,When") + ",,\n",
        make_csv_with_dates("13/02/2024 09:30", "02/01/2024 08:00", "25/01/2024 17:05", "01/02/2024"),
        make_csv_with_dates("2/13/24 9:30 AM", "1/2/24 8:00 AM", "1/25/24 5:05 PM", "2/1/24 12:00 AM"),
        make_csv_with_dates("13.02.2024", "02.01.2024", "25.01.2024", "01.02.2024"),
        make_csv_with_dates("13-Feb-24", "2-Jan-24", "25-Jan-24", "1-Feb-24"),
        make_csv_with_dates("February 13, 2024", "January 2, 2024", "January 25, 2024", "February 1, 2024"),
        make_csv_with_dates("2024/2/13", "2024/1/2", "2024/1/25", "2024/2/1"),
        make_csv_with_dates("45335,4", "45293,3", "45316,7", "45323"),
        make_csv_with_dates(
            "2024-01-01T10:00Z", "2024-01-01T10:00+05:00", "2024-01-01T11:00+02:00", "2024-01-01T06:00Z"
        ),
    ],
)
def test_from_frame_reads_spreadsheet_csv_variants(read_events, text):
    assert read_events(text) == BASKETS


def test_ambiguous_dates_require_order_format(read_events):
    text = make_csv_with_dates("03/02/2024", "02/01/2024", "04/01/2024", "01/02/2024")
    with pytest.raises(ValueError, match="ambiguous.*order_format"):
        read_events(text)
    assert read_events(text, order_format="%d/%m/%Y") == BASKETS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EVENTS_CSV.replace("u2,7", "u2,"), "'sku' has no value in 1 of 4 rows, first in line 3"),
        (EVENTS_CSV.replace("u2", "NA").replace("u1", "1"), "'user' has no value in 2"),
        (EVENTS_CSV.replace("u2,7", 'u2,"7'), "line 3: a quotation mark"),
        (EVENTS_CSV.replace("2024-01-25", '"2024-01-25'), "line 4: a quotation mark"),
        (make_csv_with_dates("24-02-13", "24-01-02", "24-01-31", "24-02-01"), "ambiguous.*order_format"),
        (make_csv_with_dates("13022024", "02012024", "25012024", "01022024"), "order_format"),
        (EVENTS_CSV.replace("u2,7", "u2,1.23457E+11"), "line 3.*rounded"),
        (EVENTS_CSV.replace("2024-01-25 17:05", "soon"), "'soon'"),
        (EVENTS_CSV.replace("sku", "product"), "no column 'sku'.*'product'"),
        (EVENTS_CSV[:14], "no rows"),
    ],
)
def test_invalid_csv_raises_value_error(read_events, text, message):
    with pytest.raises(ValueError, match=message):
        read_events(text)


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame])
def test_missing_values_are_reported(make_frame):
    frame = make_frame({"user": ["a", "a", None, "a"], "sku": [1.0, np.nan, 2.0, 3.0]})
    with pytest.raises(ValueError, match="'user' has no value in 1 of 4 rows, first in row 2"):
        Corpus.from_frame(frame, group="user", item="sku")
    with pytest.warns(UserWarning, match="left out"):
        assert list(Corpus.from_frame(frame, group="user", item="sku", skip_missing=True)) == [[1, 3]]


@pytest.mark.parametrize("items", [[1.5, 2], ["a", 1], [True, False]])
def test_invalid_item_type_raises_type_error(items):
    with pytest.raises(TypeError, match="column 'sku'"):
        Corpus.from_frame(pd.DataFrame({"user": 1, "sku": items}), group="user", item="sku")


@pytest.mark.parametrize(
    ("items", "keys"),
    [
        (pa.array(["a", "", "b"], pa.string_view()), ["b", "a"]),
        (pa.array([Decimal(7), None, Decimal(8)], pa.decimal128(38, 0)), [8, 7]),
    ],
)
def test_from_frame_reads_string_view_and_decimal_columns(items, keys):
    times = ["2024-02-13 09:30:00 UTC", "2024-02-13 09:00:00 UTC", "2024-02-13 08:30:00.5 UTC"]
    table = pa.table({"g": [1, 1, 1], "i": items, "t": times})
    with pytest.warns(UserWarning, match="left out"):
        assert list(Corpus.from_frame(table, group="g", item="i", order="t", skip_missing=True)) == [keys]


def read_sorted_events(tmp_path, text):
    (tmp_path / "events.csv").write_text(text)
    return list(Corpus.from_frame(tmp_path / "events.csv", group="g", item="i", order="t"))


@pytest.mark.parametrize(
    "times",
    [("1/15/24", "12/31/23"), ("14/02/24", "13/01/24"), ("10:09:01", "09:10:11"), ("1:05 PM", "12:30 PM")],
)
def test_concatenated_csv_sorts_by_short_dates_and_times(tmp_path, times):
    assert read_sorted_events(tmp_path, "g,i,t\n1,b,{}\ng,i,t\n1,a,{}\n".format(*times)) == [["a", "b"]]


@pytest.mark.parametrize(
    ("last_row", "message"), [("Total,3,9", "line 7.*totals"), ("2,a,#DIV/0!", "line 7.*DIV")]
)
def test_invalid_last_row_error_names_line(tmp_path, last_row, message):
    with pytest.raises(ValueError, match=message):
        read_sorted_events(tmp_path, f"Orders\n\ng,i,t\n1,a,1\n1,b,2\n1,c,3\n{last_row}\n")


def test_columns_may_be_numbers(tmp_path):
    (path := tmp_path / "ratings.dat").write_text(
        "1::101::5::900000002\n1::102::3::900000001\n2::101::4::9\n"
    )
    assert list(Corpus.from_frame(path, group=1, item=2, order=4)) == [["102", "101"], ["101"]]
    frame = pd.read_csv(path, sep="::", header=None, engine="python")
    assert list(Corpus.from_frame(frame, group=0, item=1)) == [[101, 102], [101]]
    assert list(Corpus.from_frame(frame.add_prefix("c"), group=1, item=2)) == [[101, 102], [101]]
    path.write_text("user,item\na,x\na,y\n")
    assert set(Item2Vec(path, group=1, item=2, epochs=1).wv) == {"x", "y"}


def test_items_keep_their_spelling(read_events):
    text = "user,sku,when,note\nNA,NA,1,\nNA,'@ann,2," + "x" * 200_000 + "\nNA,null,3\n"
    assert read_events(text) == [["NA", "'@ann", "null"]]


def test_float_ids_from_pandas_are_the_same_keys(tmp_path):
    pd.DataFrame({"user": 1, "sku": [1, None, 20]}).to_csv(path := tmp_path / "events.csv")
    with pytest.warns(UserWarning, match="left out"):
        assert list(Corpus.from_frame(path, group="user", item="sku", skip_missing=True)) == [["1", "20"]]


def test_order_format_needs_no_year(read_events):
    options = {"order_format": "%b %d %H:%M:%S"}
    times = ["Mar 01 09:00:00", "Jan  2 08:00:00", "Feb 29 17:05:00", "Feb 01 00:00:00"]
    assert read_events(make_csv_with_dates(*times), **options) == BASKETS
    with pytest.raises(ValueError, match="line 2.*add the year"):
        read_events(make_csv_with_dates("Dec 31 23:00:00", *times[1:]), **options)


def test_uuid_and_string_dtype_columns_are_read(tmp_path):
    first, second = uuid.UUID(int=1), uuid.UUID(int=2**100)
    frame = pd.DataFrame({"user": [first, second, first], "sku": [first, first, second]})
    frame.to_parquet(path := tmp_path / "events.parquet")
    strings = {
        name: np.array(list(map(str, column)), np.dtypes.StringDType()) for name, column in frame.items()
    }
    for table in (frame, path, strings, pd.DataFrame(strings)):
        assert list(Corpus.from_frame(table, group="user", item="sku")) == [
            [str(first), str(second)],
            [str(first)],
        ]


def test_directory_of_parquet_parts_is_read(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    for user, items in (("a", [1, 2]), ("b", [3.0, None])):
        (directory := tmp_path / "events" / f"user={user}").mkdir(parents=True)
        pd.DataFrame({"sku": items}).to_parquet(directory / "part-0.parquet")
    (tmp_path / "events" / "_SUCCESS").touch()
    with pytest.warns(UserWarning, match="left out"):
        assert list(Corpus.from_frame("~/events", group="user", item="sku", skip_missing=True)) == [
            [1, 2],
            [3],
        ]
    (directory / "part-1.parquet").write_bytes(b"PAR1\x15\x04")
    with pytest.raises(ValueError, match="not a complete Parquet"):
        Corpus.from_frame("~/events", group="user", item="sku")


@pytest.mark.parametrize("workers", [1, 2, 3, 4, 8, 64])
def test_large_csv_matches_pandas(tmp_path, workers):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.integers(999, size=300_000) for name in COLUMN_NAMES.values()})
    frame.assign(note="a\nb").to_csv(path := tmp_path / "events.csv", index=False)
    corpus = Corpus.from_frame(path, workers=workers, **COLUMN_NAMES)
    expected = frame.assign(user=frame["user"].factorize()[0]).sort_values(["user", "when"], kind="stable")
    assert np.array_equal(np.array(corpus.keys, int)[corpus.ids], expected["sku"])


def test_parquet_parts_keep_their_order_and_partition_values(tmp_path):
    options = {"group": "user", "item": "sku"}
    (tmp_path / "parts").mkdir()
    for number in range(12):
        pd.DataFrame({"user": [1], "sku": [number]}).to_parquet(tmp_path / "parts" / f"part.{number}.parquet")
    assert list(Corpus.from_frame(tmp_path / "parts", **options)) == [list(range(12))]
    frame = pd.DataFrame({"user": ["01", "01", "1"], "sku": [7, 8, 9]})
    frame.to_parquet(tmp_path / "pandas", partition_cols=["user"])
    pl.from_pandas(frame).write_parquet(tmp_path / "polars", partition_by="sku")
    for name in ("pandas", "polars"):
        assert list(Corpus.from_frame(tmp_path / name, **options)) == [[7, 8], [9]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('user\tsku\tnote\n1\ta\tok\n1\tb\t"x\ny\tz"\n2\tc\tok\n', {}),
        ("% off,user,sku\n5,1,a\n5,1,b\n0,2,c\n", {}),
        ("1,a,x;y\n1,b,z;y\n2,c,q;r\n", {"group": 1, "item": 2}),
        ("Korb,Ware\nx,a\nx,b\ny,c\n", {"group": 1, "item": 2, "header": True}),
    ],
)
def test_unused_text_does_not_change_the_baskets(read_events, text, options):
    assert read_events(text, order=None, **options) == [["a", "b"], ["c"]]


def test_empty_frame_is_an_empty_corpus():
    frame = pd.DataFrame({"user": ["a"], "sku": ["b"], "when": ["2024-01-01"]})
    assert not list(Corpus.from_frame(frame[:0], **COLUMN_NAMES))


@pytest.mark.parametrize(("dates", "date_format"), [("010224 310124", "%d%m%y"), ("01.02 31.01", "%d.%m")])
def test_short_dates_need_a_format(tmp_path, dates, date_format):
    (path := tmp_path / "events.csv").write_text("user,item,date\nu,b,{}\nu,a,{}\n".format(*dates.split()))
    with pytest.raises(ValueError, match="line 2.*order_format"):
        Corpus.from_frame(path, group="user", item="item", order="date")
    assert list(Corpus.from_frame(path, group=1, item=2, order=3, order_format=date_format)) == [["a", "b"]]


def test_default_header_above_integers_needs_the_header_argument(tmp_path):
    (path := tmp_path / "events.csv").write_text("0,1\n7,8\n7,9\n")
    with pytest.raises(ValueError, match="header=True"):
        Item2Vec(path, group=1, item=2)
    assert set(Item2Vec(path, group=0, item=1, header=True, epochs=1).wv) == {"8", "9"}


def test_unknown_header_above_text_needs_the_header_argument(tmp_path):
    (path := tmp_path / "events.csv").write_text("kunde,artikel\nb1,x\nb1,y\nb2,x\nb2,y\n")
    with pytest.raises(ValueError, match="line 1.*header=True"):
        Corpus.from_frame(path, group=1, item=2)
    assert list(Corpus.from_frame(path, group=1, item=2, header=True)) == [["x", "y"]] * 2
