"""update, freeze, init, checkpoints and early stopping."""

import copy

import numpy as np
import pytest
from helpers import compute_topic_purity, make_topic_sentences

from minent import Corpus, Doc2Vec, Item2Vec, KeyedVectors, Node2Vec, Word2Vec
from minent.cli import main

OLD_SENTENCES = make_topic_sentences()
NEW_SENTENCES = [
    [word.replace("t0w9", "quince") for word in words]
    for words in make_topic_sentences(400, seed=1)
    if words[0] < "t1"
]
SMALL_OPTIONS = {"vector_size": 20, "sample": 0}
MODEL_OPTIONS = [
    {},
    {"sg": 1},
    {"sg": 1, "hs": 1, "negative": 0},
    {"hs": 1},
    {"geometry": "euclidean", "tied": True},
]


class InterruptAfterEpochs:
    def __init__(self, epochs):
        self.epochs = epochs

    def on_epoch_end(self, model):
        if len(model.history) == self.epochs:
            raise KeyboardInterrupt


@pytest.mark.parametrize("model_options", MODEL_OPTIONS)
@pytest.mark.parametrize("freeze", [True, ["t0w1", "t3w3"]])
def test_update_preserves_frozen_rows_and_trains_new_word(model_options, freeze):
    model = Word2Vec(OLD_SENTENCES, **SMALL_OPTIONS, **model_options)
    keys, initial_vectors = list(model.wv), model.wv.vectors.copy()
    model.update(NEW_SENTENCES, freeze=freeze)
    assert list(model.wv) == [*keys, "quince"]
    is_unchanged = (model.wv.vectors[:-1].view("u4") == initial_vectors.view("u4")).all(axis=1)
    assert is_unchanged[model.wv.get_indices(keys if freeze is True else freeze)].all()
    assert is_unchanged[model.wv.get_index("t0w2")] == (freeze is True)
    assert {key[:2] for key, _ in model.wv.most_similar("quince", topn=5)} == {"t0"}


@pytest.mark.unsanitized
def test_freeze_preserves_negative_zero_with_multiple_workers():
    model = Word2Vec(OLD_SENTENCES, sg=1, workers=8, **SMALL_OPTIONS)
    model.wv["t0w0"] = np.where(np.arange(20) == 3, -0.0, model.wv["t0w0"])
    initial_bytes = model.wv.vectors.tobytes()
    model.update(NEW_SENTENCES * 600, freeze=True, epochs=1)
    assert model.wv.vectors[:-1].tobytes() == initial_bytes


@pytest.mark.parametrize("model_options", MODEL_OPTIONS[:4])
def test_update_limits_loss_increase_on_original_corpus(model_options):
    model, validation_sentences = (
        Word2Vec(OLD_SENTENCES, **SMALL_OPTIONS, **model_options),
        make_topic_sentences(seed=2),
    )
    untrained = Word2Vec(**SMALL_OPTIONS, **model_options)
    untrained.build_vocab(OLD_SENTENCES)
    untrained_loss, initial_loss = (
        untrained.held_out_loss(validation_sentences),
        model.held_out_loss(validation_sentences),
    )
    shifted = [
        [word if word < "t3" else "t0" + word[2:] for word in sentence] + ["fig"]
        for sentence in OLD_SENTENCES[:100] + NEW_SENTENCES[:20]
    ]
    shifted += [
        first[:6] + second[:6] for first, second in zip(OLD_SENTENCES[:60], OLD_SENTENCES[60:], strict=False)
    ]
    loss_without_inertia = copy.deepcopy(model).update(shifted, inertia=0).held_out_loss(validation_sentences)
    assert model.update(shifted).held_out_loss(validation_sentences) < min(
        loss_without_inertia, initial_loss + 0.2 * (untrained_loss - initial_loss)
    )
    assert compute_topic_purity(model.wv.subset(model.wv.index_to_key[:50])) > 0.95


