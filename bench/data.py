"""Load the data sets, and prepare input files from the data directory."""

import gzip
import itertools
import lzma
from functools import partial
from pathlib import Path
from typing import Any

from bench.harness import BenchmarkRunner
from bench.peers import find_peer_package

QUICK_LINES = 15_000
QUICK_POINTS = 10_000


def _write_wiki_text(directory: Path, line_count: int | None, path: Path) -> None:
    plain_path = directory / "wiki17m.txt"
    open_source = partial(open, plain_path) if plain_path.exists() else partial(lzma.open, f"{plain_path}.xz")
    with open_source("rb") as source, open(path, "wb") as output:
        output.writelines(itertools.islice(source, line_count))


def prepare_wiki_text(runner: BenchmarkRunner) -> Path:
    line_count = QUICK_LINES if runner.options.quick else None
    return runner.prepare_input("wiki.txt", partial(_write_wiki_text, runner.options.data, line_count))


def _write_trained_vectors(text_path: Path, path: Path) -> None:
    from minent import Word2Vec

    Word2Vec(corpus_file=text_path, sg=1).wv.save_word2vec_format(path, binary=True)


def prepare_wiki_vectors(runner: BenchmarkRunner) -> Path:
    return runner.prepare_input("wiki.bin", partial(_write_trained_vectors, prepare_wiki_text(runner)))


def _write_random_vectors(row_count: int, path: Path) -> None:
    import numpy as np

    from minent import KeyedVectors

    vectors = np.random.default_rng(0).standard_normal((row_count, 300), np.float32)
    keys = [f"word{index}" for index in range(row_count)]
    KeyedVectors.from_arrays(keys, vectors).save_word2vec_format(path, binary=True)


def prepare_large_vectors(runner: BenchmarkRunner) -> Path:
    row_count = 20_000 if runner.options.quick else 1_000_000
    return runner.prepare_input("large.bin", partial(_write_random_vectors, row_count))


def load_fashion(directory: Path, part: str) -> Any:
    """Return the training set followed by the test set. `part` is "images" or "labels"."""
    import numpy as np

    name, header_size = ("images-idx3", 16) if part == "images" else ("labels-idx1", 8)
    arrays = []
    for split in ("train", "t10k"):
        content = gzip.decompress((directory / f"{split}-{name}-ubyte.gz").read_bytes())
        arrays.append(np.frombuffer(content, np.uint8, offset=header_size))
    values = np.concatenate(arrays)
    return values.reshape(-1, 784) if part == "images" else values


def compute_principal_axes(points: Any, axis_count: int) -> tuple[Any, Any]:
    """Return the mean of `points`, and their first `axis_count` principal axes as columns."""
    import numpy as np

    mean = points.mean(axis=0)
    centered = points - mean
    _, eigenvectors = np.linalg.eigh(centered.T @ centered)
    return mean, eigenvectors[:, ::-1][:, :axis_count]


def _write_fashion50(directory: Path, row_count: int | None, path: Path) -> None:
    import numpy as np

    pixels = load_fashion(directory, "images").astype(np.float64)
    mean, axes = compute_principal_axes(pixels, 50)
    np.save(path, ((pixels[:row_count] - mean) @ axes).astype(np.float32))


def prepare_fashion50(runner: BenchmarkRunner) -> Path:
    row_count = QUICK_POINTS if runner.options.quick else None
    return runner.prepare_input("fashion50.npy", partial(_write_fashion50, runner.options.fashion, row_count))


def find_gensim_sample(name: str) -> str:
    """Return the path of a test data file in the peers' gensim package, without importing gensim."""
    return str(find_peer_package("gensim") / "test" / "test_data" / name)


def load_retail(directory: Path, min_size: int = 2) -> tuple[list[list[str]], list[list[str]]]:
    """Return the baskets of at least `min_size` items, split by time into 90% training and 10% test."""
    with lzma.open(directory / "retail" / "baskets.txt.xz", "rt") as lines:
        baskets = [basket for line in lines if len(basket := line.split()) >= min_size]
    train_count = len(baskets) * 9 // 10
    return baskets[:train_count], baskets[train_count:]


def load_newsgroups(directory: Path, part: str) -> tuple[list[str], list[list[str]]]:
    """Return the labels and token lists of an Orange table, which has 3 header rows."""
    lines = (directory / f"20newsgroups-{part}.tab").read_text(encoding="utf-8").splitlines()[3:]
    rows = [line.split() for line in lines if line.strip()]
    return [row[0] for row in rows], [row[1:] for row in rows]
