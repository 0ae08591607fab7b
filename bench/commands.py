"""End-to-end time of each CLI command, compared with the reference C program or a script using peers."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

from bench import data
from bench.harness import BenchmarkRunner, Metrics, run_program
from bench.peers import get_peer_python

# Each script's arguments are the path of a vector file and a second input or output path.
_LOAD = """
import sys
from gensim.models import KeyedVectors
wv = KeyedVectors.load_word2vec_format(sys.argv[1], binary=True)
"""
_EVALUATE = "print(wv.evaluate_word_analogies(sys.argv[2])[0])"
_CONVERT = "wv.save_word2vec_format(sys.argv[2])"
_NEIGHBORS = """
import csv, faiss
unit_vectors, keys = wv.get_normed_vectors(), wv.index_to_key
scores, indices = faiss.knn(unit_vectors, unit_vectors, 11, faiss.METRIC_INNER_PRODUCT)
scores, indices = scores.tolist(), indices.tolist()
with open(sys.argv[2], "w") as file:
    csv.writer(file).writerows(
        (key, keys[indices[row][rank]], rank, scores[row][rank])
        for row, key in enumerate(keys) for rank in range(1, 11)
    )
"""
_MAP = """
from plotly.graph_objects import Figure, Scattergl
from tsne_h2pack import TSNE
x, y = TSNE(knn_method="exact").fit_transform(wv.get_normed_vectors()).T
Figure(Scattergl(x=x, y=y, text=wv.index_to_key, mode="markers")).write_html(sys.argv[2])
"""


def _time_command(command: list[Any], stdin_text: str, seed: int) -> Metrics:
    """Return the metrics of one run, or of the fastest of 3 if the first takes under 5 seconds."""
    runs = [run_program(command, input=stdin_text.encode())]
    if runs[0]["seconds"] < 5:
        runs += [run_program(command, input=stdin_text.encode()) for _ in range(2)]
    return min(runs, key=lambda metrics: metrics["seconds"])


def _compare_commands(
    runner: BenchmarkRunner,
    label: str,
    minent_arguments: list[Any],
    peer: str,
    peer_command: list[Any],
    peer_stdin: str = "",
) -> None:
    """Time a minent subcommand, `peer_command`, and the lower bound set by interpreter startup."""
    subcommand = minent_arguments[0]
    import_statement = "import sklearn" if subcommand == "map" else "import numpy"
    jobs = {
        "minent": partial(_time_command, [sys.executable, "-m", "minent", *minent_arguments], ""),
        peer: partial(_time_command, peer_command, peer_stdin),
        "floor": partial(_time_command, [sys.executable, "-c", import_statement], ""),
    }
    runner.compare_tools(f"minent {subcommand}, {label}", jobs)


def compare_text_commands(runner: BenchmarkRunner, label: str, text_path: Path, epochs: int) -> None:
    program_directory = runner.options.reference
    output_path = text_path.with_suffix(".bin")
    file_flags = ["-train", text_path, "-output", output_path, "-debug", 0]
    training_flags = [*file_flags, "-binary", 1, "-iter", epochs, "-threads", runner.options.threads]
    for subcommand, peer, flags in (
        ("phrases", "word2phrase", file_flags),
        ("train", "word2vec", training_flags),
    ):
        _compare_commands(runner, label, [subcommand, *flags], peer, [program_directory / peer, *flags])
    for subcommand, peer, query in (
        ("similar", "distance", "中国"),
        ("analogy", "word-analogy", "中国 人民 发展"),
    ):
        minent_arguments = [subcommand, output_path, *query.split()]
        peer_command = [program_directory / peer, output_path]
        _compare_commands(runner, label, minent_arguments, peer, peer_command, f"{query}\nEXIT\n")


def _write_first_vectors(source_path: Path, count: int, path: Path) -> None:
    from minent import KeyedVectors

    KeyedVectors.load_word2vec_format(source_path, limit=count).save_word2vec_format(path, binary=True)


def compare_vector_commands(runner: BenchmarkRunner, label: str, count: int) -> None:
    write_vectors = partial(_write_first_vectors, data.prepare_wiki_vectors(runner), count)
    path = runner.prepare_input(f"first-{count}.bin", write_vectors)
    analogies_path = data.find_gensim_sample("questions-words.txt")
    for minent_arguments, second_path, peer, script in (
        (["evaluate", path, "--analogies"], analogies_path, "gensim", _EVALUATE),
        (["convert", path], path.with_suffix(".txt"), "gensim", _CONVERT),
        (["neighbors", path, "-o"], path.with_suffix(".csv"), "faiss", _NEIGHBORS),
        (["map", path, "--limit", count, "-o"], path.with_suffix(".html"), "tsne-h2pack", _MAP),
    ):
        peer_command = [get_peer_python(), "-c", _LOAD + script, path, second_path]
        _compare_commands(runner, label, [*minent_arguments, second_path], peer, peer_command)
