import csv
import sys
import warnings
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
from helpers import make_topic_sentences

from minent import KeyedVectors, Word2Vec, plot
from minent.cli import main
from minent.formats.points import read_points

SPECIAL_LABELS = ["</script>", "<b>x</b>", "$x$", "=1+1", "$\\frac$", "_hidden", "-5", "'@a", 'a,"b"', "a--b"]
CLASS_IDS = np.arange(120) % 3
POINTS = np.random.default_rng(0).normal(size=(120, 5)) + 12 * np.eye(5)[CLASS_IDS]
LABELS = SPECIAL_LABELS + [f"w{i}" for i in range(110)]


def read_csv_rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def export_classes(point_map, directory):
    point_map.save(directory / "classes.csv")
    return [row["class"] for row in read_csv_rows(directory / "classes.csv")]


def test_clusters_match_separated_blobs(tmp_path):
    point_map = plot.Map(POINTS, LABELS, clusters=3)
    point_map.save(tmp_path / "map.csv")
    table = pd.read_csv(tmp_path / "map.csv")
    assert np.array_equal(table[["x", "y"]].to_numpy("f4"), point_map.positions)
    assert len(set(zip(table.cluster, CLASS_IDS, strict=True))) == table.cluster.nunique() == 3


def test_csv_escapes_formulas_and_round_trips(tmp_path):
    labels = [*LABELS[:-1], "北京"]
    plot.Map(POINTS, labels, classes=["+a", "b", "c"] * 40).save(path := tmp_path / "map.csv")
    cells = [row[name] for row in read_csv_rows(path) for name in ("label", "class")]
    assert [cell for cell in cells if cell[0] in "=+-@"] == ["-5"]
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    loaded = read_points(path, "utf-8", None, None)
    assert (loaded.labels, loaded.classes[:2]) == (labels, ["+a", "b"])


def test_figure_labels_are_literal_and_do_not_overlap(tmp_path):
    point_map = plot.Map(POINTS, LABELS, classes=["$a$", "_b", "c"] * 40, title="$\\x$")
    figure = point_map.figure()
    figure.draw_without_rendering()
    labels = figure.axes[0].texts
    assert labels[0].get_text() == "</script>"
    assert not any(label.get_parse_math() for label in labels)
    assert {text.get_text() for text in figure.legends[0].get_texts()} == {"$a$", "_b", "c"}
    boxes = [label.get_window_extent() for label in labels]
    assert len(boxes) > 10
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    for name, signature in {"a.png": b"\x89PNG", "a.PDF": b"%PDF", "a.svg": b"<?xml"}.items():
        point_map.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(signature)
    assert not [node for node in ET.parse(tmp_path / "a.svg").iter() if node.tag.endswith(("}b", "}script"))]


def test_label_uses_fallback_font_or_is_omitted(tmp_path):
    point_map = plot.Map(
        np.eye(3), ["北京", "a\U00016b00\U0001e4d0", "b"], clusters=1, positions=np.eye(3, 2)
    )
    with warnings.catch_warnings(record=True, action="always") as recorded:
        figure = point_map.figure()
        figure.savefig(tmp_path / "a.png")
    assert not [warning for warning in recorded if "Glyph" in str(warning.message)]
    assert "北京" in [text.get_text() for text in figure.axes[0].texts] or "北京" in str(recorded[0].message)


def test_limit_selects_most_frequent_keys_with_their_classes(tmp_path):
    wv = KeyedVectors.from_arrays(range(120), POINTS)
    for key in wv:
        wv.set_vecattr(key, "count", key)
    point_map = plot.Map(wv, limit=3, classes={119: "top"})
    assert point_map.labels == ["119", "118", "117"]
    assert sorted(set(export_classes(point_map, tmp_path))) == ["(none)", "top"]


@pytest.mark.parametrize("data", [np.zeros((2, 1)), np.ones((40, 3)), pd.DataFrame(POINTS, index=LABELS)])
def test_degenerate_data_has_finite_positions(data):
    point_map = plot.Map(data)
    assert np.isfinite(point_map.positions).all()
    assert point_map._repr_html_().count("<") == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ["a"]}, "1 labels for 120 points"),
        ({"classes": range(7)}, "7 classes for 120"),
        ({"positions": POINTS}, r"\(120, 2\) is needed"),
        ({"metric": "taxi"}, "metric='taxi'"),
    ],
)
def test_invalid_arguments_raise_value_error(options, message):
    with pytest.raises(ValueError, match=message):
        plot.Map(POINTS, **options)


def test_missing_extra_error_includes_install_command(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "plotly", None)
    assert main(["map", "absent.bin", "-o", str(tmp_path / "map.html")]) == 1
    assert "pip install 'minent[plot]'" in capsys.readouterr().err


