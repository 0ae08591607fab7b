import collections
import copy
import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gensim_reference.cases import PHRASE_PROBLEM_COUNT, make_city_text, make_phrase_problem, score_pair

from minent import Corpus, FrozenPhrases, Phrases, Word2Vec

TEXT = make_city_text()


@pytest.mark.parametrize("seed", range(PHRASE_PROBLEM_COUNT))
def test_frozen_and_corpus_paths_match_the_sentence_path(seed):
    """tests/gensim_reference compares the sentence path with gensim, on the same problems."""
    text, options = make_phrase_problem(seed)
    phrases = Phrases(text, **options)
    phrases.add_vocab(text[:3])
    expected = [phrases[sentence] for sentence in text]
    assert list(phrases.freeze()[text]) == expected
    joined, direct = phrases[Corpus.from_sentences(text)], Corpus.from_sentences(expected)
    assert (list(joined), joined.keys, joined.counts.tolist()) == (
        list(direct),
        direct.keys,
        direct.counts.tolist(),
    )


def test_transform_uses_a_scoring_function():
    phrases = Phrases(TEXT, scoring=score_pair, threshold=0.5)
    assert list(phrases.transform(TEXT)) == [phrases[sentence] for sentence in TEXT] != TEXT


def test_word2phrase_scoring_matches_formula():
    words = collections.Counter(itertools.chain(*TEXT))
    pairs = collections.Counter(pair for sentence in TEXT for pair in itertools.pairwise(sentence))
    scores = {f"{a}_{b}": (n - 5) / words[a] / words[b] * words.total() for (a, b), n in pairs.items()}
    expected = {phrase: score for phrase, score in scores.items() if score > 20}
    assert expected
    assert Phrases(TEXT, scoring="word2phrase", threshold=20).export_phrases() == pytest.approx(expected)


def test_stacked_models_join_longer_phrases_for_word2vec():
    first = Phrases(TEXT)
    second = Phrases(first[TEXT])
    assert second[first[["w1", "new", "york", "city"]]] == ["w1", "new_york_city"]
    assert "new_york_city" in Word2Vec(second[first[iter(TEXT)]]).wv


def test_empty_delimiter_joins_characters_into_words():
    rng = np.random.default_rng(0)
    words = ["图书馆", "今天", "朋友", "学习"] + [chr(0x5000 + i) for i in range(40)]
    corpus = Corpus.from_sentences(list("".join(rng.choice(words, 8))) for _ in range(800))
    for _ in range(2):
        corpus = Phrases(corpus, delimiter="", scoring="npmi", threshold=0.7)[corpus]
    assert set(corpus.keys) == set(words)


def test_transform_is_independent_of_thread_count():
    corpus = Corpus.from_sentences(TEXT * 80)
    phrases = Phrases(TEXT)
    assert list(phrases.transform(corpus, workers=5)) == list(phrases[TEXT]) * 80


def test_threshold_assignment_takes_effect():
    phrases = Phrases(TEXT)
    assert phrases[["new", "york"]] == ["new_york"]
    phrases.threshold = 1e9
    assert phrases[["new", "york"]] == ["new", "york"]


@pytest.mark.parametrize("frozen", [False, True])
def test_save_and_pickle_round_trip(tmp_path, frozen):
    phrases = Phrases(TEXT, threshold=5, connector_words={"of", "the"})
    model = phrases.freeze() if frozen else phrases
    expected = list(model[TEXT])
    model.save(tmp_path / "saved")
    for restored in (Phrases.load(tmp_path / "saved"), pickle.loads(pickle.dumps(model))):
        assert isinstance(restored, FrozenPhrases) == frozen
        assert list(restored[TEXT]) == expected
        assert restored.export_phrases() == phrases.export_phrases()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Phrases(scoring="npmi"), "threshold=10"),
        (lambda: Phrases(min_count=0), "min_count"),
        (lambda: Phrases(scoring="pmi"), "scoring"),
        (lambda: Phrases([[1, 2]]), "strings"),
        (lambda: Phrases(TEXT)["new york"], "split"),
        (lambda: Phrases(TEXT).freeze().add_vocab(TEXT), "cannot learn"),
    ],
)
def test_invalid_arguments_raise_error(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("frozen", [False, True])
def test_pickle_and_deepcopy_keep_a_scoring_function(tmp_path, frozen):
    phrases = Phrases(TEXT, scoring=score_pair, threshold=-0.5)
    model = phrases.freeze() if frozen else phrases
    for restored in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert (type(restored), restored.scoring) == (type(model), score_pair)
        assert restored.export_phrases() == model.export_phrases()
    with pytest.raises(ValueError, match="cannot be saved"):
        model.save(tmp_path / "saved")


def test_loading_a_frozen_model_prunes_no_counts(tmp_path):
    model = Phrases(TEXT).freeze()
    model.min_count = 10_000
    model.save(tmp_path / "saved")
    assert Phrases.load(tmp_path / "saved").vocab == model.vocab


def test_failed_add_vocab_changes_nothing():
    phrases = Phrases(TEXT)
    expected = dict(phrases.vocab), phrases.corpus_word_count, phrases.export_phrases()
    for invalid_sentence in ([1, 2], None):
        with pytest.raises(TypeError):
            phrases.add_vocab([*TEXT, invalid_sentence])
    assert (phrases.vocab, phrases.corpus_word_count, phrases.export_phrases()) == expected


def test_concurrent_add_vocab_loses_no_counts_and_copies_are_consistent():
    corpus, phrases = Corpus.from_sentences(TEXT * 5), Phrases()
    with ThreadPoolExecutor(3) as executor:
        futures = [executor.submit(phrases.add_vocab, corpus) for _ in range(30)]
        while not all(future.done() for future in futures):
            phrases[["new", "york"]]
            snapshot = copy.deepcopy(phrases)
            assert sum(snapshot.vocab.get(key, 0) for key in corpus.keys) == snapshot.corpus_word_count
    expected = Phrases(TEXT * 150)
    assert (phrases.vocab, phrases.export_phrases()) == (expected.vocab, expected.export_phrases())
    assert list(phrases[TEXT]) == list(expected[TEXT])


def test_long_run_of_connectors_is_joined():
    """A quadratic scan of this phrase would hash 10^12 bytes."""
    sentence = ["bank", *["of"] * 500_000, "england"]
    phrases = Phrases([sentence] * 2, min_count=1, threshold=0.1, connector_words=["of"])
    assert phrases[sentence] == ["_".join(sentence)]
