import io
import json
import sys
from pathlib import Path

import pytest
from helpers import make_topic_sentences, make_unspaced_texts

from minent import LDA, KeyedVectors, Word2Vec, WordSegmenter
from minent.cli import main

SENTENCES = make_topic_sentences(100)
KEYS = {word for words in SENTENCES for word in words}
PROSE = [", ".join(words).upper() + "." for words in SENTENCES]
UNSPACED_TEXTS = make_unspaced_texts(500)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.jsonl").write_text("".join(json.dumps({"id": 1, "body": text}) + "\n" for text in PROSE))
    Path("zh.txt").write_text("\n\n".join(UNSPACED_TEXTS) + "\n", "utf-8")


def run_command(command_line):
    return main(command_line.split())


@pytest.mark.parametrize("model", ["word2vec", "item2vec", "pmi", "lsa", "lda"])
def test_every_model_reads_a_text_column(model, capsys):
    command = f"train --model {model} -train *.jsonl -size 4 -output out --tokenizer words --lowercase"
    assert run_command(command) == 1
    assert "--text-column" in capsys.readouterr().err
    assert run_command(f"{command} --text-column body") == 0
    assert "text: 'body'; unused: 'id'" in capsys.readouterr().err
    assert set(KeyedVectors.load_word2vec_format("out")) == KEYS


def test_phrases_reads_a_text_column():
    assert run_command("phrases -train a.jsonl --text-column 2 --tokenizer words --lowercase -o out") == 0
    assert list(map(str.split, Path("out").read_text().splitlines())) == SENTENCES


def test_document_per_file_gives_a_row_for_each_file():
    Path("docs").mkdir()
    for index, words in enumerate(SENTENCES):
        Path(f"docs/{index}.txt").write_text("\n".join(words))
    assert run_command("train --model lda -size 2 -train docs --document-per-file --save-model out") == 0
    assert len(LDA.load("out").document_vectors) == len(SENTENCES)


def test_update_applies_the_saved_tokenizer():
    source = "-train a.jsonl --text-column body --save-model model"
    assert run_command(f"train {source} --tokenizer words --lowercase") == 0
    assert run_command(f"train {source} --update model") == 0
    assert set(Word2Vec.load("model").wv) == KEYS


def test_vocabulary_file_round_trips_in_another_encoding(capsys):
    Path("text").write_bytes("café thé\n".encode("cp1252") * 9)
    assert run_command("train -train text --encoding cp1252 -save-vocab vocab") == 0
    command = "train -train text --encoding cp1252 -read-vocab vocab -sample 0 -output out"
    assert run_command(command) == 0
    assert set(KeyedVectors.load_word2vec_format("out")) == {"café", "thé"}
    Path("vocab").write_bytes("café 9".encode("cp1252"))
    assert run_command(command) == 1
    assert "must be UTF-8" in capsys.readouterr().err


def test_unicode_errors_reads_a_token_that_is_cut_inside_a_character():
    Path("text").write_bytes(b"a_\xe4\xb8 b\n" * 9)
    assert run_command("train -train text -sample 0 -output out --unicode-errors replace") == 0
    assert set(KeyedVectors.load_word2vec_format("out")) == {"a_\ufffd", "b"}


def test_segment_writes_the_text_and_the_lexicon(monkeypatch):
    Path("known").write_text("卡拉OK 3 n\n\n", "utf-8")
    assert run_command("segment zh.txt -o out --lexicon words --save-model model --known-words known") == 0
    segmenter = WordSegmenter(["卡拉OK"]).fit(UNSPACED_TEXTS)
    expected = "\n\n".join(" ".join(segmenter.segment_text(text)) for text in UNSPACED_TEXTS) + "\n"
    assert Path("out").read_text("utf-8") == expected
    lines = [f"{word} {count}" for word, count in segmenter.word_counts_.items()]
    assert Path("words").read_text("utf-8").splitlines() == lines

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("唱卡拉OK".encode())))
    assert run_command("segment - --model model -o out") == 0
    assert Path("out").read_text("utf-8") == "唱 卡拉OK\n"
    for tokenizer in ("segmenter", "model"):
        assert run_command(f"train -train zh.txt --tokenizer {tokenizer} -min-count 1 -output out") == 0
        assert set(KeyedVectors.load_word2vec_format("out")) == set(expected.split())


@pytest.mark.parametrize(
    ("flags", "message"),
    [("zh.txt", "--output"), ("-o out", "no text"), ("zh.txt -o zh.txt", "also an input")],
)
def test_invalid_segment_flags_name_the_cause(flags, message, capsys):
    assert run_command(f"segment {flags}") == 1
    assert message in capsys.readouterr().err
