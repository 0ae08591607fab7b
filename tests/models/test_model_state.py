"""Cases of a model's state that the contract tests do not reach."""

import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import make_topic_sentences

from minent import Doc2Vec, KeyedVectors, TaggedDocument, Word2Vec, _core
from minent.cli import main
from minent.plot import Map
from minent.utils.keys import Keys

SENTENCES = make_topic_sentences()
SMALL = {"vector_size": 16, "sample": 0, "workers": 1}
OVERFITTING = SMALL | {
    "validation": make_topic_sentences(seed=3),
    "patience": 5,
    "epochs": 500,
    "min_count": 1,
}


class OnEpochEnd:
    def __init__(self, function):
        self.on_epoch_end = function


def call_during_epoch(function, **options):
    """Return the result of `function(model)`, which a signal handler calls while the core trains."""
    ids, results = np.arange(400_000) % 5000, []
    model = Word2Vec(sg=1, window=10_000, negative=100, sample=0, alpha=1e-5, workers=2, **options)
    model.build_vocab(ids)

    def handle_signal(*_):
        results.append(function(model))
        raise KeyboardInterrupt

    class StartTimer:
        def on_epoch_begin(self, model):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)  # CPU time, so the epoch has begun on any machine

    previous_handler = signal.signal(signal.SIGVTALRM, handle_signal)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.train(ids, callbacks=[StartTimer()])
    finally:
        signal.signal(signal.SIGVTALRM, previous_handler)
    return results[0]


@pytest.mark.parametrize("vector_size", [100, 128])
def test_save_from_signal_handler_loads(tmp_path, vector_size):
    call_during_epoch(lambda model: model.save(tmp_path / "model"), vector_size=vector_size)
    assert Word2Vec.load(tmp_path / "model").syn1neg.any()


def test_assignment_during_epoch_is_refused():
    def assign_vector(model):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(model.wv.__setitem__, 3, np.ones(100)).exception()

    assert "cannot modify the vectors during a training epoch" in str(call_during_epoch(assign_vector))


@pytest.mark.parametrize("freeze", [True, ["t0w0"]])
def test_frozen_rows_stay_after_load(tmp_path, freeze):
    initial = KeyedVectors.from_arrays(["t0w0", "unused"], np.ones((2, 16)))
    Word2Vec(SENTENCES, init=initial, freeze=freeze, **SMALL).save(tmp_path / "model")
    assert b"unused" not in (tmp_path / "model").read_bytes()
    model = Word2Vec.load(tmp_path / "model")
    model.train(SENTENCES)
    assert (model.wv["t0w0"] == 1).all()


def test_early_stopping_keeps_best_epoch():
    vectors_by_epoch = []
    record_vectors = OnEpochEnd(lambda model: vectors_by_epoch.append(model.wv.vectors.copy()))
    model = Word2Vec(SENTENCES[:30], callbacks=[record_vectors], **OVERFITTING)
    losses = [record["validation_loss"] for record in model.history]
    assert np.argmin(losses) == len(losses) - 6
    assert np.array_equal(model.wv.vectors, vectors_by_epoch[np.argmin(losses)])
    assert model.held_out_loss(OVERFITTING["validation"]) == min(losses)


def test_checkpoint_after_best_epoch_resumes_to_best_epoch(tmp_path):
    expected = Word2Vec(SENTENCES[:30], **OVERFITTING)

    def stop_after_best_epoch(model):
        model.stop_training = len(model.history) == len(expected.history) - 2

    Word2Vec(
        SENTENCES[:30],
        checkpoint=tmp_path / "run",
        callbacks=[OnEpochEnd(stop_after_best_epoch)],
        **OVERFITTING,
    )
    model = Word2Vec.load(tmp_path / "run").resume(SENTENCES[:30], validation=OVERFITTING["validation"])
    for resumed in (model, Word2Vec.load(tmp_path / "run")):
        assert np.array_equal(resumed.wv.vectors, expected.wv.vectors)
        assert np.array_equal(resumed.syn1neg, expected.syn1neg)


def test_empty_wv_fills_and_trained_wv_survives_refit():
    model = Word2Vec(**SMALL)
    wv = model.wv
    model.fit(SENTENCES)
    assert len(wv) == 50
    vectors = wv.vectors.copy()
    model.fit(SENTENCES[:100])
    assert np.array_equal(wv.vectors, vectors)
    assert not np.array_equal(model.wv.vectors, vectors)


def test_rare_key_is_added_once_its_total_count_reaches_min_count(tmp_path):
    model = Word2Vec([*SENTENCES, ["quince", "t0w0"]], min_count=10, **SMALL)
    for total_count in (5, 9, 13, 17):
        model.save(tmp_path / "model")
        assert (b"quince" in (tmp_path / "model").read_bytes()) == (total_count > 13)
        model = Word2Vec.load(tmp_path / "model").update([["quince", "t0w0", "t0w1"]] * 4)
        assert ("quince" in model.wv) == (total_count >= 10)
    assert model.wv.get_vecattr("quince", "count") == 17


def test_pending_counts_are_bounded_and_keep_the_highest(monkeypatch):
    monkeypatch.setattr("minent.training.vocabulary.MAX_PENDING_COUNTS", 20)
    model = Word2Vec(SENTENCES, **SMALL).update([["quince", "t0w0", "t0w1"]] * 4)
    model.update([[f"rare{index}", "t0w0", "t0w1"] for index in range(500)])
    assert len(model.get_state().arrays["pending.hashes"]) == 20
    assert "quince" in model.update([["quince", "t0w0"]]).wv


