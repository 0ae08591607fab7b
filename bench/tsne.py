"""Time `fit_transform` of each t-SNE tool with its defaults, and evaluate all with one scorer."""

from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from bench import data
from bench.harness import BenchmarkRunner, Metrics, get_peak_megabytes, time_call
from bench.peers import call_with_tool, find_peer_package

MODULES = {
    "minent": "minent",
    "tsne-h2pack": "tsne_h2pack",
    "sklearnex": "sklearnex",
    "manifolds-rs": "manifolds_rs",
    "openTSNE": "openTSNE",
    "scikit-learn": "sklearn",
}
EVALUATION_SAMPLE_SIZE = 2000
MAX_EXACT_POINTS = 100_000


def is_installed(tool: str) -> bool:
    return tool in ("minent", "scikit-learn") or find_peer_package(MODULES[tool]) is not None


def make_estimator(
    tool: str, dimensions: int, metric: str, point_count: int, thread_count: int, seed: int
) -> Any:
    options = {"n_components": dimensions, "metric": metric, "n_jobs": thread_count, "random_state": seed}
    if tool == "minent":
        from minent import TSNE
    elif tool == "tsne-h2pack":
        from tsne_h2pack import TSNE

        options["knn_method"] = "exact" if point_count <= MAX_EXACT_POINTS else "faiss"
    elif tool == "sklearnex":
        from sklearnex.manifold import TSNE
    elif tool == "manifolds-rs":
        import manifolds_rs

        return manifolds_rs.TSNE(dimensions, metric=metric, approx="fft", seed=seed)
    elif tool == "openTSNE":
        from openTSNE.sklearn import TSNE

        options["negative_gradient_method"] = "auto" if dimensions < 3 else "bh"
    else:
        from sklearn.manifold import TSNE
    return TSNE(**options)


def _compute_kl_divergence(affinities: Any, embedding: Any) -> float:
    """Return KL(P || Q) for the Cauchy kernel, with the normalization summed exactly over all pairs."""
    from scipy.spatial.distance import cdist

    block_size, kernel_sum = 16, 0.0
    for start in range(0, len(embedding), block_size):
        kernel = cdist(embedding[start : start + block_size], embedding[start:], "sqeuclidean")
        kernel += 1
        np.reciprocal(kernel, out=kernel)
        kernel_sum += 2 * kernel.sum() - kernel[:, :block_size].sum()
    log_normalization = np.log(kernel_sum - len(embedding))
    squared_distances = ((embedding[affinities.row] - embedding[affinities.col]) ** 2).sum(axis=1)
    return float(
        affinities.data @ (np.log(affinities.data) + np.log1p(squared_distances)) + log_normalization
    )


def evaluate_embedding(X: Any, embedding: Any, metric: str) -> Metrics:
    """Return the KL divergence from the affinities of 90 exact neighbors, and the recall of 10 neighbors."""
    from minent import TSNE, nearest_neighbors

    embedding = np.asarray(embedding, np.float64)
    if len(X) > MAX_EXACT_POINTS:
        query_indices = np.random.default_rng(0).choice(len(X), EVALUATION_SAMPLE_SIZE, replace=False)
        true_neighbors, embedded_neighbors = (
            nearest_neighbors(points, 11, queries=points[query_indices])[0][:, 1:]
            for points in (X, embedding)
        )
        metrics = {}
    else:
        neighbors = nearest_neighbors(X, 90, metric=metric)
        true_neighbors, embedded_neighbors = neighbors[0][:, :10], nearest_neighbors(embedding, 10)[0]
        affinities = TSNE(max_iter=1).fit(X, neighbors=neighbors).affinities_.astype(np.float64).tocoo()
        metrics = {"KL": _compute_kl_divergence(affinities, embedding)}
    return metrics | {
        "recall": float((true_neighbors[:, :, None] == embedded_neighbors[:, None, :]).any(axis=2).mean())
    }


def _time_fit_transform(
    tool: str, X: Any, dimensions: int, metric: str, thread_count: int, seed: int
) -> tuple[Metrics, Any]:
    point_count = len(X)
    if metric == "cosine" and tool != "minent":  # equivalent neighbors, with the peers' fastest search
        input_points, tool_metric = X / np.linalg.norm(X, axis=1, keepdims=True), "euclidean"
    else:
        input_points, tool_metric = X, metric
    create_model = partial(make_estimator, tool, dimensions, tool_metric, point_count, thread_count, seed)
    create_model()  # imports are not timed
    repeat_count = 3 if point_count <= 2000 or (tool == "minent" and point_count <= 10_000) else 1
    seconds, embedding = time_call(lambda: create_model().fit_transform(input_points), repeat_count)
    return {"seconds": seconds, "MB": get_peak_megabytes()}, np.asarray(embedding)


