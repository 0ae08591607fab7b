import pickle
import threading

import numpy as np
import pytest
from helpers import assert_interruptible, compute_topic_purity, make_topic_sentences, run_python

from minent import CallbackAny2Vec, Corpus, KeyedVectors, LineSentence, Word2Vec

SENTENCES = make_topic_sentences()
SMALL_OPTIONS = {"vector_size": 20, "sample": 0, "workers": 1}


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize(("hs", "negative"), [(0, 5), (1, 0), (1, 5)])
def test_training_separates_topics(isa, sg, hs, negative):
    model = Word2Vec(SENTENCES, sg=sg, hs=hs, negative=negative, epochs=3, **SMALL_OPTIONS)
    assert compute_topic_purity(model.wv) == 1
    assert model.history[-1]["loss"] < model.history[0]["loss"]
    assert model.wv.vectors.flags.c_contiguous


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("options", [{"window": 50, "negative": 25}, {"alpha": 0.2}, {"window": 2**31 - 1}])
def test_batched_updates_are_stable_on_small_vocabulary(sg, options):
    assert (
        compute_topic_purity(Word2Vec(make_topic_sentences(150, 60), sg=sg, **SMALL_OPTIONS, **options).wv)
        > 0.95
    )


@pytest.mark.parametrize(
    ("distribution", "options", "max_loss"),
    [
        ("skewed", {"negative": 25}, 3),
        ("runs", {"negative": 25}, 0.3),
        ("runs", {"window": 15}, 0.2),
        ("runs", {"alpha": 0.15}, 0.2),
    ],
)
def test_cbow_is_stable_on_repeated_tokens(distribution, options, max_loss):
    rng = np.random.default_rng(0)
    skewed = rng.choice(4, (300, 100), p=[0.85, 0.05, 0.05, 0.05])
    data = skewed if distribution == "skewed" else np.repeat(rng.integers(20, size=(300, 5)), 20, 1)
    model = Word2Vec(data, sample=0, workers=1, epochs=3, vector_size=32, **options)
    assert model.history[-1]["loss"] < max_loss


def test_input_formats_give_bitwise_identical_vectors(tmp_path):
    path = tmp_path / "text"
    path.write_text("\n".join(map(" ".join, SENTENCES)))
    corpus = Corpus.from_sentences(SENTENCES)
    expected = Word2Vec(SENTENCES, **SMALL_OPTIONS).wv.vectors
    iterator = map(str.split, path.read_text().splitlines())
    for data in (
        path,
        str(path),
        LineSentence(path),
        corpus,
        iterator,
        np.array(SENTENCES),
        corpus.ids.reshape(600, 12),
    ):
        assert np.array_equal(Word2Vec(**SMALL_OPTIONS).fit(data).wv.vectors, expected)
    assert np.array_equal(Word2Vec(corpus_file=path, **SMALL_OPTIONS).wv.vectors, expected)

    model, iterator = Word2Vec(**SMALL_OPTIONS), iter(SENTENCES)
    model.build_vocab(iterator)
    assert model.train(iterator, total_examples=model.corpus_count, epochs=model.epochs) == (36_000, 36_000)
    assert np.array_equal(model.wv.vectors, expected)


def test_single_worker_is_deterministic_across_processes():
    code = (
        "import sys, zlib, minent; text = [[f'w{i * j % 37}' for j in range(20)] for i in range(300)]\n"
        "print(zlib.crc32(minent.Word2Vec(text, seed=int(sys.argv[1]), workers=1, hs=1).wv.vectors))"
    )
    checksum, repeated_checksum, other_seed_checksum = (
        int(run_python(code, seed).stdout) for seed in (7, 7, 8)
    )
    assert checksum == repeated_checksum != other_seed_checksum


