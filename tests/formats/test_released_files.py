"""Files that release 0.4.0 saved must open, and give the answers that it gave.

Running this file under 0.4.0 wrote the fixtures. Do not run it under a later release.
"""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import minent

FIXTURES = Path(__file__).parent.parent / "fixtures" / "0.4.0"
RANDOM = np.random.RandomState(0)
SENTENCES = [
    [f"t{topic}w{word}" for word in RANDOM.randint(4, size=8)] for topic in RANDOM.randint(3, size=90)
]
NEW_SENTENCES = [[*sentence, "quince"] for sentence in SENTENCES[:30]]
BASKETS = [[int(word[1] + word[3]) for word in sentence] for sentence in SENTENCES]
DOCUMENTS = [minent.TaggedDocument(words, [f"d{number % 9}"]) for number, words in enumerate(SENTENCES)]
EDGES = RANDOM.randint(12, size=(40, 2))
POINTS = RANDOM.normal(size=(30, 4)).astype("f4")
OPTIONS = {"vector_size": 6, "workers": 1, "sample": 0}


class InterruptAfter:
    def __init__(self, epoch_count):
        self.epoch_count = epoch_count

    def on_epoch_end(self, model):
        if len(model.history) == self.epoch_count:
            raise KeyboardInterrupt


def query_vectors(wv):
    distances = wv.distances(wv.index_to_key[1]).tolist()  # the order of neighbors is arbitrary at near ties
    attributes = {name: values.tolist() for name, values in wv.expandos.items()}
    return [wv.index_to_key, wv.metric, wv.vectors.tolist(), attributes, distances]


def query_embedding_model(model):
    names = ("alpha", "epochs", "window", "sg", "hs", "negative", "geometry", "tied", "comment", "workers")
    records = ("history", "train_count", "corpus_count", "corpus_total_words", "running_training_loss")
    weights = [model.syn1neg.tolist(), model.syn1.tolist(), model.biases.tolist()]
    return [query_vectors(model.wv), weights, [getattr(model, name) for name in names + records]]


def query_count_model(model):
    return [query_vectors(model.wv), model.document_vectors.tolist(), model.transform(SENTENCES[:3]).tolist()]


def query_map(model):
    placed = model.transform(POINTS[:3]).tolist()
    return [model.embedding_.tolist(), model.kl_divergence_, model.n_iter_, model.affinities_.nnz, placed]


def query_phrases(model):
    return [type(model).__name__, model.export_phrases(), model[SENTENCES[0]]]


def create_keyed_vectors():
    wv = minent.KeyedVectors.from_arrays(["elm", "sea salt", "榆", 2**40, -3], POINTS[:5])
    wv.set_vecattr("榆", "count", 4)
    wv.set_vecattr("elm", "kind", "tree")
    return wv


# Each file's class, how 0.4.0 created the object, and the queries whose answers are recorded.
CASES = {
    "vectors": ("KeyedVectors", create_keyed_vectors, query_vectors),
    "corpus": (
        "Corpus",
        lambda: minent.Corpus.from_sentences(SENTENCES),
        lambda corpus: [list(corpus), corpus.keys, corpus.counts.tolist()],
    ),
    "word2vec": (
        "Word2Vec",
        lambda: minent.Word2Vec(SENTENCES, hs=1, comment="两", **OPTIONS).update(NEW_SENTENCES),
        lambda model: [query_embedding_model(model), model.predict_output_word(["t0w0"], topn=3)],
    ),
    "euclidean": (
        "Word2Vec",
        lambda: minent.Word2Vec(SENTENCES, geometry="euclidean", tied=True, **OPTIONS),
        query_embedding_model,
    ),
    "item2vec": (
        "Item2Vec",
        lambda: minent.Item2Vec(BASKETS, ordered=True, epochs=3, **OPTIONS),
        lambda model: [query_embedding_model(model), model.ordered, model.recommend([10, 11], topn=2)],
    ),
    "node2vec": (
        "Node2Vec",
        lambda: minent.Node2Vec(EDGES, q=0.5, walk_length=9, **OPTIONS),
        lambda model: [query_embedding_model(model), model.q, model.walk_length],
    ),
    "doc2vec": (
        "Doc2Vec",
        lambda: minent.Doc2Vec(DOCUMENTS, epochs=3, **OPTIONS),
        lambda model: [query_embedding_model(model), query_vectors(model.dv), model.dm],
    ),
    "pmi": (
        "PMIVectors",
        lambda: minent.PMIVectors(SENTENCES, vector_size=4, epochs=3),
        lambda model: [query_vectors(model.wv), model.history, model.keywords(SENTENCES[0])],
    ),
    "lsa": ("LSA", lambda: minent.LSA(SENTENCES, vector_size=3), query_count_model),
    "plsa": ("PLSA", lambda: minent.PLSA(SENTENCES, vector_size=3, epochs=9), query_count_model),
    "lda": ("LDA", lambda: minent.LDA(SENTENCES, vector_size=3, epochs=9), query_count_model),
    "phrases": ("Phrases", lambda: minent.Phrases(SENTENCES, threshold=0.2), query_phrases),
    "frozen-phrases": ("Phrases", lambda: minent.Phrases(SENTENCES, threshold=0.2).freeze(), query_phrases),
    "tsne": ("TSNE", lambda: minent.TSNE(perplexity=5, max_iter=60).fit(POINTS), query_map),
    "sne": ("SNE", lambda: minent.SNE(perplexity=5, max_iter=60).fit(POINTS), query_map),
}


