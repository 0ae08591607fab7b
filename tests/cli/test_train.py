import io
import sys

import numpy as np
import pytest
from helpers import compute_topic_purity, make_topic_sentences

from minent import KeyedVectors, Word2Vec
from minent.cli import main

TEXT = "\n".join(map(" ".join, make_topic_sentences()))


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text").write_text(TEXT)
    return tmp_path


def run_train(flags):
    return main(["train", *flags.split()])


@pytest.mark.parametrize("dash", ["-", "--"])
def test_word2vec_c_flags_match_python_parameters(dash, capsys):
    flags = (
        "train text|output out|size 12|window 3|sample 0.01|hs 1|negative 2|threads 1|iter 2|min-count 140"
    )
    flags += "|alpha 0.03|cbow 0|binary 1|debug 0"
    assert run_train(" ".join(dash + flag for flag in flags.split("|"))) == 0
    assert capsys.readouterr() == ("", "")
    expected = Word2Vec(
        "text", vector_size=12, window=3, sample=0.01, hs=1, negative=2, workers=1, epochs=2, min_count=140,
        alpha=0.03, min_alpha=0.03e-4, sg=1,
    ).wv  # fmt: skip
    actual = KeyedVectors.load_word2vec_format("out", binary=True)
    assert actual.index_to_key == expected.index_to_key
    assert np.array_equal(actual.vectors, expected.vectors)


def test_train_reads_stdin_and_writes_stdout(monkeypatch, capsysbinary, working_directory):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode("utf-16"))))
    assert run_train("-train - -output - -sample 0 -encoding utf-16 -tokenizer builtins:str.split") == 0
    (working_directory / "out").write_bytes(capsysbinary.readouterr().out)
    assert compute_topic_purity(KeyedVectors.load_word2vec_format("out", binary=False)) == 1


def test_vocabulary_file_round_trips(working_directory):
    assert run_train("-train text -save-vocab vocab") == 0
    lines = (working_directory / "vocab").read_text().splitlines()
    assert lines[0] == "</s> 600"
    assert {word: int(n) for word, n in map(str.split, lines[1:])} == {w: TEXT.count(w) for w in TEXT.split()}
    (working_directory / "vocab").write_bytes("\r\n".join(lines[:4]).encode("utf-8-sig"))
    assert run_train("-train text -read-vocab vocab -output out") == 0
    assert KeyedVectors.load_word2vec_format("out").index_to_key == [line.split()[0] for line in lines[1:4]]


def test_end_of_sentence_token_is_not_a_word_of_the_vocabulary_file(working_directory):
    (working_directory / "text").write_text("<s> the owl </s>\n" * 50)
    assert (
        run_train("-train text -save-vocab vocab")
        == run_train("-train text -read-vocab vocab -output out")
        == 0
    )
    assert set(KeyedVectors.load_word2vec_format("out")) == {"<s>", "the", "owl"}


def test_classes_flag_clusters_words_by_topic(working_directory):
    assert run_train("-train text -output out -classes 15 -sample 0 -save-model model") == 0
    classes = dict(map(str.split, (working_directory / "out").read_text().splitlines()))
    assert list(classes) == Word2Vec.load("model").wv.index_to_key
    assert len({(label, word[:2]) for word, label in classes.items()}) == len(set(classes.values())) >= 5


@pytest.mark.parametrize("flag", ["-siz 5", "--siz 5", "-cbow 2", "-size ten", "stray"])
def test_invalid_flags_exit_with_usage_error(flag, capsys):
    with pytest.raises(SystemExit, match="2"):
        run_train(f"-output out {flag} -train text")
    assert flag.split()[0].strip("-") in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-train - -output missing/out", "missing/out: No such file"),
        ("-train - -output .", "directory"),
        ("-train text -output text", "also an input"),
        ("-train absent -output out", "absent: No such file"),
        ("-train text", "-output"),
        ("-train text -output out -alpha 50", "alpha=50"),
        ("-train text -output out -tokenizer os.nothing", "--tokenizer"),
    ],
)
def test_invalid_arguments_fail_before_training(flags, message, capsys, working_directory):
    assert run_train(flags) == 1  # Reading standard input would fail with a different message.
    assert message in capsys.readouterr().err
    assert [path.name for path in working_directory.iterdir()] == ["text"]
    assert (working_directory / "text").read_text() == TEXT
