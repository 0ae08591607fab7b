import inspect
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assert_interruptible
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import manifold
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from minent import SNE, TSNE, nearest_neighbors

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(300, 10))
DIGITS, LABELS = (part[:600] for part in load_digits(return_X_y=True))
FAST_OPTIONS = {"max_iter": 120, "perplexity": 10}


@parametrize_with_checks(
    [TSNE(perplexity=2), TSNE(perplexity=2, method="exact", max_iter=60), SNE(perplexity=2)]
)
@pytest.mark.filterwarnings("ignore")
def test_sklearn_estimator_checks(estimator, check):
    check(estimator)


def test_parameters_and_defaults_match_sklearn():
    reference, actual = (inspect.signature(cls).parameters for cls in (manifold.TSNE, TSNE))
    assert {name for name in reference if reference[name].default != actual[name].default} == {"max_iter"}


@pytest.mark.unsanitized
def test_embedding_quality_matches_sklearn():
    actual, reference = TSNE().fit(DIGITS), manifold.TSNE(random_state=0).fit(DIGITS)
    assert actual.embedding_.dtype == np.float32
    assert actual.kl_divergence_ < 1.03 * reference.kl_divergence_
    trustworthiness = [manifold.trustworthiness(DIGITS, model.embedding_) for model in (actual, reference)]
    assert trustworthiness[0] > trustworthiness[1] - 0.002


@pytest.mark.parametrize(
    "options",
    [
        {"n_components": 1},
        {"n_components": 3},
        {"n_components": 4, "method": "exact"},
        {"perplexity": [5, 40]},
    ],
)
def test_nondefault_options_preserve_neighborhoods(options):
    Y = TSNE(max_iter=300, **options).fit_transform(DIGITS[:300])
    assert manifold.trustworthiness(DIGITS[:300], Y) > 0.96


def test_constant_input_gives_finite_embedding():
    assert np.isfinite(TSNE().fit_transform(np.full((60, 4), 7.0))).all()


@pytest.mark.parametrize("X", [RANDOM.integers(0, 2, (3000, 3)), np.repeat(POINTS[:5], 70, 0)])
def test_duplicate_points_are_embedded_as_neighbors(X):
    model = TSNE().fit(X)
    assert model.kl_divergence_ >= 0
    assert (X[nearest_neighbors(model.embedding_, 5)[0]] == X[:, None]).all()


@pytest.mark.parametrize("early_steps", [None, 1000])
def test_unclustered_embedding_does_not_collapse(early_steps):
    X = np.random.default_rng(0).normal(size=(90, 12))
    Y = TSNE(early_exaggeration_iter=early_steps).fit_transform(X)
    assert np.linalg.svd(Y - Y.mean(axis=0))[1].min() / 90**0.5 > 1
    assert manifold.trustworthiness(X, Y) > 0.8


@pytest.mark.parametrize(
    "X",
    [
        POINTS * 1e25,
        POINTS * 1e-25,
        POINTS * 1e200,
        (POINTS + 3e4).astype("f4"),
        (POINTS * 1e25).astype("f4"),
    ],
)
def test_quality_is_invariant_to_scale_and_offset(X):
    baseline, model = TSNE().fit(POINTS), TSNE().fit(X)
    assert model.kl_divergence_ == pytest.approx(baseline.kl_divergence_, rel=0.04)
    assert (
        manifold.trustworthiness(POINTS, model.embedding_)
        > manifold.trustworthiness(POINTS, baseline.embedding_) - 0.02
    )


def test_input_containers_give_equal_affinities(tmp_path):
    np.save(tmp_path / "POINTS.npy", POINTS)
    expected = TSNE(**FAST_OPTIONS).fit_transform(POINTS)
    for X in (
        POINTS.tolist(),
        pd.DataFrame(POINTS),
        np.asfortranarray(POINTS),
        np.load(tmp_path / "POINTS.npy", mmap_mode="r"),
        sparse.csr_array(POINTS),
    ):
        np.testing.assert_allclose(
            TSNE(**FAST_OPTIONS).fit(X).affinities_.toarray(),
            TSNE(**FAST_OPTIONS).fit(POINTS).affinities_.toarray(),
        )
    assert np.array_equal(TSNE(**FAST_OPTIONS).fit_transform(POINTS.tolist()), expected)
    assert manifold.trustworthiness(POINTS[:, :1], TSNE().fit_transform(POINTS[:, :1])) > 0.99


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
def test_distance_inputs_give_equal_affinities(metric):
    options = {"init": "random", "max_iter": 1, "perplexity": 10}
    distances = cdist(POINTS, POINTS, metric)
    order = np.argsort(distances)[:, :32]
    wide_sparse = sparse.hstack([sparse.csr_array(POINTS), sparse.csr_array((300, 5000))], "csr")
    expected = TSNE(metric=metric, **options).fit(POINTS).affinities_
    models = [
        TSNE(metric=metric, **options).fit(wide_sparse),
        TSNE(metric="precomputed", **options).fit(distances),
        TSNE(metric="precomputed", **options).fit(
            kneighbors_graph(POINTS, 40, mode="distance", metric=metric)
        ),
        TSNE(**options).fit(None, neighbors=(order, np.take_along_axis(distances, order, 1))),
        TSNE(**options).fit(None, affinities=7 * expected + sparse.eye(300)),
    ]
    for model in models:
        np.testing.assert_allclose(model.affinities_.toarray(), expected.toarray(), rtol=1e-3, atol=1e-9)


