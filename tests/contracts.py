"""The models that the contract tests cover. A new model needs one line in `CONTRACTS`."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from helpers import make_topic_sentences, make_unspaced_texts

import minent

SENTENCES = make_topic_sentences(120)
OTHER_SENTENCES = [
    [word.replace("w9", "new") for word in words] for words in make_topic_sentences(90, seed=1)
]
TAGGED, OTHER_TAGGED = (
    [minent.TaggedDocument(words, [f"{prefix}{index}"]) for index, words in enumerate(sentences)]
    for prefix, sentences in (("old", SENTENCES), ("new", OTHER_SENTENCES))
)
EDGES, OTHER_EDGES = np.random.default_rng(0).integers([[[30]], [[40]]], size=(2, 100, 2))
POINTS, OTHER_POINTS = np.random.default_rng(0).normal(size=(2, 40, 5)).astype("f4")
UNSPACED_TEXTS, OTHER_UNSPACED_TEXTS = make_unspaced_texts(99), make_unspaced_texts(99, seed=1)
INITIAL_VECTORS = minent.KeyedVectors.from_arrays(["t0w0", "t1w1", "absent"], POINTS[:3, :4])


def describe_vectors(wv):
    attributes = {name: values.tolist() for name, values in wv.expandos.items()}
    return list(wv), wv.vectors.tobytes(), attributes, wv.metric


def describe_history(model):
    return [{**record, "seconds": 0, "validation_loss": None} for record in model.history]


def describe_embedding_model(model):
    matrices = [matrix.tobytes() for matrix in (model.syn1neg, model.syn1, model.biases)]
    counters = model.corpus_count, model.corpus_total_words, model.train_count, model.running_training_loss
    documents = describe_vectors(model.dv) if hasattr(model, "dv") else None
    return describe_vectors(model.wv), documents, matrices, counters, describe_history(model)


def describe_count_model(model):
    documents = model.transform(SENTENCES[:5]).tobytes() if hasattr(model, "transform") else None
    return describe_vectors(model.wv), documents, describe_history(model)


def describe_map(model):
    return model.embedding_.tobytes(), model.n_iter_, model.transform(OTHER_POINTS[:3]).tobytes()


def describe_phrases(model):
    return model.export_phrases(), model.corpus_word_count, dict(model.vocab)


def describe_segmenter(model):
    return model.word_counts_, model.known_words, model.segment_text(UNSPACED_TEXTS[0] + "卡拉OK")


@dataclass
class Contract:
    """`describe` returns everything observable about a fitted model, as comparable values."""

    model_class: type
    options: dict = field(default_factory=dict)
    data: object = field(default_factory=lambda: SENTENCES)
    other_data: object = field(default_factory=lambda: OTHER_SENTENCES)
    describe: Callable = describe_embedding_model
    fit_method: str = "fit"

    def create_model(self, **options):
        return self.model_class(**self.options | options)

    def fit_model(self, model, data):
        getattr(model, self.fit_method)(data)
        return model

    def create_fitted_model(self, **options):
        return self.fit_model(self.create_model(**options), self.data)


SMALL = {"vector_size": 4, "workers": 1}
TRAINED = SMALL | {"epochs": 3, "sample": 0}
MAPPED = {"perplexity": 5, "max_iter": 60}
CONTRACTS = {
    "cbow": Contract(minent.Word2Vec, TRAINED),
    "skip-gram-hs": Contract(minent.Word2Vec, TRAINED | {"sg": 1, "hs": 1, "vector_size": 16}),
    "euclidean": Contract(minent.Word2Vec, TRAINED | {"geometry": "euclidean"}),
    "tied": Contract(minent.Word2Vec, TRAINED | {"sg": 1, "tied": True}),
    "automatic-size": Contract(minent.Word2Vec, TRAINED | {"vector_size": "auto"}),
    "frozen": Contract(minent.Word2Vec, TRAINED | {"init": INITIAL_VECTORS, "freeze": ["t0w0", "absent"]}),
    "item2vec": Contract(minent.Item2Vec, TRAINED | {"ordered": True}),
    "node2vec": Contract(minent.Node2Vec, TRAINED | {"walk_length": 8}, EDGES, OTHER_EDGES),
    "doc2vec-dm": Contract(minent.Doc2Vec, TRAINED, TAGGED, OTHER_TAGGED),
    "doc2vec-dbow": Contract(minent.Doc2Vec, TRAINED | {"dm": 0}, TAGGED, OTHER_TAGGED),
    "pmi": Contract(minent.PMIVectors, SMALL | {"epochs": 3}, describe=describe_count_model),
    "lsa": Contract(minent.LSA, SMALL, describe=describe_count_model),
    "plsa": Contract(minent.PLSA, SMALL | {"epochs": 3}, describe=describe_count_model),
    "lda": Contract(minent.LDA, SMALL | {"epochs": 3}, describe=describe_count_model),
    "tsne": Contract(minent.TSNE, MAPPED, POINTS, OTHER_POINTS, describe_map),
    "sne": Contract(minent.SNE, MAPPED, POINTS, OTHER_POINTS, describe_map),
    "segmenter": Contract(
        minent.WordSegmenter,
        {"known_words": ["卡拉OK"]},
        UNSPACED_TEXTS,
        OTHER_UNSPACED_TEXTS,
        describe_segmenter,
    ),
    "phrases": Contract(
        minent.Phrases, {"threshold": 0.1}, describe=describe_phrases, fit_method="add_vocab"
    ),
}