def run_embedding(
    tool: str, path: Path, point_count: int, dimensions: int, metric: str, thread_count: int, seed: int
) -> Metrics:
    X = np.array(np.load(path, mmap_mode="r")[:point_count])
    metrics, embedding = call_with_tool(
        tool, _time_fit_transform, tool, X, dimensions, metric, thread_count, seed
    )
    return metrics | evaluate_embedding(X, embedding, metric)


def run_transform(tool: str, path: Path, fashion_directory: Path, thread_count: int, seed: int) -> Metrics:
    from sklearn.neighbors import KNeighborsClassifier

    X = np.load(path)
    labels, train_count = data.load_fashion(fashion_directory, "labels")[: len(X)], len(X) * 6 // 7
    model = make_estimator(tool, 2, "euclidean", train_count, thread_count, seed)
    train_embedding = model.fit_transform(X[:train_count])
    seconds, test_embedding = time_call(lambda: model.transform(X[train_count:]))
    classifier = KNeighborsClassifier(10).fit(train_embedding, labels[:train_count])
    return {"seconds": seconds, "accuracy": 100 * classifier.score(test_embedding, labels[train_count:])}


def _write_pixels(fashion_directory: Path, path: Path) -> None:
    np.save(path, data.load_fashion(fashion_directory, "images")[:10_000].astype(np.float32))


def _write_word_vectors(vectors_path: Path, path: Path) -> None:
    from minent import KeyedVectors

    np.save(path, KeyedVectors.load_word2vec_format(vectors_path, limit=10_000).vectors)


def _write_shifted_images(fashion_directory: Path, path: Path) -> None:
    """Write Fashion-MNIST shifted by up to 2 pixels, projected on the originals' first 50 components."""
    images = data.load_fashion(fashion_directory, "images").astype(np.float32)
    mean, axes = data.compute_principal_axes(images, 50)
    all_shifts = product(range(-2, 3), repeat=2)
    shifts = sorted(all_shifts, key=lambda shift: shift[0] ** 2 + shift[1] ** 2)[:15]
    copies = [
        (np.roll(images.reshape(-1, 28, 28), shift, (1, 2)).reshape(-1, 784) - mean) @ axes
        for shift in shifts
    ]
    np.save(path, np.concatenate(copies)[:1_000_000])


def run_benchmarks(runner: BenchmarkRunner) -> None:
    options = runner.options
    installed_tools = list(filter(is_installed, MODULES))
    prepare_fashion = partial(data.prepare_fashion50, runner)
    prepare_pixels = partial(runner.prepare_input, "pixels.npy", partial(_write_pixels, options.fashion))
    prepare_million = partial(
        runner.prepare_input, "million.npy", partial(_write_shifted_images, options.fashion)
    )

    def prepare_words() -> Path:
        return runner.prepare_input(
            "words.npy", partial(_write_word_vectors, data.prepare_wiki_vectors(runner))
        )

    fast_tools, all_tools = ("minent", "tsne-h2pack", "sklearnex", "manifolds-rs"), tuple(MODULES)
    tools_3d = ("minent", "tsne-h2pack", "openTSNE", "scikit-learn")
    cases = {
        "500 points": (prepare_fashion, 500, 2, "euclidean", all_tools),
        "2,000 points": (prepare_fashion, 2000, 2, "euclidean", all_tools),
        "10,000 points": (prepare_fashion, 10_000, 2, "euclidean", all_tools),
        "70,000 points": (prepare_fashion, 70_000, 2, "euclidean", (*fast_tools, "openTSNE")),
        "3-D, 10,000": (prepare_fashion, 10_000, 3, "euclidean", tools_3d),
        "3-D, 70,000": (prepare_fashion, 70_000, 3, "euclidean", tools_3d[:2]),
        "784 pixels, 10,000": (prepare_pixels, 10_000, 2, "euclidean", fast_tools),
        "word vectors by cosine, 10,000": (prepare_words, 10_000, 2, "cosine", fast_tools),
        "a million": (prepare_million, 1_000_000, 2, "euclidean", ("minent", "tsne-h2pack")),
    }
    for name, (prepare_points, point_count, dimensions, metric, tools) in cases.items():
        if runner.is_selected(case := f"t-SNE, {name}") and not (options.quick and point_count > 2000):
            arguments = (prepare_points(), point_count, dimensions, metric, options.threads)
            runner.compare_tools(
                case,
                {tool: partial(run_embedding, tool, *arguments) for tool in tools if tool in installed_tools},
            )
    if runner.is_selected(case := "t-SNE, transform"):
        tools = [tool for tool in ("minent", "openTSNE") if tool in installed_tools]
        runner.compare_tools(
            case,
            {
                tool: partial(
                    call_with_tool,
                    tool,
                    run_transform,
                    tool,
                    prepare_fashion(),
                    options.fashion,
                    options.threads,
                )
                for tool in tools
            },
        )