@pytest.mark.parametrize("cls", [TSNE, SNE])
def test_fit_is_bitwise_identical_for_any_n_jobs(cls):
    X = RANDOM.normal(size=(5000 if cls is TSNE else 500, 6))
    first, *others = (
        cls(n_jobs=n, neighbors="approximate", max_iter=70, perplexity=5).fit(X) for n in (1, 2, 5)
    )
    for model in others:
        assert np.array_equal(model.embedding_, first.embedding_)
        assert model.kl_divergence_ == first.kl_divergence_


@pytest.mark.parametrize(
    "model", [TSNE(), TSNE(3, dof=0.7, max_iter=300), TSNE(metric="cosine"), SNE(3, max_iter=300)]
)
def test_transform_is_accurate_and_batch_invariant(model):
    training_points, new_points = DIGITS[::2], DIGITS[1::2]
    embedding = model.fit_transform(training_points).copy()
    new_embedding = model.transform(new_points)
    assert KNeighborsClassifier(3).fit(embedding, LABELS[::2]).score(new_embedding, LABELS[1::2]) > 0.88
    assert np.array_equal(model.transform(new_points[7:8]), new_embedding[7:8])
    assert np.array_equal(pickle.loads(pickle.dumps(model)).transform(new_points[::-1]), new_embedding[::-1])
    assert np.array_equal(model.transform(training_points), embedding)
    assert np.array_equal(model.embedding_, embedding)


def test_transform_accepts_distances_or_neighbors():
    model = TSNE(init="random", random_state=0, **FAST_OPTIONS).fit(POINTS[:250])
    expected = model.transform(POINTS[250:])
    np.testing.assert_allclose(
        model.transform(None, neighbors=nearest_neighbors(POINTS[:250], 16, queries=POINTS[250:])), expected
    )
    precomputed_model = TSNE(metric="precomputed", init="random", **FAST_OPTIONS).fit(
        cdist(POINTS[:250], POINTS[:250])
    )
    precomputed_model.embedding_ = model.embedding_
    np.testing.assert_allclose(
        precomputed_model.transform(cdist(POINTS[250:], POINTS[:250])), expected, atol=1e-3
    )


def test_annealed_exaggeration_lowers_kl_on_unclustered_data():
    X = np.random.default_rng(0).normal(size=(1500, 8))
    annealed_kl, constant_kl = (
        TSNE(early_exaggeration_iter=steps).fit(X).kl_divergence_ for steps in (None, 100)
    )
    assert annealed_kl < 0.98 * constant_kl


def test_low_dof_and_exaggeration_contract_clusters():
    def compute_relative_neighbor_distance(**options):
        Y = TSNE(**options).fit_transform(DIGITS)
        return np.median(nearest_neighbors(Y, 5)[1]) / Y.std()

    baseline = compute_relative_neighbor_distance()
    assert compute_relative_neighbor_distance(dof=0.5) < baseline < compute_relative_neighbor_distance(dof=5)
    assert compute_relative_neighbor_distance(exaggeration=4) < baseline


def test_callback_stops_fit_without_changing_embedding():
    calls = []
    model = TSNE(
        callbacks=lambda *call: calls.append(call) or call[0] == 200, early_exaggeration_iter=100
    ).fit(POINTS)
    assert [step for step, _, _ in calls] == [50, 100, 150, 200]
    assert (model.n_iter_, model.kl_divergence_) == (199, calls[-1][1])
    assert np.array_equal(calls[-1][2], TSNE(max_iter=200, early_exaggeration_iter=100).fit_transform(POINTS))


@pytest.mark.parametrize(
    "options", [{"min_grad_norm": 1e-3}, {"n_iter_without_progress": 50, "min_grad_norm": 0}]
)
def test_stopping_criteria_end_fit_early(options):
    assert TSNE(max_iter=5000, **options).fit(POINTS).n_iter_ < 1000


@pytest.mark.parametrize("X", [pd.DataFrame(POINTS, columns=list("abcdefghij")), sparse.csr_array(POINTS)])
def test_optimize_after_load_matches_uninterrupted_fit(tmp_path, X):
    options = {"early_exaggeration_iter": 50, "init": POINTS[:, :2] * 1e-4, "perplexity": np.array([5, 9])}
    model = TSNE(max_iter=100, **options).fit(X)
    model.save(tmp_path / "saved", include_data=True)
    loaded = TSNE.load(tmp_path / "saved")
    assert np.array_equal(loaded.transform(X * 1.1), model.transform(X * 1.1))
    loaded_embedding = loaded.embedding_
    assert np.array_equal(loaded.optimize(100).embedding_, TSNE(max_iter=200, **options).fit_transform(X))
    assert loaded.kl_divergence_ < model.kl_divergence_
    assert np.array_equal(loaded_embedding, model.embedding_)
    with pytest.raises(ValueError, match="TSNE.load"):
        SNE.load(tmp_path / "saved")


