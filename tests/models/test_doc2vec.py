import pickle

import numpy as np
import pytest
from helpers import compute_topic_purity, make_topic_sentences
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from minent import Doc2Vec, KeyedVectors, TaggedDocument, TextVectorizer
from minent.corpus.documents import Documents

TEXTS, NEW_TEXTS = make_topic_sentences(300, 40), make_topic_sentences(40, 40, seed=1)
MODEL_OPTIONS = [
    {"dm": 0},
    {"dm": 0, "dbow_words": 1},
    {"dm": 1},
    {"dm": 1, "dm_mean": 0},
    {"dm": 0, "hs": 1, "negative": 0},
]
SMALL_OPTIONS = {"vector_size": 20, "sample": 0, "epochs": 20}


def get_topic_labels(texts):
    return np.array([text[0][:2] for text in texts])


@pytest.mark.parametrize("options", MODEL_OPTIONS)
def test_trained_and_inferred_vectors_cluster_by_topic(options, isa):
    model = Doc2Vec(TEXTS, **SMALL_OPTIONS, **options)
    assert (
        get_topic_labels(TEXTS)[model.dv.neighbors(topn=1)[0][:, 0]] == get_topic_labels(TEXTS)
    ).mean() > 0.95
    initial_weights = [
        matrix.tobytes() for matrix in (model.wv.vectors, model.dv.vectors, model.syn1neg, model.syn1)
    ]
    inferred = model.infer_vectors([*NEW_TEXTS, [], ["unknown"]])
    assert initial_weights == [
        matrix.tobytes() for matrix in (model.wv.vectors, model.dv.vectors, model.syn1neg, model.syn1)
    ]
    assert not inferred[-2:].any()
    nearest_tags = [model.dv.most_similar(vector, topn=1)[0][0] for vector in inferred[:-2]]
    assert (get_topic_labels(TEXTS)[nearest_tags] == get_topic_labels(NEW_TEXTS)).mean() > 0.9
    assert all(np.array_equal(model.infer_vector(NEW_TEXTS[i]), inferred[i]) for i in (7, 0, 7))
    if model.dbow:
        assert (compute_topic_purity(model.wv) > 0.9) == bool(model.dbow_words)


def test_dbow_inference_matches_gradient_descent():
    model = Doc2Vec([["a"], ["b"]], dm=0, hs=1, negative=0, min_count=1, **SMALL_OPTIONS)
    node, sign = (
        model.syn1[0].astype(float),
        2 * (model._weights.output.tree[model.wv.get_index("a")] % 2) - 1,
    )
    expected = np.zeros(20)
    for _ in range(3):
        expected += 0.5 * sign * node / (1 + np.exp(sign * expected @ node))
    assert model.infer_vector(["a"], alpha=0.5, min_alpha=0.5, epochs=3) == pytest.approx(expected, rel=1e-4)


def test_tags_support_sharing_saving_and_update(tmp_path):
    documents = (TaggedDocument(text, [f"doc{i}", text[0][:2]]) for i, text in enumerate(TEXTS))
    Doc2Vec(documents, dm=0, **SMALL_OPTIONS).save(tmp_path / "model")
    model = Doc2Vec.load(tmp_path / "model")
    assert len(model.dv) == 305
    assert model.dv.most_similar_to_given("doc0", [f"t{i}" for i in range(5)]) == TEXTS[0][0][:2]
    assert np.array_equal(model["doc0"], model.dv["doc0"])
    vector_before_update = model.infer_vector(NEW_TEXTS[0])
    model.update([TaggedDocument([*NEW_TEXTS[0], *["fig"] * 5], ["late"])])
    assert model.dv.index_to_key[-1] == "late"
    assert not np.array_equal(model.infer_vector(NEW_TEXTS[0]), vector_before_update)
    assert np.array_equal(
        pickle.loads(pickle.dumps(model)).infer_vector(NEW_TEXTS[0]), model.infer_vector(NEW_TEXTS[0])
    )


def test_blank_lines_preserve_document_indices(tmp_path):
    texts = [[], *TEXTS[:50], [], *TEXTS[50:]]
    (path := tmp_path / "texts").write_text("\n".join(map(" ".join, texts)))
    from_file, from_lists = Doc2Vec(corpus_file=path, workers=1), Doc2Vec(texts, workers=1)
    assert list(from_file.dv) == list(range(302))
    assert np.array_equal(from_file.dv.vectors, from_lists.dv.vectors)


@pytest.mark.parametrize(
    ("documents", "options", "message"),
    [
        ([TaggedDocument(["a"], "doc1")], {}, "give a list"),
        ([TaggedDocument("a b", [0])], {}, "split"),
        ([TaggedDocument(["a"], [0]), ["b"]], {}, "some have none"),
        (TEXTS, {"dm_concat": 1}, "dm_concat"),
        (TEXTS, {"validation": NEW_TEXTS}, "no held-out loss"),
    ],
)
def test_invalid_input_raises_type_or_value_error(documents, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Doc2Vec(documents, **options)


def test_text_vectorizer_computes_weighted_means():
    wv = KeyedVectors.from_arrays(["the", "fig"], [[1, 0], [0, 1]])
    texts = ["The fig, the end", "", ["the"]]
    assert TextVectorizer(wv).fit_transform(texts) == pytest.approx(
        np.array([[2 / 3, 1 / 3], [0, 0], [1, 0]])
    )
    weights = np.array([2 * 0.1 / (0.1 + 3 / 5), 0.1 / (0.1 + 1 / 5)])
    weighted = TextVectorizer(wv, weighting="frequency", smoothing=0.1).fit(texts)
    assert weighted.transform(texts)[0] == pytest.approx(weights / weights.sum())


def test_text_vectorizer_supports_grid_search():
    pipeline = make_pipeline(TextVectorizer(), LogisticRegression())
    grid = {"textvectorizer__weighting": ["mean", "frequency"], "textvectorizer__vector_size": [8, 16]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(list(map(" ".join, TEXTS)), get_topic_labels(TEXTS))
    assert search.score(list(map(" ".join, NEW_TEXTS)), get_topic_labels(NEW_TEXTS)) == 1


def test_tokenizer_returning_string_raises_type_error(tmp_path):
    (tmp_path / "text").write_text("The owl\n")
    with pytest.raises(TypeError, match="list of tokens"):
        Documents.from_files(tmp_path / "text", 1, tokenizer=str.lower)
