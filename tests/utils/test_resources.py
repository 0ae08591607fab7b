"""Control groups, simulated by a directory with the kernel's files."""

import mmap
import os

import numpy as np
import pytest

from minent import Corpus, Word2Vec
from minent.utils import resources


@pytest.fixture
def mock_control_groups(tmp_path, monkeypatch):
    def clear_caches():
        resources._read_cpu_quota.cache_clear()
        resources.read_memory_limit.cache_clear()

    def create_files(version, files, mounted_group="/"):
        membership, mount = {
            1: ("4:cpu,memory:/outer/inner\n1:pids:/other\n", "cgroup none rw,cpu,memory"),
            2: ("0::/outer/inner\n", "cgroup2 none rw"),
        }[version]
        (tmp_path / "cgroup").write_text(membership)
        (tmp_path / "mountinfo").write_text(
            "20 1 8:1 / / rw - ext4  rw\n"
            f"30 20 0:27 {mounted_group} {tmp_path}/groups rw shared:4 - {mount}\n"
        )
        for name, text in files.items():
            path = tmp_path / "groups" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
        clear_caches()

    monkeypatch.setattr(resources, "_PROCESS_DIRECTORY", tmp_path)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    yield create_files
    clear_caches()


@pytest.mark.parametrize(
    ("version", "files", "expected"),
    [
        (2, {"cpu.max": "150000 100000"}, 2),
        (2, {"outer/inner/cpu.max": "max 100000"}, 64),
        (2, {"outer/cpu.max": "300000 100000", "outer/inner/cpu.max": "800000 100000"}, 3),
        (2, {"outer/cpu.max": "300000 100000", "outer/inner/cpu.max": "1000 100000"}, 1),
        (2, {"outer/sibling/cpu.max": "300000 100000"}, 64),
        (1, {"outer/cpu.cfs_quota_us": 300000, "outer/cpu.cfs_period_us": 100000}, 3),
        (1, {"outer/cpu.cfs_quota_us": -1, "outer/cpu.cfs_period_us": 100000}, 64),
        (1, {}, 64),
    ],
)
def test_lowest_cpu_quota_applies(mock_control_groups, version, files, expected):
    mock_control_groups(version, files)
    assert Word2Vec().workers == expected


def test_container_mount_of_a_subgroup(mock_control_groups):
    files = {"inner/cpu.cfs_quota_us": 500000, "inner/cpu.cfs_period_us": 100000}
    mock_control_groups(1, files, mounted_group="/outer")
    assert resources.count_usable_cores() == 5


@pytest.mark.parametrize(
    ("version", "files"),
    [
        (2, {"outer/memory.max": 50_000_000, "outer/inner/memory.max": "max"}),
        (1, {"memory.limit_in_bytes": 2**63 - 4096, "outer/inner/memory.limit_in_bytes": 50_000_000}),
    ],
)
def test_weights_above_the_memory_limit_raise_memory_error(mock_control_groups, version, files):
    mock_control_groups(version, files)
    with pytest.raises(MemoryError, match="may use 0.05 GB"):
        Word2Vec(np.arange(100_000).reshape(-1, 10), min_count=1)


def test_corpus_spills_to_disk_under_a_memory_limit(mock_control_groups):
    mock_control_groups(2, {"memory.max": 8_000_000})
    ids = np.arange(3_000_000).reshape(-1, 10) % 7
    corpus = Corpus.from_ids(ids)
    assert np.array_equal(corpus.ids, ids.ravel())
    owner = corpus.ids
    while isinstance(owner, np.ndarray):
        owner = owner.base
    assert isinstance(owner.obj, mmap.mmap)
