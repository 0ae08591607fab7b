import copy
import io
import re
import unicodedata

import numpy as np
import pandas as pd
import pytest
from helpers import make_topic_sentences, make_unspaced_texts
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from minent import (
    LDA,
    LSA,
    Corpus,
    Doc2Vec,
    KeyedVectors,
    Phrases,
    PMIVectors,
    TaggedDocument,
    TextVectorizer,
    Word2Vec,
    WordSegmenter,
)

SENTENCES = make_topic_sentences(60)
PROSE = [", ".join(words).upper() + "." for words in SENTENCES]
SMALL = {"vector_size": 4, "workers": 1, "min_count": 1}


def split_words(text):
    return next(Corpus.from_sentences([text], tokenizer="words").iterate_documents())


@pytest.mark.parametrize(
    "words",
    [
        "किसान पानी",
        "தமிழ் மொழி",
        "İzmir kır i̇zmir",
        unicodedata.normalize("NFD", "tiếng Việt café"),
        "می\u200cخواهم كِتَاب",
        "new_york x2 ½ 𝒜𝒷",
        "สวัสดี コーヒー",
    ],
)
def test_words_keep_their_marks(words):
    assert split_words("«" + "», (".join(words.split(" ")) + ")!") == words.split(" ")


def test_invisible_characters_do_not_create_keys():
    assert split_words("hy\u00adphen word\u200e ❤\ufe0f one\u200btwo \ud83d") == [
        "hyphen",
        "word",
        "one",
        "two",
    ]


@settings(max_examples=200)
@given(st.text(st.characters(max_codepoint=0x52F, exclude_categories=["Cf", "Cn"])))
def test_words_match_unicode_categories(text):
    kinds = "".join("L" if character == "_" else unicodedata.category(character)[0] for character in text)
    assert split_words(text) == [text[slice(*match.span())] for match in re.finditer("[LN][LNM]*", kinds)]


@pytest.mark.parametrize("workers", [1, 2, 3, 4, 8, 64])
def test_words_do_not_depend_on_the_thread_count(workers):
    lines = [f"É{row}, (b) -" * (row % 9) for row in range(30_000)]
    corpus = Corpus.from_file(
        io.StringIO("\r\n".join(lines)), tokenizer="words", lowercase=True, workers=workers
    )
    assert list(corpus.iterate_documents()) == [re.findall(r"\w+", line.lower()) for line in lines]


@pytest.mark.parametrize(
    ("tokenizer", "expected"),
    [(None, ["a,b", "c"]), ("characters", list("a,bc")), (lambda text: text.split(","), ["a", "b c"])],
)
def test_lowercase_applies_with_any_tokenizer(tokenizer, expected):
    assert list(Corpus.from_file(io.StringIO("A,B C"), tokenizer=tokenizer, lowercase=True)) == [expected]


def test_unknown_tokenizer_raises_value_error():
    with pytest.raises(ValueError, match="tokenizer='word' must be .*'words'"):
        Corpus.from_sentences(["a"], tokenizer="word")


def test_prose_warning_names_the_word_tokenizer():
    text = "The King spoke, and the king, too. Long live the king.\n" * 3
    with pytest.warns(UserWarning, match='tokenizer="words"'):
        assert "king," in Corpus.from_file(io.StringIO(text)).keys
    with pytest.warns(UserWarning, match='tokenizer="words"'):
        Corpus.from_file(io.StringIO(text), lowercase=True)
    Corpus.from_file(io.StringIO(text), tokenizer="whitespace")
    Corpus.from_file(io.StringIO(text.replace(",", " ,").replace(".", " .")))


@pytest.mark.parametrize(
    ("model_class", "query_model"),
    [
        (Word2Vec, lambda model, texts: model.held_out_loss(texts)),
        (Word2Vec, lambda model, texts: model.update(texts).wv.vectors),
        (Word2Vec, lambda model, texts: model.predict_output_word(texts[0])),
        (Doc2Vec, lambda model, texts: model.infer_vectors(texts)),
        (Doc2Vec, lambda model, texts: model.infer_vector(texts[0])),
        (Doc2Vec, lambda model, texts: model.update([TaggedDocument(texts[0], ["new"])]).dv["new"]),
        (LSA, lambda model, texts: model.transform(pd.Series(texts))),
        (LDA, lambda model, texts: model.transform(texts)),
        (PMIVectors, lambda model, texts: model.sentence_vector(texts[0])),
        (Phrases, lambda model, texts: model.freeze()[texts[0]]),
    ],
)
def test_saved_model_applies_its_tokenizer(tmp_path, model_class, query_model):
    Corpus.from_sentences(PROSE, tokenizer="words", lowercase=True).save(tmp_path / "corpus")
    options = {} if model_class is Phrases else SMALL
    model_class(tmp_path / "corpus", **options).save(tmp_path / "model")
    reference = model_class(SENTENCES, **options)
    with pytest.raises(TypeError, match="tokenizer="):
        query_model(reference, PROSE)
    expected = query_model(reference, SENTENCES)
    np.testing.assert_equal(query_model(copy.deepcopy(model_class.load(tmp_path / "model")), PROSE), expected)


