"""The guarantees of docs/architecture.md, for every model in `CONTRACTS` that has the method in question."""

import copy
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import joblib
import numpy as np
import pytest
from contracts import CONTRACTS, SENTENCES, describe_vectors

import minent


def list_parameters(model_class):
    return {name for base in model_class.__mro__ for name in inspect.signature(base.__init__).parameters}


def parametrize_contracts(is_selected=lambda model_class: True):
    selected = {name: contract for name, contract in CONTRACTS.items() if is_selected(contract.model_class)}
    return pytest.mark.parametrize("contract", selected.values(), ids=selected)


all_models = parametrize_contracts()
incremental_models = parametrize_contracts(lambda model_class: hasattr(model_class, "update"))


class FailAt:
    def __init__(self, event, call_count=1, error=ZeroDivisionError):
        self.remaining_calls, self.error = call_count, error
        setattr(self, event, self.count_call)

    def count_call(self, model):
        self.remaining_calls -= 1
        if not self.remaining_calls:
            raise self.error


def save_with_data(model, path):
    model.save(
        path, **{"include_data": True} if "include_data" in inspect.signature(model.save).parameters else {}
    )
    return type(model).load(path)


def restore_with_joblib(model, path):
    joblib.dump(model, path)
    return joblib.load(path, mmap_mode="r")


RESTORERS = {
    "save": save_with_data,
    "pickle": lambda model, path: pickle.loads(pickle.dumps(model)),
    "deepcopy": lambda model, path: copy.deepcopy(model),
    "joblib": restore_with_joblib,
}


def test_every_model_has_a_contract():
    classes = {getattr(minent, name) for name in minent.__all__}
    models = {cls for cls in classes if inspect.isclass(cls) and hasattr(cls, "fit") and hasattr(cls, "save")}
    assert models <= {contract.model_class for contract in CONTRACTS.values()}


# ---- 1. A failed call leaves the model unchanged ----


def iterate_then_fail(data):
    yield from data
    raise OSError("the source failed")


@all_models
@pytest.mark.parametrize("make_invalid_data", [lambda data: [[None, None]], iterate_then_fail])
def test_invalid_data_leaves_model_unchanged(contract, make_invalid_data):
    model = contract.create_fitted_model()
    expected = contract.describe(model)
    with pytest.raises((TypeError, ValueError, OSError)):
        contract.fit_model(model, make_invalid_data(contract.other_data))
    assert contract.describe(model) == expected


@incremental_models
@pytest.mark.parametrize("method", ["fit", "train", "update"])
@pytest.mark.parametrize("event", ["on_train_begin", "on_epoch_begin"])
def test_error_before_first_step_leaves_model_unchanged(contract, method, event):
    callback = FailAt(event, call_count=-1)
    model = contract.create_fitted_model(callbacks=[callback])
    wv, expected = model.wv, contract.describe(model)
    callback.remaining_calls = 1
    with pytest.raises(ZeroDivisionError):
        getattr(model, method)(contract.other_data)
    assert model.wv is wv
    assert contract.describe(model) == expected
    assert contract.describe(model.update(contract.other_data)) == contract.describe(
        contract.create_fitted_model().update(contract.other_data)
    )


@incremental_models
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_failed_update_restores_model(contract, error):
    model = contract.create_fitted_model()
    expected = contract.describe(model)
    with pytest.raises(error):
        model.update(contract.other_data, callbacks=[FailAt("on_epoch_end", 2, error)])
    assert contract.describe(model) == expected


@incremental_models
def test_divergence_invalidates_train_and_restores_update(contract, tmp_path, monkeypatch):
    model = contract.create_fitted_model()
    expected = contract.describe(model)
    with monkeypatch.context() as patch:
        patch.setattr("minent.training.objective._LOSS_ALLOWANCE", -np.inf)
        with pytest.raises(ValueError, match="diverged"):
            model.update(contract.other_data)
        assert contract.describe(model) == expected
        with pytest.raises(ValueError, match="diverged"):
            model.train(contract.data)
    key = model.wv.index_to_key[0]
    for call in (
        lambda: model.wv[key],
        lambda: model.wv.most_similar(key),
        lambda: model.predict_output_word([key]),
        lambda: model.train(contract.data),
        lambda: model.save(tmp_path / "model"),
        lambda: model.wv.save_word2vec_format(tmp_path / "vectors"),
    ):
        with pytest.raises(RuntimeError, match="invalid, because training diverged"):
            call()
    assert not list(tmp_path.iterdir())
    assert contract.describe(model.fit(contract.data)) == expected


@incremental_models
def test_interrupted_fit_resumes_to_the_same_model(contract):
    model = contract.create_model(callbacks=[FailAt("on_epoch_end", 1, KeyboardInterrupt)])
    with pytest.raises(KeyboardInterrupt):
        model.fit(contract.data)
    assert describe_vectors(model.resume(contract.data).wv) == describe_vectors(
        contract.create_fitted_model().wv
    )


# ---- 2. A restored model behaves as the original ----