@pytest.mark.unsanitized
@pytest.mark.parametrize(("sg", "hs"), [(0, 0), (1, 0), (1, 1)])
def test_loss_and_purity_are_independent_of_worker_count(sg, hs):
    rng = np.random.default_rng(0)
    ids = rng.integers(5, size=(440_000, 1)) * 10 + rng.integers(10, size=(440_000, 10))
    corpus = Corpus.from_ids(ids, keys=[f"t{i // 10}w{i % 10}" for i in range(50)])
    options = {"sg": sg, "hs": hs, "negative": 5 * (1 - hs), "vector_size": 16, "sample": 0, "epochs": 2}
    single_worker_model, *parallel_models = (
        Word2Vec(corpus, workers=workers, **options) for workers in (1, 2, 4, 64)
    )
    for model in parallel_models:
        assert compute_topic_purity(model.wv) == 1
        assert model.history[-1]["loss"] == pytest.approx(single_worker_model.history[-1]["loss"], rel=0.03)
        assert model.held_out_loss(corpus) == pytest.approx(
            single_worker_model.held_out_loss(corpus), rel=0.03
        )


def test_long_sentence_is_not_truncated():
    filler_tokens = [f"f{i % 1000}" for i in range(12_000)]
    model = Word2Vec([filler_tokens + ["otter", "dam"] * 50], sg=1, **SMALL_OPTIONS)
    assert model.wv.most_similar("otter")[0][0] == "dam"


def test_vocabulary_options_filter_and_sort_keys():
    text = [list("eddcccbbbaaaa")]

    def build_vocabulary(**options):
        return "".join(Word2Vec(text, **{"min_count": 1, "sample": 0} | options).wv.index_to_key)

    assert build_vocabulary() == "acbde"
    assert build_vocabulary(sorted_vocab=0) == "edcba"
    assert (
        build_vocabulary(min_count=3)
        == build_vocabulary(max_final_vocab=3)
        == build_vocabulary(max_vocab_size=3)
        == "acb"
    )
    assert build_vocabulary(max_final_vocab=2) == "a"
    assert (
        build_vocabulary(min_count=3, trim_rule=lambda word, count, min_count: {"a": 1, "e": 2}.get(word))
        == "cbe"
    )


def test_integer_keys_are_not_row_indices():
    wv = Word2Vec(np.array([[10, 20, 30]] * 9), sample=0).wv
    assert wv.index_to_key == [10, 20, 30]
    with pytest.raises(KeyError):
        wv[1]


@pytest.mark.parametrize("hs", [0, 1])
def test_build_vocab_update_preserves_existing_rows(hs):
    model = Word2Vec(SENTENCES, hs=hs, negative=5 * (1 - hs), **SMALL_OPTIONS)
    keys, vectors, count = list(model.wv), model.wv.vectors.copy(), model.wv.get_vecattr("t0w0", "count")
    new_sentences = [[word.replace("t0w9", "quince") for word in sentence] for sentence in SENTENCES]
    model.build_vocab(new_sentences, update=True)
    assert model.wv.index_to_key == [*keys, "quince"]
    assert np.array_equal(model.wv.vectors[:-1], vectors)
    assert model.wv.get_vecattr("t0w0", "count") == 2 * count
    model.train(new_sentences)
    assert model.wv.most_similar("quince")[0][0].startswith("t0")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (SENTENCES, {"hs": 0, "negative": 0}, "hs=0 and negative=0"),
        ([], {}, "empty"),
        ([["a", "b"]], {}, "min_count=5"),
        ([["a"]] * 9, {}, "single token"),
        (SENTENCES, {"alpha": 50}, "alpha=50"),
        (SENTENCES, {"alpha": float("nan")}, "alpha=nan"),
        (SENTENCES, {"vector_size": 10**9}, "vector_size"),
        (SENTENCES, {"window": 0}, "window=0"),
        (SENTENCES, {"workers": 0}, "workers=0"),
        (SENTENCES, {"sg": 2}, "sg=2"),
        (SENTENCES, {"validation": [["never", "seen"]]}, "validation data has no token"),
    ],
)
def test_invalid_input_raises_value_error(data, options, message):
    with pytest.raises(ValueError, match=message):
        Word2Vec(data, **options)


@pytest.mark.parametrize("sg", [0, 1])
def test_excessive_alpha_keeps_vectors_bounded(isa, sg):
    model = Word2Vec(SENTENCES, sg=sg, alpha=1, min_alpha=1, window=12, negative=20, **SMALL_OPTIONS)
    assert np.linalg.norm(model.wv.vectors, axis=1).max() < 50


