import numpy as np
import pytest
from helpers import compute_topic_purity, make_topic_sentences
from scipy.sparse import csr_array
from scipy.special import digamma
from sklearn.feature_extraction.text import TfidfVectorizer

from minent import LDA, LSA, PLSA, KeyedVectors
from minent.cli import main
from minent.count_models.topic_factors import TopicConfig, TopicFactor
from minent.utils.arrays import copy_padded_matrix

TEXTS, NEW_TEXTS = make_topic_sentences(300, 30), make_topic_sentences(50, 30, seed=1)


@pytest.mark.parametrize("model_class", [PLSA, LDA])
@pytest.mark.parametrize("topic_count", [1, 7, 16, 35])
def test_em_updates_match_float64(isa, model_class, topic_count):
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.6, (9, 50)) * (np.arange(9) > 0)[:, None]
    word_weights, weights = rng.gamma(0.5, size=(50, topic_count)) + 0.01, np.ones((9, topic_count))
    config = TopicConfig(topic_count, 0.1, 0.1, model_class is LDA, 1, resets_documents=False, thread_count=2)
    factor = TopicFactor(csr_array(counts), 0.1, config)
    factor.reset_weights()
    for _ in range(3):
        factor.refine_weights(copy_padded_matrix(word_weights), 1)
        totals = 0.1 + weights * (counts / (weights @ word_weights.T) @ word_weights)
        weights = np.exp(digamma(totals)) if model_class is LDA else totals
    assert factor.totals == pytest.approx(totals, rel=5e-4)
    assert factor.weights == pytest.approx(weights, rel=5e-3)


@pytest.mark.parametrize("model_class", [PLSA, LDA])
def test_fit_recovers_synthetic_topics(model_class):
    model = model_class(TEXTS, vector_size=8)
    assert model.topic_words.sum(axis=1) == pytest.approx(1)
    assert {words[0][0][:2] for words in model.topics(3) if len({key[:2] for key, _ in words}) == 1} == {
        f"t{i}" for i in range(5)
    }
    assert 10 < model.perplexity(NEW_TEXTS) < 11.5  # each topic has ten words
    assert np.array_equal(model_class(TEXTS, vector_size=8, workers=1).topic_words, model.topic_words)


def test_lsa_matches_exact_svd():
    model = LSA(TEXTS, vector_size=5, min_count=1)
    X = (
        TfidfVectorizer(analyzer=list, sublinear_tf=True, vocabulary=list(model.wv))
        .fit_transform(TEXTS)
        .toarray()
    )
    U, S, Vt = np.linalg.svd(X, full_matrices=False)
    assert np.abs(model.document_vectors) == pytest.approx(np.abs(U[:, :5] * S[:5]), abs=1e-3)
    assert np.abs(model.wv.vectors) == pytest.approx(np.abs(Vt[:5].T * S[:5]), abs=1e-2)
    with pytest.raises(ValueError, match="at most 50"):
        LSA(TEXTS)


@pytest.mark.parametrize("model_class", [LSA, PLSA, LDA])
def test_saved_model_transforms_consistently(tmp_path, model_class):
    texts = [[], *TEXTS, ["rare"]]
    model_class(texts, vector_size=8, stop_words=["t0w0"]).save(tmp_path / "model")
    model = model_class.load(tmp_path / "model")
    assert ("t0w0" in model.wv, len(model.wv)) == (False, 49)
    assert compute_topic_purity(model.wv) > 0.85
    assert model.document_vectors.shape == (302, 8)
    assert np.isfinite(model.document_vectors).all()
    assert model.transform(texts[:9]) == pytest.approx(model.document_vectors[:9], abs=1e-5)
    with pytest.raises(RuntimeError, match="call fit"):
        model_class().transform(TEXTS)


@pytest.mark.parametrize("model_name", ["pmi", "lsa", "plsa", "lda"])
def test_cli_trains_count_model(tmp_path, monkeypatch, capsys, model_name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "texts").write_text("\n".join(map(" ".join, TEXTS)))
    arguments = f"train --model {model_name} -train texts -size 6 -output v.txt --save-model m".split()
    assert main(arguments) == 0
    assert np.array_equal(KeyedVectors.load_word2vec_format("v.txt").vectors, KeyedVectors.load("m").vectors)
    assert main([*arguments, "-negative", "3"]) == 1
    assert "--negative does not apply" in capsys.readouterr().err


def test_lsa_components_beyond_rank_are_zero(isa):
    model = LSA([["a", "b", "c"], ["d", "e", "e"]] * 20, vector_size=4)
    assert np.linalg.norm(model.components, axis=1) == pytest.approx([1, 1, 0, 0], abs=1e-4)
    assert np.linalg.norm(model.document_vectors, axis=1) == pytest.approx(1, abs=1e-4)
