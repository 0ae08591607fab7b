import numpy as np
import pandas as pd
import pytest

from minent.formats.coordinates import read_catalogue, read_positions, read_slots
from minent.formats.points import read_points
from minent.formats.word_pairs import read_pairs

PLAIN_CSV = "name,a,b\nelm,1.5,-2\n007,3,4.25\noak,5,6\n"


@pytest.fixture
def read_text_points(tmp_path):
    def read_text_points(text):
        (path := tmp_path / "table.csv").write_bytes(text.encode())
        return read_points(path)

    return read_text_points


@pytest.mark.parametrize(
    "text",
    [
        PLAIN_CSV,
        "\ufeff" + PLAIN_CSV.replace("\n", "\r\n"),
        PLAIN_CSV.replace("\n", "\r").upper().replace("ELM", "elm").replace("OAK", "oak"),
        PLAIN_CSV.replace(",", ";").replace(".", ","),
        "sep=;\n" + PLAIN_CSV.replace(",", ";"),
        PLAIN_CSV.replace(",", "\t"),
        PLAIN_CSV.replace(",", " | "),
        PLAIN_CSV.replace(",", "   "),
        PLAIN_CSV.replace("-", "\N{MINUS SIGN}"),
        "Trees of the park\n\n" + PLAIN_CSV,
        "Trees, spring\n" + PLAIN_CSV,
        PLAIN_CSV.replace("name,a,b", "tree,2019,2020"),
        "#\tname\ta\tb\n1\telm\t1.5\t-2\n2\t007\t3\t4.25\n3\toak\t5\t6\n",
        "kind,name,a,b,note\nx,elm,1.5,-2,\nx,007,3,4.25,\ny,oak,5,6,\n",
        "Trees,,\n,,\n" + PLAIN_CSV + ",,\n\n",
        "# made today, by hand, at last\n" + PLAIN_CSV,
        PLAIN_CSV.replace("\n", ",,\n"),
        "".join(f",{line}\n" for line in PLAIN_CSV.splitlines()),
        PLAIN_CSV.partition("\n")[2],
        PLAIN_CSV.replace("name,a,b", ",0,1"),
        PLAIN_CSV.replace("name,a,b", '"a","b"'),
        ",name,a,b\n0,elm,1.5,-2\n1,007,3,4.25\n2,oak,5,6\n",
    ],
)
def test_table_dialects_give_same_points(read_text_points, text):
    points = read_text_points(text)
    assert points.labels == ["elm", "007", "oak"]
    assert points.values.tolist() == [[1.5, -2], [3, 4.25], [5, 6]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("name;x;z\na;1,25;400\nb;2,5;1.600\n", "line 3.*ambiguous"),
        ("name;x;z\na;1.200;3\nb;30;4\n", "line 2.*ambiguous"),
        ("name,x,z\na,1,5.1 cm\nb,2,6 cm\n", "line 2.*5.1 cm"),
        ("age,sex,bmi,s1,s2,s3\n1,2,3,4,5,6\n", "--feature-columns"),
        ("name,x,z\na,1,5%\nb,2,6%\n", "line 2.*5%"),
        (PLAIN_CSV + "Total,9.5,8.25\n", "line 5.*totals"),
        (PLAIN_CSV.replace("4.25", ""), "line 3, column 'b': an empty cell"),
        (PLAIN_CSV.replace("4.25", "many"), "line 3, column 'b': 'many'"),
        (PLAIN_CSV.replace("4.25", "1e999"), "line 3"),
        (PLAIN_CSV.replace("4.25", '"1,234"'), "line 3.*ambiguous"),
        (PLAIN_CSV.replace("oak", "oak, old"), "line 4 has 4 cells"),
        (PLAIN_CSV.replace("oak", '"oak'), "quotation mark"),
        ("name,kind\na,b\nc,d\n", "no column of numbers"),
        ("shape,color,x\na,b,1\nc,d,2\n", "'shape', 'color', 'x'.*--labels"),
        ('name,v\na,"[1, 2]"\nb,"[1, 2, 3]"\n', "line 3.*3 numbers"),
        ('name,v\na,"[1 2 3]"\nb,"[1 ... 3]"\n', "line 3.*'...'"),
    ],
)
def test_invalid_table_raises_value_error(read_text_points, text, message):
    with pytest.raises(ValueError, match=message):
        read_text_points(text)


def test_numeric_classes_and_ids_are_not_features(read_text_points):
    points = read_text_points("id,x,label\n" + "".join(f"{i},{i / 2},{i % 2}\n" for i in range(6)))
    assert np.array_equal(points.values, np.arange(6)[:, None] / 2)
    assert (points.labels, points.classes) == (list("012345"), list("010101"))


@pytest.mark.parametrize("first_row", ["1,2,3", "10,20,30", "5,6,7", "1,2,3.5"])
def test_first_row_of_numbers_is_a_point(read_text_points, first_row):
    assert read_text_points(f"{first_row}\n0.5,0.25,7.5\n1.5,2.5,0.5\n").values.shape == (3, 3)


def test_numbered_header_is_detected_or_refused(tmp_path):
    path, random = tmp_path / "table.csv", np.random.default_rng(0)
    for values in (random.random((5, 3)), random.integers(9, size=(5, 20))):
        pd.DataFrame(values).to_csv(path, index=False)
        assert np.array_equal(read_points(path).values, values)
    path.write_text("0,1,2\n5,1,3\n4,4,1\n")
    with pytest.raises(ValueError, match="--header or --no-header"):
        read_points(path)
    assert [len(read_points(path, has_header=flag).values) for flag in (True, False)] == [2, 3]


