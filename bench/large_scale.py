"""Out-of-core and distributed training. These cases run only with `--areas large_scale`."""

import json
import resource
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from bench import data
from bench.harness import BenchmarkRunner, Metrics, get_peak_megabytes, time_call
from bench.peers import call_with_tool
from bench.word2vec import evaluate_vectors

MEMORY_LIMIT = 2e9
LINE_TOKENS, BLOCK_TOKENS = 50, 5_000_000


def _write_zipf_text(token_count: int, path: Path) -> None:
    """Write text whose word frequencies decay as 1 / rank up to rank 10,000 and as 1 / rank^1.7 beyond.

    The vocabulary grows as token_count^0.6 (Heaps' law). Each word is its rank in 6 base-64 digits.
    """
    log_crossover_rank, tail_exponent = np.log(1e4), 0.7
    head_mass = log_crossover_rank / (log_crossover_rank + 1 / tail_exponent)
    rng = np.random.default_rng(0)
    with open(path, "wb") as file:
        for _ in range(token_count // BLOCK_TOKENS):
            quantiles = rng.random(BLOCK_TOKENS)
            head_log_ranks = quantiles / head_mass * log_crossover_rank
            tail_log_ranks = log_crossover_rank - np.log((1 - quantiles) / (1 - head_mass)) / tail_exponent
            ranks = np.exp(np.where(quantiles < head_mass, head_log_ranks, tail_log_ranks))
            ranks = np.minimum(ranks, 2.0**36 - 1).astype(np.int64)
            characters = np.full((BLOCK_TOKENS, 7), ord(" "), np.uint8)
            for digit_index in range(6):
                characters[:, digit_index] = ord("0") + ((ranks >> (6 * digit_index)) & 63)
            characters[LINE_TOKENS - 1 :: LINE_TOKENS, -1] = ord("\n")
            file.write(characters.data)


def _write_repeated_text(source_path: Path, copy_count: int, path: Path) -> None:
    content = source_path.read_bytes()
    with open(path, "wb") as file:
        file.writelines([content] * copy_count)


def _collect_metrics(model: Any, seconds: float) -> Metrics:
    tokens_per_second = model.corpus_total_words * model.epochs / model.total_train_time
    return {
        "seconds": seconds,
        "tokens": model.corpus_total_words,
        "words": len(model.wv),
        "training words/s": tokens_per_second,
        "MB": get_peak_megabytes(),
    }


def run_training(tool: str, text_path: Path, options: dict[str, Any], seed: int) -> Metrics:
    if tool == "gensim":
        from gensim.models import Word2Vec
    else:
        from minent import Word2Vec
    seconds, model = time_call(lambda: Word2Vec(corpus_file=str(text_path), seed=seed, **options))
    return _collect_metrics(model, seconds)


def run_with_memory_limit(text_path: Path, seed: int) -> Metrics:
    """Limit private memory to MEMORY_LIMIT while reading, and add the size of the weights for training."""
    from minent import Corpus, Word2Vec

    def set_memory_limit(byte_count: float) -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (int(byte_count), resource.RLIM_INFINITY))

    set_memory_limit(MEMORY_LIMIT)
    read_seconds, corpus = time_call(lambda: Corpus.from_file(text_path, min_count=5))
    read_peak_megabytes = get_peak_megabytes()
    weight_bytes = 2 * 4 * 112 * len(corpus.counts)  # 2 float32 matrices, with rows padded to 112 columns
    set_memory_limit(MEMORY_LIMIT + weight_bytes)
    seconds, model = time_call(lambda: Word2Vec(corpus, epochs=1, seed=seed))
    return _collect_metrics(model, read_seconds + seconds) | {
        "reading": read_seconds,
        "MB in reading": read_peak_megabytes,
        "MB of weights": weight_bytes / 1e6,
    }


def run_large_token_offsets(seed: int) -> Metrics:
    """Check training beyond token offset 2^31, where ids 1000 to 1009 occur in two clusters."""
    from minent import Corpus, Word2Vec

    block = np.random.default_rng(seed).integers(1000, size=(2**14, 64), dtype=np.uint16)
    ids = np.tile(block, (2**11 + 1, 1))
    ids[-(2**14) :] = 1000 + block % 5 + 5 * (np.arange(2**14) % 2)[:, None]
    seconds, model = time_call(
        lambda: Word2Vec(Corpus.from_ids(ids), vector_size=16, window=1, negative=2, sample=0, epochs=1)
    )
    neighbor_rows = model.wv.neighbor_rows(range(1000, 1010), topn=4)
    accuracy = np.mean(
        [(key < 1005) == (neighbor < 1005) and neighbor >= 1000 for key, neighbor, _ in neighbor_rows]
    )
    return _collect_metrics(model, seconds) | {
        "% trained": 100 * model.history[0]["words"] / ids.size,
        "% right at the end": 100 * accuracy,
    }


