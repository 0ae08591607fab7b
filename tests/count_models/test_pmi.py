import numpy as np
import pytest
from helpers import compute_topic_purity, make_topic_sentences
from hypothesis import given
from hypothesis import strategies as st

from minent import Corpus, PMIVectors, _core
from minent.count_models.pmi import count_cells
from minent.utils.arrays import allocate_padded_matrix


@given(
    st.lists(st.lists(st.integers(0, 9), max_size=30), min_size=1),
    st.integers(1, 12),
    st.sampled_from([200, 1e9]),
)
def test_count_cells_matches_reference_implementation(sentences, window, memory_limit):
    sentences = [*sentences, [0, 1] * 70]
    corpus = Corpus.from_sentences(sentences)
    keys, counts = PMIVectors(min_count=3)._select_vocabulary(corpus, 1)
    cooccurrences = np.zeros((len(keys),) * 2)
    for sentence in sentences:
        rows = [keys.index_by_key[word] for word in sentence if word in keys.index_by_key]
        for index, row in enumerate(rows):
            np.add.at(
                cooccurrences[row],
                rows[max(index - window, 0) : index] + rows[index + 1 : index + 1 + window],
                1,
            )
    cells, total = count_cells(corpus, keys, counts, window, memory_limit, 2)
    i, j = cells["first"], cells["second"]
    assert sorted(zip(i, j, strict=True)) == list(zip(*np.triu(cooccurrences, 1).nonzero(), strict=True))
    joint_probabilities = cooccurrences / cooccurrences.sum()
    assert cells["target"] + np.log(total) == pytest.approx(
        np.log(joint_probabilities[i, j] / joint_probabilities.sum(1)[i] / joint_probabilities.sum(1)[j]),
        abs=1e-5,
    )
    assert cells["weight"] == pytest.approx(np.minimum(cooccurrences[i, j] / 100, 1) ** 0.75)


@pytest.mark.parametrize("size", [1, 16, 21])
def test_fit_cells_matches_float64(isa, size):
    corpus = Corpus.from_sentences([["a", "b", "c", "a", "d"]] * 40)
    cells, total = count_cells(corpus, corpus.key_table, corpus.counts, 2, 1e9, 1)
    vectors, squared_gradient_sums = np.random.default_rng(0).normal(size=(4, size)), np.ones((4, size))
    rows, loss = allocate_padded_matrix(4, 64), 0
    rows[:, :size], rows[:, 32:] = vectors, 1
    for i, j, target, weight in cells.tolist():
        error = vectors[i] @ vectors[j] - target - np.log(total)
        gradients, loss = weight * error * vectors[[j, i]], loss + weight * error**2 / 2
        squared_gradient_sums[[i, j]] += gradients**2
        vectors[[i, j]] -= 0.1 * gradients / np.sqrt(squared_gradient_sums[[i, j]])
    assert _core.fit_cells(cells, rows, size, np.log(total), 0.1, 0, 1) == pytest.approx(loss, rel=3e-3)
    assert rows[:, :size] == pytest.approx(vectors, abs=1e-3)
    assert not rows[:, size:32].any()


def test_saved_model_separates_topics_and_ranks_keywords(tmp_path):
    sentences = [["the", *sentence[:6], "of", *sentence[6:]] for sentence in make_topic_sentences(1500)]
    PMIVectors(sentences, vector_size=10, epochs=30).save(tmp_path / "model")
    model = PMIVectors.load(tmp_path / "model")
    assert compute_topic_purity(model.wv.subset(key for key in model.wv if key[1].isdigit())) > 0.95
    assert {key for key, _ in model.keywords([*sentences[0], "unknown"])[-2:]} == {"the", "of"}
    assert model.sentence_vector(["of", "of", "?"]) == pytest.approx(2 * model.wv["of"])
    assert model.history[-1]["loss"] < 0.2 * model.history[0]["loss"]
    with pytest.raises(ValueError, match="two different words"):
        PMIVectors([["a"] * 9])
