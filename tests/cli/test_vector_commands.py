import io
import json
import sys

import numpy as np
import pytest

from minent import KeyedVectors
from minent.cli import main

WV = KeyedVectors.from_arrays(
    ["man", "king", "woman", "queen", "国王", "\x1b[2J"],
    [[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 1, 1], [1, 1.1, 0], [-1, 0, 0]],
)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    WV.save_word2vec_format("v.bin", binary=True)
    return tmp_path


@pytest.fixture
def run_command(capsys):
    return lambda command: (main(command.split()), *capsys.readouterr())


def test_table_aligns_wide_characters_and_escapes_control_characters(run_command):
    assert run_command("similar v.bin king -n 2") == (
        0,
        "key   similarity\n国王      0.9989\nman       0.7071\n",
        "",
    )
    assert "\\x1b[2J" in run_command("similar v.bin king")[1]


def test_arguments_after_double_dash_are_words(run_command):
    assert run_command("similar v.bin --topn 1 -- king") == run_command("similar v.bin king --topn 1")


def test_analogy_json_matches_most_similar(run_command):
    answer = json.loads(run_command("analogy v.bin --json man king woman --topn 1")[1])
    ((key, similarity),) = WV.most_similar(["king", "woman"], ["man"], topn=1)
    assert key == "queen"
    assert answer == {"query": ["man", "king", "woman"], "results": [{"key": key, "similarity": similarity}]}


def test_stdin_queries_continue_after_error(run_command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("kingg\n\nking\n"))
    exit_status, out, err = run_command("similar v.bin --json")
    first, second = map(json.loads, out.splitlines())
    assert (exit_status, second["results"][0]["key"]) == (1, "国王")
    assert "did you mean 'king'" in first["error"]
    assert "kingg" in err


def test_digits_are_parsed_as_keys_not_indices(run_command):
    assert run_command("similar v.bin 1")[0] == 1
    KeyedVectors.from_arrays([10, 20], [[1, 0], [1, 1]]).save("items")
    assert json.loads(run_command("similar items 10 --json")[1])["results"][0]["key"] == 20


def test_evaluate_reports_analogy_and_pair_scores(run_command, working_directory):
    (working_directory / "q").write_text(
        ": royals\nman king woman queen\nman king queen woman\nman king x y\n: none\n"
    )
    (working_directory / "p").write_text(
        "man\tking\t5\nman\twoman\t1\nking\t国王\t9\nx\ty\t1\n", encoding="utf-8"
    )
    report = json.loads(run_command("evaluate v.bin --analogies q --pairs p --json")[1])
    assert [(row["section"], row["asked"]) for row in report["analogies"]] == [
        ("royals", 2),
        ("none", 0),
        ("Total accuracy", 2),
    ]
    assert (report["pairs"][0]["spearman"], report["pairs"][0]["missing"]) == (pytest.approx(1), 0.25)
    assert "25.0%" in run_command("evaluate v.bin --analogies q --pairs p")[1]


def test_convert_round_trips_through_all_formats(run_command):
    for step in ("v.bin a.txt.gz", "a.txt.gz b.minent", "b.minent c --to glove", "c d.bin"):
        assert run_command(f"convert {step}") == (0, "", "")
    loaded = KeyedVectors.load_word2vec_format("d.bin", binary=True)
    assert loaded.index_to_key == WV.index_to_key
    assert np.array_equal(loaded.vectors, WV.vectors)
    assert "--to" in run_command("convert v.bin out.dat")[2]


def test_phrases_joins_trigrams_in_two_passes(run_command, working_directory):
    (working_directory / "text").write_text("".join(f"new york city w{i} v{i}\n" for i in range(30)))
    assert run_command("phrases -train text -output out -threshold 2 -min-count 5 -debug 0 --passes 2") == (
        0,
        "",
        "",
    )
    assert (working_directory / "out").read_text() == "".join(f"new_york_city w{i} v{i}\n" for i in range(30))
