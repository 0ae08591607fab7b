"""Every entry point uses or refuses a container's values, mask and index."""

import os
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import make_topic_sentences, run_python
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from minent import LDA, LSA, PLSA, TSNE, Corpus, Doc2Vec, KeyedVectors, Word2Vec, nearest_neighbors
from minent.plot import Map

POINTS = np.random.default_rng(0).standard_normal((12, 3))
KEYS = list("abcdefghijkl")
POINT_FUNCTIONS = {
    "TSNE": lambda X: TSNE(perplexity=3, max_iter=250, random_state=0).fit_transform(X),
    "nearest_neighbors": lambda X: nearest_neighbors(X, 2)[1],
    "from_arrays": lambda X: KeyedVectors.from_arrays(KEYS, X).vectors,
    "Map": lambda X: Map(X, clusters=2).positions,
}


@pytest.mark.parametrize("function", POINT_FUNCTIONS.values(), ids=POINT_FUNCTIONS)
def test_columns_of_vectors_are_matrices(function):
    rows = POINTS.tolist()
    for column in (
        pd.Series(list(POINTS)),
        pl.Series(rows),
        pl.Series(POINTS),
        pl.LazyFrame(POINTS),
        pa.chunked_array([rows[:5], rows[5:]]),
        pa.array(rows, pa.list_(pa.float64(), 3)),
        np.ma.array(POINTS),
    ):
        np.testing.assert_array_equal(function(column), function(POINTS))
    with pytest.raises(ValueError, match="row 11 .* has shape"):
        function(pd.Series([*POINTS[:-1], None]))


@pytest.mark.parametrize("function", POINT_FUNCTIONS.values(), ids=POINT_FUNCTIONS)
def test_masked_points_raise_value_error(function):
    masked = np.ma.masked_greater(POINTS, 1)
    for data in (masked, list(masked)):
        with pytest.raises(ValueError, match="masked"):
            function(data)


@pytest.mark.parametrize("function", [Corpus.from_ids, Word2Vec, LDA])
def test_masked_ids_raise_value_error(function):
    with pytest.raises(ValueError, match="masked.*pad=-1"):
        function(np.ma.masked_equal([[1, 2, 9], [2, 1, 3]], 9))


def test_mapping_of_keys_gives_their_rows():
    rows = {"fig": 2, "oak": 0, "tea": 1}
    for keys in (rows, pd.Series(rows)):
        assert KeyedVectors.from_arrays(keys, POINTS[:3])["fig"] == pytest.approx(POINTS[2])
        assert list(Corpus.from_ids([[2, 0]], keys=keys)) == [["fig", "oak"]]
    wv = KeyedVectors(3)
    wv[rows] = POINTS[:3]
    assert wv["fig"] == pytest.approx(POINTS[2])
    with pytest.raises(ValueError, match="rows 0 to 1"):
        KeyedVectors.from_arrays(Counter(fig=7, oak=3), POINTS[:2])
    with pytest.raises(TypeError, match="set"):
        KeyedVectors.from_arrays(set(rows), POINTS[:3])
    with pytest.raises(TypeError, match="items"):
        wv.most_similar({"fig": -1.0})


def test_indexed_vectors_are_matched_by_key():
    frame = pd.DataFrame(POINTS, KEYS)
    for keys, vectors in (
        (KEYS, frame[::-1]),
        (KEYS, dict(zip(KEYS[::-1], POINTS[::-1], strict=True))),
        (pd.Series(KEYS), pd.DataFrame(POINTS)[::-1]),
    ):
        assert KeyedVectors.from_arrays(keys, vectors)["a"] == pytest.approx(POINTS[0])


def test_indexed_attributes_are_matched_by_key():
    (wv := KeyedVectors(3)).add_vectors(["p", "q"], POINTS[:2], extras={"count": pd.Series({"q": 1, "p": 9})})
    assert wv.get_vecattr("p", "count") == 9


def test_arrow_and_numpy_strings_are_keys_and_tokens():
    sentences = [["a", "b"], [], ["b", "c"]]
    for column in (
        pa.array(sentences),
        pa.chunked_array([sentences[:1], sentences[1:]]),
        pl.Series(sentences),
    ):
        assert list(Corpus.from_sentences(column).iterate_documents()) == sentences
        assert len(Doc2Vec(column, min_count=1, sample=0).dv) == 3
    assert set(Word2Vec(np.array([["a", "b"]], np.dtypes.StringDType()), min_count=1, sample=0).wv) == {
        "a",
        "b",
    }
    for keys in (pa.array(KEYS), pa.chunked_array([KEYS]), np.array(KEYS, np.dtypes.StringDType())):
        assert KeyedVectors.from_arrays(keys, POINTS).index_to_key == KEYS
        assert Map(POINTS, keys, positions=POINTS[:, :2], clusters=2).labels == KEYS


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([Counter(a=3, b=1)], "elements"),
        ({("a", "b"): 2}, "values"),
        (sparse.eye_array(3), "no order"),
        (pl.LazyFrame({"a": [1]}), "table"),
    ],
)
@pytest.mark.parametrize("model_class", [Word2Vec, Doc2Vec])
def test_container_without_token_order_raises_type_error(model_class, data, message):
    with pytest.raises(TypeError, match=message):
        model_class(data, min_count=1)


