import copy
import pickle

import numpy as np
import pytest
from helpers import make_topic_sentences
from hypothesis import given
from hypothesis import strategies as st

from minent import KeyedVectors, Word2Vec

KEYS = ["elm", "oak", "fig", "fern", "zero"]
VECTORS = np.array([[1, 0], [3, 1], [0, 1], [-1, 0.1], [0, 0]], np.float32)


@pytest.fixture
def wv():
    return KeyedVectors.from_arrays(KEYS, VECTORS)


def test_queries_reflect_vector_modifications(wv):
    def get_nearest_key():
        assert wv.neighbors(["elm"], topn=1)[0][0, 0] == wv.get_index(wv.most_similar("elm")[0][0])
        assert wv.rank("elm", wv.most_similar("elm")[0][0]) == 1
        return wv.most_similar("elm")[0][0]

    assert get_nearest_key() == "oak"
    wv["moss"] = [9, 1]
    assert get_nearest_key() == "moss"
    wv["fig"] = [50, 1]
    assert get_nearest_key() == "fig"
    wv.vectors = np.array([[1, 0], [0, 1], [0, 1], [2, 0], [0, 1], [0, 1]])
    assert get_nearest_key() == "fern"


def test_queries_reflect_further_training():
    model = Word2Vec(make_topic_sentences(), epochs=1)
    before = model.wv.most_similar("t0w0")
    model.train(make_topic_sentences())
    rebuilt = KeyedVectors.from_arrays(model.wv.index_to_key, model.wv.vectors)
    assert before != model.wv.most_similar("t0w0") == rebuilt.most_similar("t0w0")


def test_vectors_are_read_only_and_copied_on_assignment(wv):
    for view in (wv.vectors, wv["elm"], wv.norms):
        with pytest.raises(ValueError, match="read-only"):
            view[0] = 5
    source_array = VECTORS.copy()
    wv.vectors = source_array
    source_array[:] = 7
    assert np.array_equal(wv.vectors, VECTORS)


@given(
    st.lists(
        st.tuples(st.sampled_from([*"abcdefgh", -1, 2**40]), st.integers(-9, 9)), min_size=1, max_size=40
    )
)
def test_assignment_matches_dict_semantics(assignments):
    wv, expected = KeyedVectors(2), {}
    for key, value in assignments:
        wv[key] = expected[key] = [value, 1]
        wv.set_vecattr(key, "last", value / 2 if value % 2 else value)
        assert wv.vectors.flags.c_contiguous
    for instance in (wv, pickle.loads(pickle.dumps(wv))):
        assert list(instance) == list(expected)
        assert instance.vectors.tolist() == list(expected.values())
        assert [instance.get_vecattr(key, "last") for key in instance] == [
            v / 2 if v % 2 else v for v, _ in expected.values()
        ]


def test_zero_vector_gives_finite_results(wv):
    results = [
        wv.similarity("zero", "elm"),
        wv.n_similarity(["zero"], ["elm"]),
        wv.relative_cosine_similarity("zero", "elm"),
        *wv.distances("zero"),
        *wv.distances("elm", ["zero"]),
        *wv.get_normed_vectors().ravel(),
        *wv.get_mean_vector(["zero"], post_normalize=True),
        *wv.neighbors(topn=4)[1].ravel(),
        *(
            score
            for query_method in (wv.most_similar, wv.most_similar_cosmul)
            for key in KEYS
            for _, score in query_method(key)
        ),
        *(score for score, _ in wv.rank_by_centrality(KEYS)),
    ]
    assert np.isfinite(results).all()
    assert dict(wv.most_similar("elm"))["zero"] == 0


def test_integer_is_row_index_only_with_string_keys(wv):
    assert wv[1].tolist() == wv["oak"].tolist()
    wv[1] = [5, 5]
    assert (len(wv), wv["oak"].tolist()) == (5, [5, 5])
    wv.add_vector(10, [1, 1])
    assert 1 not in wv
    with pytest.raises(KeyError):
        wv.most_similar(1)
    assert wv[np.int64(10)].tolist() == [1, 1]


@pytest.mark.parametrize(("missing_key", "suggestion"), [("ferm", "fern"), ("OAK", "oak")])
def test_missing_key_error_suggests_spelling(wv, missing_key, suggestion):
    with pytest.raises(KeyError, match=f"'{missing_key}' not present; did you mean '{suggestion}'"):
        wv[missing_key]


def test_get_vectors_and_subset_select_rows(wv):
    assert wv.get_vectors(["fig", "moss"], default=9).tolist() == [[0, 1], [9, 9]]
    assert wv[[]].shape == (0, 2)
    wv.set_vecattr("fig", "kind", "fruit")
    subset = wv.subset(["fig", "elm", "fig"])
    assert (subset.index_to_key, subset.vectors.tolist()) == (["fig", "elm"], [[0, 1], [1, 0]])
    assert subset.get_vecattr("fig", "kind") == "fruit"


