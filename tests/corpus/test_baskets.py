import gzip

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from minent import Corpus, Item2Vec, arrange
from minent.cli import main

BASKETS = [["oat milk", "rye bread", "jam"], ["green tea", "jam"], ["NA"]]
TEXT = "oat milk,rye bread,jam\ngreen tea,jam\nNA\n"


def read_baskets(path, text):
    path.write_bytes(text.encode())
    return list(Item2Vec().load_corpus(path))


def make_log(row_format, row_count):
    random = np.random.default_rng(0)
    return "".join(
        row_format.format(
            user=row // 5, film=random.integers(99), stars=random.integers(1, 6), time=9 * 10**8 + row
        )
        for row in range(row_count)
    )


@pytest.mark.parametrize("name", ["baskets.txt", "baskets.csv"])
@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace(",", "\t"),
        TEXT.replace(",", " ; ").replace("\n", "\r\n"),
        "\ufeff" + TEXT.replace("\n", "\r"),
        '"oat milk", "rye bread","jam"\n\ngreen tea,jam,\nNA,,\n,,\n',
    ],
)
def test_delimited_baskets_keep_whole_names(tmp_path, name, text):
    assert read_baskets(tmp_path / name, text) == BASKETS
    assert list(arrange(tmp_path / name, time_limit=0).positions) == [*BASKETS[0], "green tea", "NA"]


def test_directory_of_compressed_baskets_is_read(tmp_path):
    (tmp_path / "1.csv.gz").write_bytes(gzip.compress(TEXT.encode()))
    (tmp_path / "2.csv").write_text("figs;dried plums\n")
    assert list(Item2Vec().load_corpus(tmp_path)) == [*BASKETS, ["figs", "dried plums"]]


@pytest.mark.parametrize("delimiter", " ,")
@pytest.mark.parametrize("catalog_size", [8, 100, 10**6, 10**13])
def test_baskets_of_one_size_are_not_an_event_log(tmp_path, delimiter, catalog_size):
    baskets = np.random.default_rng(0).integers(catalog_size, size=(300, 4)).astype(str).tolist()
    assert read_baskets(tmp_path / "baskets", "\n".join(map(delimiter.join, baskets))) == baskets


def test_rare_comma_is_part_of_an_item(tmp_path):
    assert read_baskets(tmp_path / "baskets", "1,5l milk\n" + "tea jam\n" * 20)[0] == ["1,5l", "milk"]
    with pytest.raises(ValueError, match="either may separate"):
        read_baskets(tmp_path / "baskets", "tea,jam\n" + "oat milk\n" * 3)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("u.data", make_log("{user}\t{film}\t{stars}\t{time}\n", 4)),
        ("ratings.dat", make_log("{user}::{film}::{stars}::{time}\n", 50)),
        ("log.txt", make_log("{user} {film} {stars}\n", 200)),
        ("log.txt", make_log("{film},{stars}{user},1700{time}\n", 9)),
        ("log.txt", make_log("{film} {user} 2024-01-0{stars}\n", 9)),
        ("log.txt", make_log("u{user} f{film}\n", 200)),
        ("log.txt", "userId movieId\n1 2\n2 1\n"),
        ("log.csv", "Kunde,Ware\na,x\na,y\nb,x\n"),
    ],
)
def test_event_log_without_columns_raises_value_error(tmp_path, capsys, name, text):
    (path := tmp_path / name).write_text(text)
    for function in (Item2Vec, arrange):
        with pytest.raises(ValueError, match="group="):
            function(path)
    assert main(["train", "--model", "item2vec", "-train", str(path), "-o", str(tmp_path / "items")]) == 1
    assert "--group" in capsys.readouterr().err


def test_frame_without_columns_error_lists_them():
    for function in (Item2Vec, arrange):
        with pytest.raises(ValueError, match="'user', 'film'.*group="):
            function(pd.DataFrame({"user": [1], "film": [2]}))


def test_sparse_matrix_is_read_as_counts():
    flags = np.array([[0, 1, 0, 0, 1], [0, 0, 0, 0, 0], [1, 0, 0, 0, 1]])
    assert list(Item2Vec().load_corpus(sparse.csr_matrix(flags * [1, 2, 1, 1, 1]))) == [[1, 1, 4], [0, 4]]
    assert set(arrange(sparse.csc_array(flags.astype(bool)), time_limit=0).positions) == {0, 1, 4}
    with pytest.raises(TypeError, match="no order"):
        Item2Vec(sparse.csr_array(flags), ordered=True)
    for function in (Item2Vec, arrange):
        for dense in (flags, 1 - flags, flags.astype(bool), flags.tolist()):
            with pytest.raises(ValueError, match="csr_array.*Corpus.from_ids"):
                function(dense)
    assert set(Item2Vec(Corpus.from_ids(flags), epochs=1).wv) == {0, 1}


def test_recommend_uses_the_weights_of_a_mapping():
    random = np.random.default_rng(0)
    model = Item2Vec([random.choice(10, 4) + 10 * (row % 2) for row in range(300)], vector_size=8, workers=1)
    liked, disliked = (dict(model.recommend([item], topn=20)) for item in (15, 1))
    weights = {15: 5.0, 1: -1.0}
    expected = {
        item: (5 * liked[item] / (1 - liked[1]) - disliked[item] / (1 - disliked[15])) / 6
        for item in liked.keys() & disliked.keys()
    }
    for items in (weights, pd.Series(weights)):
        assert dict(model.recommend(items, topn=20)) == pytest.approx(expected, abs=1e-6)
    assert model.recommend(pd.Series([15, 1], [7, 8])) == model.recommend([15, 1])
    with pytest.raises(TypeError, match=r"items\[15\]"):
        model.recommend({15: "good"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("milk,tea,jam\n1,0,1\n0,1,1\n1,1,0\n", "csr_array"),
        ('"V1","V2","V3"\n"a","b","c"\n"a","c",NA\n"b",NA,NA\n', "may be column names"),
        ("Sales report\n\n" + TEXT * 2, "may be a title"),
        ("first item,second item\n" + "5,6,7\n5,8\n" * 3, "may be a title"),
        ("```\n" + TEXT + "```\n", "Markdown"),
        ("0,1,2\n5,6,7\n5,8,\n6,,\n", "may be column names"),
    ],
)
def test_table_that_is_not_a_list_of_baskets_raises_value_error(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_baskets(tmp_path / "baskets.csv", text)


def test_baskets_have_the_ids_of_an_event_table(tmp_path):
    assert read_baskets(tmp_path / "baskets.csv", "4,2.0,3.0\n2,3.0,\n3,,\n") == [
        ["4", "2", "3"],
        ["2", "3"],
        ["3"],
    ]
    assert read_baskets(tmp_path / "baskets.csv", "tea\n" * 300 + "oat milk,jam\n")[-1] == ["oat milk", "jam"]
