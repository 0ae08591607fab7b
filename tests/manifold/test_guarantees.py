"""The guarantees that every model gives, for TSNE and SNE."""

import copy
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from helpers import assert_interruptible
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from minent import SNE, TSNE, nearest_neighbors

POINTS, QUERIES = np.split(np.random.default_rng(0).normal(size=(90, 4)), [80])
FRAME = pd.DataFrame(POINTS, columns=list("abcd"), index=[f"row{index}" for index in range(80)])
OPTIONS = {"max_iter": 100, "perplexity": 5}


@pytest.fixture(params=[TSNE, SNE])
def model(request):
    return request.param(**OPTIONS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.minent"


def save_and_load(model, path, **options):
    model.save(path, **options)
    return type(model).load(path)


def assert_same_fit(actual, expected):
    np.testing.assert_array_equal(actual.embedding_, expected.embedding_, strict=True)
    np.testing.assert_array_equal(actual.affinities_.toarray(), expected.affinities_.toarray())
    for name in ("kl_divergence_", "learning_rate_", "n_iter_", "n_features_in_", "feature_names_in_"):
        np.testing.assert_equal(getattr(actual, name, None), getattr(expected, name, None))


def compute_manhattan_distance(first, second):
    return np.abs(first - second).sum()


def ignore_step(step, kl_divergence, embedding):
    pass


def raise_interrupt(*arguments):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("parameters", "X", "arguments", "error"),
    [
        ({}, np.full((30, 7), np.nan), {}, ValueError),
        ({}, POINTS[:4, :2], {}, ValueError),
        ({"init": np.zeros((3, 2))}, POINTS, {}, ValueError),
        ({}, POINTS, {"neighbors": nearest_neighbors(POINTS, 2)}, ValueError),
        ({"metric": raise_interrupt, "n_jobs": 1}, POINTS, {}, KeyboardInterrupt),
    ],
)
def test_fit_error_before_first_step_leaves_model_unchanged(model, parameters, X, arguments, error):
    expected = copy.deepcopy(model.fit(FRAME))
    with pytest.raises(error):
        model.set_params(**parameters).fit(X, **arguments)
    model.set_params(**expected.get_params())
    assert_same_fit(model, expected)
    np.testing.assert_array_equal(model.transform(FRAME + 0.1), expected.transform(FRAME + 0.1))
    assert_same_fit(model.optimize(5), expected.optimize(5))


def test_failed_first_fit_leaves_model_and_random_state_unchanged(model):
    model.set_params(init="random", random_state=np.random.RandomState(0))
    expected = clone(model)
    with pytest.raises(ValueError, match="perplexity"):
        model.fit(POINTS, neighbors=nearest_neighbors(POINTS, 2))
    assert not hasattr(model, "n_features_in_")
    assert_same_fit(model.fit(POINTS), expected.fit(POINTS))


def test_interrupted_fit_leaves_usable_model(model, path):
    model.set_params(max_iter=10**9, min_grad_norm=0, n_iter_without_progress=10**9)
    if isinstance(model, TSNE):
        model.set_params(early_exaggeration_iter=10**9)
    with assert_interruptible(0.5):
        model.fit(POINTS)
    assert np.isnan(model.kl_divergence_)
    loaded = save_and_load(model, path, include_data=True)
    np.testing.assert_array_equal(loaded.transform(QUERIES), model.transform(QUERIES))
    assert_same_fit(loaded.optimize(5), model.optimize(5))


@pytest.mark.parametrize("X", [FRAME, sparse.csr_array(POINTS)], ids=["frame", "sparse"])
@pytest.mark.parametrize("method", ["save", "state", "pickle", "deepcopy", "joblib_mmap"])
def test_restored_model_gives_identical_results(model, path, X, method):
    model.set_params(init="random", random_state=np.random.RandomState(0))
    model.set_output(transform="pandas").fit(X)
    match method:
        case "save":
            restored = save_and_load(model, path, include_data=True)
        case "state":
            restored = type(model).from_state(model.get_state(include_data=True))
        case "pickle":
            restored = pickle.loads(pickle.dumps(model))
        case "deepcopy":
            restored = copy.deepcopy(model)
        case "joblib_mmap":
            joblib.dump(model, path)
            restored = joblib.load(path, mmap_mode="r")
    assert_same_fit(restored, model)
    pd.testing.assert_frame_equal(restored.transform(X * 1.1), model.transform(X * 1.1))
    assert_same_fit(restored.optimize(60), model.optimize(60))
    assert_same_fit(restored.fit(X), model.fit(X))


def test_pickle_keeps_callables_and_supports_unfitted_model(model, path):
    model.set_params(metric=compute_manhattan_distance, callbacks=ignore_step, n_jobs=1)
    restored = pickle.loads(pickle.dumps(model))
    assert restored.get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        restored.save(path)
    restored = pickle.loads(pickle.dumps(model.fit(POINTS)))
    np.testing.assert_array_equal(restored.transform(QUERIES), model.transform(QUERIES))
    with pytest.raises(ValueError, match="metric=.*pickle"):
        model.save(path)
    assert not path.exists()