def test_model_applies_its_tokenizer_to_files(tmp_path):
    (path := tmp_path / "prose.txt").write_text("\n".join(PROSE))
    corpus = Corpus.from_file(path, tokenizer="words", lowercase=True)
    model = Word2Vec(corpus, validation=path, epochs=1, **SMALL)
    assert model.history[0]["validation_loss"] == model.held_out_loss(SENTENCES)
    assert set(model.update(path).wv) == set(corpus.keys)
    lsa = LSA(corpus, **SMALL)
    np.testing.assert_array_equal(lsa.transform(path), lsa.document_vectors)
    assert model.fit(SENTENCES).tokenizer is None


def test_unsplit_text_as_a_token_raises_value_error():
    text = " ".join(SENTENCES[0])
    documents, lsa, pmi = (model_class(SENTENCES, **SMALL) for model_class in (Doc2Vec, LSA, PMIVectors))
    for call in (
        lambda: documents.infer_vector([text]),
        lambda: documents.infer_vectors([[text]]),
        lambda: documents.predict_output_word([text]),
        lambda: documents.wv.get_mean_vector([text]),
        lambda: lsa.transform(np.array([[text]])),
        lambda: pmi.keywords([text]),
        lambda: TextVectorizer(lsa.wv).fit(SENTENCES).transform([[text]]),
        lambda: Phrases(Corpus.from_sentences(PROSE, tokenizer="words", lowercase=True))[[text, text]],
        lambda: LDA([[text]] * 9),
        lambda: Doc2Vec([TaggedDocument([text], [0])], min_count=1),
    ):
        with pytest.raises(ValueError, match="whole text.*tokenizer="):
            call()
    assert not documents.infer_vector(["oat milk"]).any()


def make_identity_vectors(keys):
    return KeyedVectors.from_arrays(keys, np.eye(len(keys)))


def test_vectorizer_keeps_words_with_marks_whole():
    keys = ["किसान", "पानी", "İzmir".lower(), "cafe\u0301", "cafe"]
    texts = ["किसान।", "पानी", "İzmir!", "Cafe\u0301", "Cafe"]
    np.testing.assert_array_equal(TextVectorizer(make_identity_vectors(keys)).fit_transform(texts), np.eye(5))


def test_vectorizer_finds_cased_keys():
    vectors, texts = make_identity_vectors(["Paris", "paris", "the"]), ["Paris.", "paris", "The"]
    np.testing.assert_array_equal(TextVectorizer(vectors).fit_transform(texts), np.eye(3))
    assert TextVectorizer(vectors, lowercase=True).fit_transform(texts)[0].tolist() == [0, 1, 0]
    weights = TextVectorizer(vectors, weighting="frequency", smoothing=1).fit(["The the"]).weights_
    assert weights.tolist() == [1, 1, 0.5]


def test_vectorizer_reads_one_column():
    vectorizer = TextVectorizer(**SMALL).fit(PROSE)
    for column in (np.array(PROSE)[:, None], np.array(PROSE, object)[:, None], pd.DataFrame({"a": PROSE})):
        np.testing.assert_array_equal(vectorizer.transform(column), vectorizer.transform(SENTENCES))


def test_vectorizer_segments_or_refuses_unspaced_text():
    texts = make_unspaced_texts(300)
    with pytest.raises(ValueError, match="tokenizer="):
        TextVectorizer(**SMALL).fit(texts)
    vectorizer = TextVectorizer(tokenizer="segmenter", **SMALL)
    means = vectorizer.fit_transform(texts)
    assert means.any(axis=1).all()
    np.testing.assert_array_equal(copy.deepcopy(vectorizer).transform(texts[:1]), means[:1])
    with_segmenter = clone(TextVectorizer(tokenizer=WordSegmenter().fit(texts), **SMALL))
    np.testing.assert_array_equal(with_segmenter.fit_transform(texts), means)