def test_sets_give_the_same_model_for_any_hash_seed():
    code = """
import zlib
from minent import Item2Vec, Node2Vec
baskets = [{f"i{row * step % 23}" for step in range(1, 6)} for row in range(1, 23)]
edges = {(f"n{row}", f"n{row * row % 17}") for row in range(17)}
options = {"workers": 1, "seed": 1, "vector_size": 8, "epochs": 1}
for model in (
    Item2Vec(baskets, **options),
    Item2Vec(set(map(frozenset, baskets)), **options),
    Node2Vec(edges, **options),
    Node2Vec([set(edge) for edge in sorted(edges) if len(set(edge)) == 2], **options),
):
    print(model.wv.index_to_key, zlib.crc32(model.wv.vectors.tobytes()))
"""
    first, second = (
        run_python(code, env=os.environ | {"PYTHONHASHSEED": s}, check=True).stdout for s in "12"
    )
    assert first == second


@pytest.mark.parametrize("model_class", [LSA, PLSA, LDA])
def test_sparse_counts_give_the_model_of_their_tokens(model_class):
    vectorizer = CountVectorizer(analyzer=list)
    counts = vectorizer.fit_transform([*make_topic_sentences(80), []])
    options = {"vector_size": 5, "workers": 1}
    model = model_class(counts, **options)
    assert {key: model.wv.get_vecattr(key, "count") for key in model.wv} == dict(enumerate(counts.sum(0).A1))
    # A first document with every word gives both models the same order of equally frequent words.
    counts = sparse.vstack([np.ones((1, counts.shape[1]), int), counts])
    documents = [np.repeat(np.arange(len(row)), row) for row in counts.toarray()]
    model, expected = model_class(counts, **options), model_class(documents, **options)
    np.testing.assert_array_equal(model.document_vectors, expected.document_vectors)
    np.testing.assert_array_equal(model.transform(counts.tocsc()[:9]), expected.transform(documents[:9]))


def test_matrix_that_may_not_be_counts_raises_value_error():
    counts = np.random.default_rng(0).poisson(0.3, (40, 30))
    with pytest.raises(ValueError, match="sparse array.*Corpus.from_ids"):
        LDA(counts)
    with pytest.raises(ValueError, match="0.5 at row.*TF-IDF"):
        LDA(sparse.csr_array(counts > 0) / 2)
    with pytest.raises(ValueError, match="keys are strings"):
        LDA(make_topic_sentences(50), epochs=1).transform(sparse.csr_array(counts))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("magnitude", [1e-300, 1e30, 1e80, 1e150, 1e300])
def test_extreme_row_gives_correct_neighbors_or_an_error(metric, magnitude):
    points = np.random.default_rng(0).standard_normal((200, 5))
    expected_indices, expected_distances = nearest_neighbors(points, 3, metric=metric)
    extended = np.vstack([points, np.full(5, magnitude)])
    if magnitude > 1e100 and metric == "euclidean":
        with pytest.raises(ValueError, match="row 200"):
            nearest_neighbors(extended, 3, metric=metric)
        return
    indices, distances = nearest_neighbors(extended, 3, metric=metric)
    if metric == "cosine":
        assert distances[200] == pytest.approx(
            nearest_neighbors(points, 3, queries=np.ones((1, 5)), metric=metric)[1][0]
        )
    is_unaffected = (indices[:200] != 200).all(axis=1)
    assert is_unaffected.sum() > 150
    np.testing.assert_array_equal(indices[:200][is_unaffected], expected_indices[is_unaffected])
    np.testing.assert_allclose(distances[:200][is_unaffected], expected_distances[is_unaffected], atol=1e-12)


def test_columns_of_one_frame_are_matched_by_position():
    frame = pd.DataFrame({"id": [2, 0, 1, 3], "x": [20, 0, 10, 30], "y": 1})
    for table in (frame.sort_values("x"), frame.set_axis(list("abcd"))):
        for keys in (table["id"], table["id"].to_numpy()):
            assert KeyedVectors.from_arrays(keys, table[["x", "y"]])[2].tolist() == [20, 1]
    with pytest.raises(ValueError, match="only some of the keys"):
        KeyedVectors.from_arrays(list("abcz"), frame.set_axis(list("dcba")))