def test_key_fingerprints_are_fnv1a():
    fingerprints = _core.fingerprint_keys(Keys.from_iterable(["", "a", "foobar"]).packed)
    assert fingerprints.tolist() == [0xCBF29CE484222325, 0xAF63DC4C8601EC8C, 0x85944171F73967E8]


def test_constructor_callbacks_run_in_train_unless_overridden():
    epochs = []
    model = Word2Vec(
        callbacks=[OnEpochEnd(lambda model: epochs.append(len(model.history)))], epochs=2, **SMALL
    )
    model.build_vocab(SENTENCES)
    model.train(SENTENCES)
    model.train(SENTENCES, callbacks=[])
    assert epochs == [1, 2]


def test_resetting_the_running_loss_gives_no_warning(recwarn):
    Word2Vec(
        SENTENCES, callbacks=[OnEpochEnd(lambda model: setattr(model, "running_training_loss", 0))], **SMALL
    )
    assert not recwarn


class LabeledModel(Word2Vec):
    def __init__(self, label, data):
        self.label = label
        super().__init__(data, **SMALL)


def test_pickle_keeps_subclass_and_its_attributes():
    restored = pickle.loads(pickle.dumps(LabeledModel("daily", SENTENCES)))
    assert (type(restored), restored.label, len(restored.wv)) == (LabeledModel, "daily", 50)


def test_integer_is_an_index_in_predict_output_word():
    model = Word2Vec(SENTENCES, **SMALL)
    assert model.predict_output_word([3]) == model.predict_output_word([model.wv.index_to_key[3]]) is not None


@pytest.mark.parametrize("new_documents", [SENTENCES[:3], SENTENCES[::-1]])
def test_doc2vec_refuses_new_untagged_documents(new_documents):
    model = Doc2Vec(SENTENCES, epochs=1, **SMALL)
    vectors = model.dv.vectors.copy()
    with pytest.raises(ValueError, match="pass TaggedDocuments"):
        model.train(new_documents)
    assert np.array_equal(model.dv.vectors, vectors)
    model.train(SENTENCES)
    model.train([TaggedDocument(SENTENCES[0], ["new"])])
    assert model.dv.index_to_key[-1] == "new"


def test_untrained_dbow_word_vectors_refuse_queries(tmp_path):
    model = Doc2Vec(SENTENCES, dm=0, epochs=1, **SMALL)
    model.save(tmp_path / "model")
    for wv in (model.wv, Doc2Vec.load(tmp_path / "model").wv, KeyedVectors.load(tmp_path / "model")):
        with pytest.raises(RuntimeError, match="dbow_words"):
            wv.most_similar("t0w0")
    model.dbow_words = 1
    model.train(SENTENCES)
    assert len(model.wv.most_similar("t0w0")) == 10


def test_queries_are_consistent_during_concurrent_updates():
    model, is_done = Word2Vec(SENTENCES, epochs=1, **SMALL), threading.Event()

    def query_repeatedly():
        while not is_done.is_set():
            probabilities = [value for _, value in model.predict_output_word(["t0w0"], topn=1000)]
            assert sum(probabilities) == pytest.approx(1, abs=1e-4)

    with ThreadPoolExecutor(1) as pool:
        queries = pool.submit(query_repeatedly)
        try:
            for day in range(30):
                model.update([[f"day{day}", "t0w0"]] * 5)
        finally:
            is_done.set()
    queries.result()
    assert len(model.wv) == len(model.syn1neg) == 80


def test_checkpoint_includes_assignments_of_callbacks(tmp_path):
    def halve_vector(model):
        model.wv[model.wv.index_to_key[0]] = model.wv.vectors[0] / 2
        model.stop_training = len(model.history) == stop_epoch

    callbacks, stop_epoch = [OnEpochEnd(halve_vector)], 2
    Word2Vec(SENTENCES, callbacks=callbacks, checkpoint=tmp_path / "run", **SMALL)
    resumed = Word2Vec.load(tmp_path / "run").resume(SENTENCES, callbacks=callbacks)
    stop_epoch = None
    assert np.array_equal(resumed.wv.vectors, Word2Vec(SENTENCES, callbacks=callbacks, **SMALL).wv.vectors)


def test_checkpoint_stores_numpy_scalars_in_history(tmp_path):
    callback = OnEpochEnd(lambda model: model.history[-1].update(accuracy=np.float32(0.5)))
    Word2Vec(SENTENCES, callbacks=[callback], checkpoint=tmp_path / "run", **SMALL)
    assert Word2Vec.load(tmp_path / "run").history[-1]["accuracy"] == 0.5


def test_update_with_only_rare_new_keys_names_min_count():
    with pytest.raises(ValueError, match="min_count=5"):
        Word2Vec(SENTENCES, **SMALL).update([["quince", "fig"]])


@pytest.mark.parametrize("format_version", [1, 2])
def test_untrained_word_vectors_are_not_used_silently(tmp_path, capsys, format_version):
    path = Path(__file__).parent.parent / "fixtures" / "doc2vec-dbow-1.minent"
    if format_version == 2:
        Doc2Vec.load(path).save(path := tmp_path / "model")
    wv = KeyedVectors.load(path)
    for use_vectors in (lambda: wv.most_similar("oak"), lambda: Map(wv)):
        with pytest.raises(RuntimeError, match="dbow_words"):
            use_vectors()
    with pytest.warns(UserWarning, match="dbow_words"):
        wv.save_word2vec_format(tmp_path / "vectors.txt")
    assert main(["similar", str(path), "oak"]) == 1
    assert "dbow_words" in capsys.readouterr().err
