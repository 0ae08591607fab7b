"""Full disks, kills, memory limits, forks, SIGINT and excessive sizes, across all public classes."""

import io
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_interruptible, make_topic_sentences, run_python

import minent
from minent import LDA, LSA, SNE, TSNE, Corpus, KeyedVectors, Phrases, PMIVectors, Word2Vec

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="resource limits and fork")

PRELUDE = """
import os, resource, signal, sys, traceback, warnings
import numpy as np, minent
from minent import *
from minent.cli import main
from helpers import compute_topic_purity, make_topic_sentences
warnings.simplefilter("ignore", DeprecationWarning)  # fork warns if BLAS has started threads

def run_in_child(function):
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    signal.alarm(100)
    try:
        os._exit(function() or 0)
    except (OSError, MemoryError):
        os._exit(1)
    except BaseException:
        traceback.print_exc()
        os._exit(2)

text, small_options = make_topic_sentences(), {"vector_size": 20, "workers": 2}
"""


def run_with_prelude(code, **options):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    code = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n{PRELUDE}{code}"
    result = run_python(code, env=environment, **options)
    assert result.returncode == 0, result.stderr


@linux_only
@pytest.mark.unsanitized
def test_full_disk_or_kill_during_save_preserves_existing_file(tmp_path):
    """Above RLIMIT_FSIZE, a write fails if SIGXFSZ is ignored, and kills the process otherwise."""
    code = """
model, corpus = Word2Vec(text, **small_options), Corpus.from_sentences(text)
wv, layout = model.wv, arrange(text, time_limit=0.1)
point_map = minent.plot.Map(wv)
corpus.to_file("text"), wv.save("vectors")
make_command = lambda *arguments: lambda path: main([*arguments, path])
model_classes = Doc2Vec, Item2Vec, PMIVectors, LSA, PLSA, LDA
saves = {
    "model": model.save, "wv": wv.save, "corpus": corpus.save, "corpus.txt": corpus.to_file,
    "wv.txt": wv.save_word2vec_format, "wv.bin.gz": lambda path: wv.save_word2vec_format(path, binary=True),
    "wv.zip": wv.save_word2vec_format, "appended": lambda path: wv.save_word2vec_format(path, append=True),
    "checkpoint": lambda path: Word2Vec(text, checkpoint=path, **small_options) and 0,
    **{cls.__name__: cls(text, **small_options).save for cls in model_classes},
    "nodes": Node2Vec([(0, 1), (1, 2)], **small_options).save, "phrases": Phrases(text).save,
    "frozen": Phrases(text, threshold=0.01).freeze().save, "tsne": TSNE(perplexity=5).fit(wv.vectors).save,
    "plan.csv": layout.save, "plan.png": layout.save,
    **{f"map.{extension}": point_map.save for extension in ("html", "svg", "pdf", "csv")},
    "near.csv": make_command("neighbors", "vectors", "-o"),
    "near.parquet": make_command("neighbors", "vectors", "-o"),
    "trained": make_command("train", "-train", "text", "-output"),
    "converted.vec": make_command("convert", "vectors"),
    "counts": make_command("train", "-train", "text", "-save-vocab"),
    "joined": make_command("phrases", "-train", "text", "-output"),
}
for name, save in saves.items():
    assert not save(name), name
    old, files = open(name, "rb").read(), set(os.listdir())
    for action, outcome in ((signal.SIG_IGN, 1), (signal.SIG_DFL, -signal.SIGXFSZ)):
        def save_half():
            signal.signal(signal.SIGXFSZ, action)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (len(old) // 2,) * 2)
            return save(name)
        assert run_in_child(save_half) == outcome, name
        assert open(name, "rb").read() == old, name
        assert outcome < 0 or set(os.listdir()) == files, name
"""
    run_with_prelude(code, cwd=tmp_path)


@linux_only
@pytest.mark.unsanitized
@pytest.mark.parametrize("method", ["save", "save_word2vec_format"])
def test_killed_saves_do_not_accumulate_temporary_files(tmp_path, method):
    code = f"""
save = KeyedVectors.from_arrays(range(1000), np.ones((1000, 50))).{method}
def save_until_killed():
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
    save("vectors")
for _ in range(12):
    assert run_in_child(save_until_killed) == -signal.SIGXFSZ
assert len(os.listdir()) <= 1, os.listdir()
save("vectors")
assert os.listdir() == ["vectors"]
"""
    run_with_prelude(code, cwd=tmp_path)


@linux_only
@pytest.mark.unsanitized
def test_call_under_memory_limit_succeeds_or_raises_memory_error():
    code = """
random = np.random.default_rng(0)
ids, points = random.integers(50_000, size=(10_000, 30)), random.random((6000, 20))
wv = KeyedVectors.from_arrays(range(50_000), random.random((50_000, 100)))
calls = {
    "training": lambda: Word2Vec(ids, min_count=1, hs=1, epochs=1),
    "phrases": lambda: Phrases(ids.astype(str)),
    "pairs": lambda: PMIVectors(ids, epochs=1, window=2), "search": lambda: nearest_neighbors(points, 200),
    "query": lambda: wv.most_similar(0),
}
memory_error_count = 0
for name, call in calls.items():
    call() if name != "query" else None  # imports modules before the limit applies
    outcomes = set()
    for megabytes in (0, 2, 5, 11, 23, 47, 2000):
        def call_with_limit():
            used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
            resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 2**20,) * 2)
            call()
        outcomes.add(run_in_child(call_with_limit))
    assert {0} <= outcomes <= {0, 1}, (name, outcomes)
    memory_error_count += 1 in outcomes
assert memory_error_count
"""
    run_with_prelude(code)


