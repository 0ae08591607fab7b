"""Each of gensim's parameters and methods is here, or is refused with what to do instead."""

import numpy as np
import pytest
from helpers import make_topic_sentences

import minent
from gensim_reference import read_recording
from gensim_reference.cases import describe_parameters

INSTANCES = {
    "Word2Vec": minent.Word2Vec(),
    "KeyedVectors": minent.KeyedVectors(2),
    "Phrases": minent.Phrases(),
    "FrozenPhrases": minent.Phrases().freeze(),
    "LineSentence": minent.LineSentence("-"),
    "PathLineSentences": minent.PathLineSentences("."),
}
GENSIM_MEMBERS = {class_name: read_recording()[f"members: {class_name}"] for class_name in INSTANCES}
# docs/migrating.md gives the reasons.
OTHER_DEFAULTS = {"alpha", "workers", "hashfxn", "compute_loss", "max_sentence_length", "binary", "delimiter"}
OTHER_DEFAULTS |= {
    "vector_size",
    "sg",
    "ns_exponent",
}  # None, which gives gensim's unless init or geometry is set


@pytest.mark.parametrize(
    ("class_name", "name"),
    [(class_name, name) for class_name in INSTANCES for name in GENSIM_MEMBERS[class_name]],
)
def test_member_matches_or_names_its_replacement(class_name, name):
    instance = INSTANCES[class_name]
    if not hasattr(instance, name):
        with pytest.raises(AttributeError, match=": use "):
            getattr(instance, name)
    elif name not in ("save", "load"):  # gensim's take pickle's options
        expected, actual = GENSIM_MEMBERS[class_name][name], describe_parameters(getattr(instance, name))
        assert set(expected) <= set(actual)
        if (class_name, name) != ("Word2Vec", "__init__"):
            assert list(actual)[: len(expected)] == list(expected)
        assert {p for p in expected if expected[p] != actual[p] and expected[p] != "utf8"} <= OTHER_DEFAULTS


CHANGES = {
    "vector_size": 9, "alpha": 0.01, "window": 2, "min_count": 150, "max_vocab_size": 20,
    "sample": 0, "seed": 2,
    "min_alpha": 0.01, "sg": 1, "hs": 1, "negative": 2, "ns_exponent": 0, "cbow_mean": 0, "epochs": 2,
    "trim_rule": lambda word, count, least: int(word == "t0w0"), "sorted_vocab": 0, "max_final_vocab": 20,
    "shrink_windows": False,
}  # fmt: skip
NO_CHANGE = {
    "workers": -1,
    "hashfxn": len,
    "batch_words": 5,
    "compute_loss": False,
    "comment": "a",
    "callbacks": [],
}


@pytest.mark.parametrize(
    "name", sorted(set(GENSIM_MEMBERS["Word2Vec"]["__init__"]) - {"sentences", "corpus_file", "null_word"})
)
def test_parameter_has_its_effect(name):
    plain, changed = (
        minent.Word2Vec(make_topic_sentences(), **options).wv.vectors
        for options in ({}, {name: (CHANGES | NO_CHANGE)[name]})
    )
    assert np.array_equal(plain, changed) == (name in NO_CHANGE)


def test_refused_parameters():
    with pytest.raises(ValueError, match="null_word.*use "):
        minent.Word2Vec(null_word=1)
    with pytest.raises(ValueError, match="keep_raw_vocab.*use "):
        minent.Word2Vec().build_vocab([["a"]], keep_raw_vocab=True)