@all_models
@pytest.mark.parametrize("restore", RESTORERS.values(), ids=RESTORERS)
def test_restored_model_gives_the_same_results(contract, restore, tmp_path):
    calls = [
        ("train", contract.data),
        ("resume", contract.data),
        ("update", contract.other_data),
        ("optimize", 10),
        (contract.fit_method, contract.other_data),
    ]
    for method, argument in calls:
        model = contract.create_fitted_model()
        if hasattr(model, method):
            restored = restore(model, tmp_path / method)
            assert contract.describe(restored) == contract.describe(model)
            getattr(restored, method)(argument)
            getattr(model, method)(argument)
            assert contract.describe(restored) == contract.describe(model), method


@all_models
def test_unfitted_model_pickles(contract):
    restored = pickle.loads(pickle.dumps(contract.create_model()))
    expected = contract.describe(contract.create_fitted_model())
    assert contract.describe(contract.fit_model(restored, contract.data)) == expected


@all_models
def test_copy_is_independent(contract):
    model = contract.create_fitted_model()
    expected, duplicate = contract.describe(model), copy.deepcopy(model)
    if hasattr(duplicate, "wv"):
        duplicate.wv[duplicate.wv.index_to_key[0]] = np.ones(duplicate.wv.vector_size)
    getattr(duplicate, "train" if hasattr(model, "train") else contract.fit_method)(contract.other_data)
    assert contract.describe(model) == expected


# ---- 3. Only a file that the program named is written ----


@incremental_models
@pytest.mark.parametrize("restore", ["load", "pickle"])
def test_only_resume_writes_to_a_loaded_checkpoint(contract, restore, tmp_path):
    path = tmp_path / "checkpoint"
    model = contract.create_model(checkpoint=path, callbacks=[FailAt("on_epoch_end")])
    with pytest.raises(ZeroDivisionError):
        model.fit(contract.data)
    content = path.read_bytes()
    for method in ("fit", "train", "update"):
        restored = contract.model_class.load(path) if restore == "load" else pickle.loads(pickle.dumps(model))
        getattr(restored, method)(contract.data)
        assert path.read_bytes() == content
    resumed = contract.model_class.load(path).resume(contract.data)
    resumed.train(contract.data)
    assert len(contract.model_class.load(path).history) == 3


# ---- 4. Monitoring does not change the result ----


class QueryEachEpoch:
    def __init__(self, path):
        self.path = path

    def on_epoch_end(self, model):
        model.save(self.path)
        model.wv.get_normed_vectors()


@parametrize_contracts(lambda model_class: "progress" in list_parameters(model_class))
def test_monitoring_does_not_change_the_result(contract, tmp_path):
    options = {"progress": True}
    if hasattr(contract.model_class, "update"):
        options |= {"checkpoint": tmp_path / "checkpoint", "callbacks": [QueryEachEpoch(tmp_path / "copy")]}
        options |= {} if contract.model_class is minent.Doc2Vec else {"validation": contract.data}
    elif "callbacks" in list_parameters(contract.model_class):
        options |= {"callbacks": lambda *_: None, "verbose": 2}
    assert contract.describe(contract.create_fitted_model(**options)) == contract.describe(
        contract.create_fitted_model()
    )


# ---- 5. Another thread gets a consistent result or a refusal ----


@all_models
def test_save_beside_training_loads_or_is_refused(contract, tmp_path):
    def run_fit_loop(model):
        for _ in range(6):
            contract.fit_model(model, contract.other_data)
            contract.fit_model(model, contract.data)
        return contract.describe(model)

    model, saved_count = contract.create_fitted_model(), 0
    with ThreadPoolExecutor(1) as pool:
        training = pool.submit(run_fit_loop, model)
        while not training.done() or not saved_count:
            with suppress(RuntimeError):
                restored = save_with_data(model, tmp_path / "model")
                saved_count += 1
                contract.describe(restored)
                if hasattr(restored, "syn1neg"):
                    assert len(restored.syn1neg) == len(restored.wv)
    assert training.result() == run_fit_loop(contract.create_fitted_model())


# ---- 6. Rows stay aligned with the input ----


@parametrize_contracts(
    lambda model_class: hasattr(model_class, "document_vectors") or hasattr(model_class, "dv")
)
@pytest.mark.parametrize("convert", [list, minent.Corpus.from_sentences])
def test_blank_document_keeps_its_row(contract, convert):
    documents = [[], *SENTENCES[:60], [], *SENTENCES[60:], []]
    model = contract.fit_model(contract.create_model(), convert(documents))
    infer = getattr(model, "infer_vectors", None) or model.transform
    assert len(model.dv if hasattr(model, "dv") else model.document_vectors) == len(documents)
    assert np.array_equal(infer(convert(documents))[62], infer([documents[62]])[0])


# ---- 7. `save` writes no input ----


# The token counts of Phrases are the model itself.
@parametrize_contracts(lambda model_class: model_class is not minent.Phrases)
def test_save_writes_no_input(contract, tmp_path):
    data, secret = contract.data, b"secret-token"
    if isinstance(data, np.ndarray):
        secret = data[3:9].tobytes()
    elif contract.model_class is minent.WordSegmenter:
        data, secret = [*data, data[0] + "secret"], b"secret"
    else:
        words = [*SENTENCES[0], secret.decode()]
        data = [
            *data,
            minent.TaggedDocument(words, ["last"]) if contract.model_class is minent.Doc2Vec else words,
        ]
    options = {"min_count": 2} if contract.model_class is minent.Item2Vec else {}
    contract.fit_model(contract.create_model(**options), data).save(tmp_path / "model")
    assert secret not in (tmp_path / "model").read_bytes()