def test_format_1_file_loads():
    model = TSNE.load(Path(__file__).parent.parent / "fixtures" / "tsne-1.minent")
    assert (model.perplexity, model.embedding_.shape) == (2, (8, 2))
    assert np.array_equal(model.transform(np.arange(16).reshape(8, 2) ** 2), model.embedding_)
    assert model.optimize(10).n_iter_ == 109


def test_pipeline_pandas_output_preserves_index():
    frame = pd.DataFrame(POINTS, index=range(5, 305))
    result = (
        make_pipeline(StandardScaler(), TSNE(**FAST_OPTIONS))
        .set_output(transform="pandas")
        .fit_transform(frame)
    )
    assert list(result.columns) == ["tsne0", "tsne1"]
    assert result.index.equals(frame.index)


def copy_with_nan(matrix):
    result = matrix.copy()
    result[7, 1] = np.nan
    return result


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TSNE().fit(copy_with_nan(POINTS)), "X has NaN at row 7, column 1"),
        (lambda: TSNE().fit(sparse.csr_array(copy_with_nan(POINTS))), "row 7, column 1"),
        (lambda: TSNE(init=copy_with_nan(POINTS[:, :2])).fit(POINTS), "init has NaN at row 7, column 1"),
        (lambda: TSNE().fit(POINTS[:12]), "try perplexity=3"),
        (lambda: TSNE(4).fit(POINTS), "method='exact'"),
        (lambda: TSNE(dof=0).fit(POINTS), "dof=0"),
        (lambda: TSNE(neighbors="annoy").fit(POINTS), "neighbors='annoy'"),
        (lambda: TSNE(method="exact").fit(np.zeros((20_001, 2))), "20,000"),
        (lambda: SNE().fit(np.zeros((50_001, 2))), "50,000"),
        (lambda: TSNE().fit(POINTS, neighbors=nearest_neighbors(POINTS, 5)), "only 5"),
        (lambda: TSNE().fit(POINTS, neighbors=nearest_neighbors(POINTS, 50)[::-1]), "in that order"),
        (lambda: TSNE().fit(POINTS, neighbors=(np.full((300, 50), 300), np.ones((300, 50)))), "outside"),
        (lambda: TSNE().fit(POINTS, affinities=-np.ones((300, 300))), "negative"),
        (lambda: TSNE().fit(None, affinities=np.ones((9, 9))), 'init="random"'),
    ],
)
def test_invalid_input_raises_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_progress_and_verbose_report_steps(capsys):
    TSNE(**FAST_OPTIONS).fit(POINTS)
    assert capsys.readouterr() == ("", "")
    model = TSNE(verbose=2, progress=True, **FAST_OPTIONS).fit(POINTS)
    out, err = capsys.readouterr()
    assert f"Iteration 120: error = {model.kl_divergence_:.7f}" in out
    assert "120/120" in err


def test_interrupted_optimize_keeps_completed_steps():
    model = TSNE(max_iter=60).fit(POINTS)
    with assert_interruptible():
        model.optimize(10**9)
    assert np.isfinite(model.optimize(1).kl_divergence_)
    assert model.n_iter_ > 60


@pytest.mark.parametrize("learning_rate", [200, 1000])
def test_sklearn_learning_rates_give_low_kl(learning_rate):
    assert (
        TSNE(learning_rate=learning_rate).fit(DIGITS).kl_divergence_
        < 1.05 * TSNE().fit(DIGITS).kl_divergence_
    )


@pytest.mark.parametrize("dof", [0.5, 2, 5, 100])
def test_default_learning_rate_converges_for_any_dof(dof):
    low_rate_model = TSNE(dof=dof, learning_rate=10, max_iter=1500).fit(DIGITS)
    assert TSNE(dof=dof).fit(DIGITS).kl_divergence_ < 1.1 * low_rate_model.kl_divergence_


def test_mahalanobis_affinities_are_independent_of_n_jobs():
    X = np.random.default_rng(0).normal(size=(400, 10))
    options = {"metric": "mahalanobis", "metric_params": {"V": np.cov(X.T)}, "max_iter": 1}
    serial, parallel = (TSNE(n_jobs=n, **options).fit(X).affinities_ for n in (1, 2))
    assert (serial != parallel).nnz == 0


@pytest.mark.unsanitized
def test_barnes_hut_recall_is_near_exact_on_dense_clusters():
    random = np.random.default_rng(0)
    X = 30 * random.normal(size=(3, 32))[np.arange(2400) % 3] + random.normal(size=(2400, 32))
    true_neighbors = nearest_neighbors(X, 10)[0]

    def count_preserved_neighbors(angle):
        embedded_neighbors = nearest_neighbors(TSNE(angle=angle).fit_transform(X), 10)[0]
        return (embedded_neighbors[:, :, None] == true_neighbors[:, None]).sum()

    assert count_preserved_neighbors(0.5) > 0.94 * count_preserved_neighbors(0)
