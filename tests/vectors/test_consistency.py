"""`KeyedVectors` under aliasing, ambiguous keys and threads."""

import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from minent import KeyedVectors


@pytest.fixture
def frequent_thread_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def test_tuple_assignment_swaps_vectors():
    wv = KeyedVectors.from_arrays(["a", "b"], [[1], [2]])
    wv["a"], wv["b"] = wv["b"], wv["a"]
    assert wv.vectors.tolist() == [[2], [1]]


@pytest.mark.parametrize(
    "look_up",
    [
        lambda wv: wv[2],
        lambda wv: wv[[np.int64(2)]],
        lambda wv: 2 in wv,
        lambda wv: wv.most_similar(2),
        lambda wv: wv.__setitem__(2, [0, 0, 0, 0]),
    ],
)
def test_integer_is_ambiguous_among_digit_keys(look_up):
    with pytest.raises(KeyError, match=r'wv\["2"\].*wv\.vectors\[2\]'):
        look_up(KeyedVectors.from_arrays(["2", "356", "17", "other"], np.eye(4)))
    look_up(KeyedVectors.from_arrays(["2", "elm", "oak", "fig"], np.eye(4)))


def test_word2vec_format_reports_lost_metric_and_invents_no_counts(tmp_path):
    wv = KeyedVectors.from_arrays(["a", "b"], np.eye(2))
    wv.metric = "euclidean"
    with pytest.warns(UserWarning, match="do not record metric='euclidean'"):
        wv.save_word2vec_format(tmp_path / "vectors")
    loaded = KeyedVectors.load_word2vec_format(tmp_path / "vectors")
    assert loaded.expandos == {}
    with pytest.raises(ValueError, match="min_count=5 needs counts"):
        loaded.drift(loaded, min_count=5)


@pytest.mark.parametrize("thread_count", [1, 2, 3, 4, 8, 64])
def test_concurrent_insertions_are_all_stored(frequent_thread_switches, thread_count):
    wv, key_count = KeyedVectors(3), 6000

    def insert_keys(first):
        for number in range(first, key_count, thread_count):
            wv[f"key{number}"] = [number, 1, 1]
            assert wv[f"key{number}"][0] == number

    with ThreadPoolExecutor(thread_count) as pool:
        list(pool.map(insert_keys, range(thread_count)))
    assert len(wv) == key_count
    assert wv[[f"key{number}" for number in range(key_count)]][:, 0].tolist() == list(range(key_count))


def test_reads_beside_writes_see_whole_rows(frequent_thread_switches, tmp_path):
    """Every row is constant, and long enough that NumPy releases the GIL while it copies one."""
    wv, is_done = KeyedVectors.from_arrays(["a", "b", "c"], np.ones((3, 5000))), threading.Event()

    def save_and_load():
        wv.save(tmp_path / "vectors")
        return KeyedVectors.load(tmp_path / "vectors").vectors

    def read_repeatedly(read):
        while not is_done.is_set():
            assert not np.ptp(read(), axis=-1).any()

    readers = [
        lambda: wv["a"],
        lambda: wv[list(wv)],
        lambda: pickle.loads(pickle.dumps(wv)).vectors,
        lambda: np.round([1, *(similarity for _, similarity in wv.most_similar("a"))], 4),
        save_and_load,
    ]
    with ThreadPoolExecutor(len(readers)) as pool:
        results = [pool.submit(read_repeatedly, read) for read in readers]
        try:
            for value in range(2, 150):
                wv[["a", "b", f"new{value // 10}"]] = np.full((3, 5000), value)
        finally:
            is_done.set()
    for result in results:
        result.result()


def test_modification_from_within_a_query_is_refused():
    wv = KeyedVectors.from_arrays(["a", "b"], np.eye(2))

    def modify_vectors_during_iteration():
        wv["c"] = [1, 1]
        yield "a"

    with pytest.raises(RuntimeError, match="from within a query"):
        wv.get_vectors(modify_vectors_during_iteration())
    wv["c"] = [1, 1]
    assert len(wv) == 3