@linux_only
def test_training_continues_after_fork():
    code = """
sentences = make_topic_sentences(20_000)
model = Word2Vec(sentences, epochs=1, **small_options)
points = np.random.default_rng(0).random((1500, 8))
embedding = TSNE(max_iter=30).fit_transform(points)
def continue_training():
    model.train(sentences)
    assert compute_topic_purity(model.wv) > 0.9
    assert np.array_equal(TSNE(max_iter=30).fit_transform(points), embedding)
assert run_in_child(continue_training) == 0
"""
    run_with_prelude(code)


class InfiniteStream(io.RawIOBase):
    def read(self, size):
        return b"the owl sleeps\n" * 10_000


RANDOM_IDS = np.random.default_rng(0).integers(2000, size=(200, 500))
POINTS = np.random.default_rng(0).random((500, 5))


@pytest.mark.parametrize(
    "call",
    [
        lambda: Corpus.from_file(InfiniteStream()),
        lambda: Corpus.from_sentences(iter(["owl"].copy, None)),
        lambda: Phrases(iter(["the", "owl"].copy, None)),
        lambda: PMIVectors(RANDOM_IDS, epochs=10**6),
        lambda: LDA(RANDOM_IDS, epochs=10**6),
        lambda: minent.Doc2Vec(RANDOM_IDS, epochs=10**6),
        lambda: TSNE(max_iter=10**8, min_grad_norm=0, n_iter_without_progress=10**8).fit(POINTS),
    ],
)
def test_sigint_interrupts_long_call(call):
    with assert_interruptible():
        call()


@linux_only
def test_sigint_during_save_preserves_existing_file(tmp_path):
    wv = KeyedVectors.from_arrays(range(20_000), np.random.default_rng(0).random((20_000, 300)))
    path = tmp_path / "vectors.xz"
    path.write_bytes(b"old")
    with assert_interruptible(0.05):
        wv.save_word2vec_format(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


TEXT = make_topic_sentences(50)
EXCESSIVE_SIZE = 10**9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        *(
            (lambda model_class=model_class: model_class(TEXT, vector_size=EXCESSIVE_SIZE), "vector_size")
            for model_class in (Word2Vec, minent.Doc2Vec, minent.Item2Vec, PMIVectors, LSA, LDA)
        ),
        (lambda: KeyedVectors(EXCESSIVE_SIZE), "vector_size"),
        (lambda: Word2Vec(TEXT, negative=EXCESSIVE_SIZE), "negative"),
        (lambda: Word2Vec(TEXT, epochs=EXCESSIVE_SIZE), "epochs"),
        (lambda: Word2Vec(TEXT, window=10**12), "window"),
        (lambda: Word2Vec(np.arange(3_000_000), min_count=1, vector_size=65_536), "vector_size"),
        (lambda: minent.Node2Vec([(0, 1)], walk_length=EXCESSIVE_SIZE, num_walks=EXCESSIVE_SIZE), "walk"),
        (lambda: minent.nearest_neighbors(POINTS, EXCESSIVE_SIZE), "k="),
        (lambda: minent.nearest_neighbors(np.zeros((3_000_000, 1)), 2_000_000), "neighbou?rs"),
        (lambda: KeyedVectors.from_arrays(range(500), POINTS).neighbors(topn=10**12), "neighbou?rs"),
        (lambda: TSNE(EXCESSIVE_SIZE).fit(POINTS), "n_components"),
        (lambda: TSNE(perplexity=EXCESSIVE_SIZE).fit(POINTS), "perplexity"),
        (lambda: SNE().fit(np.zeros((3_000_000, 1))), "points"),
    ],
)
def test_excessive_size_error_names_parameter(call, message):
    with pytest.raises((ValueError, MemoryError), match=message):
        call()


class TouchOnUnpickle:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize(
    "load",
    [
        Word2Vec.load,
        KeyedVectors.load,
        KeyedVectors.load_word2vec_format,
        Phrases.load,
        TSNE.load,
        Corpus.load,
    ],
)
def test_load_does_not_execute_pickle(tmp_path, load):
    (tmp_path / "model").write_bytes(pickle.dumps(TouchOnUnpickle(tmp_path / "marker")))
    with pytest.raises(ValueError, match="pickle"):
        load(tmp_path / "model")
    assert not (tmp_path / "marker").exists()


@linux_only
@pytest.mark.unsanitized
def test_duplicate_points_use_bounded_memory():
    code = """
X = np.random.default_rng(0).integers(0, 2, (30_000, 3))
model = TSNE(max_iter=30).fit(X)
assert np.isfinite(model.embedding_).all()
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
assert peak < 600_000, peak  # kB; the pairs of duplicates alone would take 900 MB
"""
    run_with_prelude(code)