def compute_answers(name):
    class_name, _, query = CASES[name]
    return json.loads(json.dumps(query(getattr(minent, class_name).load(FIXTURES / f"{name}.minent"))))


def flatten_values(value):
    if isinstance(value, dict):
        return flatten_values(sorted(value.items()))
    return (
        [leaf for item in value for leaf in flatten_values(item)]
        if isinstance(value, list | tuple)
        else [value]
    )


@pytest.mark.parametrize("name", CASES)
def test_released_file_matches_recorded_results(name):
    expected = json.loads((FIXTURES / "answers.json").read_text(encoding="utf-8"))[name]
    expected_values = [
        pytest.approx(value, rel=1e-4, abs=1e-5) if isinstance(value, float) else value
        for value in flatten_values(expected)
    ]
    assert flatten_values(compute_answers(name)) == expected_values


@pytest.mark.parametrize(("name", "data"), [("fit", SENTENCES), ("update", NEW_SENTENCES)])
def test_unfinished_checkpoint_resumes(tmp_path, name, data):
    path = shutil.copy(FIXTURES / f"checkpoint-{name}.minent", tmp_path)
    expected = minent.Word2Vec.load(FIXTURES / f"checkpoint-{name}-finished.minent")
    model = minent.Word2Vec.load(path)
    frozen_vector = model.wv["t0w0"].copy()
    assert len(model.history) == len(expected.history) - 3

    model.resume(data)
    assert [record["alpha"] for record in model.history] == [record["alpha"] for record in expected.history]
    assert model.history[-1]["loss"] == pytest.approx(expected.history[-1]["loss"], rel=0.05)
    assert np.array_equal(model.wv["t0w0"], frozen_vector)
    assert minent.Word2Vec.load(path).history == model.history


def write_fixtures():
    for name, (_, create_object, _) in CASES.items():
        create_object().save(FIXTURES / f"{name}.minent")
    answers = {name: compute_answers(name) for name in CASES}
    (FIXTURES / "answers.json").write_text(json.dumps(answers) + "\n", encoding="utf-8")

    for name, data in (("fit", SENTENCES), ("update", NEW_SENTENCES)):
        path = FIXTURES / f"checkpoint-{name}.minent"
        model = minent.Word2Vec(
            hs=1, freeze=["t0w0"], checkpoint=path, callbacks=[InterruptAfter(2)], **OPTIONS
        )
        with suppress(KeyboardInterrupt):
            if name == "fit":
                model.fit(data)
            else:
                model.build_vocab(SENTENCES)
                model.train(SENTENCES)
                model.update(data, freeze=["t0w0"], callbacks=[InterruptAfter(7)])
        minent.Word2Vec.load(shutil.copy(path, FIXTURES / f"checkpoint-{name}-finished.minent")).resume(data)


if __name__ == "__main__":
    write_fixtures()