def test_loss_plot_matches_history():
    model = Word2Vec(make_topic_sentences(), validation=make_topic_sentences(50, seed=1), epochs=3)
    training, validation = plot.loss(model).axes[0].lines
    assert list(training.get_ydata()) == [record["loss"] for record in model.history]
    assert list(validation.get_ydata()) == [record["validation_loss"] for record in model.history]
    with pytest.raises(ValueError, match="train it first"):
        plot.loss(Word2Vec())


def test_map_command_reads_vectors_arrays_and_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [f"{i:03}" for i in range(120)]
    KeyedVectors.from_arrays(names, POINTS).save_word2vec_format("v.bin", binary=True)
    np.save("a.npy", POINTS)
    np.save("class_ids.npy", CLASS_IDS)
    (tmp_path / "names.txt").write_text("\n".join(names))
    pd.DataFrame({"word": names, "class_id": CLASS_IDS}).to_csv("class_ids.csv", index=False)
    pd.DataFrame(POINTS).assign(id=names, class_id=CLASS_IDS).to_csv("t.tsv", sep="\t", index=False)
    for arguments in (
        "v.bin --classes class_ids.csv",
        "a.npy --labels names.txt --classes class_ids.npy",
        "t.tsv --classes class_id",
    ):
        assert main(["map", *arguments.split(), "-o", "out.csv"]) == 0
        assert [(row["label"], int(row["class"])) for row in read_csv_rows("out.csv")] == list(
            zip(names, CLASS_IDS, strict=True)
        )
    assert main(["map", "t.tsv", "-o", "t.tsv"]) == main(["map", "t.tsv", "-o", "t.gif"]) == 1


@pytest.mark.unsanitized
def test_demo_command_prints_neighbors_and_writes_map(tmp_path, capsys):
    assert main(["demo", "--epochs", "2", "-o", str(tmp_path / "demo.html")]) == 0
    (line,) = [line for line in capsys.readouterr().out.splitlines() if line.startswith("  matrix")]
    assert {"matrices", "symmetric", "diagonal", "hermitian", "triangular"} & set(
        line.replace(",", "").split()
    )
    assert '"matrix"' in (tmp_path / "demo.html").read_text(encoding="utf-8")


def test_classes_series_is_aligned_with_dataframe_index(tmp_path):
    frame = pd.DataFrame(POINTS[:4], index=list("abcd"))
    point_map = plot.Map(frame, classes=pd.Series(list("DCBA"), index=list("dcba")))
    assert export_classes(point_map, tmp_path) == list("ABCD")
    with pytest.raises(ValueError, match="none of the labels"):
        plot.Map(frame, classes={"z": 1})


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_clusters_are_deterministic_and_scale_invariant(metric, tmp_path):
    for name, scale in {"unit.csv": 1, "large.csv": 2.0**100}.items():
        points = (POINTS * scale).astype(np.float32)
        plot.Map(points, positions=POINTS[:, :2], metric=metric).save(tmp_path / name)
    assert read_csv_rows(tmp_path / "unit.csv") == read_csv_rows(tmp_path / "large.csv")


@pytest.mark.parametrize("container", [dict, pd.Series])
@pytest.mark.parametrize("create_data", [KeyedVectors.from_arrays, lambda keys, x: pd.DataFrame(x, keys)])
def test_labels_and_classes_are_matched_by_key(container, create_data, tmp_path):
    labels = container({"c": "C", "b": "B", "a": "A", "unused": "U"})
    classes = container({"d": "4", "b": "2", "a": "1"})
    data = create_data(list("abcd"), POINTS[:4])
    point_map = plot.Map(data, labels, classes=classes, positions=POINTS[:4, :2])
    assert point_map.labels == ["A", "B", "C", "d"]
    assert export_classes(point_map, tmp_path) == ["1", "2", "(none)", "4"]


def test_classes_match_labels_or_positions_if_they_lack_keys(tmp_path):
    wv = KeyedVectors.from_arrays(["a", "b", "c"], POINTS[:3])
    for classes in ({"C": 3, "B": 2, "a": 1}, pd.Series([1, 2, 3])):
        point_map = plot.Map(wv, ["a", "B", "C"], classes=classes, positions=POINTS[:3, :2])
        assert export_classes(point_map, tmp_path) == ["1", "2", "3"]


@pytest.mark.parametrize(("index", "message"), [("xyz", "none of the keys"), ("aab", "duplicate key 'a'")])
def test_unmatched_series_index_raises_value_error(index, message):
    wv = KeyedVectors.from_arrays(["a", "b", "c"], POINTS[:3])
    with pytest.raises(ValueError, match=message):
        plot.Map(wv, pd.Series([1, 2, 3], list(index)), positions=POINTS[:3, :2])
