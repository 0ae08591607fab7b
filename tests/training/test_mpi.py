"""Distributed training in MPI processes started with mpiexec."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import compute_topic_purity, make_topic_sentences, make_unspaced_texts

from minent import Corpus, KeyedVectors, Word2Vec
from minent.training.aggregation import PrincipalAxis, aggregate_updates

MPIEXEC = shutil.which(
    "mpiexec", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
)
pytestmark = [pytest.mark.unsanitized, pytest.mark.skipif(not MPIEXEC, reason="needs mpiexec")]

SENTENCES = [[*sentence, "北京", f"rare{i // 5}"] for i, sentence in enumerate(make_topic_sentences(1500))]
TEXT = "\r\n".join(map(" ".join, SENTENCES))
PRELUDE = """
import os, signal, zlib
import numpy as np
from mpi4py import MPI
from minent import *
comm = MPI.COMM_WORLD
def assert_identical_on_all_ranks(model):
    assert len(set(comm.allgather((model.wv.vectors.tobytes(), model.syn1neg.tobytes(), *model.wv)))) == 1
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text").write_bytes(TEXT.encode())


def run_mpiexec(rank_count, *arguments, binding="none"):
    command = [MPIEXEC, "-n", str(rank_count), "--bind-to", binding, sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=200)


def run_on_ranks(rank_count, code):
    result = run_mpiexec(rank_count, "-m", "mpi4py", "-c", PRELUDE + code)
    assert result.returncode == 0, result.stderr
    return result.stdout


def simulate_aggregation(updates, axis=None):
    """Aggregate `updates`, one matrix per rank. The first pass records each rank's message."""
    messages = []
    for rank_updates in updates:
        aggregate_updates(
            rank_updates.copy(),
            SimpleNamespace(size=len(updates), sum_array=lambda x: messages.append(x) or x),
            axis,
        )
    aggregate_updates(
        result := updates[0].copy(),
        SimpleNamespace(size=len(updates), sum_array=lambda _: sum(messages)),
        axis,
    )
    return result


def test_aggregation_sums_orthogonal_and_damps_equal_updates():
    updates = np.array([np.eye(8), np.ones((8, 8)), np.zeros((8, 8))], np.float32).transpose(1, 0, 2)
    assert simulate_aggregation(updates) == pytest.approx(np.repeat([[1], [2**0.5], [0]], 8, axis=1))


def test_aggregation_damps_main_axis_independently():
    updates = np.column_stack([np.full(8, 10), np.eye(8)]).astype("f4")[:, None]
    assert simulate_aggregation(updates, np.eye(9, dtype="f4")[0]) == pytest.approx(
        np.array([[10] + [1] * 8])
    )
    assert simulate_aggregation(updates)[0, 1] < 0.2


def test_main_axis_matches_first_singular_vector():
    outputs, use_counts = (np.random.default_rng(0).normal(size=(50, 6)) + 2).astype("f4"), np.arange(50.0)
    main_axis = PrincipalAxis(outputs, 6, use_counts)
    axis = [main_axis.update_estimate() for _ in range(5)][-1]
    assert abs(axis @ np.linalg.svd(outputs * use_counts[:, None] ** 0.5)[2][0]) == pytest.approx(1, abs=1e-5)


def test_corpus_formats_match_single_process_vocabulary():
    Path("one-line").write_text(TEXT.replace("\r\n", " "), encoding="utf-8")
    Path("text.gz").write_bytes(gzip.compress(TEXT.encode()))
    Path("parts").mkdir()
    for part in range(30):
        lines = "\n".join(map(" ".join, SENTENCES[50 * part : 50 * part + 50])).encode()
        Path(f"parts/{part:02}" + ".gz" * (part % 2)).write_bytes(gzip.compress(lines) if part % 2 else lines)
    run_on_ranks(3, """
corpus = Corpus.from_file("text")
corpus.save(f"saved{comm.rank}")
reference = Word2Vec(corpus, epochs=1)
shard = list(corpus)[: 0 if comm.rank == 0 else 700] if comm.rank < 2 else list(corpus)[700:]
for data in ("text", "parts", f"saved{comm.rank}", list(corpus), shard, "one-line", "text.gz"):
    model = Word2Vec(data, comm=comm, epochs=1, sample=0)
    assert_identical_on_all_ranks(model)
    assert model.history[0]["words"] == model.corpus_total_words == 21_000, data
    assert model.wv.expandos["count"].tolist() == [reference.wv.get_vecattr(k, "count") for k in model.wv]
    assert len(model.wv) == len(reference.wv)
    assert data == "text.gz" or list(model.wv) == list(reference.wv)
assert 6000 < model.load_corpus("text").total_words < 8000
""")  # fmt: skip