def test_repeated_vocabulary_updates_bound_huffman_depth():
    model = Word2Vec(OLD_SENTENCES, hs=1, negative=0, **SMALL_OPTIONS)
    for day in range(100):
        model.build_vocab([[f"day{day}"] * 20], update=True)
    tree, depth = model._weights.output.tree, 0
    links = tree[: len(model.wv)]
    while len(links := links[links >= 0]):
        links, depth = tree[len(model.wv) + links // 2], depth + 1
    assert depth < 16


def test_restrict_vocab_uses_counts_after_update():
    wv = Word2Vec(OLD_SENTENCES, **SMALL_OPTIONS).update(NEW_SENTENCES + [["quince", "t0w0"]] * 999).wv
    assert [key for key, _ in wv.most_similar("t0w0", restrict_vocab=2)] == ["quince"]
    assert [key for key, _ in wv.most_similar_cosmul("t0w0", restrict_vocab=2)] == ["quince"]


def test_invalid_update_raises_and_preserves_counts():
    model = Word2Vec(OLD_SENTENCES, **SMALL_OPTIONS)
    counts = model.wv.expandos["count"].copy()
    for data, options, error in [
        (NEW_SENTENCES, {"freeze": ["no such key"]}, KeyError),
        (NEW_SENTENCES, {"freeze": "t0w0"}, TypeError),
        (NEW_SENTENCES, {"alpha": 7}, ValueError),
        ([["t0w0"]] * 9, {}, ValueError),
        ([["a", "b"]], {}, ValueError),
        ([], {}, ValueError),
        (NEW_SENTENCES, {"validation": [["a", "b"]]}, ValueError),
    ]:
        with pytest.raises(error):
            model.update(data, **options)
    assert np.array_equal(model.wv.expandos["count"].copy(), counts)


def test_init_copies_only_input_vectors(tmp_path):
    id_sentences = [[int(word[1] + word[3]) for word in sentence] for sentence in OLD_SENTENCES]
    Word2Vec(id_sentences, **SMALL_OPTIONS).wv.subset(range(10)).save_word2vec_format(
        tmp_path / "v.bin", binary=True
    )
    initial_wv = KeyedVectors.load_word2vec_format(tmp_path / "v.bin")  # its keys are strings
    model = Word2Vec(init=initial_wv, freeze=True)
    model.build_vocab(id_sentences)
    assert (model.vector_size, model.syn1neg.any()) == (20, False)
    assert np.array_equal(model.fit(id_sentences).wv[range(10)], initial_wv[map(str, range(10))])
    assert not np.array_equal(Word2Vec(id_sentences, init=initial_wv).wv[3], initial_wv["3"])
    with pytest.raises(ValueError, match="init has no key"):
        Word2Vec(OLD_SENTENCES, init=initial_wv)
    with pytest.raises(ValueError, match="vector_size=9"):
        Word2Vec(init=initial_wv, vector_size=9)


EDGES = np.random.default_rng(0).integers(0, 40, (200, 2))
RESUME_CASES = [(Word2Vec, OLD_SENTENCES, model_options) for model_options in MODEL_OPTIONS] + [
    (Item2Vec, OLD_SENTENCES, {}),
    (Doc2Vec, OLD_SENTENCES, {}),
    (Node2Vec, EDGES, {"p": 2}),
]


@pytest.mark.parametrize(("model_class", "data", "model_options"), RESUME_CASES)
def test_resumed_training_is_bitwise_identical(tmp_path, model_class, data, model_options):
    options = {"epochs": 4, "workers": 1, **SMALL_OPTIONS, **model_options}
    uninterrupted = model_class(data, **options)
    with pytest.raises(KeyboardInterrupt):
        model_class(
            data, checkpoint=(path := tmp_path / "run"), callbacks=[InterruptAfterEpochs(2)], **options
        )
    model = model_class.load(path)
    for other_data in (data[9:], data[::-1] if model_class is not Node2Vec else data[:50]):
        with pytest.raises(ValueError, match="not the corpus"):
            model.resume(other_data)
    assert model.resume(data).resume(data).wv.vectors.tobytes() == uninterrupted.wv.vectors.tobytes()
    assert [record["loss"] for record in model_class.load(path).history] == [
        record["loss"] for record in uninterrupted.history
    ]
    assert np.array_equal(KeyedVectors.load(path).vectors, uninterrupted.wv.vectors)


def test_resumed_update_preserves_frozen_rows(tmp_path):
    uninterrupted, interrupted = (Word2Vec(OLD_SENTENCES, workers=1, **SMALL_OPTIONS) for _ in range(2))
    interrupted.checkpoint = tmp_path / "run"
    with pytest.raises(KeyboardInterrupt):
        interrupted.update(NEW_SENTENCES, freeze=["t0w0"], callbacks=[InterruptAfterEpochs(7)])
    resumed = Word2Vec.load(tmp_path / "run").resume(NEW_SENTENCES)
    assert np.array_equal(resumed.wv.vectors, uninterrupted.update(NEW_SENTENCES, freeze=["t0w0"]).wv.vectors)


def test_early_stopping_follows_patience_parameter():
    model = Word2Vec(
        OLD_SENTENCES[:30],
        validation=make_topic_sentences(seed=3),
        patience=2,
        epochs=500,
        min_count=1,
        **SMALL_OPTIONS,
    )
    losses = [record["validation_loss"] for record in model.history]
    assert np.argmin(losses) == len(losses) - 3 < 400
    with pytest.raises(ValueError, match="needs validation"):
        Word2Vec(OLD_SENTENCES, patience=2)


def test_invalid_checkpoint_path_raises_before_training(tmp_path):
    with pytest.raises(FileNotFoundError):
        Word2Vec(OLD_SENTENCES, checkpoint=tmp_path / "no" / "run", callbacks=[InterruptAfterEpochs(1)])


def test_cli_supports_update_resume_and_init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, sentences in {"old": OLD_SENTENCES, "new": NEW_SENTENCES}.items():
        (tmp_path / name).write_text("\n".join(map(" ".join, sentences)))
    resume_command = "train -train old -size 8 -output v.txt --checkpoint run --resume"
    for command in (
        resume_command,
        resume_command,
        "train -train new --update run --save-model run",
        "train -train new --init v.txt -o w",
    ):
        assert main(command.split()) == 0
    assert len(Word2Vec.load("run").history) == 10
    assert KeyedVectors.load_word2vec_format("w").vector_size == 8
    assert main([*resume_command.split(), "-window", "9"]) == 1
    assert main(["train", "-train", "new", "--update", "run", "-size", "3", "-o", "w"]) == 1


def test_resume_accepts_pruned_corpus():
    text = [[*words, f"rare{index}"] for index, words in enumerate(make_topic_sentences(200))] + [["alone"]]
    model = Word2Vec(text[::-1])
    model.resume(Corpus.from_sentences(text[::-1], min_count=5))
    with pytest.raises(ValueError, match="not the corpus"):
        model.resume(text)
