"""Item2Vec on the retail baskets: speed, hit rate, warm starts and geometries."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench import data
from bench.harness import BenchmarkRunner, Metrics, time_call
from bench.peers import call_in_peer_environment

NEW_BASKET_FRACTION = 0.02  # about one week of the retail data
# Returns the training baskets and the test baskets.
BasketLoader = Callable[[], tuple[list[list[str]], list[list[str]]]]


def _evaluate_recommendations(
    model: Any, test: list[list[str]], name: str = "model", **options: Any
) -> Metrics:
    scores = model.evaluate(test, **options)[name]
    return {"hit rate": 100 * scores.hit_rate, "NDCG": 100 * scores.ndcg}


def run_minent(load_baskets: BasketLoader, options: dict[str, Any], seed: int) -> Metrics:
    from minent import Item2Vec

    train, test = load_baskets()
    seconds, model = time_call(lambda: Item2Vec(train, seed=seed, **options))
    return {"seconds": seconds, **_evaluate_recommendations(model, test)}


def run_baseline(name: str, directory: Path, seed: int) -> Metrics:
    from minent import Item2Vec

    train, test = data.load_retail(directory)
    seconds, metrics = time_call(
        partial(_evaluate_recommendations, Item2Vec(train, epochs=1), test, name, train=train)
    )
    return {"seconds": seconds, **metrics}


class _ShuffledEpochs:
    """An iterable that yields a new precomputed permutation of baskets and items in each epoch."""

    def __init__(self, baskets: list[list[str]], seed: int, epochs: int) -> None:
        rng = np.random.default_rng(seed)

        def shuffle_baskets() -> list[list[str]]:
            return [rng.permutation(baskets[index]).tolist() for index in rng.permutation(len(baskets))]

        self._epochs = iter([shuffle_baskets() for _ in range(epochs)])

    def __iter__(self) -> Any:
        return iter(next(self._epochs))


def _train_gensim(
    baskets: list[list[str]], options: dict[str, Any], keys: list[str]
) -> tuple[float, Any, Any]:
    """Return the seconds, and the input and output vectors of `keys`."""
    from gensim.models import Word2Vec

    model = Word2Vec(shrink_windows=False, **options)
    shuffled = _ShuffledEpochs(baskets, model.seed, model.epochs)

    def train_model() -> None:
        model.build_vocab(baskets)
        model.train(shuffled, total_examples=len(baskets), epochs=model.epochs)

    seconds, _ = time_call(train_model)
    return seconds, model.wv[keys], model.syn1neg[[model.wv.get_index(key) for key in keys]]


def run_gensim(load_baskets: BasketLoader, thread_count: int, seed: int) -> Metrics:
    """Train gensim with Item2Vec's options on baskets shuffled before timing, and rank with Item2Vec."""
    from minent import Item2Vec

    train, test = load_baskets()
    model = Item2Vec(workers=thread_count, seed=seed)
    model.build_vocab(train)
    option_names = [
        "vector_size",
        "window",
        "negative",
        "ns_exponent",
        "alpha",
        "epochs",
        "min_count",
        "sample",
        "sg",
    ]
    options = {name: getattr(model, name) for name in (*option_names, "workers", "seed")}
    seconds, inputs, outputs = call_in_peer_environment(_train_gensim, train, options, list(model.wv))
    model.wv.vectors = inputs
    model.syn1neg[:] = outputs
    return {"seconds": seconds, **_evaluate_recommendations(model, test)}


def run_retraining(strategy: str, epochs: int, directory: Path, seed: int) -> Metrics:
    """Retrain after new baskets arrive. "kept" is the overlap of each item's old and new top 10."""
    from minent import Item2Vec

    train, test = data.load_retail(directory)
    old_count = int(len(train) * (1 - NEW_BASKET_FRACTION))
    old_model = Item2Vec(train[:old_count], seed=seed)
    keys = [key for key in old_model.wv if old_model.wv.get_vecattr(key, "count") >= 20]
    old_neighbors = old_model.wv.subset(keys).neighbors()[0]
    strategies = {
        "cold": lambda: Item2Vec(train, epochs=epochs, seed=seed + 1000),
        "init": lambda: Item2Vec(train, epochs=epochs, seed=seed + 1000, init=old_model.wv),
        "update": lambda: old_model.update(train[old_count:], epochs=epochs),
    }
    seconds, model = time_call(strategies[strategy])
    new_neighbors = model.wv.subset(keys).neighbors()[0]
    overlap = (old_neighbors[:, :, None] == new_neighbors[:, None, :]).any(axis=2).mean()
    return {"seconds": seconds, **_evaluate_recommendations(model, test), "kept": 100 * overlap}


def run_frame_conversion(library: str, id_type: type, seed: int) -> Metrics:
    from importlib import import_module

    from minent import Corpus

    rng, row_count = np.random.default_rng(seed), 1_000_000
    columns = {"user": rng.integers(100_000, size=row_count), "item": rng.zipf(1.2, row_count) % 50_000}
    table = import_module(library).DataFrame(
        {name: values.astype(id_type).tolist() for name, values in columns.items()}
        | {"time": rng.integers(10**9, size=row_count)}
    )
    seconds, corpus = time_call(lambda: Corpus.from_frame(table, group="user", item="item", order="time"), 3)
    return {"seconds": seconds, "tokens": corpus.total_words}


def run_benchmarks(runner: BenchmarkRunner) -> None:
    directory = runner.options.data
    load_baskets = partial(data.load_retail, directory)
    jobs = {
        "minent": partial(run_minent, load_baskets, {}),
        "gensim": partial(run_gensim, load_baskets, runner.options.threads),
        **{name: partial(run_baseline, name, directory) for name in ("co-occurrence", "popularity")},
    }
    runner.compare_tools("retail baskets", jobs)

    epochs_by_strategy = {"cold": (5, 10, 30), "init": (2, 5, 10), "update": (5, 30)}
    jobs = {
        f"{strategy}, {epochs} epochs": partial(run_retraining, strategy, epochs, directory)
        for strategy, epoch_counts in epochs_by_strategy.items()
        for epochs in epoch_counts
    }
    runner.compare_tools("warm start", jobs)

    geometries = {
        "dot": {},
        "euclidean": {"geometry": "euclidean"},
        "euclidean, tied": {"geometry": "euclidean", "tied": True},
    }
    jobs = {
        f"{name}, size {size}": partial(run_minent, load_baskets, options | {"vector_size": size})
        for size in (2, 3, 32)
        for name, options in geometries.items()
    }
    runner.compare_tools("retail by geometry", jobs)

    jobs = {
        f"{library}, {id_type.__name__} ids": partial(run_frame_conversion, library, id_type)
        for library in ("pandas", "polars")
        for id_type in (int, str)
    }
    runner.compare_tools("a million events", jobs)