def test_identifiers_are_not_features(read_text_points):
    points = read_text_points("userId,height,doc_id,weight,name,note\n1,2,3,4,a,p\n5,6,7,8,b,q\n")
    assert (points.values.tolist(), points.labels, points.classes) == ([[2, 4], [6, 8]], ["a", "b"], None)


def test_item_called_total_is_data(read_text_points):
    assert read_text_points(PLAIN_CSV + "total,1,1\n").labels[-1] == "total"


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml", "spreadsheet"), (b"\x1f\x8b\x08\0", "gzip")],
)
def test_binary_file_error_names_its_format(tmp_path, data, message):
    (path := tmp_path / "table.csv").write_bytes(data)
    with pytest.raises(ValueError, match=message):
        read_points(path)


def test_unbalanced_quotes_in_tsv_are_literal(read_text_points):
    assert read_text_points('name\tx\n"a\t1\n"Heat" (1995)\t2\nc"\t3\n').labels == [
        '"a',
        '"Heat" (1995)',
        'c"',
    ]


@pytest.mark.parametrize(
    "text",
    ["item,x,y\n007,1,2\n", "slot,Y (m),sku,x_m\n9,2,007,1\n", ",sku,east,north\n0,007,1,2\n", "007 1 2\n"],
)
def test_position_columns_are_matched_by_name(tmp_path, text):
    (path := tmp_path / "plan.csv").write_text(text)
    assert read_positions(path, False) == {"007": (1, 2)}


@pytest.mark.parametrize(
    "text", ["0,1\n2,0\n", "id,7,8\n7,0,1\n8,2,0\n", ",a,b\na,0,1\nb,2,0\n", "a,b\n0,1\n2,0\n"]
)
def test_distance_matrix_accepts_row_and_column_names(tmp_path, text):
    (path := tmp_path / "slots.csv").write_text(text)
    assert read_slots(path, True).tolist() == [[0, 1], [2, 0]]


def test_row_number_column_is_not_an_axis(tmp_path):
    (path := tmp_path / "slots.csv").write_text("Nr;Breite;Tiefe\n1;0;0\n2;0;5\n3;4;0\n")
    assert read_slots(path, False).tolist() == [[0, 0], [0, 5], [4, 0]]
    path.write_text("aisle;bay;capacity\n1;0;9\n2;0;9\n3;0;5\n")
    for slots in (path, pd.read_csv(path, sep=";")):
        with pytest.raises(ValueError, match="'capacity'; name the coordinates x, y"):
            read_slots(slots, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("w1,w2,score\ncat,dog,\n", "line 2"),
        ("cat,dog,high\n", "no valid score.*'cat', 'dog', 'high'"),
        ("cat,dog\n", "line 1"),
        ("cat dog 7\n", "line 1"),
        ("cat,dog,7..5\n", "line 1"),
        (",dog,7\n", "line 1"),
    ],
)
def test_malformed_first_pair_raises_value_error(tmp_path, text, message):
    (path := tmp_path / "pairs.csv").write_text(text + "owl,fox,5\nowl,bat,6\nbat,fox,1\n")
    with pytest.raises(ValueError, match=message):
        read_pairs(path, None, "utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "word1,word2,mean,rater1,rater2\n#ml,ai,9,8,10\nowl,fox,5,5,5\n",
        "POS\tSimLex999\tword1\tword2\nN\t9\t#ml\tai\nN\t5\towl\tfox\n",
        "Wort 1;Wort 2;Wert\n#ml;ai;9\nowl;fox;5\n",
        "# Word 1\tWord 2\tHuman (mean)\n#ml\tai\t9\n# birds\nowl\tfox\t5\n",
    ],
)
def test_pair_columns_are_found_by_name(tmp_path, text):
    (path := tmp_path / "pairs").write_text(text)
    assert read_pairs(path, None, "utf-8") == [("#ml", "ai", 9), ("owl", "fox", 5)]


@pytest.mark.parametrize(
    "header", ["country,1990,1995,2005", "name,400,450,525", "gene,0h,6h,12h", "s,p_0_0,p_0_1,p_1_0"]
)
def test_column_names_may_have_digits(read_text_points, header):
    assert read_text_points(f"{header}\na,0.5,0.25,7.5\nb,1.5,2.5,0.5\n").values.shape == (2, 3)


def test_catalog_keeps_items_that_resemble_a_header(tmp_path):
    for name, items in (("c.txt", ["lock", "door", "key", "item"]), ("c.csv", ["POST", "71053", "22752"])):
        (tmp_path / name).write_text("\n".join(items))
        assert read_catalogue(tmp_path / name, ()) == items


def test_axis_names_may_have_affixes(tmp_path):
    (path := tmp_path / "slots.csv").write_text("pos_y,pos_x,floor area\n1,2,3\n")
    assert read_slots(path, False).tolist() == [[2, 1]]


@pytest.mark.parametrize("text", ["```\nelm\noak\n```\n", "| item |\n|------|\n| elm |\n"])
def test_markdown_raises_value_error(tmp_path, text):
    (path := tmp_path / "catalog.csv").write_text(text)
    with pytest.raises(ValueError, match="Markdown"):
        read_catalogue(path, ())
