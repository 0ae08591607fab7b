import os
import pickle

import pytest
from helpers import make_topic_sentences, run_python

from minent import Word2Vec
from minent.utils import threads


def mock_core_count(monkeypatch, core_count):
    monkeypatch.setattr(threads, "count_usable_cores", lambda: core_count)


@pytest.mark.parametrize(
    ("requested", "expected"), [(None, 8), (-1, 8), (-2, 7), (-100, 1), (3, 3), (100, 100), (10**6, 1024)]
)
def test_only_the_default_is_limited_to_the_usable_cores(monkeypatch, requested, expected):
    mock_core_count(monkeypatch, 8)
    assert threads.resolve_thread_count(requested) == expected


def test_python_cpu_count_sets_the_default():
    code = "import minent; print(minent.Word2Vec().workers)"
    assert run_python(code, env=os.environ | {"PYTHON_CPU_COUNT": "1"}).stdout == "1\n"


@pytest.mark.parametrize(("workers", "expected"), [(None, 3), (64, 64)])
def test_restored_model_recomputes_default_thread_count(tmp_path, monkeypatch, workers, expected):
    mock_core_count(monkeypatch, 64)
    model = Word2Vec(make_topic_sentences(), workers=workers)
    assert model.workers == 64
    model.save(tmp_path / "model")
    pickled = pickle.dumps(model)
    mock_core_count(monkeypatch, 3)
    assert Word2Vec.load(tmp_path / "model").workers == pickle.loads(pickled).workers == expected
