"""Neighbor search, queries and vector files."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from bench import data
from bench.harness import BenchmarkRunner, Metrics, get_peak_megabytes, time_call
from bench.peers import call_with_tool

RECALL_SAMPLE_SIZE = 200
QUERY_COUNT = 100


def _import_keyed_vectors(tool: str) -> Any:
    return import_module("minent" if tool == "minent" else "gensim.models").KeyedVectors


def _load_vectors(tool: str, path: Path, binary: bool = True) -> Any:
    return _import_keyed_vectors(tool).load_word2vec_format(str(path), binary=binary)


def _search_with_numpy(points: Any, k: int) -> Any:
    half_norms = (points**2).sum(axis=1) / 2
    neighbor_indices = []
    for start in range(0, len(points), 256):
        distances = points[start : start + 256] @ points.T
        np.subtract(half_norms, distances, out=distances)
        candidates = np.argpartition(distances, k)[:, : k + 1]
        order = np.take_along_axis(distances, candidates, 1).argsort()
        neighbor_indices.append(np.take_along_axis(candidates, order, 1)[:, 1:])
    return np.concatenate(neighbor_indices)


def _search_all_neighbors(tool: str, search_input: Any, k: int, cosine: bool) -> tuple[Metrics, Any]:
    repeat_count = 5 if len(search_input) <= 5000 else 1
    if tool == "faiss":
        import faiss

        index = (faiss.IndexFlatIP if cosine else faiss.IndexFlatL2)(search_input.shape[1])
        index.add(search_input)
        seconds, neighbor_indices = time_call(
            lambda: index.search(search_input, k + 1)[1][:, 1:], repeat_count
        )
    elif tool == "NumPy":
        seconds, neighbor_indices = time_call(lambda: _search_with_numpy(search_input, k))
    else:
        from minent import nearest_neighbors

        seconds, neighbor_indices = time_call(
            lambda: (search_input.neighbors(topn=k) if cosine else nearest_neighbors(search_input, k))[0],
            repeat_count,
        )
    return {"seconds": seconds, "MB": get_peak_megabytes()}, neighbor_indices


def run_neighbor_search(tool: str, path: Path, k: int, seed: int) -> Metrics:
    """Search word vectors by cosine, with input normalized for the peers, and .npy points by distance."""
    cosine = path.suffix != ".npy"
    wv = _load_vectors("minent", path) if cosine else None
    points = wv.get_normed_vectors() if cosine else np.load(path)
    search_input = wv if cosine and tool == "minent" else points
    metrics, neighbor_indices = call_with_tool(tool, _search_all_neighbors, tool, search_input, k, cosine)
    points64, query_indices = (
        points.astype(np.float64),
        np.random.default_rng(seed).choice(len(points), RECALL_SAMPLE_SIZE),
    )
    true_neighbors = np.argsort((points64**2).sum(axis=1) - 2 * points64[query_indices] @ points64.T)[
        :, 1 : k + 1
    ]
    recalls = [
        np.isin(expected, actual).mean()
        for expected, actual in zip(true_neighbors, neighbor_indices[query_indices], strict=True)
    ]
    return metrics | {"recall": float(np.mean(recalls))}


def run_most_similar(tool: str, path: Path, seed: int) -> Metrics:
    wv = _load_vectors(tool, path)
    words = iter([wv.index_to_key[i] for i in np.random.default_rng(seed).choice(len(wv), QUERY_COUNT + 1)])
    first_call_seconds, _ = time_call(lambda: wv.most_similar(next(words)))
    seconds, neighbors = time_call(lambda: wv.most_similar(next(words)), QUERY_COUNT)
    return {
        "seconds": seconds,
        "first call": first_call_seconds,
        "sum of a top 10": sum(score for _, score in neighbors),
    }


def run_analogies(questions_path: str, tool: str, path: Path, seed: int) -> Metrics:
    wv = _load_vectors(tool, path)
    seconds, (accuracy, _) = time_call(lambda: wv.evaluate_word_analogies(questions_path))
    return {"seconds": seconds, "accuracy": 100 * accuracy}


def _write_text_vectors(path: Path, text_path: Path) -> None:
    _load_vectors("minent", path).save_word2vec_format(text_path)


def run_load(tool: str, path: Path, seed: int) -> Metrics:
    _import_keyed_vectors(tool)
    path.read_bytes()  # warm the page cache
    repeat_count = 3 if path.stat().st_size < 5e7 else 1
    seconds, wv = time_call(lambda: _load_vectors(tool, path, path.suffix == ".bin"), repeat_count)
    return {"seconds": seconds, "sum": float(wv.vectors.sum(dtype=np.float64))}


def run_save_text(tool: str, path: Path, seed: int) -> Metrics:
    wv, output_path = _load_vectors(tool, path), path.with_name("saved.txt")
    seconds, _ = time_call(lambda: wv.save_word2vec_format(str(output_path)))
    byte_count = output_path.stat().st_size
    output_path.unlink()
    return {"seconds": seconds, "file MB": byte_count / 1e6}


def run_mapped_lookup(tool: str, path: Path, seed: int) -> Metrics:
    wv, saved_path = _load_vectors(tool, path), str(path.with_name(f"{tool}.model"))
    word = wv.index_to_key[len(wv) // 2]
    wv.save(saved_path)
    seconds, _ = time_call(lambda: _import_keyed_vectors(tool).load(saved_path, mmap="r")[word].sum())
    for file in path.parent.glob(f"{tool}.model*"):
        file.unlink()
    return {"seconds": seconds}


def run_benchmarks(runner: BenchmarkRunner) -> None:
    for case, prepare_vectors, k in (
        ("top 10 of every word", data.prepare_wiki_vectors, 10),
        ("90 neighbours, Fashion-50", data.prepare_fashion50, 90),
    ):
        if runner.is_selected(case):
            runner.compare_tools(
                case,
                {
                    tool: partial(run_neighbor_search, tool, prepare_vectors(runner), k)
                    for tool in ("minent", "faiss", "NumPy")
                },
            )

    def compare_with_gensim(case: str, job: Any, prepare_path: Any) -> None:
        if runner.is_selected(case):
            runner.compare_tools(
                case,
                {
                    tool: partial(call_with_tool, tool, job, tool, prepare_path())
                    for tool in ("minent", "gensim")
                },
            )

    def prepare_text_vectors(prepare_vectors: Any) -> Path:
        return runner.prepare_input(
            f"{prepare_vectors().stem}.vec", partial(_write_text_vectors, prepare_vectors())
        )

    compare_with_gensim(
        "Google analogies",
        partial(run_analogies, data.find_gensim_sample("questions-words.txt")),
        partial(data.prepare_wiki_vectors, runner),
    )
    for name, prepare_vectors in (
        ("wiki", partial(data.prepare_wiki_vectors, runner)),
        ("large", partial(data.prepare_large_vectors, runner)),
    ):
        compare_with_gensim(f"most_similar, {name}", run_most_similar, prepare_vectors)
        compare_with_gensim(f"binary load, {name}", run_load, prepare_vectors)
        compare_with_gensim(f"text load, {name}", run_load, partial(prepare_text_vectors, prepare_vectors))
        compare_with_gensim(f"text save, {name}", run_save_text, prepare_vectors)
        compare_with_gensim(f"map and look up, {name}", run_mapped_lookup, prepare_vectors)