@pytest.mark.parametrize("sg", [0, 1])
def test_overflowing_scores_raise_value_error(isa, sg):
    model = Word2Vec(SENTENCES, sg=sg, **SMALL_OPTIONS)
    model.wv.vectors = np.random.default_rng(0).normal(scale=1e30, size=model.wv.vectors.shape)
    with pytest.raises(ValueError, match=r"diverged.*alpha=0\.0"):
        model.train(SENTENCES)


def test_held_out_loss_matches_validation_loss_and_baselines():
    validation_sentences = make_topic_sentences(100, seed=1)
    model = Word2Vec(SENTENCES, validation=validation_sentences, **SMALL_OPTIONS)
    assert np.array_equal(model.wv.vectors, Word2Vec(SENTENCES, **SMALL_OPTIONS).wv.vectors)
    assert model.history[-1]["validation_loss"] == model.held_out_loss(validation_sentences)
    shuffled_sentences = np.random.default_rng(0).permutation(np.ravel(validation_sentences)).reshape(100, -1)
    assert model.held_out_loss(shuffled_sentences) > 1.3 * model.held_out_loss(validation_sentences)

    untrained = Word2Vec(negative=1, ns_exponent=0, **SMALL_OPTIONS)
    untrained.build_vocab(SENTENCES)
    assert untrained.held_out_loss(SENTENCES) == pytest.approx(np.log(2) * (2 - 1 / 50), rel=0.01)


def test_learning_rate_decays_linearly():
    model = Word2Vec(SENTENCES, alpha=0.05, min_alpha=0.01, epochs=4, **SMALL_OPTIONS)
    assert [record["alpha"] for record in model.history] == pytest.approx([0.04, 0.03, 0.02, 0.01])


def test_callbacks_read_current_vectors_and_stop_training():
    events, snapshots = [], []

    class SnapshotCallback(CallbackAny2Vec):
        def on_train_begin(self, model):
            events.append("begin")

        def on_epoch_end(self, model):
            snapshots.append((model.wv.vectors.copy(), model.wv.most_similar("t0w0")))
            model.stop_training = len(model.history) == 2

        def on_train_end(self, model):
            events.append("end")

    model = Word2Vec(SENTENCES, callbacks=[SnapshotCallback()], **SMALL_OPTIONS)
    assert events == ["begin", "end"]
    assert len(snapshots) == len(model.history) == 2
    assert snapshots[0][1] != snapshots[1][1] == model.wv.most_similar("t0w0")
    assert np.array_equal(snapshots[1][0], model.wv.vectors)


def test_vector_assigned_in_callback_is_used_in_training():
    class AssignVectorCallback:
        def on_epoch_begin(self, model):
            model.wv["t0w0"] = np.full(20, 3.0)

    model = Word2Vec(SENTENCES, callbacks=[AssignVectorCallback()], alpha=1e-4, **SMALL_OPTIONS)
    assert 0 < np.abs(model.wv["t0w0"] - 3).max() < 0.5


def test_concurrent_training_raises_runtime_error():
    errors = []

    def start_concurrent_training():
        with pytest.raises(RuntimeError, match="being trained") as exception_info:
            model.train(SENTENCES)
        errors.append(exception_info.value)

    class StartThreadCallback:
        def on_train_begin(self, model):
            thread = threading.Thread(target=start_concurrent_training)
            thread.start()
            thread.join()

    model = Word2Vec(callbacks=[StartThreadCallback()], **SMALL_OPTIONS)
    model.fit(SENTENCES)
    assert len(errors) == 1


@pytest.mark.parametrize("workers", [1, 2])
def test_sigint_interrupts_epoch_and_keeps_model_usable(workers):
    """The timer thread can send SIGINT only if training releases the GIL."""
    ids = np.arange(400_000) % 50
    model = Word2Vec(sg=1, window=10_000, negative=100, sample=0, alpha=1e-5, workers=workers)
    model.build_vocab(ids)
    with assert_interruptible():
        model.train(ids)
    assert model.history == []
    assert len(model.wv.most_similar(0)) == 10
    assert model.train([[1, 2, 3]], epochs=1) == (3, 3)


def test_predict_output_word_matches_softmax():
    model = Word2Vec(SENTENCES, **SMALL_OPTIONS)
    exp_scores = np.exp(model.syn1neg.astype(float) @ model.wv[["t1w0", "t1w1"]].mean(axis=0))
    predicted = model.predict_output_word(["t1w0", "unknown", "t1w1"], topn=3)
    assert [probability for _, probability in predicted] == pytest.approx(
        np.sort(exp_scores / exp_scores.sum())[:-4:-1], rel=1e-5
    )
    assert all(word.startswith("t1") for word, _ in predicted)
    assert model.predict_output_word(["unknown"]) is None


