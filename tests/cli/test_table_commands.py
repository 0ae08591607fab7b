import numpy as np
import pandas as pd
import pytest

from minent import KeyedVectors
from minent.cli import main

VECTORS = np.random.default_rng(0).standard_normal((12, 4)).round(3)
WORDS = list("abcdefghijkl")


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    """Return a function that runs a command line in `tmp_path`, and returns its standard error."""
    monkeypatch.chdir(tmp_path)

    def run_command(line, status=0):
        actual_status, output = main(line.split()), capsys.readouterr().err
        assert actual_status == status, output
        return output

    return run_command


def test_map_finds_the_features_of_each_format(run_command):
    np.save("points.npy", VECTORS)
    run_command("map points.npy -o expected.csv")
    extras = {"word_count": np.arange(12) * 900, "doc_id": np.arange(12), "word": WORDS}
    series = pd.DataFrame(VECTORS).add_prefix("e").assign(**extras)
    lists = pd.DataFrame({"embedding": VECTORS.tolist(), **extras})
    series.to_csv("series.csv")
    series.to_parquet("series.parquet")
    series.set_axis([*"pqrs", *extras], axis=1).to_csv("named.csv", index=False)
    lists.to_csv("lists.csv", index=False)
    lists.assign(embedding=list(VECTORS)).to_csv("arrays.tsv", sep="\t")
    lists.to_parquet("lists.parquet")
    np.savez("arrays.npz", X=VECTORS, y=np.arange(12), words=WORDS, version=3)
    for arguments, features in (
        ("series.csv", "'e0', 'e1', 'e2', 'e3';"),
        ("series.parquet", "'e0', 'e1', 'e2', 'e3';"),
        ("named.csv --feature-columns p,Q 3:s", "'p', 'q', 'r', 's';"),
        ("lists.csv", "'embedding';"),
        ("arrays.tsv", "'embedding';"),
        ("lists.parquet", "'embedding';"),
        ("arrays.npz", "'X';"),
    ):
        assert f"features: {features}" in run_command(f"map {arguments} -o map.csv")
        result = pd.read_csv("map.csv")
        assert result["label"].tolist() == WORDS
        pd.testing.assert_frame_equal(result[["x", "y"]], pd.read_csv("expected.csv")[["x", "y"]])


def test_map_error_lists_the_columns(run_command):
    pd.DataFrame(VECTORS, columns=["a1", "a2", "b1", "b2"]).to_csv("two.csv", index=False)
    assert "'a1', 'a2', 'b1', 'b2'; choose the features with --feature-columns" in run_command(
        "map two.csv", 1
    )


def test_map_counts_empty_columns(run_command, tmp_path):
    (tmp_path / "t.csv").write_text("".join(f"{row},,{row % 5}00,{row * row}\n" for row in range(3, 9)))
    assert "features: 1, 4; labels: 3" in run_command("map t.csv --labels 3 -o map.csv")


def test_arrange_reads_its_own_plan_and_copies_of_its_cells(run_command, tmp_path):
    (tmp_path / "baskets.txt").write_text("-x tea\ntea '@ann\n-x total\n")
    run_command("arrange baskets.txt --time-limit 0 -o plan.csv")
    expected = (tmp_path / "plan.csv").read_text()
    (tmp_path / "items.csv").write_text("Item\n'-x\n'@ann\ntea\n")
    (tmp_path / "items.txt").write_text("Spring range\n\nsku\n-x\n")
    for name in ("items.csv", "items.txt", "plan.csv"):
        output = run_command(
            f"arrange baskets.txt --time-limit 0 --present plan.csv --catalogue {name} -o new.csv"
        )
        assert "columns of plan.csv: item: 'item'; x: 'x'; y: 'y'; unused: 'row'" in output
        assert (tmp_path / "new.csv").read_text() == expected


def test_arrange_matches_integer_items_with_a_plan(run_command):
    pd.DataFrame({"basket": [1, 1, 2], "sku": [7, 8, 7]}).to_parquet("events.parquet")
    command = "arrange events.parquet --group basket --item 2 --time-limit 0"
    assert "group: 'basket'; item: 'sku'" in run_command(f"{command} -o plan.csv")
    run_command(f"{command} --present plan.csv --pinned plan.csv -o new.csv")
    assert pd.read_csv("new.csv")["item"].tolist() == [7, 8]


def test_evaluate_prints_the_columns(run_command, tmp_path):
    KeyedVectors.from_arrays(WORDS, VECTORS).save("vectors")
    (tmp_path / "pairs.csv").write_text("word1,word2,mean,rater1\na,b,1,2\na,c,2,3\nb,c,4,1\n")
    assert "words: 'word1', 'word2'; score: 'mean'" in run_command("evaluate vectors --pairs pairs.csv")


def test_train_ends_a_sentence_at_the_end_token(run_command, tmp_path):
    (tmp_path / "marked.txt").write_text("a b </s> c a</s> </s>\nb c </s>\n" * 9)
    (tmp_path / "lines.txt").write_text("a b\nc a</s>\nb c\n" * 9)
    for name in ("marked", "lines"):
        run_command(
            f"train -train {name}.txt -threads 1 -sample 0 -save-vocab {name}.vocab -output {name}.vec"
        )
    for extension in ("vocab", "vec"):
        assert (tmp_path / f"marked.{extension}").read_text() == (tmp_path / f"lines.{extension}").read_text()


def test_read_vocab_sums_a_repeated_word(run_command, tmp_path):
    (tmp_path / "text.txt").write_text("a b\n" * 9)
    (tmp_path / "in.vocab").write_text("a 4\nb 6\n</s> 2\na 3\n")
    run_command("train -train text.txt -read-vocab in.vocab -save-vocab out.vocab")
    assert (tmp_path / "out.vocab").read_text() == "</s> 9\na 7\nb 6\n"