@pytest.mark.parametrize("rank_count", [1, 2, 4])
def test_cli_trains_and_logs_only_on_rank_0(rank_count):
    result = run_mpiexec(
        rank_count,
        "-m",
        "minent",
        "train",
        "--mpi",
        *["-train", "text", "-output", "v", "-min-count", "9", "-sample", "0", "-cbow", "0"],
    )
    assert (result.returncode, result.stderr.count("51 vectors from 21,000 tokens"), result.stdout) == (
        0,
        1,
        "",
    )
    wv = KeyedVectors.load_word2vec_format("v")
    assert compute_topic_purity(wv.subset(key for key in wv if key != "北京")) > 0.99


def test_distributed_training_supports_objectives_update_and_stopping():
    run_on_ranks(2, """
for options in ({"hs": 1, "negative": 0}, {"geometry": "euclidean", "tied": True}, {}):
    options |= {"sample": 0, "vector_size": 16, "min_count": 9}
    model = Word2Vec("text", comm=comm, validation="text", patience=3, **options)
    reference = Word2Vec("text", **options)
    assert model.history[-1]["validation_loss"] < 1.05 * reference.held_out_loss("text"), options
    initial_bytes = model.wv.vectors.tobytes()
    model.update([["t0w0", "fig", "t0w1"]] * 90, freeze=True)
    assert model.wv.vectors[:-1].tobytes() == initial_bytes
    assert_identical_on_all_ranks(model)

class StopCallback:
    def on_epoch_end(self, model):
        model.stop_training = comm.rank == 1
assert len(Word2Vec("text", comm=comm, callbacks=[StopCallback()]).history) == 1
edges = [(i, i + 1) for i in range(200)]
assert_identical_on_all_ranks(Node2Vec(edges, num_walks=1, walk_length=5, comm=comm))
""")  # fmt: skip


def test_error_on_one_rank_is_raised_on_all_ranks():
    Path("bad").write_bytes(TEXT.encode() + b" \xff")
    Path("same-size").write_bytes(TEXT.replace("t", "u").encode())
    Word2Vec("text").save("model")
    run_on_ranks(3, """
class FailingCallback:
    def on_epoch_end(self, model):
        1 / (comm.rank - 1)
for options, expected in [
    ({"corpus_file": "bad"}, f"at byte {os.path.getsize('bad') - 1:,}"),
    ({"corpus_file": "text", "callbacks": [FailingCallback()]}, "division by zero"),
    ({"corpus_file": "text", "seed": comm.rank}, "different models"),
    ({"corpus_file": "text", "window": comm.rank}, "window=0"),
    ({"corpus_file": "text", "checkpoint": "no/directory"}, "No such file"),
    ({"corpus_file": "text" if comm.rank else "absent"}, "No such file"),
    ({"corpus_file": "text" if comm.rank else "same-size"}, "different files"),
]:
    try:
        Word2Vec(comm=comm, **options)
    except Exception as error:
        assert expected in str(error), error
    else:
        raise AssertionError(options)
try:
    Word2Vec.load("model" if comm.rank else "absent", comm=comm)
    raise AssertionError
except FileNotFoundError:
    pass
""")  # fmt: skip
    result = run_mpiexec(3, "-m", "minent", "train", "--mpi", "-train", "bad", "-output", "v")
    assert (
        result.returncode,
        result.stderr.count("minent: error: bad, at byte"),
        Path("v").exists(),
    ) == (1, 1, False)