def test_progress_is_printed_only_when_enabled(capsys):
    Word2Vec(SENTENCES, **SMALL_OPTIONS)
    assert capsys.readouterr() == ("", "")
    Word2Vec(SENTENCES, progress=True, **SMALL_OPTIONS)
    stderr = capsys.readouterr().err
    assert "words/s" in stderr
    assert "loss" in stderr


@pytest.mark.parametrize("restore_method", ["pickle", "file", "mapped"])
def test_training_after_restore_is_bitwise_identical(tmp_path, restore_method):
    model = Word2Vec(
        SENTENCES, hs=1, sg=1, epochs=2, comment="两", trim_rule=lambda *_: None, **SMALL_OPTIONS
    )
    model.save(tmp_path / "model")
    if restore_method == "pickle":
        restored = pickle.loads(pickle.dumps(model))
    else:
        restored = Word2Vec.load(tmp_path / "model", mmap="r" if restore_method == "mapped" else None)
    assert (restored.history, restored.comment, restored.corpus_count) == (model.history, "两", 600)
    for trained_model in (model, restored):
        trained_model.train(SENTENCES, start_alpha=0.01)
    assert np.array_equal(restored.wv.vectors, model.wv.vectors)
    assert np.array_equal(restored.syn1, model.syn1)
    assert np.array_equal(restored.syn1neg, model.syn1neg)


def test_invalid_wv_modification_raises_error():
    model = Word2Vec(SENTENCES, hs=1, **SMALL_OPTIONS)

    class TruncateVectorsCallback:
        def on_epoch_end(self, model):
            model.wv.vectors = model.wv.vectors[:, :3]

    with pytest.raises(RuntimeError, match="changed shape"):
        Word2Vec(SENTENCES, callbacks=[TruncateVectorsCallback()], **SMALL_OPTIONS)
    with pytest.raises(AttributeError, match="vectors_lockf.*use "):
        model.wv.vectors_lockf = np.zeros(50)
    model.wv = model.wv.subset(model.wv.index_to_key[:9])
    with pytest.raises(ValueError, match="fewer keys"):
        model.train(SENTENCES)


def test_high_loss_on_new_data_is_not_divergence():
    model = Word2Vec(SENTENCES, negative=1, **SMALL_OPTIONS)
    model.train([["t0w0", "t1w0"]], epochs=1)
    assert model.history[-1]["loss"] > 3


def test_corpus_without_training_pairs_warns():
    with pytest.warns(UserWarning, match="nothing was trained"):
        Word2Vec([[f"once{i}", "often"] for i in range(50)])


@pytest.mark.parametrize("text", ["", "\ufeff\r\n \n"])
def test_empty_file_raises_value_error(tmp_path, text):
    (tmp_path / "text").write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match="empty"):
        Word2Vec(corpus_file=tmp_path / "text")
    with pytest.raises(ValueError, match="empty"):
        KeyedVectors.load_word2vec_format(tmp_path / "text")


def test_single_line_corpus_is_trained_once_by_multiple_workers():
    """One worker is deterministic, so different vectors show that multiple workers trained."""
    ids = np.random.default_rng(0).integers(1000, size=600_000)
    options = {"vector_size": 8, "epochs": 1, "sample": 0}
    single_worker_model, parallel_model = (Word2Vec(ids, workers=workers, **options) for workers in (1, 4))
    assert single_worker_model.history[0]["words"] == parallel_model.history[0]["words"] == len(ids)
    assert not np.array_equal(single_worker_model.wv.vectors, parallel_model.wv.vectors)


def test_reset_from_copies_vocabulary_without_weights():
    trained, reset_model = Word2Vec(make_topic_sentences(), sample=0), Word2Vec(vector_size=20, sample=0)
    reset_model.reset_from(trained)
    assert list(reset_model.wv) == list(trained.wv)
    assert compute_topic_purity(reset_model.wv) < 0.4
    reset_model.train(make_topic_sentences())
    assert compute_topic_purity(reset_model.wv) > 0.9