@pytest.mark.parametrize("dtype", [">f8", np.longdouble, np.float16])
def test_parameter_of_any_float_dtype_round_trips(model, path, dtype):
    model.set_params(init=POINTS[:, :2].astype(dtype)).fit(POINTS)
    assert_same_fit(save_and_load(model, path, include_data=True).fit(POINTS), model)


def test_assigned_embedding_round_trips(model, path):
    model.fit(POINTS).embedding_ = POINTS[:, :2]
    assert_same_fit(save_and_load(model, path).optimize(5), model.optimize(5))
    with pytest.raises(ValueError, match="embedding_ has shape"):
        model.embedding_ = POINTS


def test_only_save_writes_files(model, path, monkeypatch):
    monkeypatch.chdir(path.parent)
    loaded = save_and_load(model.fit(POINTS), path)
    contents = path.read_bytes()
    loaded.optimize(5).fit(POINTS)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [contents]


def test_monitoring_does_not_change_result(model):
    def overwrite_embeddings(step, kl_divergence, embedding):
        embedding[:] = 0
        model.embedding_[:] = 0

    expected = clone(model).fit(POINTS).optimize(120)
    model.set_params(callbacks=overwrite_embeddings, verbose=2, progress=True, n_jobs=3)
    assert_same_fit(model.fit(POINTS).optimize(120), expected)


def call_directly(function):
    function()


def call_in_thread(function):
    with ThreadPoolExecutor(1) as executor:
        executor.submit(function).result()


def call_in_signal_handler(function):
    previous_handler = signal.signal(signal.SIGINT, lambda *arguments: function())
    try:
        signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, previous_handler)


@pytest.mark.parametrize("call", [call_directly, call_in_thread, call_in_signal_handler])
@pytest.mark.parametrize("method", ["fit", "optimize"])
def test_calls_during_training_are_consistent_or_refused(model, path, call, method):
    snapshots = []

    def use_model():
        snapshots.append(save_and_load(model, path, include_data=True))
        np.testing.assert_array_equal(model.transform(QUERIES), snapshots[-1].transform(QUERIES))
        with pytest.raises(RuntimeError, match="in progress"):
            model.optimize(1)
        with pytest.raises(RuntimeError, match="in progress"):
            model.fit(QUERIES)
        with pytest.raises(RuntimeError, match="in progress"):
            model.embedding_ = POINTS[:, :2]

    expected = clone(model).fit(POINTS)
    if method == "optimize":
        model.fit(POINTS)
        expected.optimize(100)
    model.set_params(callbacks=lambda *arguments: call(use_model))
    getattr(model, method)(POINTS if method == "fit" else 100)
    assert_same_fit(model, expected)
    assert snapshots[0].n_iter_ == model.n_iter_ - 50
    assert_same_fit(snapshots[0].optimize(50), expected)


def test_dataframe_arguments_are_matched_by_index(model):
    init = FRAME[["a", "b"]] * 1e-4
    expected = clone(model).set_params(init=init.to_numpy()).fit(FRAME)
    assert_same_fit(model.set_params(init=init[::-1]).fit(FRAME), expected)
    assert_same_fit(model.set_params(init=init.reset_index(drop=True)).fit(FRAME), expected)

    affinities = pd.DataFrame(expected.affinities_.toarray(), FRAME.index, FRAME.index)
    expected.fit(FRAME, affinities=affinities.to_numpy())
    assert_same_fit(model.fit(FRAME, affinities=affinities.iloc[::-1, ::-1]), expected)
    assert_same_fit(model.fit(FRAME, affinities=affinities.iloc[::-1]), expected)
    with pytest.raises(ValueError, match="labels of init"):
        model.set_params(init=init.rename(index={"row3": "unknown"})).fit(FRAME)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_save_omits_input_rows_by_default(model, path, container):
    model.set_params(init=POINTS[:, :2]).fit(container(POINTS))
    loaded = save_and_load(model, path)
    contents = path.read_bytes()
    assert not any(value.tobytes() in contents for value in POINTS.ravel())
    with pytest.raises(ValueError, match="include_data=True"):
        loaded.transform(QUERIES)
    with pytest.raises(ValueError, match="include_data=True"):
        loaded.fit(POINTS)
    neighbors = nearest_neighbors(POINTS, 16, queries=QUERIES)
    np.testing.assert_array_equal(loaded.transform(None, neighbors=neighbors), model.transform(QUERIES))
    assert_same_fit(loaded.optimize(5), model.optimize(5))


def test_precomputed_transform_needs_no_saved_data(model, path):
    model.set_params(metric="precomputed", init="random").fit(cdist(POINTS, POINTS))
    distances = cdist(QUERIES, POINTS)
    np.testing.assert_array_equal(save_and_load(model, path).transform(distances), model.transform(distances))