@pytest.mark.parametrize("rank_count", [0, 2])
def test_resume_after_killed_rank_accepts_any_rank_count(rank_count):
    killed_process = run_mpiexec(3, "-c", PRELUDE + """
class KillRankCallback:
    def on_epoch_end(self, model):
        if comm.rank == 1 and len(model.history) == 3:
            os.kill(os.getpid(), signal.SIGKILL)
Word2Vec("text", comm=comm, checkpoint="run", callbacks=[KillRankCallback()], sample=0, min_count=9)
""")  # fmt: skip
    assert killed_process.returncode != 0
    assert len(Word2Vec.load("run").history) in (2, 3)
    if rank_count:
        run_on_ranks(
            rank_count, 'assert_identical_on_all_ranks(Word2Vec.load("run", comm=comm).resume("text"))'
        )
    else:
        Word2Vec.load("run").resume("text")
    history = Word2Vec.load("run").history
    assert [record["alpha"] for record in history] == pytest.approx(np.linspace(0.075, 1e-4, 6)[1:])


def test_sets_pruned_corpora_and_compressed_line_are_sharded():
    Path("line.gz").write_bytes(gzip.compress(b"the owl sleeps " * 500_000))
    run_on_ranks(2, """
baskets = [set("abcdefgh")] * 11 + [{"rare", "a"}] * 3
model = Item2Vec(baskets, min_count=5, comm=comm, epochs=1)
assert dict(zip(model.wv, model.wv.expandos["count"])) == dict.fromkeys("bcdefgh", 11) | {"a": 14}
assert Word2Vec(Corpus.from_file("text", min_count=9), comm=comm, epochs=1).corpus_total_words == 21_000
sizes = comm.allgather(Word2Vec(comm=comm).load_corpus("line.gz").total_words)
assert sum(sizes) == 1_500_000 and min(sizes) > 500_000, sizes
""")  # fmt: skip


def test_sigint_on_one_rank_interrupts_all_ranks():
    run_on_ranks(2, """
import threading
signal.signal(signal.SIGINT, signal.default_int_handler)
class SigintCallback:
    def on_train_begin(self, model):
        if comm.rank == trial % 2:
            threading.Timer(0.003 * trial, os.kill, (os.getpid(), signal.SIGINT)).start()
corpus = Corpus.from_file("text")
for trial in range(1, 25):
    try:
        Word2Vec(corpus, comm=comm, epochs=10**5, callbacks=[SigintCallback()])
    except KeyboardInterrupt:
        assert comm.allgather(trial) == [trial, trial]
""")  # fmt: skip


@pytest.mark.skipif(os.process_cpu_count() < 2, reason="binding needs two cores")
@pytest.mark.parametrize(
    ("rank_count", "binding", "flags", "expected"),
    [
        (2, "hwthread", ["-threads", "8"], "its 8 threads cannot run in parallel"),
        (1, "hwthread", [], "stay idle"),
        (2, "hwthread", ["-threads", "1"], None),
        (2, "none", [], None),
    ],
)
def test_core_binding_warning_names_remedy(rank_count, binding, flags, expected):
    command = ["-m", "minent", "train", "--mpi", "-train", "text", "-output", "vectors", *flags]
    result = run_mpiexec(rank_count, *command, binding=binding)
    assert result.returncode == 0
    assert result.stderr.count("--bind-to none") == (expected is not None)
    assert expected is None or expected in result.stderr


def test_ranks_share_a_table_and_learn_one_lexicon():
    lines = (json.dumps({"text": text}) for text in make_unspaced_texts(1000))
    Path("a.jsonl").write_text("\n".join(lines))
    flags = "train --mpi -train a.jsonl --tokenizer segmenter -iter 1 --save-model model"
    assert run_mpiexec(2, "-m", "minent", *flags.split()).returncode == 0
    model, corpus = Word2Vec.load("model"), Corpus.from_file("a.jsonl", tokenizer="segmenter")
    assert model.corpus_total_words == corpus.total_words
    assert list(model.load_corpus("a.jsonl")) == list(corpus)
