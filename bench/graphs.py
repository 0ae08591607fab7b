"""Node2Vec on BlogCatalog, from the edges in memory (for ensmallen, its loaded graph) to the vectors."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench.harness import BenchmarkRunner, Metrics, time_call
from bench.peers import call_in_peer_environment, find_peer_package

VECTOR_SIZE = 128
WALKS_PER_NODE = 10
WALK_LENGTH = 80
WINDOW = 10
P = Q = 0.25


def compute_macro_f1(vectors: Any, directory: Path) -> float:
    """Return the mean Macro-F1 of one-vs-rest logistic regression over 5 random 50/50 splits.

    Each test node is assigned as many labels as it has in the ground truth.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score
    from sklearn.multiclass import OneVsRestClassifier

    true_labels = np.zeros((len(vectors), 39), bool)
    for node, *labels in map(str.split, (directory / "labels.txt").read_text().splitlines()):
        true_labels[int(node), list(map(int, labels))] = True
    scores = []
    for split_seed in range(5):
        train, test = np.array_split(np.random.default_rng(split_seed).permutation(len(vectors)), 2)
        classifier = OneVsRestClassifier(LogisticRegression(solver="liblinear"))
        classifier.fit(vectors[train], true_labels[train])
        label_ranks = np.argsort(np.argsort(-classifier.decision_function(vectors[test])))
        predicted_labels = label_ranks < true_labels[test].sum(axis=1, keepdims=True)
        scores.append(f1_score(true_labels[test], predicted_labels, average="macro", zero_division=0))
    return float(np.mean(scores))


def _train_minent(edges: Any, thread_count: int, seed: int, **overrides: Any) -> tuple[float, Any]:
    import scipy.sparse  # noqa: F401  (imports are not timed)

    from minent import Node2Vec

    options = {
        "walk_length": WALK_LENGTH,
        "num_walks": WALKS_PER_NODE,
        "vector_size": VECTOR_SIZE,
        "window": WINDOW,
    }
    seconds, model = time_call(
        lambda: Node2Vec(edges, p=P, q=Q, workers=thread_count, seed=seed, **options | overrides)
    )
    return seconds, model.wv[range(edges.max() + 1)]


def _train_fastnode2vec(edges: Any, thread_count: int, seed: int) -> tuple[float, Any]:
    from fastnode2vec import Graph, Node2Vec

    def train_model(pairs: list[list[int]]) -> Any:
        graph = Graph(pairs, directed=False, weighted=False, verbose=False)
        model = Node2Vec(graph, VECTOR_SIZE, WALK_LENGTH, WINDOW, p=P, q=Q, workers=thread_count, seed=seed)
        model.train(epochs=WALKS_PER_NODE, verbose=False)
        return model

    train_model(edges[:50].tolist())  # trigger JIT compilation before timing
    seconds, model = time_call(partial(train_model, edges.tolist()))
    return seconds, model.wv[list(range(edges.max() + 1))]


def _train_ensmallen(edges: Any, thread_count: int, seed: int) -> tuple[float, Any]:
    from ensmallen import Graph, models

    with tempfile.NamedTemporaryFile(suffix=".tsv") as file:
        np.savetxt(file.name, edges, "%d", "\t")
        columns = {"sources_column_number": 0, "destinations_column_number": 1, "edge_list_separator": "\t"}
        graph = Graph.from_csv(
            edge_path=file.name, edge_list_header=False, directed=False, verbose=False, **columns
        )
    model = models.SkipGram(
        embedding_size=VECTOR_SIZE,
        epochs=1,
        walk_length=WALK_LENGTH,
        iterations=WALKS_PER_NODE,
        window_size=WINDOW,
        return_weight=1 / P,
        explore_weight=1 / Q,
        number_of_negative_samples=5,
        random_state=seed,
        verbose=False,
    )
    seconds, matrices = time_call(lambda: model.fit_transform(graph))
    return seconds, matrices[0][np.argsort(list(map(int, graph.get_node_names())))]


TRAINERS: dict[str, Any] = {
    "minent": _train_minent,
    "minent, 1 epoch": partial(_train_minent, epochs=1, alpha=0.04),
    "ensmallen": partial(call_in_peer_environment, _train_ensmallen),
    "fastnode2vec": partial(call_in_peer_environment, _train_fastnode2vec),
}


def run_node_classification(train_vectors: Any, directory: Path, thread_count: int, seed: int) -> Metrics:
    seconds, vectors = train_vectors(np.loadtxt(directory / "edges.txt.xz", np.int64), thread_count, seed)
    return {"seconds": seconds, "Macro-F1": compute_macro_f1(vectors, directory)}


def run_benchmarks(runner: BenchmarkRunner) -> None:
    directory = runner.options.data / "blogcatalog"
    runner.compare_tools(
        "BlogCatalog",
        {
            name: partial(run_node_classification, train_vectors, directory, runner.options.threads)
            for name, train_vectors in TRAINERS.items()
            if name.startswith("minent") or find_peer_package(name)
        },
    )