def run_distributed(rank_count: int, aggregation: str, sg: int, text_path: Path, seed: int) -> Metrics:
    """Run this module on `rank_count` MPI ranks, or without mpiexec if `rank_count` is 0."""
    command = [sys.executable, "-m", "bench.large_scale", aggregation, sg, text_path, seed]
    if rank_count:
        mpiexec = shutil.which("mpiexec", path=Path(sys.executable).parent) or "mpiexec"
        command = [mpiexec, "-n", rank_count, *command]
    process = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE)
    return json.loads(process.stdout)


def _aggregate_scaled_sum(scale: float, updates: Any, communicator: Any, axis: Any) -> None:
    """Replace `updates` in place with `scale` times their sum over all ranks."""
    np.copyto(updates, scale * communicator.sum_array(updates.copy()))


def _train_on_rank(aggregation: str, sg: int, text_path: str, seed: int) -> None:
    """Train, and print the metrics as JSON on rank 0.

    `aggregation` is "default" (minent's rule), "sum", "mean", or "none" (no communicator).
    """
    from mpi4py import MPI

    from minent import Word2Vec
    from minent.training import exchange

    if scale := {"sum": 1, "mean": 1 / MPI.COMM_WORLD.size}.get(aggregation):
        # Unlike an assignment, patch.object raises AttributeError if the function is renamed.
        mock.patch.object(exchange, "aggregate_updates", partial(_aggregate_scaled_sum, scale)).start()
    comm = None if aggregation == "none" else MPI.COMM_WORLD
    try:
        seconds, model = time_call(lambda: Word2Vec(text_path, sg=sg, seed=seed, workers=1, comm=comm))
        byte_count = model.communicator.summed_byte_count if comm else 0
        bytes_per_token = byte_count / (model.corpus_total_words * model.epochs)
        metrics = {"seconds": seconds, "MB a rank per million words": bytes_per_token}
    except ValueError as error:
        if "diverged" not in str(error):
            raise
        model, metrics = None, {"seconds": float("nan"), "diverged": 1}
    if MPI.COMM_WORLD.rank == 0:
        print(json.dumps(metrics | (evaluate_vectors(model.wv) if model else {})))


def run_benchmarks(runner: BenchmarkRunner) -> None:
    wiki_path, thread_count = data.prepare_wiki_text(runner), runner.options.threads
    for name, sg in (("skip-gram", 1), ("CBOW", 0)):
        jobs = {"one thread": partial(run_distributed, 0, "none", sg, wiki_path)}
        jobs |= {
            f"{count} ranks": partial(run_distributed, count, "default", sg, wiki_path) for count in (2, 4, 8)
        }
        jobs |= {
            f"8 ranks, {aggregation}": partial(run_distributed, 8, aggregation, sg, wiki_path)
            for aggregation in ("sum", "mean")
        }
        runner.compare_tools(f"MPI, {name}", jobs)
    if runner.is_selected(case := "ten times the text"):
        repeated_path = runner.prepare_input("tenfold.txt", partial(_write_repeated_text, wiki_path, 10))
        jobs = {
            "once, 10 epochs": (wiki_path, {"epochs": 10}),
            "ten times, 1 epoch": (repeated_path, {"epochs": 1, "min_count": 50}),
        }
        runner.compare_tools(
            case, {name: partial(run_training, "minent", *job) for name, job in jobs.items()}
        )
    if runner.is_selected(case := "a million words"):
        text_path = runner.prepare_input("zipf-100m.txt", partial(_write_zipf_text, 100_000_000))
        options = {"epochs": 1, "min_count": 1, "workers": thread_count}
        runner.compare_tools(
            case,
            {
                tool: partial(call_with_tool, tool, run_training, tool, text_path, options)
                for tool in ("minent", "gensim")
            },
        )
    if runner.is_selected(case := "a billion tokens"):
        runner.compare_tools(
            case,
            {
                "minent": partial(
                    run_with_memory_limit,
                    runner.prepare_input("zipf-1b.txt", partial(_write_zipf_text, 10**9)),
                )
            },
        )
    runner.compare_tools("past 2^31 tokens", {"minent": run_large_token_offsets})


if __name__ == "__main__":
    _train_on_rank(aggregation=sys.argv[1], sg=int(sys.argv[2]), text_path=sys.argv[3], seed=int(sys.argv[4]))
