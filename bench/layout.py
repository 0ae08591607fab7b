"""Quadratic assignment on QAPLIB, and shelf layouts."""

import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize, sparse
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import CountVectorizer

from bench import data
from bench.harness import BenchmarkRunner, Metrics, time_call

QAP_SECONDS, LAYOUT_SECONDS = 5, 30


def _solve_faq_with_restarts(
    flow: Any, distance: Any, seconds: float, seed: int, max_iterations: int = 30
) -> tuple[Any, float]:
    deadline = time.perf_counter() + seconds
    rng = np.random.default_rng(seed)
    results = []
    while time.perf_counter() < deadline:
        options = {"P0": "randomized" if results else "barycenter", "rng": rng, "maxiter": max_iterations}
        results.append(optimize.quadratic_assignment(flow, distance, options=options))
    best = min(results, key=lambda result: result.fun)
    return best.col_ind, best.fun


def run_qaplib(tool: str, path: Path, seed: int) -> Metrics:
    from minent import quadratic_assignment

    size, *values = map(int, path.with_suffix(".dat").read_text().split())
    flow, distance = np.reshape(values, (2, size, size)).astype(float)
    solvers = {
        "minent": partial(quadratic_assignment, flow, distance, time_limit=QAP_SECONDS, seed=seed),
        "SciPy FAQ": partial(_solve_faq_with_restarts, flow, distance, QAP_SECONDS, seed),
    }
    seconds, (permutation, _) = time_call(solvers[tool])
    best_known_cost = int(path.with_suffix(".sln").read_text().split()[1])
    cost = (flow * distance[np.ix_(permutation, permutation)]).sum()
    return {"seconds": seconds, "% excess": 100 * (cost / best_known_cost - 1)}


def _sort_by_entrance_distance(slots: Any) -> Any:
    return slots[np.argsort(np.linalg.norm(slots, axis=1))]


def _arrange_by_popularity(train: Any, slots: Any, seed: int) -> dict[Any, Any]:
    """Rank the items by their weight in the cost S, which gives a lower cost than ranking by count."""
    item_weights: Counter[Any] = Counter()
    for basket in map(set, train):
        item_weights.update(dict.fromkeys(basket, 1 / len(basket)))
    ranked_items = [key for key, _ in item_weights.most_common()]
    return dict(zip(ranked_items, _sort_by_entrance_distance(slots), strict=False))


def _arrange_by_word2vec(train: Any, slots: Any, seed: int) -> dict[Any, Any]:
    """Scale 3-D vectors to the distribution of `slots`, and assign them by minimum squared distance."""
    from minent import Item2Vec

    wv = Item2Vec(train, vector_size=3, seed=seed).wv
    standardized = (wv.vectors - wv.vectors.mean(axis=0)) / wv.vectors.std(axis=0)
    points = standardized * slots.std(axis=0) + slots.mean(axis=0)
    _, slot_indices = optimize.linear_sum_assignment(cdist(points, slots, "sqeuclidean"))
    return dict(zip(wv, slots[slot_indices], strict=True))


def _build_incidence_matrix(baskets: Any) -> tuple[list[Any], Any]:
    """Return the items in order of first occurrence, and a binary sparse matrix of baskets by items."""
    items = list(dict.fromkeys(item for basket in baskets for item in basket))
    vectorizer = CountVectorizer(analyzer=list, lowercase=False, vocabulary=items, binary=True, dtype=float)
    return items, sparse.csr_array(vectorizer.transform(baskets))


def _arrange_by_faq(train: Any, slots: Any, seed: int) -> dict[Any, Any]:
    """Solve with SciPy's FAQ, limited to 3 iterations because the default of 30 is too slow.

    The diagonals of the flow and distance matrices encode the cost of trips from the entrance.
    """
    items, incidence = _build_incidence_matrix(train)
    basket_sizes = incidence.sum(axis=1)
    pair_counts = np.maximum(basket_sizes * (basket_sizes - 1), 1)
    flow = (incidence.T @ (incidence / pair_counts[:, None])).toarray()
    np.fill_diagonal(flow, incidence.T @ (1 / basket_sizes))
    nearest_slots = _sort_by_entrance_distance(slots)[: len(items)]
    distance = cdist(nearest_slots, nearest_slots) + np.diag(np.linalg.norm(nearest_slots, axis=1))
    slot_indices, _ = _solve_faq_with_restarts(flow, distance, LAYOUT_SECONDS, seed, max_iterations=3)
    return dict(zip(items, nearest_slots[slot_indices], strict=True))


def _arrange_by_minent(train: Any, slots: Any, seed: int) -> dict[Any, Any]:
    from minent import arrange

    return arrange(train, slots, time_limit=LAYOUT_SECONDS, seed=seed).positions


def _load_retail_problem(directory: Path) -> tuple[Any, Any, Any]:
    """Return training and test baskets, and 28 x 28 x 5 slots with the entrance centered on one side."""
    train, test = data.load_retail(directory, min_size=1)
    slots = np.indices((28, 28, 5)).reshape(3, -1).T + np.array([-13.5, 1, 0])
    return train, test, slots


def _generate_problem(item_count: int) -> tuple[Any, Any, Any]:
    """Return training and test baskets, and a square grid of slots.

    Each basket samples one cluster of 25 items, with log-normal cluster weights and 10% uniform noise.
    """
    rng = np.random.default_rng(0)
    basket_count = 8 * item_count
    weights = rng.lognormal(size=item_count // 25)
    clusters = rng.choice(len(weights), (basket_count, 1), p=weights / weights.sum())
    cluster_items = 25 * clusters + rng.integers(25, size=(basket_count, 4))
    item_ids = rng.permutation(item_count)
    is_noise = rng.random(cluster_items.shape) < 0.1
    noise_items = rng.integers(item_count, size=cluster_items.shape)
    baskets = item_ids[np.where(is_noise, noise_items, cluster_items)].tolist()

    side_length = int(item_count**0.5) + 2
    slots = np.indices((side_length, side_length)).reshape(2, -1).T + np.array([-side_length / 2, 1])
    train_count = basket_count * 9 // 10
    return baskets[:train_count], baskets[train_count:], slots


def run_layout(arrange_items: Any, load_problem: Any, seed: int) -> Metrics:
    from minent import arrange

    train, test, slots = load_problem()
    evaluator = arrange(train, slots, time_limit=0)
    seconds, positions = time_call(lambda: arrange_items(train, slots, seed))
    test_metrics = evaluator.evaluate(test, positions)
    return {
        "seconds": seconds,
        "S": evaluator.evaluate(train, positions).cost,
        "held-out S": test_metrics.cost,
        "held-out tour": test_metrics.tour,
    }


def run_benchmarks(runner: BenchmarkRunner) -> None:
    directory = runner.options.data
    for name in ("nug30", "sko100a", "wil100", "tho150"):
        runner.compare_tools(
            f"QAPLIB {name}",
            {
                tool: partial(run_qaplib, tool, directory / "qaplib" / name)
                for tool in ("minent", "SciPy FAQ")
            },
        )
    tools = {
        "minent": _arrange_by_minent,
        "popularity": _arrange_by_popularity,
        "3-D word2vec": _arrange_by_word2vec,
        "SciPy FAQ": _arrange_by_faq,
    }
    runner.compare_tools(
        "shelves, retail",
        {
            name: partial(run_layout, tool, partial(_load_retail_problem, directory))
            for name, tool in tools.items()
        },
    )
    runner.compare_tools(
        "shelves, 50,000 items",
        {
            name: partial(run_layout, tools[name], partial(_generate_problem, 50_000))
            for name in ("minent", "popularity")
        },
    )