@pytest.mark.parametrize("keys", [None, ["w7", "w300", "w7"]])
@pytest.mark.parametrize("among", [None, range(0, 400, 3), [7, 8], []])
@pytest.mark.parametrize("min_similarity", [None, 0.7])
def test_neighbors_match_brute_force(keys, among, min_similarity):
    names, vectors = (
        [f"w{i}" for i in range(400)],
        np.random.default_rng(0).normal(size=(400, 8)).astype("f4"),
    )
    wv = KeyedVectors.from_arrays(names, vectors)
    options = {
        "topn": 5,
        "min_similarity": min_similarity,
        "among": None if among is None else [names[i] for i in among],
    }
    indices, similarities = wv.neighbors(keys, **options)

    unit_vectors = vectors / np.linalg.norm(vectors.astype(float), axis=1, keepdims=True)
    rows = []
    for query_index, row in enumerate(range(400) if keys is None else map(names.index, keys)):
        cosines = unit_vectors @ unit_vectors[row]
        candidates = [
            i
            for i in (range(400) if among is None else among)
            if i != row and cosines[i] >= (min_similarity or -2)
        ]
        expected_indices = sorted(candidates, key=lambda i: -cosines[i])[:5]
        assert indices[query_index].tolist() == expected_indices + [wv.NO_NEIGHBOR] * (
            5 - len(expected_indices)
        )
        np.testing.assert_allclose(
            similarities[query_index],
            [*cosines[expected_indices], *[np.nan] * (5 - len(expected_indices))],
            atol=1e-6,
        )
        rows += [(names[row], names[i], pytest.approx(cosines[i], abs=1e-6)) for i in expected_indices]
    assert list(wv.neighbor_rows(keys, **options)) == rows


def test_no_neighbor_sentinel_raises_index_error(wv):
    with pytest.raises(IndexError):
        wv.vectors[wv.neighbors(topn=9)[0]]


@pytest.mark.parametrize(
    ("modify", "message"),
    [
        (lambda wv: wv.add_vectors(["a", "a"], VECTORS[:2]), "twice"),
        (lambda wv: wv.add_vectors(["a"], [[1, 2, 3]]), "shape"),
        (lambda wv: wv.add_vectors(["elm", "a"], [[5, 5], [1, np.nan]], replace=True), "NaN at row 1"),
        (lambda wv: wv.add_vectors(["a"], [[1, 2]], {"count": [1, 2]}), "extras"),
        (lambda wv: setattr(wv, "vectors", VECTORS[:2]), "shape"),
    ],
)
def test_invalid_modification_raises_and_preserves_state(wv, modify, message):
    with pytest.raises(ValueError, match=message):
        modify(wv)
    assert wv.index_to_key == KEYS
    assert np.array_equal(wv.vectors, VECTORS)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffelm,oak,9.5\r\nelm,fig,4\r\n,,\r\nelm,fern,1\r\n",
        "Trees\n\nWord 1;Word 2;Score\nELM;Oak;9,5\nelm;fig;4\nelm;fern;1",
        '"elm","oak","9.5"\n"elm","fig","4"\n"elm","fern","1"\n',
        "elm  oak 9.5\nelm fig 4 \nelm fern 1\n",
    ],
)
def test_evaluate_word_pairs_accepts_csv_dialects(wv, tmp_path, text):
    (tmp_path / "clean").write_text("elm\toak\t9.5\nelm\tfig\t4\nelm\tfern\t1\n")
    (tmp_path / "saved").write_bytes(text.encode())
    assert (
        wv.evaluate_word_pairs(tmp_path / "saved")[0][0] == wv.evaluate_word_pairs(tmp_path / "clean")[0][0]
    )


def test_malformed_evaluation_file_error_names_line(wv, tmp_path):
    (tmp_path / "file").write_text("elm oak 1\nelm fig\n")
    with pytest.raises(ValueError, match="line 2"):
        wv.evaluate_word_pairs(tmp_path / "file")
    with pytest.raises(ValueError, match="line 1.*four words"):
        wv.evaluate_word_analogies(tmp_path / "file")
    (tmp_path / "file").write_text("elm,fig,NaN\nelm,oak,1\nelm,fern,2\n")
    with pytest.raises(ValueError, match="line 1"):
        wv.evaluate_word_pairs(tmp_path / "file")


def test_keys_are_immutable_and_copies_are_independent(wv):
    for modify in (wv.index_to_key.sort, lambda: wv.key_to_index.pop("elm"), lambda: wv.subset(wv.norms > 1)):
        with pytest.raises(TypeError):
            modify()
    copied = copy.copy(wv)
    copied["elm"] = [7, 7]
    assert wv["elm"].tolist() == [1, 0]
    assert pickle.loads(pickle.dumps(wv.index_to_key)) == KEYS


def test_integer_array_is_query_vector(wv):
    assert wv.most_similar(np.array([3, 1]), topn=1)[0][0] == "oak"


def test_varying_restrict_vocab_matches_brute_force():
    matrix = np.random.default_rng(0).normal(size=(9000, 60)).astype(np.float32)
    wv = KeyedVectors.from_arrays(range(9000), matrix)
    cosines = matrix.astype(float) @ matrix[8999] / np.linalg.norm(matrix.astype(float), axis=1)
    for end in (1700, 1701, 3402, 2000, 8999):
        neighbor_keys = [key for key, _ in wv.most_similar(8999, restrict_vocab=end)]
        assert neighbor_keys == np.argsort(-cosines[:end])[:10].tolist()


def test_tied_similarities_are_ordered_by_row_index():
    wv = KeyedVectors.from_arrays(range(40_000), np.arange(1, 40_001)[:, None] * [1, 2, 3])
    assert [key for key, _ in wv.most_similar(7, topn=4)] == [0, 1, 2, 3]


def test_evaluation_keeps_dotless_i_distinct(tmp_path):
    wv = KeyedVectors.from_arrays(["kir", "kır", "ot", "izmir"], np.array([[1, 0], [0, 1], [0, 1], [1, 1]]))
    (path := tmp_path / "pairs.tsv").write_text("kır\tot\t9\nkir\tot\t1\nİzmir\tot\t5\n", "utf-8")
    _, spearman, missing_percent = wv.evaluate_word_pairs(path)
    assert (spearman[0], missing_percent) == (1, 0)


def test_missing_key_error_names_normalization():
    with pytest.raises(KeyError, match="normalization.*'NFD'"):
        KeyedVectors.from_arrays(["cafe\u0301"], np.ones((1, 2)))["caf\u00e9"]
